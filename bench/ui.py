"""The CPU time that a UI adds to a frame, against the same frame with none.

./run python bench/ui.py
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import cinder

FRAMES, ROWS = 100, 12
PROJECT = 'kind = "project"\npipeline = "cinder:fast"\nsettings.volume = 0.5\n'
HUD = "\n".join(
    [
        'kind = "ui"\n[elements]\nhud = { type = "panel" }',
        *(f'text{n} = {{ type = "text", parent = "hud", text = "Row {n}: {{settings.volume}}" }}' for n in range(ROWS)),
        'bar = { type = "bar", parent = "hud", value = "settings.volume" }\n',
    ]
)
CASES = {  # with the most that each may cost, in frames of an empty scene
    "a still HUD": (HUD, 0.5),
    "a HUD with a moving bar": (HUD + 'moving = { type = "bar", value = "fract(time)" }', 1.0),
    "a HUD with a new text each frame": (HUD + 'clock = { type = "text", text = "{time:.2f}" }', 2.0),
}


def frame_ms(folder: Path, ui: str | None) -> float:
    (folder / "cinder.toml").write_text(PROJECT + 'ui = "ui.toml"' * (ui is not None))
    (folder / "ui.toml").write_text(ui or "")
    (folder / "scene.toml").write_text('kind = "scene"\nentities.camera = { Transform = {}, Camera = {} }')
    with cinder.App(folder / "scene.toml", headless=True, width=1280, height=720) as app:
        app.run(10)
        times = []
        for _ in range(FRAMES):
            started = time.thread_time()
            app.run_frame()
            times.append(time.thread_time() - started)
    return 1000 * float(np.median(times))


def main() -> int:
    missed = 0
    with tempfile.TemporaryDirectory() as name:
        bare = frame_ms(Path(name), None)
        print(f"no UI: {bare:.2f} ms a frame")
        for case, (ui, most) in CASES.items():
            added = frame_ms(Path(name), ui) - bare
            missed += added > most * bare
            print(f"{case}: {added:+.2f} ms, {added / bare:.2f} of an empty frame (target: at most {most})")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
