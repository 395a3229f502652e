"""What scripts, notebooks and other libraries in the process meet."""

import sys

import numpy as np
import pytest
from cffi.cparser import Parser

import cinder
from cinder import Model, Transform
from cinder.core.hold import Hold
from tests.support import ROOT, faults, run

CELL = """
class Spin(cinder.Component):
    speed = cinder.fields.Float(1)
    {more}

class Laps(cinder.Resource):
    count = cinder.fields.Int()

app.world.spawn(cinder.Transform(), Spin(speed={speed}))
app.world.resource(Laps).count += 1
"""


def test_class_that_a_cell_defines_again_replaces_the_old_one(start):
    notebook = {"__name__": "__main__", "cinder": cinder, "app": (app := start(render=False))}
    exec(CELL.format(more="", speed=2), notebook)
    assert run(app).world.query("changed Spin").count == 1
    exec(CELL.format(more="tilt = cinder.fields.Float(7)", speed=3), notebook)
    ((spin,),) = run(app).world.query("Spin")
    assert type(spin) is notebook["Spin"] and (spin.speed.tolist(), spin.tilt.tolist()) == ([2, 3], [7, 7])
    assert app.world.resource(notebook["Laps"]).count == 2
    with pytest.raises(cinder.EcsError, match="two classes are called `Spin`"):
        exec(CELL.format(more="", speed=4), notebook | {"__name__": "another"})


@pytest.mark.parametrize("wrong", [np.array([1, 2]), np.array([1]), 1.0, None, [1]], ids=repr)
def test_what_is_not_one_id_is_a_cinder_error(start, wrong):
    world = start(render=False).world
    world.spawn_many(2)
    for find in [world.entity] + [world.entity_at] * (not isinstance(wrong, np.ndarray)):
        with pytest.raises(cinder.EcsError, match="expected one entity or id"):
            find(wrong)


def test_new_models_nodes_are_found_at_once(start, write):
    write("arm.gltf", (ROOT / "tests" / "scene" / "fixtures" / "arm.gltf").read_bytes())
    world = start(render=False).world
    arm = Transform(), Model(source="arm.gltf")
    assert world.spawn(*arm).find("middle").parent.name == "/root"
    assert [child.name for child in world.spawn(*arm, name="b").children] == ["b/root", "b/skin"]
    assert world.spawn(*arm, name="c") == world.entity("c/root").parent


def test_apps_of_two_projects_take_turns_without_searching_the_modules(start, write):
    def project(name):
        write(f"{name}/cinder.toml", 'kind = "project"\ngame = "logic:Main"')
        code = f"""
        import cinder
        NAME = {name!r}
        class Main(cinder.Game):
            def update(self, app, dt):
                import logic
                self.saw = logic.NAME
        """
        write(f"{name}/logic.py", code)
        return start(project=f"{name}/cinder.toml", render=False, overrides={"subsystems.assets.hot_reload": False})

    def lines(*apps):
        count = []
        for _ in range(3):
            count.clear()
            sys.settrace(trace := lambda *_: count.append(1) or trace)
            for app in apps:
                app.run_frame()
            sys.settrace(None)
        return len(count)

    one, two = project("one"), project("two")
    assert lines(one, two) < 1.1 * lines(one, one)
    assert (one.game.saw, two.game.saw) == ("one", "two")


def test_copy_of_the_built_in_schedule_draws_while_the_game_is_held(start, write):
    own = '\n[systems.count]\nrun = "logic:count"\nwhile_held = true\n'
    write("schedule.toml", (ROOT / "pipelines" / "schedule.toml").read_text() + own)
    write("logic.py", "def count(ctx): ctx.commands.spawn()")
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')
    assert faults() == []
    app = run(start(project="cinder.toml"))
    app.get(Hold).reasons.add("test")
    app.resize(20, 10)
    assert run(app, 2).read_frame().shape == (10, 20, 4) and (app.ticks, len(app.world)) == (1, 3)
    write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"{own}stage = "fixed_update"')
    assert faults() == ["schedule.toml:5 E106"]


def test_drawing_leaves_cffi_as_it_was(start):
    run(start())
    assert Parser._parse.__module__ == "cffi.cparser"


class Wobble(cinder.Component):
    rate = cinder.fields.Float(1)


