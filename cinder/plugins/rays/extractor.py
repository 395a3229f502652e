"""Keeps the world ready for rays while some pass traces them, and frees it once none does."""

from typing import TYPE_CHECKING

from cinder import Extraction, Extractor, SubsystemContext, World
from cinder.extend import Rendering

if TYPE_CHECKING:
    from cinder.extend import Device, Texture
    from cinder.plugins.rays.scene import RayScene

_IDLE_FRAMES = 600  # so that a setting which is switched to and fro builds nothing again


class RayExtractor(Extractor):
    supplies = ("ray_scene", "ray_textures")

    def init(self, context: SubsystemContext, device: "Device") -> None:
        self._context = context
        self.scene: RayScene | None = None
        self._idle = 0

    def extract(self, world: World, frame: Extraction) -> None:
        self._idle += 1
        if self._idle == _IDLE_FRAMES:
            self.shutdown()

    def supply(self, name: str) -> "Texture":
        if self.scene is None:
            from cinder.plugins.rays.scene import RayScene  # imports numba

            self.scene = RayScene(self._context.get(Rendering).renderer)
        self._idle = 0
        self.scene.update()
        return self.scene.texels.texture if name == "ray_scene" else self.scene.atlas.texture

    def shutdown(self) -> None:
        if self.scene:
            self.scene.close()
        self.scene = None
