import numpy as np
import pytest

import cinder
from cinder import AssetError, Assets, Collider, DirectionalLight, Material, Mesh, Physics, RigidBody, Transform
from cinder.core.log import Level
from cinder.core.math3d import srgb_to_linear
from cinder.gfx.subsystem import Gpu
from tests.drawing import png
from tests.support import run

SQUARE, FACES = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float), [(0, 1, 2), (0, 2, 3)]
FLOOR = SQUARE[:, [0, 2, 1]] * (1, 1, -1)
WHITE = {"base_color": (1, 1, 1), "unlit": True}


def within(app, half, x=0):
    return (abs(app.x - x) < half) & (abs(app.y) < half)


def test_mesh_draws_nothing_until_it_is_added_and_follows_each_replacement(flat, hdr):
    app = flat()
    app.world.spawn_many(2, Transform(position=[(-2, 0, 0), (2, 0, 0)]), Mesh(source="memory:m"), Material(**WHITE))
    assert not hdr(app).any()
    for half, copies in [(1, 1), (0.5, 300), (1.5, 2), (0, 0), (1, 1)]:
        indices = np.arange(0, 4 * copies, 4)[:, None] + np.ravel(FACES)
        assert app.assets.add_mesh("m", np.tile(SQUARE * half, (copies, 1)), indices.ravel()) == "memory:m"
        assert (hdr(app)[..., 0] == within(app, half, -2) | within(app, half, 2)).all()
    app.assets.remove("m")
    assert not hdr(app).any()


@pytest.mark.parametrize("view", ["none", "wireframe"])
def test_replaced_mesh_is_culled_by_its_new_place(flat, view):
    app = flat(overrides={"settings.render.debug_view": view})
    app.world.spawn(Transform(), Mesh(source="memory:m"), Material(**WHITE))
    for x in (100, 0, 100, 2):
        app.assets.add_mesh("m", np.add(SQUARE, (x, 0, 0)), FACES)
        assert run(app).read_frame()[..., :3].any() == (x < 4)
    assert ((app.read_frame("entity_id") != 0) == within(app, 1, 2)).all()


def test_pass_draws_a_mesh_that_is_replaced(flat, hdr, write):
    write(
        "a.wgsl",
        "fn vertex(v: Vertex) -> Vertex { return v; }\n"
        "fn fragment(i: Fragment, s: Surface) -> vec4f { return vec4f(1.0); }",
    )
    table = 'type = "geometry"\nshader = "a.wgsl"\nafter = "opaque"\nmesh = "memory:m"\nmodifies = "hdr"'
    app = flat(pipeline=write("p.toml", f'kind = "pipeline"\nextends = "cinder:flat"\n[passes.a]\n{table}'))
    assert not hdr(app).any()
    for half, copies in [(1, 1), (2, 1), (0.5, 9)]:
        app.assets.add_mesh("m", np.tile(SQUARE * half, (copies, 1)), np.add(FACES, 4 * copies - 4))
        assert (hdr(app)[..., 0] == within(app, half)).all()


def test_colours_uvs_and_texture_multiply(flat, hdr):
    app, pixels = (
        flat(),
        np.array([[(255, 0, 0), (0, 188, 0)], [(0, 0, 255), (255,) * 3]], np.uint8).repeat(8, 0).repeat(8, 1),
    )
    mesh = app.assets.add_mesh("m", SQUARE * 4, FACES, uvs=SQUARE[:, :2] * (0.5, -0.5) + 0.5, colors=[(1, 1, 0.5)] * 4)
    app.world.spawn(Transform(), Mesh(source=mesh), Material(texture="memory:t", **WHITE))
    for given in (pixels, srgb_to_linear(pixels[::-1] / 255) * 3, pixels[::8, ::8].repeat(20, 0).repeat(30, 1)):
        app.assets.add_texture("t", given)
        linear = srgb_to_linear(given / 255) if given.dtype == np.uint8 else given
        assert hdr(app)[16::32, 16::32] == pytest.approx(linear[np.ix_([0, -1], [0, -1])] * (1, 1, 0.5), abs=0.01)


def test_mesh_without_normals_is_lit_like_a_shape_and_its_shadow_follows(overhead, hdr):
    made, shape = overhead(), overhead()
    made.world.spawn(Transform(position=(0, 2, 0)), Mesh(source="memory:roof"))
    roof = shape.world.spawn(Transform(position=(0, 2, 0)), Mesh(shape="plane"))
    for app in (made, shape):
        app.world.spawn(Transform(rotation=(-45, 0, 0)), DirectionalLight(intensity=2, shadows=True))
    for half in (0.5, 1):
        made.get(Assets).add_mesh("roof", FLOOR * half, FACES)
        roof[Transform].scale = 2 * half
        assert hdr(made) == pytest.approx(hdr(shape), abs=2e-3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"positions": SQUARE[:, :2]}, "`positions` must have the shape"),
        ({"positions": SQUARE * np.nan}, "`positions`.*finite"),
        ({"positions": SQUARE * 1e300}, "`positions`.*finite"),
        ({"indices": [0, 1, 4]}, "`indices`.*4"),
        ({"indices": [0, 1, -1]}, "`indices`.*-1"),
        ({"indices": [0, 1, 2**32 + 2]}, "`indices`"),
        ({"indices": [0, 1]}, "`indices`"),
        ({"indices": [0.0, 1.5, 2.0]}, "`indices` must hold whole numbers"),
        ({"normals": SQUARE[:3]}, "`normals` must have the shape"),
        ({"uvs": [(0, np.inf)] * 4}, "`uvs`.*finite"),
        ({"colors": ["red"] * 4}, "`colors` must hold numbers"),
    ],
)
def test_bad_array_is_named(start, given, message):
    assets = start(render=False).get(Assets)
    with pytest.raises(AssetError, match=message):
        assets.add_mesh("m", **{"positions": SQUARE, "indices": FACES} | given)


