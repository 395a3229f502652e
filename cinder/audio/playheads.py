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
        self._left: dict[Archetype, object] = {}
        self.cues = np.zeros(0, np.float32)
        """The time from which a source should start or start again, or NaN. Whoever acts on one clears it."""

    def advance(self, seconds: float) -> None:
        for archetype in self._world._matching((AudioSource,)):
            store, count, ids = archetype.stores[AudioSource], archetype.count, archetype.ids
            sound, time = store.columns["sound"][:count], store.columns["time"][:count]
            # The bytes of a column of strings are their addresses, which are quicker to compare.
            sources = self._world._layout, sound.tobytes()
            if (sources, time.tobytes()) != self._left.get(archetype):
                self._notice(archetype, ids & INDEX)
            if seconds:
                store.lend("time", self._world._tick)
                time += store.columns["pitch"][:count] * store.columns["playing"][:count] * seconds
                self._times[ids & INDEX] = time
            self._left[archetype] = sources, time.tobytes()

    def _notice(self, archetype: Archetype, indices: Array) -> None:
        if (end := self._world._directory.end) > len(self._ids):
            self._ids, self._sounds = grown(self._ids, end), grown(self._sounds, end)
            self._times, self.cues = grown(self._times, end), grown(self.cues, end)
        store, ids = archetype.stores[AudioSource], archetype.ids
        sound, time = store.columns["sound"][: len(ids)], store.columns["time"][: len(ids)]
        placed = (self._ids[indices] != ids) | (self._times[indices] != time)
        rows = np.flatnonzero(placed | (self._sounds[indices] != sound))
        self._sounds[indices] = sound
        if len(rows):
            store.write("time", rows, np.where(placed[rows], time[rows], 0), self._world._tick)
            changed = indices[rows]
            self._ids[changed], self._times[changed] = ids[rows], time[rows]
            self.cues[changed] = np.nan_to_num(time[rows]).clip(0)
