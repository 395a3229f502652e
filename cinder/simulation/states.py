"""Which state the game is in: changing it, pausing, and keeping it in the world so that a save holds it."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from itertools import compress
from operator import itemgetter, ne
from typing import Any, NamedTuple

import numpy as np

from cinder.core.clock import TickRate
from cinder.core.errors import SettingError, suggest
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.schedule import ENTER_STAGE, EXIT_STAGE, JobGraph, StagePlan
from cinder.ecs.world import World
from cinder.input.subsystem import Input
from cinder.project.state_rules import CurrentState, StateRule

MAX_CHANGES = 16
"""In a row, by `enter` and `exit` systems that set the state themselves."""
_ANY = StateRule()
_UNUSED = ("", "", "", 0)
_ONLY_VALUE = itemgetter(0)

Run = Callable[[StagePlan], None]


@dataclass
class _Change:
    """A change of state whose systems have not all run. One of them may raise, or save."""

    left: str
    entered: str
    on_load: bool
    has_exited: bool = False


class StatesSnapshot(NamedTuple):
    """The state's name is among the variables."""

    previous: str
    entered: str
    ticks: int
    outgoing: dict[str, Any]
    changing: _Change | None
    in_use: bool
    assigned: bool
    loaded: tuple[str, str] | None
    agreed: tuple[Any, ...]


