"""Runs the ragdolls, after each step. Their limbs are ordinary entities, so saves and snapshots hold them.

Going limp takes two ticks. The first marks where the bones are, and the second sees from that how fast they move.
"""

from itertools import combinations

import numpy as np

from cinder import Entity, Transform
from cinder.extend import INDEX, Array, Level, ModelNode, Models, SystemContext, fields_of, in_range, math3d
from cinder.plugins.physics.components import Collider, Joint, RigidBody
from cinder.plugins.physics.ragdoll_components import Limb, Ragdoll
from cinder.plugins.physics.record import TELEPORT
from cinder.plugins.physics.skeleton import Bone, limbs_of
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import inverse, product, rotated, to_turns

_LEAST_MASS = 0.03  # of the whole, for a limb. A far lighter one would make its joints stretch
_THINNEST = 0.3  # of its radius, to which a limb shrinks so as not to start inside another
_JOINT_DAMPING = 6.0  # a second, for the limb's own inertia
_DRAG = 3.0  # of each limb's spin, or else a round one would roll for ever


def update(ctx: SystemContext, table: Table, models: Models | None) -> None:
    world = table.world
    ids, limbs = np.sort(world.ids_with((Ragdoll,))), np.sort(world.ids_with((Limb,)))
    values = {name: in_range(fields_of(Ragdoll)[name], each) for name, each in world.read_columns(Ragdoll, ids).items()}
    links = world.read_columns(Limb, limbs)
    has_limbs, is_built = np.isin(ids, links["ragdoll"]), np.isin(ids, links["ragdoll"][world.having(RigidBody, limbs)])
    change = table.dt / np.maximum(values["fade"], table.dt) * np.where(values["active"], 1, -1)
    weights = np.clip(values["weight"] + change, 0, 1) * has_limbs
    weights[np.isin(ids, links["ragdoll"][~world.directory.alive(links["bone"])])] = 0  # its model has changed
    for id in ids[values["active"] & ~has_limbs].tolist() if models else ():
        _mark(ctx, table, id, models)  # type: ignore[arg-type]
    for row in np.flatnonzero((weights > 0) & ~is_built).tolist() if models else ():
        _build(ctx, table, Entity(world, int(ids[row])), limbs[links["ragdoll"] == ids[row]], models)  # type: ignore[arg-type]
    if (changed := weights.astype(np.float32) != values["weight"]).any():
        world.write_columns(Ragdoll, ids[changed], {"weight": weights[changed]})
    if len(limbs):
        rows = np.searchsorted(ids, links["ragdoll"])
        own = np.where(np.append(ids, 0)[rows] == links["ragdoll"], np.append(weights, 0)[rows], 0)
        posed = world.directory.alive(links["bone"]) & world.having(RigidBody, limbs)
        _pose(table, limbs[posed], {name: column[posed] for name, column in links.items()}, own[posed])
        if len(done := limbs[own == 0]):
            ctx.commands.despawn(done)


def _world_poses(table: Table, ids: Array) -> tuple[Array, Array, Array]:
    table.world.transforms.update()
    return math3d.decompose(np.nan_to_num(table.world.transforms.simulated.values[ids & INDEX].astype(np.float64)))


def _mark(ctx: SystemContext, table: Table, id: int, models: Models) -> None:
    if (model := models.model_of(id)) is None:
        return
    if not (bones := limbs_of(model)):
        table.log.once(f"the Ragdoll of {table.world.entity(id)} does nothing: its model has no skin", Level.ERROR)
        return
    nodes = models.nodes_of(np.array([id]), np.array([bone.node for bone in bones]))[0]
    nodes = nodes[table.world.directory.alive(nodes)]
    positions, rotations, _ = _world_poses(table, nodes)
    for node, position, rotation in zip(nodes.tolist(), positions, rotations, strict=True):
        ctx.commands.spawn(Transform(position=position, rotation=rotation), Limb(ragdoll=id, bone=node))


