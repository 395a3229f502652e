"""A class's bare name is the project's, or else a plug-in's, or else the engine's."""

import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import cinder
from cinder.scene.state_hash import state_hash
from tests.support import faults, only_fault

OWN = """
import cinder

class Camera(Component):
    zoom = fields.Float(1.0)

class Collider(Component):
    team = fields.Int()

class Joint(Component):
    pass

class CollisionEnter(cinder.Event):
    force = fields.Int()
"""
OWN_GLOW = "class Glow(Component):\n    level = fields.Int()\n"
GLOW = """
import cinder

class Glow(cinder.Component):
    power = cinder.fields.Float(1.0)

def brighten(ctx, glow):
    glow.power += 1

def count(world):
    return world.query("Glow").count

plugin = cinder.Plugin(components=[Glow], schedule="schedule.toml")
"""
BOTH = """
a = { Camera.zoom = 2, Collider.team = 1, Joint = {} }
b = { Transform = {}, "cinder:Camera".fov = 30, "cinder:Collider" = {} }
"""
WITH_GLOW = 'plugins = ["glow"]'


@pytest.fixture(autouse=True)
def glow(write):
    write("glow/__init__.py", GLOW)
    write("glow/schedule.toml", 'kind = "schedule"\nsystems.brighten = { run = "glow:brighten", query = "mut Glow" }')
    write("glow/lamp.toml", 'kind = "scene"\nentities.lamp.Glow.power = 5')


def hash_of(app):
    return state_hash(app.world, app.simulation.workspace.content)


def own(name):
    return getattr(sys.modules["logic"], name)


def kinds(app, entity):
    return {app.world.registry.full_name(kind) for kind in app.world.registry if _has(app, entity, kind)}


def _has(app, entity, kind):
    return issubclass(kind, cinder.Component) and kind is not cinder.WorldTransform and kind in app.world.entity(entity)


def test_bare_name_is_the_games_and_full_name_the_engines(game, scene, play):
    game(code=OWN)
    app = play(scene("a.toml", BOTH))
    assert app.world.entity("a")[own("Camera")].zoom == 2 and app.world.entity("b")[cinder.Camera].fov == 30
    assert app.world.query("Collider").entities.tolist() == [app.world.entity("a").id]
    assert app.world.query("cinder:Collider").entities.tolist() == [app.world.entity("b").id]


def test_a_shadowed_plugin_stays_dormant(game, scene, play):
    game(code=OWN)
    assert "cinder:physics" in play(scene("a.toml", "a.Collider.team = 1")).simulation.project.plugins.dormant


def test_both_spellings_of_one_class_merge_across_files(game, scene, play, read):
    scene("base.toml", 'a."cinder:Camera" = { fov = 30, near = 2 }')
    app = play(scene("a.toml", "a.Camera.fov = 40", 'extends = "base.toml"'))
    assert (read(app, "a.Camera.fov"), read(app, "a.Camera.near")) == (40, 2)


def test_both_spellings_in_one_table_are_refused(game, scene):
    scene("a.toml", 'a.Camera = {}\na."cinder:Camera" = {}')
    assert "given twice" in only_fault("a.toml").message


def test_a_field_of_the_shadowed_class_gets_its_full_name_as_a_hint(game, scene):
    game(code=OWN)
    scene("a.toml", "a.Camera.fov = 30")
    assert '"cinder:Camera"' in only_fault("a.toml").hint


def test_a_game_can_have_its_own_transform(game, scene, play):
    game(code="class Transform(Component):\n    shape = fields.Int()")
    entities = 'a = { Transform.shape = 2, "cinder:Transform".position = [1, 0, 0], RigidBody = {} }'
    entity = play(scene("a.toml", entities)).world.entity("a")
    assert entity[own("Transform")].shape == 2 and entity[cinder.WorldTransform].position[0] == 1


