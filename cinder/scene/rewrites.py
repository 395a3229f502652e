"""Migrates scene files on disk, with the very data that migrating them on load gives."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cinder.core.errors import FileError
from cinder.core.files import FileChangedError, display_path, read_bytes, write_atomic
from cinder.manifest.binary import BinaryDocument, decode, encode
from cinder.manifest.columns import columnar
from cinder.manifest.diagnostics import Code, Diagnostic, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import Loader
from cinder.manifest.rewrite import rewritten
from cinder.scene.migrator import Migrator, is_same_data


class Rewrite(NamedTuple):
    path: Path
    old: bytes
    new: bytes
    versions: tuple[int, int]
    uses: frozenset[Path]
    """Its bases and prefabs, and theirs."""


def with_version(document: Document, version: int) -> Document:
    """The file as if it stated this version."""
    data = {"kind": "scene", "version": version} | document.data
    if isinstance(document, BinaryDocument):
        return BinaryDocument(document.path, data, document.entities)
    return document.holding(data)


def rewrite_of(
    document: Document,
    as_read: Document,
    migrator: Migrator,
    *,
    write: Callable[[Document, str, Migrator], str | None] | None = None,
) -> Rewrite | None:
    """None if the file, which must have compiled, is up to date. `as_read` differs if its version was assumed.
    `write` gives the new text of a file that is no scene.

    Raises `ManifestError`, or `FileChangedError` if it is no longer as it was read."""
    if document is as_read and migrator.is_current(document):
        return None
    if not _holds(old := read_bytes(document.path), as_read):
        raise _changed(document.path)
    versions = (int(document.data.get("version", 0)), migrator.scope.migrations.version)
    if write:
        text = write(document, old.decode(), migrator)
        return Rewrite(document.path, old, text.encode(), versions, frozenset()) if text else None
    if not (stages := migrator.stages(document)):
        return None
    if isinstance(document, BinaryDocument):
        data = dict(stages[-1].data)
        entities = columnar(data.pop("entities", {}))
        new = encode(data, entities)
    else:
        new = rewritten(document.path, old.decode(), stages).encode()
    return Rewrite(document.path, old, new, versions, migrator.lineage.used_by(document))


def _holds(content: bytes, document: Document) -> bool:
    if isinstance(document, BinaryDocument):
        return repr(decode(document.path, content).expanded().data) == repr(document.expanded().data)
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n") == document.text


def _changed(path: Path) -> FileChangedError:
    return FileChangedError(f"{display_path(path)} has changed since it was read; run `cinder migrate` again")


def left_behind(scenes: Iterable[Document], rewrites: Sequence[Rewrite], before: Migrator) -> Iterable[Diagnostic]:
    """Faults for those of the other scenes that need what the rewritten files hold now, and would lose it."""
    paths = {each.path.resolve() for each in rewrites}
    for scene in scenes:
        if before.is_current(scene) or scene.path.resolve() in paths:
            continue
        files = sorted(before.lineage.used_by(scene))
        used = [path for path in files if path.resolve() in paths]
        if not used or (meant := before.upgraded(scene)) is None:
            continue
        loader = Loader(Report())
        loader.reach = before.scope.content.reach
        for path in files:
            document = before.lineage.read(path)
            loader.documents[path] = before.upgraded(document) if document and path in used else document
        left = Migrator(before.scope, loader).upgraded(scene)
        if left is None or not is_same_data(left.data, meant.data):
            names = " and ".join(f"`{display_path(path)}`" for path in used)
            message = f"this scene awaits migration too, and needs the old values of {names} for that"
            where = next(iter(loader.report)).location if left is None else scene.locate(("version",))
            yield Diagnostic(Code.MIGRATION, message, where, "migrate it first, or in the same command")


def write_all(rewrites: Sequence[Rewrite]) -> None:
    """Each file goes before those that it uses, whose old values it may need. So the project is right wherever this
    stops. If a file has changed or cannot be written, those before it are put back."""
    for each in rewrites:
        if read_bytes(each.path) != each.old:
            raise _changed(each.path)
    ordered = sorted(rewrites, key=lambda each: -len(each.uses))
    for done, each in enumerate(ordered):
        try:
            write_atomic(each.path, each.new, unchanged_from=each.old)
        except FileError:
            with suppress(FileError):
                for earlier in reversed(ordered[:done]):
                    write_atomic(earlier.path, earlier.old, unchanged_from=earlier.new)
            raise
