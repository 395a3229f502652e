import time

import pytest

from cinder import Animation
from tests.gltf_builder import Gltf
from tests.plugins.animation.puppet import add_clip, place
from tests.support import run


def run_until(app, condition):
    deadline = time.monotonic() + 60
    while not condition(run(app)):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def test_edited_graph_takes_over_with_the_phase_and_parameters(play, write):
    app = play('parameters.x = 0\nstates.a = { clip = "slide", speed = 0 }', "time = 0.25")
    app.set(x=3)
    write("graph.toml", 'kind = "animation"\nparameters = { w = 1, x = 0 }\nstates.a = { clip = "slow", speed = 0 }')
    run_until(app, lambda app: place(app)[1] != 1)
    assert place(app) == pytest.approx([0.25, 2, 0]) and app.get(Animation).get(app.puppet, "x") == 3


def test_edited_model_plays_its_new_keys_on_its_new_nodes(play, tmp_path):
    app, gltf = play(animator='clip = "slide", speed = 0, time = 0.25'), Gltf()
    add_clip(gltf, "slide", (gltf.add("nodes", name="hand"), "translation", [0, 1], [[0, 0, 0], [0, 0, 4]]))
    gltf.write(tmp_path / "puppet.gltf")
    run_until(app, lambda app: place(app)[1] != 1)
    assert place(run(app)) == pytest.approx([0, 0, 1])
