"""Lines and trails that have a width."""

from cinder import Plugin
from cinder.plugins.lines.components import Line, Trail
from cinder.plugins.lines.extractors import LineExtractor, TrailExtractor
from cinder.plugins.lines.paths import path_entry

plugin = Plugin(
    components=[Line, Trail],
    schedule="schedule.toml",
    extractors=[LineExtractor, TrailExtractor],
    readers={Line.source: lambda content, path: content.assets.value_of(path_entry(content.assets, path))},
)
