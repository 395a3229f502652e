"""Landscapes from heightmaps."""

from cinder import Plugin
from cinder.plugins.terrain.checks import check_entity
from cinder.plugins.terrain.components import LAYERS, Terrain
from cinder.plugins.terrain.extractor import TerrainExtractor, map_entry
from cinder.plugins.terrain.relief import relief_entry

plugin = Plugin(
    components=[Terrain],
    extractors=[TerrainExtractor],
    readers={
        Terrain.source: lambda content, path: content.assets.value_of(relief_entry(content.assets, path)),
        Terrain.map: lambda content, path: content.assets.value_of(map_entry(content.assets, path)),
        **{getattr(Terrain, name): lambda content, path: content.assets.texture(path) for name in LAYERS},
    },
    check_entity=check_entity,
)
