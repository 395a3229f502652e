"""Gymnasium's spaces for a plan, and the values that go in and out of them."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from cinder.extend import Array
from cinder.plugins.environments.errors import WrongValue
from cinder.plugins.environments.plan import Action, EnvironmentPlan, Range


def action_space(plan: EnvironmentPlan) -> spaces.Space[Any]:
    return _joined({name: _space_of(action) for name, action in plan.actions.items()})


def observation_space(plan: EnvironmentPlan) -> spaces.Space[Any]:
    return _joined({name: _box(each.range) for name, each in plan.observations.items()})


def _space_of(action: Action) -> spaces.Space[Any]:
    return _box(action.range) if action.range else spaces.Discrete(len(action.choices))  # type: ignore[arg-type]


def _box(bounds: Range) -> spaces.Box:
    return spaces.Box(bounds.low, bounds.high, dtype=bounds.low.dtype.type)


def _joined(parts: dict[str, spaces.Space[Any]]) -> spaces.Space[Any]:
    return spaces.Dict(parts) if len(parts) > 1 else next(iter(parts.values()))


def joined(values: dict[str, Array]) -> Any:
    """As the observation space has them."""
    return values if len(values) > 1 else next(iter(values.values()))


def values_of(plan: EnvironmentPlan, given: Any, *, copies: int | None) -> dict[str, Array]:
    """What each action comes to, with a row for each copy. Raises `WrongValue`."""
    if len(plan.actions) == 1:
        given = dict.fromkeys(plan.actions, given)
    elif not isinstance(given, Mapping) or given.keys() != plan.actions.keys():
        found = f"one with {_listed(given)}" if isinstance(given, Mapping) else reprlib.repr(given)
        raise WrongValue(f"an action is a dictionary with the keys {_listed(plan.actions)}, not {found}")
    return {name: _value_of(name, action, given[name], copies) for name, action in plan.actions.items()}


def _listed(keys: Any) -> str:
    return ", ".join(f"`{key}`" for key in keys) or "none"


def _value_of(name: str, action: Action, given: Any, copies: int | None) -> Array:
    rows = () if copies is None else (copies,)
    shape = (*rows, *action.range.low.shape) if action.range else rows
    try:
        array = np.asarray(given)
    except (ValueError, TypeError, RuntimeError):
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        raise WrongValue(f"the action `{name}` takes numbers, not {reprlib.repr(given)}")
    if array.shape != shape and (*array.shape, 1) != shape:
        raise WrongValue(f"the action `{name}` has the shape {shape}, not {array.shape}")
    array = array.reshape(copies or 1, *shape[len(rows) :])
    if action.range:
        return _numbers(name, action, action.range, array, copies)
    assert action.choices is not None
    if not (fits := (array >= 0) & (array < len(action.choices)) & (array == np.floor(array))).all():
        raise _refusal(name, f"a whole number from 0 to {len(action.choices) - 1}", array, fits, copies)
    return np.asarray(action.choices[array.astype(np.int64)])


def _numbers(name: str, action: Action, bounds: Range, array: Array, copies: int | None) -> Array:
    with np.errstate(over="ignore"):
        values = array.astype(np.float32)
    if not (fits := (values >= bounds.low) & (values <= bounds.high)).all():
        low, high = (f"{end[0]:g}" if (end == end[0]).all() else str(end.tolist()) for end in bounds)
        hint = "; `gymnasium.wrappers.ClipAction` keeps actions within their space" * bool(np.isfinite(array).all())
        raise _refusal(name, f"from {low} to {high}", array, np.asarray(fits.all(axis=1)), copies, hint)
    if action.is_stick:
        return np.asarray(values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1))
    return values[:, 0] if values.shape[1] == 1 else values


def _refusal(name: str, wanted: str, array: Array, fits: Array, copies: int | None, hint: str = "") -> WrongValue:
    row = int(fits.argmin())
    owner = "" if copies is None else f" of copy {row}"
    return WrongValue(f"the action `{name}`{owner} must be {wanted}, not {array[row].tolist()}{hint}")
