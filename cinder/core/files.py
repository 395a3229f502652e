"""Reading text, and the one way to write a file."""

import os
import secrets
from pathlib import Path

from cinder.core.errors import FileError


def absolute(path: str | os.PathLike[str]) -> Path:
    """An absolute path with no `..`. Links are kept, so that messages show the path the user knows."""
    return Path(os.path.normpath(Path(path).absolute()))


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


def write_atomic(path: Path, data: bytes) -> None:
    """Replaces `path` with `data` or leaves it untouched, whatever happens midway. Makes missing folders."""
    target = path.resolve()
    temporary = target.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        if path.is_char_device() or path.is_fifo():  # /dev/stdout and the like must not be replaced
            path.write_bytes(data)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {display_path(path)}: {error.strerror}") from error
