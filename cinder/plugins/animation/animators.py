"""Sorts a world's animators into crowds, and steps those."""

from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cinder import AssetHandle, CinderError, ManifestError, Model, World
from cinder.extend import (
    Archetype,
    Array,
    AssetServer,
    Clip,
    Events,
    Faults,
    JobSystem,
    Level,
    Log,
    ModelData,
    ModelNode,
    Models,
    Watcher,
    distinct,
    groups,
    names_a_file,
    split_scene,
)
from cinder.plugins.animation.borrowing import borrowed, with_clips
from cinder.plugins.animation.compiler import read_graph
from cinder.plugins.animation.components import Animator
from cinder.plugins.animation.crowd import Crowd
from cinder.plugins.animation.graph import graph_of_clips
from cinder.plugins.animation.motion import apply_root_motion
from cinder.plugins.animation.rig import Rig

_NUMBER = attrgetter("number")


class Animators:
    """An animator waits, at its start, until its model's nodes are there."""

    def __init__(
        self, world: World, models: Models, assets: AssetServer, jobs: JobSystem, log: Log, faults: Faults
    ) -> None:
        self._models = models
        self._world, self._assets, self._jobs, self._log = world, assets, jobs, log
        self._path_of = cache(assets.path_of)  # also carries a game over the moment that an editor replaces a file
        self._new_nodes = Watcher(world, ModelNode, removals=False)
        self._rigs: WeakKeyDictionary[ModelData, dict[tuple[Any, ...], Rig]] = WeakKeyDictionary()
        self._asked_for: dict[str, set[str]] = {}  # by model, the clips of other files
        self._lenders: dict[str, AssetHandle[Any]] = {}
        self._faults = faults
        self._last_good: WeakKeyDictionary[ModelData, dict[str, Rig]] = WeakKeyDictionary()
        self._crowds: list[Crowd] = []
        self._sorted_from: list[Array] = []
        self._sorted_bytes: list[bytes] = []
        self._columns: list[Array] = []
        self._viewed = -1  # the layout for which those hold
        self._numbers: list[int] = []
        self._layout = -1

    def start_new(self) -> None:
        """Poses the animators that have just got their nodes or been replaced, so that no frame shows those at rest."""
        if self._layout != self._world.layout_revision or any(map(Crowd.has_new, self._crowds)):
            self._sort()
            self._pose([new for crowd in self._crowds if (new := crowd.unstarted())], 0.0)
            self._layout = self._world.layout_revision

    def forget_crowds(self) -> None:
        self._crowds, self._numbers, self._layout = [], [], -1

    def step(self, dt: float, events: Events) -> None:
        self._sort()
        self._pose(self._crowds, dt)
        for crowd in self._crowds:
            if crowd.rig.graph.root:
                apply_root_motion(self._world, crowd.ids, crowd.runs, dt)
            for event in crowd.events():
                events.send(event)

    def _pose(self, crowds: list[Crowd], dt: float) -> None:
        for crowd in crowds:
            crowd.step(dt, self._jobs)
        for crowd in crowds:
            crowd.write_morphs()
            crowd.write_fittings()

    def _sort(self) -> None:
        world = self._world
        archetypes, added = world.matching((Animator, Model)), self._new_nodes.poll()
        if self._viewed != (layout := world.layout_revision):
            self._viewed, self._columns = (
                layout,
                [column for each in archetypes for column in (each.ids, *_files(each))],
            )
        numbers = [self._assets.arrivals, *map(_NUMBER, archetypes)]  # a graph may have been reloaded
        # The bytes of a column of strings are their addresses, which are quicker to compare.
        same = numbers == self._numbers and (
            list(map(np.ndarray.tobytes, self._columns)) == self._sorted_bytes
            or all(map(np.array_equal, self._columns, self._sorted_from))
        )
        same = same and not any(map(Crowd.lacks_a_clip, self._crowds))
        if same and not (len(added) and world.having(Animator, world.read_columns(ModelNode, added)["owner"]).any()):
            return
        self._numbers, self._sorted_from = numbers, [column.copy() for column in self._columns]
        self._sorted_bytes = list(map(np.ndarray.tobytes, self._sorted_from))
        self._crowds = [crowd for archetype in archetypes for crowd in self._crowds_of(archetype)]

    def _crowds_of(self, archetype: Archetype) -> Iterator[Crowd]:
        sources, graphs = _files(archetype)
        for rows in groups(distinct(sources)[1], distinct(graphs)[1]):
            nodes = self._models.node_table(archetype.ids[rows])
            has_nodes = nodes[:, :1].any(axis=1)
            if not graphs[rows[0]]:
                own = (archetype.stores[Animator].columns[name][rows] for name in ("clip", "stored_clips"))
                names = (line for column in own for text in distinct(column)[0] for line in text.split("\n"))
                self._asked_for.setdefault(sources[rows[0]], set()).update(filter(names_a_file, names))
            if has_nodes.any() and (rig := self._rig(sources[rows[0]], graphs[rows[0]])):
                # The nodes of a model that has just been swapped are the old one's until the tick ends.
                table = np.zeros((np.count_nonzero(has_nodes), max(rig.node_count, nodes.shape[1])), np.int64)
                table[:, : nodes.shape[1]] = nodes[has_nodes]
                yield Crowd(self._world, rig, archetype, rows[has_nodes], table, self._log)

    def _rig(self, source: str, reference: str) -> Rig | None:
        """A failure is logged once. An edited graph that does not fit the model leaves the last that did."""
        assets, model, about = self._assets, None, f"animating {source} with {reference}"
        try:
            if not source:
                return None
            model = assets.model(path := self._path_of(source))
            graph = read_graph(assets, self._path_of(reference)) if reference else None
            if graph and (faults := list(graph.faults_with(model, path.name, assets))):
                raise ManifestError(*faults)
            found = {name: self._borrow(model, name) for name in (graph.borrowed if graph else self._asked_for[source])}
            key = (graph, *sorted(dict(filter(None, found.values())).items()))
            if key not in (rigs := self._rigs.setdefault(model, {})):
                whole = with_clips(model, key[1:])  # type: ignore[arg-type]
                rigs[key] = Rig(whole, graph or graph_of_clips(whole))
            rigs[key].aliases |= {name: each and each[0] for name, each in found.items()}
        except CinderError as error:
            self._log.once(str(error), Level.ERROR)
            if last := self._last_good.get(model, {}).get(reference) if model else None:
                self._faults.report(about, str(error))
            return last
        self._faults.clear(about)
        good = self._last_good.setdefault(model, {})
        good[reference] = rigs[key]
        for unused in [each for each, rig in rigs.items() if rig not in good.values()]:
            del rigs[unused]
        return good[reference]

    def _borrow(self, model: ModelData, reference: str) -> tuple[str, Clip] | None:
        """With the one way in which it is spelt. Its file stays loaded, and is followed."""
        assets = self._assets
        try:
            name, file = (
                assets.reference_to(path := self._path_of(reference)),
                assets.reference_to(split_scene(path)[0]),
            )
            if file not in self._lenders:
                self._lenders[file] = assets.request(file, assets.model_entry, self._log, wait=True)
            return name, borrowed(assets, model, name)
        except CinderError as error:
            self._log.once(f"an Animator cannot play `{reference}`: {error}", Level.ERROR)
            return None


def _files(archetype: Archetype) -> tuple[Array, Array]:
    stores = archetype.stores
    return stores[Model].column(Model.source), stores[Animator].column(Animator.graph)
