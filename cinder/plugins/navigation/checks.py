"""Settings of navigation that make no sense together."""

from cinder.extend import Code, CompiledScene, EntityEntry
from cinder.plugins.navigation.components import NavMesh


def check_entity(entry: EntityEntry) -> None:
    entry.check_ascending(NavMesh, "step_height", "agent_height")


def check_scene(scene: CompiledScene) -> None:
    if len(meshes := scene.having(NavMesh)) > 1:
        hint = "one covers the whole world, so keep that of the largest agent"
        scene.fault(int(meshes[1]), NavMesh, Code.CONFLICT, "the scene has a second NavMesh", hint)
