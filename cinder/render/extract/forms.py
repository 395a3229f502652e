"""How a plug-in puts surfaces of its own among the world's meshes. They are then lit, sorted, culled, tinted, hidden
and picked as any other, and take their entities' materials."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.assets.material import Factors, Form, Look
from cinder.assets.mesh import MeshData
from cinder.assets.model import Primitive
from cinder.core.arrays import Array
from cinder.render.execute.uniforms import BOX, ORDER, OWN

if TYPE_CHECKING:
    from cinder.render.extract.drawables import Drawables

MAX_ORDER = 2**24
"""A float32 holds every whole number up to here."""
_PLAIN = Factors(metallic=0.0, roughness=0.9)


class FormedMeshes:
    """One extractor's instances. An entity can have any number of them."""

    def __init__(self, drawables: "Drawables", placer: int) -> None:
        self._drawables, self._placer = drawables, placer

    def add(self, ids: Array, mesh: MeshData, look: Look, *, boxes: Any, order: Any = 0, **values: Any) -> None:
        """An instance for each id. `values` are those of the look's form, and `boxes` the centre and half size of what
        each draws, in its entity's space. Each is one for all, or has a row for each."""
        assert look.form is not None
        if len(ids):
            numbers = _numbers(len(ids), look.form, boxes, order, values)
            self._drawables.add_formed(self._placer, ids, Primitive(mesh, look, _PLAIN), numbers)

    def update(self, ids: Array, form: Form, *, boxes: Any, order: Any = 0, **values: Any) -> None:
        """As `add`, for the instances that these entities have, all of this form. The ids are sorted."""
        if len(ids):
            self._drawables.set_numbers(self._placer, ids, _numbers(len(ids), form, boxes, order, values))

    def remove(self, ids: Array | None = None) -> None:
        """All that these entities have, whether or not they are alive; with None, all."""
        self._drawables.remove(self._drawables.slots_of(self._placer, ids))


def flat_boxes(low: Array, high: Array, *, turns: Any = False) -> Array:
    """`boxes` for rectangles in the XY plane, from their corners. One that `turns` may face any way."""
    boxes = np.zeros((len(low), 6), np.float32)
    boxes[:, :2], boxes[:, 3:5] = (low + high) / 2, np.abs(high - low) / 2
    if np.any(turns):
        turning = np.broadcast_to(turns, len(low))
        radii = np.linalg.norm(np.maximum(np.abs(low[turning]), np.abs(high[turning])), axis=1)
        boxes[turning, :3], boxes[turning, 3:] = 0, radii[:, None]
    return boxes


def _numbers(count: int, form: Form, boxes: Any, order: Any, values: dict[str, Any]) -> Array:
    numbers, at = np.empty((count, OWN + sum(width for _, width in form.values)), np.float32), OWN
    numbers[:, BOX:ORDER], numbers[:, ORDER] = boxes, np.clip(order, -MAX_ORDER, MAX_ORDER)
    for name, width in form.values:
        numbers[:, at if width == 1 else slice(at, at + width)], at = values[name], at + width
    return numbers
