"""The kinds of manifest, and the keys of the project, that plug-ins add."""

import json
import sys
import tomllib
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import jsonschema
import pytest

import cinder
from cinder.app.engine import ENGINE
from cinder.authoring import validation
from cinder.plugins import BUILTIN
from tests.support import diagnostics, faults, only_fault

LINE = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
DIALOGUE = {
    "type": "object",
    "properties": {
        "speaker": {"type": "string", "pattern": "^[A-Z]"},
        "pause": {"anyOf": [{"type": "null"}, {"type": "number", "minimum": 0}]},
        "lines": {"type": "object", "additionalProperties": {"$ref": "#/$defs/line"}},
    },
    "required": ["speaker"],
    "additionalProperties": False,
    "$defs": {"line": LINE},
}
KEYS = {
    "properties": {
        "volume": {"$ref": "#/$defs/share"},
        "subsystems": {"properties": {"talk": {"properties": {"speed": {"$ref": "#/$defs/share"}}}}},
    },
    "$defs": {"share": {"type": "number", "maximum": 1}},
}
HELLO = 'kind = "dialogue"\nspeaker = "Ann"\nlines.first.text = "Hello"\n'


@pytest.fixture
def talk(write):
    """Writes a project with one plug-in. `more` has further arguments of its kind."""

    def talk(kind="dialogue", more="", schema=DIALOGUE, keys=KEYS, project=""):
        code = f"""
            import cinder

            KIND = cinder.ManifestKind({kind!r}, schema="dialogue.schema.json", {more})

            class Speaker(cinder.Component):
                says = KIND.field()
                notes = cinder.fields.Asset()

            class Talk(cinder.Subsystem):
                id = "talk"

            class Plan(dict):
                pass

            plugin = cinder.Plugin(
                components=[Speaker],
                subsystems=[Talk],
                kinds=[KIND],
                project_schema="keys.json",
                compile=lambda project: Plan(project.manifest.data),
            )
        """
        write("talk/__init__.py", code)
        write("talk/dialogue.schema.json", schema if isinstance(schema, str) else json.dumps(schema, indent=1))
        write("talk/keys.json", json.dumps(keys, indent=1))
        write("cinder.toml", 'kind = "project"\nplugins = ["talk"]\n' + project)

    return talk


def test_a_sound_manifest_of_a_plugins_kind_is_checked(talk, write, cli):
    talk(), write("hello.toml", HELLO), write("bye.yaml", "kind: dialogue\nspeaker: Bo\npause: null\n")
    assert cli("validate").out == "3 manifests checked: 0 errors, 0 warnings\n"


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("a.toml", HELLO + "speeker = 1", "a.toml:4 E101"),
        ("a.toml", HELLO + "lines.second = {}", "a.toml:4 E102"),
        ("a.toml", HELLO + "pause = -1", "a.toml:4 E104"),
        ("a.toml", HELLO + "extends = 4", "a.toml:4 E103"),
        ("a.toml", HELLO + "format = 2", "a.toml:4 E105"),
        ("a.toml", '\nformat = 1\nkind = "dialogue"', "a.toml:2 E102"),
        ("a.yaml", "kind: dialogue\nspeaker: ann", "a.yaml:2 E103"),
        ("a.yaml", "kind: dialogue\nspeaker: Ann\nlines:\n  first:\n    text: 3", "a.yaml:5 E103"),
        ("a.yaml", "kind: dialog", "a.yaml:1 E005"),
    ],
)
def test_a_fault_is_located_in_a_file_and_in_a_folder(talk, write, name, text, fault):
    talk(), write(name, text)
    assert faults(name) == faults(".") == [fault]


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/all", "$defs": {"all": DIALOGUE, "line": LINE}},
        {**DIALOGUE, "$schema": "http://json-schema.org/draft-07/schema#"},
        {**DIALOGUE, "propertyNames": {"enum": ["speaker", "lines"]}},
        {**DIALOGUE, "properties": {**DIALOGUE["properties"], "extends": {"type": "string"}}},
    ],
)
def test_any_schema_lets_a_manifest_extend_others(talk, write, schema):
    talk(schema=schema), write("hello.toml", HELLO), write("more.yaml", "kind: dialogue\nextends: [hello.toml]")
    assert faults() == []


def test_a_kind_is_known_only_in_the_projects_that_list_its_plugin(talk, write):
    talk(), write("hello.toml", HELLO), write("other/cinder.toml", 'kind = "project"'), write("other/a.toml", HELLO)
    assert faults() == ["a.toml:1 E005"]


@pytest.mark.parametrize(
    ("schema", "fault"),
    [
        ('{\n"type": "object",\n}', "E002"),
        ('{\n\t"properties": {\n\t\t"a": {"type": "strin"}}}', "3 E307"),
        ('{\n"required": "a"}', "2 E307"),
        ('{\n"items": {"$ref": "#/$defs/none"}}', "2 E307"),
        ('{\n"items": {"$ref": "other.json"}}', "2 E307"),
        ('{\n"pattern": "("}', "2 E307"),
        ('{\n"allOf": [{"$ref": "#"}]}', "2 E307"),
        ("[]", "1 E307"),
    ],
)
def test_a_faulty_schema_is_the_one_fault(talk, write, cli, schema, fault):
    talk(schema=schema), write("hello.toml", HELLO)
    (found,) = faults()
    assert found.startswith("dialogue.schema.json:") and found.endswith(fault)
    assert cli("schema").status == 1


