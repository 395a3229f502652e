"""Manifests of every kind, in both forms, as people save and type them."""

import json
import re
import unicodedata

import pytest

from cinder.app.engine import ENGINE
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import Loader
from cinder.manifest.paths import Folders
from cinder.project.compiler import find_project
from cinder.project.plugin_schemas import engine_kinds
from tests.hardening.sampler import FILES, SAMPLER, as_yaml, data_of
from tests.support import diagnostics

FORMS = [(kind, form) for kind in FILES for form in ("toml", "yaml")]
HARMLESS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "loose spaces": lambda text: "\n# é\n\n" + text.replace("\n", "  \n\n"),
}
HARMFUL = {
    "save it as UTF-8": [lambda text: text.encode("utf-16"), lambda text: f"# é\n{text}".encode("cp1252")],
    "UTF-16": [lambda text: text.encode("utf-16-le")],
    "the file is empty": [lambda text: b"", lambda text: b"\xef\xbb\xbf\r\n# later\r\n"],
    "no-break space": [lambda text: re.sub(r"(kind( =|:)) ", "\\1\xa0", text).encode()],
    "```": [lambda text: f"```\n{text}```\n".encode()],
    "no quotes": [lambda text: re.sub(r"(format( =|:)) 1", r'\1 "1"', text).encode()],
    "merge conflict": [lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n".encode()],
}


def text_of(kind, form):
    return (SAMPLER / FILES[kind]).read_text() if form == "toml" else as_yaml(data_of(FILES[kind]))


def loaded(path, content, kind):
    path.write_bytes(content)
    manifest = Loader(report := Report()).load(path, kind, Folders(path.parent))
    return manifest and manifest.layers[-1].data, "\n".join(map(str, report))


def faults(*paths):
    return "\n".join(str(each) for each in diagnostics(*paths) if each.severity != "note")


def test_sampler_has_every_kind():
    assert sorted(FILES) == engine_kinds(ENGINE).names


@pytest.mark.parametrize(("kind", "form"), FORMS)
def test_file_as_saved_gives_the_clean_data_or_names_the_cause(tmp_path, kind, form):
    text, path = text_of(kind, form), tmp_path / f"a.{form}"
    for name, change in HARMLESS.items():
        assert loaded(path, change(text).encode(), kind) == (data_of(FILES[kind]), ""), name
    for cause, changes in HARMFUL.items():
        for change in changes:
            assert cause in loaded(path, change(text), kind)[1]
    if form == "yaml" and "\n  " in text:
        assert "not tabs" in loaded(path, text.replace("\n  ", "\n\t").encode(), kind)[1]


@pytest.mark.parametrize("suffix", [".TOML", ".yml", ".YAML"])
def test_project_as_typed_runs_the_same(sampler, start, suffix):
    """Every file is renamed, with an accent in two characters. Paths have backslashes, and whole numbers a point."""
    clean = start("scene.toml", render=False)
    names = {name: f"{name[:-5]}{' é' * (kind != 'project')}{suffix}" for kind, name in FILES.items()}
    for kind, name in FILES.items():
        text = text_of(kind, "toml" if suffix == ".TOML" else "yaml").replace('"assets/', '".\\\\assets\\\\')
        text = re.sub(r'"([\w/]+\.toml)"', lambda found: f'"{names.get(found[1], found[1])}"', text)
        text = re.sub(r"(?m)((?:=|:) \d+)(?=$|,| ?})", r"\1.0", text)
        (sampler / name).unlink()
        (sampler / unicodedata.normalize("NFD", names[name])).write_text(text)
    assert faults() == ""
    typed = start(names["scene.toml"], render=False)
    for app in (clean, typed):
        app.run(5)
        for name in ("ParticleEmitter", "Material", "Animator"):  # they hold the files' names
            app.world.remove(app.world.ids_with((kind := app.world.registry.get(name),)), kind)
    assert typed.stats()["state_hash"] == clean.stats()["state_hash"]


@pytest.mark.parametrize(("kind", "form"), FORMS)
def test_decimal_comma_and_wrong_letter_case_are_named(sampler, kind, form):
    (sampler / FILES[kind]).unlink()
    text, path = text_of(kind, form), (sampler / FILES[kind]).with_suffix(f".{form}")
    if kind != "project":
        (sampler / "cinder.toml").write_text(text_of("project", "toml").replace(f"{kind}.toml", path.name))
    for cause, pattern, change in [
        ("with a point", r"(?<![\w.])(\d+)\.(\d+)(?=[^#\n]*$)", r"\1,\2"),
        ("letter case", r'"(assets/|scene\.)', lambda found: found[0].upper()),
    ]:
        typed, count = re.subn(pattern, change, text, count=1, flags=re.MULTILINE)
        path.write_text(typed)
        assert not count or cause in faults(path)


@pytest.mark.parametrize(
    ("entity", "cause"), [('parent = "he\u0301ros"', "look the same"), ('Camera.fov = "60 \u2013 5"', "en dash")]
)
def test_character_that_looks_like_another_is_named(write, entity, cause):
    assert cause in faults(write("a.toml", f'kind = "scene"\nentities = {{ "héros" = {{}}, a = {{ {entity} }} }}'))


def test_project_is_found_in_any_letter_case(write):
    path = write("Cinder.Yml", "kind: project")
    assert find_project(path.parent, Report()) == path


def test_migrating_yaml_that_is_json_leaves_it_json(sampler, cli):
    data = data_of("scene.toml")
    (sampler / "json.yaml").write_text(json.dumps(data, indent=2))
    assert cli("migrate", "json.yaml").status == 0
    health = json.loads((sampler / "json.yaml").read_text())["entities"]["hero"]["Health"]
    assert health == {"current": 4.5, "friend": "puppet"}
