"""Tells a save, which the next save may replace, from a scene that somebody made."""

from pathlib import Path

from cinder.core.outputs import OutputKind, first_bytes
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.loader import BINARY, read_document


def is_save(path: Path) -> bool:
    if path.suffix.lower() == BINARY and b'"snapshot":true' in first_bytes(path, 256):  # also when it is damaged
        return True
    try:
        data = read_document(path, Report()).data
    except ManifestError:
        return False
    return isinstance(data, dict) and data.get("kind") == "scene" and data.get("snapshot") is True


SAVE = OutputKind("a save (a scene with `snapshot = true`)", is_save)
