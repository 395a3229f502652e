"""Real models, against the glTF formulas."""

import base64
import json

import numpy as np
import pytest

from cinder import Animator, Camera, Model, Transform
from tests.plugins.animation.reference import File
from tests.support import run

SIDE, SPAN = 128, 1024

PIPELINE = """
    kind = "pipeline"
    extends = "cinder:fast"
    resources.placed.format = "rgba32float"
    passes.place = { type = "geometry", shader = "place.wgsl", writes = "placed", draw = "all" }
"""
SHADER = f"""
    fn vertex(v: Vertex) -> Vertex {{
        var moved = v;
        moved.color = vec4f(v.position, 1.0);
        moved.position = vec3f((v.uv.x - 0.5) * {SPAN}.0, (0.5 - v.uv.y) * {SPAN}.0, 0.0);
        return moved;
    }}

    fn fragment(in: Fragment, surface: Surface) -> vec4f {{
        return in.color;
    }}
"""


def as_points(file):
    """The file with each vertex as a point, whose uv is a pixel of its own. Nothing that places a vertex changes."""
    data, count = json.loads(json.dumps(file.json)), 0
    centres = (np.column_stack(np.divmod(np.arange(SIDE * SIDE), SIDE)[::-1]) + 0.5) / SIDE
    buffers = [*file.buffers, centres.astype(np.float32).tobytes()]
    data["buffers"] = [{"byteLength": len(b), "uri": "data:;base64," + base64.b64encode(b).decode()} for b in buffers]
    data["bufferViews"].append({"buffer": len(buffers) - 1, "byteLength": len(buffers[-1])})
    uvs = {"bufferView": len(data["bufferViews"]) - 1, "componentType": 5126, "type": "VEC2"}
    data["meshes"] = []
    for node in (node for node in data["nodes"] if "mesh" in node):
        data["meshes"].append(json.loads(json.dumps(file.json["meshes"][node["mesh"]])))
        node["mesh"] = len(data["meshes"]) - 1
        for primitive in data["meshes"][-1]["primitives"]:
            vertices = data["accessors"][primitive["attributes"]["POSITION"]]["count"]
            data["accessors"].append(uvs | {"byteOffset": 8 * count, "count": vertices})
            primitive["attributes"]["TEXCOORD_0"], primitive["mode"] = len(data["accessors"]) - 1, 0
            primitive.pop("indices", None), primitive.pop("material", None)
            count += vertices
    return json.dumps({key: value for key, value in data.items() if key not in ("materials", "textures", "images")})


@pytest.mark.parametrize(
    ("name", "clips"),
    [
        ("gltf/Fox/Fox.glb", ["Survey", "Walk", "Run"]),
        ("game/kaykit-knight/Knight.glb", ["Running_A", "2H_Melee_Attack_Spin", "Death_B"]),
        ("gltf/CesiumMan/CesiumMan.glb", [0]),
        ("gltf/InterpolationTest/InterpolationTest.glb", range(9)),
        ("gltf/RecursiveSkeletons/RecursiveSkeletons.glb", [0]),
        ("gltf/AnimatedMorphCube/AnimatedMorphCube.glb", [0]),
        ("gltf/MorphStressTest/MorphStressTest.glb", ["TheWave"]),
    ],
)
def test_vertices_on_the_gpu_are_within_a_tenth_of_a_millimetre_a_metre(shared, write, start, name, clips):
    file = File(shared / "corpus" / name)
    write("place.wgsl", SHADER)
    app = start(pipeline=write("pipeline.toml", PIPELINE), width=SIDE, height=SIDE)
    app.world.spawn(Transform(position=(0, 0, 500)), Camera(projection="orthographic", height=SPAN, far=1000))
    model = app.world.spawn(Transform(), Model(source=write("points.gltf", as_points(file))))
    run(app).read_frame("placed")
    for clip in clips:
        called = file.json["animations"][clip].get("name", f"clip{clip}") if isinstance(clip, int) else clip
        app.world.add(model, Animator(clip=called, fade=0, speed=11.3))
        poses = []
        for tick in (1, 2, 3):
            poses.append(expected := np.concatenate(list(file.vertices(clip, tick * 11.3 / 60))))
            found = run(app).read_frame("placed").reshape(-1, 4)[: len(expected), :3]
            assert np.linalg.norm(found - expected, axis=1).max() < 1e-4 * np.ptp(expected, axis=0).max()
        assert np.ptp(poses, axis=0).max() > 1e-2 * np.ptp(expected, axis=0).max(), "nothing moved"
        model[Animator].clip = ""  # back to rest
        run(app)
