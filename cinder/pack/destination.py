"""Where a pack goes: a folder or an archive, which is replaced whole, and only if it is an untouched earlier pack."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cinder.core import temporaries
from cinder.core.errors import FileError
from cinder.core.files import display_path, open_atomic
from cinder.pack import inventory
from cinder.pack.description import PackError

ARCHIVES = {".zip": "zip", ".tar.gz": "gz", ".tgz": "gz", ".tar.xz": "xz"}


def _archive_format(path: Path) -> str | None:
    return next((format for suffix, format in ARCHIVES.items() if path.name.lower().endswith(suffix)), None)


def check_replaceable(path: Path, inputs: Iterable[Path] = ()) -> None:
    real = path.resolve()
    try:
        reason = _why_not(real, _archive_format(path), inputs) if real.exists() else ""
    except inventory.UNREADABLE:
        reason = inventory.NOT_A_PACK
    if reason:
        raise PackError(f"{display_path(path)} is left as it is, since {reason}; remove it, or choose another --output")


def _why_not(path: Path, format: str | None, inputs: Iterable[Path]) -> str:
    if Path.cwd().is_relative_to(path):
        return "it holds the working directory"
    if own := next((file for file in inputs if file.resolve().is_relative_to(path)), None):
        return f"{display_path(own)} is one of the game's files"
    if format:
        return inventory.changes_in_zip(path) if format == "zip" else inventory.changes_in_tar(path)
    return inventory.changes_in_folder(path) if any(path.iterdir()) else ""


@contextmanager
def replacing(given: Path, name: str, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Gives an empty folder to fill. `name` is what an archive unpacks to. After a failure nothing has changed."""
    check_replaceable(given, inputs)
    path = given.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporaries.new_folder(path.parent) as temporary:
            (new := temporary / "new" / name).mkdir(parents=True)
            yield new
            inventory.write(new)
            if format := _archive_format(given):
                with open_atomic(path) as file:
                    _write_archive(new, file, format)
                    check_replaceable(given)
            else:
                check_replaceable(given)
                _swap(new, path, temporary / "old")
    except OSError as error:
        raise FileError(f"cannot write {display_path(given)}: {error}") from error


def _write_archive(folder: Path, file: BinaryIO, format: str) -> None:
    if format == "zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=9, strict_timestamps=False) as archive:
            for path in [folder, *sorted(folder.rglob("*"))]:
                archive.write(path, path.relative_to(folder.parent))
    else:
        with tarfile.open(f"{folder.name}.tar", "w:gz" if format == "gz" else "w:xz", file) as tar:
            tar.add(folder, folder.name, filter=_without_owner)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _swap(new: Path, path: Path, aside: Path) -> None:
    """No system renames over a folder that has files in it."""
    try:
        if path.exists():
            shutil.copymode(path, new)
            path.rename(aside)
        new.rename(path)
    except BaseException:
        if aside.exists() and not path.exists():
            aside.rename(path)
        raise
