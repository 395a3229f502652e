"""The parts of the schedule and of the pipeline that plug-ins bring."""

from collections.abc import Iterator
from pathlib import Path

from cinder.manifest.diagnostics import Code, Diagnostic
from cinder.manifest.document import ENGINE_SCOPE, Document
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import MissingFile
from cinder.project.plugins import Plugins, builtin_folder


def fragments_of(kind: str, plugins: Plugins, project: Manifest, loader: Loader) -> list[Document]:
    """In the plug-ins' order. A built-in one's is read as data, so that the plan is whole before it is imported."""
    found = []
    for name, scope, path in _files(kind, plugins, project):
        if (document := loader.read_as(path, kind, project.folders.kinds)) is None:
            continue
        if "extends" in document.data:
            where, hint = document.locate(("extends",), at_key=True), f"it is merged into the project's {kind}"
            loader.report.add(Diagnostic(Code.CONFLICT, f"a plug-in's {kind} cannot have `extends`", where, hint))
        else:
            document.scope, document.plugin = scope, name
            found.append(document)
    return found


def _files(kind: str, plugins: Plugins, project: Manifest) -> Iterator[tuple[str, str, Path]]:
    for name, entry in plugins.builtin.items():
        if (path := builtin_folder(entry) / f"{kind}.toml").is_file():
            yield name, ENGINE_SCOPE, path
    for each in plugins:
        if each.scope != ENGINE_SCOPE and (text := getattr(each.plugin, kind)):
            try:
                yield each.name, each.scope, project.folders.find(text, each.folder)
            except MissingFile as missing:
                project.fault(Code.MISSING_FILE, each.keys, f"in plug-in `{each.name}`, {missing}", missing.hint)
