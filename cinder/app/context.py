"""What a system is given."""

from typing import TypeVar

import numpy as np

from cinder.anim.subsystem import Animation
from cinder.app.randomness import Randomness
from cinder.app.saves import Saves
from cinder.app.states import States
from cinder.audio.subsystem import Audio
from cinder.components.debug_draw import DebugDraw
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.context import SystemContext
from cinder.ecs.world import World
from cinder.input.subsystem import Input
from cinder.manifest.settings import Settings
from cinder.particles.subsystem import Particles
from cinder.physics.subsystem import Physics
from cinder.scene.scenes import Scenes
from cinder.ui.subsystem import Ui

T = TypeVar("T")


class Context(SystemContext):
    def __init__(
        self, world: World, subsystems: SubsystemRegistry, settings: Settings, seed: int, states: States
    ) -> None:
        super().__init__(world, subsystems)
        self.settings = settings
        self.draw = DebugDraw()
        self.log = subsystems.log
        world._finite.report, world._warn = self.log.error, self.log.warning
        self.profiler = subsystems.profiler
        self._randomness = Randomness(world, seed)
        self._states = states
        states.on_idle = self.events.idle
        self._quitting = False

    def get(self, kind: type[T]) -> T:
        """A running subsystem, by its class."""
        if (found := self._subsystems.find(kind)) is not None:
            return found
        return self._subsystems.get(kind, self.world._system and f"system `{self.world._system[0]}`")

    @property
    def input(self) -> Input:
        return self.get(Input)

    @property
    def animation(self) -> Animation:
        return self.get(Animation)

    @property
    def particles(self) -> Particles:
        return self.get(Particles)

    @property
    def physics(self) -> Physics:
        return self.get(Physics)

    @property
    def random(self) -> "np.random.Generator":
        """Seeded, repeated by a replay, and carried on by a save."""
        return self._randomness.generator()

    @property
    def scenes(self) -> Scenes:
        return self.get(Scenes)

    @property
    def saves(self) -> Saves:
        return self.get(Saves)

    @property
    def audio(self) -> Audio:
        return self.get(Audio)

    @property
    def ui(self) -> Ui:
        return self.get(Ui)

    @property
    def state(self) -> str:
        """What `state` is in `when` expressions."""
        return self._states.name

    @state.setter
    def state(self, state: str) -> None:
        self._states.name = state

    @property
    def previous_state(self) -> str:
        """The state that was last left, or ""."""
        return self._states.previous

    @property
    def state_time(self) -> float:
        """Seconds of ticks that have passed in this state."""
        return self._states.seconds

    @property
    def paused(self) -> bool:
        """Whether this is a state in which no ticks run."""
        return self._states.paused

    def quit(self) -> None:
        """Ends `App.run` after this frame."""
        self._quitting = True
