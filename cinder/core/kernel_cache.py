"""Where compiled kernels are kept. numba cannot start without a folder that it may write to."""

import atexit
import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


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
    folder = Path(tempfile.mkdtemp(prefix="cinder-kernels-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _writable(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
