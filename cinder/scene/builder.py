"""A spawn table while it is being made: entities are added, and their components are set and overridden."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from cinder.core.arrays import Array, groups, grown
from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.ecs.values import Values, joined
from cinder.scene.table import ROW, Group, SpawnTable, copies


class Builder:
    def __init__(self) -> None:
        self.count = 0
        self.rows = np.zeros(1, ROW)
        self.stems = [""]
        self._groups = [Group(np.zeros(0, np.int64), {})]  # an entity leaves its group when it is overridden
        self._place = np.zeros((1, 2), np.int32)  # each entity's group, and its row there

    def take(self, count: int) -> Array:
        """The numbers of new entities, which have no components."""
        self.count += count
        self.rows, self._place = grown(self.rows, self.count + 1), grown(self._place, self.count + 1)
        return np.arange(self.count - count + 1, self.count + 1)

    def codes(self, stems: Sequence[str]) -> Array:
        self.stems += stems
        return np.arange(len(self.stems) - len(stems), len(self.stems))

    def instantiate(self, table: SpawnTable, root: int, count: int) -> int:
        """Adds `count` copies of a prefab, and returns the first's number."""
        first = self.count + 1
        rows, copied = copies(table, root, count, first)
        rows["stem"] += len(self.stems)
        self.stems += table.stems
        self.take(len(rows))
        self.rows[first : self.count + 1] = rows
        self.put(copied)
        return first

    def put(self, new: Iterable[Group]) -> None:
        for group in new:
            self._place[group.numbers, 0] = len(self._groups)
            self._place[group.numbers, 1] = np.arange(len(group.numbers))
            self._groups.append(group)

    def overridden(self, given: Group, removed: Collection[type[Record]]) -> list[Group]:
        """What the entities have, with `given` over it field by field."""
        place, result = self._place[given.numbers], []
        for rows in groups(place[:, 0]):
            base = self._groups[place[rows[0], 0]].picked_values(place[rows, 1])
            own = given if len(rows) == len(place) else given.picked(rows)
            kinds = [kind for kind in {**base, **own.values} if kind not in removed]
            values = {kind: {**base.get(kind, {}), **own.values.get(kind, {})} for kind in kinds}
            result.append(Group(own.numbers, values))
        return result

    def values_of(self, numbers: Array, kind: type[Record], field: Field) -> Array:
        place, column = self._place[numbers], field.default[None].repeat(len(numbers), axis=0)
        for rows in groups(place[:, 0]):
            value = self._groups[place[rows[0], 0]].values.get(kind, {}).get(field.name, field.default)
            column[rows] = value if value.shape == field.shape else value[place[rows, 1]]
        return column

    def table(self, resources: Values) -> SpawnTable:
        rows, place = self.rows[: self.count + 1], self._place[: self.count + 1]
        alike: dict[tuple[bool, object], list[Group]] = {}
        for picked in groups(place[1:, 0], rows["node"][1:] > 0):
            numbers = picked + 1
            group = self._groups[place[numbers[0], 0]]
            if not np.array_equal(numbers, group.numbers):
                group = Group(numbers, group.picked_values(place[numbers, 1]))
            is_node = bool(rows["node"][numbers[0]])
            # Joining fills in defaults, which must not take the place of a model's values.
            shape = frozenset((kind, frozenset(given) if is_node else None) for kind, given in group.values.items())
            alike.setdefault((is_node, shape), []).append(group)
        return SpawnTable(rows, self.stems, [_joined(each) for each in alike.values()], resources)


def _joined(parts: list[Group]) -> Group:
    """In the order of their numbers, so that a world's rows do not depend on how its file was batched."""
    if len(parts) == 1:
        return parts[0]
    numbers = np.concatenate([part.numbers for part in parts])
    return Group(numbers, joined([(len(part.numbers), part.values) for part in parts])).picked(np.argsort(numbers))
