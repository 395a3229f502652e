"""Rigid bodies, joints, characters, vehicles, ragdolls and queries."""

from cinder import Importer, Plugin
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.checks import check_entity, check_project, check_scene
from cinder.plugins.physics.components import Collider, Joint, RigidBody
from cinder.plugins.physics.libraries import pack_needs
from cinder.plugins.physics.ragdoll_components import Limb, Ragdoll
from cinder.plugins.physics.results import CollisionEnter, CollisionExit, TriggerEnter, TriggerExit
from cinder.plugins.physics.subsystem import Physics
from cinder.plugins.physics.surfaces import read_surface
from cinder.plugins.physics.urdf import read_urdf
from cinder.plugins.physics.vehicle_components import Vehicle, Wheel

_KERNELS = ("rapier.crowd", "rapier.kernels", "kernels", "joint_kernels", "rapier.wheel_kernels", "bullet.kernels")

plugin = Plugin(
    components=[
        RigidBody,
        Collider,
        Joint,
        CharacterController,
        Vehicle,
        Wheel,
        Ragdoll,
        Limb,
        CollisionEnter,
        CollisionExit,
        TriggerEnter,
        TriggerExit,
    ],
    subsystems=[Physics],
    schedule="schedule.toml",
    importers=[Importer(".urdf", read_urdf, makes="scene")],
    compile=check_project,
    readers={Collider.source: lambda content, path: read_surface(content.assets, path)},
    check_entity=check_entity,
    check_scene=check_scene,
    pack=pack_needs,
    kernels=[f"{__name__}.{name}" for name in _KERNELS],
)
