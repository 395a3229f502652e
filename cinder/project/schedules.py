"""Compiles a schedule that has plug-ins' systems in it, without importing a built-in plug-in that is not used."""

from collections.abc import Collection, Mapping
from typing import Any

from cinder.ecs.component import Registry
from cinder.ecs.schedule import JobGraph, compile_schedule
from cinder.manifest.functions import Kind
from cinder.manifest.manifest import Manifest
from cinder.manifest.python_code import ProjectCode
from cinder.project.plans import all_subsystems
from cinder.project.plugins import Plugins


def compile_with_plugins(
    manifest: Manifest,
    plugins: Plugins,
    *,
    registry: Registry,
    code: ProjectCode,
    variables: Mapping[str, Kind],
    own: Collection[str],
    functions: Mapping[str, Any] | None = None,
    with_functions: Registry | None = None,
) -> JobGraph:
    """`own` has the ids of the subsystems that the project has tables for."""
    for name, table in manifest.data.get("systems", {}).items():
        owner = manifest.introducer(("systems", name)).plugin
        if owner in plugins.dormant and any(manifest.origin(("systems", name, key)).plugin != owner for key in table):
            plugins.load(owner)
        elif owner not in plugins.builtin and "subsystem" in table:
            plugins.owner_of_subsystem(table["subsystem"])
    dormant = plugins.dormant
    return compile_schedule(
        manifest,
        registry=registry,
        code=code,
        variables=variables,
        subsystems=[*all_subsystems(plugins, {}), *(id for each in dormant.values() for id in each.subsystems), *own],
        functions=functions,
        with_functions=with_functions,
        dormant=dormant,
    )
