"""Generational handles: a slot can be reused, yet an old handle to it is always detected."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from cinder.core.errors import StaleHandleError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Handle(Generic[T]):
    kind: str
    index: int
    generation: int


class Pool(Generic[T]):
    """Owns values of one kind and hands out handles to them."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._values: dict[int, T] = {}
        self._generations: list[int] = []
        self._free: list[int] = []

    def add(self, value: T) -> Handle[T]:
        if not self._free:
            self._free.append(len(self._generations))
            self._generations.append(0)
        index = self._free.pop()
        self._values[index] = value
        return Handle(self.kind, index, self._generations[index])

    def __getitem__(self, handle: Handle[T]) -> T:
        assert handle.kind == self.kind, f"a {handle.kind} handle was given to the {self.kind} pool"
        if self._generations[handle.index] != handle.generation:
            raise StaleHandleError(f"{self.kind} {handle.index} was used after it was freed")
        return self._values[handle.index]

    def remove(self, handle: Handle[T]) -> T:
        value = self[handle]
        del self._values[handle.index]
        self._generations[handle.index] += 1
        self._free.append(handle.index)
        return value

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[Handle[T]]:
        return iter([Handle(self.kind, index, self._generations[index]) for index in self._values])
