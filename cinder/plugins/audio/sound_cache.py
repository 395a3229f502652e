"""Decides which decoded sounds stay loaded."""

import math
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cinder import AssetHandle
from cinder.extend import AssetServer, Entry
from cinder.plugins.audio.library import sound_entry

if TYPE_CHECKING:
    from cinder.plugins.audio.sounds import Sound

MOST_IDLE_BYTES = 8 << 20
_LEAST_BYTES = 32 << 10  # what a streamed or tiny sound counts as, which bounds their number


class _Kept(NamedTuple):
    handle: "AssetHandle[Sound]"
    sound: "Sound"


class SoundCache:
    """Holds the sounds that play, those that were loaded ahead and are yet to, and the latest of the rest."""

    def __init__(self, assets: AssetServer) -> None:
        self._assets = assets
        self._path_of = lru_cache(maxsize=4096)(assets.path_of)
        self._kept: dict[Entry, _Kept] = {}  # the least recently used first
        self._played: set[Path] = set()
        self._playing: Collection[Sound | None] = ()

    def get(self, reference: str, *, ahead: bool = False) -> "Sound":
        """Asks the server each time, which may have a newer version. Raises `CinderError`."""
        entry = sound_entry(self._assets, self._path_of(reference))
        sound: Sound = self._assets.value_of(entry)
        known = self._kept.pop(entry, None)
        self._kept[entry] = _Kept(known.handle if known else AssetHandle(entry), sound)
        if not ahead:
            self._played.add(entry.path)
        elif not known:
            self.trim(self._playing)
        return sound

    def trim(self, playing: "Collection[Sound | None]") -> None:
        self._playing, size = playing, 0
        for entry, (handle, sound) in reversed(list(self._kept.items())):
            if sound in playing or entry.path not in self._played:
                continue
            size += max(0 if sound.samples is None else sound.samples.nbytes, _LEAST_BYTES)
            if size > MOST_IDLE_BYTES:
                handle.release()
                entry.idle = math.inf  # it has been unused for a while, so the next sweep can take it
                del self._kept[entry]

    def clear(self) -> None:
        self._kept, self._playing = {}, ()
