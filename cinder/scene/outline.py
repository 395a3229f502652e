"""Which entries of a scene, its bases and its prefabs give values to the same entities, and in what order.

This follows `entries.py` by names alone, since a file that awaits migration cannot be compiled. It reads files that
have not been checked, and passes over whatever makes no sense.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from cinder.ecs.names import split_repeat
from cinder.manifest.document import Document, Keys
from cinder.scene.entries import splits
from cinder.scene.lineage import table_at


class Part(NamedTuple):
    """An entry that makes entities, or a model's node."""

    name: str
    repeat: int | None = None
    pick: int | None = None
    """One of the repeats, or None for them all."""


Selection = tuple[Part, ...]
"""Some entities: an entry of the scene, then one of its prefab, and so on. An instance goes on to its prefab's root."""

Rank = tuple[int, ...]

_STRUCTURE = ("repeat", "prefab", "parent", "removed")
NODE = -1
"""The `repeat` of a model's node."""


class Layer(NamedTuple):
    """An entry, which `extends` has merged from these files, the furthest base first."""

    keys: Keys
    files: tuple[Document, ...]
    selection: Selection = ()
    nesting: int = 0
    """How many prefabs deep it is."""


def open_parts(selection: Selection) -> list[int]:
    """The positions of the parts that stand for all their repeats."""
    return [at for at, part in enumerate(selection) if part.repeat not in (None, NODE) and part.pick is None]


def size_of(selection: Selection) -> int:
    return math.prod(selection[at].repeat or 0 for at in open_parts(selection))


def singled(selection: Selection) -> Iterator[Selection]:
    """Each of its entities, in the order of `i`."""
    spread = open_parts(selection)
    choices = [
        [part._replace(pick=pick) for pick in range(part.repeat or 0)] if at in spread else [part]
        for at, part in enumerate(selection)
    ]
    return product(*choices)


def _family(selection: Selection) -> tuple[str, ...]:
    return tuple(part.name for part in selection)


def _picked(selection: Selection) -> tuple[bool, ...]:
    return tuple(part.pick is not None for part in selection)


def _shared(first: Selection, second: Selection) -> Selection | None:
    if any(None not in (a.pick, b.pick) and a.pick != b.pick for a, b in zip(first, second, strict=True)):
        return None
    return tuple(b if a.pick is None else a for a, b in zip(first, second, strict=True))


class _Family:
    """The layers of entities that differ only in their repeats."""

    def __init__(self) -> None:
        self._ranked: dict[Selection, dict[Rank, Layer]] = {}
        self._shapes: set[tuple[bool, ...]] = set()

    def add(self, rank: Rank, layer: Layer) -> None:
        self._ranked.setdefault(layer.selection, {})[rank] = layer
        self._shapes.add(_picked(layer.selection))

    def in_order(self, selections: Iterable[Selection] | None = None) -> list[Layer]:
        chosen = self._ranked if selections is None else selections
        ranked = {rank: layer for each in chosen for rank, layer in self._ranked.get(each, {}).items()}
        return [ranked[rank] for rank in sorted(ranked)]

    def covering(self, selection: Selection) -> list[Layer]:
        wider = {
            tuple(part if picked else part._replace(pick=None) for part, picked in zip(selection, shape, strict=True))
            for shape in self._shapes
        }
        return self.in_order(wider)

    def overlaps(self) -> list[Selection]:
        """Each layer's selection, and what any of them have in common."""
        found = dict.fromkeys(self._ranked)
        for partial in [each for each in found if open_parts(each) and any(_picked(each))]:
            found |= dict.fromkeys(filter(None, [_shared(partial, other) for other in found]))
        return list(found)


