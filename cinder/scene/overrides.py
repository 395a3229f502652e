"""One file while a step is applied to it: what its entities had before, what they have so far, and changes to that.

A step is defined on whole entities. The file then gets whatever overrides make its entities come out that way.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, Protocol

from cinder.ecs import fields
from cinder.manifest.document import Document, Keys
from cinder.scene.compiler import OWN_KEYS
from cinder.scene.formulas import INDEX, Formula
from cinder.scene.inheritance import LOST, UNSET, FileAtStep, Given, Giver, Holding, Presence
from cinder.scene.lineage import table_at
from cinder.scene.migrations import Place
from cinder.scene.outline import Layer, Outline, Selection, open_parts, size_of
from cinder.scene.readings import Readings

Table = dict[str, Any]
RESOURCES = ("resources",)
EVENTS = ("run", "events")


class StepFault(Exception):
    """A step does not fit the value at `keys`."""

    def __init__(self, keys: Keys, message: str) -> None:
        super().__init__(message)
        self.keys = keys


class Project(Protocol):
    """Every scene file, before the step at each position in the chain."""

    def file(self, document: Document, position: int) -> FileAtStep: ...

    def outline(self, document: Document, position: int, data: Table) -> Outline:
        """Of the file with this data."""


class Cell(NamedTuple):
    """Entities with the same layers; or the resources; or an event."""

    keys: Keys
    """The entry that is just for them, which the file may not have yet."""
    selection: Selection
    layers: list[Layer]

    @property
    def inherits(self) -> bool:
        return len(self.layers) != 1 or len(self.layers[0].files) != 1


def tables_of(data: Table) -> Iterator[tuple[Keys, Table]]:
    """Everything in a scene whose keys are names of classes."""
    events = table_at(data, EVENTS[:1]).get(EVENTS[1])
    for name, table in table_at(data, ("entities",)).items():
        if isinstance(table, dict):
            yield ("entities", name), table
    if isinstance(resources := data.get(RESOURCES[0]), dict):
        yield RESOURCES, resources
    for index, table in enumerate(events) if isinstance(events, list) else ():
        if isinstance(table, dict):
            yield (*EVENTS, index), table


def editable(data: Table) -> Table:
    """A copy for `put`. It shares the tables, which are never changed in place."""
    copy = data | ({"entities": dict(data["entities"])} if isinstance(data.get("entities"), dict) else {})
    if isinstance(events := table_at(data, EVENTS[:1]).get(EVENTS[1]), list):
        copy[EVENTS[0]] = data[EVENTS[0]] | {EVENTS[1]: list(events)}
    return copy


def put(data: Table, keys: Keys, table: Table) -> None:
    holder: Any = data
    for key in keys[:-1]:
        holder = holder.setdefault(key, {})
    holder[keys[-1]] = table


@dataclass
class Editing:
    project: Project
    document: Document
    position: int
    readings: Readings
    old: Table
    new: Table
    is_sketch: bool = False
    """Whether its formulas stand for the columns of a save."""

    def __post_init__(self) -> None:
        self._before = cache(lambda document: self._file(document, self.position, self.old))
        self._after = cache(lambda document: self._file(document, self.position + 1, self.new))
        self._narrower: list[Selection] = []
        self.is_save = self.old.get("snapshot") is True and "extends" not in self.old
        self._has_base = "extends" in self.old

    def _file(self, document: Document, position: int, own: Table) -> FileAtStep:
        if document is self.document:
            return FileAtStep(own, (), self.readings.exists)
        return self.project.file(document, position)

    @cached_property
    def outline(self) -> Outline:
        return self.project.outline(self.document, self.position, self.old)

    @cached_property
    def _new_outline(self) -> Outline:
        return self.project.outline(self.document, self.position + 1, self.new)

    def cells(self, components: Iterable[str] = ()) -> Iterator[Cell]:
        """Those for which the file mentions one of the components, or else all. Each precedes those within it."""
        wanted, names = set(components), []
        for keys, table in tables_of(self.old):
            if wanted and wanted.isdisjoint(table):
                continue
            if keys[0] == "entities" and not self._stands_alone(str(keys[1]), table):
                names.append(str(keys[1]))
            else:
                files = self.outline.files if keys == RESOURCES and self._has_base else (self.document,)
                yield Cell(keys, (), [Layer(keys, files)])
        if names or self._has_base:
            # The step may have given a base narrower entries, which this file must then answer too.
            outline = self._new_outline if wanted else self.outline
            for selections in outline.alike(names):
                yield from self._in_order(selections, outline)

    def _stands_alone(self, name: str, table: Table) -> bool:
        """Most entries do, and need no outline."""
        if self._has_base or "prefab" in table or "repeat" in table:
            return False
        return self._is_plain_save or not ("/" in name or "[" in name)

    @cached_property
    def _is_plain_save(self) -> bool:
        return self.is_save and not any("prefab" in table or "repeat" in table for _, table in tables_of(self.old))

    def _in_order(self, selections: list[Selection], outline: Outline) -> Iterator[Cell]:
        seen: set[Selection] = set()
        waiting: list[tuple[int, int, Selection]] = []
        self._narrower = selections
        while self._narrower or waiting:
            for each in (each for each in self._narrower if each not in seen):
                heapq.heappush(waiting, (-len(open_parts(each)), len(seen), each))
                seen.add(each)
            self._narrower = []
            if waiting:
                selection = heapq.heappop(waiting)[2]
                keys = ("entities", outline.name_of(selection))
                yield Cell(keys, selection, self.outline.layers(selection))

    def visit_later(self, selections: Iterable[Selection]) -> None:
        """Single entities of the cell in hand become cells too."""
        self._narrower += selections

    def before(self, cell: Cell, component: str) -> Holding:
        return Holding(cell.layers, component, self._before)

    def after(self, cell: Cell, component: str) -> Holding:
        return Holding(self._new_layers(cell), component, self._after)

    def _new_layers(self, cell: Cell) -> list[Layer]:
        return self._new_outline.layers(cell.selection) if cell.selection else cell.layers

    def components(self, cell: Cell, *, after: bool = False) -> list[str]:
        """Those that the cell's layers mention, but for those in files that are ahead."""
        file_of, layers = (self._after, self._new_layers(cell)) if after else (self._before, cell.layers)
        files = ((layer.keys, file_of(document)) for layer in layers for document in layer.files)
        tables = (table_at(file.data, keys) for keys, file in files if not file.ahead)
        return list(dict.fromkeys(key for table in tables for key in table if key not in OWN_KEYS))

    def mentions(self, cell: Cell, component: str) -> bool:
        return component in self.components(cell)

    def had(self, giver: Giver, component: str) -> bool:
        """Whether an entry gave the component before the step."""
        return self._before(giver.document).presence(giver.layer.keys, component) is not Presence.NONE

    def is_behind(self, cell: Cell) -> bool:
        """Whether the cell inherits from a file that has already had the step."""
        files = ((layer.keys, self._before(document)) for layer in cell.layers for document in layer.files)
        return any(file.ahead and table_at(file.data, keys) for keys, file in files)

    def still_has(self, cell: Cell) -> bool:
        return not cell.selection or self._new_outline.find(str(cell.keys[1])) == cell.selection

    def is_own(self, giver: Giver | None) -> bool:
        return giver is not None and giver.document is self.document

    def is_direct(self, cell: Cell, giver: Giver | None) -> bool:
        """Whether it is the file's entry for just this cell."""
        return giver is not None and giver.document is self.document and giver.layer.keys == cell.keys

    def is_rearranged(self, cell: Cell, *holdings: Holding) -> bool:
        """Whether the file changes what the entries of its bases lie over, so that they cannot be relied on."""
        if cell.selection and cell.selection[0].name in self.outline.reshaped:
            return True
        return any(
            holding.component in table_at(data, layer.keys)
            for holding in holdings
            if holding.taken_in
            for layer in self._new_layers(cell)
            if not layer.nesting
            for data in (self.old, self.new)
            if not holding.taken_in[0].nesting
        )

    def entry(self, keys: Keys) -> Table:
        return table_at(self.new, keys)

    def write(self, cell: Cell, component: str, value: Table | bool | None) -> None:
        """None leaves the component out of the entry."""
        table = self.entry(cell.keys) | {component: value}
        if value is None:
            del table[component]
        if cell.selection:
            self._new_outline.add(str(cell.keys[1]), cell.selection)
        put(self.new, cell.keys, table)

    def write_field(self, cell: Cell, place: Place, value: Any) -> None:
        held = table_at(self.entry(cell.keys), (place.component,))
        self.write(cell, place.component, held | {str(place.field): value})

    def take_away(self, cell: Cell, component: str) -> None:
        if self.after(cell, component).is_present and component in self.entry(cell.keys):
            self.write(cell, component, None)
        if self.after(cell, component).is_present:
            self.write(cell, component, False)

    def settle(
        self,
        cell: Cell,
        component: str,
        wanted: Mapping[str, Given],
        *,
        others: Callable[[str], Given] = lambda name: Given(UNSET),
        sources: Iterable[Given] = (),
    ) -> None:
        """Overrides whatever the entities would otherwise have of the component. `others` gives the fields that are
        not in `wanted`, and `sources` has what the values may have been copied from."""
        if not self.after(cell, component).is_present:
            self.write(cell, component, {})
        held = self.after(cell, component)
        for name in dict.fromkeys([*wanted, *held.names()]):
            place, given, has = Place(component, name), wanted.get(name) or others(name), held.find(name)
            if not self.is_same(cell, place, given, has):
                self.write_field(
                    cell, place, self.portable(cell, place, self.value(cell, place, given), [given, *sources])
                )

    def is_same(self, cell: Cell, place: Place, first: Given, second: Given) -> bool:
        if first.giver and second.giver and first.giver[:2] == second.giver[:2]:
            return True
        if first.value is LOST or second.value is LOST:
            return False
        one, other = (self.seen_from(cell, each, self._preferred(place, each)) for each in (first, second))
        return bool(one == other and isinstance(one, bool) == isinstance(other, bool))

    def _preferred(self, place: Place, given: Given) -> Any:
        return self.readings.plainest(place, given.value, self.position + 1)

    def value(self, cell: Cell, place: Place, given: Given) -> Any:
        """For the cell's own entry. It stays as it is written, if it means the same there."""
        self.require_known(cell, place, given)
        meant = self._preferred(place, given)
        seen = self.seen_from(cell, given, meant)
        return given.value if seen is meant else seen

    def require_known(self, cell: Cell, place: Place, given: Given) -> None:
        if given.value is LOST:
            assert given.giver is not None
            name = given.giver.document.path.name
            message = f"it needs the old `{place}`, which is not given here, and `{name}` has already been migrated"
            raise StepFault(self.place_of(cell, place.component), f"{message}; give it")

    def place_of(self, cell: Cell, *keys: str) -> Keys:
        """Where to report a fault: the narrowest entry that the file has for the cell."""
        own = [layer.keys for layer in cell.layers if not layer.nesting and table_at(self.old, layer.keys)]
        return (*(own[-1] if own else cell.keys), *keys)

    def seen_from(self, cell: Cell, given: Given, value: Any) -> Any:
        """`i` and `count` belong to the entry that holds an expression, and differ in the cell's."""
        if not isinstance(value, Formula) or given.giver is None:
            return value
        layer, here = given.giver.layer, open_parts(cell.selection)
        there = [at for at in open_parts(layer.selection) if at >= layer.nesting]
        if there == here or value.variables.isdisjoint(("i", "count")):
            return value

        def span(parts: Iterable[int]) -> int:
            return math.prod(cell.selection[at].repeat or 1 for at in parts)

        terms, offset = [], 0
        for at in there:
            stride = span(each for each in there if each > at)
            if at in here:
                inner = span(each for each in here if each > at)
                term = "i" + f" // {inner}" * (inner > 1) + f" % {span([at])}" * (at != here[0])
                terms.append(term + f" * {stride}" * (stride > 1))
            else:
                offset += (cell.selection[at].pick or 0) * stride
        text = " + ".join([*terms, *([str(offset)] if offset or not terms else [])])
        formulas = self.readings.formulas
        count = size_of(layer.selection[layer.nesting :])
        return formulas.substituted(value, formulas.computed(text, {"i": INDEX}), count)

    def portable(self, cell: Cell, place: Place, value: Any, sources: Iterable[Given]) -> Any:
        """A path or an entity's name that comes from another file, as this file must write it."""
        giver = next((each.giver for each in sources if isinstance(value, str) and each.value == value), None)
        if giver is None or not value or self.is_own(giver):
            return value
        field = self.readings.today(place, self.position + 1)[0]
        if isinstance(field, fields.Asset) and value not in field.keywords:
            return self.readings.path(value, giver.document, self.document)
        if isinstance(field, fields.Entity) and giver.layer.nesting:
            message = f"`{place}` would have to name `{value}` of `{giver.document.path.name}` here; give it"
            raise StepFault(self.place_of(cell, place.component), message)
        return value
