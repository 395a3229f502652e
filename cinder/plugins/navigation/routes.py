"""Keeps each agent's corners up to date. Lengths are in metres."""

import math
from typing import Any

import numpy as np

from cinder.extend import Floats, Floats3, Ints, compiled, helper, inline
from cinder.plugins.navigation.agent_record import (
    Agents,
    after_corner,
    drop_anchor,
    is_same,
    to_cells,
    to_corner,
    to_metres,
)
from cinder.plugins.navigation.ground import floor_at, is_surely_on, locate, locate_within, sees
from cinder.plugins.navigation.mesh import CELL, CLIMB, HEIGHT, ISLAND, PER_METRE, Graph, Ground, Work
from cinder.plugins.navigation.search import begin, find_route, put_end

_NOTHING, _RENEWAL, _PATH = range(3)  # what an agent needs
_LOOK_EVERY, _LOOK_SOONER, _RENEW_EVERY = 64, 8, 10  # ticks
_NODES_A_TICK = (0, 1500, 4000)  # that searches may take, by need
_SHARED = 16  # agents on a small mesh, from which one search of it all is quicker than one for each
_NODES_OF_A_SEARCH = 300
_NODES_OF_A_ROUTE = 15
_WAY_OUT = 100.0  # cells, from inside something that has been built on an agent


@inline
def _sees(ground: Any, agent: Any, corners: Any, row: int, at: int) -> bool:
    x, z = to_cells(ground, corners[row, at, 0]), to_cells(ground, corners[row, at, 2])
    y = corners[row, at, 1] * ground[4][PER_METRE]
    return sees(ground, agent.rectangle, to_cells(ground, agent.x), to_cells(ground, agent.z), x, y, z)


@inline
def _pass_corner(agent: Any, corners: Any, row: int) -> None:
    agent.corner_count -= 1
    for at in range(agent.corner_count + 1):
        for part in range(4):
            corners[row, at, part] = corners[row, at + 1, part] if at < agent.corner_count else 0


@helper
def _follow(ground: Any, agent: Any, corners: Any, row: int, checksum: int, tick: int) -> None:
    """Passes the corners that it has reached, or can see past."""
    is_in_doubt = agent.progress > 0.2 or agent.planned_on != checksum
    is_looking = (tick + agent.index) & ((_LOOK_SOONER if is_in_doubt else _LOOK_EVERY) - 1) == 0
    while agent.corner_count > 1 and not agent.jumping:
        gap = to_corner(agent, corners, row)
        if corners[row, 1, 3] < 0:
            if gap > max(agent.radius, 0.1) or agent.stopped:
                break
            drop_anchor(agent)
            agent.jumping, agent.anchor[1] = True, agent.position[1]
            corners[row, 1, 1] += agent.position[1] - agent.y  # its origin lands as high above the ground as it starts
        elif not (
            gap < 1e-3 or ((is_looking or gap < 2 * agent.radius + 0.1) and _sees(ground, agent, corners, row, 1))
        ):
            break
        _pass_corner(agent, corners, row)
    if not agent.jumping:
        is_running_out = agent.corner_count == 1 and after_corner(corners, row) > 0
        is_looking |= agent.corner_count == 1 and to_corner(agent, corners, row) < 1
        if is_running_out or (is_looking and not _sees(ground, agent, corners, row, 0)):
            agent.need = _PATH


@helper
def _has_left_its_arc(agent: Any, corners: Any, row: int) -> bool:
    """As when the game has put it elsewhere."""
    x = agent.anchor[0] + (corners[row, 0, 0] - agent.anchor[0]) * agent.progress - agent.position[0]
    z = agent.anchor[2] + (corners[row, 0, 2] - agent.anchor[2]) * agent.progress - agent.position[2]
    return bool(math.sqrt(x * x + z * z) > 2 * agent.radius + 0.5)


@helper
def _locate_agent(ground: Any, x: float, y: float, z: float) -> tuple[int, float, float, float]:
    """One that finds only a roof over it looks further for ground at its own height."""
    found = locate(ground, x, y, z)
    return (
        locate_within(ground, x, y, z, _WAY_OUT, -1) if found[0] >= 0 and found[2] - y > 2 * ground[4][CLIMB] else found
    )


