"""Bounced light and reflections: the passes behind `render.gi` and `render.reflections`."""

from cinder import Plugin

plugin = Plugin(requires=["rays"], pipeline="pipeline.toml")
