"""Solves every `LookAt` and `TwoBoneIk` after physics, and takes the result back before the next tick's clips."""

from typing import Any

import numpy as np

from cinder import Transform, World
from cinder.extend import INDEX, Array, Level, SimulationContext, fields_of, groups, in_range, math3d, runs_with
from cinder.plugins.animation.ik_components import LookAt, TwoBoneIk
from cinder.plugins.animation.turning import swing, turned

_JOINTS: dict[Any, int] = {LookAt: 1, TwoBoneIk: 3}
_STRAIGHT = 1e-3  # of a limb's length: a middle joint this near the line shows no way to bend


@runs_with(LookAt, TwoBoneIk)
def relax(ctx: SimulationContext) -> None:
    """A joint that no clip moves would otherwise creep all the way, whatever the weight."""
    world = ctx.world
    for kind in reversed(_JOINTS):
        for ids in reversed(_by_depth(world, kind)):
            found, left = world.read_columns(kind, ids, ["stored"])["stored"].reshape(len(ids), 2, -1, 4).swapaxes(0, 1)
            joints = _chains(world, ids, _JOINTS[kind])
            is_ours = (_rotations(world, joints) == left).all(axis=-1) & world.having(
                Transform, joints.ravel()
            ).reshape(joints.shape)
            world.write_columns(Transform, joints[is_ours], {"rotation": found[is_ours]})


@runs_with(LookAt, TwoBoneIk)
def solve(ctx: SimulationContext) -> None:
    world = ctx.world
    for kind, turn in ((LookAt, _look), (TwoBoneIk, _reach)):
        for ids in _by_depth(world, kind):
            joints, own = _chains(world, ids, _JOINTS[kind]), world.read_columns(kind, ids)
            is_whole = world.having(Transform, joints.ravel()).reshape(joints.shape).all(axis=1)
            if not is_whole.all():
                ctx.log.once(
                    f"{world.entity(ids[~is_whole][0])} has a TwoBoneIk, but no two joints above it", Level.ERROR
                )
            weights = in_range(fields_of(kind)["weight"], own["weight"])
            is_used = is_whole & (weights > 0) & ((own["target"] == 0) | world.having(Transform, own["target"]))
            stored = np.zeros_like(own["stored"])
            if is_used.any():
                joints, own = joints[is_used], {name: column[is_used] for name, column in own.items()}
                world.transforms.update()
                found = _rotations(world, joints)
                left = math3d.quat_slerp(found, turn(world, joints, found, own), weights[is_used, None])
                left = np.where(np.isfinite(left).all(axis=-1, keepdims=True), math3d.normalized(left), found).astype(
                    np.float32
                )
                world.write_columns(Transform, joints.ravel(), {"rotation": left.reshape(-1, 4)})
                stored[is_used] = np.stack([found, left], axis=1).reshape(len(joints), -1)
            world.write_columns(kind, ids, {"stored": stored})


def _by_depth(world: World, kind: Any) -> list[Array]:
    """Those under others of their kind come later, as a head does after a spine."""
    ids = world.ids_with((kind, Transform))
    above, depths = world.hierarchy.parents[ids & INDEX], np.zeros(len(ids), np.int64)
    while above.any():
        depths += world.having(kind, world.directory.ids[above]) & (above != 0)
        above = world.hierarchy.parents[above]
    return [ids[rows] for rows in sorted(groups(depths), key=lambda rows: depths[rows[0]])]


def _chains(world: World, ids: Array, length: int) -> Array:
    """(entities, length) ids, from the highest joint down to the entity."""
    columns = [ids & INDEX]
    for _ in range(length - 1):
        columns.insert(0, world.hierarchy.parents[columns[0]])
    return np.asarray(world.directory.ids[indices := np.column_stack(columns)] * (indices != 0))


def _rotations(world: World, joints: Array) -> Array:
    return np.asarray(world.read_columns(Transform, joints.ravel(), ["rotation"])["rotation"].reshape(*joints.shape, 4))


