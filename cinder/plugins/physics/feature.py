"""What physics adds to the engine."""

from cinder.plugins.physics import character_controller as character
from cinder.plugins.physics import components
from cinder.plugins.physics.checks import check_entity, check_project
from cinder.plugins.physics.geometry import read_surface
from cinder.plugins.physics.subsystem import Physics
from cinder.scene.feature import Feature

FEATURE = Feature(
    (components, character),
    Physics,
    readers={components.Collider.source: read_surface},
    check_project=check_project,
    check_entity=check_entity,
)
