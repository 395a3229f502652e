import numpy as np
import pytest

from cinder import AssetError, Line, Trail, Transform
from tests.support import run


@pytest.mark.parametrize(
    ("width", "units", "pixels"), [(0.5, "metres", 4), (0.03, "metres", 0.24), (2.5, "pixels", 2.5)]
)
def test_line_covers_its_width_at_any_angle(flat, hdr, width, units, pixels):
    app = flat()
    line = app.world.spawn(
        Transform(position=(0.03, 0.04, 0)), Line(start=(-3, 0, 0), end=(3, 0, 0), width=width, units=units)
    )
    for angle in (0, 20, 45, 90):
        line[Transform].rotation = (0, 0, angle)
        picture, (cos, sin) = hdr(app)[..., 0], (np.cos(np.radians(angle)), np.sin(np.radians(angle)))
        assert picture.sum() == pytest.approx(48 * pixels, rel=0.04)
        assert not picture[abs((app.y - 0.04) * cos - (app.x - 0.03) * sin) * 8 > pixels / 2 + 0.71].any()


def test_width_in_pixels_holds_in_perspective_and_past_the_camera(facing, hdr):
    app = facing()
    app.world.spawn(Transform(), Line(start=(0, -1, 20), end=(0, -1, -20), width=3, units="pixels"))
    assert hdr(app)[35:, :, 0].sum(axis=1) == pytest.approx(3, abs=0.05)


def test_closed_path_has_mitres_that_neither_gape_nor_overlap(flat, hdr):
    app, corners = flat(), [(-2, -2, 0), (2, -2, 0), (2, 2, 0), (2, 2, 0), (-2, 2, 0), (-2, -2, 0)]
    app.world.spawn(Transform(), Line(source=app.assets.add_line("ring", corners), width=1, color=(1, 1, 1, 0.5)))
    assert hdr(app)[..., 0] == pytest.approx(0.5 * (abs(np.maximum(abs(app.x), abs(app.y)) - 2) < 0.5), abs=0.01)


def test_long_path_takes_its_colours_and_can_be_replaced(flat, hdr):
    app = flat()
    app.world.spawn(Transform(), Line(source="memory:path", width=1))
    assert not hdr(app).any()
    for count in (100, 2, 5000):
        along = np.linspace(0, 1, count)[:, None]
        app.assets.add_line("path", (8 * along - 4) * (1, 0, 0), colors=along * (1, 0, 0))
        assert hdr(app)[32, :, 0] == pytest.approx(app.x[32] / 8 + 0.5, abs=0.01)
    with pytest.raises(AssetError, match="`points`"):
        app.assets.add_line("path", [(0, np.nan, 0)])


def moving(app, ticks, speed=6):
    for _ in range(ticks):
        app.world.entity("comet")[Transform].position[0] += speed / 60
        app.run_frame()
    return app


@pytest.mark.parametrize("seconds", [0.25, 0.9])
def test_trail_reaches_back_its_seconds_and_fades(flat, seconds):
    app = flat()
    app.world.spawn(Transform(position=(-9, 0, 0)), Trail(width=1, seconds=seconds, taper=0), name="comet")
    row, behind = moving(app, 120).read_frame("hdr")[32, :, 0], (3 - app.x[32]) / (6 * seconds)
    assert row == pytest.approx(np.where(behind > 0, 1 - behind, 0).clip(0), abs=0.02)


@pytest.mark.parametrize("seconds", [0.5, 2])
def test_trail_starts_afresh_after_a_teleport_but_follows_a_fast_entity(start, seconds):
    app = start(render=False)
    walker, bullet = (app.world.spawn(Transform(), Trail(seconds=seconds)) for _ in range(2))
    for tick in range(1, 25):
        walker[Transform].position, bullet[Transform].position = (tick / 10, 30 * (tick > 18), 0), (5 * tick, 0, 0)
        app.step()
    walked, flown = (each[Trail].points.reshape(-1, 4)[: each[Trail].count] for each in (walker, bullet))
    assert len(walked) >= 2 and (walked[:, 1] == 30).all()
    assert flown[-1, 0] == 5


def test_trail_runs_out_restarts_cleanly_and_is_in_snapshots(flat):
    app = flat()
    comet = app.world.spawn(Transform(position=(-4, 0, 0)), Trail(width=1), name="comet")
    snapshot, picture = moving(app, 29).snapshot(), moving(app, 1).read_frame("hdr")
    comet[Trail].emitting = False
    assert not moving(app, 10).read_frame("hdr")[:, 25:, 0].any()
    comet[Trail].emitting = True
    assert not moving(app, 5).read_frame("hdr")[:, 25:32, 0].any()
    comet[Trail].emitting = False
    assert not run(app, 31).read_frame("hdr")[..., 0].any() and comet[Trail].count == 0
    app.restore(snapshot)
    assert (moving(app, 1).read_frame("hdr") == picture).all() and picture[..., 0].sum() > 30


@pytest.mark.parametrize("scale", [0.5, 2])
def test_width_in_pixels_is_in_those_of_the_frame(flat, hdr, scale):
    app = flat(overrides={"settings.render.scale": scale})
    app.world.spawn(Transform(), Line(start=(-9, 0, 0), end=(9, 0, 0), width=6, units="pixels"))
    assert hdr(app)[..., 0].mean() == pytest.approx(6 / 64, rel=0.02)
