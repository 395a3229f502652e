import base64
import json
import math

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

from cinder import AssetError, Camera, Model, PointLight, SpotLight, Transform, WorldTransform
from cinder.assets.gltf import import_gltf
from cinder.assets.gltf_file import GltfFile
from cinder.assets.inspection import describe
from cinder.assets.mesh import LINES, NORMAL, POSITION, TANGENT, UV0, UV1, with_tangents
from tests.assets.files import load, png
from tests.gltf_builder import SQUARE, SQUARE_INDICES, Gltf, square, tentacle
from tests.support import diagnostics, run


def corners(mesh, part=POSITION):
    """Whatever the order of the vertices."""
    return sorted(mesh.vertices[mesh.lods[0].indices, part].tolist())


def only_mesh(gltf, folder):
    return load(gltf.write(folder / "a.gltf")).nodes[0].primitives[0].mesh


def raw_view(gltf, data):
    gltf.data += data + bytes(-len(data) % 4)
    return {"buffer": 0, "byteOffset": len(gltf.data) - len(data) - -len(data) % 4, "byteLength": len(data)}


SQUARE_CORNERS = sorted(np.array(SQUARE["POSITION"])[SQUARE_INDICES].tolist())


@pytest.mark.parametrize(
    ("uri", "name"), [("a%20b.png", "a b.png"), ("a b+c.png", "a b+c.png"), ("a%2520b.png", "a%20b.png")]
)
def test_uri_is_decoded_exactly_once(tmp_path, uri, name):
    Image.new("RGB", (1, 1), (1, 2, 3)).save(tmp_path / name)
    look = load(square(tmp_path / "a.gltf", texture=uri)).nodes[0].primitives[0].look
    assert dict(look.textures)["base_color"].image.pixels.tolist() == [[[1, 2, 3, 255]]]


def test_missing_normals_are_flat_and_degenerate_uvs_give_finite_tangents(tmp_path):
    Image.new("RGB", (1, 1)).save(tmp_path / "n.png")
    gltf = Gltf()
    material = gltf.material(normalTexture=gltf.texture("n.png"))
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": SQUARE["POSITION"], "TEXCOORD_0": [[0, 0]] * 4}, material=material))
    vertices = load(gltf.write(tmp_path / "a.gltf")).nodes[0].primitives[0].mesh.vertices
    assert np.allclose(vertices[:, NORMAL], (0, 0, 1))
    assert np.allclose(np.linalg.norm(vertices[:, TANGENT][:, :2], axis=1), 1)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data["nodes"][2].update(children=[0]), "cycle"),
        (lambda data: data["accessors"][0].update(count=10**9), r"accessors\[0\]"),
        (lambda data: data["nodes"][3].update(mesh=7), r"nodes\[3\]"),
        (lambda data: data.update(extensionsRequired=["EXT_unheard_of"]), "EXT_unheard_of"),
        (lambda data: data["buffers"][0].update(uri="missing.bin"), "missing.bin"),
    ],
)
def test_damaged_model_names_the_file_and_the_part(tmp_path, damage, words):
    data = json.loads((path := tentacle(tmp_path / "arm.gltf")).read_text())
    damage(data)
    path.write_text(json.dumps(data))
    with pytest.raises(AssetError, match=rf"arm\.gltf.*{words}"):
        load(path)


