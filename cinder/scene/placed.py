"""What a world remembers of the scenes and prefabs in it, so that it can follow their files."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np

from cinder.assets.watching import Stamps
from cinder.core.arrays import Array
from cinder.ecs.component import Record, fields_of
from cinder.ecs.refit import Declared
from cinder.ecs.values import Values
from cinder.ecs.world import World
from cinder.scene.entries import Prefab
from cinder.scene.library import Reading
from cinder.scene.models import Models
from cinder.scene.patching import Patch, by_id, patch_resources, spelt_out
from cinder.scene.spawn import Instancer, instances
from cinder.scene.table import SpawnTable

_Overridden = frozenset[tuple[type[Record], frozenset[str]]]
_LONGEST_LOG = 256


def _declared(world: World) -> Declared:
    return {kind: fields_of(kind) for kind in world.registry}


def _masked(table: SpawnTable, overridden: Mapping[type[Record], Collection[str]]) -> SpawnTable:
    """These fields of the roots become the same in every version, so that no patch writes them."""
    first, *others = table.groups
    same = {
        kind: {**first.values.get(kind, {}), **{n: field.default for n, field in fields_of(kind).items() if n in names}}
        for kind, names in overridden.items()
    }
    return replace(table, groups=[first._replace(values={**first.values, **same}), *others])


class PlacedScene:
    """`holder` is the entity that an added scene is under, or 0."""

    def __init__(
        self, path: Path, files: Stamps, table: SpawnTable, ids: Array, holder: int, world: World, models: Models | None
    ) -> None:
        self.path, self.files, self.table, self.holder = path, files, table, holder
        self._ids, self._world, self._models = ids, world, models
        self._declared = _declared(world)

    def copy(self, world: World, models: Models | None) -> "PlacedScene":
        other = copy(self)
        other._world, other._models = world, models
        return other

    def compile(self, reading: Reading) -> SpawnTable:
        return reading.scene(self.path)

    def patch(self, table: SpawnTable) -> None:
        world, old = self._world, spelt_out(self.table, self._declared)
        patch = Patch(old, self._ids, table, world, self._models, self.holder)
        ids = patch.run()
        resources = by_id(old.resources, patch.old_ids)
        patch_resources(resources, table.resources, self._declared, world, ids, defaults=not self.holder)
        self.table, self._ids, self._declared = table, ids, _declared(world)


class PlacedPrefab:
    """Spawns a prefab for the game's code, and knows the instances. A field that the code gave stays the code's."""

    def __init__(self, path: Path, files: Stamps, prefab: Prefab, world: World, models: Models | None) -> None:
        self.path, self.files = path, files
        self._prefab, self._world, self._models = prefab, world, models
        self._declared = _declared(world)
        self._roots: dict[_Overridden, list[Array]] = {}
        self.spawn_from(prefab)

    def __call__(self, roots: Array, overrides: Values) -> None:
        self._insert(roots, overrides)
        log = self._roots.setdefault(frozenset((kind, frozenset(given)) for kind, given in overrides.items()), [])
        log.append(roots.copy())
        if len(log) > max(_LONGEST_LOG, len(log[0]) >> 4):
            log[:] = [self._living(log)]

    def copy(self, world: World, models: Models | None) -> "PlacedPrefab":
        other = copy(self)
        other.take_instances(self)
        if world is not self._world:
            other._world, other._models = world, models
            other.spawn_from(self._prefab)
        return other

    def take_instances(self, other: "PlacedPrefab | None") -> None:
        """They take the place of its own."""
        self._roots = {overridden: log.copy() for overridden, log in other._roots.items()} if other else {}

    def spawn_from(self, prefab: Prefab) -> None:
        """For later instances only."""
        self._insert = Instancer(prefab, self._world, self._models)

    def compile(self, reading: Reading) -> Prefab | None:
        return reading.prefab(self.path)

    def patch(self, prefab: Prefab) -> None:
        before = replace(self._prefab, table=spelt_out(self._prefab.table, self._declared))
        for overridden, log in self._roots.items():
            log[:] = [roots := self._living(log)]
            if len(roots):
                self._patch(before, prefab, roots, dict(overridden))
        self._prefab, self._declared = prefab, _declared(self._world)
        self.spawn_from(prefab)

    def _patch(
        self, old: Prefab, new: Prefab, roots: Array, overridden: Mapping[type[Record], Collection[str]]
    ) -> None:
        before, after = (_masked(instances(prefab, len(roots)), overridden) for prefab in (old, new))
        ids = np.zeros(before.count + 1, np.int64)
        ids[before.groups[0].numbers] = roots
        Patch(spelt_out(before, {}), ids, after, self._world, self._models, 0).run()

    def _living(self, log: list[Array]) -> Array:
        roots = np.concatenate(log)
        living: Array = roots[self._world.directory.alive(roots)]
        return living
