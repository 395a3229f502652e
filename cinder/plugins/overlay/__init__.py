"""The debug overlay."""

from cinder.plugins.overlay.subsystem import DebugUi
from cinder.project.plugin import Plugin

plugin = Plugin(subsystems=[DebugUi])
