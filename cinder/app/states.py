"""Which state the game is in: changing it, pausing, and keeping it in the world so that a save holds it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from cinder.app.state_rules import CurrentState, StateRule
from cinder.core.clock import TICK_RATE
from cinder.core.errors import SettingError, suggest
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.schedule import ENTER_STAGE, EXIT_STAGE, JobGraph, StagePlan
from cinder.ecs.world import World
from cinder.input.subsystem import Input

MAX_CHANGES = 16
"""In a row, by `enter` and `exit` systems that set the state themselves."""
_ANY = StateRule()
_ONLY_VALUE = itemgetter(0)

Run = Callable[[Sequence[StagePlan]], None]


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
        self._world, self._subsystems, self._variables, self._rules = world, subsystems, variables, rules
        self._in_use = False
        self._take(graph)
        self._entered = ""
        self._ticks = 0
        self._assigned = False  # since the last `settle`; it then wins over a scene's or a save's state
        self._loaded: tuple[str, str] | None = None  # the state that a load left, and the one that it brought
        self._agreed: tuple[Any, ...] = ("", "", "", 0)  # what the resource held when the two were last alike
        world.resource(CurrentState)
        self._show(variables["state"])

    def _take(self, graph: JobGraph) -> None:
        self._stages = {stage.name: stage for stage in graph.stages if stage.runs == "transition"}
        systems = [system for stage in graph.stages for wave in stage.waves for system in wave]
        # A game with no use for states keeps an empty resource, so that a world at rest saves the same at any tick.
        self._in_use |= bool(self._rules) or any("state_time" in system.when.names for system in systems)
        self._in_use |= any(stage.waves for stage in self._stages.values())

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
        return self._ticks / TICK_RATE if self.name == self._entered else 0.0

    def end_tick(self, began_in: str) -> None:
        self._follow()
        if began_in == self._entered:
            self._ticks += 1
        self._variables["state_time"] = self.seconds

    def settle(self, run: Run) -> None:
        """Runs the systems of whatever change there has been."""
        path = []
        while self.name != self._entered or self._loaded:
            if loaded := self._loaded:
                self._loaded = None
                self._change(run, *loaded, on_load=True)
                continue
            path.append(self.name)
            if len(path) > MAX_CHANGES:
                raise SettingError(f"`enter` and `exit` systems keep changing the state: {' -> '.join(path[:6])} ...")
            left, self._entered, self._ticks = self._entered, self.name, 0
            self.previous = left or self.previous
            self._in_use |= bool(left)
            self._change(run, left, self._entered, on_load=False)
        self._assigned = False

    def store(self) -> None:
        """Brings the resource up to date."""
        now = (self.name, self._entered, self.previous, self._ticks)
        if now != self._agreed and (self._in_use or self._entered not in ("", now[0])):
            for (name, field), value in zip(CurrentState._fields.items(), now, strict=True):
                self._world._resources[CurrentState].write_one(name, 0, np.array(value, field.dtype), self._world._tick)
            self._agreed = now

    def _follow(self) -> None:
        """Takes up what something else has put in the resource, as loading a scene or a save does."""
        held = tuple(map(_ONLY_VALUE, self._world._resources[CurrentState].columns.values()))
        if held == self._agreed:
            return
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
        seconds = self._ticks / TICK_RATE if name == self._entered else 0.0
        self._variables.update(state=name, paused=self._rules.get(name, _ANY).pause, state_time=seconds)

    def _change(self, run: Run, left: str, entered: str, *, on_load: bool) -> None:
        self._show(self._variables["state"])
        if left:
            run(self._systems(EXIT_STAGE, left, on_load))
        if controls := self._subsystems.find(Input):
            self._set_input(controls, self._rules.get(left, _ANY), self._rules.get(entered, _ANY))
        run(self._systems(ENTER_STAGE, entered, on_load))

    def _systems(self, stage: str, state: str, on_load: bool) -> list[StagePlan]:
        if stage not in self._stages:
            return []
        waves = (
            tuple(each for each in wave if state in (each.states or [state]) and (each.on_load or not on_load))
            for wave in self._stages[stage].waves
        )
        return [replace(self._stages[stage], waves=tuple(waves))]

    def _set_input(self, controls: Input, left: StateRule, entered: StateRule) -> None:
        rules = self._rules.values()
        for context in dict.fromkeys(context for rule in rules for context in rule.contexts):
            controls._switch(context, context in entered.contexts)
        if any(rule.relative_mouse is not None for rule in rules):
            default = controls._map.relative_mouse
            controls.relative_mouse = default if entered.relative_mouse is None else entered.relative_mouse
        if left.pause:
            for view in controls._views():
                view._ticks.skip()
