"""Text in the world, and the project's fallback fonts."""

from cinder import PackNeeds, Plugin
from cinder.extend import FONT_SUFFIXES, TEXT_LIBRARIES, face_entry
from cinder.plugins.text.checks import check_entity, choose_fallbacks
from cinder.plugins.text.components import Text
from cinder.plugins.text.extractor import TextExtractor

plugin = Plugin(
    components=[Text],
    extractors=[TextExtractor],
    compile=choose_fallbacks,
    readers={Text.font: lambda content, path: content.assets.value_of(face_entry(content.assets, path))},
    check_entity=check_entity,
    pack=lambda config: PackNeeds(suffixes=FONT_SUFFIXES, modules=TEXT_LIBRARIES),
)
