"""Which physics libraries are installed, and which one a project uses. Only `open_backend` imports one."""

import sys
from collections.abc import Callable, Mapping
from importlib import metadata
from importlib.util import find_spec
from types import MappingProxyType
from typing import Any

from cinder import PackNeeds
from cinder.plugins.physics.backend import Library
from cinder.plugins.physics.results import PhysicsError

LIBRARIES = {"bullet": "pybullet", "jolt": "culverin"}
"""Each backend's library, the preferred one first."""


def installed() -> dict[str, str]:
    """The library and version of each backend that can be used."""
    return {
        name: " ".join([library, *[found.version for found in metadata.distributions(name=library)][:1]])
        for name, library in LIBRARIES.items()
        if find_spec(library)
    }


def chosen(config: Mapping[str, Any] = MappingProxyType({})) -> str:
    """The backend for this `subsystems.physics` table."""
    present, wanted = [name for name, library in LIBRARIES.items() if find_spec(library)], config.get("backend")
    if wanted is None and not present:
        raise PhysicsError(
            f"physics needs the library pybullet or culverin, and neither is installed; {_remedy('jolt')}"
        )
    if wanted is not None and wanted not in present:
        other = f", or remove the key to use `{present[0]}`" if present else ""
        lack = f"`subsystems.physics.backend` is `{wanted}`, whose library {LIBRARIES[wanted]} is not installed"
        raise PhysicsError(f"{lack}; {_remedy(wanted)}{other}")
    return str(wanted or present[0])


def pack_needs(config: Mapping[str, Mapping[str, Any]]) -> PackNeeds:
    """Only the chosen library goes into a pack. Nine tenths of pybullet's wheel are for a debugger."""
    table = config.get("physics", {})
    used = [LIBRARIES[chosen(table)]] if table.get("enabled", True) and installed() else []
    unused = [library for library in LIBRARIES.values() if library not in used]
    return PackNeeds(modules=used, unused_modules=unused, stripped_files=["pybullet.*.so"])


def open_backend(name: str, warn: Callable[[str], None] = print) -> Library:
    """`warn` is told of whatever the backend cannot do as it is asked."""
    try:
        if name == "bullet":
            from cinder.plugins.physics.bullet import BulletBackend

            return BulletBackend()
        from cinder.plugins.physics.jolt import JoltBackend

        return JoltBackend(warn)
    except ImportError as error:
        raise PhysicsError(f"{LIBRARIES[name]} cannot be loaded: {error}; try installing it again") from error


def _remedy(name: str) -> str:
    if name == "bullet":
        return "`pip install pybullet` (which needs a C++ compiler, except on Linux x86-64 with Python 3.11)"
    if sys.version_info < (3, 12):
        return "install Cinder with Python 3.12 or later, which brings culverin"
    return "`pip install 'culverin==0.15.*'`"
