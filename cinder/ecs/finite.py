"""Reports the NaNs and infinities that systems write into columns, which no field's check sees."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.core.jit import Bits2, Ints, compiled
from cinder.ecs.component import Record
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import Transform

if TYPE_CHECKING:
    from cinder.ecs.world import World


@compiled
def _all_finite(indices: Ints, local: Bits2) -> bool:
    """`local` is (n, 10) float32s as bits. Only an exponent of all ones carries into the sign when one is added."""
    carries = 0
    for index in indices:
        for column in range(10):
            carries |= (local[index, column] & 0x7F800000) + 0x00800000
    return carries < 0x80000000


class FiniteCheck:
    """Callers pass only rows that changed. An entity is reported once for each component."""

    def __init__(self, world: "World") -> None:
        self.report: Callable[[str], None] = lambda message: None
        self._world = world
        self._reported: dict[type[Record], Array] = {}  # ids, by entity index

    def transforms(self, indices: Array, local: Array) -> None:
        """`local` has position, rotation and scale side by side, by entity index."""
        if not _all_finite(indices, local.view(np.uint32)):
            columns = dict(zip(Transform._fields, np.split(local[indices], [3, 7], axis=1), strict=True))
            self.fields(Transform, self._world.directory.ids[indices], columns)

    def fields(self, kind: type[Record], ids: Array, columns: Mapping[str, Array]) -> None:
        floats = {name: column for name, column in columns.items() if column.dtype.kind == "f"}
        if not (len(ids) and floats) or np.isfinite(np.concatenate(list(floats.values()), axis=None)).all():
            return
        reported = self._reported[kind] = grown(self._reported.get(kind, ids[:0]), self._world.directory.end)
        for name, column in floats.items():
            fresh = ids[~np.isfinite(column).reshape(len(ids), -1).all(axis=1) & (reported[ids & INDEX] != ids)]
            if len(fresh):
                reported[fresh & INDEX] = fresh
                others = f" and {len(fresh) - 1:,} more" * (len(fresh) > 1)
                self.report(f"`{kind.__name__}.{name}` of {self._world.entity(fresh[0])}{others} is not finite")
