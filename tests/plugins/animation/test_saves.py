import shutil

import pytest

from cinder import Animation, AnimationEvent, Animator
from tests.plugins.animation.puppet import place
from tests.support import ROOT, run

FIXTURES = ROOT / "tests" / "plugins" / "animation" / "fixtures"
GRAPH = """
    fade = 0.5
    root_motion.joint = "hips"
    events.slide.tick = [0.1, 0.6]
    parameters = { go = 0, x = { smoothing = 0.3 }, hit = "trigger" }
    from_any = { a = "go == 0", b = "go == 1", c = "go == 2" }
    states.a = { blend = "x", points = [{ at = 0, clip = "walk" }, { at = 1, clip = "arc" }] }
    states.b = { clip = "smile", mode = "ping_pong", speed = 7 }
    states.c.clip = "slide"
    layers.top.additive = true
    layers.top.states = { off.to.on = "hit", on = { clip = "twist", mode = "once", to.off = {} } }
"""


@pytest.fixture
def midway(play):
    """In an interrupted fade, with a parameter on its way and a trigger not yet seen."""
    app = play(GRAPH)
    for go in (0, 1, 2):
        app.set(go=go, x=1)
        run(app, 12)
    app.set(hit=True)
    return app


@pytest.mark.parametrize("name", ["save.toml", "save.yaml", "save.cscene"])
def test_loaded_save_carries_on_exactly(midway, start, name):
    midway.save(name)
    loaded = start(name, render=False)
    midway.events.read(AnimationEvent)
    for _ in range(10):
        assert loaded.stats()["state_hash"] == midway.stats()["state_hash"]
        assert len({len(run(app, 2).events.read(AnimationEvent)) for app in (loaded, midway)}) == 1
    assert loaded.get(Animation).state(loaded.world.entity("puppet"), "top") == "on"


def test_save_follows_names_through_an_edit_of_the_graph(midway, files, start):
    midway.save("save.toml")
    edited = GRAPH.replace("{ go = 0,", "{ new = 5, go = 0,").replace('b = "go == 1"', 'd = "go == 1"')
    files(edited.replace("states.b", "states.d").replace("states.a", 'start = "a"\nstates.z.scripted = true\nstates.a'))
    app = run(start("save.toml", render=False), 24)
    puppet = app.world.entity("puppet")
    assert [app.get(Animation).get(puppet, name) for name in ("new", "go")] == [5, 2]
    assert puppet[Animator].state == "c" and place(app) == pytest.approx([0.6, 1, 0], abs=1e-5)


def test_first_stored_form_still_carries_on(files, start, tmp_path):
    """The fixture is `midway`, as the first release saved it. Never make it again."""
    files(GRAPH)
    app = start(shutil.copy(FIXTURES / "format1.toml", tmp_path), render=False)
    puppet, share = app.world.entity("puppet"), 15 / 30
    assert place(run(app, 3)) == pytest.approx([0.25 * share, share, 7 * (1 - share)], abs=1e-5)
    assert app.get(Animation).get(puppet, "x") == pytest.approx(1 - 2.718282 ** (-39 / 60 / 0.3), abs=1e-5)
    assert app.get(Animation).state(puppet, "top") == "on"


@pytest.mark.parametrize("name", ["save.toml", "save.cscene"])
def test_save_opens_whatever_the_game_put_in_an_animator(play, start, name):
    app = play(GRAPH, "initial = { x = 0.5, hit = true }")
    app.animator.clip, app.animator.state = "missing", "gone"
    app.save(name)
    assert start(name, render=False).stats()["state_hash"] == app.stats()["state_hash"]


def test_recorded_run_replays(files, cli):
    files(GRAPH, "initial = { x = 0.5, hit = true }")
    assert cli("play", "scene.toml", "--no-render", "--record", "run.replay").status == 0
    assert cli("play", "scene.toml", "--no-render", "--replay", "run.replay").status == 0


def test_restored_snapshot_carries_on_exactly(midway, start):
    def future(app):
        return [(run(app, 2).stats()["state_hash"], len(app.events.read(AnimationEvent))) for _ in range(10)]

    snapshot, expected = midway.snapshot(), future(midway)
    for app in (midway, start("scene.toml", render=False)):
        app.get(Animation).set(app.world.entity("puppet"), go=1, x=0)
        run(app, 5).restore(snapshot)
        assert future(app) == expected
