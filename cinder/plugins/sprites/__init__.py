"""Sprites, flipbooks and tilemaps."""

from cinder import PackNeeds, Plugin
from cinder.plugins.sprites.checks import check_entity
from cinder.plugins.sprites.components import Flipbook, Sprite, Tilemap
from cinder.plugins.sprites.extractors import SpriteExtractor, TilemapExtractor
from cinder.plugins.sprites.tiles import tiles_entry

plugin = Plugin(
    components=[Sprite, Flipbook, Tilemap],
    schedule="schedule.toml",
    extractors=[SpriteExtractor, TilemapExtractor],
    readers={
        Sprite.texture: lambda content, path: content.assets.texture(path),
        Tilemap.texture: lambda content, path: content.assets.texture(path),
        Tilemap.source: lambda content, path: content.assets.value_of(tiles_entry(content.assets, path)),
    },
    check_entity=check_entity,
    pack=lambda config: PackNeeds(suffixes=[".csv"]),
)
