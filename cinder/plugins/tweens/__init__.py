"""Moves fields from one value to another, on ticks and in bulk."""

from cinder import Plugin
from cinder.plugins.tweens.events import TweenFinished
from cinder.plugins.tweens.subsystem import Tweens

plugin = Plugin(components=[TweenFinished], subsystems=[Tweens], schedule="schedule.toml")
