"""Culling on the GPU, against the picture that is drawn with none."""

import numpy as np
import pytest

from cinder import Camera, DirectionalLight, Environment, Material, Mesh, Model, Morph, PointLight, Transform
from cinder.gfx import device as gpu_device
from cinder.gfx.subsystem import Gpu
from cinder.render.execute import draw_lists, mesh_pages
from tests import gltf_builder
from tests.support import faults, run

HEAD = 'kind = "pipeline"\nextends = "cinder:{}"\n'
HEAD += "settings.render = {{ shadow_size = 128, shadow_atlas_size = 256 }}\n[passes]\n"
OCCLUDING = "cull_camera.occlusion = true\ncull_sun.occlusion = true\n"
# A sun's pass with a shader keeps nothing.
UNCULLED = (
    "".join(f"cull_{view}.when = false\n" for view in ("camera", "sun", "lamps")) + 'shadows.shader = "none.wgsl"\n'
)


@pytest.fixture
def pair(start, write):
    """The same game twice: with all culling, and with none."""

    def pair(base="forward", passes="", **options):
        write("none.wgsl", "const UNUSED = 0;")
        write("culled.toml", HEAD.format(base) + OCCLUDING + passes)
        write("unculled.toml", HEAD.format(base) + UNCULLED + passes)
        return [
            start(pipeline=name, **{"width": 96, "height": 64} | options) for name in ("culled.toml", "unculled.toml")
        ]

    return pair


def town(app, seed):
    """Walls that hide small things, some of them mirrored, under a sun."""
    random, world = np.random.default_rng(seed), app.world
    world.spawn(Transform(position=(0, 2, 14)), Camera(), name="camera")
    world.spawn(Environment(ambient=(0.3, 0.3, 0.3)))
    world.spawn(Transform(rotation=(-50, 30, 0)), DirectionalLight(shadows=True, shadow_distance=40))
    world.spawn(Transform(scale=60), Mesh(shape="plane"))
    walls = Transform(
        position=random.uniform((-12, 2, -12), (12, 3, 12), (8, 3)),
        scale=random.uniform((3, 5, 0.2), (9, 7, 2), (8, 3)),
    )
    ids = [world.spawn_many(8, walls, Mesh(), Material(base_color=random.random((8, 3))))]
    for shape, count in (("cube", 150), ("cylinder", 60)):
        sizes = random.uniform(0.2, 0.9, (count, 3)) * random.choice([1, 1, -1], (count, 3))
        placed = Transform(
            position=random.uniform((-15, 0.5, -15), (15, 4, 15), (count, 3)),
            rotation=random.uniform(0, 90, (count, 3)),
            scale=sizes,
        )
        ids.append(world.spawn_many(count, placed, Mesh(shape=shape), Material(base_color=random.random((count, 3)))))
    return np.concatenate(ids).tolist()


def play(app, ids, random, frame):
    """A fast move, a cut, a resize, or a change to the world; or nothing."""
    world, camera = app.world, app.world.entity("camera")[Transform]
    match frame % 8:
        case 0 | 1:
            camera.position = camera.position + random.uniform((-3, 0, -3), (3, 0.5, 3))
        case 2:
            camera.position, camera.rotation = (
                random.uniform((-14, 1, -14), (14, 5, 14)),
                (-10, random.uniform(0, 360), 0),
            )
        case 3:
            app.resize(*random.integers(20, 120, 2))
        case 4:
            world.despawn(ids.pop(0))
            ids.append(world.spawn(Transform(position=random.uniform(0, 4, 3)), Mesh()).id)
        case 5 | 6:
            for id in ids[:2] + ids[20:40]:
                world.entity(id)[Transform].position += random.uniform(-2, 2, 3) * (1, 0, 1)
            world.entity(ids[30])[Transform].scale *= -1


