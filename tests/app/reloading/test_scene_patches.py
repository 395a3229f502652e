import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Mesh, Model, PointLight, Transform
from cinder.manifest.document import Document
from tests.plugins.animation.puppet import write_puppet

LOGIC = """
class Follow(Component):
    target = fields.Entity()
    speed = fields.Float(1.0)
class Score(Resource):
    points = fields.Int()
    lives = fields.Int(3)
"""
CRATE = """kind = "scene"
entities.crate = { Transform.scale = 1, Follow = { target = "lid", speed = 2 } }
entities.lid = { parent = "crate", Transform.position = [0, 1, 0] }"""


def of(app, name, kind="Transform"):
    return app.world.entity(name)[app.world.registry.get(kind)]


def test_only_what_changed_in_the_file_is_written(game, edit):
    app = game("a = { Transform = { position = [1, 0, 0], scale = 1 } }\nb.Transform = {}")
    a, shot = app.world.entity("a"), app.world.spawn(Transform(position=(7, 7, 7)))
    a[Transform].position = (5, 5, 5)
    edit(app, "scene.toml", "scale = 1", "scale = 2")
    assert a[Transform].position.tolist() == [5, 5, 5] and a[Transform].scale.tolist() == [2, 2, 2] and shot.alive


def test_entities_and_components_come_and_go(game, edit):
    app = game("a = { Transform = {}, Mesh = {} }\nb.Transform = {}")
    a, b = app.world.entity("a"), app.world.entity("b")
    edit(app, "scene.toml", "Mesh = {} }\nb.Transform = {}", 'PointLight.range = 3, parent = "c" }\nc.Transform = {}')
    assert not b.alive and Mesh not in a and a[PointLight].range == 3 and a.parent.name == "c"


def test_entity_that_the_game_despawned_stays_away_with_what_is_added_under_it(game, edit):
    app = game("coin.Transform.scale = 1")
    app.world.despawn(app.world.entity("coin"))
    edit(app, "scene.toml", "scale = 1", 'scale = 2\nglint.parent = "coin"')
    assert len(app.world) == 0


def test_added_scene_stays_under_its_parent_and_only_the_files_references_move(game, edit, write):
    app = game("first.Transform = {}\nsecond.Transform = {}", LOGIC)
    write("room.toml", 'kind = "scene"\n[entities]\na.Follow.target = "b"\nb.Follow = {}\nc.Follow = {}')
    first, second = app.world.entity("first"), app.world.entity("second")
    rooms = [app.scenes.add("room.toml", name=name, parent=first) for name in ("one", "two")]
    of(app, "one/c", "Follow").target = second
    edit(app, "room.toml", 'a.Follow.target = "b"', 'new.Follow = {}\na.Follow.target = "new"')
    assert [room.parent for room in rooms] == [first, first] and of(app, "one/c", "Follow").target == second
    assert [of(app, f"{name}/a", "Follow").target.name for name in ("one", "two")] == ["one/new", "two/new"]
    assert {child.name for child in rooms[0].children} == {"one/a", "one/b", "one/c", "one/new"}


def test_repeat_grows_and_shrinks_and_keeps_the_rest(game, edit):
    app = game('row = { repeat = 3, Transform.position = "vec3(i, 0, 0)" }')
    second = app.world.entity("row[1]")
    edit(app, "scene.toml", "repeat = 3", "repeat = 5")
    assert app.world.entity("row[1]") == second and of(app, "row[4]").position[0] == 4
    assert len(edit(app, "scene.toml", "repeat = 5", "repeat = 2").world) == 2 and second.alive


def test_prefab_reaches_its_instances_but_not_what_they_override(game, edit, write):
    write("crate.toml", CRATE)
    app = game('a.prefab = "crate.toml"\nb = { prefab = "crate.toml", Transform.scale = 5 }', LOGIC)
    app.world.spawn(prefab="crate.toml", name="c")
    app.world.spawn(Transform(scale=7), prefab="crate.toml", name="d", parent=app.world.entity("a"))
    edit(
        app, "crate.toml", 'scale = 1, Follow = { target = "lid", speed = 2 } }', 'scale = 3, Follow.target = "knob" }'
    )
    edit(app, "crate.toml", "entities.lid", 'entities.knob.parent = "lid"\nentities.lid')
    assert [of(app, name).scale[0] for name in "abcd"] == [3, 5, 3, 7] and app.world.entity("d").parent.name == "a"
    assert [of(app, name, "Follow").target.name for name in "abcd"] == [f"{name}/knob" for name in "abcd"]
    assert {of(app, name, "Follow").speed for name in "abcd"} == {1}


def test_resource_takes_the_changed_field_only(game, edit):
    app = game("[resources]\nScore = { points = 0, lives = 5 }", LOGIC)
    score = app.world.resource(app.world.registry.get("Score"))
    score.points = 40
    edit(app, "scene.toml", ", lives = 5", "")
    assert (score.points, score.lives) == (40, 3)


