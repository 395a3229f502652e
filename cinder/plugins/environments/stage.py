"""An App in which some copies of an environment run: it takes their actions, and says what they observe."""

import zlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cinder import App, CinderError, ManifestError, Physics
from cinder.extend import SEED, Array, Code, Diagnostic, GameExpression, Location, SceneValues, mix
from cinder.plugins.environments import senses
from cinder.plugins.environments.cameras import Cameras
from cinder.plugins.environments.plan import Action, Joints, Numbers, Observation, Rays
from cinder.plugins.environments.source import Source


class Stage:
    """Every array has a row for each of its copies."""

    why_drawn_apart = ""

    def __init__(self, source: Source, copies: int) -> None:
        self.source, self.plan, self.copies = source, source.plan, copies
        self.steps = np.zeros(copies, np.int64)
        self._seeds = np.zeros(copies, np.uint64)

    def _use(self, app: App, ids_of: Callable[[str], Array] | None = None) -> None:
        self.app, self.values = app, SceneValues(app.simulation.ctx, copies=self.copies, ids_of=ids_of)
        self.cameras = Cameras(app, self.plan.pictures)

    def reset(self, rows: Array, seeds: Array) -> None:
        """Starts an episode in these copies."""
        raise NotImplementedError

    def _vary(self, rows: Array, seeds: Array) -> None:
        self.steps[rows], self._seeds[rows] = 0, seeds
        self.plan.reset.apply(self.values, seeds, rows=rows)

    # Acting

    def step(self, actions: Mapping[str, Array]) -> None:
        pushes = []
        for name, action in self.plan.actions.items():
            if action.target:
                self.values.set(action.target, actions[name][:, None])
            elif action.how == "input":
                self._drive(action, actions[name][0].tolist())
            else:
                pushes.append((action, actions[name]))
        for _ in range(self.plan.ticks_per_step):
            for action, vectors in pushes:
                self._push(action, vectors)
            if self._tick():
                break
        self.steps += 1

    def _tick(self) -> bool:
        """Returns whether the game has quit."""
        rendering = self.app.display.rendering
        rendering.skipping = True
        try:
            self.app.run_frame()
        finally:
            rendering.skipping = False
        return self.app.simulation.ctx.quitting

    def has_quit(self) -> Array:
        return np.full(self.copies, self.app.simulation.ctx.quitting)

    def _drive(self, action: Action, value: Any) -> None:
        """As a device does, it drives its player's actions and everyone's."""
        controls, value = self.app.input, tuple(value) if isinstance(value, list) else value
        if action.is_control:
            (controls if action.player is None else controls.player(action.player)).inject(action.name, value)
            return
        for view in (controls, controls.player(action.player or 0)):
            view.drive(action.name, value, source=action.player or 0)

    def _push(self, action: Action, vectors: Array) -> None:
        physics, ids = self.app.get(Physics), self.values.ids_of(action.name)
        try:
            if ids[0]:
                (physics.add_force if action.how == "force" else physics.add_torque)(ids, vectors)
        except CinderError as error:
            raise ManifestError(Diagnostic(Code.CONFLICT, str(error), action.where)) from None

    # Observing

    def evaluate(self, expression: GameExpression | None, *, absent: float = 0.0) -> Array:
        """One that reads an absent entity is `absent` as a whole: 0, which is false too."""
        width = expression.expression.kind.width if expression else 1
        shape = (self.copies, 1, *[width] * (width > 1))
        value = self.values.evaluate(expression, self._variables(expression)) if expression else None
        result = np.empty(shape, np.float64 if width or absent else bool)
        result[:] = absent if value is None else value
        return result[:, 0]

    def _variables(self, expression: GameExpression) -> dict[str, Any]:
        """Those that differ from copy to copy. `random` draws anew in each step."""
        if "random" not in expression.text:
            return {}
        streams = mix(mix(self._seeds) ^ np.uint64(zlib.crc32(expression.text.encode()))) >> np.uint64(16)
        return {SEED: streams[:, None], "i": self.steps[:, None]}

    def observe(self) -> dict[str, Array]:
        pictures = self._pictures() if self.plan.pictures else {}
        return {
            name: pictures[name] if name in pictures else self._sense(each)
            for name, each in self.plan.observations.items()
        }

    def _sense(self, observation: Observation) -> Array:
        if isinstance(observation, Joints):
            return senses.joints(self.values, observation)
        if isinstance(observation, Rays):
            return senses.distances(self.values, self.app.get(Physics), observation)
        assert isinstance(observation, Numbers)
        values = np.column_stack(list(map(self.evaluate, observation.parts)))
        if np.isnan(values).any():
            raise _not_a_number(observation.where)
        return np.asarray(values.clip(*observation.range) if observation.is_bounded else values, np.float32)

    def _pictures(self) -> dict[str, Array]:
        return {name: picture[None] for name, picture in self.cameras.observe(self.app.simulation.ctx.time).items()}

    def render(self) -> list[Array]:
        return [self.cameras.render()]

    def close(self) -> None:
        self.app.close()


def _not_a_number(where: Location) -> ManifestError:
    hint = "look for a division by zero, or the root of a negative number"
    return ManifestError(Diagnostic(Code.RANGE, "the observation is not a number", where, hint))
