"""The temporary files and folders that stand beside an output until it is whole, and removing those that a kill left.

A writer holds a lock on its temporary. The system drops the lock when the process dies, so one with no lock is stale.
"""

import os
import re
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NAME = re.compile(r"\.(?P<locks>cinder-)?[0-9a-f]{12}\.tmp")  # Cinder 0.1 used no prefix, and no lock
_PATIENCE = 600
"""Seconds without a write after which a temporary is stale, where no lock can tell."""
_ENTRIES_PER_WRITE = 64
_writes_until_sweep: dict[Path, int] = {}


@contextmanager
def new_file(folder: Path, *, private: bool) -> Iterator[tuple[Path, BinaryIO]]:
    """An open file, which is removed at the end unless it has been renamed. It may be closed before that."""
    _sweep(folder)
    path, mode = _new_name(folder), 0o600 if private else 0o666
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file, _locked(path):
            yield path, file
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A private folder, which is removed at the end."""
    _sweep(folder)
    (path := _new_name(folder)).mkdir(mode=0o700)
    try:
        with _locked(path):
            yield path
    finally:
        with suppress(OSError):
            _remove_tree(path)


def _new_name(folder: Path) -> Path:
    return folder / f".cinder-{secrets.token_hex(6)}.tmp"


@contextmanager
def _locked(path: Path) -> Iterator[bool | None]:
    """Gives whether the lock was free, or None where there are no locks."""
    if sys.platform == "win32":
        yield None
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        free: bool | None = True
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            free = False if isinstance(error, BlockingIOError) else None
        yield free
    finally:
        os.close(descriptor)


def _sweep(folder: Path) -> None:
    """A large folder is listed at the first write and then seldom, so that a write's cost does not grow with it."""
    if waiting := _writes_until_sweep.pop(folder, 0):
        _writes_until_sweep[folder] = waiting - 1
        return
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
        if waiting := len(names) // _ENTRIES_PER_WRITE:
            _writes_until_sweep[folder] = waiting
        for match in filter(None, map(_NAME.fullmatch, names)):
            with suppress(OSError):
                _remove_if_stale(folder / match[0], locks=bool(match["locks"]))


def _remove_if_stale(path: Path, *, locks: bool) -> None:
    status = path.lstat()
    is_folder = locks and stat.S_ISDIR(status.st_mode)
    if not (is_folder or stat.S_ISREG(status.st_mode)):
        return
    is_old = time.time() - status.st_mtime > _PATIENCE
    has_content = any(path.iterdir()) if is_folder else status.st_size > 0  # a writer locks it before it fills it
    if not (is_old or (locks and has_content)):
        return
    with _locked(path) as free:
        is_stale = is_old if free is None else free
    if is_stale and is_folder:
        _remove_tree(path)
    elif is_stale:
        path.unlink()


def _remove_tree(path: Path) -> None:
    for folder, _, _ in os.walk(path):
        Path(folder).chmod(0o700)  # a read-only one cannot be emptied
    shutil.rmtree(path)