def test_a_plugins_schedule_prefab_and_python_mean_its_own_class(game, scene, play):
    game(code=OWN_GLOW, keys=WITH_GLOW)
    app = play(scene("a.toml", 'a = { repeat = 3, Glow.level = 2 }\nb.prefab = "glow:lamp.toml"'))
    app.run(1)
    assert app.world.entity("b")[sys.modules["glow"].Glow].power == 6
    assert (app.world.query("Glow").count, sys.modules["glow"].count(app.world)) == (3, 1)


@pytest.mark.parametrize("suffix", [".toml", ".cscene"])
def test_a_save_holds_both_classes_and_their_events(game, scene, play, suffix):
    game(code=OWN)
    app = play(scene("a.toml", BOTH))
    app.events.send(own("CollisionEnter")(force=7))
    app.scenes.save(f"save{suffix}")
    loaded = play(f"save{suffix}")
    assert hash_of(loaded) == hash_of(app)
    assert [kinds(loaded, name) for name in "ab"] == [kinds(app, name) for name in "ab"]
    assert loaded.events.read(cinder.CollisionEnter) == []
    assert [event.force for event in loaded.events.read(own("CollisionEnter"))] == [7]


@pytest.mark.parametrize("suffix", [".toml", ".cscene"])
def test_a_save_keeps_its_meaning_when_the_game_takes_its_names(game, scene, play, suffix):
    game(keys=WITH_GLOW)
    play(scene("a.toml", "a = { Camera.fov = 30, Glow.power = 3 }")).scenes.save(f"save{suffix}")
    game(code=OWN + OWN_GLOW, keys=WITH_GLOW)
    assert kinds(play(f"save{suffix}"), "a") == {"cinder:Camera", "glow:Glow"}


def test_a_save_and_its_hash_stay_when_a_plugin_takes_its_names(game, scene, play):
    game(code=OWN_GLOW)
    app = play(scene("a.toml", "a.Glow.level = 3"))
    app.scenes.save("save.toml")
    before = hash_of(app)
    game(code=OWN_GLOW, keys=WITH_GLOW)
    loaded = play("save.toml")
    assert kinds(loaded, "a") == {"Glow"} and hash_of(loaded) == before


def test_a_save_from_before_a_builtin_class_keeps_the_games(game, scene, play):
    game(code=OWN)
    save = scene("save.toml", "a = { Collider.team = 1, Joint = {} }", "snapshot = true")
    assert kinds(play(save), "a") == {"Collider", "Joint"}


def test_a_save_needs_the_new_format_only_with_scopes(game, scene, play, tmp_path):
    game(code=OWN)
    for entities, format in [("a.Health = {}", 2), (BOTH, 3)]:
        play(scene("a.toml", entities)).scenes.save("save.toml")
        assert tomllib.loads((tmp_path / "save.toml").read_text())["format"] == format


def test_a_save_of_a_class_that_is_gone_is_not_taken_for_the_builtin(game, scene, play):
    game(code=OWN)
    play(scene("a.toml", "a.Joint = {}")).scenes.save("save.toml")
    game()
    assert "which is gone" in only_fault("save.toml").message


def test_a_migration_changes_only_the_class_that_it_names(game, scene, play):
    game(code=OWN)
    play(scene("a.toml", BOTH)).scenes.save("save.toml")
    steps = [("Camera", "zoom", "zoom * 10"), ("cinder:Camera", "fov", "fov + 1")]
    game(", ".join(f'{{op="set_field", component="{c}", field="{f}", value="{v}"}}' for c, f, v in steps), code=OWN)
    world = play("save.toml").world
    assert world.entity("a")[own("Camera")].zoom == 20 and world.entity("b")[cinder.Camera].fov == 31


