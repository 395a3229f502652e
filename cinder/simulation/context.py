"""What a system is given."""

from typing import TypeVar

import numpy as np

from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.context import SystemContext
from cinder.ecs.world import World
from cinder.input.subsystem import Input
from cinder.manifest.settings import Settings
from cinder.plugins.animation.subsystem import Animation
from cinder.plugins.audio.subsystem import Audio
from cinder.plugins.particles.subsystem import Particles
from cinder.plugins.physics.subsystem import Physics
from cinder.plugins.ui.subsystem import Ui
from cinder.scene.debug_draw import DebugDraw
from cinder.scene.scenes import Scenes
from cinder.simulation.randomness import Randomness
from cinder.simulation.saves import Saves
from cinder.simulation.states import States

T = TypeVar("T")


class Context(SystemContext):
    def __init__(
        self, world: World, subsystems: SubsystemRegistry, settings: Settings, seed: int, states: States
    ) -> None:
        super().__init__(world, subsystems)
        self.settings = settings
        self.draw = DebugDraw()
        self.log = subsystems.log
        world.finite.report, world.warn = self.log.error, self.log.warning
        self.profiler = subsystems.profiler
        self.randomness = Randomness(world, seed)
        self.states = states
        states.on_idle = self.events.idle
        self.quitting = False

    def get(self, kind: type[T]) -> T:
        """A running subsystem, by its class."""
        if (found := self.subsystems.find(kind)) is not None:
            return found
        return self.subsystems.get(kind, self.world.running_system and f"system `{self.world.running_system[0]}`")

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
        return self.randomness.generator()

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
        return self.states.name

    @state.setter
    def state(self, state: str) -> None:
        self.states.name = state

    @property
    def previous_state(self) -> str:
        """The state that was last left, or ""."""
        return self.states.previous

    @property
    def state_time(self) -> float:
        """Seconds of ticks that have passed in this state."""
        return self.states.seconds

    @property
    def paused(self) -> bool:
        """Whether this is a state in which no ticks run."""
        return self.states.paused

    def quit(self) -> None:
        """Ends `App.run` after this frame."""
        self.quitting = True