@helper
def _goal(ground: Any, agent: Any) -> tuple[float, float, float]:
    """In cells: its target, or a place within its tolerance of one that it cannot get to."""
    x, y, z = (
        to_cells(ground, agent.target[0]),
        agent.target[1] * ground[4][PER_METRE],
        to_cells(ground, agent.target[2]),
    )
    if agent.tolerance > 0:
        own, island, reach = (
            locate(ground, x, y, z)[0],
            ground[0][agent.rectangle, ISLAND],
            agent.tolerance * ground[4][PER_METRE],
        )
        if own < 0 or ground[0][own, ISLAND] != island:
            own, near_x, near_y, near_z = locate_within(ground, x, y, z, reach, island)
            if own >= 0 and abs(near_y - y) <= reach + ground[4][HEIGHT]:
                return near_x, near_y, near_z
    return x, y, z


@helper
def _review(ground: Any, agent: Any, corners: Any, row: int, checksum: int, tick: int) -> None:
    agent.need, agent.has_moved, agent.wanting, agent.settled, agent.company = _NOTHING, False, 0, 0, 0
    agent.corner_count = min(max(agent.corner_count, 0), corners.shape[1])
    x, y, z = (
        to_cells(ground, agent.position[0]),
        agent.position[1] * ground[4][PER_METRE],
        to_cells(ground, agent.position[2]),
    )
    if agent.jumping and _has_left_its_arc(agent, corners, row):
        agent.corner_count, agent.progress = 0, 0
    agent.jumping &= agent.corner_count > 0
    if not agent.jumping and is_surely_on(ground, agent.rectangle, x, y, z):
        y = floor_at(ground, agent.rectangle, x, z)
    else:
        agent.rectangle, x, y, z = (-1, x, y, z) if agent.jumping else _locate_agent(ground, x, y, z)
    agent.x, agent.y, agent.z, agent.remaining = (
        to_metres(ground, x),
        y * ground[4][CELL],
        to_metres(ground, z),
        math.inf,
    )
    if agent.jumping:
        return
    if agent.rectangle < 0:
        agent.arrived, agent.unreachable, agent.corner_count, agent.planned_on = False, True, 0, 0
        return
    moved = 0.0
    for axis in range(3):
        moved += abs(agent.target[axis] - agent.planned_for[axis])
    if agent.arrived and (
        moved or math.hypot(agent.x - agent.anchor[0], agent.z - agent.anchor[2]) > agent.radius + 0.05
    ):
        agent.arrived, agent.progress, agent.returning = False, 0, True
    if moved or agent.planned_on != checksum:
        agent.stalled, agent.least_remaining, agent.returning = 0, 0, agent.returning and not moved
    if agent.corner_count:
        _follow(ground, agent, corners, row, checksum, tick)
        agent.remaining = to_corner(agent, corners, row) + after_corner(corners, row)
    if agent.stopped or agent.arrived or agent.jumping:
        agent.need = _NOTHING
    elif agent.unreachable:
        is_due = agent.planned_on != checksum or moved != 0 or (tick + agent.index) % 60 == 0
        agent.need = _PATH if is_due else _NOTHING
    elif not agent.corner_count or not moved <= 0.3 * agent.remaining:
        agent.need = _PATH
    elif agent.planned_on != checksum or (moved > 0.05 * agent.remaining and tick % _RENEW_EVERY == 0):
        agent.need = max(agent.need, _RENEWAL)


@inline
def _have_one_goal(first: Any, second: Any) -> bool:
    return bool(is_same(first.target, second.target) and first.tolerance == second.tolerance)


@inline
def _hashed(first: Any, second: Any, third: Any) -> int:
    return int((first * 0x9E3779B97F4A7C1 + second * 0x2545F4914F6CDD1D + third * 0x1B03738712FAD5C9) >> 32)


@compiled
def review(ground: Ground, agents: Agents, corners: Floats3, lately: Ints, checksum: int, tick: int) -> bool:
    """Finds where each is, and who shares its target. Returns whether any wants a path. `lately` has a guess at each
    one's rectangle."""
    slots, is_wanted = np.full(4 << int(math.log2(len(agents))), -1, np.int32), False
    for row in range(len(agents)):
        agent = agents[row]
        agent.rectangle = lately[row]
        _review(ground, agent, corners, row, checksum, tick)
        x, y, z = np.float32(agent.target[0]), np.float32(agent.target[1]), np.float32(agent.target[2])
        slot = _hashed(x.view(np.int32), y.view(np.int32), z.view(np.int32)) & (len(slots) - 1)
        while slots[slot] >= 0 and not _have_one_goal(agents[slots[slot]], agent):
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = agent.leader = row if slots[slot] < 0 else slots[slot]
        agents[agent.leader].company += 1
        agents[agent.leader].settled += agent.arrived
        agents[agent.leader].wanting += agent.need != _NOTHING
        is_wanted |= agent.need != _NOTHING
    return is_wanted


