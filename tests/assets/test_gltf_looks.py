"""glTF's extensions and corners, as they are drawn."""

import numpy as np
import pytest

from cinder import Animator, Camera, Model, Morph, PointLight, Transform, WorldTransform
from tests.assets.files import load, png
from tests.gltf_builder import SQUARE, Gltf, square
from tests.support import only_fault, run

UNLIT = {"KHR_materials_unlit": {}}


@pytest.fixture
def show(flat, write):
    def show(*more, **values):
        app = flat(project=write("cinder.toml", 'kind = "project"'))
        app.it = app.world.spawn(Transform(), Model(source="a.gltf", **values), *more, name="it")
        return app

    return show


def test_unlit_ignores_its_emissive_fallback(show, hdr, tmp_path):
    square(tmp_path / "a.gltf", color=(0.5, 0, 0, 1), emissiveFactor=[0.5, 0, 0], extensions=UNLIT)
    assert hdr(show())[32, 32].tolist() == [0.5, 0, 0]


def test_mask_whose_alpha_is_its_cutoff_is_opaque(show, hdr, tmp_path):
    square(tmp_path / "a.gltf", color=(1, 0, 0, 0.3), alphaMode="MASK", alphaCutoff=0.3, extensions=UNLIT)
    (app := show()).it[Transform].rotation, app.it[Transform].scale = (20, 30, 10), (9, 9, 9)
    app.world.entity("camera")[Camera].projection = "perspective"
    assert (hdr(app)[16:48, 16:48, 0] > 0.99).all()


@pytest.mark.parametrize(
    ("given", "color", "metallic"),
    [
        ({}, [255, 0, 0], 0),
        ({"specularFactor": [0] * 3}, [255, 0, 0], 0),
        ({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.5, 0]}, [255, 188, 0], 1),
    ],
)
def test_specular_and_glossiness_become_metal_and_roughness(write, tmp_path, given, color, metallic):
    gltf, name = Gltf(), "KHR_materials_pbrSpecularGlossiness"
    own = {"diffuseTexture": gltf.texture(write("red.png", png([255, 0, 0])).name), "glossinessFactor": 0.8, **given}
    gltf.add("nodes", mesh=gltf.mesh(material=gltf.add("materials", extensions={name: own})))
    gltf.json["extensionsRequired"] = [name, "KHR_materials_sheen"]
    _, look, factors = load(gltf.write(tmp_path / "a.gltf")).nodes[0].primitives[0]
    texels = {"metallic_roughness": [255] * 4} | {slot: each.image.pixels[0, 0] for slot, each in look.textures}
    assert np.multiply(texels["base_color"], factors.base_color)[:3] == pytest.approx(color, abs=1)
    assert np.multiply(texels["metallic_roughness"][1:3], factors[:1:-1]) / 255 == pytest.approx(
        [0.2, metallic], abs=0.01
    )


def test_variant_changes_the_look_and_keeps_the_nodes(show, hdr, tmp_path, write):
    gltf, name = Gltf(), "KHR_materials_variants"
    red, blue = (gltf.material(color, extensions=UNLIT) for color in ((1, 0, 0, 1), (0, 0, 1, 1)))
    gltf.add(
        "nodes",
        name="face",
        mesh=gltf.mesh(material=red, extensions={name: {"mappings": [{"material": blue, "variants": [1]}]}}),
    )
    gltf.json["extensions"] = {name: {"variants": [{"name": "plain"}, {"name": "navy"}]}}
    gltf.write(tmp_path / "a.gltf")
    app = show(variant="navy")
    face, before, snapshot = app.world.entity("it/face"), hdr(app)[32, 32].tolist(), app.snapshot()
    app.it[Model].variant = "plain"
    assert (before, hdr(app)[32, 32].tolist()) == ([0, 0, 1], [1, 0, 0]) and app.world.entity("it/face") == face
    app.restore(snapshot)
    assert hdr(app)[32, 32].tolist() == before
    write("s.toml", 'kind = "scene"\nentities.a.Model = { source = "a.gltf", variant = "nav" }')
    assert "did you mean `navy`" in str(only_fault("s.toml"))