def _frames(world: World, ids: Array) -> Array:
    """(..., 3, 4) in the world. The id 0 is the world itself."""
    return np.where((ids != 0)[..., None, None], world.transforms.simulated.values[ids & INDEX], np.eye(3, 4))


def _goals(world: World, own: dict[str, Array]) -> Array:
    frames = _frames(world, own["target"])
    return np.asarray((frames[:, :, :3] @ own["point"][..., None])[..., 0] + frames[:, :, 3])


def _then(turns: Array, frames: Array, rotations: Array) -> Array:
    """The local rotations of joints with these frames, after they have been turned in the world."""
    axes = math3d.normalized(frames[..., :3].swapaxes(-1, -2))  # rows; a mirror turns the other way
    vectors = (axes @ turns[..., :3, None])[..., 0] * np.sign(np.linalg.det(axes))[..., None]
    return math3d.quat_product(rotations, np.concatenate([vectors, turns[..., 3:]], axis=-1))


def _look(world: World, joints: Array, rotations: Array, own: dict[str, Array]) -> Array:
    frames = _frames(world, joints[:, 0])
    turns = swing((frames[:, :, :3] @ own["axis"][..., None])[..., 0], _goals(world, own) - frames[:, :, 3])
    angles = 2 * np.arccos(turns[:, 3].clip(-1, 1))
    turns = math3d.quat_from_turn(
        math3d.normalized(turns[:, :3]) * np.minimum(angles, np.radians(own["max_angle"]))[:, None]
    )
    return _then(turns, frames, rotations[:, 0])[:, None]


def _reach(world: World, joints: Array, rotations: Array, own: dict[str, Array]) -> Array:
    """By the law of cosines. The limb first swings to the goal as a whole, so that a hinge stays a hinge."""
    frames = _frames(world, joints)
    top, middle, end = frames[..., 3].swapaxes(0, 1)
    way = _goals(world, own) - top
    upper, lower, far = (np.linalg.norm(each, axis=1, keepdims=True) for each in (middle - top, end - middle, way))
    way, far = (
        math3d.normalized(np.where(far > 1e-9, way, end - top)),
        far.clip(np.abs(upper - lower) + 1e-6, upper + lower),
    )

    def across(vectors: Array) -> Array:
        return np.asarray(vectors - way * (vectors * way).sum(axis=1, keepdims=True))

    first = swing(end - top, way)
    bend = across(turned(first, middle - top))
    is_straight = np.linalg.norm(bend, axis=1, keepdims=True) < _STRAIGHT * upper
    bend = math3d.normalized(
        np.where(is_straight, across(turned(first, frames[:, 1, :, 2] + 1e-3 * frames[:, 1, :, 0])), bend)
    )
    pole = across(_frames(world, own["pole"])[:, :, 3] - top) * world.having(Transform, own["pole"])[:, None]
    twist = np.arctan2((np.cross(bend, pole) * way).sum(axis=1), (bend * pole).sum(axis=1) + 1e-12)
    twists = math3d.quat_from_turn(way * twist[:, None])
    first, bend = math3d.quat_product(twists, first), turned(twists, bend)
    along = (upper**2 - lower**2 + far**2) / (2 * far)
    joint = way * along + bend * np.sqrt(np.maximum(upper**2 - along**2, 0))
    first = math3d.quat_product(swing(turned(first, middle - top), joint), first)
    second = math3d.quat_product(swing(turned(first, end - middle), way * far - joint), first)
    now, wanted = (math3d.decompose(each)[1] for each in (frames[:, 2], _frames(world, own["target"])))
    third = np.where(own["align"][:, None], math3d.quat_product(wanted, now * (-1, -1, -1, 1)), (0, 0, 0, 1))
    # Each joint is carried by the turn above it, which its own must first take back.
    turns = [
        first,
        *(math3d.quat_product(above * (-1, -1, -1, 1), own) for above, own in ((first, second), (second, third))),
    ]
    return _then(np.stack(turns, axis=1), frames, rotations)
