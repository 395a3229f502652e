"""What a real camera adds to a picture: depth of field and motion blur."""

from cinder import Plugin
from cinder.plugins.lens.components import DepthOfField, MotionBlur
from cinder.plugins.lens.extractors import FocusExtractor, ShutterExtractor

plugin = Plugin(
    components=[DepthOfField, MotionBlur], extractors=[FocusExtractor, ShutterExtractor], pipeline="pipeline.toml"
)
