import json
import sys
from pathlib import Path

import pytest

from cinder import CinderError, Physics, ReplayError
from cinder.plugins.physics import libraries
from tests.plugins.physics.props import at, body
from tests.support import faults, run

FALLING = 'kind = "scene"\nentities.ball = { RigidBody.mass = 1, Collider.shape = "sphere" }'
OWN = libraries.chosen()
OTHER = {"bullet": "jolt", "jolt": "bullet"}[OWN]


@pytest.mark.parametrize("name", libraries.installed())
def test_project_chooses_an_installed_backend(start, name):
    app = start(render=False, overrides={"subsystems.physics.backend": name})
    box = body(app, (0, 0, 0))
    assert run(app, 30) and at(box)[1] < -1
    assert type(app.get(Physics)._stepper.table.backend).__name__.lower() == f"{name}backend"


def test_unknown_backend_is_located(write):
    write("cinder.toml", 'kind = "project"\nsubsystems.physics.backend = "havok"')
    assert [fault.split()[0] for fault in faults()] == ["cinder.toml:2"]


def test_backend_that_is_not_installed_is_named_with_the_remedy(start, write, monkeypatch):
    monkeypatch.setitem(sys.modules, libraries.LIBRARIES[OTHER], None)
    with pytest.raises(CinderError, match=f"is `{OTHER}`, whose .* is not installed; .*remove the key to use `{OWN}`"):
        start(write("scene.toml", FALLING), render=False, overrides={"subsystems.physics.backend": OTHER})


def test_only_a_game_with_bodies_needs_a_library(start, write, monkeypatch):
    for library in libraries.LIBRARIES.values():
        monkeypatch.setitem(sys.modules, library, None)
    run(start(render=False, record=write("empty.replay", "")), 2)
    with pytest.raises(CinderError, match=r"neither is installed; .*(Python 3\.12|pip install)"):
        start(write("scene.toml", FALLING), render=False)


def test_replay_uses_the_backend_that_its_recording_names(start, write):
    scene = write("scene.toml", FALLING)
    run(start(scene, render=False, record="fall.replay"), 3).close()
    write("cinder.toml", f'kind = "project"\nsubsystems.physics.backend = "{OTHER}"')
    app = run(start(scene, render=False, replay="fall.replay"), None)
    assert (app.frames, type(app.get(Physics)._stepper.table.backend).__name__.lower()) == (3, f"{OWN}backend")


def test_recording_from_a_backend_that_is_not_installed_opens_and_says_so(start, write, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, libraries.LIBRARIES[OTHER], None)
    scene, path = write("scene.toml", FALLING), Path("fall.replay")
    run(start(scene, render=False, record=path), 3).close()
    capsys.readouterr()
    run(start(scene, render=False, replay=path), None)
    assert capsys.readouterr().err == ""
    header, _, rest = path.read_text().partition("\n")
    header = json.loads(header)
    header["versions"]["physics"] = header["overrides"]["subsystems.physics.backend"] = OTHER
    path.write_text(f"{json.dumps(header)}\n{rest}")
    said = f"fall.replay was recorded with the `{OTHER}` physics backend; `{OWN}` behaves otherwise"
    app = start(scene, render=False, replay=path, overrides={"subsystems.physics.gravity": [0, -1, 0]})
    with pytest.raises(ReplayError, match=said):
        app.run()
    assert said in capsys.readouterr().err
