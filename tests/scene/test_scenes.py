import pytest

from cinder import AddedScene, EcsError, ManifestError, Transform, WorldTransform
from tests.support import run


@pytest.fixture
def app(game, scene, play):
    scene(
        "cave.toml",
        'hero.Health.current = 1\nbat = { Link.to = "hero" }\ntorch.parent = "hero"',
        "resources.Score.best = 'bat'",
    )
    entities = 'a.Transform.position = [1, 0, 0]\nb.Link.to = "a"\n'
    entities += 'hero = { Health.current = 50, parent = "a" }\nsword.parent = "hero"'
    return play(scene("town.toml", entities, "resources.Score.total = 4"))


@pytest.mark.parametrize("suffix", ["toml", "yaml", "cscene"])
def test_save_added_twice_has_references_to_its_own_entities(app, read, suffix):
    app.scenes.save(f"saves/one.{suffix}")
    first, second = (app.scenes.add(f"saves/one.{suffix}", name=name) for name in ("first", None))
    link = app.world.registry.get("Link")
    assert [each.find("b")[link].to for each in (first, second)] == [first.find("a"), second.find("a")]
    assert (read(app, "b.Link.to"), read(app, "first/b.Link.to"), len(app.world)) == ("a", "first/a", 14)


def test_reloaded_scene_stays_under_a_parent_whose_id_is_also_a_number_in_the_file(app, scene, read):
    anchor = app.world.entity("a")
    room = app.scenes.add(
        scene("room.toml", 'rug = {}\ncat = { parent = "rug", Link.to = "rug" }'), name="room", parent=anchor
    )
    visitor = app.world.spawn(parent=room)
    scene("room.toml", 'cat = { parent = "mat", Link.to = "mat", Transform.position = [0, 2, 0] }\nmat.Transform = {}')
    app.scenes.reload(room)
    assert (anchor.id, room.parent, visitor.parent, len(app.world)) == (1, anchor, room, 8)
    assert (room.find("mat").parent, room.find("cat").parent, read(app, "room/cat.Link.to")) == (
        room,
        room.find("mat"),
        "room/mat",
    )
    assert room.find("cat")[WorldTransform].position.tolist() == [1, 2, 0]


def test_added_scene_can_be_unloaded_and_reloaded_after_a_save(app, play):
    app.scenes.add("cave.toml", name="cave")
    app.save("save.cscene")
    loaded = play("save.cscene")
    cave = loaded.world.single(AddedScene)
    loaded.scenes.reload(cave)
    assert len(loaded.world) == 8
    loaded.scenes.unload(cave)
    assert len(loaded.world) == 4


def test_switch_keeps_resources_and_lets_a_kept_entity_stand_in(app, read):
    hero = app.world.entity("hero")
    app.scenes.switch("cave.toml", keep=[hero])
    assert (app.world.entity("hero"), hero.parent, [child.name for child in hero.children]) == (hero, None, ["sword"])
    assert [read(app, key) for key in ("hero.Health.current", "bat.Link.to", "Score.total", "Score.best")] == [
        50,
        "hero",
        4,
        "bat",
    ]
    assert len(app.world) == 3


def test_load_goes_back_to_the_saved_state(app):
    app.random.random()
    app.scenes.save("quick.cscene")
    before, number = app.stats()["state_hash"], app.random.random()
    app.scenes.switch("cave.toml")
    app.scenes.load("quick.cscene")
    assert (app.stats()["state_hash"], app.random.random()) == (before, number)


def test_load_resets_the_resources_that_the_scene_does_not_set(app, read):
    app.scenes.load("cave.toml")
    assert (read(app, "Score.total"), len(app.world)) == (0, 3)


def test_faulty_scene_leaves_the_world_as_it_was(app, scene):
    before = app.stats()["state_hash"]
    with pytest.raises(ManifestError, match="Helth"):
        app.scenes.switch(scene("bad.toml", "a.Helth = {}"))
    assert app.stats()["state_hash"] == before


def test_missing_part_is_named_with_a_suggestion(app):
    with pytest.raises(EcsError, match="did you mean `torch`"):
        app.scenes.add("cave.toml").find("torh")


def test_a_system_changes_scenes_when_its_stage_ends(game, write, scene, play):
    code = """
        def travel(ctx):
            before = len(ctx.world)
            if ctx.tick == 0:
                ctx.scenes.switch("b.toml")
                ctx.scenes.add("a.toml", name="old")
                ctx.scenes.save("auto.toml")
            assert len(ctx.world) == before
    """
    game(code=code, keys='schedule = "schedule.toml"')
    write(
        "schedule.toml",
        'kind = "schedule"\nextends = "cinder:schedule"\nsystems.go = { run = "logic:travel", stage = "fixed_update" }',
    )
    scene("b.toml", "b.Transform.scale = 2")
    run(play(scene("a.toml", "a.Transform.scale = 3")), 2)
    world = play("auto.toml").world
    assert [world.entity(name)[Transform].scale[0] for name in ("b", "old/a")] == [2, 3]
    assert len(world) == 3


def test_switched_scene_is_what_is_drawn_and_simulated(game, scene, start):
    shared = "eye = { Transform.position = [0, 0, 3], Camera = {} }\n"
    cube = 'cube = {{ Transform = {{}}, Mesh = {{}}, Material = {{ base_color = "{}", unlit = true }}, {} }}'
    app = run(start(scene("a.toml", shared + cube.format("#ff0000", "Collider = {}")), pipeline="cinder:fast"))
    app.scenes.switch(scene("b.toml", shared + cube.format("#0000ff", "Collider = {}, RigidBody = {}")))
    red, _, blue, _ = run(app, 6).read_frame()[32, 32].tolist()
    assert blue > red + 100
    assert app.world.entity("cube")[Transform].position[1] == pytest.approx(-9.81 * 0.1**2 / 2, abs=0.015)
