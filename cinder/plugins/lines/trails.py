"""Records where each trail's entity has been."""

import numpy as np

from cinder import WorldTransform
from cinder.extend import Array, SystemContext, runs_with
from cinder.plugins.lines.components import TRAIL_POINTS, Trail

_AGE = 3


@runs_with(Trail)
def extend(ctx: SystemContext) -> None:
    for trail, where in ctx.world.query("mut cinder:Trail, cinder:WorldTransform"):
        _extend(trail, where, ctx.dt)


def _extend(trail: Trail, where: WorldTransform, dt: float) -> None:
    points, places = trail.points.reshape(-1, TRAIL_POINTS, 4).copy(), where.position
    interval = trail.seconds / (TRAIL_POINTS - 2)
    points[..., _AGE] += dt
    # After a gap it starts anew, since it would otherwise be joined across the gap.
    count = np.where(trail.emitting & (points[:, 0, _AGE] > interval + 1.5 * dt), 0, trail.count)
    is_due = (
        trail.emitting & ((count <= 0) | (points[:, 0, _AGE] >= 0.999 * interval)) & np.isfinite(places).all(axis=1)
    )
    points[is_due, 1:] = points[is_due, :-1]
    points[is_due, 0, :_AGE], points[is_due, 0, _AGE] = places[is_due], 0
    young = np.count_nonzero((points[..., _AGE] < trail.seconds[:, None]) & _first(count + is_due), axis=1)
    count = np.minimum(
        np.minimum(count + is_due, TRAIL_POINTS), young + (young > 0)
    )  # one more, for the tail to end on
    trail.points, trail.count = (points * _first(count)[..., None]).reshape(len(points), -1), count


def _first(counts: Array) -> Array:
    return np.asarray(np.arange(TRAIL_POINTS) < counts[:, None])
