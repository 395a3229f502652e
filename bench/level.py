"""Level 1 in play, in whichever Cinder is in the working folder. `frames.py` runs it, and reads the JSON it prints."""

import itertools
import json
import sys
from collections.abc import Callable

from rows import driver_ms, lines_of, timed

import cinder

FRAMES = 600


def player_of(app: cinder.App) -> Callable[[], None]:
    """A frame in which the hero runs in a ring and sometimes jumps, and the camera turns with her."""
    frames = itertools.count()
    app.input.inject("key.w")

    def frame() -> None:
        app.input.inject("mouse.delta", (20, 0))
        app.input.inject("key.space", int(next(frames) % 90 == 45))
        app.run_frame()

    return frame


def main(work: str) -> None:
    with cinder.App("content/level1.toml", headless=True, width=640, height=360) as app:
        frame = player_of(app)
        for _ in range({"first": 1, "whole": 10}.get(work, FRAMES)):
            frame()
        app.read_frame()
        figures = {} if work == "first" else app.stats()["cpu_ms"]
        if work == "detail":
            figures |= {"lines": lines_of(frame, 90), "driver": driver_ms(frame, 30)}
        if work == "whole":
            figures = timed(lambda: (frame(), app.read_frame()), 90)
        assert app.state == "playing"
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
