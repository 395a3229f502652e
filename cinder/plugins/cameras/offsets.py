"""Blends and shakes, which move a camera's picture and leave its `Transform` alone."""

import numpy as np

from cinder import Camera, Transform, World
from cinder.extend import INDEX, Array, SimulationContext, math3d, rotation_of, runs_with
from cinder.plugins.cameras.components import CameraBlend, CameraShake
from cinder.plugins.cameras.cuts import Cuts

_RATES = np.array([[1.0, 1.13, 0.87, 0.93, 1.07], [2.21, 1.87, 2.39, 2.03, 1.73]])  # so that no two axes keep step
_NEARLY_ALL = 1 - 1e-5  # `elapsed` is a sum of float32s
_NO_TURN = np.array([0.0, 0.0, 0.0, 1.0])

Offset = tuple[Array, Array, float]
"""As `Camera.shift`, `tilt` and `widen`."""


@runs_with(CameraBlend, CameraShake)
def offset_cameras(ctx: SimulationContext) -> None:
    world, cuts, offsets = ctx.world, ctx.get(Cuts), {}
    for id in world.ids_with((CameraBlend, Camera, Transform)).tolist():
        blend = world.entity(id)[CameraBlend]
        is_active = world.entity(id)[Camera].active  # one that has been cut from keeps the picture that it had
        if (
            is_active
            and blend.elapsed < blend.seconds
            and blend.source
            and world.has(blend.source, Camera, Transform)[0]
        ):
            blend.elapsed = min(blend.elapsed + ctx.dt, blend.seconds)
            share = blend.elapsed / blend.seconds
            if share < _NEARLY_ALL:
                offsets[id] = _towards(world, id, blend.source.id, 1 - share * share * (3 - 2 * share))
    for id in world.ids_with((CameraShake, Camera)).tolist():
        if (shake := world.entity(id)[CameraShake]).trauma > 0:
            shake.phase += shake.frequency * ctx.real_dt
            swings = np.sin(2 * np.pi * shake.phase * _RATES).T @ (0.65, 0.35) * min(shake.trauma, 1) ** 2
            shake.trauma = min(max(shake.trauma - shake.decay * ctx.real_dt, 0), 1)
            shift, tilt, widen = offsets.get(id, (np.zeros(3), _NO_TURN, 0.0))
            turn = math3d.quat_from_euler(swings[2:] * shake.angle)
            offsets[id] = shift + np.append(swings[:2] * shake.distance, 0), math3d.quat_product(tilt, turn), widen
    for id in cuts.offset_ids(offsets):
        camera = world.entity(id)[Camera]
        camera.shift, camera.tilt, camera.widen = offsets.get(id, (np.zeros(3), _NO_TURN, 0.0))


def _towards(world: World, id: int, source: int, share: float) -> Offset:
    """The source's own offset counts, so that a cut in the middle of a blend goes on from what was seen."""
    own, other = (world.transforms.current().values[each & INDEX].astype(float) for each in (id, source))
    axes, other_axes, before = rotation_of(own), rotation_of(other), world.entity(source)[Camera]
    shift = (other[:, 3] + other_axes @ before.shift - own[:, 3]) @ axes
    tilt = math3d.quat_product(math3d.quat_from_matrix(axes.T @ other_axes), np.asarray(before.tilt, float))
    widen = before.fov + before.widen - world.entity(id)[Camera].fov
    return shift * share, math3d.quat_slerp(_NO_TURN, tilt, share), widen * share
