"""The episodes of some copies: their seeds, their lengths and their rewards, wherever they run."""

import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import Any

import numpy as np

from cinder.extend import Array, GameExpression, mix
from cinder.plugins.environments.errors import EnvError, WrongValue
from cinder.plugins.environments.own_app import OwnApp
from cinder.plugins.environments.shared_world import SharedWorld
from cinder.plugins.environments.sharing import obstacle_to_sharing
from cinder.plugins.environments.source import Source
from cinder.plugins.environments.stage import Stage


class Episodes:
    """Every array has a row for each copy. The copies share one stage, or else have one each."""

    def __init__(self, path: str | os.PathLike[str], *, copies: int, overrides: Mapping[str, Any] | None) -> None:
        source = Source(path, overrides or {})
        self.path, self.plan, self.copies = source.path, source.plan, copies
        self.stages: list[Stage] = []
        self._closing = ExitStack()
        self._is_closed = False
        self._seeds = np.uint64(secrets.randbits(63)) + np.arange(copies, dtype=np.uint64)
        self._numbers = np.zeros(copies, np.uint64)  # of the next episode since the seed was given
        self._scores = np.zeros(copies)
        self._unread = list(self.plan.awaited)
        try:
            self._open(source)
        except BaseException:
            self.close()
            raise

    def _open(self, source: Source) -> None:
        """The same way for any number of copies, so that one behaves as each of many does."""
        app = self._closing.enter_context(source.start())
        self.steps_a_second = app.simulation.project.tick_rate / self.plan.ticks_per_step
        self.why_apart = obstacle_to_sharing(app, self.plan)
        for _ in range(self.copies if self.why_apart else 1):
            own = source.start() if self.stages else app
            self.stages.append(OwnApp(source, own) if self.why_apart else SharedWorld(source, own, self.copies))
            self._closing.callback(self.stages[-1].close)
        if self.why_apart and self.copies > 1:
            app.log.warning(f"each copy runs in an App of its own, which is slower, since {self.why_apart}")

    @property
    def why_drawn_apart(self) -> str:
        return self.why_apart or self.stages[0].why_drawn_apart

    def seed(self, rows: Array, seeds: Sequence[int | None]) -> None:
        for seed in seeds:
            if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
                raise WrongValue(f"a seed is a whole number from 0, not {seed!r}")
        for row, seed in zip(rows.tolist(), seeds, strict=True):
            if seed is not None:
                self._seeds[row], self._numbers[row] = int(seed) % 2**64, 0

    def reset(self, rows: Array) -> None:
        """The first episode has the seed itself, so that it is the game which `cinder play --seed` starts."""
        self._check_open()
        seeds, numbers = self._seeds[rows], self._numbers[rows]
        seeds = np.where(numbers == 0, seeds, mix(mix(seeds) + numbers) >> np.uint64(1))
        self._numbers[rows] += 1
        if self.why_apart:
            for at, row in enumerate(rows.tolist()):
                self.stages[row].reset(np.zeros(1, np.int64), seeds[at : at + 1])
        else:
            self.stages[0].reset(rows, seeds)
        if self.plan.score:
            self._scores[rows] = self._evaluate(self.plan.score)[rows]

    def step(self, actions: Mapping[str, Array], *, resting: Array | None = None) -> tuple[Array, Array, Array]:
        """The rewards, and who has terminated or been truncated. Those `resting` are about to be reset."""
        self._check_open()
        plan, going = self.plan, np.ones(self.copies, bool) if resting is None else ~resting
        if self.why_apart:
            for row in np.flatnonzero(going).tolist():
                self.stages[row].step({name: values[row : row + 1] for name, values in actions.items()})
        elif going.any():
            self.stages[0].step(actions)
        self._warn_of_absent()
        rewards = self._evaluate(plan.reward).astype(np.float64)
        if plan.score:
            scores = self._each(lambda stage: stage.evaluate(plan.score, absent=np.nan)).astype(np.float64)
            scores = np.where(np.isnan(scores), self._scores, scores)
            rewards, self._scores = rewards + scores - self._scores, scores
        terminated = self._evaluate(plan.terminated).astype(bool) | self._each(Stage.has_quit)
        truncated = self._each(lambda stage: stage.steps) >= (plan.max_steps or np.inf)
        rewards[~going] = 0
        self._check_finite(rewards)
        return rewards, terminated & going, truncated & going

    def _check_finite(self, rewards: Array) -> None:
        if not (fits := np.isfinite(rewards)).all():
            text = " and ".join(f"`{each.text}`" for each in (self.plan.reward, self.plan.score) if each)
            raise EnvError(
                f"the reward is {rewards[fits.argmin()]}, which no agent can learn from; it comes from {text}"
            )

    def _warn_of_absent(self, only: str = "") -> None:
        """Of the components that the game's Python was trusted to add, when each is first wanted."""
        app = self.stages[0].app
        for each in [each for each in self._unread if only in ("", each.keys[0])]:
            self._unread.remove(each)
            id, kind = app.world.names.find(each.entity), app.world.registry.get(each.component)
            if id and kind and kind not in app.world.place_of(id)[0].stores:
                effect = "has no effect" if each.keys[0] == "actions" else "gives 0 or false"
                lack = f"`{each.entity}` has no {kind.__name__}"
                app.log.warning(f"{each.where}: {lack}, so this {effect} until the game adds one")

    def observe(self) -> dict[str, Array]:
        self._warn_of_absent("observations")
        each = [stage.observe() for stage in self.stages]
        return {name: np.concatenate([own[name] for own in each]) for name in each[0]} if each[1:] else each[0]

    def info(self) -> dict[str, Array]:
        return {name: self._evaluate(expression) for name, expression in self.plan.info.items()}

    def render(self) -> list[Array]:
        self._check_open()
        return [picture for stage in self.stages for picture in stage.render()]

    def _evaluate(self, expression: GameExpression | None) -> Array:
        return self._each(lambda stage: stage.evaluate(expression))

    def _each(self, ask: Callable[[Stage], Array]) -> Array:
        return np.concatenate(list(map(ask, self.stages))) if self.stages[1:] else ask(self.stages[0])

    def _check_open(self) -> None:
        if self._is_closed:
            raise EnvError("the environment has been closed")

    def close(self) -> None:
        self._is_closed = True
        self._closing.close()