def assert_alike(apps, frames, seed):
    games, meshes = [(app, town(app, seed), np.random.default_rng(seed)) for app in apps], np.zeros(2)
    for frame in range(frames):
        for number, (app, ids, random) in enumerate(games):
            play(app, ids, random, frame)
            meshes[number] += run(app).stats()["meshes"].get("opaque", 0)
        differing = np.argwhere(apps[0].read_frame() != apps[1].read_frame())
        assert not len(differing), f"frame {frame}: {differing[:9].tolist()}"
    return meshes


@pytest.mark.parametrize(
    ("base", "settings"),
    [("forward", {}), ("fast", {}), ("fast", {"msaa": True}), ("forward", {"taa": True})],
    ids=["forward", "fast", "msaa", "taa"],
)
def test_culled_picture_is_the_unculled_one_through_moves_cuts_and_resizes(pair, base, settings):
    apps = pair(base, overrides={f"settings.render.{name}": value for name, value in settings.items()})
    culled, unculled = assert_alike(apps, 24, seed=len(base) + len(settings))
    assert 0 < culled < unculled / 3


def test_gpu_without_first_instances_and_with_little_memory_for_lists_draws_the_same(pair, monkeypatch):
    monkeypatch.setattr(draw_lists, "_MOST_ENTRY_BYTES", 1)
    monkeypatch.setattr(mesh_pages, "_FIRST_PAGE", 16)
    reference = pair("fast")[1]
    monkeypatch.setattr(gpu_device, "_OPTIONAL_FEATURES", gpu_device._OPTIONAL_FEATURES - {"indirect-first-instance"})
    plain = pair("fast")[0]
    assert "indirect-first-instance" not in plain.get(Gpu).device.features
    assert_alike([plain, reference], 8, seed=1)


@pytest.mark.parametrize("most_bytes", [1, 2**24])
def test_lamps_shadows_are_the_same_culled_and_in_rounds(pair, monkeypatch, most_bytes):
    monkeypatch.setattr(draw_lists, "_MOST_ENTRY_BYTES", most_bytes)
    apps = pair()
    for app in apps:
        places = [(-4, 5, 6), (5, 3, 2), (0, 6, -5), (2, 1, 9)]
        app.world.spawn_many(4, Transform(position=places), PointLight(shadows=True, intensity=40))
    assert_alike(apps, 8, seed=2)


def test_skins_and_morphs_that_come_out_from_behind_a_wall_show_at_once(pair, tmp_path):
    gltf = gltf_builder.Gltf()
    gltf.add("nodes", mesh=gltf.mesh(targets=[{"POSITION": [[-6, 0, 0]] * 4}]), weights=[0])
    apps, seen = pair(), []
    for app in apps:
        app.world.spawn(Transform(position=(0, 0, 8)), Camera(fov=90))
        app.world.spawn(Transform(position=(0, 0, 3), scale=(5, 9, 0.1)), Mesh())
        arm = app.world.spawn(Transform(), Model(source=gltf_builder.tentacle(tmp_path / "arm.gltf")))
        card = app.world.spawn(Transform(), Model(source=gltf.write(tmp_path / "morph.gltf")))
        before = run(app, 3).stats()["meshes"]["opaque"]
        next(child for child in arm.children if child.name.endswith("root"))[Transform].position = (6, 0, 0)
        app.world.add(card, Morph(weights=[1]))
        seen.append((before, run(app).stats()["meshes"]["opaque"], app.read_frame("entity_id")))
    assert [each[:2] for each in seen] == [(1, 3), (3, 3)]
    assert np.array_equal(seen[0][2], seen[1][2]) and len(np.unique(seen[0][2])) == 4


def test_spheres_behind_a_wall_are_not_drawn_by_default_even_in_the_first_frame(facing):
    app = facing()
    app.world.spawn(Transform(position=(0, 0, 2), scale=(9, 9, 0.1)), Mesh(), name="wall")
    places = np.random.default_rng(0).uniform((-9, -9, -30), (9, 9, -10), (500, 3))
    app.world.spawn_many(500, Transform(position=places), Mesh(shape="sphere"))
    assert run(app).stats()["meshes"] == {"prepass": 1, "opaque": 1}
    app.world.despawn(app.world.entity("wall"))
    assert run(app).stats()["meshes"]["opaque"] > 400


