"""Particle effects."""

from cinder import Icon, ManifestKind, Plugin
from cinder.plugins.particles.components import ParticleEmitter
from cinder.plugins.particles.effect import KIND, load_effect
from cinder.plugins.particles.extractor import ParticleExtractor
from cinder.plugins.particles.gpu_data import SIMULATION, SORTING, SPRITES
from cinder.plugins.particles.subsystem import Particles

plugin = Plugin(
    components=[ParticleEmitter],
    subsystems=[Particles],
    schedule="schedule.toml",
    pipeline="pipeline.toml",
    pass_types=[SIMULATION, SORTING, SPRITES],
    extractors=[ParticleExtractor],
    kinds=[
        ManifestKind(KIND, schema="cinder:particles.json", read=lambda content, path: load_effect(content.assets, path))
    ],
    icons={ParticleEmitter: Icon("\uf06d", "#ff8a3d")},
    readers={ParticleEmitter.effect: lambda content, path: load_effect(content.assets, path)},
    kernels=[f"{__name__}.kernels"],
)
