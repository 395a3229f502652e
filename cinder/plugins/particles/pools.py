"""The particles on the GPU. Each emitter of each effect has one pool for the entities that the same cameras show."""

import math
from collections import defaultdict, deque
from typing import TYPE_CHECKING

import numpy as np

from cinder.extend import Array
from cinder.plugins.particles.effect import MAX_PARTICLES, STEP_RATE, Emitter
from cinder.plugins.particles.gpu_data import BEATS_PER_STEP, MAX_SPRITES, PARTICLE, POOL, SOURCE, emitter_record
from cinder.plugins.particles.releases import ParticleFrame, Release
from cinder.plugins.particles.sprite_list import SpriteList

if TYPE_CHECKING:
    from cinder.extend import Buffer, Device

_LEAST_CAPACITY = 1024
_IDLE_STEPS = 60 * STEP_RATE  # before an empty pool is freed
_STEP = 1 / STEP_RATE
_WRAP = 2**32
_WIND_PERIOD = 100 * math.tau  # seconds, in which each flow of the shader's `swirl` makes whole turns


class Pool:
    """A ring, in order of birth. Particles are numbered, and each lies at its number modulo the capacity.

    Which of them may still live follows from the longest lifetime, so nothing is ever read back.
    """

    def __init__(self, device: "Device", emitter: Emitter, unseen_by: int) -> None:
        self.emitter, self.unseen_by = emitter, unseen_by
        self.last_death = 0.0
        self._device = device
        self._oldest = self._next = self._source_count = 0
        self._cohorts: deque[tuple[float, int]] = deque()  # when each frame's have all died, and the number after them
        self.constants = device.buffer_with("an emitter", emitter_record(emitter), "UNIFORM")
        self.state = device.buffer("a particle pool", POOL.dtype.itemsize, "UNIFORM|COPY_DST")
        self.sources = device.growing_buffer("particle sources", "STORAGE")
        self._capacity = _LEAST_CAPACITY
        self.particles = self._ring()

    @property
    def count(self) -> int:
        return self._next - self._oldest

    def advance(self, now: float, elapsed: float, releases: list[Release]) -> None:
        while self._cohorts and self._cohorts[0][0] <= now:
            self._oldest = max(self._oldest, self._cohorts.popleft()[1])
        self._source_count = self._admit(now, elapsed, releases) if releases else 0

    def upload(self, now: float, *, first_sprite: int, drawn: int, layer: int) -> None:
        clock = round(now * BEATS_PER_STEP) % _WRAP, now * _STEP % _WIND_PERIOD
        sprites = first_sprite, self.count - drawn, layer, divmod(self.unseen_by, _WRAP)[::-1]
        state = np.array([(self._oldest % _WRAP, self.count, self._source_count, *clock, *sprites)], POOL.dtype)
        self._device.write(self.state, state)

    def _admit(self, now: float, elapsed: float, releases: list[Release]) -> int:
        """Numbers the new particles and uploads their sources. Returns how many sources there are."""
        joined = releases[0][1:5] if len(releases) == 1 else map(np.concatenate, [*zip(*releases, strict=True)][1:5])
        places, counts, ages, intervals = joined
        ends = self._next + counts.cumsum()
        self._next = int(ends[-1])
        self._oldest = max(self._oldest, self._next - MAX_PARTICLES)
        self.last_death = now + self.emitter.lifetime[1] * STEP_RATE
        self._cohorts.append((self.last_death, self._next))
        sources: Array = np.zeros(len(places), SOURCE.dtype)
        for name in ("matrix", "scale", "tint"):
            sources[name] = places[name]
        sources["velocity"], sources["history"] = places["velocity"] * STEP_RATE, elapsed * _STEP
        sources["first"], sources["age"] = ends - counts - self._oldest, ages * _STEP
        sources["interval"] = np.minimum(intervals * _STEP, self.emitter.lifetime[1])
        sources = sources[ends.searchsorted(self._oldest, "right") :]
        self.sources.reserve(64 * SOURCE.dtype.itemsize)  # so that a few emitters that coincide make no new buffer
        self.sources.fill(sources)
        if self.count > self._capacity:
            self._grow()
        return len(sources)

    def _ring(self) -> "Buffer":
        return self._device.buffer("particles", self._capacity * PARTICLE.dtype.itemsize, "STORAGE|COPY_SRC|COPY_DST")

    def _grow(self) -> None:
        """The new ring repeats the old one, which puts each particle at its number modulo the new capacity."""
        self._capacity = min(1 << (self.count * 5 // 4).bit_length(), MAX_PARTICLES)
        old, self.particles = self.particles, self._ring()
        with self._device.commands("making room for particles") as encoder:
            for offset in range(0, self.particles.size, old.size):
                encoder.copy_buffer_to_buffer(old.raw, 0, self.particles.raw, offset, old.size)
        old.free()

    def empty(self) -> None:
        self._oldest = self._next
        self._cohorts.clear()

    def free(self) -> None:
        for buffer in (self.constants, self.state, self.sources, self.particles):
            buffer.free()


class Pools:
    def __init__(self, device: "Device") -> None:
        self.live: list[Pool] = []
        """Those that may hold particles, in the order for those at one depth: smoke and then the light within it."""
        self.sprites = SpriteList(device)
        self._device = device
        self._pools: dict[tuple[Emitter, int], Pool] = {}
        self._last = ParticleFrame()
        self.revision = 0
        """It rises when the particles must move."""
        self._lingering = False  # the passes run once more after the last particle, to count none
        self._was_cleared = False

    @property
    def are_running(self) -> bool:
        """Whether the passes have anything to do."""
        return bool(self.live) or self._lingering

    def sync(self, frame: ParticleFrame) -> None:
        last, self._last = self._last, frame._replace(releases=())
        self._lingering, self._was_cleared = bool(self.live) or self._was_cleared, False
        if not frame.releases and (frame == last or not self._pools):
            return
        releases: dict[tuple[Emitter, int], list[Release]] = defaultdict(list)
        for release in frame.releases:
            releases[key := (release.emitter, release.unseen_by)].append(release)
            if key not in self._pools:
                self._pools[key] = Pool(self._device, *key)
        for key, pool in list(self._pools.items()):
            if frame.scene != last.scene:
                pool.empty()
            pool.advance(frame.now, frame.now - last.now, releases[key])
            if frame.now > pool.last_death + _IDLE_STEPS:
                self._pools.pop(key).free()
        holding = [pool for pool in self._pools.values() if pool.count]
        self.live = sorted(holding, key=lambda pool: (pool.emitter.blend == "add", pool.emitter.number))
        self._list_sprites(frame.now)
        self.revision += 1

    def _list_sprites(self, now: float) -> None:
        """An idle pool keeps its layer, so that the textures are not laid out again for each burst."""
        textures = tuple(dict.fromkeys(filter(None, (emitter.texture for emitter, _ in self._pools))))
        total, listed = max(sum(pool.count for pool in self.live), MAX_SPRITES), 0
        for pool in self.live:
            drawn, texture = pool.count * MAX_SPRITES // total, pool.emitter.texture
            pool.upload(now, first_sprite=listed, drawn=drawn, layer=textures.index(texture) + 1 if texture else 0)
            listed += drawn
        self.sprites.arrange(listed, textures, sorts=any(pool.emitter.blend != "add" for pool in self.live))

    def clear(self) -> None:
        self._was_cleared, self.revision = self.are_running, self.revision + 1
        while self._pools:
            self._pools.popitem()[1].free()
        self.live, self._last = [], ParticleFrame()
