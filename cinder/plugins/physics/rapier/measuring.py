"""The kernel that finds the nearest points between two bodies, or a shape and a body."""

from typing import Annotated

import numpy as np

from cinder.extend import Array, Doubles, Doubles2, Floats, Ints, compiled, portable, spelled
from cinder.plugins.physics.kernel_vectors import minus, plus, put, quat, scaled, vec
from cinder.plugins.physics.rapier.distances import PIECE, distance_to
from cinder.plugins.physics.rapier.gathering import add_prop
from cinder.plugins.physics.rapier.scenery import PROP
from cinder.plugins.physics.vectors import ZERO, Vector

Props = Annotated[Array, spelled(PROP)]


@portable
def _pieces(props: Array, rows: Array, pose: Array, numbers: Array, low: Vector, high: Vector, margin: float) -> Array:
    middle, half = scaled(plus(low, high, 1.0), 0.5), plus(scaled(minus(high, low), 0.5), (1.0, 1.0, 1.0), margin)
    pieces = np.empty(8, PIECE)
    while True:
        count = np.int64(0)
        for row in rows:
            count = add_prop(pieces, count, props[row], (vec(pose), quat(pose[3:])), numbers, middle, half)  # type: ignore
        if count <= len(pieces):
            return pieces[:count]
        pieces = np.empty(count, PIECE)


@compiled
def contacts(props: Props, numbers: Floats, first: Ints, second: Ints, places: Doubles, margin: float) -> Doubles2:
    """A distance, a normal and a point on the second, for each two pieces within the margin.

    `first` and `second` are rows of `props`. `places` has the two bodies' poses, and then the second's bounds.
    """
    found, count, work = np.empty((8, 7)), 0, np.empty((4, 6))
    for own in _pieces(props, first, places, numbers, vec(places[14:]), vec(places[17:]), margin):
        for piece in _pieces(props, second, places[7:], numbers, vec(own.low), vec(own.high), margin):
            distance, normal, point = distance_to(piece, numbers, work, own, ZERO)
            if distance <= margin:
                if count == len(found):
                    found = np.concatenate((found, found))
                found[count, 0] = distance
                put(found[count, 1:], normal)
                put(found[count, 4:], point)
                count += 1
    return found[:count]