class States:
    """A new state shows at once. Its systems run at the next `settle`, which the loop calls after every stage."""

    def __init__(
        self,
        world: World,
        subsystems: SubsystemRegistry,
        variables: dict[str, Any],
        rules: Mapping[str, StateRule],
        graph: JobGraph,
    ) -> None:
        self.previous = ""
        self.outgoing: dict[str, Any] = {}
        """While a new state has yet to be entered, the variables of the old one."""
        self.on_idle: Callable[[str], None] = lambda system: None
        """Told of each system that a state has kept switched off."""
        self._changing: _Change | None = None
        self._world, self._subsystems, self._variables, self._rules = world, subsystems, variables, rules
        self._in_use = False
        self._take(graph)
        self._entered = ""
        self._rate = subsystems.get(TickRate)
        self._ticks = 0
        self._assigned = False  # since the last `settle`; it then wins over a scene's or a save's state
        self._loaded: tuple[str, str] | None = None  # the state that a load left, and the one that it brought
        self._agreed: tuple[Any, ...] = _UNUSED  # what the resource held when the two were last alike
        world.resource(CurrentState)
        self._show(variables["state"])

    def _take(self, graph: JobGraph) -> None:
        self._stages = {stage.name: stage for stage in graph.stages if stage.runs == "transition"}
        systems = [system for stage in graph.stages for wave in stage.waves for system in wave]
        # A game with no use for states keeps an empty resource, so that a world at rest has one hash at any tick.
        self._always_in_use = bool(self._rules) or any("state_time" in system.when.names for system in systems)
        self._always_in_use |= any(stage.waves for stage in self._stages.values())
        self._in_use |= self._always_in_use
        self._conditional = [system for system in systems if system.when.names & {"state", "paused"}]

    def use(self, rules: Mapping[str, StateRule], graph: JobGraph) -> None:
        """After a reload. The state stays, and no system runs."""
        changed, self._rules = rules != self._rules, rules
        self._take(graph)
        self._show(self.name)
        if changed:
            self.set_input()

    def set_input(self) -> None:
        """Gives input what the present state asks of it."""
        if controls := self._subsystems.find(Input):
            self._set_input(controls, _ANY, self._rules.get(self._entered, _ANY))

    @property
    def name(self) -> str:
        self._follow()
        return str(self._variables["state"])

    @name.setter
    def name(self, name: str) -> None:
        self._follow()
        self._show(name)
        self._assigned = True

    @property
    def paused(self) -> bool:
        return self._rules.get(self.name, _ANY).pause

    @property
    def seconds(self) -> float:
        return self._ticks / self._rate.per_second if self.name == self._entered else 0.0

    @property
    def contexts(self) -> list[str]:
        """The input contexts that states switch."""
        return list(dict.fromkeys(context for rule in self._rules.values() for context in rule.contexts))

    def end_tick(self, began_in: str) -> None:
        """The state has been settled."""
        self._ticks += began_in == self._entered
        self._variables["state_time"] = (
            self._ticks / self._rate.per_second * (self._variables["state"] == self._entered)
        )

    def is_unsettled(self) -> bool:
        """Whether `settle` may have anything to do."""
        is_changing = self._assigned or self._changing or self._loaded or self._variables["state"] != self._entered
        return (
            bool(is_changing)
            or tuple(map(_ONLY_VALUE, self._world.resource_stores[CurrentState].columns.values())) != self._agreed
        )

    def settle(self, run: Run, *, only_loaded: bool = False) -> None:
        """Runs the systems of whatever change there has been.

        With `only_loaded`, a change that a save was in the middle of waits until play is back at that place.
        """
        path: list[str] = []
        self._follow()
        while self._changing or self._variables["state"] != self._entered or self._loaded:
            if only_loaded and not (self._changing.on_load if self._changing else self._loaded):
                return
            if self._changing is None and (loaded := self._loaded):
                self._loaded, self._changing = None, _Change(*loaded, on_load=True)
            elif self._changing is None:
                path.append(self.name)
                if len(path) > MAX_CHANGES:
                    listed = " -> ".join(path[:6])
                    raise SettingError(f"`enter` and `exit` systems keep changing the state: {listed} ...")
                self._begin_change()
            self._change(run)
            self._follow()
        self._assigned = False

    def reset(self, first: str) -> None:
        """For a game that starts afresh."""
        self.previous, self._entered, self._ticks, self._loaded, self._changing = "", "", 0, None, None
        self._show(first)
        self._assigned = False

    def take_snapshot(self) -> StatesSnapshot:
        return StatesSnapshot(
            previous=self.previous,
            entered=self._entered,
            ticks=self._ticks,
            outgoing=self.outgoing.copy(),
            changing=self._changing and copy(self._changing),
            in_use=self._in_use,
            assigned=self._assigned,
            loaded=self._loaded,
            agreed=self._agreed,
        )

    def restore_snapshot(self, saved: StatesSnapshot) -> None:
        """No `enter` or `exit` system runs."""
        self.previous, self._entered, self._ticks = saved.previous, saved.entered, saved.ticks
        self._changing, self._in_use = saved.changing and copy(saved.changing), saved.in_use or self._always_in_use
        self._assigned, self._loaded, self._agreed = saved.assigned, saved.loaded, saved.agreed
        self.outgoing.clear()
        self.outgoing.update(saved.outgoing)

    def saved(self) -> dict[str, Any]:
        """What a save needs besides the resource."""
        table: dict[str, Any] = {}
        if not self._agreed[0]:
            table |= {"name": self.name, "entered": self._entered, "ticks": self._ticks}
        if self._changing and not (self._changing.has_exited or self._changing.on_load):
            table["entering"] = True
        return table

    def resume(self, saved: Mapping[str, Any], scale: float) -> None:
        """After a save has been loaded. `scale` turns its ticks into this game's."""
        self._changing, self._agreed, before = None, _UNUSED, self._entered
        self._follow()
        if "name" in saved and not self._agreed[0] and (saved["name"] in self._rules or not self._rules):
            self._entered, self.previous = saved.get("entered", ""), ""
            self._ticks = round(saved.get("ticks", 0) * scale)
            self._loaded = (before, self._entered) if self._entered not in ("", before) else None
            self._in_use = self._always_in_use
            self._show(self._variables["state"] if self._assigned else saved["name"])
        if self._agreed[0] and not self._agreed[1]:  # it was written before the first state was entered
            self._entered, self.previous, self._ticks = "", "", 0
            self._show(self._variables["state"])
        if saved.get("entering"):
            self._loaded, self._changing = None, _Change(self.previous, self._entered, False, has_exited=True)

    def _begin_change(self) -> None:
        left = self._entered
        if self._ticks:  # where none has passed, as in a pause, no system has missed anything
            for system in self._switched_off():
                self.on_idle(system)
        self._entered, self._ticks = self.name, 0
        self.previous = left or self.previous
        self._in_use |= bool(left)
        self._changing = _Change(left, self._entered, on_load=False)

    def _switched_off(self) -> list[str]:
        """The systems whose `when` would not hold in the state that is being left, whatever the tick."""
        ahead, now = np.arange(self._rate.waiting_ticks + 1), {**self._variables, **self.outgoing}
        later = {"tick": now["tick"] + ahead} | {
            name: now[name] + ahead / self._rate.per_second for name in ("time", "state_time")
        }
        return [system.name for system in self._conditional if not np.any(system.when(now | later))]

    def store(self) -> None:
        """Brings the resource up to date."""
        now = (self.name, self._entered, self.previous, self._ticks)
        if now != self._agreed and (self._in_use or self._entered not in ("", now[0])):
            store = self._world.resource_stores[CurrentState]
            for name, value in compress(zip(store.columns, now, strict=True), map(ne, now, self._agreed)):
                store.write_one(name, 0, np.array(value, store.columns[name].dtype), self._world.change_tick)
            self._agreed = now

    def _follow(self) -> None:
        """Takes up what something else has put in the resource, as loading a scene or a save does."""
        if (
            held := tuple(map(_ONLY_VALUE, self._world.resource_stores[CurrentState].columns.values()))
        ) != self._agreed:
            self._take_up(held)

    def _take_up(self, held: tuple[Any, ...]) -> None:
        name, entered, previous, ticks = self._agreed = held
        if not name:
            return
        if entered:
            if entered != self._entered:
                self._loaded = (self._loaded[0] if self._loaded else self._entered, entered)
            self._entered, self.previous, self._ticks = entered, previous, int(ticks)
        self._in_use = True
        self._show(self._variables["state"] if self._assigned else name)

    def _show(self, name: str) -> None:
        if not isinstance(name, str):
            raise SettingError(f"the state is a string, not {name!r}")
        if self._rules and name not in self._rules:
            raise SettingError(f"the project declares no state `{name}`; {suggest(name, self._rules)}")
        seconds = self._ticks / self._rate.per_second if name == self._entered else 0.0
        self._variables.update(state=name, paused=self._rules.get(name, _ANY).pause, state_time=seconds)
        self.outgoing.clear()
        if self._entered not in ("", name):
            paused = self._rules.get(self._entered, _ANY).pause
            self.outgoing.update(state=self._entered, paused=paused, state_time=self._ticks / self._rate.per_second)

    def _change(self, run: Run) -> None:
        change = self._changing
        assert change is not None
        self._show(self._variables["state"])
        if change.left and not change.has_exited:
            self._run_systems(run, EXIT_STAGE, change.left, change.on_load)
        if self._changing is not change:  # a system has loaded a save
            return
        change.has_exited = True
        if controls := self._subsystems.find(Input):
            self._set_input(controls, self._rules.get(change.left, _ANY), self._rules.get(change.entered, _ANY))
        self._run_systems(run, ENTER_STAGE, change.entered, change.on_load)
        if self._changing is change:
            self._changing = None

    def _run_systems(self, run: Run, stage: str, state: str, on_load: bool) -> None:
        if stage not in self._stages:
            return
        waves = [
            tuple(each for each in wave if state in (each.states or [state]) and (each.on_load or not on_load))
            for wave in self._stages[stage].waves
        ]
        for system in (each for wave in waves for each in wave):
            self.on_idle(system.name)
        run(replace(self._stages[stage], waves=tuple(filter(None, waves))))

    def _set_input(self, controls: Input, left: StateRule, entered: StateRule) -> None:
        rules = self._rules.values()
        for context in self.contexts:
            controls.switch_context(context, context in entered.contexts)
        if any(rule.relative_mouse is not None for rule in rules):
            default = controls.input_map.relative_mouse
            controls.relative_mouse = default if entered.relative_mouse is None else entered.relative_mouse
        if left.pause:
            for view in controls.views():
                view.tick_edges.skip()
