import numpy as np
import pytest

from cinder import ManualClock, ParticleEmitter, Particles, Transform
from tests.support import run

GRAVITY = np.array([0, -9.8, 0])


def test_flight_is_ballistic(play, alive):
    app = play(
        "burst = 1\nspeed = 5\ndirection = [3, 4, 0]\ngravity = [0, -9.8, 0]", transform=Transform(position=(1, 2, 3))
    )
    (particle,) = alive(run(app, 30))
    assert particle["position"] == pytest.approx((1, 2, 3) + np.array([3, 4, 0]) * 0.5 + GRAVITY / 8, abs=1e-4)


@pytest.mark.parametrize("drag", [0.01, 2, 40])
def test_drag_leads_to_the_terminal_velocity(play, alive, drag):
    (particle,) = alive(run(play(f"burst = 1\ndirection = [1, 0, 0]\ngravity = [0, -9.8, 0]\ndrag = {drag}"), 15))
    terminal, left = GRAVITY / drag, np.exp(-drag / 4)
    assert particle["velocity"] == pytest.approx(terminal + ((1, 0, 0) - terminal) * left, abs=1e-4)
    assert particle["position"] == pytest.approx(terminal / 4 + ((1, 0, 0) - terminal) * (1 - left) / drag, abs=1e-4)


@pytest.mark.parametrize("hertz", [10, 150])
def test_stream_is_the_same_at_any_frame_rate(play, alive, hertz):
    app = play("rate = 25\nspeed = 2\ngravity = [0, -9.8, 0]", clock=(clock := ManualClock()))
    for _ in range(hertz * 3 // 10):
        clock.advance(1 / hertz)
        app.run_frame()
    ages = (0.3 - 1 / 60) - np.arange(1, 8) / 25  # the picture is a tick behind, like interpolated transforms
    assert alive(app)["position"][:, 1] == pytest.approx(2 * ages - 4.9 * ages**2, abs=1e-3)


def test_transform_turns_the_effect_and_only_scale_scales_it(play, alive):
    turned = Transform(rotation=(0, 0, -90), scale=7)  # +Y to +X
    app = play("burst = 1\noffset = [0, 1, 0]\ngravity = [0, 0, 8]", transform=turned, fields={"scale": 2})
    assert alive(run(app, 15))["position"][0] == pytest.approx(2 * np.array([1.25, 0, 0.25]), abs=1e-4)


def test_moving_emitter_leaves_an_even_trail(play, alive):
    app = run(play("rate = 240\nspeed = 0"))
    for x in (1, 2):
        app.emitter[Transform].position = (x, 0, 0)
        app.run_frame()
    assert alive(app)["position"][4:, 0] == pytest.approx(np.arange(1, 9) / 4, abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "reach", "mean_squares"),
    [
        ('shape = "sphere"\nradius = 2', [2, 2, 2], [4 / 5] * 3),
        ('shape = "disc"\nradius = 2', [2, 0, 2], [1, 0, 1]),
        ('shape = "ring"\nradius = 2', [2, 0, 2], [2, 0, 2]),
        ('shape = "box"\nbox = [2, 4, 6]', [1, 2, 3], [1 / 3, 4 / 3, 3]),
    ],
)
def test_shape_is_filled_evenly(play, alive, keys, reach, mean_squares):
    points = alive(run(play(f"burst = 8000\nspeed = 0\nsize = 0\n{keys}")))["position"]
    assert np.abs(points).max(axis=0) == pytest.approx(reach, rel=0.04)
    assert (points**2).mean(axis=0) == pytest.approx(mean_squares, rel=0.05)
    assert points.mean(axis=0) == pytest.approx([0, 0, 0], abs=0.06)


def test_spread_speed_and_lifetime_are_even_within_their_ranges(play, alive):
    keys = "burst = 8000\nspeed = [1, 3]\nlifetime = [2, 6]\nspread = 60\ndirection = [0, -1, 0]"
    particles, shares = alive(run(play(keys))), np.linspace(0, 1, 5)
    speeds = np.linalg.norm(particles["velocity"], axis=1)
    assert np.quantile(speeds, shares) == pytest.approx(1 + 2 * shares, abs=0.04)
    assert np.quantile(particles["lifetime"], shares) == pytest.approx(2 + 4 * shares, abs=0.08)
    assert np.quantile(-particles["velocity"][:, 1] / speeds, shares) == pytest.approx(0.5 + shares / 2, abs=0.01)


def test_turbulence_has_its_strength_and_is_alike_within_an_eddy(play, alive):
    keys = 'burst = 4000\nspeed = 0\nshape = "box"\nbox = [40, 40, 40]\nturbulence = 3\neddy_size = '
    fine, wide = (alive(run(play(keys + size)))["velocity"] * 60 for size in ("1", "10000"))
    assert np.sqrt((fine**2).sum(axis=1).mean()) == pytest.approx(3, rel=0.05)
    assert np.abs(fine.mean(axis=0)).max() < 0.15 and wide.std(axis=0).max() < 0.05


def test_requested_bursts_leave_their_places_in_their_directions(play, alive):
    app = play("burst = 1\nspeed = 6", fields={"emitting": False})
    places, directions = np.eye(4, 3), np.array([[0, 0, 2], [0, -2, 0], [1.2, 1.6, 0], [0, 2, 0]])
    app.get(Particles).burst("effect.toml", places, direction=directions, scale=[1, 1, 1, 3])
    expected = places + directions / 2 * [[1], [1], [1], [3]]
    assert alive(run(app, 10))["position"] == pytest.approx(expected, abs=1e-4)


def test_particles_carry_on_when_their_pool_grows(play, alive):
    app = run(play("rate = 12000\nlifetime = 0.11\nsize = 0"), 12)  # its ring has wrapped
    app.emitter[ParticleEmitter].rate = 5
    particles = alive(run(app, 3))
    assert len(particles) == pytest.approx(12000 * (0.06 + 5 * 0.05), abs=1)
    assert particles["position"][:, 1] == pytest.approx(particles["age"], abs=1e-5)
    assert len(set(particles["serial"])) == len(particles)


@pytest.mark.parametrize("rate", [20, 150])
def test_stream_is_the_same_at_any_tick_rate(play, alive, rate):
    app = play("rate = 24\nspeed = 2\ngravity = [0, -9.8, 0]", overrides={"tick_rate": rate})
    ages = 0.3 - np.arange(1, 8) / 24
    assert alive(run(app, rate * 3 // 10))["position"][:, 1] == pytest.approx(2 * ages - 4.9 * ages**2, abs=1e-3)
