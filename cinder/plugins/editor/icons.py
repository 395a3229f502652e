"""Font Awesome's glyphs for the editor's buttons and for kinds of entities."""

from collections.abc import Iterable

from imgui_bundle import ImVec4

from cinder.plugins.overlay import theme

PLAY, PAUSE, STOP, STEP = "\uf04b", "\uf04c", "\uf04d", "\uf051"
MOVE, ROTATE, SCALE, WORLD, LOCAL = "\uf047", "\uf2f1", "\uf424", "\uf0ac", "\uf1b2"
GROUP = "\uf5fd", theme.DIM
UNSEEN = {
    "Camera": ("\uf03d", theme.BLUE),
    "DirectionalLight": ("\uf185", theme.YELLOW),
    "PointLight": ("\uf0eb", theme.YELLOW),
    "SpotLight": ("\uf0eb", theme.YELLOW),
    "AudioSource": ("\uf028", theme.GREEN),
    "ParticleEmitter": ("\uf06d", theme.EMBER),
}
"""The components that have a place and no surface to click."""
_OTHERS = {
    "Model": ("\uf1b3", theme.VIOLET),
    "Mesh": ("\uf1b2", theme.VIOLET),
    "Environment": ("\uf0c2", theme.BLUE),
    "ModelNode": ("\uf1b2", theme.DIM),
}


def of(kinds: Iterable[type]) -> tuple[str, ImVec4]:
    names = {kind.__name__ for kind in kinds}
    return next((icon for name, icon in (UNSEEN | _OTHERS).items() if name in names), ("\uf192", theme.DIM))
