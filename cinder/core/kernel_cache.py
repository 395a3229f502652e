"""Where compiled kernels are kept: the engine's, a plug-in's and a game's. numba needs a folder that it may write to.

This module does not import numba, which reads most of its settings only once.
"""

import atexit
import os
import platform
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from cinder.core.errors import FileError
from cinder.core.files import write_atomic

_FOLDER = "NUMBA_CACHE_DIR"


def use_default_folder() -> None:
    """Unless one has been chosen. numba's own is beside each source file, which may be read-only or the user's."""
    os.environ[_FOLDER] = os.environ.get(_FOLDER) or str(kernel_folder())


def keep_kernels_in(folder: Path) -> None:
    """For kernels that are compiled on one machine and loaded on another, as a pack's are.

    numba knows a kernel by its file's absolute path and by the exact CPU. These are known by their source's contents
    (see `kernel_locator`), and are compiled for the oldest CPU that numpy runs on.
    """
    assert "numba" not in sys.modules, "numba chooses its CPU once"
    os.environ[_FOLDER] = str(folder)
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "cinder.core.kernel_locator.ContentLocator,UserWideCacheLocator"
    os.environ["NUMBA_CPU_NAME"] = "x86-64-v2" if platform.machine().lower() in ("x86_64", "amd64") else "generic"
    os.environ["NUMBA_CPU_FEATURES"] = ""


def kernel_folder() -> Path:
    """In the user's cache or, where that is read-only, in a folder of theirs among the temporary files."""
    with suppress(OSError):
        return _writable(platformdirs.user_cache_path("cinder") / "kernels")
    with suppress(OSError):
        if not hasattr(os, "getuid"):  # Windows gives each user their own temporary files
            return _writable(Path(tempfile.gettempdir(), "cinder-kernels"))
        folder = _writable(Path(tempfile.gettempdir(), f"cinder-kernels-{os.getuid()}"))
        found = folder.lstat()
        if found.st_uid == os.getuid() and not found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):  # what is in it is run
            return folder
    return _for_this_run()


def writable_copy(shipped: Path, folder: Path) -> Path:
    """A pack may be read-only, and so may the player's folders."""
    try:
        return _filled(_writable(folder), shipped)
    except (OSError, FileError):
        return _filled(_for_this_run(), shipped)


def _filled(folder: Path, shipped: Path) -> Path:
    for file in shipped.glob("*"):
        if not (target := folder / file.name).exists() or target.stat().st_size < file.stat().st_size:
            write_atomic(target, file.read_bytes())
    return folder


def _writable(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def _for_this_run() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="cinder-kernels-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
