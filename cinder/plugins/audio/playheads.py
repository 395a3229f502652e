"""Keeps `AudioSource.time`. This runs whether audio does or not, so that the world is the same either way."""

from typing import NamedTuple

import numpy as np

from cinder import World
from cinder.extend import INDEX, Archetype, Array, TickRate, grown
from cinder.plugins.audio.components import AudioSource

_ROUNDING = 1e-7  # ticks; less than the stepper allows, so that no tick which is about to run is taken as paused


class SavedPlayheads(NamedTuple):
    ids: Array
    sounds: Array
    times: Array
    uncounted: float


class Playheads:
    """Remembers, by entity index, each source as the engine left it. Any difference is the game's doing."""

    def __init__(self, world: World, rate: TickRate) -> None:
        self._world, self._rate = world, rate
        self._ids = np.zeros(0, np.int64)
        self._sounds = np.zeros(0, object)
        self._times = np.zeros(0)
        self._scene = world.replacements
        self._uncounted = 0.0  # ticks' worth of sound that has been played, and is not in `time` yet
        self._left: dict[Archetype, object] = {}
        self.cues = np.zeros(0)
        """The time from which a source should start or start again, or NaN. Whoever acts on one clears it."""

    def take_snapshot(self) -> SavedPlayheads:
        ids = self._ids * (self._scene == self._world.replacements)
        return SavedPlayheads(ids, self._sounds.copy(), self._times.copy(), self._uncounted)

    def restore_snapshot(self, saved: SavedPlayheads) -> None:
        self._ids, self._sounds, self._times = saved.ids.copy(), saved.sounds.copy(), saved.times.copy()
        self._scene, self._uncounted = self._world.replacements, saved.uncounted
        self.cues = np.nan_to_num(saved.times).clip(0)
        self._left.clear()

    def end_tick(self) -> None:
        self._uncounted -= 1
        self.advance(self._rate.seconds)

    def end_frame(self, dt: float) -> None:
        """Sound goes on in a pause, so the ticks that were not run count too."""
        self._uncounted += dt * self._rate.per_second
        paused = max(int(self._uncounted + _ROUNDING), 0)
        self._uncounted -= paused
        for _ in range(paused):  # one by one, so that the sum is the same at any frame rate
            self.advance(self._rate.seconds)
        self.advance(0.0)

    def advance(self, seconds: float) -> None:
        if self._scene != self._world.replacements:  # every source of a loaded world is new, whatever its id
            self._scene, self._ids[:] = self._world.replacements, 0
            self._left.clear()
        for archetype in self._world.matching((AudioSource,)):
            store, count, ids = archetype.stores[AudioSource], archetype.count, archetype.ids
            sound, time = store.columns["sound"][:count], store.columns["time"][:count]
            # The bytes of a column of strings are their addresses, which are quicker to compare.
            sources = self._world.layout_revision, sound.tobytes()
            if (sources, time.tobytes()) != self._left.get(archetype):
                self._notice(archetype, ids & INDEX)
            if seconds:
                store.lend("time", self._world.change_tick)
                time += store.columns["playing"][:count] * seconds * store.columns["pitch"][:count]
                self._times[ids & INDEX] = time
            self._left[archetype] = sources, time.tobytes()

    def _notice(self, archetype: Archetype, indices: Array) -> None:
        if (end := self._world.directory.end) > len(self._ids):
            self._ids, self._sounds = grown(self._ids, end), grown(self._sounds, end)
            self._times, self.cues = grown(self._times, end), grown(self.cues, end)
        store, ids = archetype.stores[AudioSource], archetype.ids
        sound, time = store.columns["sound"][: len(ids)], store.columns["time"][: len(ids)]
        placed = (self._ids[indices] != ids) | (self._times[indices] != time)
        rows = np.flatnonzero(placed | (self._sounds[indices] != sound))
        self._sounds[indices] = sound
        if len(rows):
            store.write("time", rows, np.where(placed[rows], time[rows], 0), self._world.change_tick)
            changed = indices[rows]
            self._ids[changed], self._times[changed] = ids[rows], time[rows]
            self.cues[changed] = np.nan_to_num(time[rows]).clip(0)