@pytest.mark.parametrize("suffix", [".toml", ".cscene"])
def test_renaming_the_games_class_frees_the_name(game, scene, play, cli, suffix):
    game(code=OWN)
    play(scene("a.toml", BOTH, "version = 0")).scenes.save(f"save{suffix}")
    game('{ op = "rename_component", from = "Camera", to = "Lens" }', code=OWN.replace("Camera", "Lens"))
    for _ in ("as it is", "rewritten"):
        for file in ("a.toml", f"save{suffix}"):
            app = play(file)
            assert "Lens" in kinds(app, "a") and "cinder:Camera" in kinds(app, "b") - kinds(app, "a")
        assert cli("migrate", "a.toml", f"save{suffix}").status == 0


def test_a_scripts_class_wins_in_its_dictionary_and_its_systems(write):
    script = """
        import cinder
        class Camera(cinder.Component):
            zoom = cinder.fields.Float(1.0)
        def closer(ctx, camera):
            camera.zoom += 1
        with cinder.App({"entities": {"a": {"Camera": {"zoom": 2}}}}, headless=True, render=False) as app:
            app.add_system(closer, query="mut Camera")
            app.step(1)
            zoom = app.world.entity("a")[Camera].zoom
    """
    exec(write("script.py", script).read_text(), names := {"__name__": "script"})
    assert names["zoom"] == 3


def test_a_playtest_reads_both_classes(game, scene, write, cli):
    game(code=OWN)
    scene("a.toml", BOTH)
    expect = "a.Camera.zoom == 2 and b.cinder:Camera.fov == 30 and count(cinder:Collider) == 1"
    write("test.toml", f'kind = "playtest"\nscene = "a.toml"\nsteps = [{{ expect = "{expect}" }}]')
    assert cli("playtest", "test.toml").status == 0


@pytest.mark.parametrize("key", ["Glow", '"glow:Glow"'])
def test_a_component_of_an_unlisted_plugin_says_to_list_it(game, scene, key):
    scene("a.toml", f"a.{key} = {{}}")
    fault = only_fault("a.toml")
    assert fault.location.line == 4 and 'add "glow" to `plugins`' in fault.hint


def test_a_component_comes_with_those_that_it_needs(game, scene, play, read):
    game(code="class Armour(Component, needs=[Health]): pass\nclass Knight(Component, needs=[Armour]): pass")
    app = play(scene("a.toml", "a.Knight = {}\nb = { Knight = {}, Health.current = 5 }"))
    assert kinds(app, "a") == {"Knight", "Armour", "Health"} and read(app, "b.Health.current") == 5


def test_needs_takes_only_components(game, scene):
    game(code="class Knight(Component, needs=[Score]): pass")
    fault = only_fault("cinder.toml")
    assert fault.location.path.name == "logic.py" and "`needs` of `Knight`" in fault.message


def test_a_derived_component_is_added_by_code_and_is_in_no_file(game, scene, play, tmp_path):
    game(code="class Path(Component, derived=True):\n    length = fields.Float()")
    app = play(scene("a.toml", "a.Health = {}"))
    before = hash_of(app)
    app.world.add(app.world.entity("a"), own("Path")(length=3))
    app.scenes.save("save.toml")
    assert hash_of(app) == before and kinds(play("save.toml"), "a") == {"Health"}
    assert faults(scene("b.toml", "a.Path = {}"))[0].startswith("b.toml:4")


@pytest.mark.parametrize("suffix", [".toml", ".yaml", ".cscene"])
def test_frozen_save_of_the_third_format_keeps_its_classes(game, play, suffix):
    game(code=OWN + OWN_GLOW, keys=WITH_GLOW)
    app = play(shutil.copy(Path(__file__).with_name("fixtures") / f"format3{suffix}", "."))
    assert kinds(app, "a") == {"Camera", "Collider", "Joint", "glow:Glow"}
    assert kinds(app, "b") == {"cinder:Transform", "cinder:Camera", "cinder:Collider"}
    assert (app.world.entity("a")[own("Camera")].zoom, app.world.entity("b")[cinder.Camera].fov) == (2, 30)
    assert [event.force for event in app.events.read(own("CollisionEnter"))] == [7]
