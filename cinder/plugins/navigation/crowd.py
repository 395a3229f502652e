"""A tick of all agents. They follow their corners, and one that is nearer to its goal has the right of way.

That order has no circles, so some agent can always go on, and a doorway cannot lock. Lengths here are in metres.
"""

import math
from typing import Any

import numpy as np

from cinder.extend import Floats, Floats2, Floats3, Ints, Ints2, Mask, compiled, helper, inline
from cinder.plugins.navigation.agent_record import (
    Agents,
    after_corner,
    drop_anchor,
    is_same,
    to_cells,
    to_corner,
    to_metres,
)
from cinder.plugins.navigation.ground import floor_at, is_within, slide
from cinder.plugins.navigation.mesh import CELL, CLIMB, HEIGHT, PER_METRE, Ground

NEIGHBOURS, _MOST_CANDIDATES = 8, 128
_FORESIGHT = 0.9  # metres beyond touching
_SLIGHT = 0.03  # of a radius: an overlap that moves nobody who has arrived
_PACKING = 0.65  # the share of the ground that a crowd at its goal covers
_PATIENCE = 1.5  # seconds behind those who have arrived, before arriving too
_THERE = 0.01
_GO_ROUND = 0.3  # seconds stalled, before it follows a row of the stopped
_GO_STRAIGHT = 1.0  # seconds stalled, before it stops swerving round those who must give way
_SQUEEZE = 4.0  # seconds stalled, before it pushes through those who cannot give way


@inline
def _sort_by_square(agents: Any, firsts: Any, slots: Any, places: Any) -> None:
    """Into a square grid that wraps round. `places` gets x, y, z, the radius and
    the row of those on the ground, and `firsts` where each slot's start."""
    side, count = _FORESIGHT, int(math.sqrt(len(firsts)))
    for agent in agents:
        side = max(side, 2 * agent.radius + _FORESIGHT)
    for row in range(len(agents)):
        across, down = math.floor(agents[row].x / side) & (count - 1), math.floor(agents[row].z / side) & (count - 1)
        slots[row] = down * count + across if agents[row].rectangle >= 0 else count * count
        firsts[slots[row]] += 1
    for slot in range(1, len(firsts)):
        firsts[slot] += firsts[slot - 1]
    for row in range(len(agents)):
        firsts[slots[row]] -= 1
        at, agent = firsts[slots[row]], agents[row]
        places[at, 0], places[at, 1], places[at, 2], places[at, 3], places[at, 4] = (
            agent.x,
            agent.y,
            agent.z,
            agent.radius,
            row,
        )


@inline
def _add_nearest(places: Any, own: int, first: int, end: int, height: float, found: Any, gaps: Any, count: int) -> int:
    for at in range(first, min(end, first + _MOST_CANDIDATES)):
        squared = (places[at, 0] - places[own, 0]) ** 2 + (places[at, 2] - places[own, 2]) ** 2
        is_near = (squared < (places[own, 3] + places[at, 3] + _FORESIGHT) ** 2) & (at != own)
        if (
            is_near
            and abs(places[at, 1] - places[own, 1]) <= height
            and (count < NEIGHBOURS or squared < gaps[count - 1])
        ):
            count = min(count + 1, NEIGHBOURS)
            place = count - 1
            while place and gaps[place - 1] > squared:
                found[place], gaps[place], place = found[place - 1], gaps[place - 1], place - 1
            found[place], gaps[place] = int(places[at, 4]), squared
    return count


@compiled
def find_neighbours(agents: Agents, height: float, found: Ints2, counts: Ints) -> None:
    """For each on the ground, the rows of the nearest few, nearest first."""
    size = 4 << int(math.log2(len(agents)) / 2)
    firsts, slots = np.zeros(size * size + 1, np.int32), np.empty(len(agents), np.int64)
    places, gaps = np.empty((len(agents), 5)), np.empty(NEIGHBOURS)
    _sort_by_square(agents, firsts, slots, places)
    counts[:] = 0
    for own in range(firsts[-1]):
        row, count = int(places[own, 4]), 0
        across, nearest = slots[row] & (size - 1), found[row]
        for down in (0, -size, size):
            start = (slots[row] - across + down) & (size * size - 1)
            first, end = firsts[start + max(across - 1, 0)], firsts[start + min(across + 2, size)]
            count = _add_nearest(places, own, first, end, height, nearest, gaps, count)
            if across == 0 or across == size - 1:
                far = start + size - 1 - across
                count = _add_nearest(places, own, firsts[far], firsts[far + 1], height, nearest, gaps, count)
        counts[row] = count


