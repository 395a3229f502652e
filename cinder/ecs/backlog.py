"""Carries `changed` and `added` over a save, so that each query goes on with the rows that it had not seen yet.

Loading gives every row a new stamp, which is what the engine's own watchers need. A game's queries look past those.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.component import Record
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import WorldTransform

if TYPE_CHECKING:
    from cinder.ecs.archetype import Archetype
    from cinder.ecs.world import World


class Reader(NamedTuple):
    system: str
    query: str = ""
    """The text given to `world.query`. Empty for the system's own query."""


class Filter(NamedTuple):
    kind: type[Record]
    test: str
    """`changed` or `added`."""


Owed = Mapping[Filter, Array | None]
"""The ids that pass each filter whatever their stamps are; None for all."""


class Seen(NamedTuple):
    """How far a query has got."""

    since: int = 0
    owed: Owed = MappingProxyType({})

    def passing(self, world: "World", archetype: "Archetype", filter: Filter) -> Array:
        """For each row, whether it is new to the query."""
        store = archetype.stores[filter.kind]
        store.settle()
        if filter == (WorldTransform, "changed"):
            stamps = world.transforms.simulated.stamps[archetype.ids & INDEX]
        else:
            stamps = (store.changed if filter.test == "changed" else store.added)[: store.count]
        passing: Array = stamps > self.since
        if filter in self.owed:
            passing |= True if (owed := self.owed[filter]) is None else np.isin(archetype.ids, owed)
        return passing

    def unseen(self, world: "World", filter: Filter) -> Array:
        """The ids of every entity that is new to the query, whether or not it matches the other terms."""
        found = [each.ids[self.passing(world, each, filter)] for each in world.matching((filter.kind,))]
        return np.concatenate([np.zeros(0, np.int64), *found])


@dataclass(eq=False)
class Backlog:
    """What the save that was last loaded owes to queries."""

    since: int = 0
    """No row of the save has a later stamp."""
    owed: dict[Reader, dict[Filter, Array | None]] = field(default_factory=dict)
    systems: Collection[str] = ()
    """Those that the game had when it was saved."""

    def copy(self, *, since: int) -> "Backlog":
        return Backlog(since, self.owed.copy(), self.systems)

    def take(self, reader: Reader, filters: Collection[Filter]) -> Seen:
        """To a reader that the save knows nothing of, everything has changed and nothing was added."""
        if reader.query and reader.system in self.systems and reader not in self.owed:  # it had not asked yet
            return Seen()
        unknown: dict[Filter, Array | None] = {each: None for each in filters if each.test == "changed"}
        return Seen(self.since, unknown | self.owed.pop(reader, {}))
