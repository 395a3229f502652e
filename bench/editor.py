"""What the editor's panels cost in a world of 100,000 entities, beside one of 100.

./run python bench/editor.py
"""

import sys
import tempfile
from itertools import count
from pathlib import Path

from rows import Row, report, timed

import cinder
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay.subsystem import DebugUi
from cinder.render.rendering import Rendering

SCENE = 'kind = "scene"\nentities.field = {{ repeat = {}, Transform.position = "vec3(i, 0, 0)" }}\n'


def costs(entities: int) -> dict[str, float]:
    """The last repeat is selected, so the tree has a row for each."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "scene.toml")).write_text(SCENE.format(entities))
        options = {"width": 800, "height": 450, "pipeline": "cinder:fast", "debug_ui": ["entities", "inspector"]}
        with cinder.App(path, headless=True, audio=False, **options) as app:
            overlay, rendering, numbers = app.get(DebugUi), app.get(Rendering), count(2)
            editor = app.get(SceneEditor).editor
            editor.edit()
            editor.selected = app.world.entity(f"field[{entities - 1}]").id
            app.run(3)
            outline = overlay.overlay_context.panels.made["entities"].drawer._outline
            work = {
                "frame": lambda: rendering.cover(rendering.renderer.picture, 0.016),
                "search": lambda: outline.rows(f"field[{next(numbers)}"),
                "edit": lambda: editor.set(editor.selected, cinder.Transform, "scale", next(numbers)),
            }
            return {name: timed(each, 10)["cpu_ms"] for name, each in work.items()}


def measure() -> list[Row]:
    few, many = costs(100), costs(100_000)
    return [
        Row("The editor's frame with 100,000 entities", many["frame"], "100", few["frame"], 1.5),
        Row("A search of 100,000 entities", many["search"], "the editor's frame", many["frame"], 2),
        Row("An edit among 100,000 entities", many["edit"], "the editor's frame", many["frame"], 100),
    ]


if __name__ == "__main__":
    sys.exit(report(measure()))
