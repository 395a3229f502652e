import json

import numpy as np
import pytest
from PIL import Image

from cinder import AssetError
from cinder.assets.gltf import EXTENSIONS
from cinder.assets.mesh import NORMAL, TANGENT, TRIANGLES
from cinder.assets.server import AssetServer
from tests.gltf_builder import SQUARE, Gltf, square, tentacle


def load(path):
    return AssetServer(path.parent).model(path)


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


def test_corpus_models_have_their_published_triangle_counts(shared):
    facts, checked = json.loads((shared / "corpus" / "facts.json").read_text()), 0
    for name, fact in {each["path"]: each for each in facts["models"]}.items():
        if set(fact["extensionsRequired"]) <= set(EXTENSIONS):
            meshes = [each.mesh for node in load(shared / "corpus" / name).nodes for each in node.primitives]
            assert sum(len(m.lods[0].indices) // 3 for m in meshes if m.topology == TRIANGLES) == fact["triangles"], (
                name
            )
            checked += 1
    assert checked > 60
