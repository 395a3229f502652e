"""Values of a sprite or a tilemap that are each in range, and make no sense together."""

from typing import Any

import numpy as np

from cinder import AssetError, CinderError, Component
from cinder.extend import Array, Code, EntityEntry, fields_of, is_in_memory
from cinder.plugins.sprites.components import Flipbook, Sprite, Tilemap
from cinder.plugins.sprites.tiles import FRAME_BITS, NO_TILES, parse_tiles, tiles_entry


def check_entity(entry: EntityEntry) -> None:
    if Sprite in entry.values:
        for kind, name in ((Sprite, "frame"), (Flipbook, "first"), (Flipbook, "last")):
            _check_frames(entry, Sprite, kind, name, _given(entry, kind, name))
    elif Flipbook in entry.values:
        entry.fault(Flipbook.fps, Code.CONFLICT, "a Flipbook needs a Sprite on its entity", "add `Sprite.texture`")
    if Tilemap in entry.values:
        _check_tilemap(entry)
    for sheet in (Sprite, Tilemap):
        if entry.values.get(sheet, {}).keys() & {"margin", "spacing"}:
            _check_gaps(entry, sheet)


def _given(entry: EntityEntry, kind: type[Component], name: str) -> Array:
    return np.ravel(entry.values.get(kind, {}).get(name, fields_of(kind)[name].default))


def _check_frames(entry: EntityEntry, sheet: type[Component], kind: type[Component], name: str, frames: Any) -> None:
    counts = _given(entry, sheet, "columns") * _given(entry, sheet, "rows")
    if (beyond := frames >= counts).any():
        frame, count = (np.broadcast_to(each, beyond.shape)[beyond][0] for each in (frames, counts))
        message = f"`{kind.__name__}.{name}` has frame {frame}, and the last of the sheet is {count - 1}"
        entry.fault(fields_of(kind)[name], Code.RANGE, message, "frames count from 0, over `columns` times `rows`")


def _check_gaps(entry: EntityEntry, kind: type[Component]) -> None:
    try:
        if is_in_memory(path := entry.assets.path_of(str(_given(entry, kind, "texture")[0]))):
            return
        image = entry.assets.texture(path)
    except CinderError:  # which the field's reader reports
        return
    margin, spacing = _given(entry, kind, "margin"), _given(entry, kind, "spacing")
    for pixels, name in ((image.width, "columns"), (image.height, "rows")):
        if (2 * margin + (spacing + 1) * _given(entry, kind, name) - spacing > pixels).any():
            message = (
                f"`margin` and `spacing` leave no pixels for the {name} of a sheet of {image.width}x{image.height}"
            )
            entry.fault(fields_of(kind)["margin" if "margin" in entry.values[kind] else "spacing"], Code.RANGE, message)
            return


def _check_tilemap(entry: EntityEntry) -> None:
    text, legend, source = (str(_given(entry, Tilemap, name)[0]) for name in ("tiles", "legend", "source"))
    if source and (text or legend):
        entry.fault(Tilemap.source, Code.CONFLICT, "a Tilemap takes either a `source`, or `tiles` and a `legend`")
        return
    try:
        tiles = _in_file(entry, source) if source else parse_tiles(text, legend)
    except AssetError as error:
        entry.fault(Tilemap.tiles, Code.RANGE, f"`Tilemap.tiles` {error}")
        return
    highest = (tiles[tiles >= 0] & FRAME_BITS).max(initial=0)
    _check_frames(entry, Tilemap, Tilemap, "source" if source else "tiles", highest)


def _in_file(entry: EntityEntry, source: str) -> Array:
    try:
        path = entry.assets.path_of(source)
        return NO_TILES if is_in_memory(path) else np.asarray(entry.assets.value_of(tiles_entry(entry.assets, path)))
    except CinderError:  # which the field's reader reports
        return NO_TILES
