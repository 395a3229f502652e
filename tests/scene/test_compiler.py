import numpy as np
import pytest

from cinder import Camera, Material, Model, Transform, WorldTransform
from tests import gltf_builder
from tests.support import diagnostics, faults, run


@pytest.fixture
def load(write, start):
    def load(entities, **options):
        return start(write("scene.toml", f'kind = "scene"\n[entities]\n{entities}'), render=False, **options)

    return load


def test_repeat_evaluates_expressions_for_each_index(load):
    world = load("""
        [entities.field]
        repeat = 10000
        Transform = { position = "vec3(i % 100, 0, i // 100)", scale = "1 + i / count", rotation = [0, "i * 90", 0] }
        Material = { base_color = "vec3(i % 2)", unlit = "i > 5" }
    """).world
    one = world.entity("field[201]")
    assert (len(world), one.name, one[Material].unlit) == (10000, "field[201]", True)
    assert one[Transform].position.tolist() == [1, 0, 2]
    assert one[Transform].scale == pytest.approx([1.0201] * 3)
    assert np.abs(one[Transform].rotation) == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5])


def test_entry_named_as_one_repeat_overrides_or_removes_it(load):
    world = load("""
        "a[1]".Transform.scale = 5
        a = { repeat = 3, Transform.position = "vec3(i, 0, 0)" }
        "a[2]".removed = true
    """).world
    one = world.entity("a[1]")[Transform]
    assert (len(world), one.position[0], one.scale[0], world.entity("a[0]")[Transform].scale[0]) == (2, 1, 5, 1)


def test_three_repeats_of_a_number_are_not_taken_for_one_vector(load):
    world = load('a = { repeat = 3, Transform.scale = "i + 1" }').world
    assert world.entity("a[2]")[Transform].scale.tolist() == [3, 3, 3]


def test_look_at_points_minus_z_at_the_target(load):
    matrix = (
        load("a.Transform = { position = [0, 3, 4], look_at = [0, 0, 0] }").world.entity("a")[WorldTransform].matrix
    )
    assert -matrix[:3, 2] == pytest.approx([0, -0.6, -0.8])
    assert matrix[:3, 0] == pytest.approx([1, 0, 0])


def test_parents_can_come_later_and_repeats_pair_off(load):
    world = load("""
        bulbs = { repeat = 3, parent = "posts", Transform.position = [0, 2, 0], Material.camera = "eye" }
        posts = { repeat = 3, parent = "street", Transform.position = "vec3(i, 0, 0)" }
        street.Transform.position = [0, 0, 5]
        eye.Camera = {}
    """).world
    assert world.entity("bulbs[2]")[WorldTransform].position.tolist() == [2, 2, 5]
    assert world.entity("bulbs[1]")[Material].camera == world.single(Camera)


def test_yaml_and_whole_numbers_give_the_same_world(load, write, start):
    clean = load('a = { repeat = 2, Camera = { fov = 50.0, order = 1 }, Material.base_color = "#ff8000" }')
    text = "kind: scene\r\nentities:\r\n"
    text += "  a: {repeat: 2.0, Camera: {fov: 50, order: 1.0}, Material: {base_color: '#FF8000'}}"
    other = start(write("b.yaml", ("\ufeff" + text).encode()), render=False)
    assert other.stats()["state_hash"] == clean.stats()["state_hash"]


def test_model_nodes_are_named_entities_that_a_scene_can_override_and_hang_things_on(load, tmp_path):
    gltf_builder.tentacle(tmp_path / "arm.gltf")
    app = load("""
        sword = { parent = "arm/tip", Transform.position = [0, 1, 0] }
        arm = { Transform.position = [5, 0, 0], Model.source = "arm.gltf" }
        "arm/middle".Transform.rotation = [0, 0, -90]
    """)
    world = app.world
    assert world.entity("sword")[WorldTransform].position == pytest.approx([6.7, 0.7, 0], abs=1e-6)
    assert world.entity("arm")[Model].source == "project:arm.gltf"
    world.remove(world.entity("arm"), Model)
    assert len(run(app).world) == 1


def test_missing_model_in_play_is_logged_once(load):
    app = load("")
    for _ in range(2):
        app.world.spawn(Model(source="nowhere.glb"))
        app.run_frame()
    assert sum("nowhere.glb" in record.message for record in app.log.records) == 1


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("a.Transfrom = {}", "E301", "did you mean `Transform`"),
        ("a.position = [0, 0, 0]", "E101", "`Transform.position`"),
        ("a.Transform.position = [1, 2]", "E103", "3 numbers"),
        ("a.Transform.position = [1, true, 2]", "E103", "3 numbers"),
        ("a.Transform.position = [1, inf, 2]", "E104", "finite"),
        ('a.Transform.position = "vec2(1)"', "E103", "gives a vec2"),
        ('a.Transform.position = "vec3(1 / i)"', "E104", "finite"),
        ('a.Transform.position = "vec3(j)"', "E204", "unknown name `j`"),
        ("a.Transform = { rotation = [0, 0, 0], look_at = [1, 0, 0] }", "E106", "not both"),
        ("a.Transform.look_at = [0, 0, 0]", "E104", "own position"),
        ("a.Camera.fov = [1, 2]", "E103", "a number"),
        ('a.Camera.fov = "0,5"', "E103", "with a point"),
        ("a.Camera = true", "E103", "table of fields"),
        ("a.Material.roughness = 2", "E104", "at most 1"),
        ('a.Material.base_color = "#ff"', "E103", "#rrggbb"),
        ('a.Mesh.shape = "cub"', "E105", "did you mean `cube`"),
        ('a.Model.source = "hero.glb"', "E201", "hero.glb"),
        ('a.Model.source = "scene.toml"', "E205", "scene.toml"),
        ("a.WorldTransform = {}", "E106", "derived"),
        ('room = {}\na.parent = "rooom"', "E202", "did you mean `room`"),
        ('b.repeat = 2\na.parent = "b[2]"', "E202", "2 repeats"),
        ('b.repeat = 2\na.parent = "b"', "E106", "2 entities"),
        ('a.parent = "a"', "E203", "a -> a"),
        ("a.repeat = 10000001", "E004", "10,000,000"),
        ("a.repeat = -1", "E104", "at least 0"),
        ('a.repeat = 2\n"a[1]".repeat = 2', "E106", "another entry"),
    ],
)
def test_faulty_entity_has_its_code_line_and_words(write, line, code, words):
    write("scene.toml", f'kind = "scene"\n[entities]\n{line}')
    (fault,) = diagnostics()
    assert (str(fault.code), fault.location.line) == (code, 3 + line.count("\n"))
    assert words in fault.message + fault.hint


def test_every_fault_is_reported_in_one_run(write):
    write(
        "scene.toml",
        """
        kind = "scene"
        colour = 1
        [entities]
        a = { parent = "b", Mesh.shape = "ball" }
        b = { parent = "a" }
        c = { repeat = "many", Camera.fov = 0 }
        """,
    )
    assert [fault.partition(":")[2] for fault in faults()] == ["2 E101", "4 E105", "5 E203", "6 E103", "6 E104"]