@inline
def _towards(agent: Any, other: Any) -> tuple[float, float, float]:
    """The direction and the distance. Two at one spot part along a line that follows from their indices."""
    x, z = other.x - agent.x, other.z - agent.z
    distance = math.sqrt(x * x + z * z)
    if distance > 1e-4:
        return x / distance, z / distance, distance
    angle, side = 2.399963 * max(agent.index, other.index), 1 if agent.index < other.index else -1
    return math.cos(angle) * side, math.sin(angle) * side, distance


@inline
def _share_a_goal(agent: Any, other: Any) -> bool:
    x, y, z = agent.target[0] - other.target[0], agent.target[1] - other.target[1], agent.target[2] - other.target[2]
    return bool(x * x + y * y + z * z <= (agent.radius + other.radius) ** 2)


@inline
def _spread(agents: Any, agent: Any) -> float:
    """The radius of a round crowd of those that have arrived at its target, and one more."""
    return float(agent.radius * (math.sqrt(agents[agent.leader].settled / _PACKING) + 1.3))


@helper
def _has_arrived(agents: Any, agent: Any, found: Any, count: int) -> bool:
    """At the goal itself, or against those who have arrived there. From too far out it first tries to push them on."""
    if not agent.corner_count or not is_same(agent.target, agent.planned_for):
        return False
    if agent.remaining < (agent.radius if agent.progress > _PATIENCE / 3 else 0) + _THERE:
        return True
    for at in range(count):
        other = agents[found[at]]
        is_there = (other.arrived or other.stopped) and _share_a_goal(agent, other)
        if is_there and _towards(agent, other)[2] < 1.1 * (agent.radius + other.radius):
            return bool(agent.remaining < _spread(agents, agent) or agent.progress > _PATIENCE)
    agent.progress = min(agent.progress, _PATIENCE / 2)
    return False


@helper
def _is_in_a_queue(agents: Any, agent: Any, found: Any, count: int) -> bool:
    """Whether one near it has the right of way and is still going."""
    for at in range(count):
        other = agents[found[at]]
        if other.has_moved and other.corner_count and not other.stopped:
            return True
    return False


@helper
def _steered(agents: Any, agent: Any, corners: Any, row: int, found: Any, count: int, dt: float) -> tuple[float, float]:
    """The velocity that it wants: to its corner, and round whoever it would run into. Two that meet keep to the
    right."""
    gap = to_corner(agent, corners, row)
    if gap < 1e-6:
        return 0.0, 0.0
    ahead_x, ahead_z = (corners[row, 0, 0] - agent.x) / gap, (corners[row, 0, 2] - agent.z) / gap
    speed, aside = min(agent.speed, gap / dt), 0.0
    is_pushing = agent.stalled > _GO_STRAIGHT and not _is_in_a_queue(agents, agent, found, count)
    for at in range(count):
        other = agents[found[at]]
        x, z, apart = other.x - agent.x, other.z - agent.z, agent.radius + other.radius
        ahead, right = x * ahead_x + z * ahead_z, z * ahead_x - x * ahead_z
        closing = speed - (other.velocity[0] * ahead_x + other.velocity[2] * ahead_z)
        is_pushed = is_pushing and not (other.stopped or other.has_moved)
        if 0 < ahead < agent.remaining + apart and closing > 0 and apart > 0 and not is_pushed:
            right += (other.velocity[2] * ahead_x - other.velocity[0] * ahead_z) * ahead / max(closing, speed / 2)
            urgency = max(1 - abs(right) / (1.15 * apart), 0.0) * min(closing / speed, 1.5)
            nearness = min(max(1 - (ahead - apart) / _FORESIGHT, 0.0), 1.0)
            aside += (
                2 * urgency * nearness * (-1 if right > 0.02 * apart else 1) * min(agent.remaining / apart / 2, 1.0)
            )
    aside = min(max(aside, -1.5), 1.5)
    speed /= math.sqrt(1 + aside * aside)
    return (ahead_x - aside * ahead_z) * speed, (ahead_z + aside * ahead_x) * speed


@helper
def _round_the_stopped(agents: Any, agent: Any, wanted: Any, found: Any, count: int) -> tuple[float, float]:
    """Along those that it touches, to one side and then, for twice as long each time, to the other."""
    side, furthest, best = 1 - 2 * (int(math.log2(1 + agent.stalled / 3)) & 1), -math.inf, wanted
    for at in range(count):
        other = agents[found[at]]
        x, z, distance = _towards(agent, other)
        aside, is_near = side * (z * wanted[0] - x * wanted[1]), distance < 1.2 * (agent.radius + other.radius)
        if other.stopped and is_near and x * wanted[0] + z * wanted[1] > 0 and aside > furthest:
            furthest, best = aside, (-z * side * agent.speed, x * side * agent.speed)
    return best[0], best[1]


