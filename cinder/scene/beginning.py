"""The scene that a run began with. Its saves name it, so that a game can set up as usual before it goes on from one."""

import zlib
from pathlib import Path
from typing import NamedTuple

from cinder.core.errors import AssetError
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import Loader
from cinder.manifest.paths import PROJECT_PREFIX, Folders
from cinder.scene.library import Library
from cinder.scene.table import SpawnTable


class Beginning(NamedTuple):
    scene: str
    """Empty for an empty world."""
    check: int
    """Of its entities. While those stay the same, setting up gives each the id that it has in the save."""

    def compile(self, library: Library) -> SpawnTable | None:
        """None if the scene is gone, or has other entities now."""
        content, table = library.scope.content, SpawnTable()
        if self.scene:
            try:
                path = content.assets.path_of(content.within_reach(self.scene))
            except AssetError:
                return None
            table = library.reading(Loader(report := Report())).scene(path)
            if report.count("error") or table.is_save:
                return None
        return table if _check(table) == self.check else None


def beginning_of(table: SpawnTable, path: Path | None, folders: Folders) -> Beginning | None:
    if path is None:
        return None if table.count else Beginning("", _check(table))
    reference = folders.reference_to(path)
    inside = not reference.startswith(f"{PROJECT_PREFIX}../")
    return Beginning(reference, _check(table)) if inside and not table.is_save else None


def _check(table: SpawnTable) -> int:
    check = zlib.crc32("\0".join(table.stems).encode(errors="surrogatepass"))
    for name in ("stem", "repeat", "owner", "node", "removed"):
        check = zlib.crc32(table.rows[name].tobytes(), check)
    return check
