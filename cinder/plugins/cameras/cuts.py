"""Changes from one camera to another."""

from collections.abc import Collection
from numbers import Real
from typing import SupportsIndex

import numpy as np

from cinder import Camera, EcsError, SubsystemContext, World
from cinder.extend import Service, SimulationContext
from cinder.plugins.cameras.components import CameraBlend, CameraShake


class Cuts(Service):
    id = "cinder_cameras"

    def init(self, context: SubsystemContext) -> None:
        self._world, self._ctx = context.get(World), context.get(SimulationContext)
        self._offset: set[int] = set()

    def cut_to(self, camera: str | SupportsIndex, blend: float) -> None:
        world, entity = self._world, self._world.entity(camera)
        if not (isinstance(blend, Real) and 0 <= blend < np.inf):
            raise EcsError(f"`blend` is a number of seconds from 0, not {blend!r}")
        ids, own = world.ids_with((Camera,)), entity[Camera]
        values = world.read_columns(Camera, ids)
        is_rival = values["active"] & (ids != entity.id) & (values["clear"] == own.clear)
        is_rival &= (values["viewport"] == own.viewport).all(axis=1) & ~values["texture_size"].all(axis=1)
        if own.active and not is_rival.any():
            return
        rivals = ids[is_rival][np.argsort(values["order"][is_rival], kind="stable")]
        world.scatter(rivals, Camera.active, False)
        own.active, own.shift, own.tilt, own.widen = True, (0, 0, 0), (0, 0, 0, 1), 0
        is_blended = bool(blend) and len(rivals) > 0
        if is_blended or CameraBlend in entity:
            blending = CameraBlend(source=int(rivals[-1]), seconds=float(blend)) if is_blended else CameraBlend()
            (self._ctx.commands if world.running_system else world).add(entity, blending)

    def offset_ids(self, moved: Collection[int]) -> list[int]:
        """Those, and the active cameras that have been left with an offset."""
        world = self._world
        owned = {id for kind in (CameraBlend, CameraShake) for id in world.ids_with((kind, Camera)).tolist()}
        ids, self._offset = np.array(sorted(owned | self._offset), np.int64), owned
        values = world.read_columns(Camera, ids := ids[world.has(ids, Camera)], ["active", "shift", "tilt", "widen"])
        is_off = values["shift"].any(axis=1) | values["tilt"][:, :3].any(axis=1) | (values["widen"] != 0)
        return [id for id, is_due in zip(ids.tolist(), values["active"] & is_off, strict=True) if is_due or id in moved]
