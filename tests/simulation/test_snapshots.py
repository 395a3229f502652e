from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import cinder
from cinder import GameTimer, SnapshotError, Transform, WorldTransform, fields
from cinder.ecs.query import Watcher
from cinder.scene.models import Models
from tests.support import ROOT

LOGIC = '''
from dataclasses import dataclass
from cinder import Component, Entity, Resource, Subsystem, Transform, fields

class Health(Component):
    points = fields.Float(5.0)
    label = fields.String("new")

class Marked(Component):
    pass

class Tally(Resource):
    """Depends on all that the systems have seen, and on its order."""
    sum = fields.Int()
    fail = fields.Bool()

@dataclass
class Hurt:
    who: Entity
    hops: int = 0

def note(ctx, *numbers):
    tally = ctx.world.resource(Tally)
    for number in numbers:
        tally.sum = (tally.sum * 31 + int(number)) % 1_000_003

def hurt(ctx, health):
    health.points -= ctx.random.random(len(ctx.entities)) < 0.3 * ctx.settings["danger"]
    ctx.commands.despawn(ctx.entities[health.points <= 0])
    ctx.events.send(Hurt(ctx.world.entity(ctx.entities[0])))

def changed(ctx, _):
    note(ctx, *ctx.entities)

def slow(ctx):
    note(ctx, *ctx.world.query("added Marked").entities, *ctx.world.query("changed Transform").entities)
    for event in ctx.events.read(Hurt):
        event.hops += 1
        note(ctx, event.who.alive, event.who.id, event.hops)

def play(ctx):
    assert not ctx.world.resource(Tally).fail
    note(ctx, ctx.input.pressed("jump"), ctx.input.just_pressed("jump"), ctx.input.pressed("charge"))
    note(ctx, ctx.state_time * 60, ctx.time * 60, ctx.get(Odometer).frames)

def entered(ctx):
    note(ctx, 7)

class Odometer(Subsystem):
    frames = 0
    def on_frame(self, dt):
        self.frames += 1
    def saved_state(self):
        return {"frames": self.frames}
    def load_saved_state(self, state, ids):
        self.frames = state.get("frames", 0)
'''
SCHEDULE = """
kind = "schedule"
extends = "cinder:schedule"
[systems]
hurt = { run = "logic:hurt", stage = "fixed_update", query = "mut Health" }
changed = { run = "logic:changed", stage = "fixed_update", query = "changed Health", access = "mut Tally", after = "hurt" }
moved = { run = "logic:changed", stage = "late_update", query = "changed WorldTransform", access = "mut Tally" }
slow = { run = "logic:slow", stage = "post_physics", access = "mut Tally", when = "tick % 3 == 0" }
play = { run = "logic:play", access = "mut Tally" }
entered = { run = "logic:entered", enter = "calm", access = "mut Tally" }
"""  # noqa: E501
PROJECT = """
kind = "project"
code = "logic"
schedule = "schedule.toml"
input = "input.toml"
settings = { danger = 1.0, route = [1, 2] }
states = { playing = {}, calm = {}, paused = { pause = true } }
subsystems.odometer.run = "logic:Odometer"
"""
SCENE = 'kind = "scene"\nentities.hero = { Transform = {}, Health = { points = 1000 } }'
MODEL = ROOT / "content" / "assets" / "models" / "lantern.glb"


@pytest.fixture
def game(write, start):
    write("logic.py", LOGIC)
    write("schedule.toml", SCHEDULE)
    write("input.toml", 'kind = "input"\n[contexts.game]\njump = "key.space"\ncharge = "key.space | hold(0.05)"')
    write("cinder.toml", PROJECT)
    write("imp.toml", 'kind = "scene"\nentities.imp = { Transform = {}, Health = {} }')
    write("lantern.glb", MODEL.read_bytes())
    scene = write("scene.toml", SCENE)
    return lambda **options: start(scene, **{"render": False, "audio": False} | options)


@pytest.fixture
def bare(start):
    return lambda entities=None, **options: start({"entities": entities or {}}, **{"render": False} | options)


def kind(app, name):
    return app.world.registry.get(name)


def fingerprint(app):
    world = app.world
    state, ids = app.stats()["state_hash"], world.ids_with(()).tolist()
    family = [(each.name, [child.id for child in each.children]) for each in map(world.entity, ids)]
    places = [view.matrix.tobytes() for (view,) in world.query("WorldTransform")]
    return state, ids, family, places, app.ticks, app.state, repr(app.settings)