def test_pass_that_sees_through_walls_or_picks_other_entities_is_not_occluded(pair, write):
    write("x.wgsl", "fn fragment(in: Fragment, surface: Surface) -> vec4f { return vec4f(0.1, 0.0, 0.0, 1.0); }")
    xray = 'xray = { type = "geometry", shader = "x.wgsl", modifies = "ldr", blend = "add" }\n'
    assert_alike(pair(passes=xray + 'opaque.query = "with Material"'), 3, seed=3)


def test_still_view_of_a_still_world_is_not_culled_again_and_keeps_its_shadows(pair):
    app = pair()[0]
    ids = town(app, 0)
    first = run(app).stats()
    assert first["gpu_ms"].keys() >= {"cull_camera", "cull_sun", "shadows"} or not first["gpu_ms"]
    idle = run(app, 2).stats()
    assert idle["gpu_ms"].keys().isdisjoint({"cull_camera", "cull_sun", "shadows"}) and idle["meshes"]["opaque"] > 0

    def moved():
        app.world.entity(ids[0])[Transform].position[1] += 0.1
        return run(app).stats()["meshes"]["shadows"]

    assert [moved() > 50, moved() > 50, 0 < moved() <= 4] == [True, True, True]  # the wall alone, in each cascade


def test_pipeline_with_no_cull_pass_still_culls(facing, write):
    write("s.wgsl", "fn fragment(in: Fragment, surface: Surface) -> vec4f { return vec4f(1.0); }")
    write("own.toml", 'kind = "pipeline"\npasses.all = { type = "geometry", shader = "s.wgsl", writes = "ldr" }')
    app = facing(pipeline="own.toml")
    app.world.spawn_many(2, Transform(position=[(0, 0, 0), (0, 0, 50)]), Mesh())
    assert (run(app).stats()["meshes"], app.stats()["passes"]) == ({"all": 1}, ["all"])


@pytest.mark.parametrize(
    ("passes", "code"),
    [
        ("cull_lamps.occlusion = true", "E402"),
        ('cull_sun.writes = "hdr"', "E402"),
        ("opaque.occlusion = true", "E106"),
        ('cull_sun.blend = "add"', "E106"),
    ],
)
def test_key_that_a_cull_pass_could_not_honour_is_refused(write, passes, code):
    write("p.toml", HEAD.format("forward") + passes)
    assert faults() == [f"p.toml:5 {code}"]


def test_freed_ranges_of_a_page_join_up_again():
    ranges, random = mesh_pages.Ranges(1000), np.random.default_rng(0)
    taken = [(ranges.take(length), length) for length in random.integers(1, 20, 50).tolist()]
    assert [start for start, _ in taken[1:]] == np.cumsum([length for _, length in taken[:-1]]).tolist()
    for number in random.permutation(50):
        assert not ranges.is_unused
        ranges.release(*taken[number])
    assert ranges.is_unused


@pytest.mark.parametrize("view", ["sun", "lights"])
def test_blended_surfaces_can_be_drawn_from_a_light(facing, write, view):
    own = f'glass = {{ type = "geometry", view = "{view}", draw = "transparent", writes = "seen" }}'
    layers = ", layers = 4" * (view == "sun")
    write(
        "p.toml",
        f'{HEAD.format("forward")}{own}\n[resources]\nseen = {{ format = "depth32float", size = 256{layers} }}',
    )
    app = facing(pipeline="p.toml")
    app.world.spawn(Transform(rotation=(-60, 0, 0)), DirectionalLight(shadows=True))
    app.world.spawn(Transform(position=(0, 3, 0)), PointLight(shadows=True))
    app.world.spawn(Transform(scale=2), Mesh(), Material(base_color=(1, 1, 1, 0.5)))
    assert app.read_frame("seen").any()