def _build(ctx: SystemContext, table: Table, doll: Entity, limbs: Array, models: Models) -> None:
    world, settings, model = table.world, doll[Ragdoll], models.model_of(doll.id)
    nodes = world.read_columns(Limb, limbs)["bone"]
    numbers, every = world.read_columns(ModelNode, nodes)["node"].tolist(), limbs_of(model) if model else ()
    if not set(numbers) <= (by_node := {bone.node: bone for bone in every}).keys():
        ctx.commands.despawn(limbs)
        return
    bones, rows = [by_node[number] for number in numbers], {number: row for row, number in enumerate(numbers)}
    parents = [rows.get(every[bone.parent].node, -1) if bone.parent >= 0 else -1 for bone in bones]
    (positions, rotations, scales), (starts, turns, _) = _world_poses(table, nodes), _world_poses(table, limbs)
    ends = np.array([bone.ends for bone in bones]) * scales[:, None]
    tips = positions[:, None] + rotated(rotations.repeat(2, axis=0), ends.reshape(-1, 3)).reshape(-1, 2, 3)
    radii, lengths = _radii(bones, scales, tips, parents), np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    shares = np.maximum((volumes := radii**2 * (lengths + 4 / 3 * radii)) / volumes.sum(), _LEAST_MASS)
    masses = settings.mass * shares / shares.sum()
    shifts = tips.mean(axis=1) - starts - rotated(turns, ends.mean(axis=1))
    is_smooth = np.linalg.norm(shifts, axis=1).max() < TELEPORT
    spins = np.degrees(to_turns(product(rotations, inverse(turns)))) / table.dt * is_smooth
    for row, limb in enumerate(limbs.tolist()):
        placed = Transform(position=positions[row], rotation=rotations[row])
        body = RigidBody(
            mass=masses[row],
            velocity=shifts[row] / table.dt * is_smooth,
            angular_velocity=spins[row],
            angular_damping=_DRAG,
        )
        ctx.commands.add(limb, placed, body)
        axis, width, height = ends[row, 1] - ends[row, 0], 2 * radii[row], lengths[row] + 2 * radii[row]
        upright = math3d.quat_from_matrix(math3d.basis_looking_along(axis)[:, [0, 2, 1]] * (1, -1, 1))
        capsule = Collider(shape="capsule", size=(width, height / 2, width), layer=settings.layer)
        ctx.commands.spawn(Transform(position=ends[row].mean(axis=0), rotation=upright), capsule, parent=limb)
        if parents[row] >= 0:
            joint = Joint(
                type="ball",
                other=int(limbs[parents[row]]),
                axis=axis / lengths[row],
                limits=(-settings.twist, settings.twist),
                swing=settings.swing,
                damping=_JOINT_DAMPING * masses[row] * height**2 / 3,
            )
            ctx.commands.add(limb, joint)


def _radii(bones: list[Bone], scales: Array, tips: Array, parents: list[int]) -> Array:
    """In metres. Limbs that are not joined collide, so they must not overlap at the start."""
    radii = np.maximum(np.array([bone.radius for bone in bones]) * np.abs(scales).mean(axis=1), 1e-3)
    points, shares = np.linspace(tips[:, 0], tips[:, 1], 9, axis=1), np.ones(len(bones))
    for one, two in combinations(range(len(bones)), 2):
        if parents[one] != two and parents[two] != one:
            gap = np.linalg.norm(points[one, :, None] - points[two], axis=2).min()
            shares[[one, two]] = np.minimum(shares[[one, two]], 0.95 * gap / (radii[one] + radii[two]))
    return np.asarray(radii * np.maximum(shares, _THINNEST))


def _local_poses(table: Table, nodes: Array) -> Array:
    columns = table.world.read_columns(Transform, nodes, ("position", "rotation"))
    return np.concatenate([*columns.values()], axis=1, dtype=np.float64)


def _pose(table: Table, limbs: Array, links: dict[str, Array], weights: Array) -> None:
    """Blends each bone's local pose. What no clip has written since the last tick keeps the value that it had."""
    if not len(limbs):
        return
    world, nodes, now = table.world, links["bone"], _local_poses(table, links["bone"])
    same = now == links["shown"]
    played = np.where(
        np.column_stack([same[:, :3].all(axis=1), same[:, 3:].all(axis=1)]).repeat((3, 4), 1), links["played"], now
    )
    positions, rotations, _ = _world_poses(table, limbs)
    table.write_transforms(nodes & INDEX, positions, rotations)
    poses = _local_poses(table, nodes)
    if (weights < 1).any():
        poses[:, 3:] *= np.where((poses[:, 3:] * played[:, 3:]).sum(axis=1, keepdims=True) < 0, -1, 1)
        poses = played + (poses - played) * weights[:, None]
        world.write_columns(Transform, nodes, {"position": poses[:, :3], "rotation": math3d.normalized(poses[:, 3:])})
    world.write_columns(Limb, limbs, {"played": played, "shown": _local_poses(table, nodes)})