def act(app, verb, number):
    world = app.world
    ids = world.ids_with((Transform,))
    one = world.entity(ids[number % len(ids)]) if len(ids) else world.spawn(Transform())
    match verb:
        case "step":
            app.step(1 + number % 3)
        case "spawn":
            world.spawn_many(1 + number, Transform(position=(number, 0, 0)), kind(app, "Health")(), parent=one)
        case "name":
            world.spawn(Transform(), GameTimer(remaining=0.04, despawn=True), name=f"n{world.spawn().id}")
        case "despawn":
            world.despawn(one)
        case "mark":
            world.add(one, kind(app, "Marked")())
        case "heal":
            world.remove(one, kind(app, "Health"))
        case "move":
            for (transform,) in world.query("mut Transform, with Health"):
                transform.position[::2] += app.random.random()
        case "free":
            world.set_parent(one, None)
        case "key":
            app.input.inject("key.space", number % 2)
        case "state":
            app.state = ("playing", "calm", "paused")[number % 3]
        case "setting":
            app.settings["danger"] = number / 3
        case "prefab":
            world.spawn(prefab="imp.toml")
        case "model":
            world.spawn(Transform(), cinder.Model(source="lantern.glb"), parent=one)
        case "add":
            app.scenes.add("imp.toml")
        case "load":
            app.scenes.load("scene.toml")
        case "save":
            app.save("save.toml")
            app.scenes.load("save.toml")


VERBS = ["step"] * 4 + ["spawn", "name", "despawn", "mark", "heal", "move", "free", "key", "state", "setting"]
VERBS += ["prefab", "add", "load", "save", "model"]
ACTS = st.lists(st.tuples(st.sampled_from(VERBS), st.integers(0, 5)), max_size=8)


def future(app, acts):
    for each in [*acts, ("step", 2), ("spawn", 1)]:
        act(app, *each)
    return fingerprint(app)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(before=ACTS, after=ACTS, detour=ACTS)
def test_the_future_is_the_same_with_no_snapshot_after_a_restore_and_in_another_app(game, before, after, detour):
    with game() as plain, game() as app, game(seed=5) as other:
        for each in before:
            act(plain, *each)
            act(app, *each)
        expected, snapshot = future(plain, after), app.snapshot()
        assert future(app, after) == expected
        later, beyond = app.snapshot(), future(app, detour)
        future(other, detour)
        for each in (app, other):
            each.restore(snapshot)
            future(each, detour)
            each.restore(snapshot)
            assert future(each, after) == expected
            each.restore(snapshot)
            each.restore(later)
            assert future(each, detour) == beyond


def test_a_restored_game_hashes_as_it_did(game):
    app = game()
    app.step(4)
    then, snapshot = fingerprint(app), app.snapshot()
    assert future(app, [("mark", 0), ("state", 1), ("setting", 2), ("load", 0)]) != then
    app.restore(snapshot)
    assert (fingerprint(app), snapshot.tick) == (then, 4)


def test_handles_from_before_work_again_and_later_ones_are_stale(bare):
    app = bare({"box": {"Transform": {"position": [1, 2, 3]}}})
    box = app.world.entity("box")
    transform, snapshot = box[Transform], app.snapshot()
    later = app.world.spawn(Transform())
    app.world.despawn(box)
    app.restore(snapshot)
    assert (box.name, transform.position.tolist(), later.alive) == ("box", [1, 2, 3], False)
    assert box[WorldTransform].position.tolist() == [1, 2, 3]


def test_a_generator_that_the_game_holds_goes_back(bare):
    app = bare()
    then, snapshot = app.stats()["state_hash"], app.snapshot()
    generator = app.random
    first, drawn = generator.random(), app.stats()["state_hash"]
    app.restore(snapshot)
    assert app.stats()["state_hash"] == then != drawn
    assert (generator.random(), app.stats()["state_hash"]) == (first, drawn)


def test_a_resource_first_used_after_the_snapshot_is_forgotten(bare):
    class Score(cinder.Resource):
        points = fields.Int()

    app = bare()
    then, snapshot = app.stats()["state_hash"], app.snapshot()
    score = app.world.resource(Score)
    score.points = 3
    app.restore(snapshot)
    assert (app.stats()["state_hash"], score.points) == (then, 0)


def test_a_game_can_keep_its_own_attributes(bare):
    class Counting(cinder.Game):
        count = 0

        def update(self, app, dt):
            self.count += 1

        def take_snapshot(self, app):
            return self.count

        def restore_snapshot(self, app, snapshot):
            self.count = snapshot

    app = bare(game=Counting())
    app.step(2)
    snapshot = app.snapshot()
    app.step(3)
    app.restore(snapshot)
    assert app.game.count == 2


def test_a_list_among_the_settings_is_copied(game):
    app = game()
    snapshot = app.snapshot()
    for _ in range(2):
        app.settings["route"].append(3)
        app.restore(snapshot)
        assert app.settings["route"] == [1, 2]


