"""The step `call`. Its function sees a file as it is written, and then again with what the entries inherit filled in.
Where the two results differ, the second is right, and the file gets overrides."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cinder.core.errors import GameError
from cinder.scene.formulas import Formula, text_of
from cinder.scene.inheritance import LOST, UNSET, Given, Holding
from cinder.scene.lineage import table_at
from cinder.scene.migrations import Place, Step
from cinder.scene.overrides import Cell, Editing, Table, editable, put

Holdings = dict[str, Holding]


class _Watched(Table):
    """Notes the keys whose values are asked for in vain."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.missed: list[str] = []

    def __missing__(self, key: str) -> Any:
        self.missed.append(key)
        raise KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.missed += [key] * (key not in self)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self.missed += [key] * (key not in self)
        return super().pop(key, *default)


def call(step: Step, editing: Editing) -> None:
    heirs = [
        (cell, _holdings(editing, cell)) for cell in editing.cells() if cell.inherits and _is_touched(editing, cell)
    ]
    scene, filled = _plain(editing.old), _filled(editing, heirs) if heirs else None
    watched = _watch(scene, [cell for cell, _ in heirs if editing.is_behind(cell)])
    try:
        result = _called(step, scene)
    except GameError:
        _check_watched(editing, watched, has_failed=True)
        if filled is None:
            raise
        result = _thinned(editing, _called(step, _plain(filled)), heirs)  # it needed what is inherited
    _check_watched(editing, watched, has_failed=False)
    editing.new.clear()
    editing.new.update(result)
    if filled is not None:
        wanted = _called(step, filled)
        for cell, held in heirs:
            if editing.still_has(cell):
                _settle(editing, cell, held, table_at(wanted, cell.keys))


def _holdings(editing: Editing, cell: Cell) -> Holdings:
    """But for those that a migrated file has a part in."""
    found = (editing.before(cell, name) for name in editing.components(cell))
    return {held.component: held for held in found if held.givers and not held.ahead}


def _is_touched(editing: Editing, cell: Cell) -> bool:
    own = (table_at(editing.old, layer.keys) for layer in cell.layers if not layer.nesting)
    return editing.is_rearranged(cell) or any(isinstance(each, dict | bool) for table in own for each in table.values())


def _filled(editing: Editing, cells: list[tuple[Cell, Holdings]]) -> Table:
    scene = editable(editing.old)
    for cell, holdings in cells:
        inherited = {
            component: {name: editing.value(cell, Place(component, name), held.find(name)) for name in held.names()}
            for component, held in holdings.items()
        }
        put(scene, cell.keys, table_at(scene, cell.keys) | inherited)
    plain: Table = _plain(scene)
    return plain


def _thinned(editing: Editing, result: Table, cells: list[tuple[Cell, Holdings]]) -> Table:
    """Without the entries' components, which are then settled one by one."""
    for cell, _ in (each for each in cells if not editing.is_behind(each[0])):
        rest = {key: value for key, value in table_at(result, cell.keys).items() if not isinstance(value, dict)}
        if cell.selection and not table_at(editing.old, cell.keys):
            table_at(result, ("entities",)).pop(str(cell.keys[1]), None)
        else:
            put(result, cell.keys, rest)
    return result


def _settle(editing: Editing, cell: Cell, before: Holdings, wanted: Table) -> None:
    sources = [held.find(name) for held in before.values() for name in held.names()]
    given = [key for key, value in wanted.items() if isinstance(value, dict)]
    for component in (
        before if editing.is_behind(cell) else dict.fromkeys([*given, *editing.components(cell, after=True)])
    ):
        if not isinstance(fields := wanted.get(component), dict):
            editing.take_away(cell, component)
            continue
        if isinstance(own := editing.entry(cell.keys).get(component), dict) and own.keys() - fields.keys():
            editing.write(cell, component, {name: value for name, value in own.items() if name in fields})
        editing.settle(cell, component, {name: Given(value) for name, value in fields.items()}, sources=sources)


def _watch(scene: Table, cells: list[Cell]) -> list[tuple[Cell, str, _Watched]]:
    """What these overrides inherit cannot be filled in, since it has been migrated."""
    found = []
    for cell in cells:
        entry = table_at(scene, cell.keys)
        for component in [key for key, value in entry.items() if isinstance(value, dict)]:
            entry[component] = _Watched(entry[component])
            found.append((cell, component, entry[component]))
    return found


def _check_watched(editing: Editing, watched: list[tuple[Cell, str, _Watched]], *, has_failed: bool) -> None:
    for cell, component, table in watched:
        is_changed = has_failed or table != _plain(table_at(editing.old, (*cell.keys, component)))
        ahead = editing.before(cell, component).ahead
        if table.missed and is_changed and ahead:
            editing.require_known(cell, Place(component, table.missed[0]), Given(LOST, ahead[0]))


def _called(step: Step, scene: Table) -> Table:
    function: Callable[[Table], Any] | None = step.function
    assert function is not None
    try:
        result = function(scene)
        return dict(_plain(scene if result is None else result))
    except Exception as error:
        raise GameError(f"migration `{step.given['run']}` raised {type(error).__name__}: {error}") from error


def _plain(value: Any) -> Any:
    """A copy in which no two tables are one, as they are after a YAML alias."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items() if item is not UNSET}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Formula):
        return text_of(value)
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
