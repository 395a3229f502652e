"""How a feature package joins the engine. It declares one `Feature`, which `cinder.app.subsystems` lists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from cinder.assets.server import AssetServer
from cinder.core.subsystems import Subsystem
from cinder.ecs.component import Registry
from cinder.ecs.fields import Field
from cinder.ecs.values import Values
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest

Reader = Callable[[AssetServer, Path], Any]
"""Loads a file, raising `AssetError`, `FileError` or `ManifestError`."""


class FieldFault(Protocol):
    def __call__(self, field: Field, code: Code, message: str, hint: str = "") -> None: ...


@dataclass(frozen=True)
class EntityEntry:
    """One entry of a scene, for checks that span its components. A field that had a fault of its own is absent."""

    values: Values
    assets: AssetServer
    config: Mapping[str, Mapping[str, Any]]
    """The project's table for each subsystem."""
    fault: FieldFault


@dataclass(frozen=True)
class ProjectNames:
    """What a project declares, for manifests that refer to it."""

    registry: Registry
    variables: Mapping[str, Any]
    """What expressions read."""
    choices: Mapping[str, list[Any]]
    """For those variables that have them."""
    bindings: Mapping[tuple[str, str], list[tuple[str, ...]]]
    """By context and action: each binding's parts, which it has if it is a `dpad` or an `axis`."""


@dataclass(frozen=True)
class Feature:
    components: tuple[ModuleType, ...]
    """The modules that declare its components, resources and events."""
    subsystem: type[Subsystem] | None = None
    """Made with no arguments. Its context also gives it the `World`, the `AssetServer` and the `DebugDraw`."""
    readers: Mapping[Field, Reader] = field(default_factory=dict)
    """For each of its asset fields, so that a scene's files are checked when it is compiled."""
    manifests: Mapping[str, Reader] = field(default_factory=dict)
    """For each of its kinds of manifest, so that one can be checked by itself."""
    check_project: Callable[[Manifest, AssetServer], None] | None = None
    check_names: Callable[[Manifest, AssetServer, ProjectNames], None] | None = None
    """Like `check_project`, but once the code, settings and input are known."""
    check_entity: Callable[[EntityEntry], None] | None = None
