"""From a path to a checked manifest: read, follow `extends`, merge, check the schema."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cinder.core.errors import FileError, suggest
from cinder.core.files import display_path, read_bytes, read_text
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import ENGINE_SCOPE, MAX_BYTES, MAX_DEPTH, Document
from cinder.manifest.manifest import Bounds, Manifest
from cinder.manifest.paths import BUILTIN_FOLDER, Folders
from cinder.manifest.schema import KINDS, check_schema
from cinder.manifest.toml_reader import parse_toml

FORMAT = 1
SCENE_FORMAT = 3
"""2 adds `run` and 3 adds `scopes`, which only a save has."""
SUFFIXES = (".toml", ".yaml", ".yml")
BINARY = ".cscene"

Prepare = Callable[[Document], Document | None]
"""Changes each file of a manifest before they are merged. None means that it reported why it could not."""


def read_document(path: Path, report: Report) -> Document:
    """Parses a TOML, YAML or binary file. Raises `ManifestError` if that cannot be done."""
    try:
        if path.suffix.lower() == BINARY:
            from cinder.manifest.binary import decode

            return decode(path, read_bytes(path))
        if path.suffix.lower() not in SUFFIXES:
            raise FileError(f"a manifest's name ends in .toml, .yaml or .yml, but this is `{path.name}`")
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            message = f"the file is larger than the limit of {MAX_BYTES >> 20} MB"
            raise ManifestError(Diagnostic(Code.LIMIT, message, Location(path)))
        text = read_text(path)
    except FileError as error:
        raise ManifestError(Diagnostic(Code.UNREADABLE, str(error), Location(path))) from error
    if path.suffix.lower() == ".toml":
        document = parse_toml(path, text)
        document.scope = ENGINE_SCOPE if path.is_relative_to(BUILTIN_FOLDER) else ""
        return document
    from cinder.manifest.yaml_reader import parse_yaml  # ruamel is slow to import

    return parse_yaml(path, text, report)


class Loader:
    """Reads each file once. `documents` holds every file that was asked for, with None where it did not parse."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.documents: dict[Path, Document | None] = {}
        self.used: set[Path] = set()
        """The files that were loaded as manifests, or as their bases."""
        self.named: set[Path] = set()
        """The files that paths in manifests have led to."""
        self.reach: Bounds | None = None
        """Bounds the files that a save can name."""

    def reporting_to(self, report: Report) -> "Loader":
        """A loader that shares this one's files."""
        loader = Loader(report)
        loader.documents, loader.named = self.documents, self.named
        loader.reach = self.reach
        return loader

    def read(self, path: Path) -> Document | None:
        if path not in self.documents:
            try:
                self.documents[path] = read_document(path, self.report)
            except ManifestError as error:
                self.documents[path] = None
                self.report.add(*error.diagnostics)
        return self.documents[path]

    def kind_of(self, document: Document) -> str | None:
        """The file's kind, or None after reporting why it has none."""
        if not isinstance(document.data, dict) or "kind" not in document.data:
            message = "the file has no `kind`" if document.data else "the file is empty, so it has no `kind`"
            hint = "a manifest starts with its kind: " + ", ".join(KINDS)
            self.report.add(Diagnostic(Code.KIND, message, document.at(0), hint))
            return None
        kind, version = document.data["kind"], document.data.get("format", FORMAT)
        newest = FORMAT if kind in KINDS and kind != "scene" else SCENE_FORMAT
        if isinstance(version, int | float) and version > newest:
            message = f"the file has format {version}, and this engine reads formats up to {newest}"
            self.report.add(Diagnostic(Code.NEWER, message, document.locate(("format",)), "upgrade Cinder"))
            return None
        if kind not in KINDS:
            name = str(kind)[:80]
            where = document.locate(("kind",))
            self.report.add(Diagnostic(Code.KIND, f"unknown kind `{name}`", where, suggest(name, KINDS)))
            return None
        return str(kind)

    def load(
        self,
        source: Path | Document,
        kind: str,
        folders: Folders,
        overrides: Sequence[Document] = (),
        prepare: Prepare = lambda document: document,
        fragments: Sequence[Document] = (),
    ) -> Manifest | None:
        """The manifest with every value that breaks the schema reported and left out, or None if it is unusable.

        Plug-ins' `fragments` go over the engine's layers, and under the project's. The engine's own fragments are
        parts of its manifests, so they are left out where the project extends none of those.
        """
        document = self.read_as(source, kind)
        if document is None:
            return None
        layers, complete = [document], True
        while isinstance(layers[0].data.get("extends"), str):
            base = self._base_of(layers, kind, folders)
            if base is None:
                complete = False
                break
            layers.insert(0, base)
        for layer in layers:
            layer.scope = layer.scope or folders.plugin_of(layer.path)
        engines = sum(layer.scope == ENGINE_SCOPE for layer in layers)
        layers[engines:engines] = [each for each in fragments if engines or each.scope != ENGINE_SCOPE]
        self.used.update(layer.path for layer in layers)
        prepared = [ready for layer in layers if (ready := prepare(layer))]
        if len(prepared) < len(layers):
            return None
        manifest = Manifest([*prepared, *overrides], self.report, folders, named=self.named, reach=self.reach)
        manifest.complete = complete
        check_schema(manifest, kind)
        return manifest

    def read_as(self, source: Path | Document, kind: str) -> Document | None:
        document = self.read(source) if isinstance(source, Path) else source
        found = self.kind_of(document) if document else None
        if document and found not in (None, kind):
            message = f"this is a manifest of kind `{found}`, used where kind `{kind}` is needed"
            self.report.add(Diagnostic(Code.KIND, message, document.locate(("kind",))))
        return document if found == kind else None

    def _base_of(self, layers: list[Document], kind: str, folders: Folders) -> Document | None:
        derived = Manifest(layers[:1], self.report, folders, reach=self.reach)
        path = derived.file(("extends",), derived.data["extends"])
        chain = [layer.path for layer in reversed(layers)]
        if path in chain:
            cycle = " -> ".join(display_path(link) for link in [*chain[chain.index(path) :], path])
            derived.fault(Code.CYCLE, ("extends",), f"`extends` forms a cycle: {cycle}")
        elif len(layers) > MAX_DEPTH:
            derived.fault(Code.LIMIT, ("extends",), f"`extends` goes past the limit of {MAX_DEPTH} levels")
        elif path is not None:
            return self.read_as(path, kind)
        return None
