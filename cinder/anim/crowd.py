"""The animators of one archetype that share a rig, stepped together."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cinder.anim import parameters, pose_kernels, state_kernels
from cinder.anim.components import AnimationEvent, Animator
from cinder.anim.rig import Rig
from cinder.anim.tables import LAYER, PATHS, PLAY, RUN
from cinder.assets.model import MAX_MORPH_TARGETS
from cinder.components.model import ModelNode, Morph
from cinder.core.arrays import Array, distinct
from cinder.core.errors import suggest
from cinder.core.jobs import JobSystem
from cinder.core.log import Level, Log
from cinder.ecs.archetype import Archetype
from cinder.ecs.entity import Entity
from cinder.ecs.transform import Transform
from cinder.ecs.world import World

_LEAST_GRAIN, _MOST_JOBS = 256, 32
_WRITTEN = ("state", "time", "finished", "stored_parameters", "stored_layers")
_MODE: Any = Animator._fields["mode"]


class Crowd:
    """It is good until the archetype's rows change. `nodes` has the ids of each animator's nodes."""

    def __init__(self, world: World, rig: Rig, archetype: Archetype, rows: Array, nodes: Array, log: Log) -> None:
        self.rig, self.ids = rig, archetype.ids[rows]
        self.runs = np.zeros(len(rows), RUN)
        self.runs["row"], self.runs["wanted"] = rows, -1
        self._world, self._archetype, self._rows, self._nodes, self._log = world, archetype, rows, nodes, log
        self._store = archetype.stores[Animator]
        self._has_graph = rig.graph.manifest is not None
        self._asked = np.full(len(rows), None)  # each `clip` or `state`, as last seen
        self._stepped = False
        self._inputs = np.zeros((len(rows), len(rig.inputs)), np.float32)
        self._plays = np.zeros((len(rows), rig.most_plays), PLAY)
        self._fired = np.zeros((len(rows), len(rig.event_phases)), np.int64)
        self._poses = np.zeros((len(rows), len(rig.clips.rest)), np.float32)
        self._touched = np.zeros((len(rows), len(rig.clips.targets)), bool)
        self._morphs = np.flatnonzero(rig.clips.targets["path"] == PATHS.index("weights"))
        self._evaluate({}, constants=True)

    @property
    def _layers(self) -> Array:
        return self._store.columns["stored_layers"].view(LAYER)

    def _are_new(self) -> Array:
        return np.asarray(self._layers["key"][self._rows, 0, 0] == 0)

    def unstarted(self) -> "Crowd | None":
        """Those that have yet to be given a pose."""
        if not (new := self._are_new()).any():
            return None
        return Crowd(self._world, self.rig, self._archetype, self._rows[new], self._nodes[new], self._log)

    def step(self, dt: float, jobs: JobSystem) -> None:
        """Writes the animators, and their nodes' transforms."""
        world, graph = self._world, self.rig.graph
        self._read()
        self._evaluate(parameters.advance(graph, self._store, self._rows, dt), constants=False)
        stores = {each.number: each.stores[Transform] for each in world._matching((ModelNode, Transform))}
        columns = [(number, *store.columns.values()) for number, store in stores.items()]
        grain = max(_LEAST_GRAIN, len(self.runs) // _MOST_JOBS)
        jobs.parallel_for(len(self.runs), lambda start, stop: self._run(slice(start, stop), columns, dt), grain=grain)
        for store in stores.values():
            for name in store.columns:
                store.lend(name, world._tick)
        self._write()
        if dt:
            parameters.clear_triggers(graph, self._store, self._rows[self.runs["waiting"] == 0])

    def _run(self, part: slice, columns: list[Any], dt: float) -> None:
        rig, clips, directory = self.rig, self.rig.clips, self._world._directory
        runs, inputs, plays = self.runs[part], self._inputs[part], self._plays[part]
        machine, posed = (self._layers, rig.plans, rig.states), (self._poses[part], self._touched[part], clips.targets)
        self._fired[part] = 0
        state_kernels.change_states(runs, inputs, *machine, rig.transitions, dt)
        state_kernels.advance(
            runs, inputs, plays, self._fired[part], *machine, rig.nodes, rig.event_phases, rig.path, dt
        )
        keys = clips.firsts, clips.channels, clips.times, clips.values
        pose_kernels.blend(runs, plays, *posed, clips.rest, rig.masks, rig.additive, *keys)
        for transforms in columns:
            pose_kernels.write(
                self._nodes[part], *posed, directory.ids, directory.archetype, directory.row, *transforms
            )

    def _read(self) -> None:
        columns, rows, runs = self._store.columns, self._rows, self.runs
        for name in ("speed", "fade", "time"):
            runs[name] = columns[name][rows]
        if not self._has_graph:
            runs["mode"] = _MODE.codes(columns["mode"][rows])
        asked, new = columns["state" if self._has_graph else "clip"][rows], self._are_new()
        if new.any() or not self._stepped:  # an Animator can be replaced where it stands
            parameters.adopt(self.rig.graph, self._store, rows, self._log)
        if len(changed := np.flatnonzero((asked != self._asked) | new)):
            names, numbers = distinct(asked[changed])
            # The state that an animator under way arrives with may be another graph's, which is no one's mistake.
            meant = set(numbers[new[changed] | self._stepped | (not self._has_graph)].tolist())
            found = [self._state_number(name, complain=number in meant) for number, name in enumerate(names)]
            runs["wanted"][changed], self._asked = np.array(found)[numbers], asked
        self._stepped = True

    def _state_number(self, name: str, *, complain: bool) -> int:
        known = list(self.rig.graph.layers[0].states)
        if name in known:
            return known.index(name)
        if name and complain:
            what = "graph has no state" if self._has_graph else "model has no clip"
            self._log.once(f"an Animator's {what} `{name}`; {suggest(str(name), filter(None, known))}", Level.ERROR)
        return -1

    def _evaluate(self, variables: dict[str, Array], *, constants: bool) -> None:
        for column, (expression, layer) in enumerate(self.rig.inputs):
            if constants != bool(expression.names):
                values = expression({name: self._variable(name, layer, variables) for name in expression.names})
                self._inputs[:, column] = np.fmin(np.where(values == values, values, 0), 1e30).clip(-1e30)

    def _variable(self, name: str, layer: int, parameters: dict[str, Array]) -> Array:
        if name in parameters:
            return parameters[name]
        field = {"state.time": "elapsed", "state.progress": "progress", "state.finished": "finished"}[name]
        values: Array = self._layers[field][self._rows, layer]
        return values != 0 if field == "finished" else values

    def _write(self) -> None:
        columns, rows, runs = self._store.columns, self._rows, self.runs
        columns["time"][rows], columns["finished"][rows] = runs["time"], self._layers["finished"][rows, 0] != 0
        if self._has_graph:
            self._asked = np.where(runs["wanted"] < 0, self.rig.state_names[runs["current"]], self._asked)
            columns["state"][rows] = self._asked
        for name in _WRITTEN:
            self._store.lend(name, self._world._tick)

    def write_morphs(self) -> None:
        """Gives a node a `Morph` when its weights are first animated, so rows may move."""
        if not len(self._morphs):
            return
        world, targets, parts = self._world, self.rig.clips.targets[self._morphs], np.arange(MAX_MORPH_TARGETS)
        places = np.where(parts < targets["width"][:, None], targets["offset"][:, None] + parts, -1)
        ids = self._nodes[:, targets["node"]]
        animators, morphs = np.nonzero(self._touched[:, self._morphs] & world._directory.alive(ids))
        world._add(ids[animators, morphs], {Morph: {"weights": self._poses[animators[:, None], places[morphs]]}})

    def events(self) -> Iterator[AnimationEvent]:
        for animator, event in np.argwhere(self._fired).tolist():
            entity = Entity(self._world, int(self.ids[animator]))
            yield from [AnimationEvent(entity, *self.rig.event_names[event])] * self._fired[animator, event]
