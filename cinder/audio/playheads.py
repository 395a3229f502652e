"""Keeps `AudioSource.time`. This runs whether audio does or not, so that the world is the same either way."""

import numpy as np

from cinder.audio.components import AudioSource
from cinder.core.arrays import Array, grown
from cinder.ecs.archetype import Archetype
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World


class Playheads:
    """Remembers, by entity index, each source as the engine left it. Any difference is the game's doing."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._ids = np.zeros(0, np.int64)
        self._sounds = np.zeros(0, object)
        self._times = np.zeros(0, np.float32)
        self.cues = np.zeros(0, np.float32)
        """The time from which a source should start or start again, or NaN. Whoever acts on one clears it."""

    def advance(self, seconds: float) -> None:
        for archetype in self._world._matching((AudioSource,)):
            store, count, indices = archetype.stores[AudioSource], archetype.count, archetype.ids & INDEX
            self._notice(archetype, indices)
            if seconds:
                store.lend("time", self._world._tick)
                time, pitch, playing = (store.columns[name][:count] for name in ("time", "pitch", "playing"))
                time += pitch * playing * seconds
                self._times[indices] = time

    def _notice(self, archetype: Archetype, indices: Array) -> None:
        if (end := self._world._directory.end) > len(self._ids):
            self._ids, self._sounds = grown(self._ids, end), grown(self._sounds, end)
            self._times, self.cues = grown(self._times, end), grown(self.cues, end)
        store, ids = archetype.stores[AudioSource], archetype.ids
        sound, time = store.columns["sound"][: len(ids)], store.columns["time"][: len(ids)]
        placed = (self._ids[indices] != ids) | (self._times[indices] != time)
        rows = np.flatnonzero(placed | (self._sounds[indices] != sound))
        if len(rows):
            store.write("time", rows, np.where(placed[rows], time[rows], 0), self._world._tick)
            changed = indices[rows]
            self._ids[changed], self._sounds[changed], self._times[changed] = ids[rows], sound[rows], time[rows]
            self.cues[changed] = np.nan_to_num(time[rows]).clip(0)
