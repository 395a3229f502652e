"""What physics adds to the engine."""

from cinder.components import character
from cinder.components.feature import Feature
from cinder.physics import components
from cinder.physics.subsystem import Physics

FEATURE = Feature((components, character), Physics)
