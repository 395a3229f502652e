"""Tells one version of a plug-in's importer from another."""

import hashlib
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from cinder.assets.importer import MODEL, TEXTURE, Importer
from cinder.core.files import read_bytes
from cinder.manifest.imports import imports_of, with_packages
from cinder.manifest.python_code import ProjectCode

# Taken when an importer is first seen: its files may be edited later, while it goes on running the old code.
_digests: WeakKeyDictionary[Importer, str] = WeakKeyDictionary()


def stamped_importers(name: str, importers: Sequence[Importer], code: ProjectCode) -> dict[Importer, str]:
    """Those of one plug-in. What an importer has cooked is used only while its stamp stays the same."""
    for importer in importers:
        if importer.makes in (MODEL, TEXTURE) and importer not in _digests:
            _digests[importer] = _digest(code, [name, getattr(importer.read, "__module__", None) or ""])
    return {each: " ".join([name, *each.suffixes, str(each.version), _digests.get(each, "")]) for each in importers}


def _digest(code: ProjectCode, modules: list[str]) -> str:
    """Of these modules, and of those of the game and of its plug-ins that they import."""
    waiting = list(dict.fromkeys(package for name in modules if name for package in with_packages(name)))
    digest = hashlib.sha256()
    for name in waiting:
        if path := code.source_of(name):
            digest.update(hashlib.sha256(read_bytes(path)).digest())
            waiting += sorted(imports_of(name, path).difference(waiting))
    return digest.hexdigest()[:16]
