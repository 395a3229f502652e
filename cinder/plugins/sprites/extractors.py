"""Draws each sprite, and each whole tilemap, as one quad."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cinder import AssetError
from cinder.extend import Array, Form, FormExtractor, Group, Image, Level, Look, LookTexture, flat_boxes, grid_mesh
from cinder.plugins.sprites.components import Sprite, Tilemap
from cinder.plugins.sprites.tiles import FLIP_SHIFT, FRAME_BITS, parse_tiles, tiles_entry

_SHEET = (("grid", 4), ("is_nearest", 1), ("color", 4))
_SPRITE = Form(
    shader=Path(__file__).with_name("sprite.wgsl"),
    values=(*_SHEET, ("frame", 1), ("corners", 4), ("is_billboard", 1), ("is_upright", 1)),
)
_BILLBOARD = replace(_SPRITE, follows_camera=True)
_TILEMAP = Form(shader=Path(__file__).with_name("tilemap.wgsl"), values=(*_SHEET, ("size", 2)))
_WHITE = Image.of("white", np.full((1, 1, 4), 255, np.uint8))


def _look(extractor: FormExtractor, group: Group, form: Form, **textures: Image) -> Look | None:
    fields = group.fields
    if (sheet := extractor.picture(group, fields["texture"]) if fields["texture"] else _WHITE) is None:
        return None
    return Look(
        textures=tuple((name, LookTexture(image)) for name, image in {"sheet": sheet, **textures}.items()),
        alpha="mask" if fields["alpha_cutoff"] else "blend",
        alpha_cutoff=fields["alpha_cutoff"],
        casts_shadows=bool(fields["alpha_cutoff"]),
        double_sided=True,
        unlit=fields["unlit"],
        form=form,
    )


def _of_sheet(values: Mapping[str, Array]) -> dict[str, Any]:
    grid = np.column_stack([values[name] for name in ("columns", "rows", "margin", "spacing")]).clip((1, 1, 0, 0), 4096)
    return {
        "grid": grid,
        "is_nearest": values["filter"] == "nearest",
        "color": values["color"],
        "order": values["order"],
    }


class SpriteExtractor(FormExtractor):
    kind, shared = Sprite, ("texture", "unlit", "alpha_cutoff", "billboard")

    def look_of(self, group: Group) -> tuple[Look, bool] | None:
        is_billboard = group.fields["billboard"]
        look = _look(self, group, _BILLBOARD if is_billboard and group.fields["alpha_cutoff"] else _SPRITE)
        return (look, is_billboard) if look else None

    def place(self, ids: Array, values: Mapping[str, Array], look: tuple[Look, bool]) -> None:
        self.meshes.add(ids, grid_mesh(1, 1), look[0], **self._numbers_for(values, is_billboard=look[1]))

    def update(self, ids: Array, values: Mapping[str, Array], look: tuple[Look, bool]) -> None:
        self.meshes.update(ids, _SPRITE, **self._numbers_for(values, is_billboard=look[1]))

    @staticmethod
    def _numbers_for(values: Mapping[str, Array], *, is_billboard: bool) -> dict[str, Any]:
        size = np.where(np.column_stack([values["flip_x"], values["flip_y"]]), -values["size"], values["size"])
        low, sheet = -values["pivot"] * size, _of_sheet(values)
        return sheet | {
            "boxes": flat_boxes(low, low + size, turns=is_billboard),
            "frame": values["frame"] % (sheet["grid"][:, 0] * sheet["grid"][:, 1]),
            "corners": np.hstack([low, low + size]),
            "is_billboard": is_billboard,
            "is_upright": values["upright"],
        }


class TilemapExtractor(FormExtractor):
    kind, shared = Tilemap, ("texture", "unlit", "alpha_cutoff", "tiles", "legend", "source")

    def look_of(self, group: Group) -> Look | None:
        fields = group.fields
        try:
            tiles = (
                self.file(group, fields["source"], partial(tiles_entry, self.content.assets))
                if fields["source"]
                else parse_tiles(fields["tiles"], fields["legend"])
            )
        except AssetError as error:
            self.log.once(f"a Tilemap is not drawn: its `tiles` {error}", Level.ERROR)
            return None
        if tiles is None or not tiles.size:
            return None
        numbers = np.dstack([np.where(tiles < 0, -1, tiles & FRAME_BITS), tiles >> FLIP_SHIFT & 7])
        return _look(self, group, _TILEMAP, tiles=Image.of_numbers("a tilemap", numbers))

    def place(self, ids: Array, values: Mapping[str, Array], look: Look) -> None:
        tiles = dict(look.textures)["tiles"].image
        assert isinstance(tiles, Image)
        size = values["tile_size"] * (tiles.width, tiles.height)
        boxes = flat_boxes(size * (0, -1), size * (1, 0))
        self.meshes.add(ids, grid_mesh(1, 1), look, boxes=boxes, size=size, **_of_sheet(values))
