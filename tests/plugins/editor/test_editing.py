"""The editor without its panels: what each edit does to the world and to the file."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from cinder import Material, Mesh, PointLight, Transform
from cinder.core import math3d
from cinder.ecs import fields
from cinder.plugins.editor.data import Refusal
from cinder.plugins.editor.session import Editor
from cinder.plugins.editor.spelling import angles_of
from tests.plugins.editor.editing import YARD, changed_lines, described, write_game


@pytest.fixture
def open_yard(write, start):
    def open_yard(suffix="toml", *, editing=True, scene=None, **options):
        path = scene or write_game(write, suffix)
        app = start(path, render=False, audio=False, **options)
        editor, text = Editor(app.simulation.subsystems), path.read_bytes().decode(errors="replace")
        if editing:
            editor.edit()

        def saved():
            editor.save()
            return changed_lines(text, path.read_bytes().decode())

        kinds = {name: app.world.registry.get(name) for name in ("Guard", "Score", "Falling")}
        found = {"id": lambda name: app.world.entity(name).id, "saved": saved}
        return SimpleNamespace(app=app, world=app.world, editor=editor, path=path, **kinds, **found)

    return open_yard


@pytest.mark.parametrize(
    ("name", "label", "value", "lines"),
    [
        ("watchman", "Guard.patience", 4, ["- Guard.patience = 2.5  # seconds", "+ Guard.patience = 4.0  # seconds"]),
        ("watchman", "Guard.tint", "#102030", ['- Guard.tint = "#ff8000"', '+ Guard.tint = "#102030"']),
        ("watchman", "Guard.notes", "parts/lamp.toml", ['+ Guard.notes = "parts/lamp.toml"']),
        ("watchman", "Guard.moods", [0, 0.1], ["+ Guard.moods = [0, 0.1]"]),
        ("fence", "Transform.rotation", [120, 0, 0.5], ["+ Transform.rotation = [120, 0, 0.5]"]),
        ("fence", "Transform.scale", [2, 2, 2], ["+ Transform.scale = 2"]),
        ("lamps[1]", "Guard.lives", 9, ['+ [entities."lamps[1]"]', "+ Guard.lives = 9", "+ "]),
        ("lamps[0]/bulb", "Guard.awake", True, ['+ [entities."lamps[0]/bulb"]', "+ Guard.awake = true", "+ "]),
        ("arm/tip", "Transform.scale", 3, ['+ [entities."arm/tip"]', "+ Transform.scale = 3", "+ "]),
        ("ground", "Guard.gait", "run", ["+ ", "+ [entities.ground]", '+ Guard.gait = "run"']),
    ],
)
def test_save_writes_only_the_changed_value(open_yard, name, label, value, lines):
    yard = open_yard()
    kind, field = label.split(".")
    yard.editor.set(yard.id(name), yard.world.registry.get(kind), field, value)
    assert sorted(yard.saved()) == sorted(lines)


def test_save_keeps_the_bom_and_the_line_ends(open_yard, write):
    path = write_game(write)
    path.write_bytes(before := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    yard = open_yard(scene=path)
    yard.editor.set(0, yard.Score, "total", 11)
    yard.editor.add_entity("é", {"Transform": {}})
    yard.editor.save()
    assert path.read_bytes() == before.replace(b"10", b"11") + '\r\n[entities."é"]\r\nTransform = {}\r\n'.encode()


def test_expression_in_another_item_and_look_at_outlive_a_move(open_yard, write):
    write_game(write)
    text = 'kind = "scene"\nentities.a.Transform = { position = ["1 + 2", 0, 0], look_at = [0, 0, 0] }\n'
    yard = open_yard(scene=write("a.toml", text))
    yard.editor.set(yard.id("a"), Transform, "position", [3, 3, 0])
    assert yard.saved()[1] == '+ entities.a.Transform = { position = ["1 + 2", 3, 0], look_at = [0, 0, 0] }'
    assert angles_of(yard.world.entity("a")[Transform].rotation) == pytest.approx([-45, 90, 0], abs=1e-3)
    yard.editor.set(yard.id("a"), Transform, "rotation", [0, 10, 0])
    assert yard.saved()[1].endswith("3, 0], rotation = [0, 10, 0] }")


def test_what_the_simulation_moved_is_not_an_edit(open_yard):
    yard = open_yard(editing=False)
    yard.app.run(3)
    transform = yard.world.entity("watchman")[Transform]
    yard.editor.set(yard.id("watchman"), Transform, "position", transform.position + np.array([1, 0, 0]))
    assert transform.position.tolist() == [2, 2, 0]
    assert yard.saved() == ["- Transform.position = [1.0, 5.0, 0.0]", "+ Transform.position = [2.0, 5.0, 0.0]"]
    yard.editor.undo()
    assert transform.position.tolist() == [1, 2, 0]


def test_a_drag_is_one_step(open_yard):
    yard = open_yard()
    for patience in (3, 4, 5):
        yard.editor.preview(yard.id("watchman"), yard.Guard, "patience", patience)
    yard.editor.undo()
    assert (yard.world.entity("watchman")[yard.Guard].patience, yard.editor.is_dirty) == (2.5, False)


def test_stop_restores_the_edited_scene_and_play_is_a_fresh_run_of_it(open_yard, start):
    yard = open_yard(editing=False)
    yard.app.run(2)
    yard.editor.edit()
    yard.editor.set(yard.id("watchman"), Transform, "position", [1, 50, 0])
    yard.editor.selected, edited = yard.id("watchman"), described(yard.world)
    yard.app.run(2)
    assert "visitor" not in edited
    assert (described(yard.world), yard.app.ticks) == (edited, 0)
    yard.editor.save()
    yard.editor.play()
    fresh = start(yard.path, render=False, audio=False)
    yard.app.run(5), fresh.run(5)
    assert (yard.app.stats()["state_hash"], yard.app.ticks) == (fresh.stats()["state_hash"], 5)
    assert yard.app.game.first.alive
    yard.editor.edit()
    assert (described(yard.world), yard.editor.selected) == (edited, yard.id("watchman"))


def test_step_runs_one_tick_and_pauses(open_yard):
    yard = open_yard()
    yard.editor.step()
    yard.app.run(4)
    assert (yard.app.ticks, yard.world.entity("watchman")[Transform].position[1]) == (1, 4)


def test_edits_are_put_back_when_the_game_loads_the_scene_again(open_yard):
    yard = open_yard(editing=False)
    yard.editor.set(yard.id("watchman"), yard.Guard, "lives", 7)
    yard.app.scenes.load("parts/lamp.toml")
    yard.app.run(1)
    assert "has left yard.toml" in yard.editor.why_unsaved(yard.id("pole"))
    with pytest.raises(Refusal, match="Save or revert"):
        yard.editor.edit(yard.editor.other_scene)
    yard.app.scenes.load("yard.toml")
    yard.app.run(1)
    assert yard.world.entity("watchman")[yard.Guard].lives == 7


def test_entity_that_the_game_spawned_can_be_tried_out_but_is_never_saved(open_yard):
    yard = open_yard(editing=False)
    yard.editor.set(yard.id("visitor"), Transform, "scale", 2)
    assert (yard.world.entity("visitor")[Transform].scale[0], yard.saved()) == (2, [])
    with pytest.raises(Refusal, match="The game spawned this entity"):
        yard.editor.delete(yard.id("visitor"))
    yard.editor.undo()
    assert yard.world.entity("visitor")[Transform].scale[0] == 1


def test_file_that_changed_on_disk_is_not_overwritten_and_no_edit_is_lost(open_yard):
    yard = open_yard()
    yard.editor.set(yard.id("watchman"), yard.Guard, "lives", 7)
    status = yard.path.stat()
    yard.path.write_text(theirs := YARD["toml"].replace("fov = 50", "fov = 70"))
    os.utime(yard.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(Refusal, match="changed on disk"):
        yard.editor.save()
    assert (yard.path.read_text(), yard.world.entity("watchman")[yard.Guard].lives) == (theirs, 7)
    yard.editor.save_copy()
    assert changed_lines(YARD["toml"], yard.path.with_stem("yard_edited").read_text()) == ["+ Guard.lives = 7"]
    yard.editor.merge()
    assert yard.saved() == ["- Camera.fov = 50", "+ Camera.fov = 70", "+ Guard.lives = 7"]
    yard.editor.undo()
    yard.editor.save()
    assert yard.path.read_text() == theirs


def test_revert_can_be_undone(open_yard):
    yard = open_yard()
    yard.editor.delete(yard.id("fence"))
    yard.editor.revert()
    assert ("posts[2]" in described(yard.world), yard.editor.is_dirty) == (True, False)
    yard.editor.undo()
    assert "posts[2]" not in described(yard.world)


def test_delete_takes_descendants_entries_and_clears_references(open_yard):
    yard = open_yard()
    yard.editor.delete(yard.id("fence"))
    yard.editor.save()
    text = yard.path.read_text()
    assert not any(word in text for word in ("fence", "posts", "\n\n\n"))
    assert text.count('target = ""') == 2


def test_copy_of_one_repeat_is_an_instance_in_the_same_place(open_yard):
    yard = open_yard()
    yard.editor.duplicate(yard.id("lamps[1]"))
    assert [line[2:] for line in yard.saved() if line[2:]] == [
        *("[entities.lamps_2]", 'prefab = "parts/lamp.toml"', "Transform.position = [5, 0, 0]"),
        *('[entities."lamps_2/bulb"]', 'Guard.target = "fence"'),
    ]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda y: y.editor.set(y.id("watchman"), y.Guard, "patience", 61), "at most 60"),
        (lambda y: y.editor.set(y.id("watchman"), y.Guard, "target", y.id("fence")), "read-only"),
        (lambda y: y.editor.set(y.id("watchman"), y.Guard, "notes", "yard.tom"), "did you mean `yard.toml`"),
        (lambda y: y.editor.set(y.id("camera"), Transform, "position", [0, 0, 0]), "gives no direction"),
        (lambda y: y.editor.duplicate(y.id("arm/tip")), "node of a model"),
    ],
)
def test_refused_edit_changes_nothing(open_yard, edit, words):
    yard = open_yard()
    before = described(yard.world)
    with pytest.raises(Refusal, match=words):
        edit(yard)
    assert (described(yard.world), yard.editor.is_dirty, len(yard.editor.history.done)) == (before, False, 0)


def test_scene_that_awaits_migration_is_not_changed(open_yard, write):
    path = write_game(write, project='migrations = "steps"')
    step = '{ op = "rename_field", component = "Guard", from = "hp", to = "lives" }'
    write("steps/1.toml", f'kind = "migration"\nversion = 1\nsteps = [{step}]')
    yard = open_yard(scene=path)
    with pytest.raises(Refusal, match="cinder migrate"):
        yard.editor.set(yard.id("watchman"), yard.Guard, "lives", 1)


def test_binary_scene_and_recorded_run_are_refused(open_yard, tmp_path):
    yard = open_yard(editing=False, record=tmp_path / "run.replay")
    with pytest.raises(Refusal, match="recorded"):
        yard.editor.edit()
    yard.world.despawn(yard.world.entity("visitor"))
    yard.app.save("yard.cscene")
    with pytest.raises(Refusal, match=r"--save yard\.toml"):
        open_yard(scene=tmp_path / "yard.cscene")


@given(st.tuples(*[st.sampled_from([-90, 90, 180]) | st.floats(-180, 180)] * 3))
def test_angles_give_back_the_rotation(angles):
    rotation = math3d.quat_from_euler(angles).astype(np.float32)
    again = math3d.quat_from_euler(angles_of(rotation))
    assert math3d.quat_to_matrix(again) == pytest.approx(math3d.quat_to_matrix(rotation), abs=1e-4)


def random_value(field, random):
    if field is Mesh._fields["source"]:
        return random.choice(["", "arm.gltf"])
    if isinstance(field, fields.Enum | fields.Asset):
        return random.choice(getattr(field, "choices", ["", "parts/lamp.toml"]))
    if isinstance(field, fields.String | fields.Bool):
        return random.choice(["", "é # \"'\n", "1 + 1"] if isinstance(field, fields.String) else [False, True])
    if isinstance(field, fields.Int):
        return random.randrange(9)
    numbers = [random.choice([1, 0.5, random.uniform(0.1, 1)]) for _ in range(max(field.shape, default=1))]
    return numbers if field.shape else numbers[0]


def random_edit(yard, random):
    """Checks its effect on the world as it goes."""
    editor, before = yard.editor, described(yard.world)
    name = random.choice(sorted(before)[1:])
    entity, kind = yard.world.entity(name), random.choice([Transform, yard.Guard, PointLight, Mesh, yard.Falling])
    match random.choice(["component"] * 4 + ["duplicate", "duplicate", "delete", "add", "undo", "save"]):
        case "component" if kind not in entity:
            editor.add_component(entity.id, kind)
            assert kind in entity
        case "component" if not kind._fields or random.random() < 0.25:
            editor.remove_component(entity.id, kind)
            assert kind not in entity
        case "component":
            field = random.choice([each for each in kind._fields.values() if not isinstance(each, fields.Entity)])
            editor.set(entity.id, kind, field.name, value := random_value(field, random))
            if field.computable and not isinstance(field, fields.Quat):
                assert described(yard.world)[name][f"{kind.__name__}.{field.name}"] == field.coerce(value).tolist()
        case "duplicate" if "ModelNode" not in str(yard.world.place_of(entity.id)[0].stores):
            editor.duplicate(entity.id)
            copy = yard.world.entity(editor.selected)
            assert copy.name not in before
            assert copy.parent == entity.parent
            assert shape_of(copy, described(yard.world)) == shape_of(entity, before)
        case "delete":
            editor.delete(entity.id)
            assert not entity.alive
        case "add":
            editor.add_entity(random.choice(["a", "null", "a b"]), {"Material": {}}, random.choice([0, entity.id]))
            assert Material in yard.world.entity(editor.selected)
        case "undo":
            editor.undo()
        case "save":
            editor.save()


def test_taking_a_component_from_a_bases_entity_leaves_nothing_in_its_place(open_yard):
    yard = open_yard()
    for name in ("arm/root", "beacon/bulb"):
        yard.editor.remove_component(yard.id(name), Transform)
    assert {key.partition(".")[0] for key in described(yard.world)["beacon/bulb"]} == {"PointLight", "parent"}


def shape_of(entity, world):
    """A tree's values, without names. A whole `repeat` that is copied draws its random positions anew."""
    skipped = (
        "parent",
        "Guard.target",
        *["Transform.position"] * (entity.name.endswith("]") and "posts" in entity.name),
    )
    own = sorted((key, str(value)) for key, value in world[entity.name].items() if key not in skipped)
    return [pair for pair in own if pair[0] != "Transform.position" or "posts" not in entity.name], sorted(
        shape_of(child, world) for child in entity.children
    )


@pytest.mark.parametrize("suffix", ["toml", "yaml"])
@pytest.mark.parametrize("examples", [6, pytest.param(300, marks=pytest.mark.slow)])
def test_random_edits_load_as_edited_and_undo_to_the_original(open_yard, suffix, examples):
    yard, other = open_yard(suffix), open_yard(suffix, editing=False)
    original = described(yard.world)

    @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.randoms(use_true_random=True))
    def check(random):
        yard.path.write_text(YARD[suffix])
        yard.editor.revert()
        yard.editor.history.done.clear()
        for _ in range(10):
            if len(yard.world):
                random_edit(yard, random)
        yard.editor.save()
        other.app.scenes.load(yard.path.name)
        assert described(other.world) == described(yard.world)
        assert all(f"# {words}" in yard.path.read_text() for words in ("sees it all", "He never", "seconds"))
        while yard.editor.history.done:
            yard.editor.undo()
        assert described(yard.world) == original
        yard.editor.save()
        other.app.scenes.load(yard.path.name)
        assert described(other.world) == original

    check()
