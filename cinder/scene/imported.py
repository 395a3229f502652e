"""Scenes and prefabs from files in other formats, through the importers that make "scene"."""

from collections.abc import Mapping
from pathlib import Path

from cinder.assets.handles import AssetSource
from cinder.assets.importer import SCENE
from cinder.assets.importers import Importers, import_with
from cinder.core.errors import CinderError
from cinder.core.files import read_bytes
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.document import Document


def is_imported_scene(importers: Importers, path: Path) -> bool:
    return (importer := importers.find(path)) is not None and importer.makes == SCENE


def imported_scene(importers: Importers, path: Path) -> Document | None:
    """None if no importer makes a scene of it. Raises `ManifestError`."""
    if (importer := importers.find(path)) is None or importer.makes != SCENE:
        return None
    try:
        made = import_with(importer, AssetSource(path, read_bytes))
    except ManifestError:
        raise
    except CinderError as error:
        raise ManifestError(Diagnostic(Code.UNREADABLE, str(error), Location(path))) from error
    if isinstance(made, Document):  # which knows the lines of its values
        return made
    if not isinstance(made, Mapping):
        message = f"the importer of a scene must return a dictionary, not {type(made).__name__}"
        raise ManifestError(Diagnostic(Code.PLUGIN, message, Location(path)))
    return Document(path, {"kind": "scene"} | DictionaryDocument(path.name, made).data)
