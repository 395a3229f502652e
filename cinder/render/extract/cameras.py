"""The world's cameras, as the renderer takes them."""

import math
from functools import partial
from operator import is_
from typing import Any, NamedTuple

import numpy as np

from cinder.assets.handles import AssetHandle
from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.core.errors import EcsError
from cinder.core.log import Log
from cinder.ecs.component import fields_of
from cinder.ecs.terms import QuerySpec
from cinder.ecs.world import World
from cinder.manifest.grammar import TextError
from cinder.render.components import Camera
from cinder.render.entity_checks import camera_query
from cinder.render.execute.views import CameraView
from cinder.render.extract.component_cache import ComponentCache
from cinder.render.graph.pipeline import Pipeline
from cinder.render.names import CameraPipeline, pipeline_entry
from cinder.scene.content import Content

_STAND_IN = np.array([0.0, 3.0, 8.0])
_FIELDS = [name for name in fields_of(Camera) if name not in ("shift", "tilt")]


class Watch(NamedTuple):
    """A picture that a program wants from a camera, active or not, in place of the frame."""

    id: int
    """Negative, and what the renderer knows it by."""
    camera: int
    size: tuple[int, int]
    pipeline: str = ""
    """For a camera that has none of its own."""


class Cameras:
    def __init__(self, world: World, content: Content, log: Log) -> None:
        self._world, self._content, self._log = world, content, log
        self._queries: dict[str, QuerySpec | None] = {"": None}
        self._pipelines: dict[str, tuple[AssetHandle[CameraPipeline], CameraPipeline | None]] = {}
        self._cache = ComponentCache(world, Camera)
        self._size = (0, 0)
        self._views: tuple[CameraView, ...] = ()
        self._fields: list[Any] = []  # the columns that the lenses were made from
        self._lenses: dict[int, tuple[Any, ...]] = {}
        self._readings = 0
        self._watched: tuple[object, tuple[CameraView, ...]] = (None, ())

    def current(self, size: tuple[int, int], *, needs_one: bool = True) -> tuple[CameraView, ...]:
        """In the order that they draw. Those with a texture come first, so that the others show this frame's."""
        if self._pipelines and any(handle.value is not taken for handle, taken in self._pipelines.values()):
            self._size = (0, 0)
        if self._cache.refresh() or size != self._size:
            values = self._cache.values
            if size != self._size or not all(map(is_, map(values.get, _FIELDS), self._fields)):
                self._size = (0, 0)  # until nothing can raise
                self._pipelines = {}
                order = np.lexsort((values["order"], ~values["texture_size"].all(axis=1)))
                lenses = {row: self._lens(row, size) for row in order[values["active"][order]].tolist()}
                self._fields, self._lenses = (
                    [*map(values.get, _FIELDS)],
                    {row: each for row, each in lenses.items() if each},
                )
            views = [self._view(row, lens) for row, lens in self._lenses.items()]
            if not views or views[-1].to_texture:
                if needs_one:
                    self._log.once("no active Camera draws the frame, so one at [0, 3, 8] looks at the origin")
                views.append(stand_in(size))
            self._size, self._views, self._readings = size, tuple(views), self._readings + 1
        return self._views

    def watched(self, watches: tuple[Watch, ...]) -> tuple[CameraView, ...]:
        """After those that draw textures, each at the frame's corner."""
        views = self.current(watches[0].size, needs_one=False)
        if self._watched[0] != (self._readings, watches):
            own = (*(view for view in views if view.to_texture), *map(self._watching, watches))
            self._watched = (self._readings, watches), own
        return self._watched[1]

    def _watching(self, watch: Watch) -> CameraView:
        row = int(np.argmax(self._cache.ids == watch.camera))
        whole = {"viewport": np.array([0, 0, 1, 1]), "texture_size": np.zeros(2), "clear": "all"}
        lens = self._lens(row, watch.size, **whole, pipeline=self._cache.values["pipeline"][row] or watch.pipeline)
        assert lens is not None
        view = self._view(row, lens)
        view.id, view.keeps_levels = watch.id, False
        return view

    def _view(self, row: int, lens: tuple[Any, ...]) -> CameraView:
        values = self._cache.values
        pose = pose_of(values["matrix"][row], values["shift"][row], values["tilt"][row])
        return CameraView(self._cache.ids.item(row), *pose, *lens)

    def _lens(self, row: int, size: tuple[int, int], **instead: Any) -> tuple[Any, ...] | None:
        """What its view has besides its place, or None if it has no pixels."""
        values = {name: column[row] for name, column in self._cache.values.items()} | instead
        to_texture, rect = bool(values["texture_size"].all()), rect_of(values["viewport"], values["texture_size"], size)
        if min(rect[2:]) <= 0:
            return None
        values["fov"] = widened(values["fov"], values["widen"])
        numbers = (float(values[name]) for name in ("fov", "height", "near", "far", "exposure"))
        return (
            rect,
            to_texture,
            bool(values["projection"] == "orthographic"),
            *numbers,
            1.0,
            self._query(values["query"], self._cache.ids.item(row)),
            self._pipeline(values["pipeline"]),
            bool(values["clear"] != "depth"),
            bool(values["auto_exposure"]),
        )

    def _query(self, text: str, camera: int) -> QuerySpec | None:
        """Raises `EcsError`, since a camera that drew everything might show what a game means to hide."""
        if text not in self._queries:
            try:
                self._queries[text] = camera_query(text, self._world.registry)
            except TextError as error:
                hint = f"; {error.hint}" if error.hint else ""
                raise EcsError(f"in `Camera.query` of {self._world.entity(camera)}, `{text}`: {error}{hint}") from None
        return self._queries[text]

    def _pipeline(self, reference: str) -> Pipeline | None:
        """One that has a fault, which is logged, leaves the camera with the project's."""
        if not reference:
            return None
        handle = self._content.assets.request(reference, partial(pipeline_entry, self._content), self._log, wait=True)
        self._pipelines[reference] = handle, handle.value
        return handle.value.pipeline if handle.value else None


