"""Draws each terrain as patches of one grid, which its shader lifts."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cinder import Extraction, SubsystemContext, World
from cinder.extend import (
    DATA,
    INDEX,
    Array,
    AssetServer,
    Entry,
    Form,
    FormExtractor,
    Group,
    Look,
    LookTexture,
    grid_mesh,
)
from cinder.plugins.terrain.components import LAYERS, Terrain
from cinder.plugins.terrain.detail import choose
from cinder.plugins.terrain.relief import PATCH, Relief, relief_entry
from cinder.plugins.terrain.vertices import patch_vertices

if TYPE_CHECKING:
    from cinder.extend import Device

_FORM = Form(
    shader=Path(__file__).with_name("terrain.wgsl"),
    values=(("corner", 2), ("level", 1), ("sides", 1), ("tiling", 4)),
    shaped=patch_vertices,
)
_STATE = np.dtype([("id", "i8"), ("due", "f8")])


class _Drawn(NamedTuple):
    relief: Relief
    look: Look
    tiling: Array
    patches: Array | None = None


def map_entry(assets: AssetServer, path: Path) -> Entry:
    return assets.texture_entry(path, DATA)


class TerrainExtractor(FormExtractor):
    kind, shared, surfaces = Terrain, ("source", "map", *LAYERS), ()

    def init(self, context: SubsystemContext, device: "Device") -> None:
        super().init(context, device)
        self._drawn: dict[int, _Drawn] = {}
        self._states = np.zeros(0, _STATE)  # `due` is the `_travel` at which its patches are chosen again
        self._travel, self._eyes = 0.0, np.zeros((0, 3))
        self._lenses: object = None
        self._since = 0

    def look_of(self, group: Group) -> tuple[Relief, Look] | None:
        fields, assets = group.fields, self.content.assets
        relief = self.file(group, fields["source"], partial(relief_entry, assets))
        images = {name: self.picture(group, fields[name]) for name in LAYERS}
        images["map"] = (weights := self.file(group, fields["map"], partial(map_entry, assets))) and weights.flat
        if relief is None:
            return None
        textures = {f"terrain_{name}": image for name, image in (images | {"heights": relief.image}).items() if image}
        look = Look(
            textures=tuple((name, LookTexture(image)) for name, image in textures.items()), alpha="opaque", form=_FORM
        )
        return relief, look

    def place(self, ids: Array, values: Mapping[str, Array], look: tuple[Relief, Look]) -> None:
        self._drawn |= {id: _Drawn(*look, tiling) for id, tiling in zip(ids.tolist(), values["tiling"], strict=True)}
        self._states = np.append(self._states, np.array([(id, -np.inf) for id in ids.tolist()], _STATE))

    def remove(self, ids: Array) -> None:
        super().remove(ids)
        self._states = self._states[~np.isin(self._states["id"], ids)]
        for id in ids.tolist():
            self._drawn.pop(id, None)

    def extract(self, world: World, frame: Extraction) -> None:
        super().extract(world, frame)
        states, shown, cameras = self._states, world.transforms.shown, frame.viewing.cameras
        if not len(states):
            return
        eyes = np.array([each.position for each in cameras]).reshape(-1, 3)
        lenses = (
            (lod_error := frame.viewing.lod_error()),
            [(each.view.pixels_per_metre, each.orthographic) for each in cameras],
        )
        self._travel += np.linalg.norm(eyes - self._eyes, axis=1).max(initial=0) if lenses == self._lenses else 0
        is_due = (
            (states["due"] < self._travel)
            | (shown.stamps[states["id"] & INDEX] > self._since)
            | (lenses != self._lenses)
        )
        self._eyes, self._lenses, self._since = eyes, lenses, shown.last_changed
        for row in np.flatnonzero(is_due).tolist():
            id = int(states["id"][row])
            if np.isfinite(matrix := shown.values[id & INDEX]).all():
                choice = choose(self._drawn[id].relief, matrix, cameras, lod_error)
                states["due"][row] = self._travel + choice.slack
                self._draw(id, choice.patches, choice.boxes)

    def _draw(self, id: int, patches: Array, boxes: Array) -> None:
        drawn, ids = self._drawn[id], np.full(len(patches), id)
        if drawn.patches is None or not np.array_equal(drawn.patches, patches):
            self._drawn[id] = drawn._replace(patches=patches)
            self.meshes.remove(ids[:1])
            own = {"corner": patches[:, :2], "level": patches[:, 2], "sides": patches[:, 3], "tiling": drawn.tiling}
            self.meshes.add(ids, grid_mesh(PATCH, PATCH), drawn.look, boxes=boxes, **own)
