"""The project's `[states]`, compiled, and the resource that carries the state through a save."""

from collections.abc import Mapping
from dataclasses import dataclass

from cinder.ecs import fields
from cinder.ecs.component import Resource
from cinder.input.bindings import InputMap
from cinder.manifest.manifest import Manifest, as_list

TIME_SCALE, TIME_SCALE_LEFT, TIME_SCALE_AFTER = "time_scale", "time_scale_left", "time_scale_after"
TIME_VARIABLES = {TIME_SCALE: 1.0, TIME_SCALE_LEFT: 0.0, TIME_SCALE_AFTER: 1.0}
"""The second is the real seconds until the first is 1 again, or 0 for never."""
STATE_VARIABLES = {"state_time": 0.0, "paused": False}


@fields.checked
class CurrentState(Resource):
    """The game's state, as a save holds it. A scene may set `name`; Python sets `ctx.state`."""

    name: fields.String = fields.String(doc="The state to be in. Empty leaves it as it is.")
    entered: fields.String = fields.String(doc="The state whose `enter` systems have run. The engine writes it.")
    previous: fields.String = fields.String(doc="The state before that one. The engine writes it.")
    ticks: fields.Int = fields.Int(min=0, doc="How many ticks have passed in the state. The engine writes it.")


@dataclass(frozen=True)
class StateRule:
    pause: bool = False
    contexts: tuple[str, ...] = ()
    relative_mouse: bool | None = None


def compile_states(project: Manifest, schedule: Manifest | None, input_map: InputMap | None) -> Mapping[str, StateRule]:
    """Empty if the project declares none, and then any name is a state. Without `input_map`, no context is checked."""
    rules = {}
    for name, table in project.data.get("states", {}).items():
        contexts = tuple(as_list(table.get("input", [])))
        rules[name] = StateRule(table.get("pause", False), contexts, table.get("relative_mouse"))
        for index, context in enumerate(contexts):
            if input_map is not None and context not in input_map.contexts:
                project.unknown(("states", name, "input", index), "input context", context, input_map.contexts)
    if not rules or project.has_fault(("states",)):
        return rules
    if (first := project.data.get("state", "playing")) not in rules:
        project.unknown(("state" if "state" in project.data else "states",), "first state", first, rules)
    for system, table in schedule.data.get("systems", {}).items() if schedule else ():
        for side in ("enter", "exit"):
            for index, name in enumerate(as_list(table.get(side, []))):
                if schedule and name not in rules:
                    schedule.unknown(("systems", system, side, index), "state", name, rules)
    return rules
