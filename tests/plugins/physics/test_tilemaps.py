"""`Collider.shape = "tilemap"`. The tile in row r and column c covers x from c to c + 1, and y from -r - 1 to -r."""

import numpy as np
import pytest

import cinder
from cinder import CharacterController, Collider, Physics, RigidBody, Tilemap, Transform
from tests.support import only_fault

STEPS = "...#\n.#.#\n####"


@pytest.fixture
def level(start):
    def level(tilemap=None, collider=None, **others):
        tilemap = tilemap or {"tiles": STEPS, "legend": "#"}
        own = {"Transform": {}, "Tilemap": tilemap, "Collider": {"shape": "tilemap"} | (collider or {})}
        return start({"entities": {"map": own, **others}}, render=False)

    return level


def tops(app, xs=(0.5, 1.5, 2.5, 3.5, 4.5), z=0.0):
    hits = [app.get(Physics).raycast((x, 5, z), (0, -1, 0), 20) for x in xs]
    return [hit and round(float(hit.point[1]), 2) for hit in hits]


def test_tiles_are_solid_where_they_are_drawn_and_a_metre_deep(level):
    app = level()
    assert tops(app) == tops(app, z=0.45) == [-2, -1, -2, 0, None]
    assert tops(app, z=-0.55) == [None] * 5


def test_collider_follows_the_tiles_their_size_and_their_removal(level):
    app = level()
    entity = app.world.entity("map")
    assert tops(app)[0] == -2
    entity[Tilemap].tiles = "#\n.#"
    assert tops(app) == [0, -1, None, None, None]
    entity[Tilemap].tile_size = (2, 0.5)
    assert tops(app) == [0, 0, -0.5, -0.5, None]
    entity[Tilemap].tiles = "."
    assert tops(app) == [None] * 5
    entity[Tilemap].tiles = "#"
    assert tops(app)[0] == 0
    app.world.remove(entity, Tilemap)
    assert tops(app) == [None] * 5


def test_collider_follows_an_array_and_a_snapshot(level):
    app = level({"source": "memory:level"})
    assets = app.get(cinder.Assets)
    assert tops(app) == [None] * 5
    assets.add_texture("level", np.array([[255, 0], [3, 255]], np.uint8))
    app.step()
    before = app.snapshot()
    assets.add_texture("level", np.array([[0, 255]], np.uint8))
    assert tops(app)[:2] == [0, None]
    app.restore(before)
    assert tops(app)[:2] == [-1, 0]


def test_character_runs_over_the_seams_and_stops_at_a_wall(level):
    hero = {"Transform": {"position": (0.5, -2, 0)}, "CharacterController": {"move": (6, 0, 0)}}
    app = level({"tiles": "........#\n........#\n#########", "legend": "#"}, hero=hero)
    hero = app.world.entity("hero")
    app.step(60)
    assert hero[Transform].position == pytest.approx((6.5, -2, 0), abs=0.03)
    app.step(60)
    assert hero[Transform].position == pytest.approx((7.7, -2, 0), abs=0.03) and hero[CharacterController].grounded


@pytest.mark.parametrize(("place", "is_inside"), [((1.5, -1.5), True), ((2.5, -1.5), False), ((2.5, -2.5), True)])
def test_trigger_covers_just_the_tiles(level, place, is_inside):
    app = level(collider={"trigger": True})
    ball = app.world.spawn(Transform(position=(*place, 0), scale=0.5), RigidBody(gravity_scale=0), Collider())
    app.step(3)
    assert app.get(Physics).touching(app.world.entity("map")) == [ball] * is_inside


@pytest.mark.parametrize(
    ("keys", "words"),
    [("", "needs a `Tilemap`"), ('a.Tilemap = {}\na.Collider.source = "scene.toml"', "Collider.source")],
)
def test_collider_without_tiles_of_its_own_is_refused(write, keys, words):
    scene = write("scene.toml", f'kind = "scene"\n[entities]\na.Collider.shape = "tilemap"\n{keys}')
    assert words in str(only_fault(scene))