@helper
def _plan(ground: Any, graph: Any, work: Any, agent: Any, corners: Any, row: int, is_shared: bool) -> int:
    put_end(ground, graph, True, to_cells(ground, agent.x), agent.y * ground[4][PER_METRE], to_cells(ground, agent.z))
    (count, taken), route, beyond = find_route(ground, graph, work, is_shared), work[5], 0.0
    agent.need, agent.unreachable, agent.corner_count = _NOTHING, count == 0, min(max(count - 1, 0), corners.shape[1])
    for at in range(max(count - 1, corners.shape[1]), 0, -1):
        if at <= corners.shape[1]:
            is_used = at < count
            corners[row, at - 1, 0] = to_metres(ground, route[at, 0]) if is_used else 0
            corners[row, at - 1, 1] = route[at, 1] * ground[4][CELL] if is_used else 0
            corners[row, at - 1, 2] = to_metres(ground, route[at, 2]) if is_used else 0
            corners[row, at - 1, 3] = -1 - beyond if is_used and route[at, 3] else beyond
        if at < count:
            beyond += math.hypot(route[at, 0] - route[at - 1, 0], route[at, 2] - route[at - 1, 2]) * ground[4][CELL]
    for axis in range(3):
        agent.planned_for[axis] = agent.target[axis]
    agent.remaining = beyond if count else math.inf
    return taken


@helper
def _set_off(ground: Any, agent: Any, corners: Any, row: int) -> None:
    """Straight towards its target, while it waits for a path."""
    x, y, z = _goal(ground, agent)
    own = locate(ground, x, y, z)[0]
    agent.unreachable = own < 0 or ground[0][own, ISLAND] != ground[0][agent.rectangle, ISLAND]
    agent.corner_count, agent.planned_on = 1 - agent.unreachable, 0
    for axis in range(3):
        corners[row, 0, axis] = agent.planned_for[axis] = agent.target[axis]
    corners[row, 0, 3] = 0
    agent.remaining = to_corner(agent, corners, row)


@compiled
def plan(
    ground: Ground,
    graph: Graph,
    work: Work,
    kept: Work,
    kept_goal: Floats,
    agents: Agents,
    corners: Floats3,
    checksum: int,
    tick: int,
) -> None:
    """For as many as a tick has time for, which is counted in nodes. Each tick starts with another agent.

    What is in `kept` only saves time: it is no part of a save, so no choice or count may follow it.
    """
    taken, largest, enough = 0, 0, max(_SHARED, len(graph[0]) // _NODES_OF_A_SEARCH)
    for row in range(len(agents)):
        largest = row if agents[row].company > agents[largest].company else largest
    for need in (_PATH, _RENEWAL):
        for turn in range(len(agents)):
            row = (turn + tick * 7919) % len(agents)
            agent, leader = agents[row], agents[row].leader
            if agent.need != need:
                continue
            is_old = is_same(agent.target, agent.planned_for) and agent.corner_count > 0
            if taken > _NODES_A_TICK[need]:
                if need == _PATH and not is_old and not agent.unreachable:
                    _set_off(ground, agent, corners, row)
                continue
            x, y, z = _goal(ground, agent)
            put_end(ground, graph, False, x, y, z)
            goal, is_wanted = (np.float32(x), np.float32(y), np.float32(z)), agents[leader].wanting >= enough
            if leader == largest and agents[leader].company >= enough and (is_wanted or is_old):
                if not is_same(kept_goal, goal):
                    kept_goal[0], kept_goal[1], kept_goal[2] = goal
                    begin(kept)
                _plan(ground, graph, kept, agent, corners, row, True)
                agent.planned_on, taken = checksum, taken + _NODES_OF_A_ROUTE
                continue
            begin(work)
            for other in range(leader, len(agents)) if is_wanted else range(row, row + 1):
                if agents[other].leader == leader and agents[other].need != _NOTHING:
                    agents[other].planned_on = checksum
                    taken += _plan(ground, graph, work, agents[other], corners, other, is_wanted) + _NODES_OF_A_ROUTE
