"""What the renderer is given each frame, besides its instances. Nothing here knows of the ECS's storage."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cinder.assets.image import Image
from cinder.core.arrays import Array
from cinder.ecs.terms import QuerySpec
from cinder.render.execute.views import CameraView
from cinder.render.extract.extractor import Extraction


class Poses(NamedTuple):
    """World matrices by entity index, with the change tick of each, of each block and of all."""

    matrices: Array
    stamps: Array
    blocks: Array
    last_changed: int
    has_mirrors: bool


class ShadowedSun(NamedTuple):
    shine: tuple[float, float, float]
    """The direction that it shines in."""
    distance: float
    is_wide: bool


class Lighting(NamedTuple):
    uniforms: Mapping[str, Any]
    """The members of `frame` that come from the environment and the suns. It is replaced when they change."""
    panorama: Image | None
    has_map: bool
    shadowed_suns: tuple[ShadowedSun, ...]
    lights: Array
    """Spot and point lights, as `LIGHT` records."""
    light_ids: Array
    shadowed: Array
    """The rows of `lights` that want shadows."""

    @property
    def variables(self) -> dict[str, Any]:
        """Those of `SCENE_VARIABLES` that follow from the lighting alone."""
        return {
            "scene.suns": self.uniforms["sun_count"],
            "scene.sun_shadows": bool(self.shadowed_suns),
            "scene.shadowed_suns": len(self.shadowed_suns),
            "scene.wide_suns": any(sun.is_wide for sun in self.shadowed_suns),
            "scene.wide_lamps": len(self.shadowed) > 0 and bool(self.lights["radius"][self.shadowed].any()),
            "scene.local_lights": len(self.lights) > 0,
            "scene.local_shadows": len(self.shadowed) > 0,
            "scene.environment_map": self.has_map,
            "scene.fog": bool(self.uniforms["fog_density"] > 0),
            "scene.scattering_fog": bool(self.uniforms["fog_density"] > 0 and self.uniforms["fog_scattering"] > 0),
        }


class FrameInput(NamedTuple):
    size: tuple[int, int]
    time: float
    dt: float
    poses: Poses
    cameras: tuple[CameraView, ...]
    """In the order that they draw."""
    lighting: Lighting
    lines: Array
    """Vertices, two for each debug line."""
    select: Callable[[tuple[QuerySpec, ...]], Array | None]
    """For each entity index, whether it is visible and all the queries pick it; or None, if every entity is. The same
    array is returned until that changes."""
    bit_of: Callable[[QuerySpec | None], int]
    """For a camera's query, its bit in `Call.unseen_by`."""
    given: Callable[[Any], Any]
    """What a pipeline takes from a file or a query."""
    extracted: Mapping[str, Extraction]
    """By plug-in."""
    can_lag: bool
    """Whether what needs a new pipeline may appear a few frames late, so that a player sees no stall."""
    advances: bool = True
    """False if no time has passed, so that passes which build on the last frame's result stay as they are."""
    is_exact: bool = False
    """Whether every output must fit the frame pixel for pixel, and so has no jitter and no render scale."""
