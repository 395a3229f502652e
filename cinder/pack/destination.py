"""Where a pack goes: a folder or an archive, which is replaced whole, and only if it is an earlier pack."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cinder.app.content_files import PACK_DESCRIPTION
from cinder.core.errors import CinderError, FileError
from cinder.core.files import display_path
from cinder.pack.description import FOLDERS, PackError, read_description

ARCHIVES = {".zip": "zip", ".tar.gz": "gztar", ".tgz": "gztar", ".tar.xz": "xztar"}


def _archive_format(path: Path) -> str | None:
    return next((format for suffix, format in ARCHIVES.items() if path.name.lower().endswith(suffix)), None)


def check_replaceable(path: Path) -> None:
    try:
        reason = _why_not(path) if path.exists() else ""
    except (CinderError, OSError, EOFError, zipfile.BadZipFile, tarfile.TarError):
        reason = "it is not a pack"
    if reason:
        raise PackError(f"{display_path(path)} is left as it is, since {reason}; remove it, or choose another --output")


def _why_not(path: Path) -> str:
    if format := _archive_format(path):
        with zipfile.ZipFile(path) if format == "zip" else tarfile.open(path) as archive:
            names = archive.namelist() if isinstance(archive, zipfile.ZipFile) else archive.getnames()
        parts = [name.split("/") for name in names]
        is_pack = len({each[0] for each in parts}) == 1 and [PACK_DESCRIPTION] in (each[1:] for each in parts)
        return "" if is_pack else "it is not a pack"
    if Path.cwd().is_relative_to(path.resolve()):
        return "it holds the working directory"
    present = {entry.name for entry in path.iterdir()}
    if foreign := present and present - {*FOLDERS, PACK_DESCRIPTION, read_description(path).program, ".DS_Store"}:
        return f"`{min(foreign)}` has been added to it"
    return ""


@contextmanager
def replacing(given: Path, name: str) -> Iterator[Path]:
    """Gives an empty folder to fill. `name` is what an archive unpacks to. After a failure nothing has changed."""
    check_replaceable(given)
    path = given.resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".packing-", dir=path.parent) as temporary:
            (new := Path(temporary, "new", name)).mkdir(parents=True)
            yield new
            check_replaceable(given)
            if format := _archive_format(given):
                Path(shutil.make_archive(str(Path(temporary, "archive")), format, new.parent, name)).replace(path)
            else:
                _swap(new, path, Path(temporary, "old"))
    except OSError as error:
        raise FileError(f"cannot write {display_path(given)}: {error}") from error


def _swap(new: Path, path: Path, aside: Path) -> None:
    """No system renames over a folder that has files in it."""
    try:
        if path.exists():
            path.rename(aside)
        new.rename(path)
    except BaseException:
        if aside.exists() and not path.exists():
            aside.rename(path)
        raise
