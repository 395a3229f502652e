"""Records where each trail's entity has been."""

import numpy as np

from cinder import WorldTransform
from cinder.extend import Array, SystemContext, runs_with
from cinder.plugins.lines.components import TRAIL_POINTS, Trail

_AGE = 3
_TELEPORT = 2.0  # metres in a tick, as for interpolation


@runs_with(Trail)
def extend(ctx: SystemContext) -> None:
    for trail, where in ctx.world.query("mut cinder:Trail, cinder:WorldTransform"):
        _extend(trail, where, ctx.dt)


def _extend(trail: Trail, where: WorldTransform, dt: float) -> None:
    points, places = trail.points.reshape(-1, TRAIL_POINTS, 4).copy(), where.position
    interval = trail.seconds / (TRAIL_POINTS - 2)
    points[..., _AGE] += dt
    # After a gap it starts anew, since it would otherwise be joined across the gap.
    has_gap = (points[:, 0, _AGE] > interval + 1.5 * dt) | (trail.count >= 2) & _has_teleported(points, places, dt)
    count = np.where(trail.emitting & has_gap, 0, trail.count)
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


def _has_teleported(points: Array, places: Array, dt: float) -> Array:
    """Since its newest point it has gone very fast, and more than twice as fast as it came to that point."""
    newest, older = points[:, 0].astype(np.float64), points[:, 1]
    with np.errstate(all="ignore"):
        speed = np.linalg.norm(places - newest[:, :_AGE], axis=1) / newest[:, _AGE]
        before = np.linalg.norm(newest[:, :_AGE] - older[:, :_AGE], axis=1) / (older[:, _AGE] - newest[:, _AGE])
        return np.asarray(np.isfinite(speed) & (speed * dt >= _TELEPORT) & (speed > 2 * before))


def _first(counts: Array) -> Array:
    return np.asarray(np.arange(TRAIL_POINTS) < counts[:, None])
