import numpy as np
import pytest

from cinder import Camera, EcsError, ManifestError, Material, Mesh, Model, Transform, WorldTransform
from tests import gltf_builder
from tests.support import diagnostics, faults, only_fault, run


@pytest.fixture(autouse=True)
def prefabs(game, scene):
    scene(
        "parts/wheel.toml",
        """
        spokes = { repeat = 4, parent = "hub", Transform.position = "vec3(0, i, 0)", Link.to = "hub" }
        hub = { Transform.scale = 2, Health.current = 5 }
        """,
    )
    scene(
        "cart.toml",
        """
        body = { Transform.position = [0, 1, 0], Health = { current = 7, maximum = 9 }, Mesh = {}, Link.to = "lid" }
        lid = { parent = "body", Transform.position = [0, 3, 0], Link.to = "wheels[1]/spokes[2]" }
        wheels = { parent = "body", prefab = "parts/wheel.toml", repeat = 2, Transform.position = "vec3(i, 0, 0)" }
        """,
    )


def test_overrides_go_field_by_field_and_add_and_remove_components(scene, play, read):
    app = play(scene("a.toml", 'a = { prefab = "cart.toml", Health.current = 1, Mesh = false, Material = {} }'))
    cart = app.world.entity("a")
    assert (read(app, "a.Health.current"), read(app, "a.Health.maximum")) == (1, 9)
    assert (Mesh in cart, Material in cart, len(app.world)) == (False, True, 12)
    assert cart.find("wheels[1]/spokes[3]")[WorldTransform].position.tolist() == [1, 7, 0]


def test_children_are_overridden_in_every_repeat_or_in_one(scene, play, read):
    entities = """
        "a[2]/wheels[0]".Health.current = 2
        a = { prefab = "cart.toml", repeat = 3 }
        "a/wheels[0]".Health = { current = "10 + i", maximum = 50 }
    """
    app = play(scene("a.toml", entities))
    assert [read(app, f"a[{i}]/wheels[0].Health.current") for i in range(3)] == [10, 11, 2]
    assert [read(app, f"a[2]/wheels[{i}].Health.maximum") for i in range(2)] == [50, 100]


def test_references_stay_inside_their_instance(scene, play, read):
    entities = """
        lid = {}
        a = { prefab = "cart.toml", repeat = 2 }
        b.prefab = "cart.toml"
        c = { prefab = "cart.toml", Link.to = "lid" }
        flags = { repeat = 2, parent = "a/lid" }
    """
    app = play(scene("a.toml", entities))
    assert [read(app, f"{name}.Link.to") for name in ("a[0]", "a[1]", "b", "c")] == [
        "a[0]/lid",
        "a[1]/lid",
        "b/lid",
        "lid",
    ]
    assert read(app, "a[1]/lid.Link.to") == "a[1]/wheels[1]/spokes[2]"
    assert read(app, "b/wheels[1]/spokes[0].Link.to") == "b/wheels[1]"
    assert app.world.entity("flags[1]").parent.name == "a[1]/lid"


def test_removed_child_takes_its_descendants_and_references_to_them_become_none(scene, play, read):
    app = play(scene("a.toml", 'a.prefab = "cart.toml"\n"a/wheels[1]".removed = true'))
    assert (len(app.world), read(app, "a/lid.Link.to")) == (7, None)


def test_a_variant_passes_its_children_on_under_their_own_names(scene, play, read):
    scene("red.toml", 'red = { prefab = "cart.toml", Health.maximum = 20 }\n"red/lid".Mover.max_speed = 3')
    app = play(scene("a.toml", 'a.prefab = "red.toml"\n"a/lid".Mover.gait = "run"'))
    assert [read(app, f"a{key}") for key in (".Health.maximum", "/lid.Mover.max_speed", "/lid.Mover.gait")] == [
        20,
        3,
        "run",
    ]


def test_look_at_follows_an_overridden_position_until_a_rotation_replaces_it(scene, play):
    scene("eye.toml", "eye.Transform = { position = [0, 0, 5], look_at = [0, 0, 0] }")
    entities = 'a = { prefab = "eye.toml", Transform.position = [5, 0, 0] }\n'
    world = play(scene("a.toml", entities + 'b = { prefab = "eye.toml", Transform.rotation = [0, 180, 0] }')).world
    assert world.entity("a")[WorldTransform].matrix[:3, 2] == pytest.approx([1, 0, 0], abs=1e-6)
    assert world.entity("b")[WorldTransform].matrix[:3, 2] == pytest.approx([0, 0, -1], abs=1e-6)


def test_paths_are_relative_to_the_prefab_and_its_models_nodes_can_be_overridden(scene, play, read, tmp_path):
    gltf_builder.tentacle(tmp_path / "parts" / "arm.gltf")
    entities = """
        arm = { Model.source = "arm.gltf", Link.to = "arm/tip" }
        "arm/middle".Transform.scale = 3
        sword.parent = "arm/tip"
    """
    scene("parts/arm.toml", entities)
    app = play(
        scene("a.toml", 'a = { prefab = "parts/arm.toml", repeat = 2 }\n"a[1]/middle".Transform.position = [9, 0, 0]')
    )
    assert [read(app, f"a[1]/middle.Transform.{name}") for name in ("position", "scale")] == [[9, 0, 0], [3, 3, 3]]
    assert read(app, "a[0]/middle.Transform.position") == pytest.approx([0, 0.7, 0])
    assert (app.world.entity("a[1]/sword").parent.name, read(app, "a[1].Link.to")) == ("a[1]/tip", "a[1]/tip")
    spawned = app.world.spawn(prefab="parts/arm.toml")
    assert spawned.find("sword").parent == spawned.find("tip")
    with pytest.raises(EcsError, match="cannot be overridden"):
        app.world.spawn(Model(source="other.gltf"), prefab="parts/arm.toml")