class Outline:
    """`files` has a scene's bases and then itself, each with its data. `prefab` finds the file that one names."""

    def __init__(
        self, files: Sequence[tuple[Document, Any]], prefab: Callable[[Document, str], "Outline | None"], model_key: str
    ) -> None:
        self._model_key = model_key
        self.files = tuple(document for document, _ in files)
        self.roots: list[str] = []
        self.reshaped: set[str] = set()
        """The entries of a base to which the scene gives another `repeat` or `prefab`."""
        self._tables = {document: table_at(data, ("entities",)) for document, data in files}
        self._made: dict[str, Part] = {}
        self._prefabs: dict[str, Outline] = {}
        self._own: dict[tuple[str, ...], list[Layer]] = {}
        self._families: dict[tuple[str, ...], _Family] = {}
        self._selections: dict[str, Selection] = {}
        names = dict.fromkeys(name for tables in self._tables.values() for name in tables)
        self._rows = {name: row for row, name in enumerate(names)}
        for name in sorted(names, key=lambda name: (name.count("/"), name.count("["))):  # an owner before its parts
            self.add(name, self.find(name) or self._make(name, prefab))

    def _given(self, name: str, key: str) -> list[tuple[Document, Any]]:
        tables = ((document, table_at(self._tables[document], (name,))) for document in self.files)
        return [(document, table[key]) for document, table in tables if key in table]

    def _make(self, name: str, find_prefab: Callable[[Document, str], "Outline | None"]) -> Selection:
        last = {key: (self._given(name, key) or [(self.files[0], None)])[-1] for key in _STRUCTURE}
        repeat, (holder, text) = last["repeat"][1], last["prefab"]
        self._made[name] = Part(name, int(repeat) if isinstance(repeat, int | float) and 0 <= repeat < 2**31 else None)
        if isinstance(text, str) and (prefab := find_prefab(holder, text)) and prefab.roots:
            self._prefabs[name] = prefab
        stem, _ = split_repeat(name.partition("/")[0]) or ("", 0)
        is_cut_off = stem in self._made and self._made[stem].repeat is not None
        if not (last["parent"][1] or last["removed"][1] is True or repeat == 0 or is_cut_off):
            self.roots.append(name)
        is_inherited = any(name in self._tables[base] for base in self.files[:-1])
        if is_inherited and self.files[-1] in (last["repeat"][0], last["prefab"][0]):
            self.reshaped.add(name)
        return self._whole(self._made[name])

    def add(self, name: str, selection: Selection) -> None:
        if name in self._selections:
            return
        self._selections[name] = selection
        self._rows.setdefault(name, len(self._rows))
        family, layer = _family(selection), Layer(("entities", name), self.files, selection)
        self._own.setdefault(family, []).append(layer)
        if family in self._families:
            self._families[family].add(self._rank(layer), layer)

    def _whole(self, part: Part) -> Selection:
        prefab = self._prefabs.get(part.name)
        return (part, *prefab._as_inner(prefab._whole(prefab._made[prefab.roots[0]]))) if prefab else (part,)

    def _as_inner(self, selection: Selection) -> Selection:
        """As an instance has it. A root is one entity, even if it has `repeat = 1`."""
        return (Part(self.roots[0]), *selection[1:]) if selection[0].name == self.roots[0] else selection

    def _head(self, name: str) -> Part | None:
        if name in self._made:
            return self._made[name]
        stem, pick = split_repeat(name) or ("", 0)
        part = self._made.get(stem)
        return part._replace(pick=pick) if part and pick < (part.repeat or 0) else None

    def find(self, name: str) -> Selection | None:
        """None if no entry makes it, and it is no model's node."""
        if found := self._selections.get(name) or self._entity(name):
            return found
        for owner, node in reversed(splits(name)):
            selection = self._selections.get(owner) or self._entity(owner)
            if selection and self._has_model(_family(selection)):
                return (*selection, Part(node, NODE))
        return None

    def _entity(self, name: str) -> Selection | None:
        if head := self._head(name):
            return self._whole(head)
        for owner, rest in splits(name):
            if (head := self._head(owner)) and (prefab := self._prefabs.get(head.name)):
                inner = prefab._entity(rest)
                if inner is None or inner == prefab._entity(prefab.roots[0]):
                    inner = prefab._entity(f"{prefab.roots[0]}/{rest}")
                if inner:
                    return (head, *prefab._as_inner(inner))
        return None

    def _has_model(self, family: tuple[str, ...]) -> bool:
        prefab = self._prefabs.get(family[0])
        own = any(self._given(str(layer.keys[1]), self._model_key) for layer in self._own.get(family, ()))
        return own or bool(prefab and prefab._has_model(family[1:]))

    def _layers(self, family: tuple[str, ...]) -> _Family:
        if family not in self._families:
            found = self._families[family] = _Family()
            if prefab := self._prefabs.get(family[0]):
                for position, layer in enumerate(prefab._layers(family[1:]).in_order()):
                    selection = (self._made[family[0]], *prefab._as_inner(layer.selection))
                    found.add((-1, position), layer._replace(selection=selection, nesting=layer.nesting + 1))
            for layer in self._own.get(family, ()):
                found.add(self._rank(layer), layer)
        return self._families[family]

    def _rank(self, layer: Layer) -> Rank:
        """As the compiler orders them."""
        name = str(layer.keys[1])
        return size_of(layer.selection) == 1, name.count("["), self._rows[name]

    def layers(self, selection: Selection) -> list[Layer]:
        """Those that apply to all these entities, the overriding ones last."""
        return self._layers(_family(selection)).covering(selection)

    def alike(self, names: Iterable[str]) -> Iterator[list[Selection]]:
        """For the entities of each of these entries and of the reshaped ones: every selection whose entities have the
        same layers, apart from those that a narrower one selects."""
        families = dict.fromkeys(_family(self._selections[name]) for name in names)
        families |= dict.fromkeys(family for family in self._own if family[0] in self.reshaped)
        return (self._layers(family).overlaps() for family in families)

    def name_of(self, selection: Selection) -> str:
        """The entry that has the last word on just these entities, or the name for a new one."""
        own = [layer for layer in self.layers(selection) if not layer.nesting and layer.selection == selection]
        if own:
            return str(own[-1].keys[1])
        words: list[tuple[str, bool]] = []  # each with whether it is a prefab's root, which need not be named
        outline: Outline | None = self
        for part in selection:
            is_root = bool(words and outline and part.name == outline.roots[0])
            words.append((part.name + ("" if part.pick is None else f"[{part.pick}]"), is_root))
            outline = outline._prefabs.get(part.name) if outline else None
        short = "/".join(word for word, is_root in words if not is_root)
        while words[-1][1]:
            words.pop()
        return short if self.find(short) == selection else "/".join(word for word, _ in words)
