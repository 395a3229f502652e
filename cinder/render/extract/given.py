"""What a pipeline takes from files and from the world's queries."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cinder.assets.handles import AssetHandle
from cinder.assets.image import Image
from cinder.assets.server import AssetServer
from cinder.core.arrays import Array
from cinder.core.log import Log
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import WorldTransform
from cinder.ecs.world import World
from cinder.gfx.specs import BufferSpec
from cinder.render.entity_fields import read_field
from cinder.render.extract.mesh_files import MeshFiles
from cinder.render.graph.pipeline import FromFile, FromQuery

_BLACK = Image.of("black", np.zeros((1, 1, 3), np.uint8))


class GivenValues:
    def __init__(self, world: World, assets: AssetServer, meshes: MeshFiles, log: Log) -> None:
        self._world, self._assets, self._meshes, self._log = world, assets, meshes, log
        self._files: dict[FromFile, tuple[AssetHandle[Image], Image]] = {}
        self._records: dict[FromQuery, tuple[object, Array]] = {}
        self.references: dict[Path, str] = {}
        """Of the meshes that passes draw."""

    def value_of(self, source: FromFile | FromQuery | Path) -> Any:
        """As `FrameInput.given`."""
        if isinstance(source, FromQuery):
            return self._elements(source)
        if isinstance(source, FromFile):
            return self._image(source)
        if source not in self.references:
            self.references[source] = self._assets.reference_to(source)
        return self._meshes.mesh(self.references[source])

    def forget(self) -> None:
        """For when the pipeline has changed."""
        self._files, self._records, self.references = {}, {}, {}

    def _image(self, source: FromFile) -> Image:
        """A file that has become another kind of texture would not fit the shaders, so the last one stays."""
        if source not in self._files:
            reference, entry_at = (
                self._assets.reference_to(source.path),
                partial(self._assets.texture_entry, use=source.use),
            )
            self._files[source] = self._assets.request(reference, entry_at, self._log, wait=True), _BLACK
        handle, image = self._files[source]
        if (new := handle.value) is not image and new is not None:
            if new.dimension == source.dimension:
                self._files[source] = handle, (image := new)
            else:
                self._log.once(f"{new.name} is now a {new.dimension} texture; that counts once its pipeline is saved")
        return image

    def _elements(self, source: FromQuery) -> Array:
        """In the order of the entities' indices."""
        world, kinds = self._world, {each.kind for each in source.fields}
        shown = world.transforms.shown.last_changed if WorldTransform in kinds else 0
        layouts = [world.changes_of(kind).layout for kind in (*kinds, *(term.kind for term in source.query.terms))]
        key = (shown, layouts, world.hierarchy.revision, [world.changes_of(kind).latest() for kind in kinds])
        if source not in self._records or self._records[source][0] != key:
            for kind in kinds - {WorldTransform}:
                world.watch(kind)
            ids = world.directory.ids[np.sort(world.ids_with(source.query.required, source.query.excluded) & INDEX)]
            members = tuple((each.member, each.type) for each in source.fields)
            records = np.zeros(len(ids), BufferSpec("Element", 1, members).dtype)
            for field in source.fields:
                records[field.member] = read_field(world, field, ids)
            before = self._records[source][1] if source in self._records else None
            is_same = before is not None and before.tobytes() == records.tobytes()
            self._records[source] = key, before if before is not None and is_same else records
            world.advance_change_tick()
        return self._records[source][1]
