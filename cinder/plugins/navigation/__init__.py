"""A navigation mesh from the static colliders, paths over it, and agents that walk them."""

from cinder import Icon, Plugin
from cinder.plugins.navigation.checks import check_entity, check_scene
from cinder.plugins.navigation.components import NavAgent, NavLink, NavMesh
from cinder.plugins.navigation.subsystem import Navigation

plugin = Plugin(
    requires=["physics"],
    components=[NavMesh, NavAgent, NavLink],
    subsystems=[Navigation],
    schedule="schedule.toml",
    check_entity=check_entity,
    check_scene=check_scene,
    icons={NavLink: Icon("\uf0c1", "#6fd0a0")},
    kernels=[f"{__name__}.{name}" for name in ("voxels", "portals", "search", "routes", "crowd")],
)
