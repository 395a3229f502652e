"""Pictures that are projected onto other surfaces."""

from cinder import Icon, Plugin
from cinder.plugins.decals.components import Decal
from cinder.plugins.decals.extractor import DecalExtractor

plugin = Plugin(
    components=[Decal],
    extractors=[DecalExtractor],
    icons={Decal: Icon("\uf1fc", "#e58fd0")},
    readers={Decal.texture: lambda content, path: content.assets.texture(path)},
)
