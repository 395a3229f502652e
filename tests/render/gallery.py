"""The gallery's pictures, which are also the golden images. To draw them again, and then look at them:

./run python -m tests.render.gallery [NAME...]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import cinder
from tests.gltf_builder import tentacle
from tests.render.gallery_art import make_art
from tests.support import ROOT, fences, run

FOLDER = ROOT / "docs" / "gallery"


def setting(name, value):
    return lambda app: app.settings.update({name: value})


def plain_materials(app):
    for (material,) in app.world.query("mut Material"):
        material.source = ""


def debug_shapes(app):
    app.draw.box((-2.3, 0.5, 0), 1.15, "#ffff00", rotation=(0, 30, 0))
    app.draw.sphere((-0.7, 0.65, 0.6), 0.8, "#00ffff")
    app.draw.axes((2.2, 1, 0.3), 1.0)
    app.draw.line((-3, 0.01, 2), (3, 0.01, 1.5), "#ff00ff")
    app.draw.frustum((-3, 2.2, 0), "#000000", rotation=(-10, -90, 0), fov=25, near=0.5, far=2.5)


def spiral_and_comet(app):
    turns = np.linspace(0, 1, 200)
    spiral = np.column_stack([0.8 * np.cos(25 * turns), 0.1 + 2 * turns, 0.8 * np.sin(25 * turns)])
    app.get(cinder.Assets).add_line("spiral", spiral, np.column_stack([turns**2, 0.2 + 0 * turns, (1 - turns) ** 2]))
    for angle in np.linspace(0, 7, 40):
        app.world.entity("comet")[cinder.Transform].position = (2.4 + 0.9 * np.cos(angle), 1.2 + 0.9 * np.sin(angle), 0)
        app.run_frame()


def spin_and_throw(app):
    app.run_frame()
    app.world.entity("cross")[cinder.Transform].rotation = (0, 0, 16)
    app.world.entity("shot")[cinder.Transform].position += (0.5, 0.1, 0)


class Picture(NamedTuple):
    scene: str
    switch_off: Callable = setting("feature", False)
    settings: tuple = ()
    frames: int = 1
    before: Callable = lambda app: None


def with_setting(scene, name, on, off, *more, frames=1):
    return Picture(scene, setting(name, off), ((name, on), *more), frames)


_VIEWS = dict.fromkeys(["albedo", "normals", "roughness", "depth", "overdraw", "wireframe"], "shapes")
_VIEWS |= {"occlusion": "occlusion", "cascades": "avenue", "lods": "avenue", "lights": "lights"}

PICTURES = {
    "sun_shadows": Picture("avenue"),
    "lamp_shadows": Picture("lamp_shadows"),
    "soft_shadows": Picture("soft_shadows"),
    "contact_shadows": with_setting("contact_shadows", "render.contact_shadows", True, False),
    "shafts": Picture("shafts"),
    "lights": Picture("lights"),
    "sky": Picture("spheres"),
    "environment_map": Picture("environment_map"),
    "fog": Picture("fog"),
    "textures": Picture("textures", plain_materials),
    "glass": Picture("glass"),
    "refraction": Picture("refraction", plain_materials),
    "finishes": Picture("finishes", plain_materials),
    "depth_of_field": Picture("depth_of_field"),
    "motion_blur": Picture("motion_blur", before=spin_and_throw),
    "particles": Picture("particles", frames=20),
    "custom_material": Picture("custom_material", plain_materials),
    "skinning": Picture("skinning"),
    "cameras": Picture("cameras"),
    **{name: Picture(name) for name in ("sprites", "text", "terrain", "decals", "appearance")},
    "auto_exposure": with_setting("lamp_shadows", "render.auto_exposure", True, False),
    "navigation": Picture("navigation", before=lambda app: app.step(420)),
    "lines": Picture("lines", before=spiral_and_comet),
    "gi": with_setting("room", "render.gi", True, False, frames=8),
    "reflections": with_setting("room", "render.reflections", True, False, ("render.gi", True), frames=8),
    "gtao": with_setting("occlusion", "gtao", True, False),
    "bloom": with_setting("glow", "bloom", True, False),
    **{curve: with_setting("shapes", "render.tonemap", curve, "none") for curve in ("neutral", "agx", "aces")},
    "grading": with_setting("shapes", "graded", True, False),
    "fxaa": with_setting("edges", "fxaa", True, False),
    "msaa": with_setting("edges", "render.msaa", True, False, ("fxaa", False)),
    "taa": with_setting("edges", "render.taa", True, False, ("fxaa", False), frames=16),
    "debug_draw": Picture("shapes", lambda app: None, before=debug_shapes),
    **{f"view_{view}": with_setting(scene, "render.debug_view", view, "none") for view, scene in _VIEWS.items()},
}


RECIPES = {"voxels": 60, "grass": 1, "grading": 1, "fog": 60, "minimap": 1, "weapon": 1, "boids": 60}
"""The folders of docs/drawing_recipes.md, each with the frame that its picture shows."""


def write_recipe(name, folder):
    for _, file, text in fences(ROOT / "docs" / "drawing_recipes.md"):
        if file.startswith(f"{name}/"):
            (folder / Path(file).name).write_text(text)
    return folder / "scene.toml"


def draw_recipe(name):
    with tempfile.TemporaryDirectory() as folder:
        scene = write_recipe(name, Path(folder))
        with cinder.App(scene, headless=True, width=400, height=225) as app:
            return run(app, RECIPES[name]).read_frame()[..., :3]


def draw_hall():
    """The README's picture, which takes minutes without a GPU, and so is drawn only when `hall` is named."""
    overrides = {"settings.quality": "high", "settings.render.taa": True}
    with cinder.App(ROOT / "content" / "hall.toml", headless=True, width=1280, height=720, overrides=overrides) as app:
        orbit = app.world.entity("camera")[cinder.OrbitCamera]
        orbit.pitch, orbit.yaw, orbit.distance, orbit.offset = 3, 15, 4.6, (-0.75, 1.45, 0)
        app.world.entity("player")[cinder.Transform].position = (1.3, 0, -0.9)
        app.step(300)
        for _ in range(48):
            picture = app.render()
    Image.fromarray(picture[..., :3]).save(ROOT / "docs" / "hall.jpg", quality=90)


