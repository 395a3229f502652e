"""Values of what is drawn that are each in range, and make no sense together."""

import re

import numpy as np

from cinder.core.arrays import Array
from cinder.ecs.component import Component, Registry, fields_of
from cinder.ecs.terms import QuerySpec, parse_picking
from cinder.gfx.specs import MAX_BUFFER_BYTES
from cinder.manifest.diagnostics import Code
from cinder.manifest.grammar import TextError
from cinder.render.components import Appearance, Camera, DirectionalLight, Material, Mesh, PointLight, SpotLight
from cinder.render.light_limits import CUBE_FACES, fault_of_lamps, fault_of_suns, spot_tiles
from cinder.render.names import DrawingNames
from cinder.scene.compiled_scene import CompiledScene
from cinder.scene.content import EntityEntry
from cinder.scene.model_checks import models_in
from cinder.scene.model_components import Model
from cinder.scene.table import MAX_ENTITIES

MAX_MESHES = 2**21
MAX_BESIDE_MESHES = MAX_BUFFER_BYTES // 48 - 1  # one buffer has every entity's matrix


def camera_query(text: str, registry: Registry) -> QuerySpec | None:
    """A program's own classes count, even before any entity has them. Raises `TextError`."""
    return parse_picking(text, registry.with_imported(re.findall(r"\w+", text))) if text.strip() else None


def check_entity(entry: EntityEntry) -> None:
    for text in sorted(set(np.ravel(entry.values.get(Camera, {}).get("query", [])).tolist())):
        try:
            camera_query(text, entry.content.plan(DrawingNames).registry)
        except TextError as error:
            entry.fault(Camera.query, error.code or Code.QUERY, str(error), error.hint)
    entry.check_ascending(SpotLight, "inner_angle", "outer_angle")
    if "projection" in (camera := entry.values.get(Camera, {})):
        near, far = (camera.get(name, fields_of(Camera)[name].default) for name in ("near", "far"))
        if ((camera["projection"] == "orthographic") & (near >= far)).any():
            message = "an orthographic `Camera.near` must be less than `far`"
            entry.fault(fields_of(Camera)["near" if "near" in camera else "far"], Code.RANGE, message)


def _shown(scene: CompiledScene, kind: type[Component]) -> Array:
    """Those with a component that no `Appearance` hides."""
    numbers, dressed = scene.having(kind), scene.having(Appearance)
    if not (len(numbers) and len(dressed)):
        return numbers
    hidden, is_shown, above = dressed[~scene.values(dressed, Appearance.visible)], np.ones(len(numbers), bool), numbers
    while above.any():
        is_shown &= ~np.isin(above, hidden)
        above = scene.parents[above]
    return np.asarray(numbers[is_shown])


def _check_lights(scene: CompiledScene) -> None:
    suns = _shown(scene, DirectionalLight)
    if len(suns) and (fault := fault_of_suns(scene.values(suns, DirectionalLight.shadows))):
        scene.fault(int(suns[-1]), DirectionalLight, Code.LIMIT, fault)
    tiles = 0
    for kind in (PointLight, SpotLight):
        if len(lamps := _shown(scene, kind)):
            lamps = lamps[scene.values(lamps, kind.shadows) & (scene.values(lamps, kind.intensity) > 0)]
        if len(lamps):
            is_spot = kind is SpotLight
            tiles += (
                spot_tiles(scene.values(lamps, SpotLight.outer_angle)).sum() if is_spot else CUBE_FACES * len(lamps)
            )
            if fault := fault_of_lamps(int(tiles)):
                scene.fault(
                    int(lamps[-1]), kind, Code.LIMIT, fault, "turn off the `shadows` of those that matter least"
                )
                return


def check_scene(scene: CompiledScene) -> None:
    _check_lights(scene)
    if len(painted := scene.having(Material)):
        cameras = scene.values(painted, Material.camera)
        if len(unfit := painted[(cameras != 0) & ~np.isin(cameras, scene.having(Camera))]):
            message, hint = "`Material.camera` names an entity that has no Camera", "give it one with a `texture_size`"
            scene.fault(int(unfit[0]), Material, Code.CONFLICT, message, hint)
    counts = [(len(shapes), int(shapes[0]), "Mesh")] if len(shapes := scene.having(Mesh)) else []
    entities = len(scene.parents) - 1
    for model, owners in models_in(scene):
        entities += len(model.nodes) * len(owners)
        counts.append((sum(len(node.primitives) for node in model.nodes) * len(owners), int(owners[0]), "Model"))
    if (total := sum(count for count, _, _ in counts)) > MAX_MESHES:
        message = f"the scene draws {total:,} meshes; the limit is {MAX_MESHES:,}"
    elif total and MAX_BESIDE_MESHES < entities <= MAX_ENTITIES:
        message = f"the scene has {entities:,} entities; the limit is {MAX_BESIDE_MESHES:,} where any is drawn"
    else:
        return
    scene.fault(max(counts)[1], Mesh if max(counts)[2] == "Mesh" else Model, Code.LIMIT, message)
