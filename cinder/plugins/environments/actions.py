"""Compiles an entry of `[actions]`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cinder import fields
from cinder.extend import WIDTHS, Code, FieldError, Keys, Kind, SceneNames, Target, describe, kind_of, unknown_control
from cinder.plugins.environments.plan import Action
from cinder.plugins.environments.tables import form_of, range_of
from cinder.plugins.physics.components import RigidBody

_VALUES = ("low", "high", "choices")
_FORMS = {"sets": _VALUES, "input": (*_VALUES, "player"), "force": _VALUES, "torque": _VALUES}
_BY_WIDTH = {1: Kind.NUMBER, 2: Kind.VEC2, 3: Kind.VEC3}
_ANALOG: dict[str, tuple[Any, Any]] = {  # the controls that are not buttons, with their ranges
    **dict.fromkeys(("pad.left_trigger", "pad.right_trigger"), (0, 1)),
    **dict.fromkeys(("pad.left_stick", "pad.right_stick", "mouse.wheel"), (-1, 1)),
    **dict.fromkeys(("mouse.delta", "mouse.position"), (None, None)),
}


def compile_action(names: SceneNames, keys: Keys, table: Mapping[str, Any]) -> Action | None:
    if not (how := form_of(names.manifest, keys, table, _FORMS)):
        return None
    if "choices" in table and (bound := next((key for key in ("low", "high") if key in table), None)):
        names.manifest.fault(Code.CONFLICT, (*keys, bound), f"`{bound}` cannot go with `choices`", at_key=True)
    action = Action(where=names.manifest.locate((*keys, how)), how=how, name=table[how])
    return {"sets": _setter, "input": _input}.get(how, _push)(names, keys, table, action)


def _with_values(
    names: SceneNames, keys: Keys, table: Mapping[str, Any], action: Action, kind: Kind, default: tuple[Any, Any]
) -> Action | None:
    if "choices" not in table:
        found = range_of(names.manifest, keys, table, kind.width, default)
        return found and replace(action, range=found)
    for number, choice in enumerate(table["choices"]):
        if kind_of(choice) is not kind:
            message = f"`{action.name}` takes {kind.value}, not {describe(choice)}"
            names.manifest.fault(Code.TYPE, (*keys, "choices", number), message)
            return None
    return replace(action, choices=np.array(table["choices"], np.float64 if kind.width else None))


def _setter(names: SceneNames, keys: Keys, table: Mapping[str, Any], action: Action) -> Action | None:
    if (target := names.target((*keys, "sets"), action.name)) is None:
        return None
    field, manifest = names.field_of(target) if target.axis is None else None, names.manifest
    if target.entities[1:]:
        hint = f"name one, such as `{target.entities[0]}`"
        manifest.fault(Code.CONFLICT, (*keys, "sets"), "an action sets one entity, and this is a repeat", hint)
        return None
    kind = Kind.VEC3 if isinstance(field, fields.Quat | fields.Color) else target.kind
    if "choices" not in table and (not kind.width or target.choices):
        choices = [False, True] if kind is Kind.BOOL else list(target.choices)
        for key in table.keys() & {"low", "high"}:
            manifest.fault(Code.CONFLICT, (*keys, key), f"`{action.name}` is chosen, so it has no `{key}`", at_key=True)
        if not (choices or manifest.require(keys, "choices", "list the strings that the action chooses from")):
            return None
        table = {"choices": choices}
    limits = (None, None) if (limited := names.field_of(target)) is None else _limits_of(limited)
    if found := _with_values(names, keys, table, replace(action, target=target), kind, limits):
        _check_values(names, keys, found, target)
    return found


def _limits_of(field: Any) -> tuple[Any, Any]:
    return getattr(field, "min", None), getattr(field, "max", None)


def _check_values(names: SceneNames, keys: Keys, action: Action, target: Target) -> None:
    """The field must be able to hold whatever the action can be."""
    field, values = names.field_of(target), {}
    if action.range is not None:
        values = {(*keys, key): end for key, end in action.range._asdict().items()}
    elif action.choices is not None:
        values = {(*keys, "choices", number): each for number, each in enumerate(action.choices.tolist())}
    for place, value in values.items():
        try:
            if target.choices and value not in target.choices:
                names.manifest.unknown(place, f"choice of `{target.text}`,", str(value), map(str, target.choices))
            elif field is not None and target.kind.width:
                whole = np.resize(value, field.shape) if target.axis is not None or not field.shape else value
                field.coerce(np.rint(whole).astype(np.int64) if isinstance(field, fields.Int) else whole)
        except FieldError as error:
            names.manifest.fault(error.code, place, error.message, error.hint)


def _input(names: SceneNames, keys: Keys, table: Mapping[str, Any], action: Action) -> Action | None:
    project, action = names.project, replace(action, player=int(table["player"]) if "player" in table else None)
    if action.name not in project.actions and "." in action.name:
        return _control(names, keys, table, replace(action, name=action.name.lower(), is_control=True))
    if action.name not in project.actions:
        names.manifest.unknown((*keys, "input"), "input action", action.name, project.actions)
        return None
    is_plain, width = table.keys().isdisjoint(_VALUES), project.actions[action.name]
    if isinstance(project.variables[f"input.{action.name}"], bool) and is_plain:
        table = {"choices": [0, 1]}
    action = replace(action, is_stick=is_plain and width == 2)
    return _with_values(names, keys, table, action, _BY_WIDTH[width], (-1, 1))


def _control(names: SceneNames, keys: Keys, table: Mapping[str, Any], action: Action) -> Action | None:
    if (width := WIDTHS.get(action.name)) is None:
        names.manifest.fault(Code.BINDING, (*keys, "input"), *unknown_control(action.name))
        return None
    is_plain, default = table.keys().isdisjoint(_VALUES), _ANALOG.get(action.name)
    if default is None and is_plain:
        table = {"choices": [0, 1]}
    action = replace(action, is_stick=is_plain and width == 2)
    return _with_values(names, keys, table, action, _BY_WIDTH[width], default or (0, 1))


def _push(names: SceneNames, keys: Keys, table: Mapping[str, Any], action: Action) -> Action | None:
    if not names.entity((*keys, action.how), action.name, "cinder:RigidBody"):
        return None
    kind = names.components_of(action.name).get(RigidBody, {}).get("type", "dynamic")
    if kind != "dynamic" and not names.project.has_code:
        message = f"`{action.name}` is {kind}, and only a dynamic body takes a {action.how}"
        names.manifest.fault(Code.CONFLICT, (*keys, action.how), message)
    return _with_values(names, keys, table, action, Kind.VEC3, (None, None))
