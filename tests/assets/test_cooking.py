import json
import os
import subprocess
import sys

import numpy as np
import pytest

from cinder.assets.cache import Cache
from cinder.assets.cooking_process import CookingProcess
from cinder.assets.gltf import import_gltf
from cinder.assets.gltf_file import GltfFile
from cinder.assets.image_files import decode_image
from cinder.assets.recipes import MODEL, Job
from tests.assets.files import ktx2, load, png, radiance
from tests.gltf_builder import Gltf, square, tentacle

SCENE = """
    kind = "scene"
    [entities]
    a.Model.source = "a.gltf"
    b.Material.source = "m.toml"
    c.Environment.map = "sky.hdr"
"""


@pytest.fixture
def project(write, tmp_path, cache):
    write("cinder.toml", 'kind = "project"'), write("s.toml", SCENE), write("sky.hdr", radiance())
    write("a.png", png([255, 0, 0])), write("n.png", png([128, 128, 255]))
    write("m.toml", 'kind = "material"\ntextures.normal = "n.png"')
    square(tmp_path / "a.gltf", texture="a.png")


def files_in(cache):
    return {path.name: path.stat().st_mtime_ns for path in cache.iterdir()}


def formats_in(cache):
    return sorted(decode_image("", path.read_bytes()).format for path in cache.glob("*.ktx2"))


def test_cook_does_only_what_has_changed(project, cli, write, cache, tmp_path):
    assert cli("cook").out.splitlines() == [
        *("cooked a.png (color)", "cooked a.gltf (model)", "cooked n.png (normals)", "cooked sky.hdr (panorama)"),
        "4 cooked, 0 up to date, 0 pruned, 0 failed",
    ]
    before = files_in(cache)
    os.utime("a.gltf")
    assert (cli("cook").out, files_in(cache)) == ("0 cooked, 4 up to date, 0 pruned, 0 failed\n", before)
    write("a.png", png([0, 255, 0]))
    assert cli("cook").out == "cooked a.png (color)\n1 cooked, 3 up to date, 0 pruned, 0 failed\n"
    (tmp_path / "sky.hdr").unlink(), (tmp_path / "s.toml").unlink()
    assert cli("cook").out == "0 cooked, 3 up to date, 1 pruned, 0 failed\n"
    assert len(files_in(cache)) == len(before) - 2


def test_cook_prunes_only_its_own_projects_entries(write, cli, cache, tmp_path):
    for name in ("one", "one/inner", "two"):
        write(f"{name}/cinder.toml", 'kind = "project"')
        square(path := tmp_path / name / "a.gltf"), load(path), path.unlink()
    assert [cli("cook", path).out.split(", ")[2] for path in ("one/cinder.toml", "one", ".")] == ["1 pruned"] * 3


def test_play_fills_the_cache_that_cook_uses(project, cli, start):
    start("s.toml", render=False)
    assert cli("cook", "s.toml").out == "0 cooked, 4 up to date, 0 pruned, 0 failed\n"


def test_project_may_ask_for_compression(project, cli, start, cache):
    start("s.toml", render=False)
    result = cli("cook", "--jobs", 1, "--set", "subsystems.assets.compress_textures=true")
    assert result.out.endswith("3 cooked, 1 up to date, 3 pruned, 0 failed\n")
    assert formats_in(cache) == ["bc5-rg-unorm", "bc7-rgba-unorm", "rgba16float"]


def test_faults_are_reported_and_the_rest_is_cooked(write, cli, cache):
    write("bad.glb", "glTF"), write("good.png", png([1, 2, 3]))
    result = cli("cook", ".", "absent.glb", "--jobs", 1)
    assert (result.status, result.out.splitlines()[-1]) == (1, "1 cooked, 0 up to date, 0 pruned, 2 failed")
    assert "bad.glb: the header" in result.err and "absent.glb" in result.err


def test_two_cooks_at_once_leave_a_whole_cache(project, cli):
    command = [sys.executable, "-m", "cinder", "cook", "a.gltf", "--jobs", "1"]
    assert [each.wait() for each in [subprocess.Popen(command), subprocess.Popen(command)]] == [0, 0]
    assert cli("cook", "a.gltf").out.startswith("0 cooked, 2 up to date")


def test_what_a_killed_cook_left_is_redone_and_cleared(tmp_path, cache):
    expected = load(path := tentacle(tmp_path / "a.gltf")).bounds()
    next(cache.glob("*.record")).unlink()
    (leftover := cache / ".abc.tmp").write_bytes(b"half")
    os.utime(leftover, (0, 0))
    assert (load(path).bounds() == expected).all()
    assert (Cache().prune([]), leftover.exists(), len(list(cache.glob("*.model")))) == (0, False, 1)


