"""What a save holds of a running game besides its world: clocks, the place in the frame, the state and events."""

from collections.abc import Callable, Mapping, Set
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.clock import MOST_TIME_SCALE, USUAL_TICK_RATE, TickRate
from cinder.core.errors import SubsystemError
from cinder.core.subsystems import game_code
from cinder.ecs.events import Waiting
from cinder.ecs.runner import Place
from cinder.input.subsystem import Input
from cinder.manifest.settings import Variables
from cinder.project.state_rules import TIME_VARIABLES
from cinder.scene.beginning import Beginning
from cinder.scene.content import Content
from cinder.scene.saved_events import EventReader, EventWriter
from cinder.scene.saved_run import RUN_KEYS, SavedRun, unseen_tables
from cinder.simulation.context import SimulationContext
from cinder.simulation.loop import Loop, Moment
from cinder.simulation.plugins_in_use import PluginsInUse


class Continuation:
    def __init__(
        self, *, ctx: SimulationContext, loop: Loop, plugins: PluginsInUse, content: Content, settle: Callable[[], None]
    ) -> None:
        self.settle = settle
        self.beginning: Beginning | None = None
        self.loads = 0
        self.from_save = False
        """Whether the world that was last loaded is a save's."""
        self._ctx, self._loop, self._subsystems, self._content = ctx, loop, ctx.subsystems, content
        self._plugins, self._rate = plugins, ctx.subsystems.get(TickRate).per_second
        self._resumed: tuple[SavedRun, Array] | None = None

    def table(self, name_of: Callable[[int], str]) -> dict[str, Any]:
        ctx, moment = self._ctx, self._loop.moment()
        table: dict[str, Any] = {"tick": moment.tick, "time": moment.time}
        if moment.place:
            table["frame"] = {"stage": moment.place.stage, "waiting": list(moment.place.waiting), "dt": moment.dt}
            table["frame"]["state"] = moment.tick_began_in
        if moment.tick or ctx.randomness.seed:  # a level that was only converted takes each run's seed
            table["seed"] = str(ctx.randomness.seed)
        scales = [ctx.get(Variables)[name] for name in TIME_VARIABLES]
        optional = {
            "beginning": self.beginning and self.beginning._asdict(),
            "owed": moment.owed,
            "time_scale": scales != [*TIME_VARIABLES.values()] and scales,
            "tick_rate": self._rate != USUAL_TICK_RATE and self._rate,
            "state": ctx.states.saved(),
            "systems": self._loop.system_names,
            "events": EventWriter(ctx.world, name_of, ctx.log).tables(ctx.events.waiting()),
            "idle": ctx.events.idle_ages(),
            "unseen": unseen_tables(ctx.world, self._loop.queries),
        }
        if controls := self._subsystems.find(Input):
            switched = controls.switched_contexts()
            optional["contexts"] = {name: switched[name] for name in switched if name not in ctx.states.contexts}
        for subsystem in self._subsystems.overriding("saved_state"):
            if subsystem.id in RUN_KEYS:
                raise SubsystemError(f"a subsystem with a `saved_state` cannot be called `{subsystem.id}`; rename it")
            with game_code(f"`saved_state` of subsystem `{subsystem.id}`"):
                optional[subsystem.id] = _storable(dict(subsystem.saved_state()), subsystem.id)
        return table | {key: value for key, value in optional.items() if value}

    def resume(self, run: SavedRun | None, ids: Array) -> None:
        """After a scene or a save has replaced the world. `ids` has the new id for each saved index."""
        ctx, self.from_save, self._resumed = self._ctx, run is not None, None
        self.loads += 1
        if run is None:
            ctx.events.replace()
            return
        data, frame = run.data, run.data.get("frame", {})
        waiting = EventReader(ctx.world, self._content.within_reach, ctx.log).waiting(data.get("events", ()))
        newcomers = set(self._loop.system_names) - set(data.get("systems", ()))
        ctx.events.replace([_passed(each, newcomers) for each in waiting], data.get("idle"))
        self.take_seed(run)
        time_scale, seconds, after = data.get("time_scale", TIME_VARIABLES.values())
        ctx.time_scale = min(after, MOST_TIME_SCALE)
        ctx.scale_time(min(time_scale, MOST_TIME_SCALE), seconds=seconds)
        if run.slots:  # its ids are now this run's
            self.beginning = Beginning(**data["beginning"]) if "beginning" in data else None
        scale = self._rate / data.get("tick_rate", USUAL_TICK_RATE)  # an update may have changed it; seconds are kept
        ctx.states.resume(data.get("state", {}), scale)
        self._loop.jump(
            Moment(
                tick=round(data.get("tick", 0) * scale),
                time=float(data.get("time", 0)),
                place=Place(frame["stage"], tuple(frame.get("waiting", ()))) if "stage" in frame else None,
                owed=float(data.get("owed", 0)),
                dt=float(frame.get("dt", 0)),
                tick_began_in=frame.get("state", ""),
            )
        )
        self._resumed = run, ids
        self.resume_subsystems()

    def take_seed(self, run: SavedRun) -> None:
        self._ctx.randomness.reseed(int(run.data.get("seed", self._ctx.randomness.seed)))

    def forget_state(self) -> None:
        """Before a save undoes what setting up did: a state that it chose does not win over the save's."""
        self._ctx.states.reset(self._ctx.state)

    def resume_subsystems(self) -> None:
        """Again once they have started, if the game starts from a save."""
        if self._resumed is None:
            return
        run, ids = self._resumed
        if controls := self._subsystems.find(Input):
            switched, by_states = run.data.get("contexts", {}), self._ctx.states.contexts
            controls.restore_contexts(switched, but=by_states, in_frame=self._loop.in_frame)
        for id in [key for key in run.data if key not in RUN_KEYS]:
            self._plugins.subsystem(id)
        for subsystem in self._subsystems.overriding("load_saved_state"):
            with game_code(f"`load_saved_state` of subsystem `{subsystem.id}`"):
                subsystem.load_saved_state(run.data.get(subsystem.id, {}), ids if run.slots else ids[:1])
        if self._subsystems.running:
            self._resumed = None


def _storable(value: Any, place: str) -> Any:
    """As every format of save gives it back."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_storable(item, f"{place}[{index}]") for index, item in enumerate(value)]
    if isinstance(value, Mapping):
        if not (unfit := [key for key in value if not isinstance(key, str)]):
            return {key: _storable(item, f"{place}.{key}") for key, item in value.items()}
        problem = f"has the key {unfit[0]!r}; a save's keys are strings"
    elif isinstance(value, str | float) or (isinstance(value, int) and -(2**63) <= value < 2**63):
        return value
    else:
        problem = f"is {value!r:.60}; a save holds 64-bit numbers, strings, truth values, lists and dictionaries"
    raise SubsystemError(f"in the `saved_state` of a subsystem, `{place}` {problem}")


def _passed(event: Waiting, newcomers: Set[str]) -> Waiting:
    """A system that an update has added may be an old reader by a new name, so it skips what has been read.

    Code between frames is no part of the saved game, and starts from the last tick's events.
    """
    return event._replace(read_by={*event.read_by, *(newcomers if event.read_by else ()), *[""] * bool(event.age)})