def open_app(picture, **settings):
    overrides = {f"settings.{name}": value for name, value in (dict(picture.settings) | settings).items()}
    return cinder.App(FOLDER / f"{picture.scene}.toml", headless=True, overrides=overrides)


def draw(app, picture):
    picture.before(app)
    app.run(picture.frames)
    return app.read_frame()[..., :3]


def make_assets(folder):
    def save(name, *channels):
        pixels = np.stack(np.broadcast_arrays(*channels), axis=-1)
        Image.fromarray((pixels.clip(0, 1) * 255 + 0.5).astype(np.uint8)).save(folder / name, optimize=True)

    v, u = (np.mgrid[:128, :128] + 0.5) / 32
    height = np.clip(np.minimum(0.5 - np.abs(u % 1 - 0.5), 0.5 - np.abs(v % 1 - 0.5)) * 7, 0, 1)
    gold = (u // 1 + v // 1) % 2 * (height > 0.3)
    save("tiles_color.png", *(np.where(gold, a, b) for a, b in zip((1, 0.8, 0.4), (0.15, 0.5, 0.55), strict=True)))
    save("tiles_finish.png", 0.3 + 0.7 * height, 0.7 - 0.4 * gold, gold)
    down, across = np.gradient(height * 3)
    normals = np.array([-across, down, np.ones_like(height)])
    save("tiles_normal.png", *(normals / np.linalg.norm(normals, axis=0) / 2 + 0.5))
    save("lattice.png", 1, 1, 1, ((u + v) % 1 < 0.3) | ((u - v) % 1 < 0.3))
    tentacle(folder / "tentacle.gltf")
    tilt, turn = (np.mgrid[:64, :128] + 0.5) * 180 / 64
    light = np.ones((64, 128, 1)) * (0.1, 0.12, 0.16) * (1.5 - tilt[..., None] / 150)
    for at, up, color in [(50, 55, (18, 12, 6)), (290, 65, (3, 7, 14)), (0, 15, (5, 5, 5))]:
        light[(np.abs(turn - at) < 18) & (np.abs(tilt - up) < 13)] = color
    exponent = np.floor(np.log2(light.max(axis=-1, keepdims=True))) + 1
    texels = np.concatenate([light * 256 / 2**exponent, exponent + 128], axis=-1).astype(np.uint8)
    (folder / "softboxes.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 64 +X 128\n" + texels.tobytes())


if __name__ == "__main__":
    make_assets(FOLDER / "assets")
    make_art(FOLDER / "assets")
    for name in sys.argv[1:] or [*PICTURES, *(f"recipe_{each}" for each in RECIPES)]:
        if name == "hall":
            draw_hall()
            continue
        if name in PICTURES:
            with open_app(PICTURES[name]) as app:
                pixels = draw(app, PICTURES[name])
        else:
            pixels = draw_recipe(name.removeprefix("recipe_"))
        Image.fromarray(pixels).save(FOLDER / "pictures" / f"{name}.png", optimize=True)
