"""Formats of file that a plug-in adds."""

import json
import sys
from pathlib import Path

import pytest

import cinder
from tests.gltf_builder import square
from tests.support import faults, only_fault

FORMATS = """
    import json

    import numpy as np

    import cinder
    from formats.levels import GAIN

    READ = []
    TABLE = cinder.AssetType("table", lambda source: source.read_bytes().decode().split(","))

    class Sheet(cinder.Component):
        table = TABLE.field()
        notes = cinder.fields.Asset()

    def parsed(source):
        READ.append(source.path.name)
        return json.loads(source.path.read_text())

    plugin = cinder.Plugin(
        components=[Sheet],
        importers=[
            cinder.Importer(".pix", lambda source: np.uint8(parsed(source)) * GAIN, makes="texture"),
            cinder.Importer(".tri", lambda source: cinder.ImportedMesh(**parsed(source)), makes="model"),
            cinder.Importer(".tone", lambda source: (np.array(parsed(source)), 8000), makes="sound"),
            cinder.Importer([".Note", ".note.txt"], parsed),
            cinder.Importer(".tsv", lambda source: source.read_bytes().decode().split(), makes=TABLE),
        ],
    )
"""
WALL = {"positions": [[-9, -9, 0], [9, -9, 0], [0, 9, 0]], "name": "wall", "texture": "red.pix"}


@pytest.fixture(autouse=True)
def _formats(write):
    write("formats/__init__.py", FORMATS), write("formats/levels.py", "GAIN = 1")
    write("cinder.toml", 'kind = "project"\nplugins = ["formats"]\npipeline = "cinder:fast"')
    write("red.pix", "[[[100, 0, 0]]]"), write("wall.tri", json.dumps(WALL))


def scene(write, line):
    return write("scene.toml", f'kind = "scene"\n[entities.a]\nTransform = {{}}\n{line}\n')


def loaded(start, path, *type):
    return start(project="cinder.toml", render=False).get(cinder.Assets).load(path, *type).value


def test_an_imported_model_is_drawn_with_its_imported_texture(write, start):
    view = "[entities]\neye = { Transform.position = [0, 0, 3], Camera = {} }"
    view += "\nsun = { Transform = {}, DirectionalLight = {} }"
    app = start(scene(write, f'Model.source = "wall.tri"\n{view}'))
    app.run(1)
    red, green, _, _ = app.read_frame()[32, 32].astype(int)
    assert red > green + 30 and app.world.entity("a/wall")


USES = {
    'Material.texture = "x.pix"': "[[1]]",
    'Environment.map = "x.pix"': "[[1, 2]]",
    'Model.source = "x.tri"': json.dumps(WALL),
    'Collider = { shape = "mesh", source = "x.tri" }': json.dumps(WALL),
    'AudioSource.sound = "x.tone"': "[0.0, 0.5]",
    'Sheet.notes = "x.note.txt"': "1",
}


@pytest.mark.parametrize("line", USES)
def test_an_imported_file_is_checked_where_a_scene_names_it(write, line):
    name = line.split('"')[-2]
    scene(write, line), write(name, USES[line])
    assert faults("scene.toml") == faults(name) == []
    write(name, "{")
    assert (faults("scene.toml"), faults(name)) == (["scene.toml:4 E205"], [f"{name}:1 E205"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"indices": [0, 1, 3]}, "there are 3 vertices"),
        ({"indices": [0, 1]}, "three whole indices"),
        ({"normals": [[0, 0, 1]]}, "`normals` must have the shape (3, 3)"),
        ({"positions": [[1e99, 0, 0]] * 3}, "not finite"),
        ({"texture": [[1]]}, "uint8 or of floats"),
        ({"texture": "wall.tri"}, "is imported as model, where a texture is needed"),
        ({"texture": "none.png"}, "none.png"),
    ],
)
def test_arrays_that_do_not_fit_are_a_fault(write, change, words):
    write("wall.tri", json.dumps(WALL | change)), scene(write, 'Model.source = "wall.tri"')
    assert words in only_fault("scene.toml").message and words in only_fault("wall.tri").message


def test_a_gltf_model_can_have_an_imported_texture(start, cli, tmp_path):
    square(tmp_path / "a.gltf", texture="red.pix")
    assert "2 cooked" in cli("cook", "a.gltf").out
    (_, texture), *_ = loaded(start, "a.gltf").nodes[0].primitives[0].look.textures
    assert texture.image.pixels.tolist() == [[[100, 0, 0, 255]]]


def test_a_plugins_own_data_loads_by_its_ending(write, start):
    write("a.NOTE", '{"a": 1}'), write("a.tsv", "x\ty"), write("a.csv", "x,y")
    assert loaded(start, "a.NOTE") == {"a": 1}
    table = sys.modules["formats"].TABLE
    assert loaded(start, "a.tsv") == loaded(start, "a.tsv", table) == loaded(start, "a.csv", table) == ["x", "y"]


def test_what_is_cooked_is_imported_again_only_when_the_importer_changes(write, start, cli):
    assert "2 cooked" in cli("cook").out
    assert loaded(start, "red.pix").pixels[0, 0, 0] == 100 and sys.modules["formats"].READ.count("red.pix") == 1
    write("formats/levels.py", "GAIN = 1 + 1")
    assert loaded(start, "red.pix").pixels[0, 0, 0] == 200
    assert "1 cooked, 1 up to date, 2 pruned" in cli("cook").out


def test_inspect_describes_imported_files(write, cli):
    write("a.note", "[]")
    found = [json.loads(cli("inspect", name, "--json").out) for name in ("wall.tri", "red.pix", "a.note")]
    assert (found[0]["triangles"], found[1]["width"], found[2]["loads_as"]) == (1, 1, "list")


@pytest.mark.parametrize("ending", ['"pix"', '".toml"', '".tri"', "[]"])
def test_an_unfit_ending_is_a_fault_of_the_plugin(write, ending):
    write("formats/__init__.py", Path("formats/__init__.py").read_text().replace('".pix"', ending))
    assert faults() == ["cinder.toml:2 E307"]
