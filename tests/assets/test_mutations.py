"""Seeded damage to each format that the engine reads by itself. It may load, or raise an error that names the file."""

import json
import random
import struct

import numpy as np
import pytest

from cinder import AssetError
from cinder.assets.cache import Cache
from cinder.assets.cooked_model import decode_model
from cinder.assets.gltf_file import GltfFile
from cinder.assets.image_files import decode_image
from cinder.assets.recipes import MODEL, Job, cook
from cinder.assets.texture import COLOR, prepared
from tests.assets.files import ktx2, png, radiance
from tests.gltf_builder import Gltf, tentacle

pytestmark = pytest.mark.filterwarnings("error")
ODD_VALUES = [-1, 0, 1, 3, 2**31, 10**30, 0.5, 1e39, "x", "", None, True, [], [[]], [0, 0, 0], {}, {"a": 1}]


def damaged(data, count):
    chance = random.Random(len(data))
    for _ in range(count):
        at = chance.randrange(min(len(data), chance.choice([100, len(data)])))
        patch = chance.choice([chance.randbytes(1), b"\0", b"\xff\xff\xff\x7f", b"9"])
        yield data[:at] if chance.random() < 0.2 else data[:at] + patch + data[at + len(patch) :]


def refusals(name, read, inputs):
    messages = []
    for each in inputs:
        try:
            read(each)
        except AssetError as error:
            messages.append(str(error))
    assert [message for message in messages if name not in message] == []
    return len(messages)


def rich_model(folder):
    gltf = Gltf()
    gltf.json = json.loads(tentacle(folder / "a.gltf").read_text())
    light, lens = {"type": "spot", "spot": {}}, {"type": "perspective", "perspective": {"yfov": 1}}
    gltf.json |= {
        "extensions": {"KHR_lights_punctual": {"lights": [light]}},
        "cameras": [lens],
        "extensionsUsed": ["X"],
    }
    gltf.json["nodes"][0] |= {"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}
    gltf.json["nodes"][1] |= {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 1}}}}
    gltf.json["materials"][0]["normalTexture"] = gltf.texture("a.png")
    sampler = {"input": gltf.add("accessors", componentType=5126, type="SCALAR", count=156), "output": 0}
    gltf.add("animations", samplers=[sampler], channels=[{"sampler": 0, "target": {"node": 1, "path": "scale"}}])
    return gltf.json


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key not in ("min", "max"):
            yield from [(value, key), *places(item)]


def test_gltf_with_wrong_values(tmp_path):
    model, chance, path = rich_model(tmp_path), random.Random(4), tmp_path / "a.gltf"

    def read(place):
        table, key = place
        original, table[key] = table[key], chance.choice(ODD_VALUES)
        path.write_text(json.dumps(model))
        table[key] = original
        cook(Job(MODEL, path))

    assert 150 < refusals("a.gltf: ", read, list(places(model)) * 2) < 2 * len(list(places(model)))


def test_glb_with_wrong_bytes(tmp_path):
    model, path = rich_model(tmp_path), tmp_path / "a.glb"
    binary = GltfFile(tmp_path / "a.gltf").read_uri(model["buffers"][0].pop("uri"))
    chunks = [(json.dumps(model).encode(), b"JSON"), (binary, b"BIN\0")]
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for data, kind in chunks)
    data = struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
    assert refusals("a.glb: ", lambda each: path.write_bytes(each) and cook(Job(MODEL, path)), damaged(data, 150)) > 50


@pytest.mark.parametrize(
    "data",
    [
        ktx2(
            43, (4, 4), [np.ones(4 * side**2 * 6, np.uint8) for side in (4, 2, 1)], faces=6, keys={"KTXswizzle": "bgra"}
        ),
        ktx2(97, (2, 2), [np.ones(32, np.float16)], depth=2, scheme=2),
        ktx2(145, (6, 6), [np.arange(128, dtype=np.uint8)], layers=2, scheme=3),
        radiance(),
        png([1, 2, 3]),
    ],
    ids=["cube", "volume", "blocks", "radiance", "png"],
)
def test_images_with_wrong_bytes(data):
    assert refusals("a.img", lambda each: prepared(decode_image("a.img", each), COLOR), damaged(data, 400)) > 100


def test_cooked_model_with_wrong_bytes(tmp_path):
    data = cook(Job(MODEL, tentacle(tmp_path / "a.gltf"))).parts[0].tobytes()
    inputs = damaged(data[:1200], 300)
    assert (
        refusals("a.model: ", lambda each: decode_model("a.model", memoryview(each + data[1200:]), None), inputs) > 150
    )


@pytest.mark.parametrize("pattern", ["*.record", "*.model"])
def test_all_damage_to_the_cache_is_noticed(tmp_path, pattern):
    job, cache = Job(MODEL, tentacle(tmp_path / "a.gltf")), Cache(tmp_path / "cache")
    cache.write(job, cook(job))
    good = (path := next(cache.folder.glob(pattern))).read_bytes()
    inputs = [each for each in damaged(good, 100) if each != good]
    assert refusals(path.name, lambda each: (path.write_bytes(each), cache.read(job)), inputs) == len(inputs)
