"""One environment, as Gymnasium's `Env`."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from cinder import App
from cinder.extend import Array
from cinder.plugins.environments import spaces
from cinder.plugins.environments.episodes import Episodes
from cinder.plugins.environments.errors import EnvError, WrongValue

_ONLY = np.zeros(1, np.int64)


class ResetNeeded(EnvError, gymnasium.error.ResetNeeded):
    pass


def spec_of(episodes: Episodes, **arguments: Any) -> EnvSpec:
    """What `gymnasium.make` makes another from."""
    arguments = {"path": os.fspath(episodes.path), **arguments}
    return EnvSpec("cinder/Scene-v0", entry_point="cinder:make_env", kwargs=arguments, disable_env_checker=True)


def check_options(options: Mapping[str, Any] | None) -> None:
    if options:
        raise WrongValue(f"`reset` has no option {next(iter(options))!r}; the manifest's `[reset]` starts each episode")


class SceneEnv(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012 - as Gymnasium declares it

    def __init__(
        self, path: str | os.PathLike[str], *, render_mode: str | None, overrides: Mapping[str, Any] | None
    ) -> None:
        self._episodes = episodes = Episodes(path, copies=1, overrides=overrides)
        self.action_space = spaces.action_space(episodes.plan)
        self.observation_space = spaces.observation_space(episodes.plan)
        self.metadata = self.metadata | {"render_fps": episodes.steps_a_second}
        self.render_mode, self.spec = render_mode, spec_of(episodes, render_mode=render_mode, overrides=overrides)
        self._refusal = "call `reset` before the first `step`"

    @property
    def app(self) -> App:
        """The game that it runs. A reset may replace it."""
        return self._episodes.stages[0].app

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        check_options(options)
        self._episodes.seed(_ONLY, [seed])
        super().reset(seed=None if seed is None else int(seed))
        self._refusal = "the last `reset` failed; call it again"
        self._episodes.reset(_ONLY)
        self._refusal = ""
        return self._observed()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._refusal:
            raise ResetNeeded(self._refusal)
        values = spaces.values_of(self._episodes.plan, action, copies=None)
        self._refusal = "the last `step` failed; call `reset`"
        (reward,), (terminated,), (truncated,) = (each.tolist() for each in self._episodes.step(values))
        ending = "terminated" if terminated else "was truncated" if truncated else ""
        self._refusal = ending and f"the episode has ended (it {ending}); call `reset` before the next `step`"
        observation, info = self._observed()
        return observation, reward, terminated, truncated, info

    def _observed(self) -> tuple[Any, dict[str, Any]]:
        observation = spaces.joined({name: rows[0] for name, rows in self._episodes.observe().items()})
        return observation, {name: _plain(rows) for name, rows in self._episodes.info().items()}

    def render(self) -> Any:
        """The main camera's picture, as (height, width, 3) uint8."""
        return self._episodes.render()[0]

    def close(self) -> None:
        self._episodes.close()


def _plain(rows: Array) -> Any:
    return rows[0] if rows.ndim > 1 else rows.item()
