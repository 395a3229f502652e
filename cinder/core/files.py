"""Reading text, and the one way to write a file."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cinder.core import temporaries
from cinder.core.errors import FileError


class FileChangedError(FileError):
    """A file was changed or removed after it was read, so it was not replaced."""


def absolute(path: str | os.PathLike[str]) -> Path:
    """An absolute path with no `..`. Links are kept, so that messages show the path the user knows."""
    return Path(os.path.normpath(Path(path).absolute()))


def real_path(path: str | os.PathLike[str]) -> Path:
    """The path with its links followed. Two paths name the same file if these are equal."""
    return Path(os.path.realpath(path))


def forward_slashes(text: str) -> str:
    """A path from content, which may have been written on Windows."""
    return text.replace("\\", "/")


def display_path(path: Path) -> str:
    """The path as a user would type it: relative to the working directory, if that is shorter."""
    if not path.is_absolute() or path.anchor != Path.cwd().anchor:
        return str(path)
    return min(os.path.relpath(path), str(path), key=len)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FileError(f"cannot read {display_path(path)}: {error.strerror}") from error


def read_text(path: Path) -> str:
    """UTF-8 text without a BOM, with `\\n` line ends."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(
            f"{display_path(path)} is not UTF-8 text (byte 0x{error.object[error.start]:02x} on line {line}); "
            "save it as UTF-8, not as UTF-16 or a legacy code page"
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomic(path: Path, data: bytes, *, unchanged_from: bytes | None = None) -> None:
    """Replaces `path` with `data` or leaves it untouched, whatever happens midway. Makes missing folders.

    The file keeps its mode and owner. With `unchanged_from`, raises `FileChangedError` unless it holds those bytes.
    """
    with open_atomic(path, unchanged_from=unchanged_from) as file:
        file.write(data)


def copy_atomic(source: Path, target: Path) -> None:
    """As `write_atomic`, with the source's mode and times, so that a private file's copy is private."""
    data = read_bytes(source)
    with open_atomic(target, like=source) as file:
        file.write(data)
    with suppress(OSError):
        status = source.stat()
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


@contextmanager
def open_atomic(path: Path, *, unchanged_from: bytes | None = None, like: Path | None = None) -> Iterator[BinaryIO]:
    """`write_atomic` for data that comes in pieces. The file gets the mode of `like`, if that is given."""
    try:
        if path.is_char_device() or path.is_fifo():  # /dev/stdout and the like must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = real_path(path)
        model = like or target
        status = _status(model)
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporaries.new_file(target.parent, private=status is not None) as (temporary, file):
            with file:
                yield file
                file.flush()
                if status is not None:
                    _copy_permissions(model, status, temporary)
                os.fsync(file.fileno())
            if unchanged_from is not None and not (target.is_file() and target.read_bytes() == unchanged_from):
                raise FileChangedError(f"{display_path(path)} has changed since it was read, so it was left as it is")
            temporary.replace(target)
    except OSError as error:
        raise FileError(f"cannot write {display_path(path)}: {error.strerror}") from error


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _copy_permissions(model: Path, status: os.stat_result, path: Path) -> None:
    """As far as the user and the file system allow. What they refuse leaves the file more private, and never less."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(OSError):
        if path.stat().st_gid == status.st_gid:
            shutil.copystat(model, path)  # with its access control list
            os.utime(path)
        else:  # another group gets only what everybody has
            mode = stat.S_IMODE(status.st_mode)
            path.chmod(mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3)
