"""Entity names, kept as columns so that a million repeats of one entity cost no million strings."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array, grown, refilled
from cinder.core.chains import Chains
from cinder.ecs.directory import INDEX, Directory

_REPEAT = re.compile(r"(.*)\[(0|[1-9][0-9]{0,9})\]", re.DOTALL)


def split_repeat(name: str) -> tuple[str, int] | None:
    """`field[3]` as ("field", 3)."""
    match = _REPEAT.fullmatch(name)
    return (match[1], int(match[2])) if match else None


class NamesSnapshot(NamedTuple):
    single: dict[str, int]
    repeats: dict[str, Array]
    columns: tuple[Array, ...]


class Names:
    """A name is `stem`, or `stem[n]` for a repeat. That of a part, such as a model's node, follows `owner/`."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._single: dict[str, int] = {}
        self._repeats: dict[str, Array] = {}
        self.stems = np.zeros(0, object)
        self.numbers = np.zeros(0, np.int32)  # one more than the repeat's
        self.owners = np.zeros(0, np.int64)
        self.revision = 0
        """It rises whenever a name comes or goes."""
        self._parts: Chains | None = None  # by the owner's index, once any have been asked for

    def _set(self, ids: Array, stems: object, numbers: Array | int, owners: Array | int) -> None:
        end = self._directory.end
        self.stems, self.numbers = grown(self.stems, end), grown(self.numbers, end)
        self.owners = grown(self.owners, end)
        indices, self.revision = ids & INDEX, self.revision + 1
        self._chain(indices, Chains.remove)
        self.stems[indices], self.numbers[indices], self.owners[indices] = stems, numbers, owners
        self._chain(indices, Chains.add)

    def _chain(self, indices: Array, change: Callable[[Chains, Array, Array], None]) -> None:
        if self._parts and len(parts := indices[self.owners[indices] != 0]):
            change(self._parts, self.owners[parts] & INDEX, parts)

    def name_each(self, ids: Array, names: list[str]) -> None:
        self._set(ids, np.array(names, object), 0, 0)
        self._single.update(zip(names, ids.tolist(), strict=True))

    def name_repeats(self, ids: Array, stem: str) -> None:
        """An id of 0 leaves a gap."""
        self._set(ids[ids != 0], stem, np.flatnonzero(ids) + 1, 0)
        self._repeats[stem] = ids.copy()

    def name_parts(self, ids: Array, stems: str | Array, owners: Array, numbers: Array | int = 0) -> None:
        self._set(ids, stems, numbers, owners)

    def forget(self, indices: Array) -> None:
        indices = indices[indices < len(self.stems)]
        self.revision += bool((self.stems[indices] != 0).any())
        single = indices[(self.numbers[indices] == 0) & (self.owners[indices] == 0) & (self.stems[indices] != 0)]
        for name in self.stems[single]:
            self._single.pop(name, None)
        self._chain(indices, Chains.remove)
        self.stems[indices] = self.numbers[indices] = self.owners[indices] = 0

    def split(self, id: int) -> tuple[int, str] | None:
        """An entity's owner, or 0, and its name there. A part that has outlived its owner has no name."""
        index = id & INDEX
        if index >= len(self.stems) or self.stems[index] == 0:
            return None
        stem, number, owner = str(self.stems[index]), self.numbers[index], int(self.owners[index])
        if owner and self._directory.ids[owner & INDEX] != owner:
            return None
        return owner, f"{stem}[{number - 1}]" if number else stem

    def of(self, id: int) -> str | None:
        owner, name = self.split(id) or (0, None)
        return f"{self.of(owner) or ''}/{name}" if owner else name

    def parts(self, owner: int) -> Array:
        """The indices of an entity's parts."""
        if self._parts is None:
            self._parts = Chains()
            self._chain(np.flatnonzero(self.owners), Chains.add)
        parts = np.sort(self._parts.rows_of(np.array([owner & INDEX])))
        own: Array = parts[self.owners[parts] == owner]
        return own

    def find(self, name: str, owner: int = 0) -> int | None:
        if id := self._direct(name, owner):
            return id
        for slash in re.finditer("/", name):
            if (above := self._direct(name[: slash.start()], owner)) and (id := self.find(name[slash.end() :], above)):
                return id
        return None

    def find_near(self, name: str, askers: Array) -> Array:
        """For each entity, the id of its own part of this name, or else of one beside it, or else of any; or 0."""
        found = np.full(len(askers), self.find(name) or 0, np.int64)
        if len(parts := np.flatnonzero((self.stems == name) & (self.numbers == 0) & (self.owners != 0))):
            parts = parts[np.argsort(self.owners[parts])]
            for owners in (grown(self.owners, self._directory.end)[askers & INDEX], askers):
                nearest = parts[np.searchsorted(self.owners[parts], owners).clip(max=len(parts) - 1)]
                found = np.where(self.owners[nearest] == owners, self._directory.ids[nearest], found)
        return found

    def _direct(self, name: str, owner: int) -> int | None:
        if not owner and name in self._single:
            return self._single[name]
        repeat = split_repeat(name)
        if owner:
            parts = self.parts(owner)
            stems, numbers = self.stems[parts], self.numbers[parts]
            found = parts[(stems == name) & (numbers == 0)]
            if repeat and not len(found):
                found = parts[(stems == repeat[0]) & (numbers == repeat[1] + 1)]
            return int(self._directory.ids[found[0]]) if len(found) else None
        if repeat and repeat[1] < len(ids := self._repeats.get(repeat[0], ())):
            id = ids[repeat[1]]
            return int(id) if self._directory.alive(np.array([id]))[0] else None
        return None

    def known(self) -> list[str]:
        """Names to suggest."""
        return [*self._single, *(f"{stem}[0]" for stem in self._repeats)]

    def take_snapshot(self) -> NamesSnapshot:
        columns = tuple(each[: self._directory.end].copy() for each in (self.stems, self.numbers, self.owners))
        return NamesSnapshot(self._single.copy(), self._repeats.copy(), columns)

    def restore_snapshot(self, saved: NamesSnapshot) -> None:
        self._single, self._repeats, self._parts = saved.single.copy(), saved.repeats.copy(), None
        self.revision += 1
        self.stems, self.numbers, self.owners = map(refilled, (self.stems, self.numbers, self.owners), saved.columns)
