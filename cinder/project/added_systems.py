"""Systems that a program adds to a running App. Each is one more entry of the project's schedule."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from cinder.ecs.component import Record, Registry
from cinder.ecs.schedule import JobGraph
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError, Report
from cinder.manifest.dictionary import DictionaryDocument
from cinder.manifest.expression import kinds_of
from cinder.manifest.manifest import Manifest
from cinder.manifest.schema import check_schema
from cinder.project.plans import Project
from cinder.project.schedule_names import can_be_shadowed, with_scoped_names
from cinder.project.schedules import compile_with_plugins
from cinder.project.state_rules import compile_states


@dataclass(frozen=True)
class AddedSystem:
    name: str
    function: Callable[..., Any]
    keys: Mapping[str, Any]


def schedule_with(project: Project, added: list[AddedSystem], known: Registry, report: Report) -> JobGraph:
    """The project's schedule with these in it. `known` has the world's classes. Raises `ManifestError`."""
    base = project.manifests["schedule"]
    if not added or base is None:
        return project.schedule
    names = {name for name in base.data.get("systems", ()) if not can_be_shadowed(base, name)}
    entries = {each.name: {**each.keys, "run": "python:function"} for each in added}
    document = DictionaryDocument("add_system", {"systems": entries})
    for each in added:
        where = document.locate(("systems", each.name))
        if each.name in names:
            report.add(Diagnostic(Code.DUPLICATE, f"a system is already called `{each.name}`", where, "pass `name=`"))
        if "run" in each.keys:
            report.add(Diagnostic(Code.CONFLICT, "`add_system` takes the function itself, and no `run`", where))
        names.add(each.name)
    if report.count("error"):
        raise ManifestError(*report)
    manifest = Manifest([*base.layers, document], report, base.folders)
    check_schema(manifest, "schedule")
    manifest = with_scoped_names(manifest, project.plugins)
    compile_states(project.manifest, manifest, project.input_map)
    schedule = compile_with_plugins(
        manifest,
        project.plugins,
        registry=project.registry,
        with_functions=_registry(project, added, known),
        code=project.code,
        variables=kinds_of(project.variables),
        own=project.config,
        functions={each.name: each.function for each in added},
    )
    report.raise_errors()
    return schedule


def _registry(project: Project, added: list[AddedSystem], known: Registry) -> Registry:
    """A script's classes are found through the world, the functions' annotations, or the modules that define them."""
    registry, kinds, words = Registry(project.registry), list(known), list[str]()
    visible: dict[str, object] = {}
    for each in added:
        parameters = inspect.signature(each.function).parameters.values() if callable(each.function) else ()
        hints = [hint for own in parameters for hint in getattr(own.annotation, "__args__", [own.annotation])]
        kinds += [hint for hint in hints if inspect.isclass(hint) and issubclass(hint, Record)]
        words += re.findall(r"\w+", f"{each.keys.get('query', '')} {each.keys.get('access', '')}")
        visible |= getattr(getattr(each.function, "function", each.function), "__globals__", {})
    for kind in kinds:
        if registry.rival_of(kind) is None:
            registry.add(kind)
    return registry.with_imported(words, visible)
