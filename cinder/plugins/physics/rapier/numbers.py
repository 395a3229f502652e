"""Numbers to and from Rapier. To read many values, their serialised form is twice as quick as their tuples."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import numpy as np
import rapier3d as rapier

from cinder.extend import Array

_HEADER = 2  # floats' worth: a signature and a version


def pose_of(position: Any, rotation: Any) -> rapier.Isometry3:
    return rapier.Isometry3(tuple(position), tuple(rotation))


def box_of(low: Any, high: Any) -> rapier.Aabb:
    return rapier.Aabb(tuple(low), tuple(high))


def vectors_of(things: Iterable[Any], name: str) -> Array:
    """(n, 3): this attribute of each."""
    data = b"".join(map(rapier.Vec3.to_bytes, map(attrgetter(name), things)))
    return np.frombuffer(data, "<f4").reshape(-1, _HEADER + 3)[:, _HEADER:]


def states_of(bodies: list[rapier.RigidBody]) -> Array:
    """(n, 13): position, rotation, linear velocity and angular velocity."""
    data = b"".join(map(rapier.Isometry3.to_bytes, map(attrgetter("position"), bodies)))
    poses, state = np.frombuffer(data, "<f4").reshape(-1, _HEADER + 7)[:, _HEADER:], np.empty((len(bodies), 13))
    state[:, :3], state[:, 3:7] = poses[:, 4:], poses[:, :4]
    state[:, 7:10], state[:, 10:] = vectors_of(bodies, "linvel"), vectors_of(bodies, "angvel")
    return state


def indices_of(handles: Iterable[Any], name: str = "index") -> Array:
    return np.fromiter(map(attrgetter(name), handles), np.int64)
