import numpy as np
import pytest
from PIL import Image

from cinder import Camera, DirectionalLight, Material, Mesh, Model, Morph, Transform
from cinder.assets.mesh import POSITION, Lod, MeshData
from cinder.assets.shapes import shape_mesh
from cinder.gfx.subsystem import Gpu
from cinder.render.rendering import Rendering
from tests import gltf_builder
from tests.gltf_builder import SQUARE, SQUARE_INDICES, Gltf
from tests.support import run

RED, GREEN = Material(base_color=(1, 0, 0), unlit=True), Material(base_color=(0, 1, 0), unlit=True)


def model(app, path, *more, **placed):
    return app.world.spawn(Transform(**placed), Model(source=path), *more)


@pytest.mark.parametrize("metres", [1, 10_000])
def test_linear_depth_is_exact_near_and_far(facing, metres):
    app = facing()
    app.world.spawn(Transform(position=(0, 0, 5 - metres), rotation=(90, 0, 0), scale=metres), Mesh(shape="plane"))
    depth = app.read_frame("linear_depth")
    assert (depth.shape, depth.dtype, depth[0, 0]) == ((64, 64), np.float32, np.inf)
    assert depth[17:47, 17:47] == pytest.approx(metres, rel=1e-3)


def test_entity_id_leads_to_the_entity_with_the_top_row_first(facing):
    app = facing()
    cube = app.world.spawn(Transform(position=(0, 3, 0)), Mesh())
    ids = app.read_frame("entity_id")
    assert (ids.dtype, app.world.entity_at(ids[12, 32]), app.world.entity_at(ids[52, 32])) == (np.uint32, cube, None)


def test_motion_is_this_frames_uv_minus_the_last(facing):
    app = facing()
    cube = app.world.spawn(Transform(position=(0, 0, -0.5)), Mesh())
    assert not run(app).read_frame("motion").any()
    cube[Transform].position = (0.2, 0.1, -0.5)
    assert run(app).read_frame("motion")[32, 32] == pytest.approx([0.02, -0.01], abs=1e-4)
    app.world.entity("camera")[Transform].position[0] = 0.1
    app.world.spawn_many(500, Transform())  # which makes the buffers grow
    assert run(app).read_frame("motion")[32, 32] == pytest.approx([-0.01, 0], abs=1e-4)
    assert np.abs(run(app).read_frame("motion")).max() < 1e-5


def test_mirrored_model_keeps_its_outside_and_two_mirrors_cancel(facing, tmp_path, hdr):
    app, gltf = facing(), Gltf()
    gltf.add("nodes", mesh=gltf.mesh(material=gltf.material()), scale=[-1, 1, 1])
    app.world.spawn(DirectionalLight())
    owner = model(app, gltf.write(tmp_path / "mirrored.gltf"))
    for scale in ((1, 1, 1), (-1, 1, 1), (-1, -1, 1)):
        owner[Transform].scale = scale
        assert hdr(app)[32, 32] == pytest.approx([0.96 / np.pi + 0.01 / np.pi] * 3, rel=0.01)
        assert app.read_frame("normals")[32, 32] == pytest.approx([0, 0, 1], abs=1e-3)
    owner[Transform].scale = (1, 1, -1)
    assert not run(app).read_frame("entity_id").any()


def test_normals_follow_the_inverse_transpose(facing, tmp_path):
    app, gltf = facing(), Gltf()
    gltf.add("nodes", mesh=gltf.mesh(SQUARE | {"NORMAL": [[0.5**0.5, 0.5**0.5, 0]] * 4}), scale=[4, 1, 1])
    model(app, gltf.write(tmp_path / "stretched.gltf"))
    assert app.read_frame("normals")[32, 32] == pytest.approx([0.243, 0.970, 0], abs=2e-3)


def test_one_byte_indices_draw_the_same_picture(facing, tmp_path):
    pictures = []
    for kind in (np.uint8, np.uint16):
        app, gltf = facing(), Gltf()
        gltf.add("nodes", mesh=gltf.mesh(indices=SQUARE_INDICES[:3].astype(kind)))
        model(app, gltf.write(tmp_path / f"{kind.__name__}.gltf"), RED)
        pictures.append(app.read_frame())
    assert np.array_equal(*pictures) and pictures[0][34, 35, 0] > 200


def test_ten_thousand_colours_are_one_draw_and_what_is_out_of_view_is_none(facing):
    app, random = facing(), np.random.default_rng(0)
    placed = Transform(position=random.uniform(-2, 2, (10_000, 3)), scale=0.05)
    app.world.spawn_many(10_000, placed, Mesh(), Material(base_color=random.random((10_000, 3))))
    assert run(app).stats()["draws"]["opaque"] == 1
    app.world.entity("camera")[Transform].rotation = (0, 180, 0)
    assert run(app).stats()["draws"]["opaque"] == 0


def test_caster_behind_the_camera_still_casts(overhead, hdr):
    app = overhead()
    app.world.spawn(Transform(rotation=(-90, 0, 0)), DirectionalLight(shadows=True))
    app.world.spawn(Transform(position=(0, 300, 0), scale=2), Mesh())
    assert (hdr(app)[32, 32, 0], hdr(app)[2, 2, 0] > 0.1) == (0, True)


