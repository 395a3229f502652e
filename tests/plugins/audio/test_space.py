import numpy as np
import pytest

from cinder import AudioListener, AudioSource, Camera, Game, ManualClock, Transform
from tests.plugins.audio.signals import amplitude, frequency, largest_jump, listen, own_jump, sine, wav

CENTRE = 0.5 / np.sqrt(2)


def levels(app):
    return amplitude(listen(app, 3, skip=2), 1000)


class Mover(Game):
    """Moves entities at steady velocities, in the fixed step."""

    def __init__(self):
        self.velocities = {}

    def fixed_update(self, app, dt):
        for entity, velocity in self.velocities.items():
            entity[Transform].position = entity[Transform].position + np.multiply(velocity, dt)


@pytest.mark.parametrize(
    ("position", "yaw", "expected"),
    [
        ((1, 0, 0), 0, (0, 0.5)),
        ((-1, 0, 0), 0, (0.5, 0)),
        ((0, 0, -1), 0, (CENTRE, CENTRE)),
        ((0, 0, 0), 0, (CENTRE, CENTRE)),
        ((1, 0, 0), 180, (0.5, 0)),
        ((0, 0, -1), 90, (0, 0.5)),  # turning left puts what was ahead on the right
    ],
)
def test_source_is_heard_on_its_side_of_the_listener(game, source, position, yaw, expected):
    source(app := game(), np.add(position, 7))
    app.world.spawn(AudioListener(), Transform(position=(7, 7, 7), rotation=(0, yaw, 0), scale=3))
    assert levels(app) == pytest.approx(expected, abs=0.002)


def test_power_is_the_same_all_the_way_round(game, source):
    entity = source(app := game(), (1, 0, 0), doppler=0)
    for angle in np.radians(np.arange(0, 360, 40)):
        entity[Transform].position = (np.cos(angle), 0, np.sin(angle))
        assert np.hypot(*levels(app)) == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize(
    ("distance", "fields", "gain"),
    [
        (2, {}, 1 / 2),
        (10, {}, 1 / 10),
        (3, {"min_distance": 5}, 1),
        (10, {"min_distance": 5}, 1 / 2),
        (4, {"rolloff": 2}, 1 / 16),
        (35, {"rolloff": 0, "max_distance": 40}, 1 / 2),
        (41, {"rolloff": 0, "max_distance": 40}, 0),
    ],
)
def test_volume_falls_with_distance(game, source, distance, fields, gain):
    source(app := game(), (0, 0, -distance), **fields)
    assert levels(app) == pytest.approx(CENTRE * gain, abs=0.0005)


@pytest.mark.parametrize(("yaw", "gain"), [(0, 1), (25, 1), (45, 0.6), (-45, 0.6), (65, 0.2), (180, 0.2)])
def test_cone_fades_from_its_inner_to_its_outer_angle(game, source, yaw, gain):
    source(app := game(), (0, 0, 1), (0, yaw, 0), cone_inner=60, cone_outer=120, cone_volume=0.2)
    assert levels(app) == pytest.approx(CENTRE * gain, abs=0.002)


@pytest.mark.parametrize(
    ("towards", "listener_towards", "doppler", "mixer", "shift"),
    [
        (30, 0, 1, "", 343 / 313),
        (-30, 0, 1, "", 343 / 373),
        (0, 30, 1, "", 373 / 343),
        (30, -30, 1, "", 1),
        (30, 0, 0, "", 1),
        (30, 0, 2, "", 343 / 283),
        (30, 0, 1, "speed_of_sound = 100", 100 / 70),
    ],
)
def test_doppler_shift_follows_its_formula(game, source, towards, listener_towards, doppler, mixer, shift):
    entity = source(app := game(mixer, game=Mover()), (0, 0, -50), doppler=doppler, rolloff=0)
    listener = app.world.spawn(AudioListener(), Transform())
    app.game.velocities = {entity: (0, 0, towards), listener: (0, 0, -listener_towards)}
    assert frequency(listen(app, 20, skip=5)) == pytest.approx(1000 * shift, abs=0.5)


def test_doppler_shift_is_the_same_at_any_frame_rate(game, source):
    entity = source(app := game(game=Mover(), clock=(clock := ManualClock())), (0, 0, -50), rolloff=0)
    app.game.velocities = {entity: (0, 0, 30)}
    for step in np.random.default_rng(0).uniform(0.002, 0.02, 60):
        clock.advance(step)
        app.run_frame()
    assert len(app.heard.read()) == round(clock.now() * 48_000)
    assert frequency(app.heard.read()[-16_000:]) == pytest.approx(1000 * 343 / 313, abs=0.5)