def test_lines_load_without_normals(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": SQUARE["POSITION"]}, None, mode=2))
    mesh = only_mesh(gltf, tmp_path)
    assert (mesh.topology, mesh.has_normals, mesh.lods[0].indices.tolist()) == (LINES, False, [0, 1, 1, 2, 2, 3, 3, 0])


@pytest.mark.parametrize("weights", [np.float32([0.5, 0.3, 0, 0]), np.uint8([128, 127, 0, 0]), np.zeros(4, np.float32)])
def test_bind_pose_is_the_unskinned_mesh_whatever_the_weights_total(tmp_path, weights):
    gltf = Gltf()
    accessor = gltf.accessor(np.tile(weights, (4, 1)), normalized=weights.dtype == np.uint8)
    mesh = gltf.mesh(SQUARE | {"JOINTS_0": np.uint8([[0, 1, 0, 0]] * 4), "WEIGHTS_0": accessor})
    gltf.add("nodes", mesh=mesh, skin=gltf.add("skins", joints=[1, 2]))
    for _ in range(2):
        gltf.add("nodes", translation=[100, 0, 0])
    assert np.allclose(load(gltf.write(tmp_path / "a.gltf")).bounds(), [[99, -1, 0], [101, 1, 0]])


def skinned_squares(path, lifts):
    """Each has a skin, and a joint under one root, of its own."""
    gltf = Gltf()
    mesh = gltf.mesh(SQUARE | {"JOINTS_0": np.zeros((4, 4), np.uint8), "WEIGHTS_0": [[1, 0, 0, 0]] * 4})
    gltf.add("nodes", name="root", children=[1 + 2 * number for number in range(len(lifts))])
    for number, lift in enumerate(lifts):
        bind, joint = np.eye(4), gltf.add("nodes", name=f"joint{number}")
        bind[3, 1] = lift
        skin = gltf.add("skins", joints=[joint], inverseBindMatrices=gltf.accessor([bind]))
        gltf.add("nodes", name=f"square{number}", mesh=mesh, skin=skin)
    return gltf.write(path)


@pytest.fixture
def facing(start, write):
    app = start(width=20, height=20, pipeline="cinder:fast")
    app.world.spawn(Transform(position=(0, 0, 5)), Camera(projection="orthographic", height=20))
    return app


def centre_of(app, name):
    """In metres, of the pixels that show an entity."""
    rows, columns = np.nonzero(run(app).read_frame("entity_id") == app.world.entity(name).id & 0xFFFFFFFF)
    return [columns.mean() - 9.5, 9.5 - rows.mean()]


def test_skins_under_one_root_keep_their_own_joints(facing, tmp_path):
    facing.world.spawn(Transform(), Model(source=skinned_squares(tmp_path / "a.gltf", [3, -3])), name="a")
    run(facing).world.entity("a/joint1")[Transform].position = (5, 0, 0)
    assert (centre_of(facing, "a/square0"), centre_of(facing, "a/square1")) == ([0, 3], [5, -3])


def test_skinned_mesh_is_drawn_where_its_pose_takes_it(facing, tmp_path):
    facing.world.spawn(Transform(), Model(source=skinned_squares(tmp_path / "a.gltf", [100])), name="a")
    run(facing).world.entity("a/joint0")[Transform].position = (0, -98, 0)
    assert centre_of(facing, "a/square0") == [0, 2]


def test_gpu_instances_are_placed_within_their_node(facing, tmp_path):
    gltf = Gltf()
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": gltf.accessor([[-2, 0, 0], [3, 1, 0]])}}}
    gltf.add("nodes", name="tree", mesh=gltf.mesh(), scale=[2, 2, 2], extensions=instancing)
    facing.world.spawn(Transform(), Model(source=gltf.write(tmp_path / "a.gltf")), name="a")
    assert (centre_of(run(facing), "a/tree.0"), centre_of(facing, "a/tree.1")) == ([-4, 0], [6, 2])
    assert len(np.unique(facing.read_frame("entity_id"))) == 3


def test_lights_and_cameras_become_components(start, write, tmp_path):
    gltf = Gltf()
    spot = {"type": "spot", "color": [1, 0.5, 0], "intensity": 7, "range": 3, "spot": {"outerConeAngle": math.pi / 6}}
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [spot, {"type": "point", "intensity": 10}]}}
    for number, name in enumerate(["torch", "bulb"]):
        gltf.add("nodes", name=name, extensions={"KHR_lights_punctual": {"light": number}})
    lens = gltf.add("cameras", type="perspective", perspective={"yfov": math.pi / 2, "znear": 0.5})
    gltf.add("nodes", name="eye", camera=lens)
    app = start(render=False)
    app.world.spawn(Transform(), Model(source=gltf.write(tmp_path / "a.gltf")), name="a")
    torch, eye = run(app).world.entity("a/torch")[SpotLight], app.world.entity("a/eye")[Camera]
    assert [*torch.color, torch.intensity, torch.range, torch.outer_angle] == pytest.approx([1, 0.5, 0, 1, 7, 3, 30])
    assert app.world.entity("a/bulb")[PointLight].range == pytest.approx(100)  # where 10 candela give 0.001 lux
    assert (eye.active, eye.fov, eye.near) == (False, 90, 0.5)


