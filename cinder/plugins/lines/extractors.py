"""Draws lines and trails as strips, with a quad for each segment."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder import Extraction, Extractor, SubsystemContext, World
from cinder.extend import (
    Array,
    Form,
    FormExtractor,
    Group,
    LiveImage,
    Look,
    LookTexture,
    MeshData,
    Rendering,
    Watcher,
    fields_of,
    grid_mesh,
    in_range,
)
from cinder.plugins.lines.components import TRAIL_POINTS, Line, Trail
from cinder.plugins.lines.paths import as_image, path_entry

if TYPE_CHECKING:
    from cinder.extend import Device

_SEGMENTS = TRAIL_POINTS
_RIBBON = (("width", 1), ("in_pixels", 1), ("color", 4))
_LINE = Form(
    shader=Path(__file__).with_name("line.wgsl"),
    values=(*_RIBBON, ("start", 3), ("end", 3), ("first", 1), ("count", 1)),
)
_TRAIL = Form(
    shader=Path(__file__).with_name("trail.wgsl"),
    values=(*_RIBBON, ("row", 1), ("count", 1), ("seconds", 1), ("taper", 1), ("fade", 1), ("is_emitting", 1)),
)
_LOOK = Look(alpha="blend", double_sided=True, unlit=True, casts_shadows=False, form=_LINE)
_NO_BOX = (0, 0, 0, 0, 0, 0)  # what is blended is not culled


@cache
def _strip(segments: int) -> MeshData:
    """Segments that share no vertex: that of number n lies between the rows 2n and 2n + 1."""
    grid = grid_mesh(1, 2 * segments - 1)
    return replace(grid, lods=(grid.lods[0]._replace(indices=grid.lods[0].indices.reshape(-1, 6)[::2].ravel()),))


def _of_ribbon(values: Mapping[str, Array]) -> dict[str, Any]:
    return {name: values[name] for name in ("width", "color", "order")} | {"in_pixels": values["units"] == "pixels"}


class LineExtractor(FormExtractor):
    kind, shared = Line, ("source",)

    def look_of(self, group: Group) -> tuple[Look, int] | None:
        """With how many points there are. A path keeps its texture when it is replaced."""
        if not (source := group.fields["source"]):
            return _LOOK, 2
        points = self.file(group, source, partial(path_entry, self.content.assets))
        if points is None or len(points) < 2:
            return None
        if group.look is None:
            texture = LookTexture(LiveImage.showing(as_image(source, points)))
            return replace(_LOOK, textures=(("points", texture),)), len(points)
        group.look[0].textures[0][1].image.show(as_image(source, points))
        return group.look[0], len(points)

    def place(self, ids: Array, values: Mapping[str, Array], look: tuple[Look, int]) -> None:
        firsts = np.arange(0, look[1] - 1, _SEGMENTS)
        rows = np.arange(len(ids)).repeat(len(firsts))
        own = {name: column[rows] for name, column in (_of_ribbon(values) | _ends(values)).items()}
        mesh = _strip(_SEGMENTS if look[0].textures else 1)
        self.meshes.add(ids[rows], mesh, look[0], boxes=_NO_BOX, first=np.tile(firsts, len(ids)), count=look[1], **own)

    def update(self, ids: Array, values: Mapping[str, Array], look: tuple[Look, int]) -> None:
        if look[0].textures:
            super().update(ids, values, look)
        else:
            self.meshes.update(ids, _LINE, boxes=_NO_BOX, first=0, count=2, **_of_ribbon(values), **_ends(values))


def _ends(values: Mapping[str, Array]) -> dict[str, Array]:
    return {"start": values["start"], "end": values["end"]}


class TrailExtractor(Extractor):
    """All trails share one texture, since all of them change in every tick."""

    def init(self, context: SubsystemContext, device: "Device") -> None:
        self._meshes, self._watcher = context.get(Rendering).formed_meshes(), Watcher(context.get(World), Trail)
        self._points = LiveImage.showing(as_image("trails", np.zeros(4)))
        self._look = replace(_LOOK, form=_TRAIL, textures=(("points", LookTexture(self._points)),))
        self._ids = np.zeros(0, np.int64)

    def extract(self, world: World, frame: Extraction) -> None:
        if not len(self._watcher.poll()):
            return
        ids, before = np.sort(world.ids_with((Trail,))), self._ids
        values = {name: in_range(fields_of(Trail)[name], each) for name, each in world.read_columns(Trail, ids).items()}
        self._points.show(as_image("trails", values["points"]))
        own = _of_ribbon(values) | {name: values[name] for name in ("seconds", "taper", "fade")}
        own |= {"row": np.arange(len(ids)), "count": values["count"].clip(0, TRAIL_POINTS)}
        own |= {"is_emitting": values["emitting"]}
        self._ids, is_new = ids, ~np.isin(ids, before, assume_unique=True)
        self._meshes.remove(np.setdiff1d(before, ids, assume_unique=True))
        self._meshes.update(ids[~is_new], _TRAIL, boxes=_NO_BOX, **{name: each[~is_new] for name, each in own.items()})
        new = {name: each[is_new] for name, each in own.items()}
        self._meshes.add(ids[is_new], _strip(_SEGMENTS), self._look, boxes=_NO_BOX, **new)

    @classmethod
    def surfaces_in(cls, world: World) -> list[str]:
        return ["flat"] if len(world.ids_with((Trail,))) else []

    def shutdown(self) -> None:
        self._meshes.remove()
