import json
import sys
from pathlib import Path

import pytest

from cinder import CinderError, Physics, ReplayError
from cinder.plugins.physics import libraries
from tests.plugins.physics.props import at, body
from tests.support import faults, run

FALLING = 'kind = "scene"\nentities.ball = { RigidBody.mass = 1, Collider.shape = "sphere" }'


def backend_of(app):
    return type(app.get(Physics)._stepper.table.backend).__name__.lower().removesuffix("backend")


def other_than(backend):
    return {"bullet": "rapier", "rapier": "bullet"}[backend]


def test_project_chooses_an_installed_backend_and_the_default_is_rapier(start, backend):
    for app, name in [(start(render=False), backend), (start.plainly(render=False), "rapier")]:
        box = body(app, (0, 0, 0))
        assert run(app, 30) and at(box)[1] < -1 and backend_of(app) == name


def test_unknown_backend_is_located(write):
    write("cinder.toml", 'kind = "project"\nsubsystems.physics.backend = "havok"')
    assert [fault.split()[0] for fault in faults()] == ["cinder.toml:2"]


def test_backend_that_is_not_installed_is_named_with_the_remedy(start, write, monkeypatch, backend):
    monkeypatch.setitem(sys.modules, library := libraries.LIBRARIES[backend], None)
    with pytest.raises(CinderError, match=f"`{backend}` needs {library}, which is not installed; `pip install"):
        start(write("scene.toml", FALLING), render=False)


def test_only_a_game_with_bodies_needs_a_library(start, write, monkeypatch):
    for library in libraries.LIBRARIES.values():
        monkeypatch.setitem(sys.modules, library, None)
    run(start(render=False, record=write("empty.replay", "")), 2)
    with pytest.raises(CinderError, match="not installed"):
        start(write("scene.toml", FALLING), render=False)


def test_replay_uses_the_backend_that_its_recording_names(start, write, backend):
    scene = write("scene.toml", FALLING)
    run(start(scene, render=False, record="fall.replay"), 3).close()
    write("cinder.toml", f'kind = "project"\nsubsystems.physics.backend = "{other_than(backend)}"')
    app = run(start.plainly(scene, render=False, replay="fall.replay"), None)
    assert (app.frames, backend_of(app)) == (3, backend)


def test_recording_that_names_only_a_library_uses_its_backend(start, write, backend):
    scene, path = write("scene.toml", FALLING), Path("fall.replay")
    run(start(scene, render=False, record=path), 3).close()
    header, _, rest = path.read_text().partition("\n")
    header = json.loads(header) | {"overrides": {}, "versions": {libraries.LIBRARIES[backend]: "1"}}
    path.write_text(f"{json.dumps(header)}\n{rest}")
    assert backend_of(run(start.plainly(scene, render=False, replay=path), None)) == backend


@pytest.mark.rapier_only
def test_recording_from_a_backend_that_is_gone_opens_and_says_so(start, write, capsys):
    scene, path = write("scene.toml", FALLING), Path("fall.replay")
    run(start(scene, render=False, record=path), 3).close()
    header, _, rest = path.read_text().partition("\n")
    header = json.loads(header)
    header["versions"]["physics"] = header["overrides"]["subsystems.physics.backend"] = "jolt"
    path.write_text(f"{json.dumps(header)}\n{rest}")
    said = "fall.replay was recorded with the `jolt` physics backend; `rapier` behaves otherwise"
    app = start.plainly(scene, render=False, replay=path, overrides={"subsystems.physics.gravity": [0, -1, 0]})
    with pytest.raises(ReplayError, match=said):
        app.run()
    assert said in capsys.readouterr().err
    assert run(start.plainly(scene, render=False, replay=path, verify=False), None).frames == 3