def test_a_missing_schema_is_reported_where_the_plugin_is_listed(talk):
    talk(), Path("talk/dialogue.schema.json").unlink()
    assert faults() == ["cinder.toml:2 E201"]


def test_a_plugin_that_fails_is_the_one_fault(talk, write):
    talk(project="volume = 1"), write("hello.toml", HELLO), write("talk/__init__.py", "1 / 0")
    assert faults() == ["__init__.py:1 E304"]


@pytest.mark.parametrize("field", ["says", "notes"])
def test_a_scene_checks_the_manifest_that_it_names(talk, write, field):
    talk(), write("hello.toml", HELLO + "pause = 'long'")
    write("scene.toml", f'kind = "scene"\nentities.ann.Speaker.{field} = "hello.toml"')
    assert faults("scene.toml") == ["hello.toml:4 E103"]


def test_a_game_loads_the_merged_data(talk, write, start):
    talk(), write("hello.toml", HELLO), write("bo.yaml", "kind: dialogue\nextends: hello.toml\nspeaker: Bo")
    assets = start(project="cinder.toml", render=False).get(cinder.Assets)
    data = {"speaker": "Bo", "lines": {"first": {"text": "Hello"}}}
    assert assets.load("bo.yaml").value == assets.load("bo.yaml", sys.modules["talk"].KIND).value == data


def test_compile_makes_the_value_and_its_exception_is_located(talk, write, start):
    talk(more='compile=lambda manifest: 1 / manifest.data["pause"]')
    write("a.toml", HELLO + "pause = 4"), write("b.toml", HELLO + "pause = 0")
    assert start(project="cinder.toml", render=False).get(cinder.Assets).load("a.toml").value == 0.25
    assert faults() == ["b.toml:1 E304"]


def test_schema_writes_the_kinds_and_the_keys(talk, cli):
    talk(project="volume = 0.5\nsubsystems.talk.speed = 1")
    assert "dialogue.schema.json" in cli("schema").out and cli("schema").status == 0
    kind, project = (json.loads(Path(f"schemas/{name}.schema.json").read_text()) for name in ("dialogue", "project"))
    jsonschema.validate(tomllib.loads(HELLO), kind)
    jsonschema.validate(data := tomllib.loads(Path("cinder.toml").read_text()), project)
    assert not jsonschema.Draft202012Validator(project).is_valid(data | {"volume": 2})


def test_schema_leaves_a_plugins_own_file(talk, cli):
    talk()
    assert cli("schema", "talk").status == 0
    assert json.loads(Path("talk/dialogue.schema.json").read_text()) == DIALOGUE


def test_a_plugins_kind_shadows_a_builtin_one(talk, write, cli):
    talk(kind="material"), write("own.toml", HELLO.replace("dialogue", "material"))
    write("used.toml", 'kind = "material"\nalpha = "mask"')
    write("full.toml", 'kind = "cinder:material"\nalpha = "mask"')
    write("scene.toml", 'kind = "scene"\nentities.a = { Transform = {}, Material.source = "used.toml" }')
    assert faults() == []
    assert {"schemas/material.schema.json", "schemas/cinder.material.schema.json"} <= set(cli("schema").out.split())


def test_a_kind_that_projects_are_made_of_cannot_be_shadowed(talk):
    talk(kind="scene")
    assert faults() == ["cinder.toml:2 E307"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("volume = 2", "E104"),
        ("volum = 1", "E101"),
        ("subsystems.talk.speed = ''", "E103"),
        ("subsystems.talk.x = 1", "E101"),
    ],
)
def test_a_plugins_keys_are_checked(talk, line, code):
    talk(project=line)
    assert faults() == [f"cinder.toml:3 {code}"]


def test_compile_reads_a_plugins_keys(talk, start):
    talk(project="volume = 0.5\nsubsystems.talk.enabled = true")
    assert start(project="cinder.toml", render=False).get(sys.modules["talk"].Plan)["volume"] == 0.5


def test_a_plugins_key_shadows_a_builtin_one(talk, start):
    talk(keys={"properties": {"ui": {"type": "integer"}}}, project="ui = 3")
    assert start(project="cinder.toml", render=False).ui is not None


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"properties": {"name": {}}}, "every project has"),
        ({"properties": {"subsystems": {"properties": {"physics": {}}}}}, "has no subsystem `physics`"),
        ({"volume": {}}, "cannot have `volume`"),
    ],
)
def test_a_plugin_declares_only_keys_of_its_own(talk, keys, words):
    talk(keys=keys)
    assert (only_fault().location.path.name, words in only_fault().message) == ("keys.json", True)


def test_a_builtin_plugin_takes_its_kinds_and_keys_with_it(write, monkeypatch):
    write("cinder.toml", 'kind = "project"\nui = "hud.toml"'), write("hud.toml", 'kind = "ui"')
    assert diagnostics() == []
    monkeypatch.setattr(validation, "ENGINE", replace(ENGINE, builtin=[each for each in BUILTIN if not each.keys]))
    assert faults() == ["cinder.toml:2 E101", "hud.toml:1 E005"]


@pytest.mark.parametrize("entry", BUILTIN, ids=lambda entry: entry.module)
def test_the_list_of_builtin_plugins_has_their_kinds_and_endings(entry):
    plugin = import_module(entry.module).plugin
    assert {kind.name: kind.schema for kind in plugin.kinds} == {name: f"cinder:{name}.json" for name in entry.kinds}
    assert [ending for importer in plugin.importers for ending in importer.suffixes] == list(entry.endings)