def test_steady_frame_makes_nothing_and_uploads_only_what_changed(facing):
    app = facing()
    ids = app.world.spawn_many(20_000, Transform(position=(0, 0, 50)), Mesh())
    device, instances = run(app, 3).get(Gpu).device, app.get(Rendering).renderer.gpu_scene.instances

    def frame():
        created, uploaded = device.created, device.uploaded_bytes
        app.run_frame()
        assert device.created == created
        return device.uploaded_bytes - uploaded, instances.recomputed

    idle, _ = frame()
    assert idle < 10_000
    for (transform,) in app.world.query("mut Transform, with Mesh"):
        transform.position[:] = transform.position
    assert frame() == (idle, 0)
    for item in (16, 0):  # its first move marks it as moving, and each has the view culled again
        app.world.entity(ids[777])[Transform].position[0] += 1
        assert frame() == (idle + 48 + 256 + item, 1)


def test_level_of_detail_falls_with_distance_and_does_not_flicker(facing):
    app = facing(width=256, height=256, overrides={"settings.render.debug_view": "lods"})
    ball = app.world.spawn(Transform(), Mesh(shape="sphere"))

    def level(metres):
        ball[Transform].position = (0, 0, 5 - metres)
        return int(run(app).read_frame()[128, 128, :3].argmax())

    distances = np.geomspace(0.9, 6, 25)
    leaving, returning = [level(each) for each in distances], [level(each) for each in distances[::-1]][::-1]
    assert leaving == sorted(leaving) and set(leaving) == {0, 1, 2}
    assert all(np.less_equal(leaving, returning)) and leaving != returning


def test_changing_and_removing_components_shows_in_the_next_frame(facing, hdr, tmp_path):
    app = facing()
    world, owner = app.world, model(app, gltf_builder.square(tmp_path / "a.gltf", emissiveFactor=[0, 0, 1]))
    seen = [hdr(app)[32, 32]]
    for change in (
        lambda: world.add(owner, RED),
        lambda: world.add(owner.children[0], GREEN),
        lambda: setattr(owner.children[0][Material], "base_color", (1, 1, 0)),
        lambda: world.remove([owner, *owner.children], Material),
        lambda: (world.despawn(owner), world.spawn(Mesh(), RED)),
        lambda: world.remove(world.single(Mesh), Mesh),
    ):
        change()
        seen.append(hdr(app)[32, 32])
    assert np.array(seen).tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 0, 0]]


def test_blended_surfaces_are_drawn_back_to_front(facing, hdr):
    app = facing()
    for z, shape, color in [(1, "plane", (1, 0, 0, 0.5)), (-1, "plane", (0, 0, 1, 0.5)), (0, "cube", (0, 1, 0, 0.5))]:
        app.world.spawn(
            Transform(position=(0, 0, z), rotation=(90, 0, 0)),
            Mesh(shape=shape),
            Material(base_color=color, unlit=True),
        )
    assert hdr(app)[32, 32] == pytest.approx([0.5, 0.25, 0.125], abs=1e-3)


def test_mask_cuts_the_surface_and_its_shadow(overhead, hdr, write, tmp_path):
    Image.fromarray(np.uint8([[[255, 255, 255, 255], [255, 255, 255, 0]]])).save(tmp_path / "half.png")
    write(
        "half.toml",
        'kind = "material"\nalpha = "mask"\ntextures.base_color = { file = "half.png", filter = "nearest" }',
    )
    app = overhead()
    app.world.spawn(Transform(rotation=(-45, 0, 0)), DirectionalLight(shadows=True))
    card = app.world.spawn(Transform(position=(0, 3, 2), scale=2), Mesh(shape="plane"), Material(source="half.toml"))
    shade, ids = hdr(app)[24, :, 0], app.read_frame("entity_id")[48]
    assert (shade[28], shade[36] > 0.1) == (0, True)
    assert (app.world.entity_at(ids[28]), app.world.entity_at(ids[36]).name) == (card, "floor")


def test_textures_are_decoded_from_srgb_and_mipped_in_linear_light(facing, hdr, tmp_path):
    Image.fromarray(np.uint8(np.indices((256, 256)).sum(axis=0) % 2 * 188)).save(tmp_path / "checks.png")
    app = facing()
    app.world.spawn(Mesh(), Material(base_color="#ffffff", unlit=True, texture=tmp_path / "checks.png"))
    assert hdr(app)[32, 32] == pytest.approx([0.503 / 2] * 3, abs=0.005)


def test_skin_moves_vertices_bounds_and_motion_with_its_joints(facing, tmp_path):
    app = facing()
    path = gltf_builder.tentacle(tmp_path / "arm.gltf")
    arm, _ = model(app, path, position=(-30, -1, 0)), model(app, path, position=(3, 0, 0))
    assert run(app).read_frame("entity_id")[32, 32] == 0
    root = next(child for child in arm.children if child.name.endswith("root"))
    root[Transform].position = (30, 0, 0)
    assert app.world.entity_at(run(app).read_frame("entity_id")[32, 32]).parent == arm
    assert app.stats()["draws"]["opaque"] == 1
    root[Transform].position = (30.1, 0, 0)
    assert run(app).read_frame("motion")[32, 32] == pytest.approx([0.1 / (2 * 4.83), 0], abs=3e-4)


