"""Draws a camera in every copy of a scene at once. The copies are in one world, which has no renderer. Another world
holds the scene once, and its renderer lends its meshes, materials, plans and sky."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.ecs.component import fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.transform import Transform
from cinder.ecs.world import World
from cinder.render.components import (
    SKY,
    Appearance,
    Camera,
    DirectionalLight,
    Environment,
    Material,
    PointLight,
    SpotLight,
)
from cinder.render.execute.tiles import Copies, Tiles, obstacle_to_tiles
from cinder.render.execute.uniforms import CASCADE_DEPTH, LIGHT
from cinder.render.execute.views import cascade_spheres
from cinder.render.extract.cameras import Watch
from cinder.render.extract.component_cache import in_range
from cinder.render.extract.lights import describe_lamps
from cinder.render.rendering import Rendering
from cinder.scene.model_components import Model

_FACTORS = ("base_color", "emissive", "emissive_strength", "metallic", "roughness")
_OF_A_LAMP = ("color", "intensity", "range", "inner_angle", "outer_angle")


class DrawnApart(Exception):
    """The copies would not look as each does alone. Its text is the rest of a sentence that says why."""


class CopyPictures:
    """`ids` is (copies, entities), and its first row has the ids of the renderer's world too. `changing` has the fields
    that bear on drawing and may differ from the scene. `show_first` draws the first copy in the renderer's world."""

    def __init__(
        self,
        world: World,
        ids: Array,
        changing: Mapping[Any, Collection[str]],
        *,
        rendering: Rendering,
        show_first: Callable[[], object],
    ) -> None:
        self._world, self._ids, self._rendering, self._show_first = world, ids, rendering, show_first
        has_sky = SKY in self._read(Environment, ("map",))["map"] or "map" in changing.get(Environment, ())
        self._has_own_sun = self._having(DirectionalLight).shape[1] == 1 and not has_sky
        is_inherited = world.matching((Appearance,)) or world.matching((Material, Model))
        self._has_own_colors = Material in changing and not is_inherited
        own: dict[Any, Collection[str]] = {
            Transform: fields_of(Transform),
            PointLight: _OF_A_LAMP,
            SpotLight: _OF_A_LAMP,
        }
        own |= {Material: _FACTORS * self._has_own_colors, DirectionalLight: ("color", "intensity") * self._has_own_sun}
        self._common = {
            kind: [each for each in names if each not in own.get(kind, ())] for kind, names in changing.items()
        }
        self._shown: tuple[int, list[Any]] | None = None
        self._tiles: dict[Watch, Tiles] = {}
        self._obstacle = ""

    def _having(self, kind: Any) -> Array:
        return self._ids[:, self._world.having(kind, self._ids[0])]

    def _read(self, kind: Any, names: Collection[str] | None = None) -> dict[str, Array]:
        """With the copies one after another."""
        columns = self._world.read_columns(kind, self._having(kind).ravel(), names)
        return {name: in_range(fields_of(kind)[name], column) for name, column in columns.items()}

    def _matrices(self, ids: Array) -> Array:
        return np.asarray(self._world.transforms.simulated.values[ids & INDEX])

    def draw(self, watches: Mapping[Watch, Collection[str]], times: Array) -> dict[Watch, dict[str, Array]]:
        """For each watch, the texels of these resources, as `Tiles.draw` gives them. Raises `DrawnApart`."""
        self._world.transforms.update()
        renderer, transforms, lamps = self._rendering.renderer, self._transforms(), self._lamps()
        common = self._what_is_common(transforms, lamps)
        if self._shown != (renderer.index, common) and not (
            self._obstacle and self._shown and self._shown[1] == common
        ):
            self.close()
            self._show_first()
            self._shown = renderer.index, common
            self._obstacle = next(filter(None, (self._obstacle_to(*each) for each in watches.items())), "")
        if self._obstacle:
            raise DrawnApart(self._obstacle)
        found, instances = {}, self._instances()
        for watch, resources in watches.items():
            copies = Copies(self._frames(watch, times, lamps.shape[1]), transforms, instances, lamps)
            if watch not in self._tiles:
                self._tiles[watch] = Tiles(renderer.gpu_scene, renderer.camera(watch.id)[0], resources, copies)
            found[watch] = self._tiles[watch].draw(copies)
        return found

    def _obstacle_to(self, watch: Watch, resources: Collection[str]) -> str:
        renderer = self._rendering.renderer
        camera, view = renderer.camera(watch.id)
        values = self._world.read_columns(Camera, np.array([watch.camera]), ("shift", "tilt"))
        if values["shift"].any() or values["tilt"][:, :3].any():
            return "a camera is shifted or tilted"
        if view.orthographic and camera.shot.cascades:
            return "an orthographic camera sees a sun's shadows"
        return obstacle_to_tiles(renderer.gpu_scene, camera, resources)

    def _what_is_common(self, transforms: Array, lamps: Array) -> list[Any]:
        """All that the renderer's world must have as every copy does."""
        if not np.isfinite(transforms).all():
            raise DrawnApart("a transform is not finite")
        x, y, z = np.moveaxis(transforms[..., :3], -2, 0)
        shines = (lamps["range"] > 0) & lamps["color"].any(axis=-1)
        parts = {
            "what is mirrored": (np.cross(x, y) * z).sum(axis=-1) < 0,
            "whether any lamp shines": shines.any(axis=1),
        }
        for kind, names in self._common.items():
            parts |= {f"`{kind.__name__}.{name}`": each for name, each in self._read(kind, names).items()}
        if self._has_own_colors:
            parts["what is translucent"] = self._read(Material, ("base_color",))["base_color"][:, 3] < 1
        if not self._has_own_sun:
            parts["the sun's direction"] = self._matrices(self._having(DirectionalLight))[..., 2]
        for name, values in parts.items():
            parts[name] = rows = values.reshape(len(self._ids), values.size // len(self._ids))
            if (rows != rows[0]).any():
                raise DrawnApart(f"{name} differs from copy to copy")
        return [rows[0].tolist() for rows in parts.values()]

    # What each copy has of its own

    def _transforms(self) -> Array:
        indices = self._ids[0] & INDEX
        transforms = np.zeros((len(self._ids), indices.max() + 1, 3, 4), np.float32)
        transforms[:, indices] = self._matrices(self._ids)
        return transforms

    def _lamps(self) -> Array:
        parts = []
        for kind in (PointLight, SpotLight):
            records = np.zeros((ids := self._having(kind)).size, LIGHT.dtype)
            if ids.size:
                describe_lamps(records, self._read(kind) | {"matrix": self._matrices(ids.ravel())})
            parts.append(records.reshape(ids.shape))
        return np.concatenate(parts, axis=1, dtype=LIGHT.dtype)

    def _instances(self) -> Array:
        first = self._rendering.renderer.gpu_scene.instances.records
        records = np.tile(first, (len(self._ids), 1))
        if self._has_own_colors and len(owners := self._having(Material)[0] & INDEX):
            columns = np.searchsorted(owners, first["entity"]).clip(max=len(owners) - 1)
            slots, values = np.flatnonzero(owners[columns] == first["entity"]), self._read(Material, _FACTORS)
            values["emissive"] = values["emissive"][:, :3] * values.pop("emissive_strength")[:, None]
            for name, column in values.items():
                records[name][:, slots] = column.reshape(len(self._ids), -1, *column.shape[1:])[:, columns[slots]]
        return records

    def _frames(self, watch: Watch, times: Array, lamps: int) -> Array:
        camera, view = self._rendering.renderer.camera(watch.id)
        frames = camera.uniforms.repeat(len(self._ids))
        matrices = self._matrices(self._ids[:, self._ids[0] == watch.camera][:, 0]).astype(np.float64)
        placed, seen = np.tile(np.eye(4), (2, len(frames), 1, 1))
        placed[:, :3, :3], placed[:, :3, 3] = _rotations_of(matrices), matrices[:, :, 3]
        seen[:, :3, :3] = placed[:, :3, :3].swapaxes(1, 2)
        seen[:, :3, 3:] = -seen[:, :3, :3] @ placed[:, :3, 3:]
        frames["view"], frames["inverse_view"] = seen.swapaxes(1, 2), placed.swapaxes(1, 2)
        for name in ("view_projection", "steady_view_projection", "previous_view_projection"):
            frames[name] = (view.projection @ seen).swapaxes(1, 2)
        frames["camera_position"], frames["light_count"] = placed[:, :3, 3], lamps
        frames["time"], frames["time_offset"] = times, 0
        if self._has_own_sun and frames["sun_count"][0]:
            own = self._read(DirectionalLight, ("color", "intensity"))
            frames["sun_colors"][:, 0, :3] = own["color"][:, :3] * own["intensity"][:, None]
            frames["sun_directions"][:, 0, :3] = math3d.normalized(
                self._matrices(self._having(DirectionalLight))[:, 0, :, 2]
            )
        if count := int(frames["cascade_count"][0]) * bool(camera.shot.cascades):
            size = camera.current.seen_from["sun"].extent.size_at(0)
            for number, sun in enumerate(
                camera.shot.frame.lighting.shadowed_suns[: len(camera.shot.cascades) // count]
            ):
                shines = -frames["sun_directions"][:, number, :3].astype(np.float64)
                spheres = np.array(cascade_spheres(view, sun.distance, count, None))
                frames["cascades"][:, number * count : (number + 1) * count] = _cascades(placed, shines, spheres, size)
        return frames

    def close(self) -> None:
        while self._tiles:
            self._tiles.popitem()[1].free()


def _rotations_of(matrices: Array) -> Array:
    """`rotation_of`, for many."""
    back, up = math3d.normalized(matrices[:, :, 2]), matrices[:, :, 1]
    up = math3d.normalized(up - back * (up * back).sum(axis=1, keepdims=True))
    is_flat = np.asarray(~(back.any(axis=1) & up.any(axis=1)))
    return np.where(is_flat[:, None, None], np.eye(3), np.stack([np.cross(up, back), up, back], axis=2))


def _cascades(cameras: Array, shines: Array, spheres: Array, size: tuple[int, int]) -> Array:
    """The matrices of `cascade_views` for many cameras, as shaders have them: (cameras, spheres, 4, 4)."""
    axes, (middles, radii) = math3d.basis_looking_along(shines).swapaxes(1, 2), spheres.T
    eyes, backs = ((axes @ cameras[:, :3, column, None])[:, None, :, 0] for column in (3, 2))
    texels = 2 * radii[:, None] / np.array([*size, size[1]])
    centres = np.rint((eyes - backs * middles[:, None]) / texels) * texels
    reaches = radii[:, None] * np.array([1, 1, CASCADE_DEPTH])
    matrices = np.zeros((len(cameras), len(spheres), 4, 4))
    matrices[..., :3, :3], matrices[..., 3, 3] = axes[:, None] / reaches[:, :, None], 1
    matrices[..., :3, 3] = (radii[:, None] * np.array([0, 0, 2]) - centres) / reaches
    return matrices.swapaxes(2, 3)
