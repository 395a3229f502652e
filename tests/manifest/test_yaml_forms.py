"""YAML as people write it: dotted keys, tabs, escapes, and its usual slips."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from cinder import Assets, Transform
from cinder.manifest.diagnostics import Report
from cinder.manifest.rewrite import rewritten
from cinder.manifest.yaml_reader import parse_yaml
from tests.hardening.sampler import FILES, data_of
from tests.support import diagnostics, faults, only_fault


def parsed(text):
    data = parse_yaml(Path("a.yaml"), text, report := Report()).data
    assert list(report) == []
    return data


def dotted(table, random, indent=""):
    """As YAML, with each table either nested or spelt by dotted keys, as TOML would allow."""
    lines = []
    for key, value in table.items():
        is_plain = key.replace("_", "").isalnum()
        if not (isinstance(value, dict) and value):
            lines.append(f"{indent}{key if is_plain else json.dumps(key)}: {json.dumps(value)}")
        elif is_plain and all(each.replace("_", "").isalnum() for each in value) and random.random() < 0.6:
            inner = dotted(value, random)
            lines += [indent + (line if line[0] == " " else f"{key}.{line}") for line in inner]
        else:
            lines += [f"{indent}{key if is_plain else json.dumps(key)}:", *dotted(value, random, indent + "  ")]
    return lines


@given(st.sampled_from(sorted(FILES)), st.randoms(use_true_random=False))
def test_dotted_keys_mean_what_they_do_in_toml(kind, random):
    data = data_of(FILES[kind])
    assert parse_yaml(Path("a.yaml"), "\n".join(dotted(data, random)), Report()).data == data


def test_key_that_can_be_a_name_stays_one():
    data = parsed("""
        kind: scene
        entities:
          Cube.001: {Transform.position: [1, 2, 3]}
          Door.Left: {Mesh: {}}
          "a.Mesh": {}
          Hand.L: {}
          eye.Camera: {}
          lamp.PointLight: {range: 2}
          lamp.Transform: {}
    """)
    assert data["entities"] == {
        "Cube.001": {"Transform": {"position": [1, 2, 3]}},
        "Door.Left": {"Mesh": {}},
        "a.Mesh": {},
        "Hand.L": {},
        "eye": {"Camera": {}},
        "lamp": {"PointLight": {"range": 2}, "Transform": {}},
    }
    assert parsed("kind: input\ncontexts.menu: {ui.accept: key.enter}")["contexts"] == {
        "menu": {"ui.accept": "key.enter"}
    }


def test_faults_under_dotted_keys_have_their_places(write):
    write("a.yaml", "kind: scene\nentities:\n  a.Transform.scale: 1\n  a.Transform.positon: [1, 2, 3]\n  b.Camera: {}")
    write("b.yaml", "kind: scene\nentities:\n  a:\n    Transform.scale: 1\n    Transform: {scale: 2}")
    write("c.yaml", "kind: mixer\nbuses:\n  music.duck: {volume: 0.5}")
    assert faults() == ["a.yaml:4 E302", "b.yaml:5 E003", "c.yaml:3 W010"]


def test_own_dotted_key_overrides_a_merged_one(write, start):
    text = "kind: scene\nentities:\n  a: &a {Transform.scale: 2}\n  b: {<<: *a, Transform: {scale: 3}}"
    assert start(write("a.yaml", text), render=False).world.entity("b")[Transform].scale[0] == 3


def test_plugins_kind_takes_dotted_keys_where_its_schema_says(write, start):
    schema = {
        "type": "object",
        "properties": {"a": {"type": "object", "properties": {"b": {}}}, "free": {"type": "object"}},
    }
    write("mine/kind.json", json.dumps(schema))
    write(
        "mine/__init__.py",
        "import cinder\nplugin = cinder.Plugin(kinds=[cinder.ManifestKind('k', schema='kind.json')])",
    )
    write("k.yaml", "kind: k\na.b: 1\nfree: {x.y: 2}")
    app = start(project=write("cinder.yaml", "kind: project\nplugins: [mine]"), render=False)
    data = app.get(Assets).load("k.yaml").value
    assert (data["a"], data["free"]) == ({"b": 1}, {"x.y": 2})


@pytest.mark.parametrize(
    ("entity", "moved", "lines"),
    [
        ({"Transform": {"scale": 5}, "Mesh": {}}, {}, ["Transform.scale: 5  # big", "Mesh: {}"]),
        (
            {"Transform": {"scale": 2, "x": 1}, "Mesh": {}},
            {},
            ["Transform.scale: 2  # big", "Transform.x: 1", "Mesh: {}"],
        ),
        ({"Transform": {}, "Mesh": {}}, {}, ["Transform: {}  # big", "Mesh: {}"]),
        ({"Place": {"scale": 2}, "Mesh": {}}, {"Place": "Transform"}, ["Place.scale: 2  # big", "Mesh: {}"]),
    ],
)
def test_rewriting_keeps_dotted_keys(entity, moved, lines):
    head, at = "kind: scene\nentities:\n  a:\n", ("entities", "a")
    change = {"kind": "scene", "entities": {"a": entity}}, {(*at, new): (*at, old) for new, old in moved.items()}
    text = rewritten(Path("a.yaml"), head + "    Transform.scale: 2  # big\n    Mesh: {}\n", [change])
    assert text == head + "".join(f"    {line}\n" for line in lines)


def test_tabs_that_are_no_indentation_are_spaces():
    text = 'a: 1\t# one\n\t# a line\nb:\t"x\t#y"\t\nc:\t# list\n  -\tword \t# two\n'
    assert parsed(text) == {"a": 1, "b": "x\t#y", "c": ["word"]}


def test_json_with_an_emoji_is_read():
    assert parsed(json.dumps({"\N{FIRE}": "a \N{FIRE}"})) == {"\N{FIRE}": "a \N{FIRE}"}


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("kind: scene\nentities:\n  a: {Transform: {position: vec3(1, 2, 3)}}", 3, "in quotes"),
        ("kind: input\ncontexts:\n  game:\n    move: [dpad(key.w, key.a, key.s, key.d)]", 4, "in quotes"),
        ("kind: scene\nentities:\n  a: {repeat:5}", 3, "space after the colon"),
        ("kind: scene\nentities:\n  a:\n    repeat:5\n    Mesh: {}", 4, "space after the colon"),
        ("kind: scene\nentities:\n  a:\n    Mesh: {}\n    repeat:5\n  b: {}", 5, "space after the colon"),
        ("kind: scene\nentities:\n  a:\n    repeat:5", 4, "space after the colon"),
        ("kind: project\nname: 1.10", 2, "in quotes"),
        ("kind: scene\nresources:\n  CurrentState: {name: 1.10}", 3, "in quotes"),
        ("kind: scene\nentities:\n\ta: {}", 3, "not tabs"),
        ("kind: scene\nentities:\n  a:\n    Camera.fov = 50", 4, "a colon"),
        ('kind: scene\nentities:\n  "x.y".Mesh: {}', 3, "nest"),
        ("%YAML 1.3\n---\nkind: scene", 1, "remove the line"),
        ('kind: project\nname: "\\U00110000"', 2, "names no character"),
        ('kind: project\nname: "\\ud83d"', 2, "surrogate"),
    ],
)
def test_slip_gives_one_error_with_its_cure(write, text, line, advice):
    write("a.yaml", text)
    assert (only_fault().location.line, advice in str(only_fault())) == (line, True), str(only_fault())


def test_toml_1_1_is_read_and_what_cinder_writes_is_1_0(write, cli, start):
    write("a.toml", 'kind = "scene"\nentities."a\\e\\x01" = {\n  Transform = {},\n  Mesh = {},\n}')
    assert diagnostics() == []
    start("a.toml", render=False).save("saved.toml")
    cli("new", "game")
    assert "a\x1b\x01" in tomllib.loads(Path("saved.toml").read_text())["entities"]
    assert all(tomllib.loads(path.read_text()) for path in Path("game").glob("*.toml"))


def test_dotted_keys_reach_into_a_builtin_plugins_table():
    data = parsed("kind: project\nsubsystems.physics.layers:\n  ghosts.ignores: [default]")
    assert data["subsystems"] == {"physics": {"layers": {"ghosts": {"ignores": ["default"]}}}}
