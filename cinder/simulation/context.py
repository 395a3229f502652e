"""What a system is given."""

import math
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from cinder.core.clock import MOST_TIME_SCALE
from cinder.core.errors import SettingError
from cinder.core.subsystems import Subsystem, SubsystemRegistry
from cinder.ecs.context import SystemContext
from cinder.ecs.world import World
from cinder.input.subsystem import Input
from cinder.manifest.settings import Settings, Variables
from cinder.project.messages import catalog_of, filled
from cinder.project.state_rules import TIME_SCALE, TIME_SCALE_AFTER, TIME_SCALE_LEFT
from cinder.scene.content import Content
from cinder.scene.debug_draw import DebugDraw
from cinder.scene.scenes import Scenes
from cinder.simulation.randomness import Randomness
from cinder.simulation.saves import Saves
from cinder.simulation.states import States

T = TypeVar("T")


TAKEN_IDS = {"alpha", "commands", "draw", "dt", "entities", "events", "get", "input", "log", "paused"}
TAKEN_IDS |= {"previous_state", "profiler", "quit", "quitting", "random", "randomness", "saves", "scenes", "settings"}
TAKEN_IDS |= {"state", "state_time", "states", "subsystems", "table", "tick", "time", "view", "world", "write_resource"}
TAKEN_IDS |= {"real_dt", "scale_time", "time_scale", "translate", "tween", "cut_to"}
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
        """The game's settings, by dotted name. They can be set."""
        self.draw = DebugDraw()
        """Draws lines and shapes for debugging."""
        self.log = subsystems.log
        """Writes messages to the log."""
        self.profiler = subsystems.profiler
        """Times your own zones, and graphs your own counters."""
        self.randomness = randomness
        self.states = states
        states.on_idle = self.events.idle
        self._subsystem_called = subsystem_called
        self.quitting = False

    def get(self, kind: type[T]) -> T:
        """Returns a running subsystem, by its class."""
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
        """Reads the players' actions."""
        return self.get(Input)

    @property
    def random(self) -> "np.random.Generator":
        """A seeded numpy `Generator`. Replays repeat its numbers, and saves continue them."""
        return self.randomness.generator()

    @property
    def scenes(self) -> Scenes:
        """Loads, adds and unloads scenes."""
        return self.get(Scenes)

    @property
    def saves(self) -> Saves:
        """Writes and loads saved games by name."""
        return self.get(Saves)

    @property
    def state(self) -> str:
        """The game's state, such as "playing". Set it to change state."""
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
        """Whether the game is in a state in which no ticks run."""
        return self.states.paused

    @property
    def time_scale(self) -> float:
        """How fast the game runs, from the next frame: 0.25 is slow motion. A tick keeps its `dt`."""
        return float(self.get(Variables)[TIME_SCALE])

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        self.scale_time(scale, seconds=0)

    def scale_time(self, scale: float, *, seconds: float) -> None:
        """Sets `time_scale` for so many real seconds, and then back to what it was."""
        if not (isinstance(scale, Real) and 0 <= scale <= MOST_TIME_SCALE):
            raise SettingError(f"the time scale is a number from 0 to {MOST_TIME_SCALE}, not {scale!r}")
        if not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
            raise SettingError(f"`seconds` is a number from 0, not {seconds!r}")
        variables = self.get(Variables)
        after = variables[TIME_SCALE_AFTER] if seconds else float(scale)
        variables.update({TIME_SCALE: float(scale), TIME_SCALE_LEFT: float(seconds), TIME_SCALE_AFTER: after})

    def translate(self, text: str, plural: str | None = None, count: float | None = None, **values: object) -> str:
        """Returns a message in the player's language. `{name}` in it stands for one of the `values`, or for `count`."""
        catalog = catalog_of(self.get(Content), self.get(Variables))
        given = values if count is None else {"count": count, **values}
        return filled(catalog.translated(text, plural, 1 if count is None else count), given)

    def quit(self) -> None:
        """Ends `App.run` after this frame."""
        self.quitting = True
