"""Meshes on the GPU. They share a few large buffers, so that one command can draw many."""

from bisect import bisect
from functools import cached_property

import numpy as np

from cinder.assets.mesh import VERTEX_FLOATS, MeshData
from cinder.core.arrays import Array
from cinder.gfx.device import Device
from cinder.gfx.resources import Buffer

_FIRST_PAGE, _LARGEST_PAGE = 2**16, 2**20  # vertices. Each page is twice the last, and a larger mesh has its own
_INDICES_A_VERTEX = 8  # with levels of detail and a hull
_SKIN_BYTES = 32


class Ranges:
    """Hands out the first free range that is long enough, and joins freed ones with their neighbours."""

    def __init__(self, length: int) -> None:
        self._length = length
        self._free = [(0, length)]

    @property
    def is_unused(self) -> bool:
        return self._free == [(0, self._length)]

    def has_room(self, length: int) -> bool:
        return any(stop - start >= length for start, stop in self._free)

    def take(self, length: int) -> int:
        at, (start, stop) = next(each for each in enumerate(self._free) if each[1][1] - each[1][0] >= length)
        self._free[at : at + 1] = [(start + length, stop)] * (start + length < stop)
        return start

    def release(self, start: int, length: int) -> None:
        stop = start + length
        first = last = bisect(self._free, (start, stop))
        if first and self._free[first - 1][1] == start:
            start = self._free[first := first - 1][0]
        if last < len(self._free) and self._free[last][0] == stop:
            stop, last = self._free[last][1], last + 1
        self._free[first:last] = [(start, stop)]


class Page:
    def __init__(self, device: Device, *, vertices: int, indices: int, skinned: bool) -> None:
        self.vertices = device.buffer("meshes' vertices", 4 * VERTEX_FLOATS * vertices, "VERTEX|COPY_DST")
        self.indices = device.buffer("meshes' indices", 4 * indices, "INDEX|COPY_DST")
        self.skin = device.buffer("meshes' skins", _SKIN_BYTES * vertices, "VERTEX|COPY_DST") if skinned else None
        self.vertex_ranges, self.index_ranges = Ranges(vertices), Ranges(indices)

    def free(self) -> None:
        for buffer in filter(None, (self.vertices, self.indices, self.skin)):
            buffer.free()


class GpuMesh:
    """Its indices count from the start of the page. A base vertex would shift `vertex_index` on some GPUs only."""

    def __init__(self, device: Device, data: MeshData, page: Page, indices: Array) -> None:
        self._device, self._data, self.page = device, data, page
        self.morphs = device.buffer_with("morph targets", data.morphs.packed(), "STORAGE") if data.morphs else None
        self._lengths = max(len(data.vertices), 1), max(len(indices), 1)
        self.first_vertex = page.vertex_ranges.take(self._lengths[0])
        self.first_index = page.index_ranges.take(self._lengths[1])
        device.write(page.vertices, data.vertices, 4 * VERTEX_FLOATS * self.first_vertex)
        device.write(
            page.indices, indices + np.uint32(self.first_vertex) if self.first_vertex else indices, 4 * self.first_index
        )
        if page.skin and data.skin is not None:
            device.write(page.skin, data.skin, _SKIN_BYTES * self.first_vertex)
        self.index_counts = [len(lod.indices) for lod in data.lods]
        self.index_starts = [sum(self.index_counts[:level]) for level in range(len(data.lods))]
        """Of each level of detail, from `first_index`. Those of `MeshData.hull` or `layers` follow the last."""
        self.layer_counts = [len(each) for each in data.layers]

    @property
    def place(self) -> tuple[object, ...]:
        """All that a command which draws it says."""
        return self.page, self.first_index, self.index_counts, self.layer_counts

    @cached_property
    def edges(self) -> Buffer:
        """Its own indices, with the two ends of an edge in place of each corner of a triangle."""
        triangles = np.concatenate([lod.indices for lod in self._data.lods]).reshape(-1, 3) + self.first_vertex
        return self._device.buffer_with("a mesh's edges", triangles[:, [0, 1, 1, 2, 2, 0]].astype(np.uint32), "INDEX")

    def free(self) -> None:
        self.page.vertex_ranges.release(self.first_vertex, self._lengths[0])
        self.page.index_ranges.release(self.first_index, self._lengths[1])
        for buffer in filter(None, (self.morphs, vars(self).get("edges"))):
            buffer.free()


class MeshPages:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.pages: list[Page] = []

    def upload(self, data: MeshData) -> GpuMesh:
        parts = [*(lod.indices for lod in data.lods), *([data.hull.indices] if data.hull else data.layers)]
        indices = (parts[0] if len(parts) == 1 else np.concatenate(parts)).astype(np.uint32, copy=False)
        return GpuMesh(self._device, data, self._page_for(data, max(len(indices), 1)), indices)

    def replace(self, mesh: GpuMesh, data: MeshData) -> GpuMesh:
        """Its page is kept until it is known whether the new one goes there."""
        mesh.free()
        new = self.upload(data)
        self._free_if_unused(mesh.page)
        return new

    def _page_for(self, data: MeshData, indices: int) -> Page:
        skinned, vertices = data.skin is not None, max(len(data.vertices), 1)
        alike = [page for page in self.pages if (page.skin is not None) == skinned]
        for page in alike:
            if page.vertex_ranges.has_room(vertices) and page.index_ranges.has_room(indices):
                return page
        usual = min(_FIRST_PAGE << len(alike), _LARGEST_PAGE)
        vertices, indices = max(vertices, usual), max(indices, usual * _INDICES_A_VERTEX)
        self.pages.append(Page(self._device, vertices=vertices, indices=indices, skinned=skinned))
        return self.pages[-1]

    def free(self, mesh: GpuMesh) -> None:
        mesh.free()
        self._free_if_unused(mesh.page)

    def _free_if_unused(self, page: Page) -> None:
        if page.vertex_ranges.is_unused:
            self.pages.remove(page)
            page.free()
