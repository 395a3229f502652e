"""What plug-ins add to the words that a pipeline can use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cinder.manifest.diagnostics import Location
from cinder.render.pass_types import PassType


@dataclass(frozen=True, kw_only=True, eq=False)
class Additions:
    """One plug-in's. All but `pass_types` is known without importing it."""

    plugin: str
    scope: str
    folder: Path
    where: Callable[[], Location]
    """Where the project asks for it."""
    requires: Collection[str]
    """Directly or not."""
    is_dormant: bool
    type_names: Collection[str]
    pass_types: Callable[[], Sequence[PassType]]
    variables: Mapping[str, Any]
    """Without `scene.`, each with its value for an empty world."""
    resources: Collection[str]
    """Those that it fills."""
    supplies: Collection[str]
    """Those that are textures of its own."""
