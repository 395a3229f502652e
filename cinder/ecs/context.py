"""What every system is given. `cinder.Context` adds the features that live above the ECS."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cinder.core.arrays import Array
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.commands import Commands
from cinder.ecs.events import Events

if TYPE_CHECKING:
    from cinder.ecs.world import World

T = TypeVar("T")
NO_ENTITIES = np.zeros(0, np.int64)


class SystemContext:
    def __init__(self, world: "World", subsystems: SubsystemRegistry) -> None:
        self.dt = 0.0
        """Seconds: one tick in a fixed stage, and otherwise this frame's time."""
        self.real_dt = 0.0
        """This frame's seconds, whatever the time scale."""
        self.time = 0.0
        """Seconds of game time at the start of this tick or, outside the fixed stages, at this frame."""
        self.tick = 0
        """The number of ticks that have finished."""
        self.alpha = 1.0
        """How far the display is from the last tick but one (0) to the last (1)."""
        self.entities: Array = NO_ENTITIES
        """The id of each row in the columns that this call was given."""
        self.world = world
        """The entities and resources. A system declares what it touches here in `access`."""
        self.commands = Commands(world)
        """Spawns, despawns and changes entities when the stage ends."""
        self.events = Events(world)
        """Sends and reads events."""
        self.subsystems = subsystems

    @property
    def random(self) -> "np.random.Generator":
        """A simulation has one that is saved with the game."""
        return np.random.default_rng(self.tick)

    def get(self, kind: type[T]) -> T:
        """A running subsystem, by its class."""
        return self.subsystems.get(kind)
