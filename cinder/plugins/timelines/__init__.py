"""Keyed tracks and cues, for cut-scenes and for things that move by a script."""

from cinder import Icon, ManifestKind, Plugin
from cinder.plugins.timelines.compiler import load_timeline
from cinder.plugins.timelines.components import Timeline, TimelineFinished
from cinder.plugins.timelines.panel import TimelinesPanel
from cinder.plugins.timelines.subsystem import Timelines

plugin = Plugin(
    requires=["cameras"],
    components=[Timeline, TimelineFinished],
    subsystems=[Timelines],
    schedule="schedule.toml",
    kinds=[ManifestKind("timeline", schema="cinder:timeline.json", read=load_timeline)],
    readers={Timeline.source: load_timeline},
    panels=[TimelinesPanel],
    icons={Timeline: Icon("\uf008", "#e0b050")},
)
