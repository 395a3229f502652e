"""A compiled scene. Its entities are numbered from 1, and refer to each other by number; 0 is none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs import fields
from cinder.ecs.component import Component, Record, fields_of
from cinder.ecs.values import Values
from cinder.scene.saved_run import SavedRun

MAX_ENTITIES = 10_000_000
AS_IN_MODEL = -1
"""The parent of a model's node that the scene does not move."""

ROW = np.dtype(
    [
        ("stem", np.int32),  # a position in `stems`
        ("repeat", np.int32),  # one more than its index, if it is a repeat
        ("owner", np.int32),  # the instance or the model that it is a part of
        ("parent", np.int32),
        ("node", np.int32),  # one more than its index in the owner's model, if it is a node
        ("removed", np.bool_),
    ],
    align=True,
)


class Aim(Component):
    """Keeps a `look_at`, so that an instance which moves the entity turns it too. It is never spawned."""

    target = fields.Vec3()


class Lack(Component):
    """Stands, among a node's values, for a component that the model gives it and the scene takes away."""

    component: ClassVar[type[Component]]


@cache
def lack_of(kind: type[Component]) -> type[Lack]:
    return type(f"No{kind.__name__}", (Lack,), {"component": kind})


class Group(NamedTuple):
    """Entities with the same components, which are spawned at once. Those of nodes override the model's values."""

    numbers: Array
    values: Values

    def picked(self, rows: Array) -> "Group":
        return Group(self.numbers[rows], self.picked_values(rows))

    def picked_values(self, rows: Array) -> Values:
        return mapped(self.values, lambda field, value: value if value.shape == field.shape else value[rows])


@dataclass(frozen=True)
class SpawnTable:
    rows: Array = field(default_factory=lambda: np.zeros(1, ROW))
    """By number."""
    stems: Sequence[str] = ("",)
    groups: Sequence[Group] = ()
    resources: Mapping[type[Record], Mapping[str, Array]] = field(default_factory=dict)
    is_save: bool = False
    run: SavedRun | None = None

    @property
    def count(self) -> int:
        return len(self.rows) - 1

    def own_numbers(self) -> Array:
        """The entities that are spawned as they stand: no model's nodes, and none that is removed."""
        return np.flatnonzero((self.rows["node"] == 0) & ~self.rows["removed"])[1:]

    def name_of(self, number: int) -> str:
        stem, repeat, owner = self.rows[["stem", "repeat", "owner"]][number].tolist()
        return f"{self.name_of(owner) + '/' if owner else ''}{self.stems[stem]}{f'[{repeat - 1}]' if repeat else ''}"


def mapped(values: Values, change: Callable[[fields.Field, Array], Array]) -> Values:
    return {
        kind: {name: change(fields_of(kind)[name], value) for name, value in given.items()}
        for kind, given in values.items()
    }


def copies(table: SpawnTable, root: int, count: int, first: int) -> tuple[Array, list[Group]]:
    """The rows and groups of `count` instances, numbered from `first`. The copies of one entity are consecutive."""

    def renumbered(numbers: Array) -> Array:
        each, copies = numbers[:, None], np.arange(count).reshape(-1, *[1] * (numbers.ndim - 1))
        return np.where(each > 0, first + (each - 1) * count + copies, each).reshape(-1, *numbers.shape[1:])

    def copied(group: Group) -> Group:
        def copy(field: fields.Field, value: Array) -> Array:
            if fields.refers(field):
                return renumbered(np.broadcast_to(value, (len(group.numbers), *field.shape)))
            return value if value.shape == field.shape else value.repeat(count, axis=0)

        return Group(renumbered(group.numbers), mapped(group.values, copy))

    inner = table.rows[1:]
    owners = np.where(inner["owner"], inner["owner"], root)
    owners[root - 1] = 0
    rows = inner.repeat(count)
    rows["owner"], rows["parent"] = renumbered(owners), renumbered(inner["parent"])
    rows["stem"][(root - 1) * count : root * count] = 0
    return rows, [copied(group) for group in table.groups]


def farthest_above(above: Array, marked: Array | None = None) -> Array:
    """Follows `above` from each number to 0 or into a cycle, by doubling. A mark spreads to everything below it."""
    for _ in range(len(above).bit_length() + 1):
        if not above.any():
            break
        if marked is not None:
            marked |= marked[above]
        above = above[above]
    return above
