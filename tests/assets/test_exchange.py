# ruff: noqa: E501
"""FBX, OBJ, STL and PLY."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import Animator, AssetError, Model, Morph, Transform, WorldTransform
from cinder.assets import mesh as meshes
from cinder.assets.apart import run_apart
from cinder.assets.polygons import triangulated
from tests.assets.fbx_builder import Z_UP, Fbx
from tests.assets.files import load, png
from tests.support import faults, only_fault, run

SQUARE, QUAD = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [(0, 1, 2, 3)]
OBJ = "mtllib my paint.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nusemtl a\nf -3/1 -2/2 -1/3\n"


def only(model):
    (primitive,) = (each for node in model.nodes for each in node.primitives)
    return primitive


def texel(primitive, slot="base_color"):
    return dict(primitive.look.textures)[slot].image.pixels[0, 0].tolist()


def square(**material):
    fbx = Fbx()
    fbx.mesh(node := fbx.node("card"), SQUARE, QUAD), fbx.material(node, **material)
    return fbx.text()


@pytest.mark.parametrize("name", ["sword_1handed.fbx", "sword.obj", "sword.stl", "sword.ply", "fox.fbx"])
def test_sample_has_its_twins_triangles_and_bounds(shared, cli, name):
    twin = "gltf/Fox/Fox.glb" if "fox" in name else "game/kaykit-sword/sword_1handed.gltf"
    ours, theirs = (
        json.loads(cli("inspect", shared / each, "--json").out)
        for each in (f"models/exchange/{name}", f"corpus/{twin}")
    )
    assert ours["triangles"] == theirs["triangles"] and not ours["warnings"]
    assert np.array([*ours["bounds"].values()]) == pytest.approx(np.array([*theirs["bounds"].values()]), abs=1e-3)
    assert len(ours["textures"]) == (name[-3:] in ("fbx", "obj"))


@pytest.mark.parametrize(("axes", "far"), [({}, (0.05, 0.1, 0.15)), (Z_UP, (0.05, 0.15, -0.1))])
def test_fbx_is_in_metres_with_y_up_and_nodes_of_scale_1(write, axes, far):
    fbx = Fbx(2.5, **axes)
    fbx.mesh(fbx.node("card", Lcl_Translation=(1, 3, 6)), [(0, 0, 0), (1, 1, 0), (1, 1, 0)], [(0, 1, 2)])
    model = load(write("é a.FBX", b"\xef\xbb\xbf" + fbx.text().replace("\n", "\r\n").encode()))
    points = model.as_one_mesh().vertices[:, :3]
    assert points[np.abs(points).sum(axis=1).argmax()] == pytest.approx(far) and model.nodes[-1].scale == pytest.approx(
        1
    )


def test_fbx_door_turns_about_its_pivot_and_its_blend_shape_plays(write, start):
    fbx = Fbx()
    door = fbx.node("door", RotationPivot=(1, 0, 0), ScalingPivot=(1, 0, 0), GeometricTranslation=(0, 2, 0))
    fbx.node("knob", door, "Null", Lcl_Translation=(3, 0, 0))
    fbx.animate(door, "Lcl Rotation", "Y", 0, 270)
    fbx.animate(fbx.shape(fbx.mesh(door, SQUARE, QUAD), [2], [(0, 0, 4)]), "DeformPercent", "DeformPercent", 0, 60)
    model = load(write("a.fbx", fbx.text()))
    assert model.bounds().tolist() == [[0, 2, 0], [1, 3, 0]] and only(model).mesh.morph_reach == [4]
    app = start(render=False, project=write("cinder.toml", 'kind = "project"'))
    app.world.spawn(Transform(), Model(source="a.fbx"), Animator(clip="Take", time=1 / 3, speed=0), name="it")
    run(app, 2)
    assert app.world.entity("it/knob")[WorldTransform].position == pytest.approx([1, 0, -2], abs=1e-3)
    assert app.world.entity("it/door")[Morph].weights[0] == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize(
    ("named", "saved"),
    [
        ("C:\\art\\Wood.PNG", "wood.png"),
        ("/home/a/tex/oak é.png", "Textures/Oak É.png"),
        ("..\\src\\wood.psd", "a.fbm/wood.png"),
    ],
)
def test_texture_is_found_beside_the_model_also_once_it_is_put_there(write, cache, named, saved):
    path = write("a.fbx", square(maps={"DiffuseColor": named}, DiffuseColor=(0.5, 0.5, 0.5)))
    assert "is not beside the model" in load(path).warnings[0] and only(load(path)).factors.base_color[0] == 0.5
    write(saved, png([255, 0, 0]))
    assert texel(own := only(load(path))) == [255, 0, 0, 255] and own.factors.base_color == (1, 1, 1, 1)


def test_fbx_opacity_map_joins_the_colour(write):
    write("leaf.png", png([0, 255, 0])), write("cut.png", png([[[0] * 3, [255] * 3]] * 2))
    own = only(load(write("a.fbx", square(maps={"DiffuseColor": "leaf.png", "TransparentColor": "cut.png"}))))
    pixels = dict(own.look.textures)["base_color"].image.pixels
    assert pixels[0, [0, -1]].tolist() == [[0, 255, 0, 0], [0, 255, 0, 255]] and own.look.alpha != "opaque"


def test_obj_as_typed_has_its_mtls_maps(write):
    maps = "map_Kd -s 2 3 1 old oak.png\nmap_Bump -bm 1.0 n.png\nmap_Pr r.png\nPm 1\nd 0.5\nKe 1 0 0"
    write("My Paint.mtl", f"newmtl a\nKd 0 0 0\n{maps}\n".replace("\n", "\r\n").encode("utf-8-sig"))
    write("old oak.png", png([9, 8, 7])), write("n.png", png([128, 128, 255])), write("r.png", png([51] * 3))
    own = only(load(write("a.obj", OBJ.replace("\n", "\r\n").encode("utf-8-sig"))))
    assert (texel(own), texel(own, "normal"), texel(own, "metallic_roughness")[1]) == (
        [9, 8, 7, 255],
        [128, 128, 255, 255],
        51,
    )
    assert own.factors == ((1, 1, 1, 0.5), (1, 0, 0), 1, 1) and own.look.alpha == "blend"
    assert dict(own.look.textures)["base_color"].transform == pytest.approx((2, 0, 0, 0, 3, -2))
    assert own.mesh.vertices[:, meshes.NORMAL].tolist() == [[0, 0, 1]] * 3


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_has_faces_of_any_size_and_colours(write, form):
    head = f"ply\nformat {form} 1.0\nelement vertex 5\n" + "".join(f"property float {name}\n" for name in "xyz")
    head += "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    head += "element face 2\nproperty list uchar int vertex_indices\nproperty short flags\nend_header\n"
    rows = [
        *(("3f3B", *each, 255, 188, 0) for each in [*SQUARE, (0, 2, 0)]),
        ("B4ih", 4, 0, 1, 2, 3, 7),
        ("B3ih", 3, 3, 2, 4, 7),
    ]
    packed = (struct.pack("<>"["big" in form] + code, *row) for code, *row in rows)
    text = "".join(" ".join(map(str, row)) + "\n" for _, *row in rows)
    mesh = only(
        load(
            write(
                "a.ply",
                (head + text).replace("\n", "\r\n").encode() if form == "ascii" else head.encode() + b"".join(packed),
            )
        )
    ).mesh
    assert len(mesh.lods[0].indices) == 9 and mesh.bounds.tolist() == [[0, 0, 0], [1, 2, 0]]
    assert mesh.vertices[:, meshes.NORMAL].tolist() == [[0, 0, 1]] * 5
    assert mesh.vertices[0, meshes.COLOR] == pytest.approx([1, 0.5, 0, 1], abs=0.005)


def test_obj_with_colours_to_255_is_not_blinding(write):
    mesh = only(load(write("a.obj", "v 0 0 0 255 0 0\nv 1 0 0 255 0 0\nv 0 1 0 255 0 0\nf 1 2 3\n"))).mesh
    assert mesh.vertices[0, meshes.COLOR].tolist() == [1, 0, 0, 1]


def test_ply_with_no_faces_is_points(write):
    text = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\nend_header\n0 0 0\n1 2 3"
    mesh = only(load(write("a.ply", text))).mesh
    assert mesh.topology == meshes.POINTS and mesh.vertices[mesh.lods[0].indices, :3].tolist() == [[0, 0, 0], [1, 2, 3]]


@given(st.lists(st.floats(0.2, 5), min_size=4, max_size=12), st.integers(0, 2), st.booleans())
def test_triangles_cover_a_concave_polygon_once(radii, axis, is_reversed):
    angles = np.arange(len(radii)) * 2 * np.pi / len(radii) * (-1 if is_reversed else 1)
    points = np.insert(np.column_stack([np.cos(angles), np.sin(angles)]) * np.c_[radii], axis, 0, axis=1)
    a, b, c = points[triangulated(points, np.array([0]), np.array([len(radii)]))[0]].swapaxes(0, 1)
    area = np.linalg.norm(np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0))
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() == pytest.approx(area)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.fbx", square()[:-300], "damaged"),
        (
            "a.fbx",
            b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<4I", 7400, 2**31, 2**31, 2**31) + bytes(99),
            "damaged",
        ),
        ("a.obj", "v 0 0 0\nf 1 2 9\n", "damaged"),
        ("a.stl", bytes(80) + struct.pack("<I", 2**31), "claims 2,147,483,648 triangles"),
        (
            "a.ply",
            "ply\nformat binary_little_endian 1.0\nelement vertex 9000000000\nproperty float x\nend_header\n",
            "claims",
        ),
        ("a.blend", "BLENDER", "File > Export > glTF"),
        ("a.dae", "<COLLADA/>", "convert it to glTF"),
    ],
    ids=range(7),
)
def test_file_that_cannot_be_read_is_named_with_the_cause(write, name, content, words):
    write(name, content), write("scene.toml", f'kind = "scene"\nentities.a.Model.source = "{name}"')
    assert faults("scene.toml") == ["scene.toml:2 E205"]
    assert all(name in text and words in text for text in (only_fault("scene.toml").message, only_fault(name).message))


def test_reader_that_crashes_gives_an_error():
    with pytest.raises(AssetError, match=r"a\.fbx cannot be read.*its reader crashed"):
        run_apart("a.fbx", "os:abort")
