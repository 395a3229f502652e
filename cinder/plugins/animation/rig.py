"""A graph fitted to a model: the tables that the kernels play."""

from typing import Any

import numpy as np

from cinder.extend import Array, Clip, Expression, ModelData
from cinder.plugins.animation import baking, tables
from cinder.plugins.animation.clips import PackedClips
from cinder.plugins.animation.graph import ZERO, Graph, Layer, Motion, State, Transition

Row = dict[str, Any]


class Rig:
    """The graph must have no faults with the model."""

    def __init__(self, model: ModelData, graph: Graph) -> None:
        built = _Builder(model, graph)
        self.graph, self.node_count = graph, len(model.nodes)
        self.aliases: dict[str, str | None] = {}
        """With no graph: the state for each clip of another file, as animators spell it, or None if it has a fault."""
        self.plans, self.states = _table(built.plans, tables.PLAN), _table(built.states, tables.STATE)
        self.nodes, self.transitions = _table(built.nodes, tables.NODE), _table(built.transitions, tables.TRANSITION)
        self.states["key"] = list(graph.state_keys.values())
        self.state_names = np.array([name for _, name in graph.state_keys], object)
        self.inputs = list(built.inputs)
        """Each expression, with the layer whose state it sees."""
        self.event_phases = np.array([phase for phase, _, _ in built.events], np.float32)
        self.event_names = [(name, clip) for _, name, clip in built.events]
        self.path = np.concatenate([np.zeros((0, 4)), *built.paths])
        self.clips = PackedClips(model, built.clips)
        self.masks = np.array([_mask(model, layer)[self.clips.targets["node"]] for layer in graph.layers], np.float32)
        self.additive = np.array([layer.additive for layer in graph.layers])
        sizes = self.states["end_node"] - self.states["first_node"]
        self.most_plays = sum(
            tables.TRACKS * sizes[plan["first_state"] : plan["end_state"]].max() for plan in self.plans
        )


def _table(rows: list[Row], dtype: np.dtype[Any]) -> Array:
    return np.array([tuple(row.get(name, 0) for name in dtype.names or ()) for row in rows], dtype)


def _mask(model: ModelData, layer: Layer) -> Array:
    """By node. A joint's weight holds for everything under it, as far as another that the mask names."""
    weights = np.full(len(model.nodes) + 1, float(layer.mask is None))  # the last is the model itself
    for number, node in enumerate(model.nodes):
        weights[number] = (layer.mask or {}).get(node.name, weights[node.parent])
    return weights


class _Builder:
    def __init__(self, model: ModelData, graph: Graph) -> None:
        self.plans: list[Row] = []
        self.states: list[Row] = []
        self.transitions: list[Row] = []
        self.nodes: list[Row] = []
        self.inputs: dict[tuple[Expression, int], int] = {(ZERO, 0): 0}
        self.events: list[tuple[float, str, str]] = []
        self.clips: list[Clip] = []
        self.paths: list[Array] = []
        self._model, self._graph = model, graph
        self._named = {clip.name: clip for clip in reversed(model.clips)}
        self._versions: dict[tuple[str, str | None, bool], Row] = {}
        for self._layer in graph.layers:
            self._add_layer(self._layer)

    def _input(self, expression: Expression) -> int:
        layer = len(self.plans) if any(name.startswith("state.") for name in expression.names) else 0
        return self.inputs.setdefault((expression, layer), len(self.inputs))

    def _add_layer(self, layer: Layer) -> None:
        first = len(self.states)
        numbers = {name: first + position for position, name in enumerate(layer.states)}
        self.states += [
            self._state(state) | self._transitions(state.transitions, numbers) for state in layer.states.values()
        ]
        plan = {"first_state": first, "end_state": len(self.states), "start": numbers[layer.start]}
        self.plans.append(
            plan | {"weight_input": self._input(layer.weight)} | self._transitions(layer.from_any, numbers)
        )

    def _transitions(self, transitions: tuple[Transition, ...], numbers: dict[str, int]) -> Row:
        first = len(self.transitions)
        for each in transitions:
            self.transitions.append(each._asdict() | {"target": numbers[each.target], "input": self._input(each.when)})
        return {"first_transition": first, "end_transition": len(self.transitions)}

    def _state(self, state: State) -> Row:
        first, held = len(self.nodes), bool(self._graph.root and state.root_motion and not self._layer.additive)
        pending = [(state.motion, 1.0)] if state.motion else []
        for motion, speed in pending:  # breadth first, so that children are neighbours and follow their parent
            children = {"first_child": first + len(pending), "end_child": first + len(pending) + len(motion.points)}
            pending += [(point, speed * point.speed) for point in motion.points]
            self.nodes.append(self._node(motion, speed, held) | children)
        return {
            "mode": -1 if state.mode is None else tables.MODES.index(state.mode),
            "speed_input": self._input(state.speed),
            "moves": held and not self.plans,
            "first_node": first,
            "end_node": len(self.nodes),
        }

    def _node(self, motion: Motion, speed: float, held: bool) -> Row:
        place = {"x": motion.at[0], "y": motion.at[1]}
        if motion.clip is None:
            return place | {"clip": -1, "x_input": self._input(motion.x), "y_input": self._input(motion.y)}
        version = (motion.clip, (self._layer.reference or motion.clip) if self._layer.additive else None, held)
        if version not in self._versions:
            self._versions[version] = self._add_clip(*version)
        clip = self._versions[version]
        return place | clip | {"backwards": speed < 0, "length": clip["duration"] / abs(speed)}

    def _add_clip(self, name: str, reference: str | None, held: bool) -> Row:
        clip, first_step = self._named[name], sum(map(len, self.paths))
        duration = max(clip.duration, 0.0)
        row = {"clip": len(self.clips), "duration": duration, "first_event": len(self.events), "first_step": first_step}
        if reference is not None:
            clip = baking.as_difference(self._model, clip, self._named[reference])
        elif held and self._graph.root:
            clip, path = baking.in_place(self._model, clip, self._graph.root.joint, turns_too=self._graph.root.yaw)
            self.paths.append(path)
        self.clips.append(clip)
        if duration:
            self.events += [(min(time / duration, 1), event, name) for time, event in self._graph.events.get(name, ())]
        return row | {"end_event": len(self.events), "end_step": sum(map(len, self.paths))}
