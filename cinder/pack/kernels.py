"""Kernels that are compiled on one machine and loaded on another.

numba knows a cached kernel by its file's absolute path and by the exact CPU. A pack's are known by their source's
contents (see `locator`), and are compiled for the oldest CPU that numpy runs on.
"""

import atexit
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from cinder.core.errors import FileError
from cinder.core.files import write_atomic


def keep_kernels_in(folder: Path) -> None:
    assert "numba" not in sys.modules, "numba chooses its CPU once"
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "cinder.pack.locator.ContentLocator,UserWideCacheLocator"
    os.environ["NUMBA_CPU_NAME"] = "x86-64-v2" if platform.machine().lower() in ("x86_64", "amd64") else "generic"
    os.environ["NUMBA_CPU_FEATURES"] = ""


def writable_copy(shipped: Path, folder: Path) -> Path:
    """numba fails if it cannot write its cache, and a pack may be read-only. So may the player's folders."""
    try:
        _fill(folder, shipped)
    except (OSError, FileError):
        atexit.register(shutil.rmtree, folder := Path(tempfile.mkdtemp(prefix="cinder-")), ignore_errors=True)
        _fill(folder, shipped)
    return folder


def _fill(folder: Path, shipped: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    for file in shipped.glob("*"):
        if not (target := folder / file.name).exists() or target.stat().st_size < file.stat().st_size:
            write_atomic(target, file.read_bytes())
