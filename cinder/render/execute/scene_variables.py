"""The `scene.` variables of a frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.inputs import FrameInput
from cinder.render.extract.extractor import supplied_variables
from cinder.render.graph.pipeline import Pipeline

_MAP_INPUTS = ("map_is_sky", "map_rotation")
_SKY_INPUTS = (*_MAP_INPUTS, "sun_count", "sun_directions", "sun_colors")


class SceneVariables:
    def __init__(self, gpu_scene: GpuScene) -> None:
        self._instances, self._batches = gpu_scene.instances, gpu_scene.batches
        self._map: tuple[Any, int] = (None, 0)
        self._uniforms: Mapping[str, Any] = {}
        self._triangles = (-1, 0)

    def of(self, pipeline: Pipeline, frame: FrameInput) -> dict[str, Any]:
        lighting, uniforms = frame.lighting, frame.lighting.uniforms
        if uniforms is not self._uniforms:
            names = _SKY_INPUTS if uniforms["map_is_sky"] else _MAP_INPUTS
            inputs = (lighting.panorama, [np.asarray(uniforms[name]).tobytes() for name in names])
            self._map, self._uniforms = (inputs, self._map[1] + (inputs != self._map[0])), uniforms
        if self._triangles[0] != self._instances.masks_revision:
            count = int(self._batches.counts @ self._batches.triangles)  # rounded, so that a spawn rarely changes it
            self._triangles = self._instances.masks_revision, 1 << count.bit_length() >> 1
        found = {**pipeline.scene, **lighting.variables, "scene.environment_revision": self._map[1]}
        found["scene.debug_lines"], found["scene.triangles"] = len(frame.lines) > 0, self._triangles[1]
        return found | supplied_variables(pipeline, frame.extracted) if frame.extracted else found
