import textwrap

import pytest

from cinder import Animation, Animator
from tests.plugins.animation.puppet import write_puppet


@pytest.fixture
def files(write, tmp_path):
    """Writes the puppet, a scene that animates it and perhaps a graph, whose own text starts on line 2."""

    def files(graph=None, animator="", more=""):
        write_puppet(tmp_path / "puppet.gltf")
        if graph is not None:
            write("graph.toml", 'kind = "animation"\n' + textwrap.dedent(graph).lstrip("\n"))
            animator = ", ".join(filter(None, ['graph = "graph.toml"', animator]))
        head = 'kind = "scene"\n[entities.puppet]\nTransform = {}\nModel.source = "puppet.gltf"\n'
        return write("scene.toml", f"{head}Animator = {{ {animator} }}\n{textwrap.dedent(more)}")

    return files


@pytest.fixture
def play(files, start):
    def play(graph=None, animator="", more="", **options):
        app = start(files(graph, animator, more), render=False, **options)
        app.puppet = app.world.entity("puppet")
        app.animator = app.puppet[Animator]
        app.set = lambda **values: app.get(Animation).set(app.puppet, **values)
        return app

    return play
