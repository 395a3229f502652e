"""Handles to what is on the GPU. Importing this module imports wgpu."""

from functools import cached_property
from typing import Any

import wgpu

from cinder.core.handles import Pool
from cinder.gfx.specs import TextureSpec

_SMALL_WRITE = 2**18  # bytes, for which memory does not run out


class _Resource:
    """A handle to something on the GPU. Using it after `free` raises `StaleHandleError`, where wgpu would abort."""

    def __init__(self, pool: Pool[Any], raw: Any) -> None:
        self._pool = pool
        self._handle = pool.add(raw)
        self.is_freed = False

    @cached_property
    def raw(self) -> Any:
        return self._pool[self._handle]

    def free(self) -> None:
        self._pool.remove(self._handle).destroy()
        vars(self).pop("raw", None)
        self.is_freed = True


class Buffer(_Resource):
    def __init__(self, pool: Pool[Any], raw: Any) -> None:
        super().__init__(pool, raw)
        self.size = int(raw.size)
        self.safe_size = min(self.size, _SMALL_WRITE) if raw.usage & wgpu.BufferUsage.COPY_DST else 0
        """An aligned write that ends within this cannot fail."""

    def binding(self, size: int | None = None) -> dict[str, Any]:
        return {"buffer": self.raw, "offset": 0, "size": size or self.size}


class Texture(_Resource):
    def __init__(self, pool: Pool[Any], raw: Any, spec: TextureSpec) -> None:
        super().__init__(pool, raw)
        self.spec = spec
        self._views: dict[tuple[int | None, int | None, str | None], Any] = {}

    def view(self, level: int | None = None, layer: int | None = None, dimension: str | None = None) -> Any:
        """All of the texture, or one of its levels, or one layer of that."""
        raw, key = self.raw, (level, layer, dimension)
        if key not in self._views:
            self._views[key] = raw.create_view(
                dimension=dimension or (self.spec.dimension if layer is None else "2d"),
                base_mip_level=level or 0,
                mip_level_count=self.spec.mips if level is None else 1,
                base_array_layer=layer or 0,
                array_layer_count=self.spec.layers if layer is None and self.spec.dimension != "3d" else 1,
            )
        return self._views[key]