def test_node_returns_to_its_model_when_the_override_goes(game, edit, tmp_path):
    write_puppet(tmp_path / "puppet.gltf")
    override = '"it/hand" = { Transform.scale = 4, PointLight = {}, parent = "it" }'
    app = game('it = { Transform = {}, Model.source = "puppet.gltf" }\n#')
    hand, parent = app.world.entity("it/hand"), app.world.entity("it/hand").parent
    edit(app, "scene.toml", "#", override)
    assert hand[Transform].scale[0] == 4 and PointLight in hand and hand.parent.name == "it" != parent.name
    edit(app, "scene.toml", override, "")
    assert hand[Transform].scale[0] == 1 and PointLight not in hand and hand.parent == parent


def test_swapped_model_gets_the_scenes_overrides_and_what_hung_from_it(game, edit, tmp_path):
    for name in ("puppet.gltf", "twin.gltf"):
        write_puppet(tmp_path / name)
    app = game('it.Model.source = "puppet.gltf"\n"it/hand".Transform.scale = 4\nsword.parent = "it/hand"')
    edit(app, "scene.toml", "puppet", "twin")
    assert app.world.entity("it")[Model].source == "project:twin.gltf" and of(app, "it/hand").scale[0] == 4
    assert app.world.entity("sword").parent.name == "it/hand"


def test_scene_that_was_switched_to_is_followed_and_the_old_one_is_not(game, edit, write):
    app = game("a.Transform.scale = 1")
    write("next.toml", 'kind = "scene"\nentities.a.Transform.scale = 2')
    app.scenes.switch("next.toml")
    assert of(edit(app, "scene.toml", "1", "9"), "a").scale[0] == 2
    assert of(edit(app, "next.toml", "2", "3"), "a").scale[0] == 3


def test_saving_over_the_save_that_was_loaded_does_not_turn_the_game_back(game, notice):
    app = game("a.Transform.scale = 1")
    app.scenes.save("save.toml")
    app.scenes.load("save.toml")
    of(app, "a").scale = 2
    app.scenes.save("save.toml")
    of(app, "a").scale = 3
    assert of(notice(app), "a").scale[0] == 3


def test_scene_is_mended_by_making_the_file_that_it_lacks(game, edit, write, notice, shown):
    write("parts/other.txt", "")
    app = edit(game("#", LOGIC), "scene.toml", "#", 'a.prefab = "parts/crate.toml"')
    assert "there is no file" in shown(app)
    write("parts/crate.toml", CRATE)
    assert of(notice(app), "a/lid").position[1] == 1 and not shown(app)


def test_material_that_is_faulty_when_first_named_is_taken_up_once_mended(game, edit, write, shown, capsys):
    write("look.toml", 'kind = "material"\nalpha = "nonsense"')
    app = edit(game("a.Mesh = {}\n#"), "scene.toml", "#", 'a.Material.source = "look.toml"')
    assert "look.toml:2" in shown(app) and capsys.readouterr().err.count("error[") == 1
    assert of(edit(app, "look.toml", "nonsense", "blend"), "a", "Material").source and not shown(app)


@st.composite
def scenes(draw):
    names = draw(st.permutations("abcde"))[: draw(st.integers(0, 5))]
    entities, singles = {}, []
    for name in names:
        entry = entities[name] = draw(st.sampled_from([{}, {"prefab": "crate.toml"}])).copy()
        if singles and draw(st.booleans()):
            entry["parent"] = draw(st.sampled_from(singles))
        if singles and draw(st.booleans()):
            entry["Follow"] = {"target": draw(st.sampled_from(singles))}
        if draw(st.booleans()):
            entry["Transform"] = draw(st.sampled_from([{}, {"scale": 2}, {"scale": 3}]))
        if repeat := draw(st.sampled_from([0, 0, 2, 3])):
            entry["repeat"] = repeat
        singles += [] if repeat else [name]
    return {"kind": "scene", "entities": entities}


def described(app):
    follow, found = app.world.registry.get("Follow"), {}
    for entity in map(app.world.entity, app.world.ids_with(())):
        target = entity[follow].target if follow in entity else None
        scale = np.array(entity[Transform].scale).tolist() if Transform in entity else None
        assert app.world.entity(entity.name) == entity
        found[entity.name] = (entity.parent and entity.parent.name, follow in entity, target and target.name, scale)
    return found


@pytest.fixture
def twins(game, write):
    write("crate.toml", CRATE)
    return game("", LOGIC), game("", LOGIC)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(scenes())
def test_patched_world_is_the_one_that_the_new_scene_would_give(twins, tmp_path, data):
    tables = [app.scenes.read_with(lambda r: r.scene(Document(tmp_path / "scene.toml", data)))[0] for app in twins]
    twins[0].scenes.patch(tables[0])
    twins[1].scenes.load_table(tables[1])
    assert described(twins[0]) == described(twins[1])


def test_robot_follows_its_file(game, edit, write):
    write(
        "post.urdf",
        '<robot><link name="world"><visual><geometry><sphere radius="1"/></geometry></visual></link></robot>',
    )
    app = edit(game('a.prefab = "post.urdf"'), "post.urdf", 'radius="1"', 'radius="2"')
    assert of(app, "a/world_visual").scale[0] == 4
