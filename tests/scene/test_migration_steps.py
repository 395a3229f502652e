"""What steps do to splits, overrides, expressions, resources and a save's events."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from cinder import Transform
from cinder.app.engine import ENGINE
from cinder.manifest.binary import encode
from cinder.manifest.columns import Columnar, columnar
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import Loader, read_document
from cinder.manifest.writer import write_manifest
from cinder.project.compiler import compile_project
from cinder.scene.rewrites import rewrite_of
from tests.scene.random_projects import MODEL
from tests.scene.test_migrations import TIMES_TEN, error
from tests.support import ROOT, diagnostics
from tests.test_docs import fences, write_examples

OLD = "version = 0"
LIFE = """
class Life(Component):
    hp = fields.Float(1)
    health = fields.Float(2)
    armour = fields.Float(3)
    tint = fields.Color()
    size = fields.Vec3(1.0)
    turn = fields.Quat()
    icon = fields.Asset()
    seed = fields.Int()
"""


def step(op, **keys):
    return "{ " + ", ".join(f"{key} = {json.dumps(value)}" for key, value in {"op": op, **keys}.items()) + " },"


def setting(field, value, component="Life", **keys):
    return step("set_field", component=component, field=field, value=value, **keys)


def removing(field, component="Life"):
    return step("remove_field", component=component, field=field)


SPLIT = setting("health", "old * 0.75") + setting("armour", "old * 0.25") + removing("old")
MERGE = setting("hp", "a + b") + removing("a") + removing("b")


@pytest.fixture(params=["on load", "on disk"])
def migrated(request, play, cli):
    def migrated(path, **options):
        if request.param == "on disk":
            result = cli("migrate")
            assert result.status == 0, result.err
        return play(path, **options)

    return migrated


@pytest.mark.parametrize("suffix", ["toml", "yaml", "cscene"])
def test_split_field_keeps_a_saves_value(game, scene, play, migrated, read, suffix):
    game(code="class Life(Component):\n    old = fields.Float()")
    play(scene("a.toml", "a.Life.old = 37", OLD)).save(save := f"save.{suffix}")
    game(SPLIT, code=LIFE)
    app = migrated(save)
    assert (read(app, "a.Life.health"), read(app, "a.Life.armour")) == (27.75, 9.25)


def test_split_of_a_field_that_no_file_gives_takes_todays_defaults(game, scene, migrated, read):
    game(SPLIT, code=LIFE)
    app = migrated(scene("a.toml", "a.Life = {}", OLD))
    assert (read(app, "a.Life.health"), read(app, "a.Life.armour")) == (2, 3)


@pytest.mark.parametrize(
    ("steps", "given", "words"),
    [
        (MERGE, "a = 5", "`Life.b`, which is not given here and has no default"),
        (setting("hp", "hp + a") + removing("a"), "a = 5", "`Life.hp`, which is not given here and has no default"),
        (setting("hp", "a") + removing("a"), "hp = 5", "`Life.a`, which is not given here and has no default"),
        (setting("health", "odl * 2") + removing("old"), "old = 5", "`Life.odl`, which is not given here and does not"),
    ],
)
def test_step_that_would_lose_a_value_is_refused_and_changes_no_file(game, scene, cli, steps, given, words):
    game(steps, code=LIFE)
    before = scene("a.toml", f"a.Life = {{ {given} }}", OLD).read_bytes()
    assert (words in error("a.toml").message, error("a.toml").location.line) == (True, 4)
    assert (cli("migrate").status, Path("a.toml").read_bytes()) == (1, before)


@pytest.mark.parametrize("first", ["steps", "orc.toml", "level.toml"])
def test_field_computed_from_an_override_follows_the_override(game, scene, cli, migrated, read, first):
    renames = step("rename_component", to="Health", **{"from": "Life"})
    renames += step("rename_field", component="Health", to="current", **{"from": "hp"})
    game(renames + TIMES_TEN + "," + setting("maximum", "current", "Health", default=0))
    scene("orc.toml", "orc.Life.hp = 5", OLD)
    level = scene("level.toml", 'orc.prefab = "orc.toml"\nboss = { prefab = "orc.toml", Life.hp = 9 }', OLD)
    assert cli("migrate", first).status == 0
    app = migrated(level)
    assert [read(app, f"{name}.Health.{key}") for name in ("orc", "boss") for key in ("current", "maximum")] == [
        *(50, 50),
        *(90, 90),
    ]
    assert tomllib.loads(level.read_text())["entities"]["orc"] == {"prefab": "orc.toml"}


def test_merge_reaches_single_repeats_children_and_nodes(game, scene, write, migrated, read):
    game(MERGE, code=LIFE)
    write("model.gltf", json.dumps(MODEL))
    posts = 'posts = { parent = "fence", repeat = 3, Life = { a = "i", b = 10 } }\n"posts[1]".Life.b = 20'
    scene("fence.toml", f"fence = {{}}\n{posts}", OLD)
    entities = """
        fences = { prefab = "fence.toml", repeat = 2 }
        "fences/posts".Life.a = "i * 100"
        "fences[1]/posts[2]".Life.b = 30
        foxes = { repeat = 2, Model.source = "model.gltf" }
        "foxes[1]/hand".Life = { a = 5, b = 7 }
        "foxes/hand".Life = { a = 1, b = 2 }
    """
    app = migrated(scene("level.toml", entities, OLD))
    found = [read(app, f"fences[{fence}]/posts[{post}].Life.hp") for fence in range(2) for post in range(3)]
    assert found == [10, 120, 210, 310, 420, 530]
    assert [read(app, f"foxes[{number}]/hand.Life.hp") for number in range(2)] == [3, 12]


@pytest.mark.parametrize("steps", [8, 300])
def test_any_chain_over_an_expression_loads(game, scene, migrated, read, steps):
    game(setting("hp", "hp + hp * 0.1") * steps, code=LIFE)
    app = migrated(path := scene("a.toml", 'a = { repeat = 3, Life.hp = "i + 1" }', OLD))
    assert read(app, "a[2].Life.hp") == pytest.approx(3 * 1.1**steps)
    assert path.stat().st_size < 600 + 200 * steps


def test_chain_goes_on_from_an_expression_that_an_earlier_one_wrote(game, scene, cli, migrated, read):
    game(twelve := setting("hp", "hp + hp * 0.1") * 12, code=LIFE)
    path = scene("a.toml", 'a = { repeat = 3, Life.hp = "i + 1" }', OLD)
    assert cli("migrate").status == 0
    game(twelve, twelve, code=LIFE)
    assert read(migrated(path), "a[2].Life.hp") == pytest.approx(3 * 1.1**24)


def test_split_of_a_random_field_splits_the_numbers_that_it_drew(game, scene, play, migrated, read):
    game(code="class Life(Component):\n    old = fields.Float()")
    app = play(path := scene("a.toml", 'a = { repeat = 4, Life.old = "random(10, 20)" }', OLD))
    drawn = np.array([read(app, f"a[{number}].Life.old") for number in range(4)])
    game(SPLIT, code=LIFE)
    app = migrated(path)
    assert [read(app, f"a[{number}].Life.armour") for number in range(4)] == pytest.approx(drawn / 4)


def test_expression_keeps_following_a_setting_and_a_plain_random_stays_plain(game, scene, play, cli, read):
    game(setting("hp", "hp * 10"), code=LIFE, keys="settings.level = 1")
    path = scene("a.toml", 'a.Life.hp = "settings.level"\nb.Life.hp = "random()"', OLD)
    assert cli("migrate").status == 0
    assert read(play(path, overrides={"settings.level": 4}), "a.Life.hp") == 40
    assert '"(random()) * 10"' in path.read_text()


def test_truth_expression_becomes_a_word_for_each_repeat(game, scene, migrated, read):
    game(setting("gait", "'run' if gait else 'walk'", "Mover"))
    app = migrated(scene("a.toml", 'a = { repeat = 3, Mover.gait = "i == 1" }', OLD))
    assert [read(app, f"a[{number}].Mover.gait") for number in range(3)] == ["walk", "run", "walk"]


@pytest.mark.parametrize(
    ("given", "field", "value", "expected"),
    [
        ("tint = [1, 0, 0]", "tint", "tint * 0.5", [0.5, 0, 0, 0.5]),
        ("tint = '#ff0000'", "hp", "tint.r + tint.a", 2),
        ("size = 2", "hp", "length(size)", 12**0.5),
        ("turn = [0, 90, 0]", "hp", "turn.y + turn.w", 2**0.5),
        ("old = 9007199254740993", "seed", "old", 9007199254740993),
    ],
)
def test_step_reads_a_short_form_as_a_save_holds_it(game, scene, migrated, read, given, field, value, expected):
    game(setting(field, value) + removing("old"), code=LIFE)
    found = read(migrated(scene("a.toml", f"a.Life = {{ {given} }}", OLD)), f"a.Life.{field}")
    assert found == (expected if field == "seed" else pytest.approx(expected))


def test_path_that_an_override_takes_from_its_prefab_names_the_same_file(game, scene, write, migrated, read):
    game(setting("icon", "old if hp > 1 else ''") + removing("old"), code=LIFE)
    write("orcs/face.txt", "")
    scene("orcs/orc.toml", "orc.Life = { old = 'face.txt', hp = 0 }", OLD)
    app = migrated(scene("a.toml", 'a = { prefab = "orcs/orc.toml", Life.hp = 5 }', OLD))
    assert read(app, "a.Life.icon") == "project:orcs/face.txt"


def test_new_unit_of_position_keeps_the_rotation_that_look_at_gave(game, scene, play, migrated):
    scene("eye.toml", "eye.Transform = { position = [0, 400, 900], look_at = [100, 0, 0] }", OLD)
    path = scene("a.toml", 'a.prefab = "eye.toml"\nb = { prefab = "eye.toml", Transform.position = [0, 0, 50] }', OLD)
    world = play(path).world
    before = [world.entity(name)[Transform].rotation for name in "ab"]
    game(setting("position", "position / 100", "Transform"))
    world = migrated(path).world
    assert world.entity("a")[Transform].position == pytest.approx([0, 4, 9])
    assert np.array([world.entity(name)[Transform].rotation for name in "ab"]) == pytest.approx(np.array(before))


@pytest.mark.parametrize(("default", "mentioned"), [(5, True), (0, False)])
def test_resource_that_no_file_mentions_gets_the_steps_default(game, scene, cli, play, read, default, mentioned):
    game(setting("total", "total * 10", "Score", default=default))
    path = scene("a.toml", "a = {}\nb = {}", OLD)
    assert (read(play(path), "Score.total"), cli("migrate").status) == (default * 10, 0)
    assert (read(play(path), "Score.total"), "Score" in path.read_text()) == (default * 10, mentioned)


ADD = """
def add(scene):
    for entity in scene["entities"].values():
        if "Life" in entity:
            entity["Life"]["hp"] = entity["Life"].pop("a"{0}) + entity["Life"].pop("b"{0})
