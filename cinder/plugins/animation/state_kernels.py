"""Changing states, and moving them through time. The records are described in `tables`."""

import math
from typing import Any

import numpy as np

from cinder.extend import Doubles2, Floats, Floats2, Ints2, compiled, inline
from cinder.plugins.animation.tables import MOST_LAG, Lags, Layers, Nodes, Plans, Plays, Runs, States, Transitions

_LOOP, _ONCE, _PING_PONG = range(3)
_MOST_PASSES = 64  # through a clip in one tick
_ROUNDING = 1e-5  # that float32 gathers in a sum of ticks
_MOST_PROGRESS_LAG = MOST_LAG["progress"]


@inline
def _find(states: Any, plan: Any, key: float) -> int:
    for number in range(plan.first_state, plan.end_state):
        if states[number].key == key:
            return number
    return -1


@inline
def _copy_track(layer: Any, source: int, target: int) -> None:
    layer.key[target], layer.phase[target] = layer.key[source], layer.phase[source]
    layer.weight[target], layer.returning[target] = layer.weight[source], layer.returning[source]


@inline
def _tidy(layer: Any, plan: Any, states: Any) -> int:
    """Drops the tracks that have faded out, or whose states the graph no longer has, and counts the rest."""
    count = 0
    for track in range(len(layer.key)):
        wanted = track == 0 or (count > 0 and 0 < layer.weight[track] <= 1)
        if wanted and layer.key[track] and _find(states, plan, layer.key[track]) >= 0:
            _copy_track(layer, track, count)
            count += 1
    for track in range(count, len(layer.key)):
        layer.key[track] = layer.phase[track] = layer.weight[track] = layer.returning[track] = 0
    return count


@inline
def _enter(layer: Any, count: int, state: Any, mode: int, fade: float, sync: bool) -> bool:
    """Gives a state the first track, unless all are in use. A cycle that is still fading out carries on."""
    track, phase, weight, returning = count, layer.phase[0] if sync else np.float32(0), np.float32(0), np.float32(0)
    for other in range(1, count):
        if layer.key[other] == state.key and (mode if state.mode < 0 else state.mode) != _ONCE:
            track, phase, weight, returning = other, layer.phase[other], layer.weight[other], layer.returning[other]
    if track == len(layer.key) and fade > 0:
        return False
    for later in range(min(track, len(layer.key) - 1), 0, -1):
        _copy_track(layer, later - 1, later)
    layer.key[0], layer.phase[0], layer.returning[0] = state.key, phase, returning
    layer.weight[0], layer.fade_rate = (np.float64(weight), 1 / max(fade, 1e-6)) if fade > 0 else (1.0, 0.0)
    layer.elapsed = layer.progress = layer.finished = layer.leader = layer.locked = 0
    return True


@inline
def _fade(layer: Any, dt: float) -> None:
    """The first track gains weight, and the others share the rest as they did: so an interruption makes no jump."""
    others = 0.0
    for track in range(1, len(layer.key)):
        others += layer.weight[track]
    weight = layer.weight[0] + layer.fade_rate * dt
    if others == 0 or not 0 <= weight < 1 - _ROUNDING:
        weight, layer.locked, layer.fade_rate = 1.0, 0, 0
    layer.weight[0] = weight
    for track in range(1, len(layer.key)):
        layer.weight[track] *= (1 - weight) / others if others else 0.0


@inline
def _due(transitions: Any, first: int, end: int, inputs: Any, animator: int, barred: int) -> int:
    for number in range(first, end):
        if inputs[animator, transitions[number].input] and transitions[number].target != barred:
            return number
    return -1


