"""The rule for outputs: one replaces only an earlier output of its kind, and never an input."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from cinder.core.errors import FileError
from cinder.core.files import display_path


class OutputKind(NamedTuple):
    name: str
    """As in "it is not a recording"."""
    recognises: Callable[[Path], bool]
    """Whether a file that exists, and is not empty, is an output of this kind."""


def check_output(path: Path, kind: OutputKind, *, inputs: Iterable[Path] = ()) -> None:
    """Raises `FileError` if writing `path` would lose more than an earlier output. A pipe may be written."""
    refusal = f"cannot write {display_path(path)}"
    path = Path(os.path.realpath(path))  # as the write will, though a folder on the way may be missing
    try:
        if path.is_dir():
            raise FileError(f"{refusal}: it is a folder")
        if not path.is_file():
            return
        if any(same_file(path, each) for each in inputs):
            raise FileError(f"{refusal}: it is one of the files being read; choose another name")
        if path.stat().st_size and not kind.recognises(path):
            raise FileError(f"{refusal}: the file there is not {kind.name}; choose another name, or remove it")
    except OSError as error:
        raise FileError(f"{refusal}: {error.strerror}") from error


def same_file(first: Path, second: Path) -> bool:
    """Through links, `..` and any other spelling. Neither need exist."""
    try:
        return first.samefile(second)
    except OSError:
        return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def first_bytes(path: Path, count: int = 4096) -> bytes:
    with path.open("rb") as file:
        return file.read(count)
