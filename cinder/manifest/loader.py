"""From a path to a checked manifest: read, follow `extends`, merge, check the schema."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile
from pathlib import Path

from cinder.core.errors import FileError, suggest
from cinder.core.files import display_path, read_bytes, read_text
from cinder.manifest.bases import extended, with_bases
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import ENGINE_SCOPE, MAX_BYTES, MAX_DEPTH, SCENE_FORMAT, Document
from cinder.manifest.dotted_keys import with_dotted_keys
from cinder.manifest.kinds import Kinds, KnownKind
from cinder.manifest.manifest import Bounds, Manifest, as_list
from cinder.manifest.paths import BUILTIN_FOLDER, Folders
from cinder.manifest.schema import check_schema, describe
from cinder.manifest.toml_reader import parse_toml

FORMAT = 1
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

    is_validating = False

    def __init__(self, report: Report) -> None:
        self.report = report
        self.documents: dict[Path, Document | None] = {}
        self.used: set[Path] = set()
        """The files that were loaded as manifests, or as their bases."""
        self.named: set[Path] = set()
        """The files that paths in manifests have led to."""
        self.reach: Bounds | None = None
        """Bounds the files that a save can name."""
        self.convert: Callable[[Path], Document | None] = lambda path: None
        """Makes a scene of a file in another format, if a plug-in reads that. It raises `ManifestError`."""

    def reporting_to(self, report: Report) -> "Loader":
        """A loader that shares this one's files."""
        loader = Loader(report)
        loader.documents, loader.named = self.documents, self.named
        loader.reach, loader.convert = self.reach, self.convert
        return loader

    def read(self, path: Path) -> Document | None:
        if path not in self.documents:
            try:
                converted = None if path.suffix.lower() in (*SUFFIXES, BINARY) else self.convert(path)
                self.documents[path] = converted or read_document(path, self.report)
            except ManifestError as error:
                self.documents[path] = None
                self.report.add(*error.diagnostics)
        return self.documents[path]

    def kind_of(self, document: Document, kinds: Kinds) -> KnownKind | None:
        """The file's kind, where nothing says what the file is for. None after reporting why it has none."""
        if (name := self._kind_written(document, kinds)) is None:
            return None
        if (found := kinds.written(name)) is None and kinds.complete:
            self._unknown(document, name, kinds)
        return found if found and self._is_readable(document, found.name, found.scope) else None

    def _kind_written(self, document: Document, kinds: Kinds) -> str | None:
        if isinstance(document.data, dict) and "kind" in document.data:
            return str(document.data["kind"])[:80]
        message = "the file has no `kind`" if document.data else "the file is empty, so it has no `kind`"
        hint = "a manifest starts with its kind" + ": " * bool(kinds.known) + ", ".join(kinds.names)
        self.report.add(Diagnostic(Code.KIND, message, document.at(0), hint))
        return None

    def _unknown(self, document: Document, name: str, kinds: Kinds) -> None:
        if self._is_readable(document, "scene", ENGINE_SCOPE):  # a newer engine may have the kind
            hint = suggest(name, kinds.names)
            hint += "" if hint.endswith("?") else "; a plug-in's kind needs that plug-in in the project's `plugins`"
            self.report.add(Diagnostic(Code.KIND, f"unknown kind `{name}`", document.locate(("kind",)), hint))

    def _is_readable(self, document: Document, kind: str, scope: str) -> bool:
        """The formats of a listed plug-in's kind are its schema's to say."""
        version, newest = document.data.get("format", FORMAT), SCENE_FORMAT if kind == "scene" else FORMAT
        if is_newer := scope == ENGINE_SCOPE and isinstance(version, int | float) and version > newest:
            message = f"the file has format {version}, and this engine reads formats up to {newest}"
            self.report.add(Diagnostic(Code.NEWER, message, document.locate(("format",)), "upgrade Cinder"))
        return not is_newer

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
        document = self.read_as(source, kind, folders.kinds)
        if document is None:
            return None
        lacking: list[Document] = []
        layers = with_bases(document, lambda chain: self._bases_of(chain, kind, folders, lacking))
        for layer in layers:
            layer.scope = layer.scope or folders.plugin_of(layer.path)
        from_engine = list(dropwhile(lambda layer: layer.scope != ENGINE_SCOPE, layers))
        after = list(dropwhile(lambda layer: layer.scope == ENGINE_SCOPE, from_engine))
        at = len(layers) - len(after) if from_engine else 0
        layers[at:at] = [each for each in fragments if from_engine or each.scope != ENGINE_SCOPE]
        self.used.update(layer.path for layer in layers)
        prepared = [ready for layer in layers if (ready := prepare(layer))]
        if len(prepared) < len(layers):
            return None
        manifest = Manifest([*prepared, *overrides], self.report, folders, named=self.named, reach=self.reach)
        manifest.complete = not lacking
        manifest.data["kind"] = kind.rpartition(":")[2]
        check_schema(manifest, kind)
        return manifest

    def read_as(self, source: Path | Document, kind: str, kinds: Kinds) -> Document | None:
        """Here the use says what is meant by a `kind` that two plug-ins have."""
        document = self.read(source) if isinstance(source, Path) else source
        if document is None or (name := self._kind_written(document, kinds)) is None:
            return None
        needed = kinds.needed(kind) or KnownKind(name=kind, schema={})
        if name in (needed.name, needed.full_name):
            self.report.add(*needed.faults)
            if document.dotted and not needed.faults:
                try:
                    document = with_dotted_keys(document, needed.schema, self.report, is_engines=False)
                except ManifestError as error:
                    self.report.add(*error.diagnostics)
                    return None
            return document if not needed.faults and self._is_readable(document, needed.name, needed.scope) else None
        if kinds.known and kinds.written(name) is None:
            self._unknown(document, name, kinds)
        else:
            wanted = needed.full_name if name.rpartition(":")[2] == needed.name else needed.name
            message = f"this is a manifest of kind `{name}`, used where kind `{wanted}` is needed"
            self.report.add(Diagnostic(Code.KIND, message, document.locate(("kind",))))
        return None

    def _bases_of(
        self, chain: Sequence[Document], kind: str, folders: Folders, lacking: list[Document]
    ) -> Iterator[Document]:
        """Those of the last in the chain, which is added to `lacking` if one of them cannot be had."""
        document, links = chain[-1], [layer.path for layer in chain]
        derived = Manifest([document], self.report, folders, reach=self.reach)
        unfit = [item for item in as_list(document.data.get("extends", [])) if not isinstance(item, str)]
        if unfit and len(chain) > 1:  # the schema sees only the first file's
            derived.fault(Code.TYPE, ("extends",), f"`extends` takes paths, not {describe(unfit[0])}")
        for keys, text in extended(document):
            path = derived.file(keys, text)
            if path in links:
                cycle = " -> ".join(display_path(link) for link in [*links[links.index(path) :], path])
                derived.fault(Code.CYCLE, keys, f"`extends` forms a cycle: {cycle}")
            elif len(chain) > MAX_DEPTH:
                derived.fault(Code.LIMIT, keys, f"`extends` goes past the limit of {MAX_DEPTH} levels")
            elif path is not None and (base := self.read_as(path, kind, folders.kinds)):
                yield base
                continue
            lacking.append(document)
