"""Reads where a sound's file says that it loops: a WAV's `smpl` chunk, or the tags that games' music has."""

import re
import struct
from pathlib import Path

_TAGS_WITHIN = 1 << 18  # bytes, which leaves room for a cover picture


def loop_points(path: Path, rate: int) -> tuple[int, int]:
    """The first frame, and the one after the last or else 0."""
    with path.open("rb") as file:
        if (head := file.read(12))[:4] != b"RIFF":
            return _tagged(head + file.read(_TAGS_WITHIN), rate)
        while len(head := file.read(8)) == 8:
            name, size = struct.unpack("<4sI", head)
            if name == b"smpl" and size >= 60 and len(chunk := file.read(60)) == 60:
                count, start, last = struct.unpack_from("<I12xII", chunk, 28)
                return (start, last + 1) if count else (0, 0)
            file.seek(size + size % 2, 1)
    return 0, 0


def _tagged(data: bytes, rate: int) -> tuple[int, int]:
    """A whole number is frames, and one with a point seconds."""
    tags = {}
    for found in re.finditer(rb"(?is)(....)(LOOP_?(START|END|LENGTH)=)", data):  # each follows its own length
        text = data[found.end() : found.start(2) + int.from_bytes(found[1], "little")].strip()
        if re.fullmatch(rb"\d{1,12}(\.\d{1,12})?", text):
            tags[found[3].upper()] = round(float(text) * rate) if b"." in text else int(text)
    start = tags.get(b"START", 0)
    return start, tags.get(b"END", start + tags[b"LENGTH"] if b"LENGTH" in tags else 0)
