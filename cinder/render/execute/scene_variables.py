"""The `scene.` variables of a frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.render.execute import kernels
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.extract.extractor import supplied_variables
from cinder.render.graph.pipeline import MATERIAL_READS, Pipeline

_BLENDED_CASTER = kernels.TRANSPARENT | kernels.CASTS_SHADOWS
_MAP_INPUTS = ("map_is_sky", "map_rotation")
_SKY_INPUTS = (*_MAP_INPUTS, "sun_count", "sun_directions", "sun_colors")


class SceneVariables:
    def __init__(self, gpu_scene: GpuScene) -> None:
        self._instances, self._batches = gpu_scene.instances, gpu_scene.batches
        self._map: tuple[Any, int] = (None, 0)
        self._uniforms: Mapping[str, Any] = {}
        self._of_meshes: tuple[object, dict[str, Any]] = (None, {})

    def of(self, pipeline: Pipeline, frame: FrameInput) -> dict[str, Any]:
        lighting, uniforms = frame.lighting, frame.lighting.uniforms
        if uniforms is not self._uniforms:
            names = _SKY_INPUTS if uniforms["map_is_sky"] else _MAP_INPUTS
            inputs = (lighting.panorama, [np.asarray(uniforms[name]).tobytes() for name in names])
            self._map, self._uniforms = (inputs, self._map[1] + (inputs != self._map[0])), uniforms
        if self._of_meshes[0] != (key := (self._instances.masks_revision, self._batches.revision)):
            self._of_meshes = key, self._meshes()
        found = {**pipeline.scene, **lighting.variables, **self._of_meshes[1]}
        found["scene.debug_lines"], found["scene.environment_revision"] = len(frame.lines) > 0, self._map[1]
        return found | supplied_variables(pipeline, frame.extracted) if frame.extracted else found

    def _meshes(self) -> dict[str, Any]:
        batches = self._batches
        found = mesh_variables(
            flags=batches.flags, counts=batches.counts, triangles=batches.triangles, reads=batches.reads
        )
        return found | {"scene.flat_surfaces": bool(batches.kinds & kernels.FLAT)}


def mesh_variables(*, flags: Array, counts: Array, triangles: Array, reads: object) -> dict[str, Any]:
    """The arrays have a row for each batch."""
    count = int(counts @ triangles)
    is_blended = (flags & (kernels.TRANSPARENT | kernels.FLAT) != 0) & (flags & kernels.GLASS == 0)
    return {
        "scene.triangles": 1 << count.bit_length() >> 1,  # rounded, so that a spawn rarely changes it
        "scene.projected_surfaces": bool(counts[flags & kernels.PROJECTED != 0].any()),
        "scene.blended_shadows": bool(counts[flags & _BLENDED_CASTER == _BLENDED_CASTER].any()),
        "scene.blended_surfaces": bool(counts[is_blended].any()),
        "scene.glass_surfaces": bool(counts[flags & kernels.GLASS != 0].any()),
        "scene.lit_blended_surfaces": bool(counts[flags & kernels.LIT_BLENDED != 0].any()),
        "scene.glossy_surfaces": bool(counts[flags & kernels.GLOSSY != 0].any()),
        MATERIAL_READS: reads,
    }
