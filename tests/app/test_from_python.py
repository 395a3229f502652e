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
    for find in (world.entity, world.entity_at):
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