def test_morph_weights_move_vertices_and_bounds(facing, tmp_path):
    app, gltf = facing(), Gltf()
    targets = [{"POSITION": [[20, 0, 0]] * 4}, {"POSITION": [[0, 0, 2]] * 4}]
    gltf.add("nodes", mesh=gltf.mesh(targets=targets), translation=[-20, 0, 0], weights=[1, 0])
    owner = model(app, gltf.write(tmp_path / "morph.gltf"))
    assert run(app).read_frame("linear_depth")[32, 32] == pytest.approx(5)
    app.world.add(owner, Morph(weights=[1, 0.75]))
    assert run(app).read_frame("linear_depth")[32, 32] == pytest.approx(3.5)
    owner[Morph].weights[0] = 1.01
    assert run(app).read_frame("motion")[32, 32] == pytest.approx([0.2 / 7, 0], abs=3e-4)
    assert run(app).read_frame("motion")[32, 32] == pytest.approx([0, 0], abs=1e-5)


def test_viewports_split_the_frame_and_a_camera_can_draw_a_texture(start):
    app = start(overrides={"settings.render.tonemap": "none"})
    world = app.world
    world.spawn(Transform(position=(0, 0, 0.7)), Camera(viewport=(0, 0, 0.5, 1)))
    world.spawn(Transform(position=(9, 0, 0.7)), Camera(viewport=(0.5, 0.5, 0.5, 0.5)))
    spy = world.spawn(Transform(position=(18, 0, 0.7)), Camera(texture_size=16))
    world.spawn(Mesh(), RED)
    world.spawn(Transform(position=(9, 0, 0)), Mesh(), Material(base_color="#ffffff", unlit=True, camera=spy))
    world.spawn(Transform(position=(18, 0, 0)), Mesh(), GREEN)
    pixels = app.read_frame()[[32, 48, 16], [16, 48, 48], :3]
    assert np.abs(pixels - np.array([[255, 0, 0], [0, 255, 0], [0, 0, 0]])).max() <= 1
    assert app.read_frame("ldr")[[32, 48], [16, 48], :3] == pytest.approx(np.eye(3)[:2], abs=0.01)


def test_debug_lines_are_one_draw_for_one_frame(facing):
    app = facing()
    app.draw.line([(-3, y, 0) for y in (0.08, 2)], [(3, y, 0) for y in (0.08, 2)], "#ff0000")
    app.draw.sphere(np.zeros((100, 3)), 0.5)
    assert run(app).read_frame()[31, 24].tolist() == [255, 0, 0, 255]
    assert app.stats()["draws"]["debug_lines"] == 1
    assert not run(app).read_frame()[..., :3].any()


def test_values_that_a_system_drove_out_of_range_do_not_stop_the_frame(facing):
    app = facing()
    app.world.spawn(Transform(rotation=(-40, 0, 0)), DirectionalLight(shadows=True))
    app.world.spawn(Mesh(), RED)
    app.world.spawn(Transform(), Mesh(shape="sphere"))
    for (transform,) in app.world.query("mut Transform, with Mesh"):
        transform.position[:] = np.nan
    for (camera,) in app.world.query("mut Camera"):
        camera.fov[:] = 0
    assert run(app).read_frame()[32, 32, 0] > 200


def test_motion_ends_when_a_thing_stops_and_is_right_when_it_moves_again(facing):
    app = facing()
    cube, speeds = app.world.spawn(Transform(position=(0, 0, -0.5), scale=(4, 4, 1)), Mesh()), []
    for x in (0, 0.1, 0.3, 0.3, 0.3, 0.4, 0.4, 0.2):
        cube[Transform].position = (x, 0, -0.5)
        speeds.append(run(app).read_frame("motion")[32, 32, 0])
    assert speeds == pytest.approx([0, 0.01, 0.02, 0, 0, 0.01, 0, -0.02], abs=1e-4)


@pytest.mark.parametrize("shape", ["cube", "cylinder"])
def test_hull_has_the_same_triangles_with_no_two_vertices_in_one_place(shape):
    mesh = shape_mesh(shape)
    positions = mesh.vertices[:, POSITION]
    assert (positions[mesh.hull.indices] == positions[np.concatenate([lod.indices for lod in mesh.lods])]).all()
    assert len(np.unique(mesh.hull.indices)) == len(np.unique(positions + 0, axis=0))


def test_only_a_whole_outward_facing_surface_is_closed():
    cube = shape_mesh("cube")
    whole = cube.lods[0].indices
    closed = [MeshData(cube.vertices, (Lod(each),)).hull.is_closed for each in (whole, whole[3:], whole[::-1])]
    assert closed == [True, False, False]
