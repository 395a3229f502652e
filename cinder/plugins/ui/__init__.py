"""A game's HUD and menus."""

from cinder import ManifestKind, PackNeeds, Plugin
from cinder.extend import FONT_SUFFIXES, TEXT_LIBRARIES
from cinder.plugins.ui.events import UiEvent
from cinder.plugins.ui.extractor import QUADS, UiExtractor
from cinder.plugins.ui.library import choose_ui, load_ui
from cinder.plugins.ui.subsystem import Ui

plugin = Plugin(
    components=[UiEvent],
    subsystems=[Ui],
    pipeline="pipeline.toml",
    pass_types=[QUADS],
    extractors=[UiExtractor],
    kinds=[ManifestKind("ui", schema="cinder:ui.json", read=load_ui)],
    compile=choose_ui,
    pack=lambda config: PackNeeds(suffixes=FONT_SUFFIXES, modules=TEXT_LIBRARIES),
)
