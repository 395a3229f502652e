"""What a world's meshes and materials tell a pipeline, found without a GPU."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from cinder.assets.material import Look
from cinder.assets.mesh import MeshData
from cinder.core.arrays import Array
from cinder.core.log import Log
from cinder.ecs.world import World
from cinder.render.execute.batches import Batch, are_glossy, resources_read_by
from cinder.render.execute.kernels import GLOSSY
from cinder.render.execute.scene_variables import mesh_variables
from cinder.render.extract.appearances import Appearances
from cinder.render.extract.drawables import Drawables
from cinder.scene.content import Content
from cinder.scene.models import Models

if TYPE_CHECKING:
    from cinder.render.execute.instances import Instances


class _Tally:
    """Takes the place of `Instances` for one `Drawables.sync`, and only counts."""

    def __init__(self) -> None:
        self.batches: list[Batch] = []
        self.counts: list[int] = []
        self.has_gloss = False

    def add(self, entities: Array, mesh: MeshData, look: Look, *_: Any) -> Array:
        first = sum(self.counts)
        self.batches.append(Batch(mesh, look, skinned=False))
        self.counts.append(len(entities))
        return np.arange(first, first + len(entities))

    def slots_on(self, indices: Array) -> Array:
        return indices[:0]

    def set_factors(self, slots: Array, factors: Mapping[str, Any]) -> None:
        self.has_gloss |= bool(are_glossy(np.asarray(factors["roughness"]), np.asarray(factors["metallic"])).any())

    def set_fields(self, *_: Any) -> None:
        """No variable depends on these."""

    set_weights = set_fields


def survey_meshes(world: World, models: Models, content: Content) -> dict[str, Any]:
    """The `scene.` variables that the renderer would find for the world's meshes and models."""
    tally = _Tally()
    instances = cast("Instances", tally)
    Drawables(world, instances, models=models, appearances=Appearances(world), content=content, log=Log()).sync(0)
    return mesh_variables(
        flags=np.array([each.flags | GLOSSY * tally.has_gloss for each in tally.batches], np.int64),
        counts=np.array(tally.counts, np.int64),
        triangles=np.array([len(each.data.lods[0].indices) // 3 for each in tally.batches], np.int64),
        reads=resources_read_by(each.look for each in tally.batches),
    )
