"""What the debug overlay adds to the CPU time of the sample game's first level, hidden and with each panel in front.

    ./run python bench/overlay.py

One percent is less than two runs differ by, so the overlay's two entries are timed where the frame calls them. The
mouse moves in every frame, and a key goes down or up.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rows import Row, report

import cinder
from cinder.plugins.overlay.subsystem import DebugUi
from cinder.render.rendering import Rendering

LEVEL = Path(__file__).parents[1] / "content" / "level1.toml"
HIDDEN_FRAMES, SHOWN_FRAMES, WARM_UP = 40, 6, 3


def measure() -> list[Row]:
    with cinder.App(LEVEL, headless=True, width=640, height=360) as app:
        overlay, rendering, spent = app.get(DebugUi), app.get(Rendering), [0.0]

        def timing(function: Callable[..., Any]) -> Callable[..., Any]:
            def timed(*arguments: Any) -> Any:
                began = time.thread_time()
                result = function(*arguments)
                spent[-1] += time.thread_time() - began
                return result

            return timed

        def overlay_ms(frames: int) -> float:
            for frame in range(WARM_UP + frames):
                app.input.inject("mouse.position", (400 + frame, 100))
                app.input.inject("key.shift", frame % 2)
                spent.append(0.0)
                app.run_frame()
            return 1000 * statistics.median(spent[-frames:])

        overlay.filter_events, rendering.cover = timing(overlay.filter_events), timing(rendering.cover)
        hidden = overlay_ms(HIDDEN_FRAMES)
        frame = app.stats()["cpu_ms"]["median"]
        assert "imgui_bundle" not in sys.modules
        rows = [Row("A hidden overlay", hidden, "a frame of level 1", frame, 0.01)]
        overlay.visible = True
        app.run_frame()
        shown = {}
        for name in overlay.overlay_context.panels.windows:
            overlay.tools.show(name)
            shown[name] = overlay_ms(SHOWN_FRAMES)
        print("Shown, by the panel in front: " + ", ".join(f"{name} {ms:.1f} ms" for name, ms in shown.items()))
        overlay.visible = False
        return [
            *rows,
            Row("An overlay that is hidden again", overlay_ms(HIDDEN_FRAMES // 2), "a frame of level 1", frame, 0.01),
            Row("A shown overlay", statistics.median(shown.values()), "a frame of level 1", frame, 1),
        ]


if __name__ == "__main__":
    sys.exit(report(measure()))
