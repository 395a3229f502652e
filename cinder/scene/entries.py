"""Numbers a scene's entries, and finds the entities that a name means: repeats, prefabs' children, models' nodes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import suggest
from cinder.ecs.names import split_repeat
from cinder.manifest.columns import Columnar
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import MAX_DEPTH, Keys
from cinder.manifest.manifest import Manifest
from cinder.scene.builder import Builder
from cinder.scene.model_components import Model
from cinder.scene.table import AS_IN_MODEL, MAX_ENTITIES, SpawnTable
from cinder.scene.values import ValueCompiler

SEVERAL = -1
_SLASH = re.compile("/")
_INDEX = re.compile(r"\[\d+\](?=/|$)")


@dataclass(frozen=True)
class Prefab:
    table: SpawnTable
    index: "Index"
    root: int

    def find(self, name: str) -> Array | None:
        """Children that the root has from its own prefab or model need not be named through it."""
        found = self.index.find(name)
        if found is None or self.root in found[:1]:
            return self.index.find(f"{self.table.name_of(self.root)}/{name}")
        return found


class _Instances(NamedTuple):
    """Some of the `total` copies of a prefab that are numbered from `first`."""

    prefab: Prefab
    first: int
    total: int
    which: Array

    def of(self, inner: Array) -> Array:
        found: Array = (self.first + (inner - 1) * self.total + self.which[:, None]).ravel()
        return found


class Index:
    def __init__(self) -> None:
        self.singles: dict[str, int] = {}
        self.several: dict[str, Array] = {}
        self.repeated: set[str] = set()
        self.instances: dict[str, _Instances] = {}

    def find(self, name: str) -> Array | None:
        if name in self.singles:
            return np.array([self.singles[name]])
        if name in self.several:
            return self.several[name]
        if repeat := self.repeat(name):
            return self.several[repeat[0]][repeat[1] : repeat[1] + 1]
        for owner, rest in splits(name):
            if (instances := self.instances_of(owner)) and (inner := instances.prefab.find(rest)) is not None:
                return instances.of(inner)
        return None

    def repeat(self, name: str) -> tuple[str, int] | None:
        repeat = split_repeat(name)
        return repeat if repeat and repeat[0] in self.repeated and repeat[1] < len(self.several[repeat[0]]) else None

    def instances_of(self, name: str) -> _Instances | None:
        if (repeat := self.repeat(name)) and (instances := self.instances.get(repeat[0])):
            return instances._replace(which=instances.which[repeat[1] : repeat[1] + 1])
        return self.instances.get(name)


def splits(name: str) -> list[tuple[str, str]]:
    """Each way to read a name as `OWNER/PART`."""
    return [(name[: slash.start()], name[slash.end() :]) for slash in islice(_SLASH.finditer(name), MAX_DEPTH)]


def without_indices(name: str) -> str:
    return _INDEX.sub("", name)


class Entries:
    """`prefabs` has each entry that names one, with None where that had a fault."""

    def __init__(
        self,
        manifest: Manifest,
        entities: Columnar,
        prefabs: Mapping[str, Prefab | None],
        builder: Builder,
        values: Callable[[], ValueCompiler],
        model_key: str,
    ) -> None:
        self.index = Index()
        self.targets = np.zeros(len(entities.names), np.int64)
        """For each entry: its entity, `SEVERAL`, or 0 if it has a fault."""
        self.unknowable = {name for name, prefab in prefabs.items() if prefab is None}
        """The entries whose parts cannot be known, through a fault that has been reported."""
        self.made: set[str] = set()
        """In a scene with a base, the entries that make entities of their own."""
        self._nodes: dict[tuple[int, str], int] = {}  # by owner and name, among the first `_searched` entities
        self._searched = 0
        self._manifest = manifest
        self._names = entities.names
        self._prefabs = prefabs
        self._builder = builder
        self._values = values
        self._repeats = entities.given("repeat")
        self._removed = entities.given("removed")
        self._sources = entities.given(model_key, "source")
        self._owners = set(map(without_indices, self._sources))
        self._saved = manifest.data.get("snapshot", False)

    def number(self) -> bool:
        """Returns whether the scene is within the limit."""
        names, levels = self._names, {0: list(range(len(self._names)))}
        if "/" in "".join(names):
            levels = {}
            for row, name in enumerate(names):
                levels.setdefault(name.count("/"), []).append(row)
        if self._repeats and len(self._manifest.layers) > 1:
            levels = {
                level: [row for row in rows if not self._is_cut_off(names[row])] for level, rows in levels.items()
            }
        for level in sorted(levels):  # an owner comes before its parts
            picks = [row for row in levels[level] if self._picks_repeat(names[row])] if self._repeats else []
            others = sorted({*levels[level]} - {*picks}) if picks else levels[level]
            if not self._number_level(others, level):
                return False
            for row in picks:
                self._take_over(row, self.index.find(names[row]))
        if "" in self.index.singles or "" in self.index.several:
            self._fault(Code.TYPE, "", "an entity's name cannot be empty")
        return True

    def _picks_repeat(self, name: str) -> bool:
        """Whether an entry, as `posts[3]` does, overrides one of another's repeats."""
        repeat = split_repeat(name)
        return repeat is not None and repeat[1] < self._repeats.get(repeat[0], 0)

    def _is_cut_off(self, name: str) -> bool:
        """Whether a base overrides a repeat that a scene over it no longer makes."""
        manifest = self._manifest
        for owner in [name, *(owner for owner, _ in splits(name))] if "[" in name else ():
            stem, number = split_repeat(owner) or ("", -1)
            if stem in self._repeats and number >= self._repeats[stem]:
                entry, repeat = manifest.origin(("entities", name)), manifest.origin(("entities", stem, "repeat"))
                return manifest.layers.index(entry) < manifest.layers.index(repeat)
        return False

    def _fault(self, code: Code, name: str, message: str, *keys: str) -> None:
        self._manifest.fault(code, ("entities", name, *keys), message, at_key=True)

    def _number_level(self, rows: list[int], level: int) -> bool:
        names, builder = self._names, self._builder
        if level and (self._sources or self._prefabs):
            rows = [row for row in rows if not self._override(row)]
        own = [names[row] for row in rows]
        if len(self._manifest.layers) > 1:
            self.made.update(own)
        counts, sizes = np.ones(len(own), np.int64), np.ones(len(own), np.int64)
        alike: dict[int, tuple[Prefab, list[int]]] = {}
        special = self._repeats.keys() | self._prefabs.keys() | self._removed.keys()
        for position in [position for position, name in enumerate(own) if name in special] if special else ():
            name = own[position]
            counts[position] = min(self._repeats.get(name, 1), MAX_ENTITIES + 1)
            if prefab := self._prefabs.get(name):
                sizes[position] = prefab.table.count
                alike.setdefault(id(prefab), (prefab, []))[1].append(position)
            if name in self._removed and not self._saved and len(self._manifest.layers) == 1:
                message = "`removed` is for one repeat, or what comes from another file: a prefab, a model or a base"
                self._fault(Code.CONFLICT, name, message, "removed")
        if builder.count + int(counts @ sizes) > MAX_ENTITIES:
            self._fault(Code.LIMIT, own[-1], f"the scene has more entities than the limit of {MAX_ENTITIES:,}")
            return False
        plain = counts.copy()
        for _, positions in alike.values():
            plain[positions] = 0
        firsts = builder.count + 1 + np.cumsum(plain) - plain
        builder.take(int(plain.sum()))
        for prefab, positions in alike.values():
            total, starts = int(counts[positions].sum()), np.cumsum(counts[positions]) - counts[positions]
            first = builder.instantiate(prefab.table, prefab.root, total)
            firsts[positions] = first + (prefab.root - 1) * total + starts
            for position, start in zip(positions, starts.tolist(), strict=True):
                which = np.arange(start, start + counts[position])
                self.index.instances[own[position]] = _Instances(prefab, first, total, which)
        self._name(np.array(rows, np.int64), own, firsts, counts, level)
        return True

    def _name(self, rows: Array, own: list[str], firsts: Array, counts: Array, level: int) -> None:
        index, table = self.index, self._builder.rows
        self.targets[rows] = firsts
        stems = own
        if level and self._saved:  # so that an instance or an added scene has its parts again
            owned = [self._owned(name) for name in own]
            table["owner"][firsts] = [index.singles.get(owner, 0) for owner, _ in owned]
            stems = [stem for _, stem in owned]
        codes = self._builder.codes(stems)
        table["stem"][firsts[counts > 0]] = codes[counts > 0]
        index.singles.update(zip(own, firsts.tolist(), strict=True))
        for position in (
            [position for position, name in enumerate(own) if name in self._repeats] if self._repeats else ()
        ):
            name, first, count = own[position], firsts[position], counts[position]
            del index.singles[name]
            index.several[name] = np.arange(first, first + count)
            index.repeated.add(name)
            table["stem"][first : first + count] = codes[position]
            table["repeat"][first : first + count] = np.arange(1, count + 1)
            self.targets[rows[position]] = SEVERAL

    def _owned(self, name: str) -> tuple[str, str]:
        """A name as the nearest entry that it starts with, or "", and the rest."""
        owner, _, stem = name.rpartition("/")
        if owner in self.index.singles:
            return owner, stem
        return next((each for each in reversed(splits(name)) if each[0] in self.index.singles), ("", name))

    def _override(self, row: int) -> bool:
        """Whether an entry is a part of another, and so makes no entity of its own."""
        name = self._names[row]
        if not self._prefabs and name.count("/") == 1 and without_indices(name).partition("/")[0] not in self._owners:
            return False
        numbers = self._part(name)
        if numbers is None:
            return not self._saved and self._report_missing_part(("entities", name), name)
        self._take_over(row, numbers)
        return True

    def _take_over(self, row: int, numbers: Array | None) -> None:
        name = self._names[row]
        if numbers is None:  # the entry that it overrides had a fault
            return
        for key in (key for key, given in [("repeat", self._repeats), ("prefab", self._prefabs)] if name in given):
            self._fault(Code.CONFLICT, name, f"`{name}` is made by another entry, so it cannot take `{key}`", key)
        if len(numbers) == 1:
            self.targets[row] = self.index.singles[name] = int(numbers[0])
        else:
            self.targets[row], self.index.several[name] = SEVERAL, numbers

    def _part(self, name: str) -> Array | None:
        """A prefab's child, or a model's node, which is given numbers when it is first named."""
        if (found := self.index.find(name)) is not None:
            return found
        for owner, node in splits(name):
            owners = self.index.find(owner)
            if owners is not None and node in (self._nodes_of(owner, owners) or ()):
                if self._builder.count + len(owners) > MAX_ENTITIES:
                    return None
                numbers = self.index.several[name] = self._numbered_nodes(owners, node)
                is_new = numbers == 0
                numbers[is_new] = new = self._builder.take(int(is_new.sum()))
                rows = self._builder.rows
                rows["stem"][new], rows["owner"][new] = self._builder.codes([node]), owners[is_new]
                rows["parent"][new], rows["node"][new] = AS_IN_MODEL, 1
                return numbers
        return None

    def _numbered_nodes(self, owners: Array, node: str) -> Array:
        """The numbers that another name has given them, as `a/hand` does for `a[1]/hand`, or else 0."""
        if not (self._repeats or self._prefabs):
            return np.zeros(len(owners), np.int64)
        builder = self._builder
        numbers = self._searched + np.flatnonzero(builder.rows["node"][self._searched : builder.count + 1])
        for number, (owner, stem) in zip(
            numbers.tolist(), builder.rows[["owner", "stem"]][numbers].tolist(), strict=True
        ):
            self._nodes[owner, builder.stems[stem]] = number
        self._searched = builder.count + 1
        return np.array([self._nodes.get((owner, node), 0) for owner in owners.tolist()], np.int64)

    def _nodes_of(self, name: str, numbers: Array) -> Mapping[str, int] | None:
        """Empty if the entities have no model, and None if it has a fault."""
        field, values = Model.source, self._values()
        for entry in (name, without_indices(name)):
            if entry in self._sources:
                source = self._sources[entry]
                if isinstance(source, str) and source:
                    source = values.asset(("entities", entry, values.model_key, "source"), field, source)
                return values.nodes(source) if isinstance(source, str) else None
        if not self._prefabs:
            return {}
        return values.nodes(self._builder.values_of(numbers[:1], Model, field)[0]) if len(numbers) else None

    def _report_missing_part(self, keys: Keys, name: str) -> bool:
        """Whether the name leads into an instance or a model, which has no such part."""
        for owner, part in reversed(splits(name)):
            if owner in self.unknowable or without_indices(owner) in self.unknowable:
                return True
            if (owners := self.index.find(owner)) is None:
                continue
            nodes, instances = self._nodes_of(owner, owners), self.index.instances_of(owner)
            if nodes is None:
                return True
            if nodes or instances:
                inner = instances.prefab if instances else None
                children = [*inner.index.singles, *inner.index.several] if inner else []
                known = [each for each in children if inner and each != inner.table.name_of(inner.root)] + [*nodes]
                message = (
                    f"the prefab of `{owner}` has no child" if instances else f"the model of `{owner}` has no node"
                )
                hint = suggest(part, known)
                self._manifest.fault(Code.UNKNOWN_NAME, keys, f"{message} `{part}`", hint, at_key=len(keys) == 2)
                return True
        return False

    def _owner_of_lost_node(self, keys: Keys, name: str) -> Array | None:
        """A save must load even if a model has changed or gone since."""
        for owner, node in reversed(splits(name)):
            if owner in self._sources and (numbers := self.index.find(owner)) is not None:
                message = f"the model of `{owner}` has no node `{node}` any more, so this means `{owner}`"
                self._manifest.fault(Code.LOST, keys, message)
                return numbers
        return None

    def resolve(self, keys: Keys, name: str, referrers: int) -> Array | None:
        """The one entity that a reference means, or one for each referrer. Reports a fault and gives None."""
        manifest, numbers = self._manifest, self._part(name)
        if numbers is None and self._saved:
            numbers = self._owner_of_lost_node(keys, name)
        if numbers is None and not self._report_missing_part(keys, name):
            stem = (split_repeat(name) or [""])[0]
            if stem in self.index.repeated:
                count = len(self.index.several[stem])
                manifest.fault(
                    Code.UNKNOWN_NAME, keys, f"there is no `{name}`: `{stem}` has {count} repeats, counted from 0"
                )
            elif not manifest.has_fault(("entities", name)):
                manifest.unknown(keys, "entity", name, self._names[:2000])
        if numbers is None or len(numbers) == referrers != 1:
            return numbers
        if len(numbers) == 1:
            return numbers.reshape(())
        hint = "name one of them, as in `NAME[0]`, or repeat this entity as often, to pair them off"
        manifest.fault(Code.CONFLICT, keys, f"`{name}` is {len(numbers)} entities", hint)
        return None
