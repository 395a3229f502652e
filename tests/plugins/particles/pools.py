from cinder.plugins.particles.extractor import ParticleExtractor
from cinder.render.rendering import Rendering


def live_pools(app):
    return app.get(Rendering).extractors.started["cinder:particles", ParticleExtractor].pools.live
