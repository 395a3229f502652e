"""Hands the renderer one dispatch for each pool that holds particles, and one draw for them all."""

from types import MappingProxyType
from typing import TYPE_CHECKING

from cinder import Extraction, Extractor, SubsystemContext, World
from cinder.extend import Content
from cinder.plugins.particles.components import ParticleEmitter
from cinder.plugins.particles.emitters import Emitters
from cinder.plugins.particles.gpu_data import SIMULATION
from cinder.plugins.particles.pools import Pools
from cinder.plugins.particles.releases import as_seen
from cinder.plugins.particles.subsystem import Particles

if TYPE_CHECKING:
    from cinder.extend import Device


class ParticleExtractor(Extractor):
    variables = MappingProxyType({"particles": False, "particle_revision": 0})

    def init(self, context: SubsystemContext, device: "Device") -> None:
        self.pools = Pools(device)
        self._context = context
        self._emitters: Emitters | None = None
        self._timeline: object = None

    def extract(self, world: World, frame: Extraction) -> None:
        if (particles := self._context.find(Particles)) is None:
            return
        if self._emitters is None or self._timeline is not particles._timeline:
            self._emitters = Emitters(world, particles, self._context.get(Content).assets, self._context.log)
            self._timeline = particles._timeline
            self.pools.clear()
        current = self._emitters.current()
        releases = tuple(part for release in current.releases for part in as_seen(release, frame.unseen_by))
        self.pools.sync(current._replace(releases=releases))
        frame.set("particles", self.pools.are_running)
        frame.set("particle_revision", self.pools.revision)
        for pool in self.pools.live:
            frame.dispatch(
                SIMULATION.name,
                pool.count,
                emitter=pool.constants,
                pool=pool.state,
                particles=pool.particles,
                particle_sources=pool.sources.buffer,
                sprites=self.pools.sprites.seeds.buffer,
            )
        if self.pools.live:
            self.pools.sprites.draw(frame)

    def shutdown(self) -> None:
        self.pools.clear()
        self.pools.sprites.free()

    def preview(self, world: World, content: Content, frame: Extraction) -> None:
        ids = world.ids_with((ParticleEmitter,))
        frame.set(
            "particles", len(ids) > 0 and world.read_columns(ParticleEmitter, ids, ["emitting"])["emitting"].any()
        )
