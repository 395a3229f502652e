import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import Camera, Component, EcsError, Mesh, Transform
from tests.support import run


class Unit(Component):
    pass


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_projection_is_where_things_are_drawn(start, projection):
    app = start(width=200, height=120)
    rig = app.world.spawn(Transform(position=(1, 0, 2), rotation=(0, 25, 0), scale=2))
    lens = Camera(projection=projection, height=9, viewport=(0.25, 0.1, 0.75, 0.9))
    app.world.spawn(Transform(position=(0, 2, 4), rotation=(-25, 0, 8)), lens, parent=rig)
    app.world.spawn(Transform(position=(0, 90, 0)), Camera(viewport=(0, 0, 0.25, 1)))
    places = np.array([(0, 0, 0), (3, 1, 1), (-2, 2, 0)])
    ids = app.world.spawn_many(3, Transform(position=places, scale=0.6), Mesh(shape="sphere"))
    drawn, depths = run(app).read_frame("entity_id").squeeze(), app.read_frame("linear_depth").squeeze()
    view = app.view()
    assert view.rect == (50, 12, 150, 108) and view.size == (150, 108)
    for id, (x, y, metres) in zip(ids, view.project(places), strict=True):
        assert np.argwhere(drawn == id).mean(axis=0) == pytest.approx((y - 12.5, x - 50.5), abs=0.4)
        assert depths[drawn == id].min() == pytest.approx(metres - 0.3, abs=0.05)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(st.tuples(*[st.floats(-180, 180)] * 3), st.sampled_from(["perspective", "orthographic"]), st.floats(10, 150))
def test_ray_goes_through_what_projects_to_its_pixel(start, rotation, projection, fov):
    app = start(render=False, width=320, height=200)
    app.world.spawn(Transform(position=(3, 4, 5), rotation=rotation), Camera(projection=projection, fov=fov))
    pixels = np.random.default_rng(0).uniform(0, 200, (9, 2))
    origins, directions = app.view().ray(pixels)
    assert app.view().project(origins + 7 * directions)[:, :2] == pytest.approx(pixels, abs=1e-3)
    assert np.linalg.norm(directions, axis=1) == pytest.approx(1) and app.view().ray(pixels[0])[0].shape == (3,)


def test_intrinsics_are_those_of_a_pinhole(facing):
    app = facing(render=False, width=80, height=60)
    assert app.view().intrinsics == pytest.approx(np.array([[30, 0, 39.5], [0, 30, 29.5], [0, 0, 1]]))
    app.resize(40, 20)
    assert app.view("camera").project((1, 2, 0)) == pytest.approx((22, 6, 5))
    assert app.view().ground([(20, 20), (20, 0)], height=-3) == pytest.approx(
        np.array([(0, -3, 2), [np.nan] * 3]), nan_ok=True
    )


def test_rectangle_selects_what_matches_and_is_in_front(facing):
    app = facing(render=False)
    ids = app.world.spawn_many(4, Transform(position=[(1, 1, 0), (-1, 1, 0), (-1, -1, 10), (4, 4, 0)]), Unit())
    app.world.spawn(Transform(position=(1, 1, 0)))
    assert app.view().select((45, 20), (32, 32), "with Unit").tolist() == [ids[0]]
    assert app.view().pick((27, 27), "with Unit") == ids[1] and app.view().pick((2, 60), "Unit") == 0
    with pytest.raises(EcsError, match="has no Camera"):
        app.view(ids[0])
    with pytest.raises(EcsError, match="`pixel`"):
        app.view().ray((1, 2, 3))


def test_playtest_clicks_on_the_world(write, cli):
    write("cinder.toml", 'kind = "project"\ninput = "input.toml"\nschedule = "schedule.toml"')
    write("input.toml", 'kind = "input"\ncontexts.play = { order = "mouse.left", aim = "mouse.position" }')
    entry = '{ run = "logic:order", stage = "fixed_update", query = "mut Transform, with Mesh" }'
    write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\nsystems.order = {entry}')
    code = """
        def order(ctx, transform):
            if ctx.input.just_pressed("order"):
                transform.position = ctx.view().ground(ctx.input.value("aim"))
        """
    write("logic.py", code)
    camera = "{ Transform = { position = [0, 9, 9], look_at = [0, 0, 0] }, Camera = {} }"
    write("level.toml", f'kind = "scene"\nentities.eye = {camera}\nentities.it = {{ Transform = {{}}, Mesh = {{}} }}')
    there = "length(it.Transform.position - vec3(3, 0, -2)) < 0.01"
    step = f'{{ point_at = [3, 0, -2], press = "mouse.left", expect = "{there}" }}'
    write("click.toml", f'kind = "playtest"\nscene = "level.toml"\nsteps = [{step}]')
    assert (result := cli("playtest")).status == 0, result
    write("level.toml", 'kind = "scene"\nentities = { eye.TopDownCamera = {}, it = { Transform = {}, Mesh = {} } }')
    assert (result := cli("playtest")).status == 0, result  # a rig has not placed its camera before the first frame
    write("click.toml", 'kind = "playtest"\nscene = "level.toml"\nsteps = [{ point_at = [0, 0, 99] }]')
    assert (result := cli("playtest")).status == 1 and "out of view" in result.out + result.err
