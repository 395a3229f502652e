"""Finds the entries, in a scene's bases and prefabs, from which one of its entries inherits."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cinder.manifest.bases import extended, with_bases
from cinder.manifest.binary import BinaryDocument
from cinder.manifest.document import MAX_DEPTH, Document, Keys
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import Folders, MissingFile
from cinder.scene.entries import splits, without_indices


def table_at(data: Any, keys: Keys) -> dict[str, Any]:
    """Empty where there is no table."""
    for key in keys:
        if isinstance(data, list) and isinstance(key, int):
            data = data[key] if key < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


class Lineage:
    """It reads files that have not been checked, and passes over whatever makes no sense."""

    def __init__(self, loader: Loader, folders: Folders) -> None:
        self._loader = loader
        self._folders = folders
        self.expanded = cache(self._expanded)
        self.named = cache(self._find)
        self._root_of = cache(self._find_root)

    def sources(self, document: Document, keys: Keys, outer: tuple[Path, ...] = ()) -> Iterator[tuple[Document, Keys]]:
        """The files and keys that give values to ("entities", NAME) or ("resources",), the overriding ones first."""
        if document.path in outer or len(outer) > MAX_DEPTH:
            return
        layers = self.layers(document)
        if keys[0] == "resources":
            yield from ((layer, keys) for layer in layers)
            return
        name = str(keys[1])
        yield from self._entries(layers, name)
        for owner, part in [(name, None), *splits(name)]:
            given = ((layer, layer.value_at(at).get("prefab")) for layer, at in self._entries(layers, owner))
            prefab = next((self.named(layer, text) for layer, text in given if isinstance(text, str)), None)
            if prefab is not None:
                root = self._root_of(prefab)
                for inner in [root] if part is None else [part, f"{root}/{part}"]:
                    yield from self.sources(prefab, ("entities", inner), (*outer, document.path))

    def _entries(self, layers: list[Document], name: str) -> Iterator[tuple[Document, Keys]]:
        for spelling in dict.fromkeys([name, without_indices(name)]):
            for layer in layers:
                if isinstance(table_at(layer.data, ("entities",)).get(spelling), dict):
                    yield layer, ("entities", spelling)

    def layers(self, document: Document) -> list[Document]:
        """The file, and then its bases, the overriding ones first."""

        def bases_of(chain: Sequence[Document]) -> list[Document]:
            named = [self.named(chain[-1], text) for _, text in extended(chain[-1]) if len(chain) <= MAX_DEPTH]
            return [base for base in named if base and base not in chain]

        return with_bases(self.expanded(document), bases_of)[::-1]

    def used_by(self, document: Document) -> frozenset[Path]:
        """Its bases and prefabs, and theirs."""
        found: set[Path] = set()
        waiting = [self.expanded(document)]
        for each in waiting:
            entries = table_at(each.data, ("entities",)).values()
            texts: list[Any] = [text for _, text in extended(each)]
            texts += [entry.get("prefab") for entry in entries if isinstance(entry, dict)]
            for text in {text for text in texts if isinstance(text, str)}:
                if (used := self.named(each, text)) and used.path not in found:
                    found.add(used.path)
                    waiting.append(used)
        return frozenset(found)

    def read(self, path: Path) -> Document | None:
        document = self._loader.read(path)
        return self.expanded(document) if document and isinstance(document.data, dict) else None

    def _expanded(self, document: Document) -> Document:
        return document.expanded() if isinstance(document, BinaryDocument) else document

    def _find(self, holder: Document, text: str) -> Document | None:
        manifest = Manifest([holder], self._loader.report, self._folders, reach=self._loader.reach)
        try:
            return self.read(manifest.find((), text))
        except MissingFile:
            return None

    def _find_root(self, prefab: Document) -> str:
        parents: dict[str, Any] = {}
        for layer in self.layers(prefab):
            for name in table_at(layer.data, ("entities",)):
                if parents.get(name) is None:
                    parents[name] = table_at(layer.data, ("entities", name)).get("parent")
        return min((name for name, parent in parents.items() if not parent), key=lambda n: n.count("/"), default="")
