"""Blended surfaces against the `over` operator, from the far one to the near."""

import numpy as np
import pytest

import cinder
from cinder import Camera, Material, Mesh, Transform
from cinder.assets.mesh import POSITION
from cinder.assets.shapes import shape_mesh
from tests.support import run

RED, GREEN, BLUE = np.eye(3)


def over(*layers, alpha=0.8):
    """The first is the nearest."""
    return sum(color * alpha * (1 - alpha) ** number for number, color in enumerate(layers))


def glaze(color=(1, 1, 1), **more):
    return Material(base_color=(*color, 0.8), unlit=True, **more)


def add_boxes(app, *boxes):
    """One mesh, from each box's centre, size, and colours at +Z and -Z."""
    cube = shape_mesh("cube")
    corners, indices = cube.vertices[:, POSITION], cube.lods[0].indices
    app.get(cinder.Assets).add_mesh(
        "boxes",
        np.concatenate([corners * size + centre for centre, size, _, _ in boxes]),
        np.concatenate([indices + number * len(corners) for number in range(len(boxes))]),
        colors=np.concatenate([np.where(corners[:, 2:] > 0, front, back) for _, _, front, back in boxes]),
    )


def look_from(app, z):
    camera = app.world.entity("camera")[Transform]
    camera.position, camera.rotation = (0, 0, z), (0, 180 * (z < 0), 0)
    return run(app).read_frame("hdr")[32, 32, :3]


@pytest.mark.parametrize("projection", ["perspective", "orthographic"])
def test_the_near_faces_of_a_two_sided_mesh_are_on_top(facing, projection):
    app = facing()
    app.world.entity("camera")[Camera].projection = projection
    add_boxes(app, (0, 1, RED, BLUE))
    box = app.world.spawn(Transform(), Mesh(source="memory:boxes"), glaze(double_sided=True))
    assert look_from(app, 5) == pytest.approx(over(RED, BLUE), abs=0.003)
    assert look_from(app, -5) == pytest.approx(over(BLUE, RED), abs=0.003)
    box[Transform].scale = (1, 1, -1)
    assert look_from(app, 5) == pytest.approx(over(BLUE, RED), abs=0.003)
    app.world.spawn(Transform(position=(0, 0, 2)), Mesh(source="memory:boxes"), glaze(double_sided=True))
    assert look_from(app, 5) == pytest.approx(over(RED, BLUE, BLUE, RED), abs=0.003)


@pytest.mark.parametrize("two_sided", [False, True])
def test_the_parts_of_one_mesh_are_in_order_from_either_side(facing, two_sided):
    app, layers = facing(), (RED, GREEN, BLUE, RED + GREEN)
    add_boxes(app, (0, 1, RED, RED))
    app.world.spawn(Transform(), Mesh(source="memory:boxes"), glaze(double_sided=two_sided))
    look_from(app, 5)
    in_a_row = [((0, 0, 1), 1, RED, GREEN), ((0, 0, -1), 1, BLUE, RED + GREEN)]
    nested = [(0, 3, RED, RED + GREEN), (0, 1, GREEN, BLUE)]
    for boxes, fronts in [(in_a_row, (0, 2)), (nested, (0, 1))]:
        add_boxes(app, *boxes)
        for z, order in [(5, layers), (-5, layers[::-1])]:
            seen = order if two_sided else [order[number] for number in fronts]
            assert look_from(app, z) == pytest.approx(over(*seen), abs=0.003)


def test_a_material_still_knows_the_back_of_a_face(facing, write):
    surface = "var s = standard; s.base_color = vec4f(f32(in.front), in.normal.z, f32(!in.front), 0.8); return s;"
    write("sides.wgsl", f"fn surface(in: Fragment, standard: Surface) -> Surface {{ {surface} }}")
    app, source = facing(), write("sides.toml", 'kind = "material"\nshader = "sides.wgsl"')
    app.world.spawn(Transform(), Mesh(), glaze(double_sided=True, source=source))
    assert look_from(app, 5) == pytest.approx(over(RED + GREEN, BLUE + GREEN), abs=0.003)


def test_boxes_decide_the_order_where_centres_would_mislead(facing):
    app = facing()
    app.world.entity("camera")[Transform].rotation = (-30, 0, 0)
    water = app.world.spawn(Transform(position=(0, -3, 30), scale=200), Mesh(shape="plane"), glaze(BLUE))
    float_ = app.world.spawn(Transform(position=(0, -2, 1.5)), Mesh(), glaze(RED))
    assert run(app).read_frame("hdr")[32, 32, :3] == pytest.approx(over(RED, BLUE), abs=0.003)
    water[Transform].position, float_[Transform].position = (0, -3, -50), (0, -4, -1.9)
    assert run(app).read_frame("hdr")[32, 32, :3] == pytest.approx(over(BLUE, RED), abs=0.003)
    app.world.despawn(water)
    app.world.spawn(Transform(position=(0, -4, -2.5), scale=3), Mesh(), glaze(GREEN))  # it holds the other
    assert run(app).read_frame("hdr")[32, 32, :3] == pytest.approx(over(GREEN, RED), abs=0.003)


def test_thousands_of_unlike_surfaces_stay_in_order(start, hdr):
    app, random = start(), np.random.default_rng(0)
    app.world.spawn(Transform(position=(7.5, 7.5, 50)), Camera(projection="orthographic", height=16))
    row, column, layer = np.indices((16, 16, 12)).reshape(3, -1)
    colors, kinds = random.random((len(row), 3)), random.integers(0, 2, len(row))
    places = np.column_stack([column, 15 - row, -layer * 0.01 - random.random(256).repeat(12)])
    finish = Material(base_color=np.column_stack([colors, 0.5 + 0 * row]), unlit=True, casts_shadows=kinds == 0)
    app.world.spawn_many(len(row), Transform(position=places, scale=(0.6, 0.6, 0.001)), Mesh(), finish)
    expected = over(*colors.reshape(16, 16, 12, 3).transpose(2, 0, 1, 3), alpha=0.5)
    assert hdr(app)[2::4, 2::4] == pytest.approx(expected, abs=0.004)
    assert app.stats()["draws"]["transparent"] < 500
