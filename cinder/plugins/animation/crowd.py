"""The animators of one archetype that share a rig, stepped together."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from cinder import Entity, Model, Morph, Transform, World
from cinder.extend import (
    ENGINE_SCOPE,
    INDEX,
    LIGHT_SCALES,
    MAX_MORPH_TARGETS,
    Archetype,
    Array,
    JobSystem,
    Level,
    Log,
    ModelNode,
    Store,
    distinct,
    fields_of,
    in_range,
    names_a_file,
    suggest,
)
from cinder.plugins.animation import crowd_kernels, parameters, pose_kernels, state_kernels
from cinder.plugins.animation.components import AnimationEvent, Animator
from cinder.plugins.animation.graph import Graph
from cinder.plugins.animation.rig import Rig
from cinder.plugins.animation.tables import LAG, LAYER, MOST_LAG, PLAY, RUN, TRACKS

_LEAST_GRAIN, _MOST_JOBS = 256, 32
_WRITTEN = ("state", "time", "finished", "stored_parameters", "stored_layers", "stored_lags", "stored_clips")
_STATE_FIELDS = {"state.time": "elapsed", "state.progress": "progress", "state.finished": "finished"}
_MODE: Any = Animator.mode


class _Parameters:
    """A graph's parameters, as its expressions see them in a crowd."""

    def __init__(self, graph: Graph, count: int) -> None:
        self.graph = graph
        self.positions = {name: position for position, name in enumerate(graph.parameters)}
        self.values = np.full((len(self.positions), count), np.nan, np.float32)
        self.triggers = self.bits(name for name, parameter in graph.parameters.items() if parameter.trigger)
        self.kept = cache(partial(parameters.kept_shares, graph))

    def bits(self, names: Iterable[str]) -> int:
        return sum(1 << self.positions[name] for name in names if name in self.positions)

    def __getitem__(self, name: str) -> Array:
        values: Array = self.values[self.positions[name]]
        return values != 0 if isinstance(self.graph.parameters[name].default, bool) else values


