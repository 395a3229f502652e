"""A compiled scene. Its entities are numbered from 1, and refer to each other by number; 0 is none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.component import Record
from cinder.ecs.values import Values

MAX_ENTITIES = 10_000_000


class Run(NamedTuple):
    """Consecutive entities."""

    first: int
    length: int = 1

    @property
    def numbers(self) -> Array:
        return np.arange(self.first, self.first + self.length)


class Group(NamedTuple):
    """Entities with the same components, which are spawned at once."""

    numbers: Array
    values: Values


class Part(NamedTuple):
    """A node of each owner's model that the scene refers to. `values` override its own, field by field."""

    run: Run
    owners: Run
    node: int
    values: Values
    removed: bool = False


@dataclass(frozen=True)
class SpawnTable:
    count: int = 0
    groups: tuple[Group, ...] = ()
    parts: tuple[Part, ...] = ()
    """Each comes after any part that owns it."""
    names: Mapping[str, int] = field(default_factory=dict)
    repeats: Mapping[str, Run] = field(default_factory=dict)
    parents: tuple[tuple[Run, Run], ...] = ()
    """Children, with one parent or one each."""
    resources: Mapping[type[Record], Mapping[str, Array]] = field(default_factory=dict)
