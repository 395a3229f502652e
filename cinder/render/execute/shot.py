"""One camera's part in one frame, as the steps of its plan see it."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.core.errors import GpuError
from cinder.gfx.device import Device
from cinder.gfx.specs import TextureSpec
from cinder.render.execute.drawlists import DrawList
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.uniforms import OUTPUT
from cinder.render.execute.views import View

_STRIDE = 256  # the alignment of a dynamic offset
_CAPACITY = 4096


class OutputTable:
    """The `output` uniform of everything that is drawn into in a frame: each level, layer or tile of each step."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._bytes = np.zeros((_CAPACITY, _STRIDE), np.uint8)
        self._rows = self._bytes[:, : OUTPUT.dtype.itemsize].view(OUTPUT.dtype)[:, 0]
        self._matrices: list[Array] = []
        self._places: list[tuple[TextureSpec, int, int]] = []
        self._sent = (self._matrices.copy(), self._places.copy())
        self.buffer = device.buffer("outputs", self._bytes.nbytes, "UNIFORM|COPY_DST")

    def add(self, matrix: Array, spec: TextureSpec, level: int, layer: int) -> list[int]:
        """The dynamic offsets that select it. The matrix is never changed afterwards."""
        number = len(self._places)
        if number == _CAPACITY:
            raise GpuError(f"the pipeline draws into more than {_CAPACITY} levels and layers in a frame")
        self._matrices.append(matrix)
        self._places.append((spec, level, layer))
        return [number * _STRIDE]

    def upload(self) -> None:
        matrices, places, self._matrices, self._places = self._matrices, self._places, [], []
        if places != self._sent[1]:
            for number, (spec, level, layer) in enumerate(places):
                self._rows[number] = (0, spec.size_at(level), level, layer, spec.mips)
        elif all(map(operator.is_, matrices, self._sent[0])):
            return
        self._rows["view_projection"][: len(places)] = np.array(matrices).reshape(-1, 4, 4).transpose(0, 2, 1)
        self._device.write(self.buffer, self._bytes[: len(places)])
        self._sent = (matrices, places)


@dataclass
class Shot:
    frame: FrameInput
    variables: Mapping[str, Any]
    background: Sequence[float]
    view: View
    matrix: Array
    """The view's, with any jitter."""
    cascades: list[View]
    lod_error: float
    lods: Array
    lists: dict[tuple[Any, ...], DrawList]
    shared_group: Any
    outputs: OutputTable
    draws: Counter[str]