class _Part(NamedTuple):
    """The kernels' arguments for some of a crowd."""

    change: tuple[Any, ...]
    advance: tuple[Any, ...]
    blend: tuple[Any, ...]
    writes: list[tuple[Any, ...]]

    def run(self, dt: float) -> None:
        state_kernels.change_states(*self.change, dt)  # type: ignore[call-arg]
        state_kernels.advance(*self.advance, dt)  # type: ignore[call-arg]
        pose_kernels.blend(*self.blend)
        for arguments in self.writes:
            pose_kernels.write(*arguments)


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
        self._modes = b""  # likewise
        self._stepped = False
        self._targets: dict[int, Store] = {}
        self._layout = -1  # for which the targets hold
        self._viewed: Array | None = None
        self._directory: Array | None = None
        self._parameters = _Parameters(rig.graph, len(rows))
        self._state_seen: dict[int, list[bytes]] = {}  # by input: the `state.` variables that it last read
        self._evaluated = np.zeros((len(rows), len(rig.inputs)))
        self._inputs = np.zeros((len(rows), len(rig.inputs)), np.float32)
        self._plays = np.zeros((len(rows), rig.most_plays), PLAY)
        self._fired = np.zeros((len(rows), len(rig.event_phases)), np.int64)
        self._poses = np.zeros((len(rows), len(rig.clips.rest)), np.float32)
        self._touched = np.zeros((len(rows), len(rig.clips.targets)), bool)
        self._morphs = np.flatnonzero([path == "weights" for path in rig.clips.paths])
        self._fittings = [(number, path.split(".")) for number, path in enumerate(rig.clips.paths) if "." in path]
        self._varying = []  # each input that is not constant: its column, its parameters' bits, its other variables
        for column, (expression, _) in enumerate(rig.inputs):
            if names := expression.names:
                self._varying.append((column, self._parameters.bits(names), [*names - rig.graph.parameters.keys()]))
            else:
                self._evaluated[:, column] = expression({})
        crowd_kernels.limit_inputs(self._evaluated, self._inputs)

    def _view_columns(self) -> None:
        if (column := self._store.columns["stored_layers"]) is not self._viewed:
            self._viewed, self._layers, self._table = column, column.view(LAYER), parameters.stored(self._store)
            self._lags, self._first_keys = self._store.columns["stored_lags"].view(LAG), self._layers["key"][:, 0, 0]
            self._layout = -1

    def has_new(self) -> bool:
        self._view_columns()
        return 0 in self._first_keys[self._rows]

    def lacks_a_clip(self) -> bool:
        """Whether one has been given a clip of another file that the rig knows nothing of."""
        if self._has_graph or (asked := self._store.columns["clip"][self._rows]).tobytes() == self._asked.tobytes():
            return False
        return any(
            names_a_file(name) and name not in self.rig.aliases for name in distinct(asked[asked != self._asked])[0]
        )

    def are_new(self) -> Array:
        self._view_columns()
        return np.asarray(self._first_keys[self._rows] == 0)

    def unstarted(self) -> "Crowd | None":
        """Those that have yet to be given a pose."""
        if not (new := self.are_new()).any():
            return None
        return Crowd(self._world, self.rig, self._archetype, self._rows[new], self._nodes[new], self._log)

    def step(self, dt: float, jobs: JobSystem) -> None:
        """Writes the animators, and their nodes' transforms."""
        world, own = self._world, self._parameters
        self._view_columns()
        if self._layout != world.layout_revision or self._directory is not world.directory.ids:
            self._layout, self._directory, self._targets = (
                world.layout_revision,
                world.directory.ids,
                self._find_targets(),
            )
            count = len(self.runs)
            grain = max(_LEAST_GRAIN, count // _MOST_JOBS)
            self._parts = [self._prepared(slice(start, start + grain)) for start in range(0, count, grain)]
        self._store.lend_all(_WRITTEN, world.change_tick)
        for store in self._targets.values():
            store.lend_all(store.columns, world.change_tick)
        self._read()
        if self._has_graph:
            self._evaluate(crowd_kernels.advance_parameters(self.runs, self._table, own.kept(dt), own.values))
        self._fired.fill(0)
        if len(self._parts) == 1:
            self._parts[0].run(dt)
        else:
            jobs.run_all([partial(part.run, dt) for part in self._parts])
        self._write(own.triggers if dt else 0)

    def _find_targets(self) -> dict[int, Store]:
        """The transforms that it writes, by archetype."""
        world, directory = self._world, self._world.directory
        nodes = self._nodes[:, self.rig.clips.targets["node"]].ravel()
        archetypes = [
            world.archetypes[number] for number, _ in directory.by_archetype(nodes[directory.alive(nodes)] & INDEX)
        ]
        return {
            each.number: each.stores[Transform] for each in archetypes if each.stores.keys() >= {ModelNode, Transform}
        }

    def _prepared(self, part: slice) -> "_Part":
        rig, clips, directory = self.rig, self.rig.clips, self._world.directory
        runs, inputs, plays, fired = self.runs[part], self._inputs[part], self._plays[part], self._fired[part]
        machine, posed = (self._layers, rig.plans, rig.states), (self._poses[part], self._touched[part], clips.targets)
        keys = clips.firsts, clips.channels, clips.times, clips.values
        nodes = (self._nodes[part], *posed, directory.ids, directory.archetype, directory.row)
        return _Part(
            change=(runs, inputs, *machine, rig.transitions),
            advance=(runs, inputs, plays, fired, self._lags, *machine, rig.nodes, rig.event_phases, rig.path),
            blend=(runs, plays, *posed, clips.rest, rig.masks, rig.additive, *keys),
            writes=[(*nodes, number, *store.columns.values()) for number, store in self._targets.items()],
        )

    def _read(self) -> None:
        columns, rows, runs = self._store.columns, self._rows, self.runs
        any_new = crowd_kernels.read(runs, self._layers, columns["speed"], columns["fade"], columns["time"])
        if not self._has_graph and (modes := columns["mode"][rows]).tobytes() != self._modes:
            runs["mode"], self._modes = _MODE.codes(modes), modes.tobytes()
        asked = columns["state" if self._has_graph else "clip"][rows]
        if self._stepped and not any_new and asked.tobytes() == self._asked.tobytes():  # the very same strings
            return
        new = self.are_new()
        if any_new or not self._stepped:  # an Animator can be replaced where it stands
            parameters.adopt(self.rig.graph, self._store, rows, self._log)
        if len(changed := np.flatnonzero((asked != self._asked) | new)):
            names, numbers = distinct(asked[changed])
            # The state that an animator under way arrives with may be another graph's, which is no one's mistake.
            meant = set(numbers[new[changed] | self._stepped | (not self._has_graph)].tolist())
            found = [self._state_number(name, complain=number in meant) for number, name in enumerate(names)]
            runs["wanted"][changed] = np.array(found)[numbers]
            for number, name in enumerate(() if self._has_graph else names):
                if borrowed := self.rig.aliases.get(name):
                    self._remember(rows[changed[numbers == number]], borrowed)
        self._stepped, self._asked = True, asked

    def _remember(self, rows: Array, clip: str) -> None:
        """The latest few of other files, since a save may have to go on fading them out."""
        column = self._store.columns["stored_clips"]
        texts, numbers = distinct(column[rows])
        latest = ([*(each for each in text.split("\n") if each not in ("", clip)), clip][-TRACKS:] for text in texts)
        column[rows] = np.array(["\n".join(each) for each in latest], object)[numbers]

    def _state_number(self, name: str, *, complain: bool) -> int:
        known = list(self.rig.graph.layers[0].states)
        if not self._has_graph and name in self.rig.aliases:
            return known.index(borrowed) if (borrowed := self.rig.aliases[name]) else -1
        if name in known:
            return known.index(name)
        if name and complain:
            what = "graph has no state" if self._has_graph else "model has no clip"
            self._log.once(f"an Animator's {what} `{name}`; {suggest(str(name), filter(None, known))}", Level.ERROR)
        return -1

    def _evaluate(self, changed: int) -> None:
        """Works out the inputs that read a parameter with a bit in `changed`, or a `state.` variable that differs."""
        evaluated = False
        for column, bits, others in self._varying:
            if not (bits & changed or others):
                continue
            expression, layer = self.rig.inputs[column]
            variables = {name: self._state_variable(name, layer) for name in others}
            lags = {name: self._lag(name, layer) for name in others if _STATE_FIELDS[name] in MOST_LAG}
            seen = [values.tobytes() for values in (*variables.values(), *lags.values())]
            if bits & changed or seen != self._state_seen.get(column):
                variables |= {name: self._parameters[name] for name in expression.names if name not in variables}
                self._evaluated[:, column], self._state_seen[column], evaluated = expression(variables), seen, True
                if any(map(np.count_nonzero, lags.values())):  # only these rows are worked out in doubles
                    exact = expression(variables | {name: variables[name] + lag for name, lag in lags.items()})
                    np.copyto(self._evaluated[:, column], exact, where=np.any([*lags.values()], axis=0))
        if evaluated:
            crowd_kernels.limit_inputs(self._evaluated, self._inputs)

    def _state_variable(self, name: str, layer: int) -> Array:
        values: Array = self._layers[_STATE_FIELDS[name]][self._rows, layer]
        return values != 0 if name == "state.finished" else values

    def _lag(self, name: str, layer: int) -> Array:
        field = _STATE_FIELDS[name]
        lags: Array = self._lags[field][self._rows, layer]
        return lags * (np.abs(lags) > MOST_LAG[field])

    def _write(self, triggers: int) -> None:
        columns, rows, runs = self._store.columns, self._rows, self.runs
        crowd_kernels.write(runs, self._layers, columns["time"], columns["finished"], self._table, triggers)
        if self._has_graph:
            self._asked = np.where(runs["wanted"] < 0, self.rig.state_names[runs["current"]], self._asked)
            columns["state"][rows] = self._asked

    def write_morphs(self) -> None:
        """Gives a node a `Morph` when its weights are first animated, so rows may move."""
        if not len(self._morphs):
            return
        world, targets, parts = self._world, self.rig.clips.targets[self._morphs], np.arange(MAX_MORPH_TARGETS)
        parts = parts[: targets["width"].max()]
        places = np.where(parts < targets["width"][:, None], targets["offset"][:, None] + parts, -1)
        ids = self._nodes[:, targets["node"]]
        animators, morphs = np.nonzero(self._touched[:, self._morphs] & world.directory.alive(ids))
        weights = np.zeros((len(animators), MAX_MORPH_TARGETS), np.float32)
        weights[:, : len(parts)] = self._poses[animators[:, None], places[morphs]]
        world.add_values(ids[animators, morphs], {Morph: {"weights": weights}})

    def write_fittings(self) -> None:
        """The fields of nodes' lights, cameras and materials."""
        world = self._world
        for number, (component, name, start) in self._fittings:
            kind: Any = world.registry.get(f"{ENGINE_SCOPE}:{component}")
            node, offset, width = (self.rig.clips.targets[part][number] for part in ("node", "offset", "width"))
            rows = np.flatnonzero(self._touched[:, number] & world.having(kind, self._nodes[:, node]))
            ids, values = self._nodes[rows, node], self._poses[rows, offset : offset + width]
            if name == "intensity":
                models = world.read_columns(Model, self.ids[rows], ("level", "light_units"))
                values[models["level"] & (models["light_units"] == "blender")] *= LIGHT_SCALES["blender"]
            column = world.read_columns(kind, ids, (name,))[name]
            (column if column.ndim > 1 else column[:, None])[:, int(start) : int(start) + width] = values
            world.write_columns(kind, ids, {name: in_range(fields_of(kind)[name], column)})

    def events(self) -> Iterator[AnimationEvent]:
        for animator, event in np.argwhere(self._fired).tolist() if np.count_nonzero(self._fired) else ():
            entity = Entity(self._world, int(self.ids[animator]))
            yield from [AnimationEvent(entity, *self.rig.event_names[event])] * self._fired[animator, event]