def test_a_write_that_is_undone_after_a_snapshot_is_no_change(bare):
    app = bare({"box": {"Transform": {}}})
    app.world.query("changed Transform")
    ((transform,),) = app.world.query("mut Transform")
    position = transform.position
    position += 1
    app.snapshot()
    position -= 1
    assert not app.world.query("changed Transform")


def test_a_watcher_is_told_of_all_and_one_that_rewinds_only_of_what_it_had_not_seen(bare):
    app = bare({name: {"Transform": {}} for name in "abc"})
    a, b, c = (app.world.entity(name) for name in "abc")
    cache, exact = Watcher(app.world, Transform), Watcher(app.world, Transform)
    exact.poll()
    b[Transform].position = (1, 0, 0)
    snapshot, mark = app.snapshot(), exact.mark()
    later = app.world.spawn(Transform())
    cache.poll()
    app.restore(snapshot)
    exact.rewind(mark)
    assert (cache.poll().tolist(), exact.poll().tolist()) == ([a.id, b.id, c.id, later.id], [b.id])


def test_change_ticks_stay_small_over_many_snapshots_of_restored_games(bare):
    app = bare({"box": {"Transform": {}}})
    for _ in range(100):
        app.restore(app.snapshot())
    assert app.world.change_tick < 10_000


@dataclass(frozen=True, slots=True)
class Found:
    what: cinder.Entity


def test_an_event_names_the_entities_of_the_app_that_it_is_restored_in(bare):
    app, other = bare({"box": {}}), bare()
    app.events.send(Found(app.world.entity("box")))
    other.restore(app.snapshot())
    assert other.events.read(Found) == [Found(other.world.entity("box"))]


def test_a_restore_drops_the_frame_that_an_exception_left(game):
    app = game()
    snapshot = app.snapshot()
    expected = future(app, [])
    app.world.resource(kind(app, "Tally")).fail = True
    with pytest.raises(cinder.GameError):
        app.step()
    with pytest.raises(SnapshotError, match="left a frame unfinished"):
        app.snapshot()
    app.restore(snapshot)
    assert future(app, []) == expected


@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_picture_is_that_of_the_snapshot(start, elsewhere):
    entities = {
        "camera": {"Transform": {"position": [0, 1, 4]}, "Camera": {}},
        "sun": {"Transform": {"rotation": [-40, 30, 0]}, "DirectionalLight": {}},
        "box": {"Transform": {"position": [1, 1, 0]}, "Mesh": {}, "Material": {"base_color": "#ff0000"}},
        "figure": {"Transform": {}, "Model": {"source": str(MODEL)}},
    }
    app = start({"entities": entities}, audio=False)
    picture, snapshot = app.render(), app.snapshot()
    app = start({"entities": entities}, audio=False) if elsewhere else app
    world = app.world
    world.despawn(world.entity("figure"))
    world.entity("box")[cinder.Material].base_color = "#00ff00"
    world.entity("camera")[Transform].position = (0, 1, 6)
    world.spawn_many(100, Transform(position=(-1, 1, 0)), cinder.Mesh(shape="sphere"), cinder.PointLight())
    app.run(2)
    assert not np.array_equal(app.render(), picture)
    app.restore(snapshot)
    assert np.array_equal(app.render(), picture)
    assert app.get(Models).instances()[0][0] is app.get(cinder.Assets).load(MODEL).value


@pytest.mark.parametrize("method", ["snapshot", "restore"])
def test_a_system_is_refused(bare, method):
    app = bare()
    arguments = [app.snapshot()] * (method == "restore")
    app.add_system(lambda ctx: getattr(app, method)(*arguments), access="mut World")
    with pytest.raises(SnapshotError, match="only between frames"):
        app.step()


def test_a_wrong_argument_is_refused(bare):
    with pytest.raises(SnapshotError, match="not a method"):
        (app := bare()).restore(app.snapshot)


def test_a_recorded_run_gives_snapshots_and_takes_none(game):
    with game(record="run.replay") as app:
        app.step(3)
        snapshot = app.snapshot()
        app.step(3)
        with pytest.raises(SnapshotError, match="recorded or replayed"):
            app.restore(snapshot)
    with game(replay="run.replay") as app:
        app.run()
        assert app.ticks == 6


def test_another_project_is_refused(game, write, start):
    write("other/cinder.toml", 'kind = "project"')
    other = start(write("other/scene.toml", 'kind = "scene"'), render=False)
    with pytest.raises(SnapshotError, match="of another project"):
        other.restore(game().snapshot())


def test_a_class_that_has_changed_is_refused_and_the_game_is_left(game, write):
    snapshot = game().snapshot()
    write("logic.py", LOGIC.replace("points = fields.Float(5.0)", "points = fields.Double(5.0)"))
    app = game()
    app.step(2)
    then = fingerprint(app)
    with pytest.raises(SnapshotError, match="has changed since the snapshot"):
        app.restore(snapshot)
    assert fingerprint(app) == then
