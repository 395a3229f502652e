"""Which physics libraries are installed, and which one a project uses. Only `open_backend` imports one."""

from collections.abc import Mapping
from importlib import metadata
from importlib.util import find_spec
from types import MappingProxyType
from typing import Any

from cinder import PackNeeds
from cinder.plugins.physics.backend import Backend, Solver
from cinder.plugins.physics.joints import Joints
from cinder.plugins.physics.results import PhysicsError
from cinder.plugins.physics.table import Table

LIBRARIES = {"rapier": "rapier3d", "bullet": "pybullet"}
DEFAULT = "rapier"
_REMEDIES = {
    "rapier": "`pip install 'rapier3d==0.36.*'` (which needs a Rust compiler on an Intel Mac)",
    "bullet": "`pip install pybullet` (which needs a C++ compiler, except on Linux x86-64 with Python 3.11)",
}


def installed() -> dict[str, str]:
    """The library and version of each backend that can be used."""
    return {
        name: " ".join([library, *[found.version for found in metadata.distributions(name=library)][:1]])
        for name, library in LIBRARIES.items()
        if find_spec(library)
    }


def chosen(config: Mapping[str, Any] = MappingProxyType({})) -> str:
    """The backend for this `subsystems.physics` table. No other takes its place, since the game would then differ."""
    wanted = str(config.get("backend", DEFAULT))
    if not find_spec(LIBRARIES[wanted]):
        others = "".join(f", or set `subsystems.physics.backend` to `{name}`" for name in installed())
        lack = f"the physics backend `{wanted}` needs {LIBRARIES[wanted]}, which is not installed"
        raise PhysicsError(f"{lack}; {_REMEDIES[wanted]}{others}")
    return wanted


def pack_needs(config: Mapping[str, Mapping[str, Any]]) -> PackNeeds:
    """Only the chosen library goes into a pack. Nine tenths of pybullet's wheel are for a debugger."""
    table = config.get("physics", {})
    used = [LIBRARIES[chosen(table)]] if table.get("enabled", True) and installed() else []
    unused = [library for library in LIBRARIES.values() if library not in used]
    return PackNeeds(modules=used, unused_modules=unused, stripped_files=["pybullet.*.so"])


def open_backend(name: str, dt: float, **copies: Any) -> Backend:
    """`copies` has the arguments of `Rooms`, if the world holds copies of a scene."""
    try:
        if copies:
            from cinder.plugins.physics.rapier.rooms import Rooms

            return Rooms(dt, **copies)
        if name == "bullet":
            from cinder.plugins.physics.bullet.world import BulletBackend

            return BulletBackend(dt)
        from cinder.plugins.physics.rapier.world import RapierBackend

        return RapierBackend(dt)
    except ImportError as error:
        raise PhysicsError(f"{LIBRARIES[name]} cannot be loaded: {error}; try installing it again") from error


def solver_for(table: Table, joints: Joints) -> Solver:
    if table.backend.is_basic:
        from cinder.plugins.physics.bullet.solver import BulletSolver

        return BulletSolver(table, joints)
    from cinder.plugins.physics.rapier.solver import RapierSolver

    return RapierSolver(table, joints)
