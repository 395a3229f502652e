import textwrap

import pytest

PROJECT = """
    kind = "project"
    ui = "ui.toml"
    input = "input.toml"
    code = "logic"
    pipeline = "cinder:fast"
    settings = { volume = 0.5, lives = 3, subtitles = false, quality = "low" }
"""
INPUT = """
    kind = "input"
    [contexts.gameplay]
    jump = ["key.space", "pad.a"]
    pause = "key.escape"
    look = "mouse.delta"
    move = "dpad(key.w, key.a, key.s, key.d)"
"""
LOGIC = """
    from cinder import Component, Resource, fields

    class Score(Resource):
        points = fields.Int(7, min=0)
        mode = fields.Enum(["easy", "hard"])

    class Health(Component):
        current = fields.Float(25.0)
"""
SCENE = """
    kind = "scene"
    entities.hero = { Transform = {}, Health = {} }
    entities.sky.Environment.background = "#000000"
"""


@pytest.fixture
def project(write):
    """Writes a project whose UI has these elements. Its lengths are the pixels of a frame of 200 by 100."""

    def project(elements, head=""):
        for name, text in {"cinder.toml": PROJECT, "input.toml": INPUT, "logic.py": LOGIC, "scene.toml": SCENE}.items():
            write(name, text)
        write("ui.toml", f'kind = "ui"\nsize = [200, 100]\n{head}\n[elements]\n{textwrap.dedent(elements).strip()}\n')

    return project


@pytest.fixture
def play(project, start):
    def play(elements, head="", **options):
        project(elements, head)
        return start("scene.toml", **{"render": False, "width": 200, "height": 100} | options)

    return play