def test_teleport_neither_clicks_nor_bends_the_pitch(game, source):
    entity = source(app := game(), (-4, 0, 0), sound="low.wav", rolloff=0)
    app.run(6)
    entity[Transform].position = (1, 0, 0)
    heard = listen(app, 12)
    assert heard[-1000:, 1] == pytest.approx(sine(100)[: 14_400 - 64][-1000:], abs=0.001)
    assert largest_jump(app.heard.read()) < 1.5 * own_jump(100)


def test_source_follows_its_parent(game):
    parent = (app := game()).world.spawn(Transform(position=(2, 0, 0)))
    app.world.spawn(AudioSource(sound="tone.wav"), parent=parent)
    assert levels(app) == pytest.approx((0, 0.25), abs=0.002)
    parent[Transform].position = (-1, 0, 0)
    assert levels(app) == pytest.approx((0.5, 0), abs=0.002)


@pytest.mark.parametrize("fields", [{"position": (9, 0, 0), "spatial": False}, {}])
def test_source_with_no_place_keeps_its_two_channels(game, write, source, fields):
    write("stereo.wav", wav(sine(1000)[:, None] * (1, 0.5)))
    source(app := game(), sound="stereo.wav", **fields)
    app.world.spawn(AudioListener(), Transform(position=(-5, 0, 0)))
    assert levels(app) == pytest.approx((0.5, 0.25), abs=0.002)


def test_stereo_source_with_a_place_is_one_point(game, write, source):
    write("stereo.wav", wav(sine(1000)[:, None] * (1, 0)))
    source(app := game(), (1, 0, 0), sound="stereo.wav")
    assert levels(app) == pytest.approx((0, 0.25), abs=0.002)


def test_camera_listens_while_no_listener_is_active(game, source):
    source(app := game(), (0, 0, 0))
    app.world.spawn(Camera(texture_size=(8, 8)), Transform(position=(0, 50, 0)))
    app.world.spawn(Camera(), Transform(position=(2, 0, 0)))
    listener = app.world.spawn(AudioListener(), Transform(position=(-1, 0, 0)))
    assert levels(app) == pytest.approx((0, 0.5), abs=0.002)
    listener[AudioListener].active = False
    assert levels(app) == pytest.approx((0.25, 0), abs=0.002)


@pytest.mark.parametrize("ears", [lambda _: AudioListener(), lambda player: Camera(player=player)])
def test_sound_is_heard_as_the_nearest_player_would(game, source, ears):
    entity = source(app := game(), (2, 0, 0), doppler=0)
    for player, x in enumerate((0, 20)):
        app.world.spawn(ears(player), Transform(position=(x, 0, 0)))
    assert levels(app) == pytest.approx((0, 0.25), abs=0.002)
    entity[Transform].position = (19, 0, 0)
    assert levels(app) == pytest.approx((0.5, 0), abs=0.002)


def test_one_shot_plays_at_a_position(game):
    (app := game()).audio.play("tone.wav", at=(-4, 0, 0), min_distance=2)
    assert levels(app) == pytest.approx((0.25, 0), abs=0.002)


def test_one_shot_follows_an_entity_and_outlives_it(game):
    entity = (app := game()).world.spawn(Transform(position=(1, 0, 0)))
    app.audio.play("tone.wav", at=entity)
    entity[Transform].position = (-2, 0, 0)
    assert levels(app) == pytest.approx((0.25, 0), abs=0.002)
    app.world.despawn(entity)
    app.world.spawn(Transform(position=(1, 0, 0)))  # takes its index
    assert levels(app) == pytest.approx((0.25, 0), abs=0.002)


def test_one_shot_plays_where_an_entity_was_just_despawned(game):
    entity = (app := game()).world.spawn(Transform(position=(2, 0, 0)))
    app.audio.play("tone.wav", at=entity)
    app.world.despawn(entity)
    assert levels(app) == pytest.approx((0, 0.25), abs=0.002)


def test_only_the_nearest_of_thousands_are_mixed(game):
    app, distances = game("voices = 3"), np.random.default_rng(0).permutation(np.arange(4.0, 3004))
    places = Transform(position=distances[:, None] * (1, 0, 0))
    app.world.spawn_many(3000, AudioSource(sound="tone.wav", loop=True), places)
    assert levels(app) == pytest.approx((0, 0.5 * (1 / 4 + 1 / 5 + 1 / 6)), abs=0.002)
