"""The kinds of manifest that one project knows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cinder.manifest.diagnostics import Diagnostic
from cinder.manifest.document import ENGINE_SCOPE

HEADER_KEYS = ("kind", "format", "extends")
"""Those that every manifest can have, whatever its schema says."""


@dataclass(frozen=True, kw_only=True)
class KnownKind:
    name: str
    scope: str = ENGINE_SCOPE
    """The plug-in that declares it."""
    schema: Mapping[str, Any]
    faults: Sequence[Diagnostic] = ()
    """Those of its schema. If there are any, no manifest of this kind can be loaded."""
    compile: Callable[[Any], Any] | None = None
    """Makes an asset's value from a `Manifest`."""

    @property
    def full_name(self) -> str:
        return f"{self.scope}:{self.name}"


@dataclass(frozen=True)
class Kinds:
    """A listed plug-in's kind shadows a built-in one of the same name, which is then `cinder:NAME`."""

    known: Sequence[KnownKind] = ()
    """The engine's come first."""
    complete: bool = True
    """False if a plug-in failed to load. A kind may then be unknown through no fault of a file's."""
    files: Sequence[Path] = ()
    """The schemas that the listed plug-ins have, or should have."""
    sound: bool = True
    """Whether all of those could be read."""

    def __iter__(self) -> Iterator[KnownKind]:
        return iter(self.known)

    @property
    def names(self) -> list[str]:
        return sorted({each.name for each in self.known})

    @property
    def listed(self) -> list[KnownKind]:
        """Those of the plug-ins that the project lists."""
        return [each for each in self.known if each.scope != ENGINE_SCOPE]

    def shadows(self, name: str) -> bool:
        """Whether this is the full name of a listed plug-in's kind, and a built-in one has the same short name."""
        return any(each.full_name == name and self.needed(each.name) is not each for each in self.listed)

    def written(self, name: object) -> KnownKind | None:
        """What a file means by its `kind`, where nothing says what the file is for."""
        return next((each for each in reversed(self.known) if name in (each.name, each.full_name)), None)

    def needed(self, name: str) -> KnownKind | None:
        """What code means by the name. The engine's own code goes on meaning the engine's kind."""
        return next((each for each in self.known if name in (each.name, each.full_name)), None)
