"""Faults in what a plug-in declares, and clashes between two plug-ins."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from inspect import isclass
from typing import Any

from cinder.assets.handles import AssetType
from cinder.assets.importer import Importer
from cinder.core.subsystems import Subsystem
from cinder.ecs.component import Record
from cinder.ecs.fields import Asset
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Keys
from cinder.manifest.loader import BINARY, SUFFIXES
from cinder.manifest.manifest import Manifest
from cinder.project.panel import Panel, fault_in_panel
from cinder.project.plugin import ManifestKind, Plugin
from cinder.project.previews import Icon
from cinder.render.extract.extractor import Extractor, fault_in_extractor
from cinder.render.pass_types import PassType, fault_in_pass_type

_ITEMS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "requires": (lambda item: isinstance(item, str), "the name of a plug-in"),
    "components": (
        lambda item: isclass(item) and (issubclass(item, Record) or is_dataclass(item)),
        "a subclass of cinder.Component, Resource or Event",
    ),
    "pass_types": (lambda item: isinstance(item, PassType), "a cinder.PassType"),
    "extractors": (lambda item: isclass(item) and issubclass(item, Extractor), "a subclass of cinder.Extractor"),
    "subsystems": (
        lambda item: isclass(item) and issubclass(item, Subsystem) and bool(item.id),
        "a subclass of cinder.Subsystem with an `id`",
    ),
    "kinds": (lambda item: isinstance(item, ManifestKind), "a cinder.ManifestKind"),
    "panels": (lambda item: isclass(item) and issubclass(item, Panel), "a subclass of cinder.Panel"),
    "importers": (lambda item: isinstance(item, Importer), "a cinder.Importer"),
    "kernels": (lambda item: isinstance(item, str), "the name of a module"),
}
"""For each list of a `Plugin`, the test of an item and what it should be."""


def fault_in(plugin: Plugin) -> str:
    """What is wrong with its declaration, or ""."""
    for name in (each.name for each in fields(plugin) if each.default == ()):
        items, (fits, wanted) = getattr(plugin, name), _ITEMS[name]
        if not isinstance(items, list | tuple):
            return f"`{name}` must be a list, not {items!r}"
        for item in items:
            if not fits(item):
                return f"`{name}` has {item!r}, which is not {wanted}"
    if fault := _fault_in_drawing(plugin):
        return fault
    for name in ("schedule", "pipeline", "project_schema"):
        if not isinstance(getattr(plugin, name), str | None):
            return f"`{name}` must be the name of a file, not {getattr(plugin, name)!r}"
    for name in ("compile", "pack", "check_entity", "check_scene", "replay_notes"):
        if not (getattr(plugin, name) is None or callable(getattr(plugin, name))):
            return f"`{name}` must be a function, not {getattr(plugin, name)!r}"
    for number, panel in enumerate(plugin.panels):
        if fault := fault_in_panel(panel):
            return f"the panel `{panel.__name__}` {fault}"
        if any(other.name == panel.name for other in plugin.panels[:number]):
            return f"two panels have the name `{panel.name}`"
    if not _is_by_class(plugin.icons, lambda icon: isinstance(icon, Icon) and icon.is_valid):
        return '`icons` must map components to icons of one character, as in `cinder.Icon("G", "#ff8a3d")`'
    if not _is_by_class(plugin.previews, callable):
        return "`previews` must map classes to functions"
    if fault := next(_faults_of_files(plugin), ""):
        return fault
    readers = plugin.readers
    if not (isinstance(readers, Mapping) and all(isinstance(key, Asset) and callable(readers[key]) for key in readers)):
        return "`readers` must map asset fields to functions"
    return ""


def _is_by_class(table: object, fits: Callable[[Any], bool]) -> bool:
    return isinstance(table, Mapping) and all(isclass(key) and fits(value) for key, value in table.items())


def _faults_of_files(plugin: Plugin) -> Iterator[str]:
    for kind in plugin.kinds:
        if not (isinstance(kind.name, str) and re.fullmatch(r"[\w.-]+", kind.name)):
            yield f"the name of a kind has only letters, digits, `_`, `-` and `.`, and cannot be {kind.name!r}"
        if not isinstance(kind.schema, str):
            yield f"`schema` of the kind `{kind.name}` must be the name of a file, not {kind.schema!r}"
        if not all(each is None or callable(each) for each in (kind.compile, kind.reader)):
            yield f"`compile` and `read` of the kind `{kind.name}` must be functions"
        if [other.name for other in plugin.kinds].count(kind.name) > 1:
            yield f"two kinds have the name `{kind.name}`"
    taken: set[str] = set()
    for importer in plugin.importers:
        endings: Any = (
            importer.endings if isinstance(importer.endings, list | tuple) and importer.endings else [importer.endings]
        )
        for ending in endings:
            if not (isinstance(ending, str) and re.fullmatch(r"(\.[\w+-]+)+", ending)):
                yield f'an importer needs endings such as ".obj", not {ending!r}'
            if f".{ending.rpartition('.')[2].lower()}" in (*SUFFIXES, BINARY):
                yield f"an importer cannot have the ending `{ending}`, which is a manifest's; declare a kind instead"
            if ending.lower() in taken:
                yield f"the ending `{ending}` is imported twice"
            taken.add(ending.lower())
        if not callable(importer.read):
            yield f"the importer of `{endings[0]}` needs a function, not {importer.read!r}"
        if not isinstance(importer.makes, str | AssetType) or isinstance(importer.makes, ManifestKind):
            yield f"`makes` of the importer of `{endings[0]}` must be a name or a cinder.AssetType"


def _fault_in_drawing(plugin: Plugin) -> str:
    for number, kind in enumerate(plugin.pass_types):
        if fault := fault_in_pass_type(kind):
            return f"the pass type `{kind.name}` {fault}"
        if any((other.name, other.is_compute) == (kind.name, kind.is_compute) for other in plugin.pass_types[:number]):
            return f"two pass types have the name `{kind.name}`"
    for extractor in plugin.extractors:
        if fault := fault_in_extractor(extractor):
            return f"the extractor `{extractor.__name__}` {fault}"
    return ""


def check_clashes(
    manifest: Manifest, listed: Sequence[tuple[str, Keys, Plugin]], *, engine_subsystems: Sequence[str]
) -> None:
    """`listed` has each plug-in's name, and where the project asks for it."""
    owners: dict[tuple[str, str], str] = {}
    for name, keys, plugin in listed:
        for what, own in dict.fromkeys(_declared(plugin)):
            if what == "subsystem" and own in engine_subsystems:
                message = f"plug-in `{name}` declares the subsystem `{own}`, and the engine has that name"
                manifest.fault(Code.DUPLICATE, keys, message, "give it another `id`")
            elif (first := owners.setdefault((what, own), name)) != name:
                message = f"plug-ins `{first}` and `{name}` both declare the {what} `{own}`"
                manifest.fault(Code.DUPLICATE, keys, message, "a project can use only one of them")


def _declared(plugin: Plugin) -> Iterator[tuple[str, str]]:
    yield from (("class", kind.__name__) for kind in plugin.components)
    yield from (("pass type", kind.name) for kind in plugin.pass_types)
    yield from (("variable", f"scene.{name}") for kind in plugin.extractors for name in kind.variables)
    yield from (("panel", kind.name) for kind in plugin.panels)
    yield from (("subsystem", kind.id) for kind in plugin.subsystems)
    yield from (("kind of manifest", kind.name) for kind in plugin.kinds)
    yield from (("importer of", ending) for importer in plugin.importers for ending in importer.suffixes)
