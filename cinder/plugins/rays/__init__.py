"""The world as rays see it: a tree of boxes round its triangles, with their materials, for any pass that traces."""

from cinder import Plugin
from cinder.plugins.rays.extractor import RayExtractor

plugin = Plugin(pipeline="pipeline.toml", extractors=[RayExtractor], kernels=[f"{__name__}.kernels"])
