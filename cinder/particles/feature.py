"""What particles add to the engine."""

from cinder.components.feature import Feature
from cinder.particles import components
from cinder.particles.components import ParticleEmitter
from cinder.particles.effect import KIND, load_effect
from cinder.particles.subsystem import Particles

FEATURE = Feature(
    (components,), Particles, readers={ParticleEmitter._fields["effect"]: load_effect}, manifests={KIND: load_effect}
)
