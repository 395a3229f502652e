"""`cinder.make_env`. It imports Gymnasium only when it is called."""

import os
import reprlib
from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, overload

from cinder.extend import import_extra
from cinder.plugins.environments.errors import EnvError, WrongValue

if TYPE_CHECKING:
    from cinder.plugins.environments.single import SceneEnv
    from cinder.plugins.environments.vector import SceneVectorEnv

PathLike = str | os.PathLike[str]


@overload
def make_env(
    path: PathLike, *, copies: None = None, render_mode: str | None = None, overrides: Mapping[str, Any] | None = None
) -> "SceneEnv": ...


@overload
def make_env(
    path: PathLike,
    *,
    copies: int,
    render_mode: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    autoreset_mode: Any = None,
) -> "SceneVectorEnv": ...


def make_env(
    path: PathLike,
    *,
    copies: int | None = None,
    render_mode: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    autoreset_mode: Any = None,
) -> "SceneEnv | SceneVectorEnv":
    """The `gymnasium.Env` that an `environment` manifest describes or, with `copies`, a `VectorEnv` of so many.

    `overrides` are those of `App`. `autoreset_mode` is one of `gymnasium.vector.AutoresetMode`, and is `NEXT_STEP` by
    default. Faults in content raise `ManifestError`.
    """
    import_extra("gymnasium", extra="gym", need="an environment", error=EnvError)
    from cinder.plugins.environments.single import SceneEnv
    from cinder.plugins.environments.vector import SceneVectorEnv

    if not isinstance(path, str | os.PathLike):
        hint = "; write the keys to a TOML or YAML file, where `extends` can vary another" * isinstance(path, Mapping)
        raise WrongValue(f"`make_env` takes the path of an `environment` manifest, not {reprlib.repr(path)}{hint}")
    if render_mode not in (None, *SceneEnv.metadata["render_modes"]):
        hint = "; for a window, wrap it in `gymnasium.wrappers.HumanRendering`" * (render_mode == "human")
        raise WrongValue(f"`render_mode` is 'rgb_array' or None, not {render_mode!r}{hint}")
    if copies is None:
        if autoreset_mode is not None:
            raise WrongValue("`autoreset_mode` is for `copies`; a single environment is reset by its caller")
        return SceneEnv(path, render_mode=render_mode, overrides=overrides)
    if isinstance(copies, bool) or not (isinstance(copies, Integral) and copies >= 1):
        raise WrongValue(f"`copies` is a whole number from 1, not {copies!r}")
    return SceneVectorEnv(
        path, int(copies), render_mode=render_mode, overrides=overrides, autoreset_mode=autoreset_mode
    )