def pose_of(matrix: Array, shift: Array, tilt: Array) -> tuple[Array, Array]:
    """Where a camera's picture is taken from, and its (3, 3) rotation."""
    position, rotation = matrix[:, 3].astype(np.float64), rotation_of(matrix.astype(np.float64))
    if any(shift.tolist()) or any(tilt.tolist()[:3]):
        return position + rotation @ shift, rotation @ math3d.quat_to_matrix(tilt.astype(np.float64))
    return position, rotation


def widened(fov: float, degrees: float) -> float:
    return min(max(float(fov + degrees), 0.01), 179.0)


def rect_of(viewport: Array, texture_size: Array, size: tuple[int, int]) -> tuple[int, int, int, int]:
    """A camera's left, top, width and height, in a frame of this size or in its own texture."""
    if texture_size.all():
        (left, top), (right, bottom) = (0, 0), np.ceil(texture_size).astype(int).tolist()
    else:  # corners are rounded, not sizes, so that neighbours meet exactly
        corners = np.minimum([viewport[:2], viewport[:2] + viewport[2:]], 1) * size
        left, top, right, bottom = np.floor(corners + 0.5).astype(int).ravel().tolist()
    return left, top, right - left, bottom - top


def stand_in(size: tuple[int, int]) -> CameraView:
    """For a world in which no camera draws the frame."""
    rotation = math3d.basis_looking_along(-_STAND_IN)
    return CameraView(0, _STAND_IN, rotation, (0, 0, *size), False, False, 60, 10, 0.1, 1000, 1)


def rotation_of(matrix: Array) -> Array:
    """The rotation that keeps the matrix's -Z and, as nearly as it can, its +Y, whatever its scale or shear."""
    _, up, back, _ = matrix.T.tolist()
    x, y, z = _unit(back)
    along = x * up[0] + y * up[1] + z * up[2]
    u, v, w = _unit([up[0] - x * along, up[1] - y * along, up[2] - z * along])
    if not ((x or y or z) and (u or v or w)):
        return np.eye(3)
    return np.array([[v * z - w * y, u, x], [w * x - u * z, v, y], [u * y - v * x, w, z]])


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector) or 1
    return [part / length for part in vector]
