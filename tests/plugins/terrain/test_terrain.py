import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Assets, Camera, Collider, DirectionalLight, Environment, Material, Mesh, Physics, Terrain, Transform
from cinder.plugins.terrain.detail import choose
from cinder.plugins.terrain.relief import PATCH, Relief
from cinder.render.execute.views import CameraView
from tests.drawing import png
from tests.support import NO_RELOADING, lines_run, only_fault, run


def hills(rows, columns, roughness=0.02, seed=0):
    z, x = np.mgrid[:rows, :columns]
    bumps = roughness * np.random.default_rng(seed).random((rows, columns)) * (x < columns / 3)
    return 0.45 + 0.25 * np.sin(x / 17) * np.cos(z / 23) + 0.15 * np.sin(z / 7 + x / 31) + bumps


@pytest.mark.parametrize(
    ("source", "backend", "signs"),
    [
        ("hills.png", "rapier", (1, 1, 1)),
        ("memory:hills", "rapier", (-1, 1, 1)),
        ("memory:hills", "bullet", (1, 1, -1)),
        ("memory:hills", "bullet", (-1, 1, -1)),
    ],
)
def test_it_is_drawn_where_its_collider_is(overhead, write, source, backend, signs):
    heights = hills(70, 45, roughness=0.1)
    write("hills.png", png((heights * 65535).astype(np.uint16)))
    app = overhead(overrides={"settings.render.lod_error": 0, "subsystems.physics.backend": backend})
    app.world.despawn(app.world.entity("floor"))
    app.get(Assets).add_texture("hills", heights)
    place = Transform(position=(0.3, 1, -0.2), rotation=(0, 25, 0), scale=np.multiply((14, 3, 13), signs))
    app.world.spawn(place, Terrain(source=source), Collider(shape="heightfield", source=source))
    depth, origins = run(app).read_frame("linear_depth"), np.add(app.ground, (0, 20, 0)).reshape(-1, 3)[::7]
    hits = [app.get(Physics).raycast(origin, (0, -1, 0)).distance for origin in origins]
    assert depth.ravel()[::7] == pytest.approx(hits, abs=3e-3)


@pytest.mark.parametrize("shape", [(513, 513), (300, 421)])
def test_levels_of_detail_leave_no_cracks_and_stay_within_the_error(start, shape):
    pictures = []
    for error in (0, 1, 8):
        app = start(width=200, height=200, pipeline="cinder:flat", overrides={"settings.render.lod_error": error})
        app.world.spawn(
            Transform(position=(0, 22, 40), rotation=(-55, 0, 0)), Camera(fov=50), Environment(background=(1, 0, 0))
        )
        terrain = Terrain(source=app.get(Assets).add_texture("hills", hills(*shape)))
        app.world.spawn(Transform(scale=(100, 3, 100)), terrain, Material(base_color=(0, 1, 0), unlit=True))
        assert run(app).read_frame("hdr")[..., 0].max() == 0
        pictures.append((app.read_frame("linear_depth"), app.stats()["meshes"]["opaque"]))
    (exact, most), (usual, fewer), (_, fewest) = pictures
    assert np.percentile(abs(usual - exact) / exact * 214, 99) < 2.5  # pixels along the ray, which meets it at a slant
    assert fewest < fewer < most / 2


@given(st.integers(2, 300), st.integers(2, 300), st.tuples(*[st.floats(-60, 60)] * 3), st.floats(0.1, 20))
def test_patches_cover_each_cell_once_and_know_their_coarser_neighbours(rows, columns, eye, error):
    relief = Relief("hills", hills(rows, columns).astype(np.float32))
    camera = CameraView(1, np.array(eye), np.eye(3), (0, 0, 400, 400), False, False, 60, 1, 0.1, 100, 1)
    patches = choose(relief, np.diag([100.0, 5, 100, 1])[:3], [camera], error).patches
    levels, covers = np.full((rows + 1, columns + 1), -1), np.zeros((rows - 1, columns - 1), int)
    for x, z, level, _ in patches:
        covers[cells := np.s_[z : z + (PATCH << level), x : x + (PATCH << level)]] += 1
        levels[1:-1, 1:-1][cells] = level
    assert (covers == 1).all()
    for x, z, level, sides in patches:
        right, bottom = min(x + (PATCH << level) + 1, columns), min(z + (PATCH << level) + 1, rows)
        beside = levels[[z + 1, z + 1, z, bottom], [x, right, x + 1, x + 1]]
        assert beside.max() <= level + 1 and sides == (beside > level) @ (1, 2, 4, 8)


def test_layers_blend_by_the_map_and_repeat_by_their_tiling(overhead, hdr):
    app = overhead()
    add, weights = app.get(Assets).add_texture, np.zeros((64, 64, 3))
    weights[:32, 32:], weights[32:, :32], weights[32:, 32:] = (1, 0, 0), (0, 0.25, 0), (1, 0, 1)
    colors = {"base": (0.2, 0.2, 0.2), "green": (0, 1, 0), "blue": (0, 0, 1)}
    layers = {name: add(name, np.array([[color]], float)) for name, color in colors.items()}
    layers["red"] = add("red", np.array([[(1.0, 0, 0)] * 8 + [(0.5, 0, 0)] * 8]))
    terrain = Terrain(source=add("flat", np.ones((2, 2))), map=add("map", weights), tiling=(1, 2, 1, 1), **layers)
    app.world.spawn(Transform(scale=(8, 1, 8)), terrain, Material(base_color=(1, 1, 1), unlit=True))
    expected = [(0.2, 0.2, 0.2), (1, 0, 0), (0.5, 0, 0), (1, 0, 0), (0.15, 0.4, 0.15), (0.5, 0, 0.5)]
    assert hdr(app)[[8, 8, 8, 8, 50, 50], [8, 36, 44, 52, 8, 36]] == pytest.approx(np.array(expected), abs=0.01)


def test_slope_is_lit_like_a_tilted_plane_and_follows_new_heights(overhead, hdr):
    land, plane = overhead(), overhead()
    land.world.remove(land.world.entity("floor"), Mesh)
    land.world.add(land.world.entity("floor"), Terrain(source="memory:ramp"))
    for app in (land, plane):
        app.world.spawn(Transform(rotation=(-50, 70, 0)), DirectionalLight(intensity=2))
    for rise in (0.1, -0.15):
        land.get(Assets).add_texture("ramp", np.linspace(-rise / 2, rise / 2, 90) * np.ones((40, 1)))
        plane.world.entity("floor")[Transform].rotation = (0, 0, np.degrees(np.arctan(rise)))
        assert hdr(land) == pytest.approx(hdr(plane), abs=3e-3)


def test_still_terrains_cost_no_python(facing):
    counts = []
    for count in (1, 30):
        app = facing(pipeline="cinder:flat", overrides=NO_RELOADING)
        app.world.spawn_many(count, Transform(), Terrain(source=app.get(Assets).add_texture("h", hills(9, 9))))
        counts.append(lines_run(run(app, 3)))
    assert counts[1] <= counts[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [('source = "thin.png"', "is 5 by 1 pixels; a terrain has 2 to 8,192"), ('red = "thin.png"', "where a map is red")],
)
def test_fault_is_located(write, line, message):
    write("thin.png", png(np.zeros((1, 5), np.uint8)))
    write("scene.toml", f'kind = "scene"\n[entities.a.Terrain]\n{line}\n')
    assert message in only_fault().message and only_fault().location.line == 3
