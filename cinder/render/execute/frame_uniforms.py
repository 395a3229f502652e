"""Fills the `frame` that one camera's shaders see. Each group of members is written only when its source changes."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.gfx.device import Device
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.uniforms import FRAME
from cinder.render.execute.views import CameraView, View

_LEAST_FIRST_SLICE = 0.5  # metres
_LATEST_TIME = 8192  # seconds; below this a float32 moves in steps of under half a millisecond
_TIME_PERIOD = 7100  # whole seconds, and also 1,130 turns of 2 pi, so that neither `fract` nor `sin` jumps
_INDICES = 2**32
_OF_CAMERA = ["view", "inverse_view", "projection", "steady_view_projection", "camera_position"]
_OF_CAMERA += ["exposure", "size", "view_scale", "orthographic", "near", "far", "scale"]


class FrameUniforms:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._record = np.zeros(1, FRAME.dtype)
        self._members = {name: self._record[name] for name in FRAME.dtype.names or ()}
        self._moment = self._record[["time", "time_offset", "dt", "index", "jitter", "view_projection"]]
        self._of_camera, self._of_lights = self._record[_OF_CAMERA], self._record[["light_count", "light_depths"]]
        self.buffer = device.buffer("frame uniforms", self._record.nbytes, "STORAGE|UNIFORM|COPY_DST")
        self._index = -1
        self._camera: CameraView | None = None
        self._lights: Array | None = None
        self._surroundings: Mapping[str, Any] = {}
        self._cascades: list[View] = []

    def write(
        self,
        frame: FrameInput,
        camera: CameraView,
        cascades: list[View],
        per_sun: int,
        jitter: Array | None,
        index: int,
    ) -> Array:
        """Returns the view's matrix, shifted by any jitter."""
        members, lighting, matrix = self._members, frame.lighting, camera.view.matrix
        if index != self._index:
            before = self._camera if self._camera and self._index == index - 1 else camera
            members["previous_view_projection"][0] = before.view.matrix.T
        if jitter is not None:
            matrix = matrix + np.outer((2 * jitter[0], -2 * jitter[1], 0, 0), matrix[3])
        offset = _time_offset(frame.time)
        self._moment[0] = (
            frame.time - offset,
            offset,
            frame.dt,
            index % _INDICES,
            (0, 0) if jitter is None else jitter,
            matrix.T,
        )
        if camera is not self._camera:
            self._of_camera[0] = _of_camera(camera)
            members["camera_bit"][0] = divmod(frame.bit_of(camera.query), 2**32)[::-1]
        if camera is not self._camera or lighting.lights is not self._lights:
            self._of_lights[0] = len(lighting.lights), _depths_of(lighting.lights, camera)
        for name, value in () if lighting.uniforms is self._surroundings else lighting.uniforms.items():
            members[name][0] = value
        if cascades != self._cascades:
            members["cascade_count"][0], members["cascades"][0] = min(len(cascades), per_sun), 0
            for number, cascade in enumerate(cascades):
                members["cascades"][0, number] = cascade.matrix.T
        self._index, self._camera, self._cascades = index, camera, cascades
        self._lights, self._surroundings = lighting.lights, lighting.uniforms
        self._device.write(self.buffer, self._record)
        return matrix


def _time_offset(time: float) -> float:
    """The whole periods that shaders are not shown. Going back to 0 would repeat a shader's opening."""
    return max((time - _LATEST_TIME) // _TIME_PERIOD + 1, 0) * _TIME_PERIOD


def _of_camera(camera: CameraView) -> tuple[Any, ...]:
    placed = np.zeros((4, 4))
    placed[:3, :3], placed[:3, 3], placed[3, 3] = camera.rotation, camera.position, 1
    matrices = camera.view_matrix.T, placed.T, camera.projection.T, camera.view.matrix.T
    lens = camera.exposure, camera.size, camera.half_extent, camera.orthographic, camera.near, camera.far
    return *matrices, camera.position, *lens, camera.size[1] / camera.rect[3]


def _depths_of(lights: Array, camera: CameraView) -> tuple[float, float]:
    """The clusters' slices are spent on the stretch of the view axis where spot and point lights shine."""
    if not len(lights):
        return _LEAST_FIRST_SLICE, 1
    metres, ranges = (camera.position - lights["position"]) @ camera.rotation[:, 2], lights["range"]
    start = max(np.minimum.reduce(metres - ranges), _LEAST_FIRST_SLICE)
    return start, math.log2(max(np.maximum.reduce(metres + ranges) / start, 1.1))
