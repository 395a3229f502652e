"""The steps that rename, move and remove. The data is never changed in place."""

from collections.abc import Mapping
from typing import Any

from cinder.manifest.document import Keys
from cinder.scene.inheritance import LOST, UNSET, Given, Holding
from cinder.scene.lineage import table_at
from cinder.scene.migrations import Place, Step
from cinder.scene.overrides import EVENTS, Cell, Editing, StepFault, Table, put, tables_of


def rearrange(step: Step, editing: Editing) -> Mapping[Keys, Keys]:
    """Returns the keys that it renamed, with what they were."""
    source, target = step.source, step.target
    moved: dict[Keys, Keys] = {}
    for keys, table in tables_of(editing.old):
        if source.component in table:
            put(editing.new, keys, _entry(keys, table, source, target, moved))
    if target is not None:
        for cell in (cell for cell in editing.cells([source.component, target.component]) if cell.inherits):
            _check_clash(editing, cell, source, target)
            if source.field and source.component != target.component:
                _follow_move(editing, cell, source, target)
    if isinstance(editing.new.get("run"), dict):
        editing.new["run"] = _run(editing.new["run"], source, target, table_at(editing.old, ("run",)))
    return moved


def _renamed(table: Table, old: str, new: str | None) -> Table:
    return {new or "" if key == old else key: value for key, value in table.items() if key != old or new}


def _clash(keys: Keys, source: Place, target: Place) -> StepFault:
    return StepFault((*keys, *filter(None, source)), f"`{source}` cannot become `{target}`, which is also given")


def _entry(keys: Keys, table: Table, source: Place, target: Place | None, moved: dict[Keys, Keys]) -> Table:
    """What the step does to one entry, were that all that its entities have."""
    if source.field is None:
        if target is not None:
            if target.component in table:
                raise _clash(keys, source, target)
            moved[(*keys, target.component)] = (*keys, source.component)
        return _renamed(table, source.component, target and target.component)
    fields = table[source.component]
    if not isinstance(fields, dict):
        return table
    rest = _renamed(fields, source.field, None)
    if target is None or target.field is None:
        return table | {source.component: rest}
    there = table_at(table, (target.component,))
    if source.field not in fields:
        # A save has every field, so there the move brings the other component.
        return table if target.component in table or len(keys) != 2 else table | {target.component: {}}
    if there.get(target.field, UNSET) is not UNSET and fields[source.field] is not UNSET:
        raise _clash(keys, source, target)
    if fields[source.field] is UNSET and target.field in there:
        return table | {source.component: rest}
    moved[(*keys, target.component, target.field)] = (*keys, source.component, source.field)
    if target.component == source.component:
        return table | {source.component: _renamed(_renamed(fields, target.field, None), source.field, target.field)}
    return table | {source.component: rest, target.component: there | {target.field: fields[source.field]}}


def _is_known(given: Given) -> bool:
    return given.value is not UNSET and given.value is not LOST


def _check_clash(editing: Editing, cell: Cell, source: Place, target: Place) -> None:
    """Where the two come from different layers, one would silently override the other."""
    old, new = editing.before(cell, source.component), editing.before(cell, target.component)
    if source.field and target.field:
        clashes = _is_known(old.find(source.field)) and _is_known(new.find(target.field))
    else:
        clashes = all(editing.mentions(cell, place.component) for place in (source, target))
    if clashes:
        raise _clash(editing.place_of(cell), source, target)


def _follow_move(editing: Editing, cell: Cell, source: Place, target: Place) -> None:
    """The entities get the other component just if they have the first, whichever layers give and take them."""
    old, new = editing.before(cell, source.component), editing.before(cell, target.component)
    so_far = editing.after(cell, target.component)
    field = str(target.field)
    is_touched = any(editing.is_own(giver) for giver in [*old.givers, so_far.find(field).giver])
    if not (is_touched or editing.is_rearranged(cell, old, new, so_far)):
        return
    if not (old.is_present or new.is_present):
        if new.givers:
            editing.require_known(cell, Place(target.component), Given(LOST, new.givers[0]))
        editing.take_away(cell, target.component)
        return
    wanted = {name: new.find(name) for name in new.names()}
    moving = old.find(str(source.field)) if old.is_present else Given(UNSET)
    if moving.value is not UNSET or not _is_known(new.find(field)):
        wanted[field] = moving
    editing.settle(cell, target.component, wanted, others=new.find)
    _check_revived(editing, cell, new)


def _check_revived(editing: Editing, cell: Cell, before: Holding) -> None:
    """A table in place of `false` lets inherited fields through, and those of a migrated file cannot be listed."""
    had = [giver[:2] for giver in before.givers]
    for giver in editing.after(cell, before.component).ahead:
        if giver[:2] not in had and editing.had(giver, before.component):
            editing.require_known(cell, Place(before.component), Given(LOST, giver))


def _run(run: Table, source: Place, target: Place | None, old: Table) -> Table:
    """A save's unread events, each of which has one class, and its changes that systems have not seen."""
    changed = dict(run)
    if isinstance(events := run.get(EVENTS[1]), list):
        changed[EVENTS[1]] = [
            each
            for event, was in zip(events, old[EVENTS[1]], strict=True)
            for each in _events(event, was, source, target)
        ]
    if source.field is None and isinstance(unseen := run.get("unseen"), list):
        changed["unseen"] = [
            item | {"component": target.component} if is_meant and target else item
            for item in unseen
            if not (is_meant := isinstance(item, dict) and item.get("component") == source.component) or target
        ]
    return changed


def _events(event: Any, was: Any, source: Place, target: Place | None) -> list[Any]:
    if not isinstance(was, dict) or source.component not in was:
        return [event]
    if source.field is None:
        return [event] if target else []
    if target is None or target.component == source.component or target.component not in event:
        return [event]
    return [_renamed(event, target.component, None), _renamed(event, source.component, None)]