@helper
def _note_progress(agents: Any, agent: Any, found: Any, count: int, dt: float) -> None:
    """One that is pushing through goes on until it is clear."""
    is_pushing = agent.stalled >= _SQUEEZE and count > 0
    is_pushing = is_pushing and _towards(agent, agents[found[0]])[2] < 0.9 * (agent.radius + agents[found[0]].radius)
    if agent.least_remaining == 0 or not -20 < agent.least_remaining - agent.remaining < 0.25 * agent.radius:
        agent.least_remaining, agent.stalled = min(agent.remaining, 1e9), agent.stalled * is_pushing
    else:
        agent.stalled += dt


@helper
def _making_room(agents: Any, agent: Any, found: Any, count: int, dt: float) -> tuple[float, float]:
    """The velocity with which one that has arrived eases away from others that have."""
    step_x = step_z = 0.0
    for at in range(count):
        other = agents[found[at]]
        x, z, distance = _towards(agent, other)
        depth = max(agent.radius + other.radius - distance, 0.0) * other.arrived
        step_x, step_z = step_x - x * depth, step_z - z * depth
    rate = 0.4 / dt if step_x * step_x + step_z * step_z > (_SLIGHT * agent.radius) ** 2 else 0.0
    return step_x * rate, step_z * rate


@helper
def _limits(agents: Any, agent: Any, found: Any, count: int, limits: Any) -> int:
    """For each neighbour that counts, the direction to it, and the most speed that way. Those that weigh most are
    last."""
    length, is_pushing = 0, agent.stalled >= _SQUEEZE and not _is_in_a_queue(agents, agent, found, count)
    for at in range(count - 1, -1, -1):
        other = agents[found[at]]
        (x, z, distance), apart = _towards(agent, other), agent.radius + other.radius
        gap, away = distance - apart, other.velocity[0] * x + other.velocity[2] * z
        is_passed = (is_pushing and not other.has_moved) or (
            agent.stalled >= _SQUEEZE and (other.arrived or other.returning) and not _share_a_goal(agent, other)
        )
        if (agent.arrived and other.arrived) or (is_passed and not other.stopped):
            continue
        if other.stopped or other.has_moved:
            most = away + gap / (0.15 if gap > 0 else 0.05)
        else:  # that one will give way, which takes it a moment
            most = max(max(away, 0.0) + (gap + 0.12 * apart) / 0.15, 0.15 * agent.speed * (gap > -0.3 * apart))
        if most < agent.speed:
            limits[length, 0], limits[length, 1], limits[length, 2], length = x, z, most, length + 1
    return length


@helper
def _jump(agent: Any, corners: Any, row: int, dt: float) -> None:
    """Along an arc that clears the higher end."""
    x, y, z = (
        corners[row, 0, 0] - agent.anchor[0],
        corners[row, 0, 1] - agent.anchor[1],
        corners[row, 0, 2] - agent.anchor[2],
    )
    length, before = max(math.sqrt(x * x + y * y + z * z), 1e-6), agent.progress
    agent.progress = now = np.float32(min(before + agent.speed * dt / length, 1.0))
    arc = 0.6 * length + 1.2 * abs(y)
    agent.velocity[0] = (agent.anchor[0] + x * now - agent.position[0]) / dt
    agent.velocity[1] = (agent.anchor[1] + y * now + arc * now * (1 - now) - agent.position[1]) / dt
    agent.velocity[2] = (agent.anchor[2] + z * now - agent.position[2]) / dt
    if now == 1:
        agent.jumping, agent.progress, corners[row, 0, 3] = False, 0, after_corner(corners, row)