@compiled
def change_states(
    runs: Runs, inputs: Floats2, layers: Layers, plans: Plans, states: States, transitions: Transitions, dt: float
) -> None:
    """Each layer makes at most one change: what the game asked for, or one from any state, or the state's own."""
    for animator in range(len(runs)):
        run = runs[animator]
        run.waiting = held = False
        for number in range(len(plans)):
            plan, layer = plans[number], layers[run.row, number]
            count, wanted = _tidy(layer, plan, states), run.wanted if number == 0 else -1
            current = _find(states, plan, layer.key[0])
            if not count:
                _enter(layer, 0, states[wanted if wanted >= 0 else plan.start], run.mode, 0.0, False)
                run.waiting = True  # the conditions were not worked out for this state
            elif wanted >= 0 and wanted != current:
                held = not _enter(layer, count, states[wanted], run.mode, np.float64(run.fade), False)
            elif dt > 0:
                due = _due(transitions, plan.first_transition, plan.end_transition, inputs, animator, current)
                if due < 0:
                    state = states[current]
                    due = _due(transitions, state.first_transition, state.end_transition, inputs, animator, -1)
                if due >= 0:
                    change = transitions[due]
                    target, fade = states[change.target], np.float64(change.fade)
                    if not layer.locked and _enter(layer, count, target, run.mode, fade, change.sync != 0):
                        layer.locked = not change.interruptible
                    else:
                        run.waiting = True
            _fade(layer, dt)
        run.current = _find(states, plans[0], layers[run.row, 0].key[0])
        if not held:
            run.wanted = -1


@inline
def _weigh(nodes: Any, state: Any, inputs: Any, animator: int, weights: Any) -> float:
    """Fills in the weights of a state's nodes, and gives the weighted length of its clips.

    Gradient band interpolation: point i has the least, over the others j, of 1 - (p - pi).(pj - pi) / |pj - pi|^2.
    On a line that is linear interpolation between the two neighbours of p.
    """
    length = 0.0
    weights[state.first_node] = 1
    for number in range(state.first_node, state.end_node):
        node, total = nodes[number], 0.0
        x, y = np.float64(inputs[animator, node.x_input]), np.float64(inputs[animator, node.y_input])
        for child in range(node.first_child, node.end_child):
            own, least = nodes[child], 1.0
            for other in range(node.first_child, node.end_child):
                dx, dy = np.float64(nodes[other].x) - own.x, np.float64(nodes[other].y) - own.y
                if dx or dy:
                    least = min(least, 1 - ((x - own.x) * dx + (y - own.y) * dy) / (dx * dx + dy * dy))
            weights[child] = max(least, 0.0)
            total += weights[child]
        for child in range(node.first_child, node.end_child):
            weights[child] *= weights[number] / total if total else 0.0
        length += weights[number] * node.length
    return length


@inline
def _travel(layer: Any, track: int, mode: int, distance: float, forwards: bool, legs: Any) -> int:
    """Moves a track's phase, and counts the `legs` of its way: from, to, and whether `from` itself is new."""
    phase: float = np.float64(layer.phase[track])
    count = 0
    if mode != _PING_PONG:
        layer.returning[track] = 0
    forwards ^= layer.returning[track] != 0
    arrived = track == 0 and layer.progress == 0 and (phase == 0 or (phase == 1 and not forwards))
    if arrived and not forwards:
        phase = 1.0
    while distance > 0 and count < len(legs):
        room, edge = (1 - phase, 1.0) if forwards else (phase, 0.0)
        ends = distance >= room - (_ROUNDING if mode == _ONCE else 0.0)
        end = edge if ends else np.float64(np.float32(phase + (distance if forwards else -distance)))
        legs[count, 0], legs[count, 1], legs[count, 2] = phase, end, arrived
        count, phase, distance = count + 1, end, distance - room if ends and mode != _ONCE else 0.0
        arrived = mode == _LOOP
        if distance > 0 and mode == _LOOP:
            phase = 1 - edge
        elif distance > 0:
            forwards, layer.returning[track] = not forwards, not layer.returning[track]
    layer.phase[track] = phase
    return count


