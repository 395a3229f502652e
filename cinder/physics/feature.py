"""What physics adds to the engine."""

from cinder.components import character
from cinder.components.feature import Feature
from cinder.physics import components
from cinder.physics.checks import check_entity, check_project
from cinder.physics.geometry import read_surface
from cinder.physics.subsystem import Physics

FEATURE = Feature(
    (components, character),
    Physics,
    readers={components.Collider._fields["source"]: read_surface},
    check_project=check_project,
    check_entity=check_entity,
)
