"""Gives each entity with a `Model` the file's nodes as descendants."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cinder.assets.handles import AssetHandle
from cinder.assets.model import Fitting, ModelData
from cinder.core.arrays import Array, Runs, groups, grown
from cinder.core.log import Level, Log
from cinder.core.subsystems import Service
from cinder.ecs.component import Component, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.entity import Entity
from cinder.ecs.fields import refers
from cinder.ecs.query import Mark, Watcher
from cinder.ecs.transform import Transform
from cinder.ecs.values import Values
from cinder.ecs.world import World
from cinder.manifest.diagnostics import Code
from cinder.scene.content import Content
from cinder.scene.dressing import Dress, by_dress, dressed
from cinder.scene.model_components import Model, ModelNode
from cinder.scene.saved_run import NodeSlots

_RECORD = np.dtype([(name, np.int64) for name in ("owner", "file", "model", "first", "count")])
_EMPTY = ModelData(())


@dataclass
class _File:
    number: int
    handle: AssetHandle[ModelData]
    model: ModelData = _EMPTY
    """What its owners have."""
    owners: int = 0
    plain: ModelData = _EMPTY
    """What `model` was dressed from."""


class _Snapshot(NamedTuple):
    server: object
    """Whose handles the files have. They keep their models loaded."""
    files: dict[Dress, _File]
    loaded: list[ModelData]
    owners: Array
    nodes: Array
    runs: Runs
    mark: Mark


class Models(Service):
    """The nodes go when their owner does, or loses or changes its `Model`, wherever they have been moved to."""

    id = "models"

    def __init__(self, world: World, content: Content, log: Log) -> None:
        self.loaded: list[ModelData] = []
        """By the number in `ModelNode.model`, which only a restore gives to another. One out of use is empty."""
        self._world = world
        self._content, self._assets = content, content.assets
        self._log = log
        self._watcher = Watcher(world, Model)
        self._owners = np.zeros(0, _RECORD)  # by entity index
        self._nodes = np.zeros(0, np.int64)  # each owner has a run of these ids
        self._runs = Runs()
        self._files: dict[Dress, _File] = {}
        self._file_numbers = count()
        self._numbers: WeakKeyDictionary[ModelData, int] = WeakKeyDictionary()
        self._arrivals = 0
        self._saved_slots: NodeSlots | None = None

    def settle_world(self) -> None:
        self.sync()

    def sync(self, *, wait: bool = True) -> None:
        """Without `wait`, a file that is not loaded yet may be streamed, and its nodes then come later."""
        world, changed = self._world, False
        while len(touched := self._watcher.poll()) or self._arrivals != self._assets.arrivals:
            self._owners, changed = grown(self._owners, world.directory.end), True
            known = touched[self._owners["owner"][touched & INDEX] == touched]
            self._drop(known[~self._change_only_dress(known)] & INDEX)
            self._adopt(touched[world.having(Model, touched)], wait)
            if not len(touched):  # despawning a node can despawn a model that hung from it, so those settle first
                self._follow_files()
        if changed:
            self._release()

    def take_snapshot(self) -> _Snapshot:
        return _Snapshot(
            server=self._assets,
            files={dress: replace(file) for dress, file in self._files.items()},
            loaded=self.loaded.copy(),
            owners=self._owners.copy(),
            nodes=self._nodes.copy(),
            runs=self._runs.copy(),
            mark=self._watcher.mark(),
        )

    def restore_snapshot(self, snapshot: _Snapshot | None) -> None:
        if snapshot is None:
            snapshot = _Snapshot(self._assets, {}, [], self._owners[:0], self._nodes[:0], Runs(), Mark(0, ()))
        self._files = {dress: replace(file) for dress, file in snapshot.files.items()}
        self._file_numbers = count(max((file.number + 1 for file in self._files.values()), default=0))
        self.loaded[:] = snapshot.loaded
        if snapshot.server is not self._assets:
            self._use_own_files()
        self._numbers = WeakKeyDictionary(
            {each: number for number, each in enumerate(self.loaded) if each is not _EMPTY}
        )
        self._owners, self._nodes = snapshot.owners.copy(), snapshot.nodes.copy()
        self._runs, self._arrivals = snapshot.runs.copy(), -1
        self._watcher.rewind(snapshot.mark)

    def _use_own_files(self) -> None:
        """In place of another App's. One that differs there is followed as if it had just been edited."""
        for dress, file in self._files.items():
            file.handle = self._assets.request(dress.source, self._assets.model_entry, self._log, wait=True)
            own, other = self._dressed(plain := file.handle.value or _EMPTY, dress), file.model
            if [(node.name, node.parent) for node in own.nodes] == [(node.name, node.parent) for node in other.nodes]:
                self.loaded[:] = [own if each is other and each is not _EMPTY else each for each in self.loaded]
                file.model, file.plain = own, plain

    def complete(self, id: int) -> None:
        """For code that asks for the parts of this entity or, with 0, of any."""
        if not id or Model in Entity(self._world, id):
            self.sync()

    def nodes_of(self, owners: Array, nodes: Array) -> Array:
        """(owners, nodes) ids, of which some may have been despawned."""
        found: Array = self._nodes[self._owners["first"][owners & INDEX, None] + nodes]
        return found

    def node_table(self, owners: Array) -> Array:
        """A row of ids for each owner, with 0 where it has no such node yet. Some may have been despawned."""
        self._owners = grown(self._owners, self._world.directory.end)
        records = self._owners[owners & INDEX]
        counts = records["count"] * (records["owner"] == owners)
        nodes = np.arange(counts.max(initial=0))
        table: Array = self._nodes.take(records["first"][:, None] + nodes, mode="clip") * (nodes < counts[:, None])
        return table

    def model_of(self, owner: int) -> ModelData | None:
        """None until its nodes have been made."""
        record = self._owners[owner & INDEX] if owner & INDEX < len(self._owners) else None
        return self.loaded[record["model"]] if record and record["owner"] == owner and record["count"] else None

    def values_of(self, model: int, node: int) -> Values:
        """The components that a model's file gives one of its nodes."""
        data = self.loaded[model]
        rest = {name: column[node] for name, column in data.rest_pose.items()}
        return {Transform: rest, **self.values_from(data.nodes[node].fittings)}

    def kinds_of(self, fittings: Sequence[Fitting]) -> dict[type[Component], dict[str, Any]]:
        """Each with its values. An edit to the game's code may have removed a class or a field."""
        found = {}
        for name, values, scope in fittings:
            kind = self._world.registry.get(f"{scope}:{name}" if scope else name)
            if kind is not None and issubclass(kind, Component):
                found[kind] = {key: value for key, value in values.items() if key in fields_of(kind)}
        return found

    def values_from(self, fittings: Sequence[Fitting]) -> Values:
        """Without the fields that name other nodes."""
        return {
            kind: {
                name: field.coerce(value) for name, value in own.items() if not refers(field := fields_of(kind)[name])
            }
            for kind, own in self.kinds_of(fittings).items()
        }

    def parents_in_model(self, nodes: Array) -> Array:
        which, parents = self._world.read_columns(ModelNode, nodes), np.zeros_like(nodes)
        for rows in groups(which["model"], which["node"]):
            above, owners = self.loaded[which["model"][rows[0]]].nodes[which["node"][rows[0]]].parent, which["owner"]
            parents[rows] = owners[rows] if above < 0 else self.nodes_of(owners[rows], np.array([above]))[:, 0]
        return parents

    def instances(self) -> list[tuple[ModelData, Array]]:
        """Each model in use, with the ids of its owners."""
        records = self._owners[self._owners["count"] != 0]
        return [(self.loaded[records["model"][rows[0]]], records["owner"][rows]) for rows in groups(records["model"])]

    def slots(self) -> NodeSlots:
        records = self._owners[self._owners["count"] != 0]
        counts = records["count"]
        ids = self._nodes[np.repeat(records["first"] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())]
        return NodeSlots(records["owner"] & INDEX, counts, np.where(self._world.directory.alive(ids), ids & INDEX, 0))

    @contextmanager
    def numbered_as(self, slots: NodeSlots) -> Iterator[None]:
        """While a save is loaded: nodes take the indices that they had, which the directory holds ready."""
        self._saved_slots = slots
        try:
            yield
        finally:
            self._saved_slots = None
            self._nodes[~self._world.directory.alive(self._nodes)] = 0  # the ids of removed nodes are given out again

    def _reserve(self, owners: Array, count: int) -> Array:
        ids = np.zeros((len(owners), count), np.int64)
        if self._saved_slots:
            ids = self._world.directory.ids[self._saved_slots.of(owners & INDEX, count)]
        ids[ids == 0] = self._world.reserve_ids(int(np.count_nonzero(ids == 0)))
        return ids

    def _drop(self, indices: Array) -> None:
        records = self._owners[indices]
        for rows in groups(records["count"]):
            ids = self.nodes_of(records["owner"][rows], np.arange(records["count"][rows[0]])).ravel()
            self._world.despawn(ids[self._world.directory.alive(ids)])
        files = {file.number: file for file in self._files.values()} if len(records) else {}
        for rows in groups(records["file"]):
            files[records["file"][rows[0]]].owners -= len(rows)
        self._runs.release(records["first"], records["count"])
        self._owners[indices] = np.zeros((), _RECORD)

    def _change_only_dress(self, owners: Array) -> Array:
        """Which of these have the file that they had, in another variant or the like. They keep their nodes."""
        found, rows = np.zeros(len(owners), bool), np.flatnonzero(self._world.having(Model, owners))
        for dress, own in by_dress(self._world.read_columns(Model, owners[rows])) if len(rows) else ():
            others = [
                file.number for other, file in self._files.items() if other.source == dress.source and other != dress
            ]
            found[rows[own]] = np.isin(self._owners["file"][owners[rows[own]] & INDEX], others)
        return found

    def _adopt(self, owners: Array, wait: bool) -> None:
        files = {file.number: file for file in self._files.values()}
        for dress, rows in by_dress(self._world.read_columns(Model, owners)) if len(owners) else ():
            if not dress.source:
                continue
            if dress not in self._files or (wait and not self._files[dress].handle.ready):
                handle = self._assets.request(dress.source, self._assets.model_entry, self._log, wait=wait)
                if dress not in self._files:
                    plain = handle.value or _EMPTY
                    self._files[dress] = _File(
                        next(self._file_numbers), handle, self._dressed(plain, dress), plain=plain
                    )
            file, records = self._files[dress], self._owners[owners[rows] & INDEX]
            for own in groups(numbers := np.where(records["owner"] == owners[rows], records["file"], -1)):
                ids, before = owners[rows[own]], files.get(numbers[own[0]])
                file.owners += len(ids)
                if before:
                    before.owners -= len(ids)
                self._owners["owner"][ids & INDEX], self._owners["file"][ids & INDEX] = ids, file.number
                self._grow(ids, before.model if before else _EMPTY, file.model, is_level=dress.level)

    def _dressed(self, plain: ModelData, dress: Dress) -> ModelData:
        model, problems = dressed(plain, dress, self._world.registry, self._content) if plain.nodes else (plain, [])
        for code, message, hint in problems:
            if code is not Code.UNSUPPORTED:
                self._log.once("; ".join(filter(None, (message, hint))), Level.ERROR)
        return model

    def _follow_files(self) -> None:
        """One file at a time, as its change may despawn the owners of another."""
        for dress, file in self._files.items():
            if (plain := file.handle.value or _EMPTY) is not file.plain:
                owners = self._owners["owner"][(self._owners["file"] == file.number) & (self._owners["owner"] != 0)]
                self._grow(owners, file.model, model := self._dressed(plain, dress), is_level=dress.level)
                file.model, file.plain = model, plain
                return
        self._arrivals = self._assets.arrivals

    def _release(self) -> None:
        for key in [key for key, file in self._files.items() if not file.owners]:
            del self._files[key]  # which lets go of its handle, unless a snapshot has it
        for model in set(self._numbers) - {file.model for file in self._files.values()}:
            self.loaded[self._numbers[model]] = _EMPTY

    def _grow(self, owners: Array, old: ModelData, model: ModelData, *, is_level: bool) -> None:
        """Turns the nodes of `old` into those of `model`. One whose name is in both keeps its entity and, where the
        file has not changed them, its transform and parent. Whatever the game hung from it stays."""
        if not (len(owners) and (old.nodes or model.nodes)):
            return
        world, before = self._world, self.nodes_of(owners, np.arange(len(old.nodes)))
        places = {node.name: place for place, node in enumerate(old.nodes)}
        was = np.array([places.pop(node.name, -1) for node in model.nodes], np.int64)
        ids = np.zeros((len(owners), len(was)), np.int64)
        ids[:, was >= 0] = before[:, was[was >= 0]]
        ids[:, was < 0] = self._reserve(owners, int((was < 0).sum()))
        number = self._numbers.setdefault(model, len(self.loaded))
        self.loaded[number : number + 1] = [model]
        self._spawn(ids, np.flatnonzero(was < 0), owners, model, number)
        self._update(ids, was, old, model, number)
        parents, parents_before = _parents(ids, owners, model), np.zeros_like(ids)
        parents_before[:, was >= 0] = _parents(before, owners, old)[:, was[was >= 0]]
        moved = (parents != parents_before) & world.directory.alive(ids)
        parents = np.where(world.directory.alive(parents), parents, owners[:, None])
        if old.nodes and world.hierarchy.cycle_if_linked(ids[moved] & INDEX, parents[moved] & INDEX):
            moved = world.directory.alive(ids)  # the game's own links and the file's new ones do not go together
        world.link(ids[moved] & INDEX, parents[moved] & INDEX)
        self._record(owners, ids, number)
        if len(gone := before[:, list(places.values())].ravel()):
            world.despawn(gone[world.directory.alive(gone)])
        if is_level and not self._saved_slots:
            self._lend_camera(ids[0][was < 0] if old.nodes else ids[0])

    def _lend_camera(self, nodes: Array) -> None:
        """The first of these that is a camera draws the frame, if no other does."""
        world, kind = self._world, self.kinds_of([Fitting("Camera", {})]).popitem()[0]
        cameras = world.read_columns(kind, world.ids_with((kind,)), ("active", "texture_size"))
        if not (cameras["active"] & ~cameras["texture_size"].all(axis=1)).any():
            world.write_columns(kind, (own := nodes[world.having(kind, nodes)][:1]), {"active": own != 0})

    def _spawn(self, ids: Array, nodes: Array, owners: Array, model: ModelData, number: int) -> None:
        if not len(nodes):
            return
        world, own = self._world, ids[:, nodes]
        which = {"owner": owners.repeat(len(nodes)), "model": np.array(number), "node": np.resize(nodes, own.size)}
        rest = {name: np.tile(column[nodes], (len(owners), 1)) for name, column in model.rest_pose.items()}
        world.insert_ids(own.ravel(), {Transform: rest, ModelNode: which})
        chosen = [model.nodes[node] for node in nodes.tolist()]
        names = np.array([node.name for node in chosen], object)
        world.names.name_parts(own.ravel(), np.tile(names, len(owners)), which["owner"])
        for number in (number for number in nodes.tolist() if model.nodes[number].fittings):
            self._fit(ids, model, number, ())

    def _update(self, ids: Array, was: Array, old: ModelData, model: ModelData, number: int) -> None:
        world = self._world
        for node in np.flatnonzero(was >= 0).tolist():
            own = ids[world.directory.alive(ids[:, node]), node]
            world.write_columns(ModelNode, own, {"model": np.full(len(own), number), "node": np.full(len(own), node)})
            for name, column in model.rest_pose.items():
                if (column[node] != old.rest_pose[name][was[node]]).any():
                    world.write_columns(Transform, own, {name: np.tile(column[node], (len(own), 1))})
            self._fit(ids, model, node, old.nodes[was[node]].fittings)

    def _fit(self, ids: Array, model: ModelData, node: int, old: tuple[Fitting, ...]) -> None:
        """Changes only what differs from `old`, so that the rest stays as the game has left it."""
        if old == model.nodes[node].fittings or not len(ids := ids[self._world.directory.alive(ids[:, node])]):
            return
        before, now = self.kinds_of(old), self.kinds_of(model.nodes[node].fittings)
        if gone := before.keys() - now.keys():
            self._world.remove(ids[:, node], *gone)
        for kind, given in now.items():
            was, values = before.get(kind, {}), {}
            for name, field in fields_of(kind).items():
                if given.get(name) != was.get(name):
                    own = _nodes_called(given[name], ids, model) if refers(field) and name in given else given.get(name)
                    values[name] = field.default if own is None else field.coerce(own)
            if kind not in before:
                self._world.add_values(ids[:, node], {kind: values})
            else:
                columns = {
                    name: np.broadcast_to(each, (len(ids), *fields_of(kind)[name].shape))
                    for name, each in values.items()
                }
                self._world.write_columns(kind, ids[:, node], columns)

    def _record(self, owners: Array, ids: Array, number: int) -> None:
        records, length = self._owners[owners & INDEX], ids.shape[1]
        self._runs.release(records["first"], records["count"])
        firsts = self._runs.take(len(owners), length)
        self._nodes = grown(self._nodes, self._runs.end)
        self._nodes[firsts[:, None] + np.arange(length)] = ids
        for name, values in {"model": number, "first": firsts, "count": length}.items():
            self._owners[name][owners & INDEX] = values


def _parents(ids: Array, owners: Array, model: ModelData) -> Array:
    return np.column_stack([ids, owners])[:, [node.parent for node in model.nodes]]  # -1 is the owner


def _nodes_called(names: str | list[str], ids: Array, model: ModelData) -> Array:
    """For each owner, the id of the node of each name, or 0 for an empty one."""
    places = {node.name: place for place, node in enumerate(model.nodes)}
    columns = np.array(
        places.get(names, -1) if isinstance(names, str) else [places.get(name, -1) for name in names], int
    )
    return np.asarray(ids[:, columns] * (columns >= 0))