"""


@pytest.mark.parametrize("otherwise", ["", ", 0"])
def test_called_function_gives_an_override_what_it_gives_the_whole_entity(game, scene, migrated, read, otherwise):
    game(step("call", run="logic:add"), code=LIFE + ADD.format(otherwise))
    scene("orc.toml", "orc.Life = { a = 1, b = 20 }", OLD)
    entities = 'a = { prefab = "orc.toml", Life.a = 3 }\nb = { prefab = "orc.toml", Life.armour = 9 }'
    app = migrated(scene("a.toml", entities, OLD))
    assert [read(app, key) for key in ("a.Life.hp", "b.Life.hp", "b.Life.armour")] == [23, 21, 9]


@pytest.mark.parametrize("steps", [MERGE, step("call", run="logic:add")])
def test_override_that_needs_a_value_which_its_migrated_prefab_has_lost_is_refused(game, scene, steps):
    game(steps, code=LIFE + ADD.format(", 0"))
    scene("orc.toml", "orc.Life.hp = 21", "version = 1")
    fault = error(scene("a.toml", 'a = { prefab = "orc.toml", Life.a = 3 }', OLD))
    assert (fault.location.line, fault.message.split(": ")[1]) == (
        4,
        "it needs the old `Life.b`, which is not given here, and `orc.toml` has already been migrated; give it",
    )


def test_rename_onto_a_field_that_the_prefab_gives_is_refused(game, scene):
    game(step("rename_field", component="Life", to="hp", **{"from": "old"}), code=LIFE)
    scene("orc.toml", "orc.Life.hp = 21", OLD)
    assert "also given" in error(scene("a.toml", 'a = { prefab = "orc.toml", Life.old = 3 }', OLD)).message


RUN = {
    "tick": 7,
    "events": [
        {"Hit": {"points": 3, "junk": 1}, "age": 2},
        {"Gone": {"x": 1}, "age": 1},
        {"Other": {"points": 4}, "age": 0},
        {"Hit": {"points": 5, "junk": 2}, "age": 0},
    ],
    "unseen": [{"component": "Gone", "system": "a"}, {"component": "Hit", "system": "b"}],
}


@pytest.mark.parametrize("suffix", ["toml", "yaml", "cscene"])
def test_steps_reach_a_saves_unread_events_and_unseen_changes(game, tmp_path, suffix):
    renames = step("rename_component", to="Scored", **{"from": "Hit"})
    renames += step("rename_field", component="Scored", to="worth", **{"from": "points"})
    removals = step("remove_component", component="Gone") + removing("junk", "Scored")
    game(renames + setting("worth", "worth * 10", "Scored") + removals)
    data = {"kind": "scene", "format": 1, "version": 0, "snapshot": True, "run": RUN}
    if (path := tmp_path / f"save.{suffix}").suffix == ".cscene":
        path.write_bytes(encode(data, columnar({})))
    else:
        write_manifest(path, data)
    workspace = compile_project(
        tmp_path / "cinder.toml", engine=ENGINE, folder=tmp_path, loader=(loader := Loader(Report()))
    )
    document, migrator = loader.read(path), workspace.library.reading(loader).migrator
    expected = {
        "tick": 7,
        "events": [{"Scored": {"worth": 30}, "age": 2}, RUN["events"][2], {"Scored": {"worth": 50}, "age": 0}],
        "unseen": [{"component": "Scored", "system": "b"}],
    }
    assert migrator.upgraded(document).data["run"] == expected
    path.write_bytes(rewrite_of(document, document, migrator).new)
    assert read_document(path, Report()).data == data | {"version": 1, "run": expected}


def test_manuals_recipes_give_the_file_that_it_shows(write, cli):
    write_examples(page := ROOT / "docs" / "migrations.md", write)
    assert cli("migrate").status == 0
    assert [Path("level.toml").read_text()] == [text for *head, text in fences(page) if head == ["toml", ""]]
    assert tomllib.loads(Path("level.toml").read_text())["entities"]["troll"] == {
        "Health": {"flesh": 37 * 0.75, "armour": 37 * 0.25},
        "Walker": {"speed": (150 + 50) / 100, "mood": "angry"},
    }


def test_old_binary_save_is_migrated_in_columns(game, scene, play, read, monkeypatch):
    game(code="class Life(Component):\n    old = fields.Float()")
    play(scene("a.toml", "a = { repeat = 50, Life.old = 'i / 10', Mover.resting = 'i == 7' }", OLD)).save("a.cscene")
    game(SPLIT + setting("gait", "'walk' if resting else 'run'", "Mover"), code=LIFE)
    monkeypatch.setattr(Columnar, "tables", lambda self: pytest.fail("the save was taken entity by entity"))
    app = play("a.cscene")
    assert [read(app, f"a[{number}].Life.armour") for number in range(50)] == pytest.approx(np.arange(50) / 40)
    assert [read(app, f"a[{number}].Mover.gait") for number in (6, 7)] == ["run", "walk"]


def test_scene_overrides_the_entry_that_a_step_gives_its_base(game, scene, migrated, read):
    game(setting("gait", "'run' if gait else 'walk'", "Mover"))
    scene("base.toml", "a = { repeat = 3, Mover.gait = 'i == 1' }\nb = { repeat = 3, Mover.gait = 'i == 1' }", OLD)
    app = migrated(scene("a.toml", "a.Mover.gait = false\nb.Mover = false", f'{OLD}\nextends = "base.toml"'))
    assert read(app, "a[1].Mover.gait") == "walk"
    assert app.world.registry.get("Mover") not in app.world.entity("b[1]")


def test_migrating_a_save_reads_no_prefab_outside_the_game(write):
    write("game/cinder.toml", 'kind = "project"\nmigrations = "steps"')
    write(
        "game/steps/1.toml", f'kind = "migration"\nversion = 1\nsteps = [{setting("scale", "scale * 2", "Transform")}]'
    )
    secret = write("private/secret.toml", "password = hunter2")
    entry = f"entities.a = {{ prefab = '{secret}', Transform.scale = 1 }}"
    found = diagnostics(write("game/save.toml", f'kind = "scene"\nversion = 0\nsnapshot = true\n{entry}'))
    assert "outside the game" in found[-1].message and "hunter2" not in "".join(map(str, found))


@pytest.mark.parametrize(("suffix", "points"), [("toml", 3), ("yaml", 3), ("cscene", np.arange(6))])
def test_unread_event_in_a_real_save_arrives_migrated(game, scene, play, migrated, suffix, points):
    event = "from cinder import Event\nclass {}(Event):\n    {} = fields.Int()\n    by = fields.Entity()"
    game(code=event.format("Hit", "points"))
    app = play(scene("a.toml", "a = {}", OLD))
    app.events.send(app.world.registry.get("Hit")(points=points, by=app.world.entity("a")))
    app.save(save := f"save.{suffix}")
    renames = step("rename_component", to="Scored", **{"from": "Hit"})
    game(
        renames + setting("worth", "points * 10", "Scored") + removing("points", "Scored"),
        code=event.format("Scored", "worth"),
    )
    migrated(save).save("again.toml")
    (unread,) = tomllib.loads(Path("again.toml").read_text())["run"]["events"]
    assert unread["Scored"] == {"worth": np.multiply(points, 10).tolist(), "by": {"entity": "a"}}
