"""Bounced light and reflections: what they cost, and how steady they are.

    ./run python bench/light.py [cost] [unused] [python] [steadiness]

Steadiness is measured in a room with one window and a polished floor, as shares of the picture's brightness. Two Apps
make the same moves with different random numbers, so their difference is noise alone, and flicker is how much that
changes from one frame to the next. Lag is how far the last frame of a move is from the same view once it has settled.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from frames import ROOT, play, unpack
from level import player_of
from rows import Row, in_turns, lines_of, report

from cinder import App, Camera, DirectionalLight, Environment, Material, Mesh, PointLight, Transform

BEFORE = "e73144d"
ON = {"settings.render.gi": True, "settings.render.reflections": True}
WALLS = [  # the centre and the size of each
    *(((0, 3.1, 0), (6, 0.2, 6)), ((0, 1.5, -3), (6, 3, 0.2)), ((0, 1.5, 3), (6, 3, 0.2)), ((3, 1.5, 0), (0.2, 3, 6))),
    *(
        ((-3, 0.4, 0), (0.2, 0.8, 6)),
        ((-3, 2.7, 0), (0.2, 0.6, 6)),
        ((-3, 1.5, -2), (0.2, 3, 2)),
        ((-3, 1.5, 2), (0.2, 3, 2)),
    ),
]
MOVE_FRAMES, SETTLE_FRAMES = 40, 64


def cost() -> Iterator[Row]:
    def playing(overrides: dict[str, bool]) -> Callable[[], object]:
        app = App(ROOT / "content" / "level1.toml", headless=True, width=640, height=360, overrides=overrides)
        frame = player_of(app)
        for _ in range(8):
            frame()
        return lambda: (frame(), app.read_frame())

    on, off = in_turns(60, playing(ON), playing({}))
    yield Row("Level 1 in play with both, frame", on, "neither", off, 2)


def unused() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        both = [(ROOT, Path(name, "cache")), (unpack(BEFORE, Path(name, "before")), Path(name, "its cache"))]
        ours, theirs = (play(*each, "whole") for each in both)
    yield Row(
        "Level 1 in play with neither, frame", ours["frame_ms"], "before either was there", theirs["frame_ms"], 1.1
    )


def python() -> Iterator[Row]:
    def lines(count: int) -> float:
        with App({"kind": "scene"}, headless=True, width=64, height=36, overrides=ON) as app:
            app.world.spawn(Transform(position=(0, 0, 60)), Camera())
            places = np.random.default_rng(0).uniform(-30, 30, (count, 3))
            app.world.spawn_many(count, Transform(position=places), Mesh())

            def frame() -> None:
                for (transform,) in app.world.query("mut Transform, with Mesh"):
                    transform.position[:, 1] += 0.01
                app.run_frame()

            app.run(3)
            return lines_of(frame, 32)

    yield Row("Python for 20,000 moving cubes with both", lines(20_000), "200", lines(200), 1.05, "lines")


def room(first_frame: int) -> App:
    app = App({"kind": "scene"}, headless=True, width=256, height=144, overrides=ON)
    world = app.world
    world.spawn(Transform(position=(2, 1.5, 2.4), look_at=(-1, 1, -2)), Camera(), name="camera")
    app.run(first_frame)
    world.spawn(Environment(ambient=(0.5, 0.7, 1), background=(0.5, 0.7, 1)))
    world.spawn(Transform(rotation=(-40, -90, 0)), DirectionalLight(intensity=8, shadows=True), name="sun")
    world.spawn(Transform(position=(-2, 2, -2)), PointLight(intensity=2, range=100, shadows=True), name="lamp")
    world.spawn(Transform(position=(0, -0.1, 0), scale=(6, 0.2, 6)), Mesh(), Material(base_color="tan", roughness=0.15))
    world.spawn(Transform(position=(-1.5, 0.5, -1.5)), Mesh(), Material(base_color="red", roughness=1), name="box")
    for centre, size in WALLS:
        world.spawn(Transform(position=centre, scale=size), Mesh(), Material(base_color=(0.6, 0.6, 0.6), roughness=1))
    return app


def _shift(name: str, step: tuple[float, float, float]) -> Callable[[App], None]:
    def shift(app: App) -> None:
        app.world.entity(name)[Transform].position += step

    return shift


def _darken(app: App) -> None:
    app.world.entity("lamp")[PointLight].intensity = 0


MOVES: dict[str, Callable[[App], object]] = {
    "The camera walks and turns": lambda app: (
        _shift("camera", (-0.025, 0, 0))(app),
        app.world.entity("camera")[Transform].rotate((0, 1, 0), -0.75),
    ),
    "A lamp crosses the room": _shift("lamp", (0.05, 0, 0)),
    "A box slides at 3 m/s": _shift("box", (0.05, 0, 0)),
    "A lamp goes out, and the sun turns": lambda app: (
        _darken(app),
        app.world.entity("sun")[Transform].rotate((0, 1, 0), 0.5),
    ),
}


def _picture(app: App, frames: int = 1) -> np.ndarray:
    app.run(frames)
    return app.read_frame("hdr")[..., :3].sum(axis=-1, dtype=float)


def _percent(difference: np.ndarray, picture: np.ndarray) -> float:
    return 100 * float(np.mean(np.abs(difference) / (picture + 0.02 * picture.mean())))


def steadiness() -> Iterator[Row]:
    with room(0) as one, room(37) as other:
        settled = _picture(one, SETTLE_FRAMES)
        yield Row(
            "The picture after 64 frames is out by",
            _percent(settled - _picture(other, 256), settled),
            "all of it",
            100,
            0.03,
            "%",
        )
        for name, move in MOVES.items():
            noises = []
            for _ in range(MOVE_FRAMES):
                move(one), move(other)
                noises.append((last := _picture(one)) - _picture(other))
            settled, _ = _picture(one, SETTLE_FRAMES), other.run(SETTLE_FRAMES // 2)
            flicker = np.mean([_percent(change / np.sqrt(2), last) for change in np.diff(noises, axis=0)])
            yield Row(f"{name}: flicker", float(flicker), "all of the picture", 100, 0.01, "%")
            yield Row(f"{name}: lag", _percent(last - settled, settled), "all of the picture", 100, 0.1, "%")


PARTS = {part.__name__: part for part in (cost, unused, python, steadiness)}

if __name__ == "__main__":
    sys.exit(report(row for name in sys.argv[1:] or PARTS for row in PARTS[name]()))
