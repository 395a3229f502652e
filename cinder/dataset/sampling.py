"""Draws one sample. It gets an App of its own, so nothing that was played or drawn before can reach it."""

import hashlib
import json
from functools import cache
from pathlib import Path

import numpy as np

from cinder.app.app import App
from cinder.app.output_files import as_npy, as_png
from cinder.batch.tasks import Attempt
from cinder.core.errors import CinderError
from cinder.core.files import absolute
from cinder.dataset.folder import file_name
from cinder.dataset.labels import camera_of, categories_by_entity, instances
from cinder.dataset.plan import RESOURCES, Dataset, load_dataset
from cinder.ecs.world import World
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.document import ENGINE_SCOPE
from cinder.render.components import Camera
from cinder.render.rendering import Rendering
from cinder.simulation.scene_values import SceneValues

SETTLING_FRAMES = 32
_load_once = cache(load_dataset)  # in a worker's process, which serves one command


def draw_task(attempt: Attempt, *, file: str, seed: int, index: int) -> dict[str, bytes]:
    if attempt.crash:
        raise CinderError(f"sample {index} crashed: {attempt.crash}")
    try:
        return draw_sample(_load_once(absolute(file)), seed=seed, index=index, user_folder=Path(attempt.scratch))
    except CinderError as error:
        raise CinderError(f"sample {index} could not be made:\n{error}") from error.__cause__


def seed_of(seed: int, index: int) -> int:
    """It fits a double, and so any reader of JSON."""
    return int.from_bytes(hashlib.sha256(f"{seed} {index}".encode()).digest()[:6])


def draw_sample(dataset: Dataset, *, seed: int, index: int, user_folder: Path) -> dict[str, bytes]:
    """Its files, by output."""
    own_seed = seed_of(seed, index)
    with App(
        dataset.scene, headless=True, audio=False, seed=own_seed, user_folder=user_folder, **dataset.options
    ) as app:
        world, rendering = app.world, app.get(Rendering)
        dataset.variation.apply(SceneValues(app.simulation.ctx), np.array([own_seed]))
        (app.run if _has_particles(world) else app.step)(dataset.ticks)
        camera, categories = _take_camera(app, dataset), categories_by_entity(world, dataset.categories)
        if categories and (tag := world.registry.get("LabelledInDataset")):
            world.add(list(categories), tag())  # type: ignore[arg-type]
        app.simulation.settle()
        _settle_picture(app, dataset.frames)
        color = app.read_frame(camera=camera)[..., :3]
        wanted = [RESOURCES[each] for each in RESOURCES if each in dataset.outputs or (each == "masks" and categories)]
        for resource in wanted:
            rendering.renderer.want(resource, camera)
        rendering.draw(app.simulation.ctx.time, 0.0, is_exact=True)
        read = {resource: app.read_frame(resource, camera=camera) for resource in wanted}
        mask, found = instances(world, read.get("entity_id", np.zeros(color.shape[:2], np.uint32)), categories)
        is_orthographic = world.entity(camera)[Camera].projection == "orthographic"
        labels = {
            "index": index,
            "seed": own_seed,
            "image": {"file_name": file_name("color", index), "width": color.shape[1], "height": color.shape[0]},
            "camera": camera_of(app.view(camera), is_orthographic=is_orthographic),
            "instances": found,
        }
    encoders = {
        "depth": lambda: as_npy(read["linear_depth"]),
        "normals": lambda: as_npy(read["normals"].astype(np.float16)),  # as the pipeline holds them
        "masks": lambda: as_png(mask),
    }
    files = {"color": as_png(color)} | {output: encoders[output]() for output in dataset.outputs}
    return files | {"labels": f"{json.dumps(labels)}\n".encode()}


def _has_particles(world: World) -> bool:
    """The GPU moves them, so their ticks must be drawn."""
    emitters = world.registry.held(f"{ENGINE_SCOPE}:ParticleEmitter")
    return bool(emitters and world.matching((emitters,)))


def _take_camera(app: App, dataset: Dataset) -> int:
    """It gets the whole frame. Those that draw textures go on."""
    world = app.world
    camera = world.names.find(dataset.camera) if dataset.camera else app.view().camera
    if not camera or not world.having(Camera, np.array([camera]))[0]:
        what = f"no Camera on `{dataset.camera}`" if dataset.camera else "no active Camera"
        where = dataset.manifest.locate(("camera" if dataset.camera else "scene",))
        raise ManifestError(Diagnostic(Code.UNKNOWN_NAME, f"the scene has {what} when its picture is due", where))
    cameras = world.ids_with((Camera,))
    world.scatter(cameras[~world.gather(cameras, Camera.texture_size).all(axis=1)], Camera.active, False)
    own = world.entity(camera)[Camera]
    own.active, own.viewport, own.clear = True, (0, 0, 1, 1), "all"
    return camera


def _settle_picture(app: App, frames: int | None) -> None:
    """Draws with no time passing, so that what builds up over frames can."""
    rendering, time = app.get(Rendering), app.simulation.ctx.time
    rendering.draw(time, 0.0, is_live=True)
    for _ in range((frames or (SETTLING_FRAMES if rendering.renderer.has_history else 1)) - 1):
        rendering.draw(time, 0.0, is_live=True)
