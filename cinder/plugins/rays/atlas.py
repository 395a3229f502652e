"""`ray_textures`: a small copy of every material's texture, since a ray may hit any of them."""

import math
from collections.abc import Collection

from cinder.extend import MAX_TEXTURE_SIDE, Commands, GpuScene, Image, LiveImage, Texture, TextureSpec

_TILE = 512
_FORMAT = "rgba8unorm-srgb"


class Atlas:
    """A square of tiles. They shrink once there are more than 256."""

    def __init__(self, gpu_scene: GpuScene) -> None:
        self._gpu_scene = gpu_scene
        self._across, self._side = 0, 1
        self._tiles: dict[Image | int, int] = {}
        self._copied: dict[Image | int, object] = {}  # what each tile was drawn from
        self.changing: list[Image | int] = []
        """Those of cameras, and those that a game writes to."""
        self.texture = self._new_texture()

    def hold(self, images: Collection[Image | int]) -> None:
        """And no others. Any may move."""
        self._tiles = {image: tile for image, tile in self._tiles.items() if image in images}
        if len(images) > self._across**2:
            self._across = 1 << math.ceil(math.log2(len(images)) / 2)
            self._side, self._tiles = min(_TILE, MAX_TEXTURE_SIDE // self._across), {}
            old, self.texture = self.texture, self._new_texture()
            old.free()
        self._copied = {image: copied for image, copied in self._copied.items() if image in self._tiles}
        free = iter(sorted(set(range(self._across**2)) - set(self._tiles.values())))
        self._tiles |= {image: next(free) for image in images if image not in self._tiles}
        self.changing = [image for image in images if isinstance(image, int | LiveImage)]
        self.copy(images)

    def rect_of(self, image: Image | int) -> tuple[int, int, int, int]:
        """A small image keeps its texels."""
        down, across = divmod(self._tiles[image], self._across)
        width, height = self._gpu_scene.textures.of(image).spec.size_at(0)
        return across * self._side, down * self._side, min(width, self._side), min(height, self._side)

    def copy(self, images: Collection[Image | int]) -> bool:
        """Draws those that are out of date. Returns whether any was, not counting cameras', which always are."""
        commands, has_changed = Commands(), False
        for image in images:
            source, rect = self._gpu_scene.textures.of(image), self.rect_of(image)
            is_stale = self._copied.get(image) != (state := (source, getattr(image, "revision", 0)))
            if (is_stale or isinstance(image, int)) and "32" not in source.spec.format:
                shrinking = max(source.spec.width / rect[2], source.spec.height / rect[3])
                view = source.view(min(int(math.log2(shrinking)), source.spec.mips - 1), 0)
                self._gpu_scene.blitter.draw(commands, view, self.texture.view(), _FORMAT, rect)
            self._copied[image], has_changed = state, has_changed or is_stale
        if commands:
            self._gpu_scene.device.submit([commands], "copying textures for rays")
        return has_changed

    def _new_texture(self) -> Texture:
        side = max(self._across * self._side, 1)
        usage = "TEXTURE_BINDING|RENDER_ATTACHMENT"
        return self._gpu_scene.device.texture("textures for rays", TextureSpec(_FORMAT, side, side), usage)
