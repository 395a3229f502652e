"""Migrates scene files on disk, with the very data that migrating them on load gives."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cinder.core.errors import FileError
from cinder.core.files import read_bytes, write_atomic
from cinder.manifest.binary import BinaryDocument, encode
from cinder.manifest.columns import columnar
from cinder.manifest.document import Document
from cinder.manifest.rewrite import rewritten
from cinder.scene.migrator import Migrator


class Rewrite(NamedTuple):
    path: Path
    old: bytes
    new: bytes
    versions: tuple[int, int]


def rewrite_of(document: Document, migrator: Migrator) -> Rewrite | None:
    """None if the file, which must have compiled, is up to date. Raises `ManifestError`."""
    if migrator.is_current(document) or not (stages := migrator.stages(document)):
        return None
    old, data = read_bytes(document.path), dict(stages[-1].data)
    if isinstance(document, BinaryDocument):
        entities = columnar(data.pop("entities", {}))
        new = encode(data, entities)
    else:
        new = rewritten(document.path, old.decode(), stages).encode()
    return Rewrite(document.path, old, new, (int(document.data.get("version", 0)), data["version"]))


def write_all(rewrites: Sequence[Rewrite]) -> None:
    """If a file cannot be written, those before it are put back. Each has its version, so any mixture still loads."""
    for done, each in enumerate(rewrites):
        try:
            write_atomic(each.path, each.new)
        except FileError:
            for earlier in rewrites[:done]:
                with suppress(FileError):
                    write_atomic(earlier.path, earlier.old)
            raise
