"""A pack's layout, and the file that describes it and marks the folder as one."""

import json
import re
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from cinder.core.content_files import PACK_DESCRIPTION
from cinder.core.errors import CinderError
from cinder.core.files import display_path, read_text, write_atomic

FORMAT = 2
GAME, COOKED, KERNELS, RUNTIME, LICENSES = "_game", "_cooked", "_kernels", "_runtime", "licenses"
ICON = "icon.png"
PLUGINS = "_cinder_plugins"
"""In `GAME`: the plug-ins that were installed outside the project."""


class PackError(CinderError):
    """A pack cannot be made, or is damaged."""


@dataclass(frozen=True)
class Description:
    name: str
    program: str
    """The file that players start."""
    project: str
    scene: str
    """Like `project`, relative to the folder `GAME`, with forward slashes."""
    engine: str
    platform: str
    build: str
    """A digest of the engine's and the game's code."""
    debug_ui: bool
    hot_reload: bool
    user_folder: str
    """The name of the player's folder for this game."""

    def write(self, folder: Path) -> None:
        data = {"kind": "pack", "format": FORMAT, **asdict(self)}
        write_atomic(folder / PACK_DESCRIPTION, f"{json.dumps(data, indent=2)}\n".encode())


def read_description(folder: Path) -> Description:
    path = folder / PACK_DESCRIPTION
    try:
        data = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise PackError(f"{display_path(path)} is damaged: {error}") from error
    if not isinstance(data, dict) or data.get("kind") != "pack" or not isinstance(data.get("format"), int):
        raise PackError(f"{display_path(path)} does not describe a pack")
    if data["format"] > FORMAT:
        raise PackError(f"{display_path(path)} has format {data['format']}, and this engine reads up to {FORMAT}")
    if data["format"] == 1:
        data["user_folder"] = file_name_of(str(data.get("name")))
    for field in fields(Description):
        if type(data.get(field.name)) is not field.type:
            raise PackError(f"{display_path(path)} is damaged: `{field.name}` is missing or of the wrong type")
    return Description(**{field.name: data[field.name] for field in fields(Description)})


def use_cooked_assets(pack: Path) -> None:
    from cinder.assets.cache import Cache  # not before it is settled where kernels are kept

    Cache.shipped = Cache(pack / COOKED, pack / GAME)


def file_name_of(game: str) -> str:
    """Fit for any file system, and never that of one of a pack's folders."""
    name = "-".join(re.findall(r"[^\W_]+", game.casefold()))[:60]
    return "game" if name in ("", LICENSES) else name
