"""`cinder doctor --self-test`: draws a few scenes, and compares each with what its formula gives."""

import math
import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np

from cinder.app.app import App
from cinder.core.errors import CinderError
from cinder.core.findings import SELF_TEST, Finding
from cinder.ecs.transform import Transform
from cinder.gfx.subsystem import Gpu

_REMEDY = "update the graphics driver; if it stays wrong, send Cinder's makers the output of this command"
_SIDE, _AWAY = 65, 5.0
_MIDDLE = _SIDE // 2
_GREY, _ROUGHNESS = 0.5, 0.8

Measured = tuple[str, Any, Any]
"""What was drawn, the result, and what it should be."""


def _overhead(**entities: Any) -> dict[str, Any]:
    """A grey floor, seen from straight above with a right angle of view."""
    camera = {"Transform": {"position": [0, _AWAY, 0], "rotation": [-90, 0, 0]}, "Camera": {"fov": 90}}
    floor = {"Transform": {"scale": 40}, "Mesh": {"shape": "plane"}}
    floor["Material"] = {"base_color": [_GREY] * 3, "roughness": _ROUGHNESS}
    dark = {"Environment": {"ambient": [0, 0, 0], "background": [0, 0, 0]}}
    return {"kind": "scene", "entities": {"camera": camera, "floor": floor, "sky": dark} | entities}


def _card(height: float, color: list[float], **more: Any) -> dict[str, Any]:
    placed = {"position": [0, height, 0]} | more
    return {"Transform": placed, "Mesh": {"shape": "plane"}, "Material": {"base_color": color, "unlit": True}}


def _start(scene: dict[str, Any], size: tuple[int, int] = (_SIDE, _SIDE), **settings: Any) -> App:
    overrides = {f"settings.render.{name}": value for name, value in settings.items()}
    return App(scene, headless=True, width=size[0], height=size[1], audio=False, overrides=overrides)


def _reflected(irradiance: float) -> float:
    """By glTF's BRDF, where the light and the eye are both on the normal."""
    return irradiance * (0.96 * _GREY / math.pi + 0.04 / (4 * math.pi * _ROUGHNESS**4))


def _measures() -> Iterator[Measured]:
    cards = {"red": _card(1, [0.5, 0, 0]), "glass": _card(2, [0, 0.8, 0, 0.25])}
    with _start(_overhead(**cards), tonemap="none", quality="low") as app:
        mixed = np.array([0.5 * 0.75, 0.8 * 0.25])
        yield "blending", app.read_frame("hdr")[_MIDDLE, _MIDDLE, :2], mixed
        yield "sRGB", app.read_frame()[_MIDDLE, _MIDDLE, :2], 255 * (1.055 * mixed ** (1 / 2.4) - 0.055)
        yield "depth", app.read_frame("linear_depth")[[_MIDDLE, 0], _MIDDLE], [_AWAY - 1, _AWAY]
    sun = {"Transform": {"rotation": [-90, 0, 0]}, "DirectionalLight": {"intensity": 2, "shadows": True}}
    roof = _card(_AWAY + 1, [1, 1, 1], position=[3, _AWAY + 1, 0], scale=2)
    with _start(_overhead(sun=sun, roof=roof)) as app:
        row = app.read_frame("hdr")[_MIDDLE, :, 0]
        yield "sunlight", row[_MIDDLE], _reflected(2)
        yield "the sun's shadow", row[_MIDDLE + round(3 / _AWAY * _SIDE / 2)], 0
    lamp = {"Transform": {"position": [0, 2, 0]}, "PointLight": {"intensity": 8, "range": 20, "shadows": True}}
    with _start(_overhead(lamp=lamp)) as app:
        yield "a lamp", app.read_frame("hdr")[_MIDDLE, _MIDDLE, 0], _reflected(8 / 2**2 * (1 - (2 / 20) ** 4))
    balls = {
        "repeat": 900,
        "Transform": {"position": "vec3(i % 30 - 15, -30, i // 30 - 15)"},
        "Mesh": {"shape": "sphere"},
    }
    with _start(_overhead(balls=balls)) as app:
        app.run(2)
        hidden = app.stats()["meshes"]["opaque"]
        app.world.despawn(app.world.entity("floor"))
        app.run(1)
        yield "culling", [hidden, app.stats()["meshes"]["opaque"]], [1, 900]


def _times() -> Iterator[Finding]:
    sun = {"Transform": {"rotation": [-50, 30, 0]}, "DirectionalLight": {"shadows": True}}
    spread = "vec3(random(-9, 9), random(0.2, 1.5), random(-5, 5))"
    cubes = {"repeat": 2000, "Transform": {"position": spread, "scale": 0.2}, "Mesh": {}}
    lamps = {"repeat": 64, "Transform": {"position": spread}, "PointLight": {"range": 2}}
    with _start(_overhead(sun=sun, cubes=cubes, lamps=lamps), (1280, 720)) as app:
        samples = []
        for step in range(7):
            app.world.entity("camera")[Transform].position = (step / 10, _AWAY, 0)  # so that nothing is kept
            app.run(1)
            samples.append(app.stats()["gpu_ms"])
        name = app.get(Gpu).device.name
    if not samples[-1]:
        yield Finding(SELF_TEST, "ok", f"{name} has no timestamps, so its passes cannot be timed")
        return
    times = {each: statistics.median(sample.get(each, 0) for sample in samples) for each in samples[-1]}
    yield Finding(SELF_TEST, "ok", f"2,000 cubes and 64 lamps at 1280x720 take {sum(times.values()):.2f} ms on {name}")
    yield from (Finding(SELF_TEST, "ok", f"{time:9.3f} ms in `{each}`") for each, time in times.items())


def self_test() -> Iterator[Finding]:
    try:
        for what, found, expected in _measures():
            shown = [" and ".join(f"{each:.4g}" for each in np.ravel(values)) for values in (found, expected)]
            if np.allclose(found, expected, rtol=0.01, atol=0.002):
                yield Finding(SELF_TEST, "ok", f"{what}: {shown[0]}, where its formula gives {shown[1]}")
            else:
                yield Finding(SELF_TEST, "error", f"{what}: {shown[0]}, but its formula gives {shown[1]}", _REMEDY)
        yield from _times()
    except CinderError as error:
        yield Finding.of_error(SELF_TEST, "error", error, _REMEDY)