@pytest.mark.parametrize(
    "pixels", [np.zeros((2, 2, 2), np.uint8), np.zeros((2, 2, 3), int), np.full((2, 2, 3), np.nan), np.zeros((0, 2, 3))]
)
def test_bad_pixels_are_named(start, pixels):
    with pytest.raises(AssetError, match="`pixels`"):
        start(render=False).get(Assets).add_texture("t", pixels)


def test_snapshot_holds_the_arrays_and_a_save_only_the_name(flat, hdr, start, tmp_path):
    app, positions = flat(), SQUARE.copy()
    app.world.spawn(Transform(), Mesh(source=app.assets.add_mesh("a.b/é", positions, FACES)), Material(**WHITE))
    positions *= 2
    snapshot = app.snapshot()
    app.assets.add_mesh("a.b/é", positions, FACES)
    assert (hdr(app)[..., 0] == within(app, 2)).all()
    app.restore(snapshot)
    assert (hdr(app)[..., 0] == within(app, 1)).all()
    app.save(tmp_path / "save.toml")
    loaded = start(tmp_path / "save.toml")
    assert not hdr(loaded).any()
    loaded.get(Assets).add_mesh("a.b/é", positions, FACES)
    assert (hdr(loaded)[..., 0] == within(app, 2)).all()


def test_replacing_in_every_frame_takes_no_more_memory(flat):
    app, sizes = flat(), []
    app.world.spawn(Transform(), Mesh(source="memory:m"), Material(texture="memory:t"))
    app.world.spawn(Transform(), cinder.Line(source="memory:l"), cinder.Terrain(source="memory:t"))
    app.world.spawn(Transform(), cinder.Tilemap(source="memory:t"))
    for frame in range(120):
        colors = [(1, 1, 1)] * (4 + 400 * (frame % 3)) if frame % 2 else None
        app.assets.add_mesh("m", np.tile(SQUARE, (1 + 100 * (frame % 3), 1)), FACES, colors=colors)
        app.assets.add_texture("t", np.full((8 + frame % 5, 8, 4), frame % 2 * 0.5 + 0.5))
        app.assets.add_line("l", np.tile(SQUARE, (1 + frame % 20, 1)))
        device = run(app).get(Gpu).device
        sizes.append(len(device.buffers) + len(device.textures))
    assert max(sizes[80:]) <= max(sizes[:40])


@pytest.mark.parametrize("backend", ["rapier", "bullet"])
def test_collider_follows_the_mesh_and_a_snapshot(start, backend):
    pytest.importorskip({"rapier": "rapier3d", "bullet": "pybullet"}[backend])
    app = start(render=False, overrides={"subsystems.physics.backend": backend})
    floor = app.world.spawn(Transform(), Mesh(source="memory:floor"), Collider(shape="mesh"))

    def height():
        hit = run(app).get(Physics).raycast((0.3, 9, 0.2), (0, -1, 0))
        return hit and round(9 - hit.distance, 2)

    assert height() is None and not [each for each in app.log.records if each.level >= Level.WARNING]
    app.get(Assets).add_mesh("floor", np.add(FLOOR, (0, 1, 0)), FACES)
    assert height() == 1
    snapshot = app.snapshot()
    app.get(Assets).add_mesh("floor", np.add(FLOOR, (0, 2, 0)), FACES)
    assert height() == 2
    floor[Mesh].source = app.get(Assets).add_mesh("other", np.add(FLOOR, (0, 3, 0)), FACES)
    assert height() == 3
    app.restore(snapshot)
    assert height() == 1
    ball = app.world.spawn(Transform(position=(0, 2, 0)), Collider(shape="sphere"), RigidBody())
    assert run(app, 150).world.entity(ball.id)[Transform].position[1] == pytest.approx(1.5, abs=0.02)
    app.get(Assets).add_mesh("floor", FLOOR, FACES)  # under a body that has gone to sleep
    assert run(app, 90).world.entity(ball.id)[Transform].position[1] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("alpha", [0, 128])
def test_clear_parts_of_a_materials_texture_are_clear(flat, hdr, write, alpha):
    write("leaf.png", png(np.array([[(0, 255, 0, 255)] * 16 + [(0, 0, 0, alpha)] * 16], np.uint8)))
    app = flat()
    app.world.spawn(Transform(rotation=(90, 0, 0), scale=8), Mesh(shape="plane"), Material(texture="leaf.png", **WHITE))
    app.world.spawn(cinder.Environment(background=(1, 0, 0)))
    assert hdr(app)[32, [16, 48]] == pytest.approx(np.array([(0, 1, 0), (1 - alpha / 255, 0, 0)]), abs=0.01)
