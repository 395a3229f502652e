"""Rigid bodies, joints, characters and queries."""

from cinder import Plugin
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.checks import check_entity, check_project
from cinder.plugins.physics.components import Collider, Joint, RigidBody
from cinder.plugins.physics.geometry import read_surface
from cinder.plugins.physics.libraries import pack_needs
from cinder.plugins.physics.results import CollisionEnter, CollisionExit, TriggerEnter, TriggerExit
from cinder.plugins.physics.subsystem import Physics

plugin = Plugin(
    components=[
        RigidBody,
        Collider,
        Joint,
        CharacterController,
        CollisionEnter,
        CollisionExit,
        TriggerEnter,
        TriggerExit,
    ],
    subsystems=[Physics],
    schedule="schedule.toml",
    compile=check_project,
    readers={Collider.source: lambda content, path: read_surface(content.assets, path)},
    check_entity=check_entity,
    pack=pack_needs,
    kernels=[f"{__name__}.kernels", f"{__name__}.convex"],
)
