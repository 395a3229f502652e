"""How long an edit of the sample game takes to show, and what watching its files costs a frame.

    ./run python bench/reload.py [--window]

It works on a copy. An edit's time runs from the write to the end of the first frame that is drawn with it.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rows import Row, report

import cinder
from cinder.assets.subsystem import Assets

ROOT = Path(__file__).parents[1]
SECOND_MS, MOST_WATCHING = 1000, 0.02
GLOW = "fn fragment(uv: vec2f) -> vec4f { return textureSample(ldr, linear_clamp, uv) * 1.0; }"
PASS = '\nglow = { type = "fullscreen", shader = "glow.wgsl", after = "tonemap", modifies = "ldr" }\n'

EDITS = [
    ("shader", "content/glow.wgsl", "* 1.0", "* 1.1"),
    ("pipeline", "content/pipeline.toml", "saturation = 1.08", "saturation = 1.5"),
    ("schedule", "content/schedule.toml", "[systems.look]", '[systems.look]\nwhen = "time > 0"'),
    ("settings", "content/cinder.toml", "sensitivity = 1.0", "sensitivity = 2.0"),
    ("input", "content/input.toml", "key.space", "key.j"),
    ("system", "sample_game/machinery.py", "def recycle", "EDITED = True\n\n\ndef recycle"),
    (
        "kernel",
        "sample_game/machinery.py",
        "flicker: Flicker) -> None:",
        "flicker: Flicker) -> None:\n    assert ctx.dt >= 0",
    ),
    (
        "components",
        "sample_game/components.py",
        "class Flicker(Component):",
        "class Flicker(Component):\n    new = fields.Int()",
    ),
    ("scene", "content/base.toml", "range = 4", "range = 6"),
    ("prefab", "content/prefabs/shrine.toml", 'kind = "scene"', 'kind = "scene"\n# edited'),
    ("ui", "content/ui.toml", 'kind = "ui"', 'kind = "ui"\n# edited'),
    ("animation", "content/hero.toml", 'kind = "animation"', 'kind = "animation"\n# edited'),
]


def reloads(app: cinder.App) -> tuple[object, ...]:
    assert app.scenes.current_scene is not None
    return id(app.simulation.project), id(app.scenes.current_scene.table), app.get(Assets).reloads


def edits(app: cinder.App, folder: Path) -> Iterator[Row]:
    for kind, name, old, new in EDITS:
        path, before = folder / name, reloads(app)
        text = path.read_text()
        assert old in text, f"{name} has no `{old}`"
        path.write_text(text.replace(old, new, 1))
        began = time.perf_counter()
        while reloads(app) == before:
            app.run_frame()
            assert not app.simulation.subsystems.faults, next(iter(app.simulation.subsystems.faults)).text
        yield Row(f"an edit of the {kind}", 1000 * (time.perf_counter() - began), "a second", SECOND_MS, 1)
        app.run(3)


def watching(app: cinder.App) -> Row:
    """The watch's clock moves as at 60 frames a second, whatever this machine manages."""
    assets, reloader, spent, frames = app.get(Assets), app._reloader, 0.0, 180
    assert reloader is not None
    clock = time.monotonic()

    def timed(work: Callable[[], None]) -> Callable[[], None]:
        def timing(*arguments) -> None:
            nonlocal spent
            began = time.thread_time()
            work(*arguments)
            spent += time.thread_time() - began

        return timing

    assets.watch_time = lambda: clock + app.frames / 60  # type: ignore[method-assign]
    assets._follow_files, reloader.poll = timed(assets._follow_files), timed(reloader.poll)  # type: ignore[method-assign]
    began = time.thread_time()
    app.run(frames)
    return Row(
        "watching", 1000 * spent / frames, "a frame", 1000 * (time.thread_time() - began) / frames, MOST_WATCHING
    )


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("content", "sample_game"):
            shutil.copytree(ROOT / part, folder / part)
        (folder / "content/glow.wgsl").write_text(GLOW)
        with (folder / "content/pipeline.toml").open("a") as pipeline:
            pipeline.write(PASS)
        options = {"headless": "--window" not in sys.argv, "user_folder": folder / "user", "audio": False}
        with cinder.App(folder / "content/level1.toml", width=320, height=180, **options) as app:
            app.run(10)
            return report([*edits(app, folder), watching(app)])


if __name__ == "__main__":
    sys.exit(main())