def test_cycle_is_shown_as_a_path(scene):
    scene("parts/wheel.toml", 'hub.prefab = "../cart.toml"')
    fault = only_fault("cart.toml")
    assert (str(fault.code), fault.location.path.name) == ("E203", "wheel.toml")
    assert fault.message.replace("\\", "/").endswith("cart.toml -> parts/wheel.toml -> cart.toml")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ('"a/lidd" = {}', "E202", "did you mean `lid`"),
        ('b.parent = "a/body"', "E202", "no child `body`"),
        ('"a/lid".repeat = 2', "E106", "cannot take `repeat`"),
        ('a.parent = "a/lid"', "E203", "a/lid -> a"),
        ("a.Health.current = 0.5", "E103", "whole number"),
        ('b.prefab = "crat.toml"\n"b/lid" = {}', "E201", "did you mean `cart.toml`"),
        ('b.prefab = "cinder.toml"', "E005", "kind `scene` is needed"),
        ("b.removed = true", "E106", "another file"),
        ("a.repeat = 1000000", "E004", "12,000,000"),
    ],
)
def test_faulty_instance_has_its_code_and_words(scene, line, code, words):
    fault = only_fault(scene("a.toml", f'a.prefab = "cart.toml"\n{line}'))
    assert (str(fault.code), words in fault.message + fault.hint) == (code, True)


def test_prefab_has_one_root_and_its_faults_are_reported_once_in_its_own_file(scene):
    scene("two.toml", "left = {}\nright = {}")
    scene("bad.toml", "bad.Camera.fov = 0")
    scene("a.toml", 'a.prefab = "two.toml"')
    assert "`left`, `right`" in only_fault("a.toml").message
    assert faults(scene("b.toml", 'a.prefab = "bad.toml"\nb.prefab = "bad.toml"')) == ["bad.toml:4 E104"]


def test_prefabs_that_multiply_past_the_limit_are_refused_before_any_is_made(scene):
    scene("0.toml", "r = {}")
    for level in range(1, 40):
        scene(
            f"{level}.toml",
            "r = {}\n" + "\n".join(f'{n} = {{ parent = "r", prefab = "{level - 1}.toml" }}' for n in "ab"),
        )
    assert {str(fault.code) for fault in diagnostics("39.toml")} == {"E004"}


def test_a_system_spawns_prefabs_with_different_overrides(game, write, play, read):
    code = """
        from cinder import Transform
        def fire(ctx):
            if ctx.tick == 0:
                first = ctx.commands.spawn(Health(current=1), prefab="project:cart.toml", name="first")
                ctx.commands.spawn(Health(maximum=2), Link(to=first), prefab="cart.toml", name="second", parent=first)
                ctx.commands.spawn(Health(current=3), name="plain")
    """
    game(code=code, keys='schedule = "schedule.toml"')
    write(
        "schedule.toml",
        'kind = "schedule"\nextends = "cinder:schedule"\nsystems.fire = { run = "logic:fire", stage = "fixed_update" }',
    )
    app = run(play(project="cinder.toml"), 2)
    values = [
        read(app, f"{name}.Health.{key}") for name in ("first", "second", "plain") for key in ("current", "maximum")
    ]
    assert values == [1, 9, 7, 2, 3, 100]
    assert (read(app, "first.Link.to"), read(app, "second.Link.to")) == ("first/lid", "first")
    assert app.world.entity("second/lid")[WorldTransform].position.tolist() == [0, 5, 0]


def test_bulk_spawn_takes_a_value_for_each_instance(play):
    app = play(project="cinder.toml")
    world, link = app.world, app.world.registry.get("Link")
    places = np.arange(3000).reshape(1000, 3)
    roots = world.spawn_many(1000, Transform(position=places), Camera(), prefab="cart.toml")
    last = world.entity(roots[-1])
    assert (len(world), last[link].to, last.name) == (12000, last.find("lid"), None)
    assert last.find("lid")[WorldTransform].position.tolist() == [2997, 3001, 2999]
    assert len(world.spawn_many(0, prefab="cart.toml")) == 0
    world.despawn(roots)
    assert len(world) == 0


def test_faulty_prefab_at_run_time_raises_and_spawns_nothing(scene, play):
    world = play(project="cinder.toml").world
    with pytest.raises(ManifestError, match=r"bad\.toml:4"):
        world.spawn(prefab=scene("bad.toml", "bad.Camera.fov = 0"))
    assert len(world) == 0


@pytest.mark.parametrize("suffix", ["toml", "cscene"])
def test_saved_instances_keep_their_children_by_name(scene, play, suffix):
    app = play(scene("a.toml", 'a = { prefab = "cart.toml", repeat = 2 }'))
    app.world.spawn(Camera(), prefab="cart.toml")
    app.save(f"save.{suffix}")
    loaded = play(f"save.{suffix}")
    assert loaded.stats()["state_hash"] == app.stats()["state_hash"]
    assert loaded.world.entity("a[1]").find("wheels[0]/spokes[1]").parent.name == "a[1]/wheels[0]"
    assert loaded.world.single(Camera).find("lid").parent == loaded.world.single(Camera)