def test_sword_hangs_from_a_named_node(start, write, tmp_path):
    tentacle(tmp_path / "a.gltf")
    hand, sword = 'Transform = {}\nModel.source = "a.gltf"', 'Transform = {}\nparent = "arm/tip"'
    app = start(write("s.toml", f'kind = "scene"\n[entities.arm]\n{hand}\n[entities.sword]\n{sword}'), render=False)
    assert run(app).world.entity("sword")[WorldTransform].position == pytest.approx([0, 1.4, 0])


def test_any_scene_can_be_chosen_by_name(tmp_path):
    gltf = Gltf()
    for name in ("day", "night"):
        gltf.add("scenes", name=name, nodes=[gltf.add("nodes", name=f"{name}_sky")])
    gltf.write(tmp_path / "a.gltf")
    assert [load(tmp_path / name).nodes[-1].name for name in ("a.gltf", "a.gltf#night")] == ["day_sky", "night_sky"]
    with pytest.raises(AssetError, match="did you mean `night`"):
        load(tmp_path / "a.gltf#nigt")


def test_meshopt_views_are_decoded(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": SQUARE["POSITION"]}))
    for view, data, mode, stride in [
        (0, np.float32(SQUARE["POSITION"]), "ATTRIBUTES", 12),
        (1, SQUARE_INDICES, "TRIANGLES", 2),
    ]:
        packed = raw_view(gltf, meshopt.encode_gltf_buffer(data, mode))
        packed |= {"mode": mode, "count": len(data), "byteStride": stride}
        gltf.json["bufferViews"][view] |= {"buffer": 1, "extensions": {"EXT_meshopt_compression": packed}}
    assert corners(only_mesh(gltf, tmp_path)) == SQUARE_CORNERS


def test_draco_primitives_are_decoded(tmp_path):
    gltf = Gltf()
    data = DracoPy.encode(np.float32(SQUARE["POSITION"]), SQUARE_INDICES.reshape(-1, 3))
    packed = {"bufferView": gltf.add("bufferViews", **raw_view(gltf, data)), "attributes": {"POSITION": 0}}
    positions = gltf.add("accessors", componentType=5126, type="VEC3", count=4)
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": positions}, None, extensions={"KHR_draco_mesh_compression": packed}))
    assert np.allclose(corners(only_mesh(gltf, tmp_path)), SQUARE_CORNERS, atol=1e-3)


def test_material_may_use_any_two_sets_of_uvs(tmp_path):
    gltf, uri = Gltf(), "data:image/png;base64," + base64.b64encode(png([1, 2, 3])).decode()
    material = gltf.material(texture=uri, emissiveTexture=gltf.texture(uri, texCoord=3))
    gltf.add("nodes", mesh=gltf.mesh(SQUARE | {"TEXCOORD_3": [[0.25, 0.5]] * 4}, material=material))
    mesh, look, _ = load(gltf.write(tmp_path / "a.gltf")).nodes[0].primitives[0]
    assert [texture.uv_set for _, texture in look.textures] == [0, 1]
    assert corners(mesh, UV1)[0] == [0.25, 0.5] and corners(mesh, UV0)[0] == [0, 0]


def test_webp_is_preferred_to_its_fallback(tmp_path):
    Image.new("RGB", (1, 1), (9, 8, 7)).save(tmp_path / "a.webp", lossless=True)
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(material=gltf.material(texture="absent.png")))
    gltf.json["textures"][0]["extensions"] = {"EXT_texture_webp": {"source": gltf.add("images", uri="a.webp")}}
    look = load(gltf.write(tmp_path / "a.gltf")).nodes[0].primitives[0].look
    assert look.textures[0][1].image.pixels.tolist() == [[[9, 8, 7, 255]]]


