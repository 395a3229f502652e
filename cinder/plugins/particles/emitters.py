"""The world's particle emitters and the game's bursts, as the renderer takes them. It only reads the world."""

from collections import defaultdict
from functools import partial
from itertools import islice

import numpy as np

from cinder import AssetHandle, World
from cinder.extend import INDEX, Array, AssetServer, Log, Watcher, distinct, fields_of, groups, grown, in_range
from cinder.plugins.particles.components import ParticleEmitter
from cinder.plugins.particles.effect import MAX_PARTICLES, STEP_RATE, Effect, Emitter, effect_entry
from cinder.plugins.particles.releases import MEMORY, PLACE, ParticleFrame, Release, bursts
from cinder.plugins.particles.subsystem import Particles, Request

_SETTINGS = [name for name in fields_of(ParticleEmitter) if name != "age"]


class Emitters:
    def __init__(self, world: World, particles: Particles, assets: AssetServer, log: Log) -> None:
        from cinder.plugins.particles import kernels  # imports numba, which checking a project does without

        self._kernels = kernels
        self._world = world
        self._particles = particles
        self._scene = world.replacements
        self._request = partial(assets.request, entry_at=partial(effect_entry, assets), log=log, wait=True)
        self._effects: dict[str, AssetHandle[Effect]] = {}
        self._memory = np.zeros(0, MEMORY)
        self._watcher = Watcher(world, ParticleEmitter, fields=_SETTINGS)
        self._indices, self._since = np.zeros(0, np.int64), 0
        self._placed = b""  # which of them have a finite matrix
        self._requests_seen = 0
        self._rows: dict[str, Array] = {}  # of those that emit, by effect

    def current(self) -> ParticleFrame:
        """What has been released since the last call."""
        if self._scene != self._world.replacements:
            self._scene, self._memory = self._world.replacements, np.zeros(0, MEMORY)
        releases = self._of_entities() if self._refresh() else []
        return ParticleFrame(self._now, (*releases, *self._of_requests()), self._scene)

    @property
    def _now(self) -> float:
        return float(self._particles._steps(self._particles._now))

    def _of_requests(self) -> list[Release]:
        if self._requests_seen == self._particles._request_count:
            return []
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
        """Reads the emitters again if anything but their ages and places has changed. Returns whether any emits."""
        world, shown = self._world, self._world.transforms.shown
        if has_changed := len(self._watcher.poll()) > 0:
            self._indices = np.sort(world.ids_with((ParticleEmitter,)) & INDEX)
        if has_changed or shown.any_moved(self._indices, self._since):
            self._since, is_placed = shown.last_changed, np.isfinite(shown.values[self._indices]).all(axis=(1, 2))
            if has_changed or is_placed.tobytes() != self._placed:
                self._placed = is_placed.tobytes()
                self._read(world.directory.ids[self._indices[is_placed]])
        return bool(self._rows)

    def _read(self, ids: Array) -> None:
        columns = self._world.read_columns(ParticleEmitter, ids, _SETTINGS)
        active = columns["emitting"]
        values = {name: in_range(fields_of(ParticleEmitter)[name], each[active]) for name, each in columns.items()}
        self._ids, self._paces = ids[active], values["rate"].astype(np.float64)
        self._places = np.zeros(len(self._ids), PLACE)
        self._places["scale"], self._places["tint"] = values["scale"], values["tint"]
        self._places["entity"] = self._ids
        self._found: tuple[Array, ...] = (
            *np.zeros((2, len(self._ids)), np.int64),
            np.zeros(len(self._ids)),
        )  # rows, counts and ages
        references, numbers = distinct(values["effect"])
        self._rows = {references[numbers[rows[0]]]: rows for rows in groups(numbers)}

    def _of_entities(self) -> list[Release]:
        now, world, ids, places = self._now, self._world, self._ids, self._places
        ages = world.read_columns(ParticleEmitter, ids, ("age",))["age"]
        starts = np.asarray(self._particles._steps(self._particles._ticks - np.maximum(ages, 0)), np.float64)
        self._memory = grown(self._memory, world.directory.end)
        any_started = self._kernels.advance(
            ids, world.transforms.shown.values, starts, self._paces, now, self._memory, places
        )
        releases: list[Release] = []
        for reference, rows in self._rows.items():
            for emitter in self._effect(reference):
                releases += self._stream(emitter, rows) if emitter.rate else ()
                if any_started and len(started := rows[self._memory["is_fresh"][ids[rows] & INDEX]]):
                    releases += bursts(emitter, places[started], np.maximum(now - starts[started], 0))
        return releases

    def _stream(self, emitter: Emitter, rows: Array) -> list[Release]:
        rate, (found, counts, ages) = emitter.rate / STEP_RATE, self._found
        settings = (rate, emitter.lifetime[1] * STEP_RATE, bool(emitter.prewarm), MAX_PARTICLES)
        if not (
            count := self._kernels.stream(rows, self._ids, self._paces, self._memory, *settings, found, counts, ages)
        ):
            return []
        intervals = 1 / (rate * self._paces[found[:count]])
        return [
            Release(emitter, self._places.take(found[:count]), counts[:count].copy(), ages[:count].copy(), intervals)
        ]

    def _effect(self, reference: str) -> Effect:
        if reference and reference not in self._effects:
            self._effects[reference] = self._request(reference)
        return (self._effects[reference].value or ()) if reference else ()
