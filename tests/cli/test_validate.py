import json

import pytest

from tests.assets.files import png
from tests.gltf_builder import square
from tests.support import ROOT, TERRACE

FAULTY = 'kind = "scene"\nentities.a.Mesh.shape = "100%\\n::error::x"'


def test_folder_skips_and_counts_files_with_no_kind(cli, write):
    write("scene.toml", 'kind = "scene"'), write("pyproject.toml", '[tool]\nkind = "x"'), write("ci.yml", "a: [")
    write(".hidden/x.toml", 'kind = "nonsense"')
    result = cli("validate")
    assert (result.status, result.out) == (
        0,
        "1 manifest checked: 0 errors, 0 warnings; 2 files with no `kind` skipped\n",
    )


def test_file_with_no_kind_is_a_fault_when_named_or_referred_to(cli, write):
    write("cinder.toml", 'kind = "project"\ninput = "keys.toml"'), write("keys.toml", "[contexts]")
    assert all("keys.toml:1:1: error[E005]" in cli("validate", path).out for path in (".", "keys.toml"))
    assert "skipped" not in cli("validate").out


def test_missing_path_fails(cli, write):
    result = cli("validate", "nowhere")
    assert result.status == 1 and "E201" in result.out


def test_strict_fails_on_a_warning(cli, write):
    write("cinder.toml", 'kind = "project"')
    assert [cli("validate", "--set", "settings.a=1", *flags).status for flags in ([], ["--strict"])] == [0, 1]


def test_json_and_github_formats_keep_text_as_text(cli, write):
    write("a,b.toml", FAULTY)
    (found,) = json.loads(cli("validate", "--format", "json").out)["diagnostics"]
    assert [found[key] for key in ("path", "line", "column", "code")] == ["a,b.toml", 2, 25, "E105"]
    annotation, _summary = cli("validate", "--format", "github").out.splitlines()
    assert annotation.startswith("::error file=a%2Cb.toml,line=2,col=25,title=E105::") and "100%25%0A" in annotation


def test_the_projects_own_content_is_clean(cli):
    result = cli("validate", "--strict", *(ROOT / name for name in ("content", "docs", "bench", "pipelines")))
    assert result.status == 0, result.out


@pytest.mark.parametrize(
    ("graph", "word"), [("frame", "aliasing saves"), ("jobs", "kernel"), ("subsystems", "needs gpu")]
)
def test_graph_prints_in_every_format(cli, graph, word):
    out = {
        f: cli("graph", graph, TERRACE / "level1.toml", "--format", f).out for f in ("text", "dot", "mermaid", "json")
    }
    assert word in out["text"] and json.loads(out["json"])
    assert out["dot"].count(" -> ") == out["mermaid"].count(" --> ") > 0


def test_names_stay_text_in_graphs(cli, write):
    write("cinder.toml", 'kind = "project"\nschedule = "s.toml"'), write("scene.toml", 'kind = "scene"')
    write("s.toml", 'kind = "schedule"\nextends = "cinder:schedule"\nsystems.\'a"];<b>\\\'.run = "logic:f"')
    write("logic.py", "def f(ctx): pass")
    assert '"a\\"];<b>\\\\";' in cli("graph", "jobs", "scene.toml", "--format", "dot").out
    assert '["a#34;#93;#59;#60;b#62;#92;"]' in cli("graph", "jobs", "scene.toml", "--format", "mermaid").out


def test_yaml_key_with_no_value_is_reported_on_its_own_line(cli, write):
    write("a.yaml", "kind: scene\nentities:\n  a:\n    Mesh:\n\n  b: {}\n")
    assert cli("validate").out.startswith("a.yaml:4:5: error[E103]")


@pytest.mark.parametrize("name", ["a.gltf", "a.png"])
def test_named_model_or_image_is_checked_as_one(cli, write, tmp_path, name):
    write("a.png", png([[[1, 2, 3, 255]]])), square(tmp_path / "a.gltf", texture="a.png")
    assert cli("validate", name).out == "0 manifests and 1 asset checked: 0 errors, 0 warnings\n"
    write("a.png", (tmp_path / "a.png").read_bytes()[:45])
    result = cli("validate", name)
    assert (result.status, result.out.startswith(f"{name}:1:1: error[E205]")) == (1, True)
