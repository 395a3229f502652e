"""Finds a file that a model names, although the name is a path on the artist's machine or in another letter case."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from cinder.core.files import absolute, forward_slashes, real_path

_USUAL_FOLDERS = ("textures", "texture", "tex", "maps", "images", "materials")
_STAND_INS = (".png", ".tga", ".jpg", ".jpeg", ".tif", ".tiff", ".dds")  # for the .psd that a pack leaves out


def find_beside(model: Path, named: str, *, any_image: bool = False) -> Path | None:
    """An absolute path is never followed, since it would hold on one machine alone. `any_image` allows for a picture
    that has been saved in another format."""
    text, folder = forward_slashes(named.strip()), real_path(model).parent
    parts = [part for part in text.split("/") if part not in ("", ".")]
    if not parts:
        return None
    is_absolute = bool(re.match(r"/|[A-Za-z]:", text))
    tails = [parts[start:] for start in range(is_absolute, len(parts)) if not start or parts[start] != ".."]
    homes = [[f"{model.stem}.fbm"], *([*up, name] for up in ((), ("..",)) for name in _USUAL_FOLDERS)]
    places = [*(tail[:-1] for tail in tails), [], *homes]
    names = [parts[-1], *(parts[-1].rsplit(".", 1)[0] + ending for ending in _STAND_INS if any_image)]
    folders = [*filter(None, (_followed(folder, place) for place in places))]
    found = (_followed(each, [name]) for name in names for each in folders)
    return next((absolute(path) for path in found if path and path.is_file()), None)


def _followed(start: Path, parts: Sequence[str]) -> Path | None:
    """With each name as the folder spells it, so that every system finds the same file."""
    for part in parts:
        try:
            names = [part] if part == ".." else sorted(each.name for each in start.iterdir())
        except OSError:
            return None
        if part not in names and not (part := next((each for each in names if _folded(each) == _folded(part)), "")):
            return None
        start /= part
    return start


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
