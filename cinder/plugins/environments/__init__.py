"""Scenes as Gymnasium's environments, one at a time or many at once."""

from cinder import ManifestKind, Plugin
from cinder.plugins.environments.compiler import KIND, load_environment

plugin = Plugin(
    requires=["physics"], kinds=[ManifestKind(KIND, schema="cinder:environment.json", read=load_environment)]
)
