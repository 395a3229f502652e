from pathlib import Path

import pytest

import cinder
from cinder import EcsError, fields
from tests.support import only_fault, run

LOGIC = """
from cinder import Component, Event, Resource, fields

class Bag(Component):
    counts = fields.Array(fields.Int(min=0), 4)
    pair = fields.Array(fields.Float(0.5), 3)
    route = fields.Array(fields.Vec3(), 2)
    words = fields.Array(fields.String("none"), 3)
    kinds = fields.Array(fields.Enum(["wood", "iron"]), 2)
    open = fields.Array(fields.Bool(), 2)
    tints = fields.Array(fields.Color(), 2)
    friends = fields.Array(fields.Entity(), 3)

class Best(Resource):
    laps = fields.Array(fields.Float(), 5)

class Dropped(Event):
    by = fields.Array(fields.Entity(), 2)
"""
SCENE = """
kind = "scene"
resources.Best.laps = [3, 2.5]
entities.pal = {}
entities.many = { repeat = 3, Bag = { counts = ["i", 7], route = ["vec3(i, 1, 2)"], friends = ["pal"] } }

[entities.hero.Bag]
counts = [1, 2]
pair = [4]
route = [[1, 2, 3], [4, 5, 6]]
words = ["épée", ""]
kinds = ["iron"]
open = [false, true]
tints = ["#ff0000"]
friends = ["pal", "", "hero"]
"""


@pytest.fixture
def game(write, start):
    write("cinder.toml", 'kind = "project"\ncode = ["logic"]')
    write("logic.py", LOGIC)
    write("scene.toml", SCENE)
    return lambda scene="scene.toml": start(scene, render=False)


def bag(app, name="hero"):
    return app.world.entity(name)[app.world.registry.get("Bag")]


def check(app):
    own, pal, hero = bag(app), app.world.entity("pal").id, app.world.entity("hero").id
    assert own.counts.tolist() == [1, 2, 0, 0] and own.pair.tolist() == [4, 0.5, 0.5]
    assert own.route.tolist() == [[1, 2, 3], [4, 5, 6]] and own.words.tolist() == ["épée", "", "none"]
    assert own.kinds.tolist() == ["iron", "wood"] and own.open.tolist() == [False, True]
    assert own.tints.tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]] and own.friends.tolist() == [pal, 0, hero]
    last = bag(app, "many[2]")
    assert last.counts.tolist() == [2, 7, 0, 0] and last.route[0].tolist() == [2, 1, 2] and last.friends[0] == pal
    assert app.world.resource(app.world.registry.get("Best")).laps.tolist() == [3, 2.5, 0, 0, 0]


@pytest.mark.parametrize("name", ["save.toml", "save.yaml", "save.cscene"])
def test_arrays_come_from_a_scene_and_through_a_save(game, name):
    check(app := game())
    app.events.send(app.world.registry.get("Dropped")(by=[app.world.entity("pal")]))
    app.save(name)
    check(loaded := game(name))
    assert loaded.stats()["state_hash"] == app.stats()["state_hash"]
    bag(loaded).friends = [loaded.world.entity("hero"), None, loaded.world.entity("pal")]
    assert loaded.stats()["state_hash"] != app.stats()["state_hash"]


def test_items_are_set_on_an_entity_in_columns_and_in_kernels(game):
    app, changed = game(), []
    before = app.snapshot()

    @cinder.kernel
    def walk(ctx, bag):
        for i in range(len(bag.route)):
            bag.route[i, 1, 2] += bag.counts[i, 1]

    app.add_system(walk, query="mut Bag")
    app.add_system(lambda ctx, bag: changed.append(len(bag.counts)), query="changed Bag", after=["walk"])
    bag(app).counts[1] = 0
    bag(app).words[2] = "shield"
    run(app, 2)
    assert changed == [4, 3] and bag(app, "many[0]").route[1, 2] == 14 and bag(app).words[2] == "shield"
    for field, value, message in [
        ("counts", [1] * 5, "holds 4 items"),
        ("counts", [-1], "at least 0"),
        ("kinds", ["tin"], "tin"),
    ]:
        with pytest.raises(EcsError, match=message):
            setattr(bag(app), field, value)
    app.restore(before)
    check(app)


def test_references_in_a_prefab_point_into_each_copy(game, write):
    prefab = 'kind = "scene"\nentities.top.Bag.friends = ["hand", "top"]\nentities.hand = { parent = "top" }'
    write("squad.toml", prefab)
    write("scene.toml", 'kind = "scene"\nentities.squads = { repeat = 2, prefab = "squad.toml" }')
    app = game()
    for top in [app.world.entity("squads[0]"), app.world.entity("squads[1]"), app.world.spawn(prefab="squad.toml")]:
        assert bag(app, top).friends.tolist() == [top.children[0].id, top.id, 0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("counts = [1, 2]", "counts = [1, 2, 3, 4, 5]", "4 items"),
        ("counts = [1, 2]", "counts = [1, -2]", "at least 0"),
        ("counts = [1, 2]", "counts = 3", "a list"),
        ('kinds = ["iron"]', 'kinds = ["iorn"]', "iron"),
        ('["pal", "", "hero"]', '["pall"]', "pal"),
    ],
)
def test_fault_in_an_array_is_located(game, write, old, new, message):
    text = write("scene.toml", SCENE.replace(old, new)).read_text()
    assert message in str(fault := only_fault()) and new in text.splitlines()[fault.location.line - 1]


def test_migration_renames_and_computes_arrays(game, write, cli):
    write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nmigrations = "steps"')
    steps = """[
      { op = "rename_field", component = "Bag", from = "amounts", to = "counts" },
      { op = "set_field", component = "Bag", field = "counts", value = "counts * 10" },
    ]"""
    write("steps/1.toml", f'kind = "migration"\nversion = 1\nsteps = {steps}')
    write("scene.toml", 'kind = "scene"\nversion = 0\nentities.hero.Bag.amounts = [1, 2]')
    assert bag(game()).counts.tolist() == [10, 20, 0, 0]
    assert cli("migrate").status == 0 and "counts = [10, 20]" in Path("scene.toml").read_text()


@pytest.mark.parametrize("arguments", [(fields.Int, 3), (fields.Int(), 0), (fields.Array(fields.Int(), 2), 2)])
def test_bad_declaration_is_refused(arguments):
    with pytest.raises(EcsError, match="an Array"):
        fields.Array(*arguments)