def test_uri_is_never_fetched(tmp_path):
    with pytest.raises(AssetError, match="nothing is fetched"):
        load(square(tmp_path / "a.gltf", texture="https://example.invalid/a.png"))


def test_optional_extension_gets_one_warning(write, tmp_path):
    gltf = Gltf()
    gltf.json["extensionsUsed"] = ["EXT_unheard_of", "EXT_unheard_of", "KHR_materials_unlit"]
    gltf.write(tmp_path / "a.gltf")
    write("s.toml", 'kind = "scene"\n[entities]\na.Model.source = "a.gltf"\nb.Model.source = "a.gltf"')
    assert [(each.severity, "EXT_unheard_of" in each.message) for each in diagnostics()] == [("warning", True)]


def test_generated_tangents_agree_with_an_exporters(shared):
    path = shared / "corpus/gltf/NormalTangentMirrorTest/NormalTangentMirrorTest.glb"
    mesh = import_gltf(GltfFile(path), lambda part, image, use: image).nodes[0].primitives[0].mesh
    theirs, ours = (each.vertices[each.lods[0].indices, TANGENT] for each in (mesh, with_tangents(mesh)))
    assert (theirs[:, 3] == ours[:, 3]).all() and set(ours[:, 3]) == {-1, 1}
    assert (theirs[:, :3] * ours[:, :3]).sum(axis=1).min() > math.cos(math.radians(1))


def test_corpus_models_match_their_published_facts(shared):
    facts = json.loads((shared / "corpus" / "facts.json").read_text())["models"]
    assert len(facts) > 60
    for fact in facts:
        found = describe(shared / "corpus" / fact["path"])
        names = [name or f"clip{index}" for index, name in enumerate(fact["animation_names"])]
        assert found["animations"] == names, fact["path"]
        assert all(found[key] == fact[key] for key in ("triangles", "triangles_instanced")), fact["path"]
        for corner in ("min", "max") if fact["bbox_tight"] else ():
            assert found["bounds"][corner] == pytest.approx(fact["bbox"][corner], abs=1e-4), fact["path"]


def edited(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
    return path


def with_matrix(folder, *axes):
    matrix = [number for axis in axes for number in (*axis, 0)] + [0, 0, 0, 1]
    return edited(square(folder / "a.gltf"), lambda content: content["nodes"][0].update(matrix=matrix))


@pytest.mark.parametrize("axes", [[(0, 0, 0), (0, 0, 3), (0, -1, 0)], [(0, 0, 0), (2, 0, 0), (0, 0, 0)]])
def test_matrix_that_flattens_a_node_keeps_its_other_axes(tmp_path, axes):
    found, points = describe(with_matrix(tmp_path, *axes)), np.array(SQUARE["POSITION"]) @ axes
    assert np.allclose([*found["bounds"].values()], [points.min(axis=0), points.max(axis=0)], atol=1e-5)
    assert not found["warnings"]


def test_animations_of_one_name_can_each_be_played(tmp_path):
    clips = [{"name": "mixamo.com", "channels": [], "samplers": []}] * 2
    path = edited(square(tmp_path / "a.gltf"), lambda content: content.update(animations=clips))
    assert [clip.name for clip in load(path).clips] == ["mixamo.com", "mixamo.com.1"]
    assert "`mixamo.com.1`" in describe(path)["warnings"][0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"animations": [{"channels": [{"sampler": 0, "target": {"node": 9, "path": "scale"}}]}]}, r"nodes\[9\]"),
        ({"materials": [{"alphaMode": "blend"}]}, "`alphaMode` is blend, and glTF allows OPAQUE"),
    ],
)
def test_value_that_gltf_does_not_allow_is_named(tmp_path, change, words):
    with pytest.raises(AssetError, match=words):
        describe(edited(square(tmp_path / "a.gltf"), lambda content: content.update(change)))


def test_indices_that_are_floats_are_refused(tmp_path):
    def normalise(content):
        content["accessors"][content["meshes"][0]["primitives"][0]["indices"]]["normalized"] = True

    with pytest.raises(AssetError, match="indices are not whole numbers"):
        describe(edited(square(tmp_path / "a.gltf"), normalise))
