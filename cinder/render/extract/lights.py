"""The world's lights and environment, as the renderer takes them."""

import math
from functools import partial
from typing import Any

import numpy as np

from cinder.assets.handles import AssetHandle
from cinder.assets.image import Image
from cinder.assets.panorama import gain_of
from cinder.assets.recipes import PANORAMA
from cinder.core.arrays import Array
from cinder.core.errors import GpuError
from cinder.core.log import Log
from cinder.core.math3d import normalized
from cinder.ecs.component import fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.render.components import SKY, DirectionalLight, Environment, PointLight, SpotLight
from cinder.render.execute.inputs import Lighting, ShadowedSun
from cinder.render.execute.uniforms import LIGHT
from cinder.render.extract.component_cache import ComponentCache
from cinder.render.light_limits import CUBE_FACES, MAX_SUNS, fault_of_lamps, fault_of_suns, spot_tiles
from cinder.scene.content import Content

_AS_GIVEN = ("fog_density", "fog_height", "fog_falloff", "fog_scattering", "fog_anisotropy", "show_map")


def _radiant(values: dict[str, Any]) -> Array:
    return np.asarray(values["color"][:, :3] * values["intensity"][:, None])


class Lights:
    def __init__(self, world: World, content: Content, log: Log) -> None:
        self._assets = content.assets
        self._map: tuple[str, AssetHandle[Image] | None] = ("", None)
        self._log = log
        self._caches = [ComponentCache(world, kind) for kind in (Environment, DirectionalLight, PointLight, SpotLight)]
        self._lighting: Lighting | None = None
        self._hidden: Array | None = None

    def current(self, hidden: Array | None = None) -> Lighting:
        """The same object until something changes. `hidden` has the indices of the entities that do not shine."""
        *distant, points, spots = map(ComponentCache.refresh, self._caches)
        if hidden is not self._hidden:
            dark = [self._dark(cache).tobytes() for cache in self._caches[1:]]
            self._hidden = hidden
            distant.append(dark != [self._dark(cache).tobytes() for cache in self._caches[1:]])
        last, self._lighting = self._lighting, None  # so that a fault is raised again until it is mended
        if any(distant) or last is None or last.panorama is not self._panorama:
            last = Lighting(*self._surroundings(*self._caches[:2]), *self._lamps(*self._caches[2:]))
        elif points or spots:
            last = Lighting(*last[:4], *self._lamps(*self._caches[2:]))
        self._lighting = last
        return last

    def _dark(self, cache: ComponentCache) -> Array:
        return np.zeros(len(cache.ids), bool) if self._hidden is None else np.isin(cache.ids & INDEX, self._hidden)

    @property
    def _panorama(self) -> Image | None:
        return self._map[1].value if self._map[1] else None

    def _surroundings(
        self, environments: ComponentCache, suns: ComponentCache
    ) -> tuple[dict[str, Any], Image | None, bool, tuple[ShadowedSun, ...]]:
        if len(environments.ids) > 1:
            self._log.once("several entities have an Environment; only the first counts")
        given = {name: column[0] for name, column in environments.values.items() if len(column)}
        values: dict[str, Any] = {name: field.default[()] for name, field in fields_of(Environment).items()} | given
        is_sky, entry_at = values["map"] == SKY, partial(self._assets.texture_entry, use=PANORAMA)
        if (reference := "" if is_sky else values["map"]) != self._map[0]:
            self._map = (reference, self._assets.request(reference, entry_at, self._log) if reference else None)
        panorama = self._panorama
        uniforms = {name: values[name] for name in _AS_GIVEN} | {
            "background": tuple(np.minimum(values["background"], np.finfo(np.float16).max).tolist()),
            "ambient": values["ambient"][:3],
            "fog_color": values["fog_color"][:3],
            "map_intensity": values["intensity"] * (gain_of(panorama) if panorama else 1),
            "map_rotation": math.radians(values["rotation"]),
            "map_is_sky": is_sky,
        }
        sun_uniforms, shadowed = self._suns({name: each[~self._dark(suns)] for name, each in suns.values.items()})
        return uniforms | sun_uniforms, panorama, is_sky or panorama is not None, shadowed

    def _lamps(self, points: ComponentCache, spots: ComponentCache) -> tuple[Array, Array, Array]:
        lights = np.zeros(len(points.ids) + len(spots.ids), LIGHT.dtype)
        describe_lamps(lights[: len(points.ids)], points.values)
        describe_lamps(lights[len(points.ids) :], spots.values)
        shining = (lights["range"] > 0) & lights["color"].any(axis=1)
        if self._hidden is not None:
            shining &= ~np.concatenate([self._dark(points), self._dark(spots)])
        ids = np.concatenate([points.ids, -spots.ids])  # one entity may have both
        lights = lights.compress(shining)
        if fault := fault_of_lamps(int(lights["tile_count"].sum())):
            raise GpuError(fault)
        return lights, ids[shining], lights["tile_count"].nonzero()[0]

    def _suns(self, values: dict[str, Any]) -> tuple[dict[str, Any], tuple[ShadowedSun, ...]]:
        """Those that cast shadows come first, and then the brightest."""
        if fault := fault_of_suns(values["shadows"]):
            raise GpuError(fault)
        radiant, towards = _radiant(values), normalized(values["matrix"][:, :, 2])
        casts = values["shadows"] & towards.any(axis=1)
        order = np.lexsort((-radiant.max(axis=1), ~casts))
        casts[order[1:]] &= radiant[order[1:]].any(axis=1)  # a moon that is out by day costs nothing
        directions, colors = np.zeros((2, MAX_SUNS, 4))
        directions[: len(order)] = np.column_stack([towards, np.radians(values["angle"]) / 2])[order]
        colors[: len(order)] = np.column_stack([radiant, casts])[order]
        shadowed = tuple(
            ShadowedSun(
                tuple((-towards[row]).tolist()), float(values["shadow_distance"][row]), bool(values["angle"][row])
            )
            for row in order[casts[order]]
        )
        return {"sun_count": len(order), "sun_directions": directions, "sun_colors": colors}, shadowed


def describe_lamps(records: Array, values: dict[str, Any]) -> None:
    """A spot's cone is saturate(cosine * scale + offset) squared, as in KHR_lights_punctual."""
    if not len(records):
        return
    records["position"], records["range"] = values["matrix"][:, :, 3], values["range"]
    records["color"], records["cone_offset"], records["first_tile"] = _radiant(values), 1, -1
    records["radius"], records["tile_count"] = values["radius"], values["shadows"] * CUBE_FACES
    if "outer_angle" in values:
        records["tile_count"] = values["shadows"] * spot_tiles(values["outer_angle"])
        inner, outer = (np.cos(np.radians(values[name].astype(np.float64))) for name in ("inner_angle", "outer_angle"))
        scale = 1 / np.maximum(inner - outer, 1e-3 * (1 - outer))
        records["direction"] = -normalized(values["matrix"][:, :, 2])
        records["cone_scale"], records["cone_offset"] = scale, -outer * scale
