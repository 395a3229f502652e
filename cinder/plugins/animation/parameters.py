"""A graph's parameters, in the rows of animators that play it."""

from typing import Any

import numpy as np

from cinder import EcsError
from cinder.extend import Array, Level, Log, Store, describe, distinct, groups, suggest
from cinder.plugins.animation.components import Animator, parse_parameters
from cinder.plugins.animation.graph import Graph
from cinder.plugins.animation.tables import PARAMETER

_LARGEST = float(np.finfo(np.float32).max)


def stored(store: Store) -> Array:
    """(rows, MAX_PARAMETERS) records: the column itself."""
    assert store.kind is Animator
    return store.columns["stored_parameters"].view(PARAMETER)


def position_of(graph: Graph, name: str) -> int:
    if name not in graph.parameters:
        raise EcsError(f"the animation graph has no parameter `{name}`; {suggest(name, graph.parameters)}")
    return list(graph.parameters).index(name)


def checked(graph: Graph, name: str, value: Any) -> tuple[int, Array]:
    """A parameter's position, and one value or many for it. Raises `EcsError`."""
    position, is_flag = position_of(graph, name), isinstance(graph.parameters[name].default, bool)
    array = np.asarray(value)
    if type(value) is (bool if is_flag else float) and abs(value) <= _LARGEST:
        return position, array
    if array.dtype.kind not in ("b" if is_flag else "iuf") or not (np.abs(array.astype(float)) <= _LARGEST).all():
        wanted = "true or false" if is_flag else "a finite number"
        raise EcsError(f"the animation parameter `{name}` must be {wanted}, not {describe(value)}")
    return position, array


def adopt(graph: Graph, store: Store, rows: Array, log: Log) -> None:
    """Lays the rows out as this graph does. A parameter that a row already holds, by its name, keeps its value."""
    table, count = stored(store), len(graph.parameters)
    if not np.count_nonzero(differing := table["key"][rows, :count] != graph.parameter_keys):
        return
    rows = rows[differing.any(axis=1)]
    before, after = table[rows], np.zeros((len(rows), table.shape[1]), PARAMETER)
    after["key"][:, :count] = graph.parameter_keys
    after["wanted"][:, :count] = [each.default for each in graph.parameters.values()]
    texts, numbers = distinct(store.columns["initial"][rows])
    for picked in groups(numbers):
        for name, value in (parse_parameters(texts[numbers[picked[0]]]) or {}).items():
            try:
                position, array = checked(graph, name, value)
                after["wanted"][picked, position] = array
            except EcsError as error:
                log.once(f"in `Animator.initial`: {error}", Level.ERROR)
    after["value"] = after["wanted"]
    for position, key in enumerate(graph.parameter_keys):
        row, earlier = np.nonzero(before["key"] == key)
        after[row, position] = before[row, earlier]
    table[rows] = after


def kept_shares(graph: Graph, dt: float) -> Array:
    """For each parameter, the share of the way to what the game last set that is left after this long."""
    return np.array([each.smoothing and np.exp(-dt / each.smoothing) for each in graph.parameters.values()], np.float32)
