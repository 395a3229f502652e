"""`glow:FILE`, `cinder:NAME` and `project:PATH`."""

import shutil
import sys

import pytest
from hypothesis import given, strategies as st

from cinder.manifest.paths import Folders, MissingFile, prefix_of
from tests.support import diagnostics, faults, only_fault

PLUGIN = """
    import cinder

    class Lamp(cinder.Component):
        notes = cinder.fields.Asset()

    plugin = cinder.Plugin(components=[Lamp])
"""
LAMP = 'kind = "scene"\n[entities.lamp]\nTransform = {}\nLamp = { notes = "notes.txt" }\n'


@pytest.fixture
def glow(write, tmp_path, monkeypatch):
    """A plug-in that is installed outside the game's folder."""
    write("site/glow/__init__.py", PLUGIN)
    write("site/glow/notes.txt", "warm")
    write("site/glow/lamp.toml", LAMP)
    write("site/secret.toml", LAMP)
    write("game/cinder.toml", 'kind = "project"\nplugins = ["glow"]\n')
    write("game/level.toml", 'kind = "scene"\n[entities.one]\nprefab = "glow:lamp.toml"\n')
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path / "game")
    yield
    sys.modules.pop("glow", None)


def notes_of(app):
    return app.world.entity("one")[sys.modules["glow"].Lamp].notes


def test_a_prefab_and_its_asset_come_from_a_plugin(glow, start):
    assert notes_of(start("level.toml", render=False)) == "glow:notes.txt"


def test_a_save_finds_a_plugins_file_where_the_plugin_is_installed_elsewhere(glow, start, tmp_path, monkeypatch):
    first = start("level.toml", render=False)
    first.scenes.save("save.toml")
    assert "glow:notes.txt" in (tmp_path / "game/save.toml").read_text()
    shutil.move(tmp_path / "site", tmp_path / "other site")
    monkeypatch.syspath_prepend(tmp_path / "other site")
    del sys.modules["glow"]
    assert diagnostics("save.toml") == []
    assert notes_of(start("save.toml", render=False)) == "glow:notes.txt"


def test_a_project_extends_a_file_of_a_plugin_that_it_lists(glow, write, start):
    write("site/glow/base.toml", 'kind = "project"\n[settings]\nwarmth = 3\n')
    write("game/cinder.toml", 'kind = "project"\nextends = "glow:base.toml"\nplugins = ["glow"]\n')
    assert start("level.toml", render=False).settings["warmth"] == 3


def test_the_command_line_names_a_plugins_scene_and_pipeline(glow, write, cli):
    write("site/glow/dim.toml", 'kind = "pipeline"\nextends = "cinder:fast"\n')
    played = cli("play", "glow:lamp.toml", "--pipeline", "glow:dim.toml", "--headless", "--no-render", "--frames", 1)
    assert played.status == 0, played.err


def test_an_unlisted_plugin_is_named_in_the_error(glow, write):
    write("game/cinder.toml", 'kind = "project"\n')
    fault = only_fault("level.toml")
    assert (fault.location.line, "not one of the project's plug-ins" in fault.message) == (3, True)


@pytest.mark.parametrize("path", ["../secret.toml", "..\\\\secret.toml", "x/../../secret.toml"])
def test_a_path_cannot_leave_its_plugin(glow, write, path):
    write("game/level.toml", f'kind = "scene"\nextends = "glow:{path}"\n')
    assert "leads out of plug-in `glow`" in only_fault("level.toml").message


def test_each_project_has_its_own_plugins(glow, write, tmp_path):
    write("other/cinder.toml", 'kind = "project"\n')
    write("other/hall.toml", 'kind = "scene"\nextends = "glow:lamp.toml"\n')
    assert [fault.split()[0] for fault in faults(tmp_path / "game", tmp_path / "other")] == ["hall.toml:2"]


@pytest.mark.parametrize("text", ["C:\\game\\a.toml", "c:/a.toml", "a/b:c.toml", "1:a.toml"])
def test_a_drive_is_not_a_prefix(text):
    assert prefix_of(text) == ""


def test_a_file_whose_name_has_a_colon_is_still_found(write, tmp_path):
    path = write("act:one.toml", "")
    assert Folders(tmp_path).find("act:one.toml") == path


def test_the_engine_has_its_schemas_and_its_plugins_files(write, tmp_path):
    shader = write("builtin/fog.wgsl", "")
    folders = Folders(tmp_path / "game", builtin=[shader.parent])
    assert (folders.find("cinder:fog.wgsl"), folders.find("cinder:scene.json").name) == (shader, "scene.json")


def test_the_innermost_folder_names_a_file(tmp_path):
    folders = Folders(tmp_path / "a/game", {"a": tmp_path / "a", "b": tmp_path / "a/game/b", "c": tmp_path / "a/game"})
    named = [folders.reference_to(tmp_path / path) for path in ("a/x", "a/game/x", "a/game/b/x")]
    assert named == ["a:x", "project:x", "b:x"]


@given(st.lists(st.sampled_from(["..", ".", "a", "é b", "", "glow"]), max_size=6), st.sampled_from("/\\"))
def test_a_plugins_path_stays_inside_it_and_is_written_back(tmp_path_factory, parts, separator):
    base = tmp_path_factory.getbasetemp()
    folders = Folders(base / "game", {"glow": base / "glow"})
    try:
        path = folders.join("glow:" + separator.join([*parts, "file"]))
    except MissingFile:
        assert ".." in parts or parts[0] == ""
    else:
        assert path.is_relative_to(base / "glow")
        assert folders.join(folders.reference_to(path)) == path
