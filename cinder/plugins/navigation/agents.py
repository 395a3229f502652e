"""Hands the agents' columns to the crowd's kernels, and moves the entities."""

import numpy as np

from cinder import CharacterController, Transform, World
from cinder.extend import INDEX, Array, fields_of, in_range
from cinder.plugins.navigation import crowd, routes
from cinder.plugins.navigation.agent_record import AGENT
from cinder.plugins.navigation.components import NavAgent
from cinder.plugins.navigation.mesh import Mesh

_GIVEN = ("target", "speed", "radius", "tolerance", "stopped")
_KEPT = [name for name in fields_of(NavAgent) if name not in (*_GIVEN, "turn_speed", "corners")]
_ON_ONE_STOREY = 0.75  # of their height: how far above each other two agents can be
_LEAST_TURNING = 0.2  # of its speed, under which an agent keeps facing as it does


def walk_agents(world: World, mesh: Mesh, lately: Array, dt: float, tick: int) -> None:
    """`lately` has a number for each agent, which only saves time."""
    ids, views = world.ids_with((NavAgent, Transform)), [each for each, _ in world.query("mut NavAgent, Transform")]
    if not len(ids):
        return
    world.transforms.update()
    agents = np.empty(len(ids), AGENT)
    given = {name: _joined([getattr(view, name) for view in views]) for name in fields_of(NavAgent)}
    for name in (*_GIVEN, *_KEPT):
        agents[name] = in_range(fields_of(NavAgent)[name], given[name]) if name in _GIVEN[1:4] else given[name]
    agents["index"], agents["position"] = ids & INDEX, world.transforms.simulated.values[ids & INDEX, :, 3]
    corners, before = given["corners"], given["velocity"].copy()
    if routes.review(mesh.ground, agents, corners, lately, mesh.checksum, tick):
        routes.plan(mesh.ground, mesh.graph, mesh.work, mesh.kept, mesh.kept_goal, agents, corners, mesh.checksum, tick)
    was_jumping = agents["jumping"].copy()
    nearest, counts = np.empty((len(ids), crowd.NEIGHBOURS), np.int64), np.empty(len(ids), np.int64)
    crowd.find_neighbours(agents, _ON_ONE_STOREY * mesh.walker.height, nearest, counts)
    crowd.walk(mesh.ground, agents, corners, nearest, counts, _right_of_way(agents, counts), dt)
    lately[: len(ids)] = agents["rectangle"]
    start = 0
    for view in views:
        rows = slice(start, start := start + len(view.speed))
        for name in _KEPT:
            getattr(view, name)[:] = agents[name][rows]
        if len(views) > 1:
            view.corners[:] = corners[rows]
    velocities = np.ascontiguousarray(agents["velocity"])
    is_character = (
        world.having(CharacterController, ids)
        if world.matching((NavAgent, CharacterController))
        else np.zeros(len(ids), bool)
    )
    if is_character.any():
        # A stopped character is the game's to move. In a jump it is carried, with no speed of its own.
        is_steered = is_character & (before.any(axis=1) | ~agents["stopped"])
        moves = (velocities * (1, 0, 1) * ~was_jumping[:, None])[is_steered]
        world.write_columns(CharacterController, ids[is_steered], {"move": moves})
        world.write_columns(
            CharacterController,
            ids[is_character & was_jumping],
            {"velocity": 0 * velocities[is_character & was_jumping]},
        )
    _move(world, ids, velocities, is_carried=~is_character | was_jumping, given=given, dt=dt)


def _right_of_way(agents: Array, counts: Array) -> Array:
    """Rows. Those that are alone stay in their order, which memory serves fastest. One that has been at its target
    gives way to all who are still going."""
    rows = np.flatnonzero(counts)
    ranks = np.minimum(agents["remaining"][rows], 1e4) + 2e4 * (agents["returning"] | agents["arrived"])[rows]
    ranks = ranks.astype(np.float32).view(np.int32).astype(np.int64)
    return np.append(np.flatnonzero(counts == 0), rows[np.argsort(ranks << 32 | agents["index"][rows])])


def _joined(columns: list[Array]) -> Array:
    return columns[0] if len(columns) == 1 else np.concatenate(columns)


def _move(
    world: World, ids: Array, velocities: Array, *, is_carried: Array, given: dict[str, Array], dt: float
) -> None:
    parents = world.hierarchy.parents[ids & INDEX]
    if len(children := np.flatnonzero(parents)):  # into their parents' spaces
        axes = np.nan_to_num(world.transforms.simulated.values[parents[children], :, :3])
        velocities[children] = np.einsum("nij,nj->ni", np.linalg.pinv(axes), velocities[children])
    least = given["speed"] * np.float32(_LEAST_TURNING)
    turns, start = given["turn_speed"] * np.float32(np.radians(dt)), 0
    for (transform,) in world.query("mut Transform, with NavAgent"):
        rows = slice(start, start := start + len(transform.position))
        crowd.move(
            transform.position, transform.rotation, velocities[rows], is_carried[rows], least[rows], turns[rows], dt
        )
