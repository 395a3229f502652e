"""The world's particle emitters and the game's bursts, as the renderer takes them. It only reads the world."""

from collections import defaultdict
from functools import partial
from itertools import islice

import numpy as np

from cinder import AssetHandle, World
from cinder.extend import INDEX, Array, AssetServer, Log, Watcher, distinct, fields_of, groups, grown, in_range
from cinder.plugins.particles.components import ParticleEmitter
from cinder.plugins.particles.effect import Effect, effect_entry
from cinder.plugins.particles.releases import PLACE, ParticleFrame, Release, bursts, streams
from cinder.plugins.particles.subsystem import Particles, Request

_MEMORY = np.dtype([("id", "i8"), ("start", "f8"), ("seen", "f8"), ("clock", "f8"), ("position", "f4", 3)])
"""An emitter as the last frame left it. `clock` is the steps that it has run for, each weighted by its `rate`."""
_SETTINGS = [name for name in fields_of(ParticleEmitter) if name != "age"]


class Emitters:
    def __init__(self, world: World, particles: Particles, assets: AssetServer, log: Log) -> None:
        self._world = world
        self._particles = particles
        self._scene = world.replacements
        self._request = partial(assets.request, entry_at=partial(effect_entry, assets), log=log, wait=True)
        self._effects: dict[str, AssetHandle[Effect]] = {}
        self._memory = np.zeros(0, _MEMORY)
        self._watcher = Watcher(world, ParticleEmitter, fields=_SETTINGS)
        self._indices, self._since = np.zeros(0, np.int64), 0
        self._requests_seen = 0
        self._rows: dict[str, Array] = {}  # of those that emit, by effect

    def current(self) -> ParticleFrame:
        """What has been released since the last call."""
        if self._scene != self._world.replacements:
            self._scene, self._memory = self._world.replacements, np.zeros(0, _MEMORY)
        releases = self._of_entities() if self._refresh() else []
        return ParticleFrame(self._now, (*releases, *self._of_requests()), self._scene)

    @property
    def _now(self) -> float:
        return float(self._particles._steps(self._particles._now))

    def _of_requests(self) -> list[Release]:
        by_effect: dict[Effect, list[Request]] = defaultdict(list)
        count, self._requests_seen = (
            self._particles._request_count - self._requests_seen,
            self._particles._request_count,
        )
        for request in list(islice(reversed(self._particles._requests), count))[::-1]:
            if request.scene == self._scene:
                by_effect[request.effect].append(request)
        releases = []
        for effect, requests in by_effect.items():
            places = np.concatenate([each.places for each in requests])
            ticks = np.repeat([each.tick for each in requests], [len(each.places) for each in requests])
            for emitter in effect:
                releases += bursts(emitter, places, np.maximum(self._now - self._particles._steps(ticks), 0))
        return releases

    def _refresh(self) -> bool:
        """Reads the emitters again if anything but their ages has changed. Returns whether any emits."""
        world, shown = self._world, self._world.transforms.shown
        moved = len(self._indices) and shown.stamps.take(self._indices).max() > self._since
        if len(self._watcher.poll()) or moved:
            self._since, self._indices = shown.last_changed, np.sort(world.ids_with((ParticleEmitter,)) & INDEX)
            ids, matrices = world.directory.ids[self._indices], shown.values[self._indices]
            columns = world.read_columns(ParticleEmitter, ids, _SETTINGS)
            active = columns["emitting"] & np.isfinite(matrices).all(axis=(1, 2))
            values = {name: in_range(fields_of(ParticleEmitter)[name], each[active]) for name, each in columns.items()}
            self._ids, self._paces = ids[active], values["rate"].astype(np.float64)
            self._places = _places(matrices[active], values)
            references, numbers = distinct(values["effect"])
            self._rows = {references[numbers[rows[0]]]: rows for rows in groups(numbers)}
        return bool(self._rows)

    def _of_entities(self) -> list[Release]:
        now, places, paces = self._now, self._places.copy(), self._paces
        ages = self._world.read_columns(ParticleEmitter, self._ids, ("age",))["age"]
        starts = self._particles._steps(self._particles._ticks - np.maximum(ages, 0))
        fresh, before, after = self._advance(self._ids, starts, paces, places)
        releases = []
        for reference, rows in self._rows.items():
            own, started = places[rows], rows[fresh[rows]]
            for emitter in self._effect(reference):
                since = np.where(fresh[rows], -np.inf, before[rows]) if emitter.prewarm else before[rows]
                releases += streams(emitter, own, since, after[rows], paces[rows])
                if len(started):
                    releases += bursts(emitter, places[started], np.maximum(now - starts[started], 0))
        return releases

    def _advance(self, ids: Array, starts: Array, paces: Array, places: Array) -> tuple[Array, Array, Array]:
        """Sets the places' velocities. Returns which have just started, and each one's clock before and now."""
        self._memory = grown(self._memory, self._world.directory.end)
        last, positions = self._memory[ids & INDEX], places["matrix"][:, :, 3]
        fresh = (last["id"] != ids) | (last["start"] != starts)
        seen = np.maximum(self._now, starts)
        elapsed, before = seen - np.where(fresh, starts, last["seen"]), np.where(fresh, 0, last["clock"])
        moved = ~fresh & (elapsed > 0)
        places["velocity"][moved] = (positions - last["position"])[moved] / elapsed[moved, None]
        last["id"], last["start"], last["seen"], last["position"] = ids, starts, seen, positions
        last["clock"] = before + elapsed * paces
        self._memory[ids & INDEX] = last
        return fresh, before, last["clock"]

    def _effect(self, reference: str) -> Effect:
        if reference and reference not in self._effects:
            self._effects[reference] = self._request(reference)
        return (self._effects[reference].value or ()) if reference else ()


def _places(matrices: Array, values: dict[str, Array]) -> Array:
    places = np.zeros(len(matrices), PLACE)
    lengths = np.linalg.norm(matrices[:, :, :3].astype(np.float64), axis=1, keepdims=True)
    places["matrix"] = matrices
    places["matrix"][:, :, :3] = np.where(lengths > 0, matrices[:, :, :3] / np.maximum(lengths, 1e-45), np.eye(3))
    places["scale"], places["tint"] = values["scale"], values["tint"]
    return places
