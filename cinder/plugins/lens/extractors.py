"""Tells each camera's passes how much its lens and its shutter blur."""

import math
from typing import Any, NamedTuple

import numpy as np

from cinder import Extraction, Extractor, World, WorldTransform
from cinder.extend import Array
from cinder.plugins.lens.components import DepthOfField, MotionBlur

_CUT_METRES, _CUT_COSINE = 2.0, math.cos(math.radians(45))


def _cameras_with(kind: Any, world: World, frame: Extraction) -> list[tuple[Any, dict[str, Any]]]:
    """Each one's view, and its values of the component. A tool's camera is no entity, so it has none."""
    views, ids = {view.id: view for view in frame.viewing.cameras}, world.ids_with((kind,))
    ids = ids[np.isin(ids, list(views))]
    values = world.read_columns(kind, ids) if len(ids) else {}
    return [(views[id], {name: each.item(row) for name, each in values.items()}) for row, id in enumerate(ids.tolist())]


class FocusExtractor(Extractor):
    variables = {"depth_of_field": False, "focus_distance": 1.0, "far_blur": 0.0}  # noqa: RUF012

    def extract(self, world: World, frame: Extraction) -> None:
        for view, lens in _cameras_with(DepthOfField, world, frame):
            focus = lens["focus_distance"]
            if lens["target"]:
                (place,) = world.gather([lens["target"]], WorldTransform.shown_position, default=view.position)
                focus = ahead if (ahead := float((view.position - place) @ view.rotation[:, 2])) > view.near else focus
            half_height = view.half_extent[1] / (focus if view.orthographic else 1)
            frame.set("depth_of_field", True, camera=view.id)
            frame.set("focus_distance", focus, camera=view.id)
            frame.set("far_blur", _far_blur(focus, half_height, lens["f_stop"], lens["sensor_height"]), camera=view.id)

    def preview(self, world: World, content: Any, frame: Extraction) -> None:
        frame.set("depth_of_field", len(world.ids_with((DepthOfField,))) > 0)


def _far_blur(focus: float, half_height: float, f_stop: float, sensor_height: float) -> float:
    """The radius of the circle that a very far point makes, as a share of the picture's height.

    `half_height` is the tangent of half the field of view. A lens focuses no nearer than twice its focal length.
    """
    focal_length = sensor_height / (2 * half_height)
    diameter = focal_length**2 / (f_stop * max(focus - focal_length, focal_length))
    return diameter / 2 / sensor_height


class _Shot(NamedTuple):
    time: float
    position: Array
    rotation: Array
    stride: Array
    """From the frame before."""


class ShutterExtractor(Extractor):
    variables = {"motion_blur": False, "open_frames": 0.0}  # noqa: RUF012

    def __init__(self) -> None:
        self._last: dict[int, _Shot] = {}

    def extract(self, world: World, frame: Extraction) -> None:
        last, self._last = self._last, {}
        for view, values in _cameras_with(MotionBlur, world, frame):
            before = last.get(view.id) or _Shot(frame.time, view.position, view.rotation, np.zeros(3))
            now = self._last[view.id] = _Shot(frame.time, view.position, view.rotation, view.position - before.position)
            is_smooth = now.time > before.time and not _is_cut(before, now)
            frame.set("motion_blur", values["shutter"] > 0, camera=view.id)
            frame.set("open_frames", values["shutter"] / (now.time - before.time) if is_smooth else 0.0, camera=view.id)

    def preview(self, world: World, content: Any, frame: Extraction) -> None:
        frame.set("motion_blur", len(world.ids_with((MotionBlur,))) > 0)


def _is_cut(before: _Shot, now: _Shot) -> bool:
    """A sudden move, unlike that of the frame before, or a sudden turn."""
    surprise = math.dist(now.stride, before.stride)
    has_jumped = math.hypot(*now.stride) >= _CUT_METRES and surprise > math.hypot(*now.stride) / 2
    return has_jumped or (float(np.vdot(before.rotation, now.rotation)) - 1) / 2 < _CUT_COSINE