@helper
def _step(ground: Any, agent: Any, wanted: Any, limits: Any, length: int, dt: float) -> None:
    x, z = wanted
    for _ in range(3 if length > 1 else length):
        for at in range(length):
            excess = max(x * limits[at, 0] + z * limits[at, 1] - limits[at, 2], 0.0)
            x, z = x - excess * limits[at, 0], z - excess * limits[at, 1]
    share = min(agent.speed / max(math.sqrt(x * x + z * z), 1e-9), 1.0) * dt * ground[4][PER_METRE]
    own, to_x, to_z = agent.rectangle, to_cells(ground, agent.x) + x * share, to_cells(ground, agent.z) + z * share
    if not is_within(ground, own, to_x, to_z):
        own, to_x, to_z = slide(ground, own, to_cells(ground, agent.x), to_cells(ground, agent.z), x * share, z * share)
    agent.rectangle = own
    rise = floor_at(ground, own, to_x, to_z) * ground[4][CELL] - agent.y
    x, z = to_metres(ground, to_x) - agent.position[0], to_metres(ground, to_z) - agent.position[2]
    distance = math.sqrt(x * x + z * z)  # more than a step, for one that starts beside the mesh
    share = min(agent.speed * dt / distance, 1.0) / dt if distance > 1e-5 else 0.0
    agent.velocity[0], agent.velocity[1], agent.velocity[2] = x * share, rise / dt if share else 0.0, z * share
    above = (agent.position[1] - agent.y) * ground[4][PER_METRE]
    if not -2 * ground[4][CLIMB] <= above <= 0.6 * ground[4][HEIGHT]:  # more than an origin in its middle explains
        agent.velocity[1] = (agent.y + rise - agent.position[1]) / dt
    is_held_up = (x * wanted[0] + z * wanted[1]) * share < 0.25 * (wanted[0] ** 2 + wanted[1] ** 2)
    is_held_up &= not agent.arrived
    agent.progress = min(agent.progress + dt, 2 * _PATIENCE) if is_held_up else max(agent.progress - dt, 0.0)


@compiled
def walk(
    ground: Ground, agents: Agents, corners: Floats3, nearest: Ints2, counts: Ints, order: Ints, dt: float
) -> None:
    """Gives each its velocity, in the order of their right of way."""
    limits = np.empty((NEIGHBOURS, 3))
    for row in order:
        agent = agents[row]
        if agent.jumping:
            _jump(agent, corners, row, dt)
        elif agent.rectangle < 0 or agent.stopped:
            agent.velocity[0] = agent.velocity[1] = agent.velocity[2] = 0
        else:
            found, count = nearest[row], counts[row]
            if not agent.arrived and _has_arrived(agents, agent, found, count):
                agent.arrived, agent.corner_count, agent.returning = True, 0, False
                drop_anchor(agent)
            is_going = agent.corner_count > 0 and agent.speed > 0
            wanted = _steered(agents, agent, corners, row, found, count, dt) if is_going else (0.0, 0.0)
            if is_going:
                _note_progress(agents, agent, found, count, dt)
            else:
                agent.stalled = agent.least_remaining = 0
            if agent.stalled > _GO_ROUND:
                gap = max(to_corner(agent, corners, row), 1e-6)
                ahead = (corners[row, 0, 0] - agent.x) / gap, (corners[row, 0, 2] - agent.z) / gap
                along = _round_the_stopped(agents, agent, ahead, found, count)
                wanted = wanted if along == ahead else along
            wanted = _making_room(agents, agent, found, count, dt) if agent.arrived else wanted
            _step(ground, agent, wanted, limits, _limits(agents, agent, found, count, limits), dt)
            if agent.arrived and agents[agent.leader].settled > 1:
                x, z = agent.x - agent.target[0], agent.z - agent.target[2]
                if math.sqrt(x * x + z * z) < 1.3 * _spread(agents, agent):  # it has only moved within the crowd
                    drop_anchor(agent)
        agent.has_moved = True


@compiled
def move(
    positions: Floats2,
    rotations: Floats2,
    velocities: Floats2,
    is_carried: Mask,
    least: Floats,
    turns: Floats,
    dt: float,
) -> None:
    """Each that goes faster than its `least` also turns about Y, by at most so many radians, to face its way with
    -Z."""
    for row in range(len(positions)):
        for axis in range(3 * is_carried[row]):
            positions[row, axis] += velocities[row, axis] * dt
        run_x, run_z = velocities[row, 0], velocities[row, 2]
        if turns[row] > 0 and run_x * run_x + run_z * run_z > least[row] ** 2:
            x, y, z, w = rotations[row, 0], rotations[row, 1], rotations[row, 2], rotations[row, 3]
            ahead_x, ahead_z = -2 * (x * z + w * y), 2 * (x * x + y * y) - 1
            angle = math.atan2(ahead_z * run_x - ahead_x * run_z, ahead_x * run_x + ahead_z * run_z)
            if abs(angle) > 1e-4:
                half = min(max(angle, -turns[row]), turns[row]) / 2
                scale = 1 / math.sqrt(x * x + y * y + z * z + w * w)
                sine, cosine = math.sin(half) * scale, math.cos(half) * scale
                rotations[row, 0], rotations[row, 1] = cosine * x + sine * z, cosine * y + sine * w
                rotations[row, 2], rotations[row, 3] = cosine * z - sine * x, cosine * w - sine * y
