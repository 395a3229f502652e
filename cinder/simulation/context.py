"""What a system is given."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cinder.core.subsystems import Subsystem, SubsystemRegistry
from cinder.ecs.context import SystemContext
from cinder.ecs.world import World
from cinder.input.subsystem import Input
from cinder.manifest.settings import Settings
from cinder.scene.debug_draw import DebugDraw
from cinder.scene.scenes import Scenes
from cinder.simulation.randomness import Randomness
from cinder.simulation.saves import Saves
from cinder.simulation.states import States

T = TypeVar("T")


TAKEN_IDS = {"alpha", "commands", "draw", "dt", "entities", "events", "get", "input", "log", "paused"}
TAKEN_IDS |= {"previous_state", "profiler", "quit", "quitting", "random", "randomness", "saves", "scenes", "settings"}
TAKEN_IDS |= {"state", "state_time", "states", "subsystems", "table", "tick", "time", "view", "world", "write_resource"}
"""`ctx` has members of these names, so `ctx.ID` could not reach a plug-in's subsystem."""


class SimulationContext(SystemContext):
    def __init__(
        self,
        world: World,
        subsystems: SubsystemRegistry,
        *,
        settings: Settings,
        randomness: Randomness,
        states: States,
        subsystem_called: Callable[[str], Subsystem | None],
    ) -> None:
        super().__init__(world, subsystems)
        self.settings = settings
        self.draw = DebugDraw()
        self.log = subsystems.log
        self.profiler = subsystems.profiler
        self.randomness = randomness
        self.states = states
        states.on_idle = self.events.idle
        self._subsystem_called = subsystem_called
        self.quitting = False

    def get(self, kind: type[T]) -> T:
        """A running subsystem, by its class."""
        if (found := self.subsystems.find(kind)) is not None:
            return found
        return self.subsystems.get(kind, self.world.running_system and f"system `{self.world.running_system[0]}`")

    if not TYPE_CHECKING:  # a type checker that saw this would accept any name

        def __getattr__(self, id: str) -> Subsystem:
            if id.startswith("_") or (subsystem := self._subsystem_called(id)) is None:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {id!r}", name=id, obj=self)
            return subsystem if id in self.subsystems.running else self.get(type(subsystem))

    @property
    def input(self) -> Input:
        return self.get(Input)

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
