"""Finds the manifests among the files and folders that a command is given."""

import re
from collections.abc import Sequence
from pathlib import Path

from cinder.core.content_files import content_files
from cinder.core.errors import FileError
from cinder.core.files import absolute, read_bytes
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.document import MAX_BYTES, Document
from cinder.manifest.loader import BINARY, SUFFIXES, Loader, read_document
from cinder.manifest.paths import BUILTIN_PREFIX
from cinder.project.origin import PathLike, existing

_KIND_KEY = re.compile(r"""(?:^|[\n{,])[ \t]*["']?kind["']?[ \t]*[=:]""")


def find_manifests(
    paths: Sequence[PathLike], project: PathLike | None, loader: Loader
) -> tuple[Path | None, dict[Path, str | None], set[Path]]:
    """The project's file, each manifest with its kind, and the files in folders that have no `kind`."""
    named = None if project is None else existing(project, loader.report)
    manifests: dict[Path, None] = {}
    others: set[Path] = set()
    for given in paths if project is None or named else ():
        if Path(given).is_dir():
            for path in content_files(absolute(given), (*SUFFIXES, BINARY)):
                if has_kind(path, loader):
                    manifests[path] = None
                else:
                    others.add(path)
        elif file := existing(given, loader.report):
            manifests[file] = None
    return named, {path: kind_written(loader.read(path)) for path in manifests}, others


def kind_written(document: Document | None) -> str | None:
    """Only the file's project can say whether there is such a kind."""
    kind = document.data.get("kind") if document and isinstance(document.data, dict) else None
    return kind.removeprefix(BUILTIN_PREFIX) if isinstance(kind, str) else None


def has_kind(path: Path, loader: Loader) -> bool:
    if path.stem == "cinder" or path.suffix.lower() == BINARY:
        return True
    try:
        document = read_document(path, report := Report())
    except ManifestError:
        return _was_a_manifest(path)
    if isinstance(document.data, dict) and "kind" in document.data:
        loader.documents[path] = document
        loader.report.add(*report)
        return True
    return False


def _was_a_manifest(path: Path) -> bool:
    """For a file that cannot be parsed. Its fault is reported unless it is plainly another program's."""
    try:
        if path.stat().st_size > MAX_BYTES:
            return True
        return bool(_KIND_KEY.search(read_bytes(path).decode("ascii", "ignore").replace("\0", "")))
    except (OSError, FileError):
        return True
