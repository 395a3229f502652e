"""One camera's part in a frame, as the steps of its plan see it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.terms import QuerySpec
from cinder.gfx.commands import UNIFORM_STRIDE
from cinder.gfx.device import Device
from cinder.gfx.specs import TextureSpec
from cinder.render.execute.atlas import PLACE_COUNT
from cinder.render.execute.draw_lists import ViewMemory
from cinder.render.execute.inputs import FrameInput
from cinder.render.execute.uniforms import OUTPUT
from cinder.render.execute.views import View
from cinder.render.graph.plan import FramePlan


class OutputTable:
    """The `output` uniform of everything that a plan draws into: each size, level, layer and tile."""

    def __init__(self, device: Device, plan: FramePlan) -> None:
        self._device = device
        drawn = {step.extent for step in plan.steps if step.attachments and step.declared.type != "clear"}
        rows = len(plan.steps) + sum(spec.layers * (spec.mips + 1) for spec in drawn)
        rows += PLACE_COUNT * len(
            {step.extent for step in plan.steps if step.attachments and step.declared.view == "lights"}
        )
        self._bytes = np.zeros((max(rows, 1), UNIFORM_STRIDE), np.uint8)
        self._rows = self._bytes[:, : OUTPUT.dtype.itemsize].view(OUTPUT.dtype)[:, 0]
        self._matrices = self._rows["view_projection"]
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._of_camera = np.zeros(0, np.int64)
        self._sent: Array | None = None
        self.buffer = device.buffer("outputs", self._bytes.nbytes, "UNIFORM|COPY_DST")

    def row(self, spec: TextureSpec, level: int, layer: int, *, view: object = None) -> int:
        """Without a `view` of its own, which `aim` then gives a matrix, it has the camera's."""
        key = (spec.size_at(level), level, layer, spec.mips, view)
        if key not in self._numbers:
            self._numbers[key], self._sent = len(self._numbers), None
            self._rows[self._numbers[key]] = (0, *key[:4])
            if view is None:
                self._of_camera = np.append(self._of_camera, self._numbers[key])
        return self._numbers[key]

    def aim(self, row: int, matrix: Array) -> None:
        self._matrices[row], self._sent = matrix.T, None

    def upload(self, matrix: Array) -> None:
        if matrix is not self._sent:
            self._matrices[self._of_camera], self._sent = matrix.T, matrix
            self._device.write(self.buffer, self._bytes[: len(self._numbers)])


class Shot:
    """It lasts as long as its camera, which fills it in for each frame."""

    frame: FrameInput
    variables: Mapping[str, Any]
    view: View
    matrix: Array
    """The view's, with any jitter. It is the same object while it does not change."""
    lod_error: float
    remembers: bool
    """Whether `memory` has room for every instance."""
    background: Sequence[float]
    shared_groups: dict[bool, tuple[Any, Any]]
    """Bind group 0 for each turn, by whether it is for a geometry pass."""
    index: int
    """Of the frame."""
    outputs: OutputTable

    def __init__(self, device: Device, query: QuerySpec | None) -> None:
        self.query = query
        """The camera's."""
        self.shows_untagged = not (query and query.required)
        """Whether it draws what belongs to no entity."""
        self.left_to_others: set[Any] = set()
        """The passes that run once a frame, and do so with another camera."""
        self.cascades: list[View] = []
        """By layer: those of each sun in turn."""
        self.memory = ViewMemory(device)
        self.kept: dict[tuple[Any, ...], Any] = {}
        """Steps' lists and textures, which the camera's plans share. Each has a `close`."""

    def forget(self) -> None:
        while self.kept:
            self.kept.popitem()[1].close()
