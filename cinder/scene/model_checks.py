"""Checks of a scene that need its models' nodes, which its table leaves out."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from cinder.assets.model import ModelData
from cinder.core.arrays import Array, distinct, groups
from cinder.core.errors import AssetError
from cinder.ecs.component import fields_of
from cinder.manifest.diagnostics import Code
from cinder.scene.compiled_scene import CompiledScene
from cinder.scene.dressing import by_dress, dressed
from cinder.scene.model_components import Model
from cinder.scene.table import AS_IN_MODEL, MAX_ENTITIES, SpawnTable


def models_in(scene: CompiledScene) -> Iterator[tuple[ModelData, Array]]:
    """Each, with the entities that have it."""
    if len(owners := scene.having(Model)):
        sources, codes = distinct(scene.values(owners, Model.source))
        for rows in groups(codes):
            if source := sources[codes[rows[0]]]:
                with suppress(AssetError):  # it is out of the file's reach, which has been reported
                    yield scene.content.assets.model(scene.content.assets.path_of(source)), owners[rows]


def check_size(scene: CompiledScene) -> None:
    counts = [(len(model.nodes) * len(owners), int(owners[0])) for model, owners in models_in(scene)]
    if counts and (total := len(scene.parents) - 1 + sum(count for count, _ in counts)) > MAX_ENTITIES:
        message = f"with its models' nodes the scene has {total:,} entities; the limit is {MAX_ENTITIES:,}"
        scene.fault(max(counts)[1], Model, Code.LIMIT, message)


def check_dresses(scene: CompiledScene) -> None:
    assets, owners = scene.content.assets, scene.having(Model)
    columns = {name: scene.values(owners, field) for name, field in fields_of(Model).items()} if len(owners) else {}
    for dress, rows in by_dress(columns) if columns else ():
        fault = partial(scene.fault, int(owners[rows[0]]), Model)
        if dress.light_units != Model.light_units.default and not dress.level:
            fault(Code.CONFLICT, "`light_units` is for a Model with `level = true`")
        with suppress(AssetError):  # which has been reported
            if dress.source and (dress.variant or dress.level) and not scene.is_a_save:
                for problem in dressed(
                    assets.model(assets.path_of(dress.source)), dress, scene.registry, scene.content
                )[1]:
                    fault(*problem)


def with_model_parents(scene: CompiledScene, table: SpawnTable) -> Array:
    """The scene's `parents`, but a node that stays in its place has the nearest node above it that the scene names."""
    rows, parents = table.rows, scene.parents.copy()
    for model, owners in models_in(scene):
        numbers = np.flatnonzero((rows["node"] != 0) & np.isin(rows["owner"], owners))
        named = {int(rows["node"][numbers[own[0]]]) - 1: numbers[own] for own in groups(rows["node"][numbers])}
        for node, own in named.items():
            waiting = own[rows["parent"][own] == AS_IN_MODEL]
            while (node := model.nodes[node].parent) >= 0:
                if node in named:
                    both = rows["owner"][waiting], rows["owner"][named[node]]
                    _, found, above = np.intersect1d(*both, return_indices=True)
                    parents[waiting[found]], waiting = named[node][above], np.delete(waiting, found)
    return parents
