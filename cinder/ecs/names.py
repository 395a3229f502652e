"""Entity names, kept as columns so that a million repeats of one entity cost no million strings."""

import re

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.ecs.directory import INDEX, Directory

_REPEAT = re.compile(r"(.*)\[(0|[1-9][0-9]{0,9})\]", re.DOTALL)


def split_repeat(name: str) -> tuple[str, int] | None:
    """`field[3]` as ("field", 3)."""
    match = _REPEAT.fullmatch(name)
    return (match[1], int(match[2])) if match else None


class Names:
    """A name is `stem`, `stem[n]` for a repeat, or `owner/stem` for a part of an entity, such as a model's node."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._single: dict[str, int] = {}
        self._repeats: dict[str, Array] = {}
        self._parts: dict[str, int] = {"": 0}  # numbers for the stems of parts, of which there are few
        self._stem = np.zeros(0, object)
        self._number = np.zeros(0, np.int32)  # one more than the repeat's; for a part, its stem's
        self._owner = np.zeros(0, np.int64)

    def _set(self, ids: Array, stems: object, numbers: Array | int, owners: Array | int) -> None:
        end = self._directory.end
        self._stem, self._number = grown(self._stem, end), grown(self._number, end)
        self._owner = grown(self._owner, end)
        indices = ids & INDEX
        self._stem[indices], self._number[indices], self._owner[indices] = stems, numbers, owners

    def name_each(self, ids: Array, names: list[str]) -> None:
        self._set(ids, np.array(names, object), 0, 0)
        self._single.update(zip(names, ids.tolist(), strict=True))

    def name_repeats(self, ids: Array, stem: str) -> None:
        self._set(ids, stem, np.arange(1, len(ids) + 1), 0)
        self._repeats[stem] = ids.copy()

    def name_parts(self, ids: Array, stem: str, owners: Array) -> None:
        self._set(ids, stem, self._parts.setdefault(stem, len(self._parts)), owners)

    def forget(self, indices: Array) -> None:
        indices = indices[indices < len(self._stem)]
        single = indices[(self._number[indices] == 0) & (self._stem[indices] != 0)]
        for name in self._stem[single]:
            self._single.pop(name, None)
        self._stem[indices] = self._number[indices] = self._owner[indices] = 0

    def of(self, id: int) -> str | None:
        index = id & INDEX
        if index >= len(self._stem) or self._stem[index] == 0:
            return None
        stem, number, owner = str(self._stem[index]), self._number[index], int(self._owner[index])
        if owner:
            return f"{self.of(owner) or ''}/{stem}"
        return f"{stem}[{number - 1}]" if number else stem

    def part_of(self, id: int) -> tuple[int, str] | None:
        """The owner and stem of an entity that is a part of another."""
        index = id & INDEX
        return (int(self._owner[index]), self._stem[index]) if index < len(self._owner) and self._owner[index] else None

    def find(self, name: str) -> int | None:
        if name in self._single:
            return self._single[name]
        if (repeat := split_repeat(name)) and repeat[1] < len(ids := self._repeats.get(repeat[0], ())):
            id = ids[repeat[1]]
            return int(id) if self._directory.alive(np.array([id]))[0] else None
        for slash in re.finditer("/", name):
            stem = name[slash.end() :]
            if stem in self._parts and (owner := self.find(name[: slash.start()])):
                found = np.flatnonzero((self._owner == owner) & (self._number == self._parts[stem]))
                return int(self._directory.ids[found[0]]) if len(found) else None
        return None

    def known(self) -> list[str]:
        """Names to suggest."""
        return [*self._single, *(f"{stem}[0]" for stem in self._repeats)]
