"""What physics tells a game: events, the answers to queries, and its error."""

from dataclasses import dataclass

from cinder import CinderError, Entity
from cinder.extend import Array


class PhysicsError(CinderError):
    """A query or a force names an unknown layer or shape, or has no direction, or is not for a dynamic body."""


@dataclass(frozen=True)
class TriggerEnter:
    """`other` has begun to overlap `trigger`."""

    trigger: Entity
    other: Entity


@dataclass(frozen=True)
class TriggerExit:
    """`other` no longer overlaps `trigger`. Either may have been despawned."""

    trigger: Entity
    other: Entity


@dataclass(frozen=True, eq=False)
class CollisionEnter:
    """`entity`, which asked for `events`, has begun to touch `other`."""

    entity: Entity
    other: Entity
    point: Array
    normal: Array
    """Points from `other` towards `entity`."""
    speed: float
    """How fast the two were closing along the normal, in metres a second."""


@dataclass(frozen=True)
class CollisionExit:
    """`entity` no longer touches `other`. Either may have been despawned."""

    entity: Entity
    other: Entity


@dataclass(frozen=True, eq=False)
class Hit:
    """The first thing that a ray or a cast shape meets."""

    entity: Entity
    point: Array
    normal: Array
    distance: float
    """How far the ray or the shape had gone."""


@dataclass(frozen=True, eq=False)
class Hits:
    """A row for each ray. A miss has the entity id 0, an infinite distance, the ray's end and a zero normal."""

    entities: Array
    points: Array
    normals: Array
    distances: Array