@inline
def _keep_pace(layer: Any, lag: Any, mode: int, distance: float, forwards: bool, legs: Any) -> int:
    """`_travel` for the first track, which makes up for its phase's rounding whenever that comes to half a step."""
    sign = 1.0 if forwards else -1.0
    owed = sign * lag.phase if distance > 0 and abs(lag.phase) > max(distance / 2, _ROUNDING) else 0.0
    count = _travel(layer, 0, mode, max(distance + owed, 0.0), forwards, legs)
    for leg in range(count):
        distance -= abs(legs[leg, 1] - legs[leg, 0])
    stopped = mode == _ONCE and layer.phase[0] == (1 if forwards else 0)
    lag.phase = 0.0 if stopped else lag.phase + sign * distance
    return count


@inline
def _count(layer: Any, lag: Any, dt: float, distance: float) -> float:
    """Adds a tick to the current state's sums, and returns its progress."""
    elapsed, progress = layer.elapsed + dt, layer.progress + distance
    layer.elapsed, layer.progress = elapsed, progress
    lag.elapsed += elapsed - layer.elapsed
    lag.progress += progress - layer.progress
    return np.float64(layer.progress) + (lag.progress if abs(lag.progress) > _MOST_PROGRESS_LAG else 0.0)


@inline
def _own(node: Any, phase: float) -> float:
    return 1 - phase if node.backwards else np.float64(phase)


@inline
def _passed(node: Any, events: Any, phase: float) -> int:
    count = 0
    for event in range(node.first_event, node.end_event):
        count += _own(node, events[event]) <= phase
    return count


@inline
def _lead(layer: Any, nodes: Any, state: Any, weights: Any, events: Any) -> int:
    """The node whose events fire, which is the heaviest clip.

    Clips with equally many events are taken to mark the same moments a little apart. So one takes over only where
    both have passed as many, and no moment is marked twice or missed.
    """
    best = -1
    for number in range(state.first_node, state.end_node):
        if nodes[number].clip >= 0 and (best < 0 or weights[number] > weights[best]):
            best = number
    if 1 <= layer.leader <= state.end_node - state.first_node:
        last = state.first_node + int(layer.leader) - 1
        old, new = nodes[last], nodes[best]
        alike = old.end_event - old.first_event == new.end_event - new.first_event
        if alike and _passed(old, events, layer.phase[0]) != _passed(new, events, layer.phase[0]):
            best = last
    layer.leader = best - state.first_node + 1
    return best


@inline
def _fire(node: Any, events: Any, legs: Any, count: int, fired: Any, animator: int) -> None:
    """An event fires when it is arrived at, and not when it is left."""
    for event in range(node.first_event, node.end_event):
        at = _own(node, events[event])
        for leg in range(count):
            start, end = legs[leg, 0], legs[leg, 1]
            if min(start, end) <= at <= max(start, end) and (at != start or legs[leg, 2]):
                fired[animator, event] += 1


@inline
def _root_at(node: Any, path: Any, phase: float) -> tuple[float, float, float]:
    """Rows of `path` are phase, x, z and yaw."""
    low, high, phase = np.int64(node.first_step), np.int64(node.end_step - 1), _own(node, phase)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if path[middle, 0] <= phase else (low, middle)
    b = (phase - path[low, 0]) / (path[high, 0] - path[low, 0])
    a = 1 - b
    return (
        a * path[low, 1] + b * path[high, 1],
        a * path[low, 2] + b * path[high, 2],
        a * path[low, 3] + b * path[high, 3],
    )


@inline
def _move(run: Any, node: Any, path: Any, legs: Any, count: int, weight: float) -> None:
    """Adds a clip's root motion: each leg's, as seen from where the legs before it have left the model facing."""
    turned = 0.0
    for leg in range(count):
        x0, z0, yaw0 = _root_at(node, path, legs[leg, 0])
        x1, z1, yaw1 = _root_at(node, path, legs[leg, 1])
        sine, cosine = math.sin(turned - yaw0), math.cos(turned - yaw0)
        run.x += weight * (cosine * (x1 - x0) + sine * (z1 - z0))
        run.z += weight * (cosine * (z1 - z0) - sine * (x1 - x0))
        turned += yaw1 - yaw0
    run.yaw += weight * turned