def test_pointer_animates_one_material_of_a_node_a_light_and_a_camera(show, hdr, tmp_path):
    gltf = Gltf()
    left, right = (gltf.material((1, 0, 0, 1), extensions=UNLIT) for _ in range(2))
    beside = gltf.mesh(SQUARE | {"POSITION": np.add(SQUARE["POSITION"], (2.0, 0, 0))}, material=right)
    gltf.json["meshes"][mesh := gltf.mesh(material=left)]["primitives"] += gltf.json["meshes"][beside]["primitives"]
    camera = gltf.add("cameras", type="perspective", perspective={"yfov": 1})
    gltf.add("nodes", name="all", mesh=mesh, camera=camera, extensions={"KHR_lights_punctual": {"light": 0}})
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    keys = {
        f"/materials/{right}/pbrMetallicRoughness/baseColorFactor": [[1, 0, 0, 1], [0, 0, 1, 1]],
        "/extensions/KHR_lights_punctual/lights/0/intensity": [0, 8],
        "/cameras/0/perspective/yfov": [0, np.pi],
        "/nodes/0/translation": [[0, 0, 0], [0, 0, 4]],
    }
    samplers = [{"input": gltf.accessor([0, 1]), "output": gltf.accessor(each)} for each in keys.values()]
    targets = [{"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": each}}} for each in keys]
    gltf.add(
        "animations",
        name="a",
        samplers=samplers,
        channels=[{"sampler": n, "target": each} for n, each in enumerate(targets)],
    )
    gltf.write(tmp_path / "a.gltf")
    app = show(Animator(clip="a", time=0.25, speed=0))
    assert hdr(app)[32, [32, 48]].tolist() == [[1, 0, 0], [0.75, 0, 0.25]]
    node = app.world.entity("it/all")
    assert (node[PointLight].intensity, node[Camera].fov, node[Transform].position[2]) == pytest.approx((2, 45, 1))


def test_child_of_a_sheared_node_is_where_the_matrices_put_it(show, tmp_path):
    gltf = Gltf()
    gltf.add("nodes", matrix=[1, 0, 0, 0, 1, 1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1], children=[1])
    gltf.add("nodes", name="child", translation=[1, 1, 3])
    gltf.write(tmp_path / "a.gltf")
    assert run(show()).world.entity("it/child")[WorldTransform].position == pytest.approx([2, 1, -3], abs=1e-5)


def test_large_face_with_many_sparse_targets_is_drawn_with_its_last(show, hdr, tmp_path):
    gltf, count = Gltf(), 72_000
    positions = np.resize(np.float32(SQUARE["POSITION"]), (count, 3))
    rows, moves = gltf.accessor(np.arange(4, dtype="u4")), gltf.accessor([[2, 0, 0]] * 4)  # each in its own view
    sparse = {"count": 4, "indices": {"bufferView": rows, "componentType": 5125}, "values": {"bufferView": moves}}
    target = {"POSITION": gltf.add("accessors", componentType=5126, type="VEC3", count=count, sparse=sparse)}
    indices = np.append([0, 1, 2, 0, 2, 3], np.arange(4, count - 2).repeat(3)).astype("u4")
    attributes = {"POSITION": positions, "NORMAL": positions * 0 + (0, 0, 1)}
    gltf.add("nodes", mesh=gltf.mesh(attributes, indices, [target] * 70, material=gltf.material(extensions=UNLIT)))
    gltf.write(tmp_path / "a.gltf")
    app = show(Morph(weights=[0] * 69 + [1]))
    assert ((hdr(app)[..., 0] == 1) == ((abs(app.x - 2) < 1) & (abs(app.y) < 1))).all()
