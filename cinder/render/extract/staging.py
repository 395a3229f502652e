"""What the renderer does for assets that stream in, and for those that have gone."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cinder.assets.image import Image
from cinder.assets.material import Look
from cinder.assets.mesh import MeshData
from cinder.assets.model import ModelData
from cinder.assets.server import AssetServer
from cinder.assets.shapes import SHAPES, shape_mesh
from cinder.assets.subsystem import Stager
from cinder.manifest.diagnostics import Report
from cinder.render.execute.variant import Variant
from cinder.render.names import CameraPipeline

if TYPE_CHECKING:
    from cinder.render.execute.renderer import Renderer


class Staging(Stager):
    def __init__(self, renderer: "Renderer", assets: AssetServer) -> None:
        self._renderer = renderer
        self._assets = assets

    def upload(self, asset: Any, *, can_wait: Callable[[], bool]) -> Iterator[float]:
        gpu_scene, variants = self._renderer.gpu_scene, _variants(asset)
        if isinstance(asset, CameraPipeline):
            gpu_scene.programs.check(asset.trial_steps, self._assets.loaded("material"), report := Report())
            report.raise_errors()
        while not self._renderer.prepare(variants, waits=can_wait()):
            yield math.inf  # no more in this frame
        for part in _parts(asset):
            yield from gpu_scene.textures.upload(part) if isinstance(part, Image) else gpu_scene.batches.upload(part)

    def sweep(self) -> None:
        """Frees what is neither drawn nor part of a loaded asset."""
        parts = {part for asset in self._assets.loaded() for part in _parts(asset)}
        self._renderer.gpu_scene.sweep(parts | {shape_mesh(shape) for shape in SHAPES})
        self._renderer.forget_materials(self._assets.loaded("material"))


def _parts(asset: Any) -> Iterator[Image | MeshData]:
    if isinstance(asset, Image | MeshData):
        yield asset
    elif isinstance(asset, Look):
        yield from (texture.image for _, texture in asset.textures if isinstance(texture.image, Image))
    elif isinstance(asset, ModelData):
        for node in asset.distinct_nodes:
            for mesh, look, _ in node.primitives:
                yield from (mesh, *_parts(look))


def _variants(asset: Any) -> set[Variant]:
    if isinstance(asset, Look):
        return {Variant.of(asset, shape_mesh("cube"))}
    return {
        Variant.of(look, mesh, node.skin is not None and mesh.skin is not None)
        for node in (asset.distinct_nodes if isinstance(asset, ModelData) else ())
        for mesh, look, _ in node.primitives
    }
