"""The folders in the user's cache where the slow parts of a pack are kept for the next."""

import shutil
from pathlib import Path

from cinder.assets.cache import default_folder

_KEPT = 3


def build_cache(kind: str, digest: str) -> Path:
    """Only the few of each kind that were last used stay."""
    folder = default_folder().with_name("packing") / f"{kind}-{digest[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    for old in sorted(folder.parent.glob(f"{kind}-*"), key=lambda path: path.stat().st_mtime)[:-_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
    return folder
