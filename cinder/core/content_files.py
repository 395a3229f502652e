"""Finding a project's content in its folders."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

PACK_DESCRIPTION = "cinder-pack.json"
DATASET_DESCRIPTION = "cinder-dataset.json"

_NOT_CONTENT = ("node_modules", "__pycache__", "site-packages")
_MARKERS = {"pyvenv.cfg", "CACHEDIR.TAG", PACK_DESCRIPTION, DATASET_DESCRIPTION}


def content_files(folder: Path, suffixes: Collection[str] | None = None, *, with_links: bool = False) -> Iterator[Path]:
    """Hidden folders, virtual environments, caches, packs and data sets are passed over.

    So are links to folders and to nothing, unless `with_links`, which gives the links themselves.
    """
    for parent, folders, files in os.walk(folder):
        if not _MARKERS.isdisjoint(files) and Path(parent) != folder:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_CONTENT)
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("._"))  # those are macOS's own
        yield from (path for path in paths if (suffixes is None or path.suffix.lower() in suffixes) and path.is_file())
        if with_links:
            others = (Path(parent, name) for name in [*folders, *sorted(files)])
            yield from (path for path in others if path.is_symlink() and not path.is_file())


def is_in_a_pack(path: Path) -> bool:
    return any((folder / PACK_DESCRIPTION).exists() for folder in path.parents)