def test_cooking_process_that_dies_is_an_error_and_is_replaced(tmp_path, cache):
    cooking_process, job = CookingProcess(Cache()), Job(MODEL, square(tmp_path / "a.gltf"))
    try:
        assert not cooking_process.cook(job).error
        cooking_process._process.kill()
        assert "a.gltf" in cooking_process.cook(job).error and not cooking_process.cook(job).error
    finally:
        cooking_process.close()


def test_damaged_entry_is_rebuilt(tmp_path, cache):
    load(path := tentacle(tmp_path / "a.gltf"))
    good = (entry := next(cache.glob("*.model"))).read_bytes()
    entry.write_bytes(good[:-4] + b"oops")
    assert load(path).nodes and entry.read_bytes() == good


def test_changed_buffer_outdates_its_model(tmp_path, cache):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": np.eye(3)}, None))
    gltf.json["buffers"] = [{"uri": "a.bin", "byteLength": 36}]
    gltf.write(tmp_path / "a.gltf")
    for size in (1, 2):
        (tmp_path / "a.bin").write_bytes(np.float32(size * np.eye(3)).tobytes())
        assert load(tmp_path / "a.gltf").bounds().max() == size


def test_cache_that_cannot_be_written_only_stops_cook(write, tmp_path, monkeypatch, cli):
    monkeypatch.setenv("CINDER_CACHE_DIR", str(write("a file", "")))
    assert load(square(tmp_path / "a.gltf")).nodes[0].name == "face"
    result = cli("cook", "a.gltf")
    assert result.status == 1 and "CINDER_CACHE_DIR" in result.err


def test_cooked_model_has_the_sources_triangles_skin_and_clips(tmp_path):
    gltf = Gltf()
    gltf.json = json.loads(tentacle(tmp_path / "a.gltf").read_text())
    sampler = {"input": gltf.add("accessors", componentType=5126, type="SCALAR", count=156), "output": 0}
    channels = [{"sampler": 0, "target": {"node": node, "path": "scale"}} for node in (2, 1)]
    gltf.add("animations", name="wave", samplers=[sampler], channels=channels)
    path = gltf.write(tmp_path / "a.gltf")

    def contents(model):
        mesh, skin = model.nodes[3].primitives[0].mesh, model.nodes[3].skin
        corners = np.hstack([mesh.vertices, mesh.skin, mesh.morphs.target(0)])[mesh.lods[0].indices]
        keys = [(*each[:3], each.times.tolist(), each.values.tolist()) for each in model.clips[0].channels]
        return sorted(corners.reshape(len(corners) // 3, -1).tolist()), skin.inverse_binds.tolist(), keys

    assert contents(load(path)) == contents(import_gltf(GltfFile(path), None))


def test_cooked_mesh_has_levels_of_detail_and_reuses_its_vertices(tmp_path):
    grid = np.arange(40 * 40).reshape(40, 40)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    shuffled = np.random.default_rng(0).permutation(np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)).astype(np.uint16)
    positions = np.column_stack([*np.divmod(grid.ravel(), 40), 0 * grid.ravel()]).astype(float)
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh({"POSITION": positions, "NORMAL": [[0, 0, 1]] * 1600}, shuffled.ravel()))
    lods = load(gltf.write(tmp_path / "a.gltf")).nodes[0].primitives[0].mesh.lods
    indices = lods[0].indices.tolist()
    misses = sum(index not in indices[max(at - 96, 0) : at] for at, index in enumerate(indices))
    assert len(lods) > 1 and misses < len(shuffled)  # under one a triangle, where the shuffled order has nearly three


def test_inspect_describes_a_model(write, cli, tmp_path):
    facts = json.loads(cli("inspect", square(tmp_path / "a.gltf"), "--json").out)
    assert (facts["triangles"], facts["bounds"], facts["animations"]) == (2, {"min": [-1, -1, 0], "max": [1, 1, 0]}, [])
    assert "[-1, -1, 0] to [1, 1, 0]" in cli("inspect", "a.gltf").out
    assert json.loads(cli("inspect", Gltf().write(tmp_path / "empty.gltf"), "--json").out)["bounds"] is None


def test_inspect_describes_a_texture(write, cli):
    write("a.ktx2", ktx2(9, (2, 2), [np.zeros(18 * side**2, np.uint8) for side in (2, 1)], layers=3, faces=6))
    facts = json.loads(cli("inspect", "a.ktx2", "--json").out)
    assert [facts[key] for key in ("width", "height", "levels", "layers", "faces")] == [2, 2, 2, 3, 6]


@pytest.mark.parametrize("name", ["absent.glb", "empty.png", "."])
def test_inspect_names_a_file_that_it_cannot_read(write, cli, name):
    write("empty.png", b"")
    result = cli("inspect", name)
    assert (result.status, result.out) == (1, "") and name in result.err
