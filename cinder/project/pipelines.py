"""Tells the renderer what a project's plug-ins add, without importing a built-in one that is not used."""

from collections.abc import Iterator, Sequence
from functools import partial

from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.manifest import Manifest
from cinder.project.plugins import Loaded, Plugins, builtin_folder
from cinder.render.extract.extractor import PluginDrawing
from cinder.render.graph.additions import Additions
from cinder.render.pass_types import PassType


def drawing_of(loaded: Loaded) -> PluginDrawing:
    return PluginDrawing(plugin=loaded.name, extractors=loaded.plugin.extractors, pass_types=loaded.plugin.pass_types)


def additions_of(plugins: Plugins, project: Manifest) -> list[Additions]:
    """The engine's come first."""
    return sorted(_additions(plugins, project), key=lambda each: each.scope != ENGINE_SCOPE)


def _additions(plugins: Plugins, project: Manifest) -> Iterator[Additions]:
    for each in plugins:
        drawing = drawing_of(each)
        yield Additions(
            plugin=each.name,
            scope=each.scope,
            folder=each.folder,
            where=partial(project.locate, each.keys),
            requires=plugins.scopes_seen_from(each.scope),
            is_dormant=False,
            type_names=[kind.name for kind in drawing.pass_types],
            pass_types=partial(_pass_types, plugins, each.name),
            variables=drawing.variables,
            resources=drawing.resources,
            supplies=[name for kind in drawing.extractors for name in kind.supplies],
        )
    for name, entry in plugins.dormant.items():
        if entry.pass_types or entry.variables or entry.supplies:
            yield Additions(
                plugin=name,
                scope=ENGINE_SCOPE,
                folder=builtin_folder(entry),
                where=partial(project.locate, ("kind",)),
                requires=(),
                is_dormant=True,
                type_names=entry.pass_types,
                pass_types=partial(_pass_types, plugins, name),
                variables=entry.variables,
                resources=(),
                supplies=entry.supplies,
            )


def _pass_types(plugins: Plugins, name: str) -> Sequence[PassType]:
    return plugins.load(name).plugin.pass_types
