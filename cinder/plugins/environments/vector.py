"""Many copies of an environment, as Gymnasium's `VectorEnv`."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cinder.extend import Array
from cinder.plugins.environments import spaces
from cinder.plugins.environments.episodes import Episodes
from cinder.plugins.environments.errors import WrongValue
from cinder.plugins.environments.single import ResetNeeded, SceneEnv, check_options, spec_of


class SceneVectorEnv(VectorEnv[Any, Any, Any]):
    """It behaves as a `SyncVectorEnv` of single environments does."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        copies: int,
        *,
        render_mode: str | None,
        overrides: Mapping[str, Any] | None,
        autoreset_mode: Any,
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode or AutoresetMode.NEXT_STEP)
        except ValueError:
            modes = ", ".join(repr(mode.value) for mode in AutoresetMode)
            raise WrongValue(f"`autoreset_mode` is one of {modes}, not {autoreset_mode!r}") from None
        self._episodes = episodes = Episodes(path, copies=copies, overrides=overrides)
        self.num_envs, self.render_mode = copies, render_mode
        self.single_action_space = spaces.action_space(episodes.plan)
        self.single_observation_space = spaces.observation_space(episodes.plan)
        self.action_space = batch_space(self.single_action_space, copies)
        self.observation_space = batch_space(self.single_observation_space, copies)
        self.metadata = SceneEnv.metadata | {"render_fps": episodes.steps_a_second}
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self.spec = spec_of(episodes, render_mode=render_mode, overrides=overrides)
        self._begun, self._ended = np.zeros((2, copies), bool)

    @property
    def why_apart(self) -> str:
        """Why each copy runs in an App of its own, which is slower; or "" if they share one."""
        return self._episodes.why_apart

    @property
    def why_drawn_apart(self) -> str:
        """Why the last observation's pictures were drawn one by one; or "" if they were drawn together."""
        return self._episodes.why_drawn_apart

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A whole number seeds the first copy, and the numbers after it the others. `options` may have `reset_mask`."""
        options, count = dict(options or {}), self.num_envs
        mask = np.asarray(options.pop("reset_mask", np.ones(count, bool)))
        check_options(options)
        if mask.shape != (count,) or mask.dtype != bool or not mask.any():
            raise WrongValue(f"`reset_mask` is an array of {count} truth values, of which at least one is true")
        seeds: Any = range(int(seed), int(seed) + count) if isinstance(seed, Integral) else seed
        if seeds is not None and np.shape(seeds) != (count,):
            raise WrongValue(f"`seed` is a whole number or a list of {count}, not {seed!r}")
        rows = np.flatnonzero(mask)
        self._episodes.seed(rows, [None if seeds is None else seeds[row] for row in rows.tolist()])
        super().reset(seed=int(seed) if isinstance(seed, Integral) else None)
        self._reset(rows)
        return spaces.joined(self._episodes.observe()), self._info(mask)

    def _reset(self, rows: Array) -> None:
        self._begun[rows] = self._ended[rows] = False
        self._episodes.reset(rows)
        self._begun[rows] = True

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        episodes, mode, resting = self._episodes, self.autoreset_mode, self._ended.copy()
        info: dict[str, Any] = {}
        if not self._begun.all():
            raise ResetNeeded("call `reset` before the first `step`, and after one that has failed")
        if mode is AutoresetMode.DISABLED and resting.any():
            hint = "with autoreset disabled, call `reset(options={'reset_mask': ended})` before the next `step`"
            raise ResetNeeded(f"the episode of copy {resting.argmax()} has ended; {hint}")
        values = spaces.values_of(episodes.plan, actions, copies=self.num_envs)
        self._begun[:] = False
        rewards, terminated, truncated = episodes.step(values, resting=resting)
        self._begun[:], self._ended = True, terminated | truncated
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            info, resting = self._final(self._ended.copy()), self._ended
        if resting.any():
            self._reset(np.flatnonzero(resting))
        return spaces.joined(episodes.observe()), rewards, terminated, truncated, self._info(self._begun) | info

    def _info(self, mask: Array) -> dict[str, Any]:
        info: dict[str, Any] = {}
        for name, rows in self._episodes.info().items():
            rows[~mask] = 0
            info |= {name: rows, f"_{name}": mask.copy()}
        return info

    def _final(self, ended: Array) -> dict[str, Any]:
        observed = {name: rows[ended] for name, rows in self._episodes.observe().items()}
        each: Any = spaces.joined(observed)
        if len(observed) > 1:
            each = (dict(zip(observed, row, strict=True)) for row in zip(*observed.values(), strict=True))
        final = np.full(self.num_envs, None)
        final[ended] = np.fromiter(each, object)
        return {"final_obs": final, "_final_obs": ended, "final_info": self._info(ended), "_final_info": ended.copy()}

    def render(self) -> Any:
        """The main camera's picture in each copy."""
        return tuple(self._episodes.render())

    def close_extras(self, **arguments: Any) -> None:
        self._episodes.close()
