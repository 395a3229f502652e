"""What physics tells a game: events, the answers to queries, and its error."""

from dataclasses import dataclass

from cinder import CinderError, Entity
from cinder.extend import Array


class PhysicsError(CinderError):
    """A query or a force names an unknown layer or shape, or has no direction, or is not for a dynamic body."""


@dataclass(frozen=True)
class TriggerEnter:
    """An event: `other` has begun to overlap `trigger`."""

    trigger: Entity
    """The entity whose collider is a trigger."""
    other: Entity
    """What has entered it."""


@dataclass(frozen=True)
class TriggerExit:
    """An event: `other` no longer overlaps `trigger`. Either may have been despawned."""

    trigger: Entity
    """The entity whose collider is a trigger."""
    other: Entity
    """What has left it."""


@dataclass(frozen=True, eq=False)
class CollisionEnter:
    """An event: `entity` has begun to touch `other`."""

    entity: Entity
    """The collider or character that has `events`."""
    other: Entity
    """What it touches."""
    point: Array
    """Where they touch, in the world."""
    normal: Array
    """Points from `other` towards `entity`."""
    speed: float
    """How fast the two were closing along the normal, in metres a second."""


@dataclass(frozen=True)
class CollisionExit:
    """An event: `entity` no longer touches `other`. Either may have been despawned."""

    entity: Entity
    """The collider or character that has `events`."""
    other: Entity
    """What it was touching."""


@dataclass(frozen=True, eq=False)
class Hit:
    """The first thing that a ray or a cast shape meets."""

    entity: Entity
    """The entity that was met."""
    point: Array
    """Where it was met, in the world."""
    normal: Array
    """The direction that its surface faces there."""
    distance: float
    """How far the ray or the shape had gone."""


@dataclass(frozen=True, eq=False)
class Hits:
    """What `Physics.raycast_many` returns: arrays with a row for each ray."""

    entities: Array
    """The id of the entity that each ray met, or 0 for a miss."""
    points: Array
    """Where each ray met it. For a miss, this is the ray's end."""
    normals: Array
    """The direction that the surface faces there, or zeros for a miss."""
    distances: Array
    """How far each ray went, or infinity for a miss."""
