"""What glass, glTF's other extensions, depth of field and motion blur add to a frame of the gallery's scenes.

    ./run python bench/optics.py

Each pair takes turns in one process, and every frame is read back.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

import numpy as np
from rows import Row, in_turns, report

import cinder

GALLERY = Path(__file__).parents[1] / "docs" / "gallery"


def frame_of(app: cinder.App) -> Callable[[], object]:
    placed = app.world.entity("camera")[cinder.Transform]
    strides = cycle(np.outer((1, -1), (0.03 * placed.position[2], 0, 0)))

    def frame() -> object:
        placed.position += next(strides)
        app.run_frame()
        return app.read_frame()

    return frame


def without_sources(app: cinder.App) -> None:
    for (material,) in app.world.query("mut Material"):
        material.source = ""


def without(kind: type[cinder.Component]) -> Callable[[cinder.App], None]:
    return lambda app: app.world.remove(app.world.entity("camera"), kind)


def rows() -> Iterator[Row]:
    for scene, work, remove, most in (
        ("refraction", "Four things of glass", without_sources, 4),
        ("finishes", "Five balls with an extension each", without_sources, 1.25),
        ("depth_of_field", "Depth of field", without(cinder.DepthOfField), 3),
        ("motion_blur", "Motion blur", without(cinder.MotionBlur), 2),
    ):
        with ExitStack() as stack:
            apps = [stack.enter_context(cinder.App(GALLERY / f"{scene}.toml", headless=True)) for _ in range(2)]
            remove(apps[1])
            ours, plain = in_turns(7, *map(frame_of, apps))
        yield Row(f"{work}, frame", ours, "the same scene without", plain, most)


if __name__ == "__main__":
    sys.exit(report(rows()))
