"""The shaders of `cinder:pathtrace`, a progressive path tracer."""

from cinder import Plugin

plugin = Plugin(requires=["rays"])
