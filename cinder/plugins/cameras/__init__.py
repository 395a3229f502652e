"""Ready-made ways for a camera to move: rigs, blends and shakes."""

from cinder import Plugin
from cinder.plugins.cameras.checks import check_entity
from cinder.plugins.cameras.components import RIGS, CameraBlend, CameraShake
from cinder.plugins.cameras.cuts import Cuts

plugin = Plugin(
    components=[*RIGS, CameraBlend, CameraShake],
    subsystems=[Cuts],
    schedule="schedule.toml",
    check_entity=check_entity,
)
