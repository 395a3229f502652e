"""Every folder of `examples/`, as the project that `cinder new --template` makes of it."""

from pathlib import Path

import pytest
from PIL import Image

from cinder.cli.new import examples
from tests.support import ROOT

NAMES = sorted(path.name for path in ROOT.glob("examples/[!_.]*/"))


@pytest.fixture(params=NAMES)
def example(request, cli, tmp_path, monkeypatch):
    """The first scene of a copy, which is the working directory."""
    result = cli("new", tmp_path / "my game", "--template", request.param)
    assert result.status == 0, result.err
    monkeypatch.chdir(tmp_path / "my game")
    (scene,) = (path for path in Path().glob("main.*") if path.suffix != ".py")
    assert scene.name in result.out
    return scene


def test_every_example_is_a_template():
    assert list(examples()) == NAMES


def test_example_validates_strictly(example, cli):
    result = cli("validate", "--strict")
    assert result.status == 0, result.out + result.err


def test_example_is_won_by_its_playtests(example, cli):
    result = cli("playtest", "playtests")
    assert result.status == 0, result.out + result.err
    assert "warning" not in result.err and "error" not in result.err, result.err


def test_copy_has_its_own_name_a_readme_and_a_picture(example):
    assert '"my game"' in next(Path().glob("cinder.*")).read_text("utf-8")
    assert "(picture.png)" in Path("README.md").read_text("utf-8")
    assert Image.open("picture.png").size == (640, 360)
    assert Path(".gitignore").is_file() and Path("schemas/scene.schema.json").is_file()


@pytest.mark.slow
def test_example_draws(example, cli):
    result = cli("play", example, "--headless", "--frames=10", "--width=320", "--height=180", "--screenshot=seen.png")
    assert result.status == 0 and "warning" not in result.err and "error" not in result.err, result.err
    assert len(Image.open("seen.png").getcolors(320 * 180)) > 20


@pytest.fixture
def tiny(write, tmp_path, monkeypatch):
    """The only example is one in YAML, which has been run."""
    write("engine/examples/tiny/cinder.yaml", "kind: project\nname: Tiny\n")
    write("engine/examples/tiny/main.yaml", "kind: scene\n")
    write("engine/examples/tiny/art/dot.bin", b"\xff\r\n\x00")
    write("engine/examples/tiny/playtest-results/win/failure.png", b"")
    write("engine/examples/__pycache__/old.pyc", b"")
    monkeypatch.setattr("cinder.manifest.paths.EXAMPLES_FOLDER", tmp_path / "engine" / "examples")


def test_template_is_copied_byte_for_byte_without_what_runs_left(tiny, cli):
    assert "main.yaml" in cli("new", "Élan", "--template", "tiny").out
    assert Path("Élan/cinder.yaml").read_text("utf-8") == 'kind: project\nname: "Élan"\n'
    assert Path("Élan/art/dot.bin").read_bytes() == b"\xff\r\n\x00"
    assert not Path("Élan/playtest-results").exists() and not Path("Élan/cinder.toml").exists()


@pytest.mark.parametrize("name", ["tin", "", "../examples/tiny", "__pycache__"])
def test_unknown_template_lists_those_that_there_are(tiny, cli, name):
    result = cli("new", "game", "--template", name)
    assert (result.status, "choose from tiny" in result.err, Path("game").exists()) == (2, True, False)


def test_template_overwrites_nothing(tiny, cli, write):
    write("game/art/dot.bin", b"mine")
    assert cli("new", "game", "--template", "tiny").status == 1
    assert [path.read_bytes() for path in Path("game").rglob("*.*")] == [b"mine"]
