"""What recording adds to a frame, and what input costs as a game gains actions.

    ./run python bench/input.py

Recording hashes the world after every tick and frame. Its cost should follow what changed, not what exists; and an
event's cost should follow the actions that it drives, not those that the game has.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cinder
from cinder.platform.events import ControlChanged

MOST_RECORDING, MOST_STILL, MOST_ACTIONS = 2.0, 1.5, 1.5


class Drifting(cinder.Game):
    def __init__(self, moving: int, still: int) -> None:
        self._moving, self._still = moving, still

    def start(self, app: cinder.App) -> None:
        app.world.spawn_many(self._moving, cinder.Transform(), cinder.Mesh(), cinder.Material())
        app.world.spawn_many(self._still, cinder.Transform(), cinder.Mesh())

    def fixed_update(self, app: cinder.App, dt: float) -> None:
        for (transform,) in app.world.query("mut Transform, with Material"):
            transform.position += dt


def median_ms(work: Callable[[], object]) -> float:
    samples = []
    for _ in range(200):
        started = time.thread_time()
        work()
        samples.append(time.thread_time() - started)
    return 1000 * statistics.median(samples)


def frame_ms(still: int, record: Path | None) -> float:
    with cinder.App(render=False, game=Drifting(10_000, still), record=record) as app:
        return median_ms(app.run_frame)


def events_ms(folder: Path, others: int) -> float:
    """A frame of 16 stick events, as a pad that reports at 1,000 Hz sends."""
    lines = ['kind = "input"', "[contexts.play]", 'move = "pad.left_stick | deadzone(0.2) | curve(2)"']
    lines += [f'action_{number} = "key.code_{number + 1}"' for number in range(others)]
    (folder / "input.toml").write_text("\n".join(lines))
    events = [ControlChanged("pad.left_stick", (number / 16, 0.1)) for number in range(16)]
    with cinder.App(render=False, overrides={"input": str(folder / "input.toml")}) as app:
        return median_ms(lambda: app.input.begin_frame(events))


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        recorded = frame_ms(0, folder / "run.replay")
        rows = [
            ("10,000 moving, no rendering: recorded against not", recorded, frame_ms(0, None), MOST_RECORDING),
            (
                "recorded: with 200,000 still entities against without",
                frame_ms(200_000, folder / "b"),
                recorded,
                MOST_STILL,
            ),
            (
                "16 stick events: 200 other actions against none",
                events_ms(folder, 200),
                events_ms(folder, 0),
                MOST_ACTIONS,
            ),
        ]
    for label, cost, base, most in rows:
        print(f"{label}: {cost:.2f} ms / {base:.2f} ms = {cost / base:.2f} (at most {most})")
    return int(any(cost > base * most for _, cost, base, most in rows))


if __name__ == "__main__":
    sys.exit(main())