@inline
def _seek(layer: Any, time: float, length: float, mode: int) -> None:
    passes = time / length if length > 0 and 0 < time < math.inf else 0.0
    layer.progress, layer.returning[0] = min(passes, 1e9), mode == _PING_PONG and passes % 2 > 1
    if passes <= 1 or mode == _ONCE:
        layer.phase[0] = min(passes, 1.0)
    else:
        layer.phase[0] = passes % 1 if mode == _LOOP else 1 - abs(passes % 2 - 1)


@compiled
def advance(
    runs: Runs,
    inputs: Floats2,
    plays: Plays,
    fired: Ints2,
    lags: Lags,
    layers: Layers,
    plans: Plans,
    states: States,
    nodes: Nodes,
    events: Floats,
    path: Doubles2,
    dt: float,
) -> None:
    """Moves each track on, and gives the clips to sample, the events crossed and the root motion.

    All the clips of a state share one phase, which takes their weighted length to go from 0 to 1.
    """
    weights, legs = np.zeros(len(nodes) + 1), np.zeros((_MOST_PASSES + 1, 3))
    for animator in range(len(runs)):
        run = runs[animator]
        run.plays = run.moving = run.x = run.z = run.yaw = 0
        for number in range(len(plans)):
            layer, lag = layers[run.row, number], lags[run.row, number]
            if layer.elapsed == 0:  # it has just entered its state
                lag.elapsed = lag.progress = lag.phase = 0
            layer_weight = min(max(inputs[animator, plans[number].weight_input], 0.0), 1.0)
            for track in range(len(layer.key)):
                if not layer.key[track]:
                    break
                state = states[_find(states, plans[number], layer.key[track])]
                mode, length = (
                    run.mode if state.mode < 0 else state.mode,
                    _weigh(nodes, state, inputs, animator, weights),
                )
                if number == 0 and track == 0 and run.time != layer.time:
                    _seek(layer, run.time, length, mode)
                    lag.progress = lag.phase = 0
                if not 0 <= layer.phase[track] <= 1:
                    layer.phase[track] = 0
                rate = np.float64(run.speed) * inputs[animator, state.speed_input]
                distance = min(abs(rate) * dt / length, _MOST_PASSES) if length > 0 and abs(rate) * dt > 0 else 0.0
                leader = _lead(layer, nodes, state, weights, events) if track == 0 and distance else -1
                if track == 0:
                    count = _keep_pace(layer, lag, mode, distance, not rate < 0, legs)
                else:
                    count = _travel(layer, track, mode, distance, not rate < 0, legs)
                if leader >= 0 and layer_weight > 0:
                    _fire(nodes[leader], events, legs, count, fired, animator)
                if track == 0:
                    progress = _count(layer, lag, dt, distance)
                    at_end = layer.phase[0] == (0 if rate < 0 else 1)
                    layer.finished = length == 0 or (at_end if mode == _ONCE else progress > 1 - _ROUNDING)
                    if number == 0:
                        run.time = layer.time = layer.phase[0] * length
                run.moving += layer.weight[track] * state.moves
                for index in range(state.first_node, state.end_node):
                    node, weight = nodes[index], weights[index] * layer.weight[track]
                    if node.clip >= 0:
                        play = plays[animator, run.plays]
                        play.layer, play.layer_weight, play.clip, play.weight = number, layer_weight, node.clip, weight
                        play.time = _own(node, layer.phase[track]) * node.duration
                        run.plays += 1
                        if state.moves and weight and node.end_step > node.first_step:
                            _move(run, node, path, legs, count, weight)
