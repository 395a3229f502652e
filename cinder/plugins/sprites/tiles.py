"""Reads a tilemap's grid. It is (rows, columns) of int64: -1 for no tile, or a frame with Tiled's flags for flips."""

import re
from functools import partial
from pathlib import Path
from unicodedata import normalize

import numpy as np

from cinder import AssetError
from cinder.extend import Array, AssetServer, Entry, display_path, is_in_memory, read_text

MAX_SIDE = 4096
FLIP_SHIFT, FRAME_BITS = 29, 2**28 - 1
"""Tiled keeps three flips in the top bits of 32: left to right, top to bottom, and along the diagonal."""
NO_TILES = np.zeros((0, 0), np.int64)
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_NUMBER = re.compile(r"-?[0-9]{1,10}(\.0*)?")


def parse_tiles(text: str, legend: str = "") -> Array:
    """Short rows end in no tiles. Raises `AssetError`, whose message reads on from the name of the text."""
    lines = normalize("NFC", text).replace("\r\n", "\n").strip("\n").rstrip().split("\n")
    if len(lines) > MAX_SIDE:
        raise AssetError(f"has {len(lines):,} rows; the limit is {MAX_SIDE:,}")
    rows = [list(line.rstrip("" if " " in legend else " ")) if legend else _cells(line) for line in lines]
    if (width := max(map(len, rows))) > MAX_SIDE:
        raise AssetError(f"has {width:,} columns; the limit is {MAX_SIDE:,}")
    frames = dict.fromkeys(["", ".", " "], -1) | {each: at for at, each in enumerate(normalize("NFC", legend))}
    tiles = np.full((len(rows), width), -1, np.int64)
    for number, row in enumerate(rows):
        for cell in sorted(set(row) - frames.keys(), key=row.index):
            if legend or (frame := _frame(cell)) is None:
                problem = "is not in its `legend`" if legend else "is not a frame's number, or -1"
                raise AssetError(
                    f"has `{cell[:20]}` in row {number + 1}, column {row.index(cell) + 1}, which {problem}"
                )
            frames[cell] = frame
        tiles[number, : len(row)] = list(map(frames.__getitem__, row))
    return tiles


def _cells(line: str) -> list[str]:
    return _SEPARATOR.split(line.replace('"', "").strip().removesuffix(",")) if line.strip() else []


def _frame(cell: str) -> int | None:
    if not _NUMBER.fullmatch(cell) or not -(2**31) <= (value := int(float(cell))) < 2**32:
        return None
    return value if value == -1 else value % 2**32 if value % 2**32 & FRAME_BITS < MAX_SIDE**2 else None


def tiles_entry(assets: AssetServer, path: Path) -> Entry:
    return assets.entry("tiles", path, partial(_read_tiles, assets))


def _read_tiles(assets: AssetServer, path: Path) -> Array:
    if not is_in_memory(path):
        try:
            return parse_tiles(read_text(path))
        except AssetError as error:
            raise AssetError(f"{display_path(path)} {error}") from None
    if (pixels := assets.memory.pixels(path)) is None:
        return NO_TILES
    frames = pixels[..., 0].clip(0, MAX_SIDE**2 - 1).round().astype(np.int64)
    return np.where(pixels[..., 0] == 255 if pixels.dtype == np.uint8 else pixels[..., 0] < 0, -1, frames)
