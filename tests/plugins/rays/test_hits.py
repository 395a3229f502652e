"""A ray through each pixel must hit what the rasteriser draws there."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Appearance, Assets, Camera, GpuError, Material, Mesh, Model, Morph, Terrain, Transform
from cinder.plugins.rays import texels
from cinder.plugins.rays.layout import MOST_DEPTH
from cinder.plugins.rays.trees import children_of
from tests.drawing import png
from tests.gltf_builder import tentacle
from tests.support import run

PIPELINE = """
kind = "pipeline"
extends = "cinder:fast"
lod_error = 0
resources.traced.format = "rgba32float"
passes.opaque.shader = "albedo.wgsl"
passes.trace = { type = "compute", shader = "trace.wgsl", reads = ["ray_scene", "ray_textures"], writes = "traced" }
"""
TRACE = """
#include "cinder:ray_surfaces.wgsl"

fn compute(id: vec3u) {
    let ahead = (frame.inverse_view * vec4f(view_position((vec2f(id.xy) + 0.5) / frame.size, 1.0), 0.0)).xyz;
    let found = follow_ray(Ray(frame.camera_position, normalize(ahead)));
    let texel = vec4f(found.met.surface.base_color.rgb, distance_of_point(found.met.position));
    textureStore(traced, id.xy, select(texel, vec4f(0.0), found.met.hit.triangle == 0u));
}
"""


@pytest.fixture
def app(start, write):
    (
        write("trace.wgsl", TRACE),
        write("albedo.wgsl", "fn fragment(in: Fragment, s: Surface) -> vec4f { return s.base_color; }"),
    )
    app = start(pipeline=write("pipeline.toml", PIPELINE), width=96, height=96)
    app.world.spawn(Transform(position=(0, 3, 9), look_at=(0, 0, 0)), Camera(), name="camera")
    return app


def check(app, *, color_tolerance=0.01, least=0.03):
    traced, drawn, colors = run(app).read_frame("traced"), app.read_frame("linear_depth"), app.read_frame("hdr")
    drawn = np.where(np.isfinite(drawn), drawn, 0)
    is_wrong = np.abs(traced[..., 3] - drawn) > 2e-3 * drawn
    is_wrong |= (drawn > 0) & (np.abs(traced - colors)[..., :3].max(axis=-1) > color_tolerance)
    assert (drawn > 0).mean() > least and is_wrong.sum() <= 0.01 * (drawn > 0).sum()  # edges round either way


def scatter(app, count, shape, seed=0):
    random = np.random.default_rng(seed)
    scales = random.uniform(0.3, 1.2, (count, 3)) * random.choice([-1, 1], (count, 3))
    placed = Transform(
        position=random.uniform(-4, 4, (count, 3)), rotation=random.uniform(0, 360, (count, 3)), scale=scales
    )
    return app.world.spawn_many(
        count, placed, Mesh(shape=shape), Material(base_color=random.random((count, 3)), double_sided=True)
    )


def test_rays_follow_what_comes_goes_moves_and_rests(app):
    world, cubes = app.world, scatter(app, 40, "cube")
    check(app)
    spheres = scatter(app, 10, "sphere", seed=1)
    check(app)
    for step in range(3):
        world.scatter(
            cubes[:9], Transform.position, world.gather(cubes[:9], Transform.position) + np.array([0.7, 0, step])
        )
        check(app)
    world.despawn(cubes[5:20])
    world.add(spheres[:4], Appearance(visible=False))
    world.scatter(spheres, Material.base_color, (0, 1, 0, 1))
    check(app)
    app.run(135)  # by when those that moved have joined the still ones
    check(app)
    scatter(app, 300, "cylinder", seed=2)  # which outgrows the records
    check(app)


def test_a_flattened_a_vast_and_a_distant_mesh_spoil_nothing(app):
    scatter(app, 30, "cube")
    app.world.spawn(Transform(position=(0, -5, 0), scale=(3e3, 0, 3e3)), Mesh(shape="plane"))
    app.world.spawn(Transform(position=(0, -1e9, 0)), Mesh())
    app.world.spawn(Transform(scale=0), Mesh())
    check(app)


def test_an_empty_world_is_missed(app):
    assert not run(app).read_frame("traced").any()


def test_rays_hit_a_mesh_as_its_joints_and_morphs_have_it(app, tmp_path):
    tentacle(tmp_path / "tentacle.gltf")
    world = app.world
    models = [
        world.spawn(Transform(position=(x, -2, 3), scale=2.5), Model(source="tentacle.gltf"), name=f"at{x}")
        for x in (0, 2)
    ]
    check(app)
    world.entity("at0/middle")[Transform].rotation = (0, 0, 50)
    check(app)
    world.add(models[1], Morph(weights=[1.0]))
    check(app)


def test_rays_hit_a_mesh_that_is_replaced(app):
    assets, (z, x) = app.get(Assets), np.mgrid[-4:4:9j, -4:4:9j].reshape(2, -1)
    cells = np.flatnonzero((x < 4) & (z < 4))[:, None] + (0, 9, 10, 0, 10, 1)
    source = assets.add_mesh("sheet", np.column_stack([x, 0 * x, z]), cells.reshape(-1, 3))
    app.world.spawn(Transform(), Mesh(source=source), Material(double_sided=True))
    check(app)
    for phase in (0, 1):
        assets.add_mesh("sheet", np.column_stack([x, 0.4 + 0.4 * np.sin(x + phase), z]), cells.reshape(-1, 3))
        check(app)


def test_rays_hit_terrain_with_its_layers(app, write):
    z, x = np.mgrid[:129, :97] / 12
    write("hills.png", png((127 + 120 * np.sin(x) * np.cos(z)).astype(np.uint8)))
    write("sand.png", png(np.full((4, 4, 3), (200, 150, 60), np.uint8)))
    app.world.spawn(Transform(position=(0, -2, -10), scale=(40, 2, 40)), Terrain(source="hills.png", base="sand.png"))
    check(app)


def test_rays_read_textures_and_pass_their_holes(app, write):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 4, 4), np.uint8)
    pixels[..., 3] = np.where(np.eye(4), 0, 255)
    write("holes.png", png(pixels))
    write(
        "holes.toml",
        'kind = "material"\nalpha = "mask"\ntextures.base_color = { file = "holes.png", filter = "nearest" }',
    )
    app.world.spawn(Transform(rotation=(90, 0, 0), scale=8), Mesh(shape="plane"), Material(source="holes.toml"))
    live = app.get(Assets).add_texture("live", np.full((2, 2, 3), (255, 0, 0), np.uint8))
    app.world.spawn(Transform(position=(0, -1, -4), scale=5), Mesh(), Material(texture=live))
    check(app)
    app.get(Assets).add_texture("live", np.full((2, 2, 3), (0, 0, 255), np.uint8))
    check(app)


def test_too_many_triangles_are_refused(app, monkeypatch):
    monkeypatch.setattr(texels, "MOST_ROWS", 1)
    scatter(app, 1, "sphere")
    with pytest.raises(GpuError, match="too large to trace rays in"):
        run(app).read_frame("traced")


@given(st.integers(2, 400), st.sampled_from([0.0, 1.0, 1.15]))
def test_a_tree_has_each_leaf_once_and_fits_the_stack(count, growth):
    """Boxes that coincide, and boxes that grow geometrically, are the worst for the heuristic."""
    corners = growth ** np.arange(count)[:, None] * np.random.default_rng(count).uniform(1, 1.01, (count, 3)) * 1e-9
    children = children_of(np.hstack([corners, 1.1 * corners]).astype(np.float32))
    depths = np.ones(len(children), int)
    for node, pair in enumerate(children):
        depths[pair[pair >= 0]] = depths[node] + 1
    assert sorted(-1 - children[children < 0]) == list(range(count)) and depths.max() <= MOST_DEPTH
