"""The physics subsystem. Its library is imported when the first body appears."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cinder.core.subsystems import Subsystem, SubsystemContext
from cinder.ecs import fields
from cinder.physics.components import Collider, RigidBody

if TYPE_CHECKING:
    from cinder.ecs.world import World
    from cinder.physics.bodies import Bodies

_GRAVITY = fields.Vec3((0, -9.81, 0))
_GRAVITY.label = "Physics.gravity"


class Physics(Subsystem):
    """`app.get(Physics)`, or `ctx.physics`."""

    id = "physics"

    def __init__(self) -> None:
        self._gravity = (0.0, -9.81, 0.0)
        self._bodies: Bodies | None = None

    def init(self, context: SubsystemContext) -> None:
        self.gravity = context.config.get("gravity", self._gravity)
        self._log = context.log

    @property
    def gravity(self) -> Sequence[float]:
        """Metres per second squared."""
        return self._gravity

    @gravity.setter
    def gravity(self, gravity: Sequence[float]) -> None:
        if _GRAVITY.coerce(gravity).shape != (3,):
            raise _GRAVITY.wrong_type(gravity)
        self._gravity = (float(gravity[0]), float(gravity[1]), float(gravity[2]))
        if self._bodies is not None:
            self._bodies.backend.set_gravity(self._gravity)

    def shutdown(self) -> None:
        if self._bodies is not None:
            self._bodies.backend.close()
            self._bodies = None

    def _step(self, world: "World") -> None:
        if self._bodies is None:
            if not (world._matching((RigidBody,)) or world._matching((Collider,))):
                return
            from cinder.physics.bodies import Bodies
            from cinder.physics.bullet import BulletBackend

            self._bodies = Bodies(world, BulletBackend(), self._log)
            self._bodies.backend.set_gravity(self._gravity)
        self._bodies.step()
