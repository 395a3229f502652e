"""`ctx.particles`, and the particles' clock. It does the same whether anything is drawn or not."""

import os
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from cinder import EcsError, SubsystemContext, World, fields
from cinder.extend import Array, AssetServer, Service, SystemContext, TickRate, fields_of, normalized
from cinder.plugins.particles.components import ParticleEmitter
from cinder.plugins.particles.effect import STEP_RATE, Effect, load_effect
from cinder.plugins.particles.releases import PLACE

_POSITION, _DIRECTION = fields.Vec3(), fields.Vec3()
_POSITION.label, _DIRECTION.label = "position", "direction"


class Request(NamedTuple):
    effect: Effect
    places: Array
    scene: int
    tick: int
    last_tick: float
    """When its last particle dies."""


class _Snapshot(NamedTuple):
    ticks: int
    now: float
    requests: tuple[Request, ...]


class Particles(Service):
    """Releases particles with no entity. A system has it as `ctx.particles`."""

    id = "particles"

    def init(self, context: SubsystemContext) -> None:
        self._world, self._assets = context.get(World), context.get(AssetServer)
        self._ctx = context.get(SystemContext)
        self._rate, self._ticks = context.get(TickRate).per_second, 0
        self._now = 0.0
        """The moment that the frame shows, in ticks."""
        self._requests: deque[Request] = deque()
        """The bursts that may still have particles."""
        self._request_count = 0
        """Of all that there have been."""
        self._timeline = object()
        """It is replaced when the clock jumps, and what has been drawn is then no longer of any use."""
        self.restore_snapshot(None)

    def take_snapshot(self) -> _Snapshot:
        """Particles are not in it. The renderer releases again those of the emitters and bursts."""
        requests = (each for each in self._requests if each.scene == self._world.replacements)
        return _Snapshot(self._ticks, self._now, tuple(requests))

    def restore_snapshot(self, snapshot: _Snapshot | None) -> None:
        """With none, it is as if it had run from the game's first tick with nothing to do."""
        tick = self._ctx.tick
        self._ticks, self._now, requests = snapshot or (tick, max(tick - 1 + self._ctx.alpha, 0.0), ())
        self._requests = deque(each._replace(scene=self._world.replacements) for each in requests)
        self._request_count, self._timeline = len(requests), object()

    def burst(
        self,
        effect: str | os.PathLike[str],
        position: Any,
        *,
        direction: Any = (0, 1, 0),
        scale: Any = 1.0,
        tint: Any = (1, 1, 1, 1),
    ) -> None:
        """Releases the `burst` of each of an effect's emitters, with the effect's +Y turned to `direction`.

        The path is relative to the project. Each other argument is one value, or one for each of many bursts.
        """
        known = fields_of(ParticleEmitter)
        if (reference := known["effect"].coerce(effect)).ndim:
            raise known["effect"].wrong_type(effect)
        loaded = load_effect(self._assets, self._assets.path_of(reference.item()))
        lifetimes = [emitter.lifetime[1] for emitter in loaded if emitter.burst]
        if not lifetimes:
            raise EcsError(f"no emitter of `{reference}` has a `burst`; to play its `rate`, spawn a ParticleEmitter")
        places = _places(
            *(_POSITION.coerce(position).reshape(-1, 3), _DIRECTION.coerce(direction).reshape(-1, 3)),
            *(known["scale"].coerce(scale).reshape(-1), known["tint"].coerce(tint).reshape(-1, 4)),
        )
        last_tick = self._ticks + max(lifetimes) * self._rate
        self._requests.append(Request(loaded, places, self._world.replacements, self._ticks, last_tick))
        self._request_count += 1

    def _steps(self, ticks: Any) -> Any:
        return ticks * (STEP_RATE / self._rate)

    def _tick(self) -> None:
        self._ticks += 1
        while self._requests and self._requests[0].last_tick < self._ticks:
            self._requests.popleft()
        for archetype in self._world.matching((ParticleEmitter,)):
            store = archetype.stores[ParticleEmitter]
            store.lend("age", self._world.change_tick)
            age, emitting = (store.columns[name][: archetype.count] for name in ("age", "emitting"))
            age[:] = (age + 1) * emitting

    def _show(self, alpha: float) -> None:
        self._now = max(self._now, self._ticks - 1 + alpha)


def _places(positions: Array, directions: Array, scales: Array, tints: Array) -> Array:
    counts = {len(positions), len(directions), len(scales), len(tints)} - {1}
    if len(counts) > 1:
        listed = " and ".join(map(str, sorted(counts)))
        raise EcsError(f"the arguments of `burst` each have one value or the same number, not {listed}")
    places = np.zeros(max(counts, default=1), PLACE)
    places["matrix"][:, :, :3], places["matrix"][:, :, 3] = basis_with_up(directions), positions
    places["scale"], places["tint"] = scales, tints
    return places


def basis_with_up(directions: Array) -> Array:
    """The (n, 3, 3) shortest rotations from +Y to each direction, by Rodrigues' formula. A zero direction is +Y."""
    x, y, z = normalized(directions.astype(np.float64)).T
    y = np.where(directions.any(axis=1), y, 1)
    down = y < 1e-9 - 1
    share = 1 / np.where(down, 1, 1 + y)
    skew = -x * z * share
    rows = [[1 - x * x * share, x, skew], [-x, y, -z], [skew, z, np.where(down, -1, 1 - z * z * share)]]
    return np.moveaxis(np.array(rows), -1, 0)
