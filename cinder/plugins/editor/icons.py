"""Font Awesome's glyphs for the editor's buttons and for kinds of entities."""

from collections.abc import Collection, Mapping

from imgui_bundle import ImVec4

from cinder import Camera, DirectionalLight, Environment, Mesh, Model, PointLight, SpotLight
from cinder.extend import ModelNode, ToolBox
from cinder.plugins.overlay import theme
from cinder.plugins.overlay.panel import Tools

Glyph = tuple[str, ImVec4]

PLAY, PAUSE, STOP, STEP = "\uf04b", "\uf04c", "\uf04d", "\uf051"
MOVE, ROTATE, SCALE, WORLD, LOCAL = "\uf047", "\uf2f1", "\uf424", "\uf0ac", "\uf1b2"
GROUP = "\uf5fd", theme.DIM
_UNSEEN: dict[type, Glyph] = {
    Camera: ("\uf03d", theme.BLUE),
    DirectionalLight: ("\uf185", theme.YELLOW),
    PointLight: ("\uf0eb", theme.YELLOW),
    SpotLight: ("\uf0eb", theme.YELLOW),
}
_OTHERS: dict[type, Glyph] = {
    Model: ("\uf1b3", theme.VIOLET),
    Mesh: ("\uf1b2", theme.VIOLET),
    Environment: ("\uf0c2", theme.BLUE),
    ModelNode: ("\uf1b2", theme.DIM),
}


def unseen(tools: Tools) -> dict[type, Glyph]:
    """For the components that have a place and no surface to click: the engine's, and the plug-ins'."""
    return _UNSEEN | {kind: (icon.glyph, theme.color(icon.color)) for kind, icon in tools.get(ToolBox).icons().items()}


def of(kinds: Collection[type], unseen: Mapping[type, Glyph]) -> Glyph:
    return next((icon for kind, icon in {**unseen, **_OTHERS}.items() if kind in kinds), ("\uf192", theme.DIM))