def wobble(ctx, transform, own):
    transform.position[:, 0] += own.rate * ctx.dt


def test_dictionary_is_a_scene_with_the_scripts_classes_and_is_not_migrated(start, write, tmp_path):
    write("game/arm.gltf", (ROOT / "tests" / "scene" / "fixtures" / "arm.gltf").read_bytes())
    write("game/cinder.toml", 'kind = "project"\nmigrations = "steps"')
    step = '{ op = "set_field", component = "Camera", field = "fov", value = "fov / 2" }'
    write("game/steps/1.toml", f'kind = "migration"\nversion = 1\nsteps = [{step}]')
    entry = {"Transform": {"position": np.arange(3.0)}, "Wobble": {"rate": np.float32(2)}, "Camera": {"fov": 40}}
    scene = {"entities": {"a": entry | {"Model": {"source": "arm.gltf"}}}}
    app = start(scene, project="game/cinder.toml", render=False)
    a = app.world.entity("a")
    assert (list(a[Transform].position), a[Wobble].rate, a[cinder.Camera].fov) == ([0, 1, 2], 2, 40) and a.find("root")
    assert list(scene) == ["entities"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"Transform": {"positon": 1}}, "entities.a.Transform.positon.*did you mean `position`"),
        ({Transform: {}}, "a key must be a string"),
        ({"Transform": Transform()}, "expected a number, a string"),
    ],
)
def test_fault_in_a_dictionary_names_its_keys(start, entry, message):
    with pytest.raises(cinder.ManifestError, match=f"(?s){message}"):
        start({"entities": {"a": entry}}, render=False)


def test_added_systems_take_the_schedules_keys_and_outlast_a_reload(start, write):
    write("cinder.toml", 'kind = "project"\nsettings.wind = 1')
    app, log = start(project="cinder.toml", render=False), []

    class Local(cinder.Component):
        pass

    def tagged(ctx, local: Local):
        log.append("tagged")

    app.add_system(wobble, stage="fixed_update", query="mut Transform, Wobble", when="tick < 30")
    app.add_system(tagged, query="added Local")
    app.add_system(lambda ctx: ctx.commands.spawn(Transform(), Wobble(rate=4), Local(), name="a"), stage="startup")
    app.add_system(lambda ctx: log.append("over"), enter="over")
    ball = app.world.entity("a")
    app.step(15)
    write("cinder.toml", 'kind = "project"\nsettings.wind = 22')
    while app.settings["wind"] == 1:
        app.step()
    app.state = "over"
    app.step(30)
    assert ball[Transform].position[0] == pytest.approx(2) and log == ["tagged", "over"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"stage": "fixed"}, "unknown stage `fixed`"),
        ({"query": "mut Transform"}, "takes 3 parameter"),
        ({"querry": ""}, "did you mean `query`"),
        ({"name": "cinder_render"}, "already called"),
    ],
)
def test_system_with_a_fault_is_not_added(start, keys, message):
    app = start(render=False)
    with pytest.raises(cinder.ManifestError, match=message):
        app.add_system(wobble, **keys)
    app.add_system(wobble, query="mut Transform, Wobble")
    assert run(app).ticks == 1


def test_step_draws_nothing_and_render_advances_nothing(start):
    ball = {"Transform": {"position": (0, 1, 0)}, "Mesh": {}, "Material": {"emissive": "#ff8000"}, "RigidBody": {}}
    scene = {"entities": {"camera": {"Transform": {"position": (0, 0, 5)}, "Camera": {}}, "ball": ball}}
    stepped, drawn = start(scene), run(start(scene), 30)
    first = stepped.render()
    stepped.step(30)
    assert np.array_equal(stepped.read_frame(), first)
    assert np.array_equal(stepped.render(), drawn.read_frame()) and not np.array_equal(stepped.render(), first)
    assert (stepped.ticks, stepped.stats()["state_hash"]) == (30, drawn.stats()["state_hash"])


def test_a_dictionary_names_a_class_of_the_calling_function():
    class Local(cinder.Component):
        level = cinder.fields.Int()

    with cinder.App({"entities": {"a": {"Local": {"level": 5}}}}, render=False) as app:
        assert app.world.entity("a")[Local].level == 5
