"""What particles add to the engine."""

from cinder.plugins.particles import components
from cinder.plugins.particles.components import ParticleEmitter
from cinder.plugins.particles.effect import KIND, load_effect
from cinder.plugins.particles.subsystem import Particles
from cinder.scene.feature import Feature

FEATURE = Feature(
    (components,), Particles, readers={ParticleEmitter.effect: load_effect}, manifests={KIND: load_effect}
)
