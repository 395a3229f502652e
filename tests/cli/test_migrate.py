"""`cinder migrate` and the files that it touches: stated versions, edits meanwhile, modes, and stopping midway."""

import stat
from pathlib import Path

import pytest

import cinder
from cinder.core.errors import FileError
from cinder.manifest.binary import encode
from cinder.manifest.columns import columnar
from cinder.scene import rewrites
from tests.support import faults, only_fault

CODE = """
import os
from pathlib import Path
from cinder import Component, fields

class Life(Component):
    hp = fields.Float()

def edit(scene):
    if "EDITED" in os.environ:
        Path(os.environ.pop("EDITED")).write_bytes(Path("edited").read_bytes())
"""
TIMES_TEN = '{ op = "set_field", component = "Life", field = "hp", value = "hp * 10" }'
MERGE = """{ op = "set_field", component = "Life", field = "hp", value = "hp + bonus" },
    { op = "remove_field", component = "Life", field = "bonus" }"""


@pytest.fixture
def game(write):
    def game(steps, **scenes):
        write("logic.py", CODE)
        write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nmigrations = "steps"')
        write("steps/1.toml", f'kind = "migration"\nversion = 1\nsteps = [{steps}]')
        return [write(f"{name}.toml", f'kind = "scene"\n{text}\n') for name, text in scenes.items()]

    return game


@pytest.fixture
def family(game):
    """The level needs the prefab's old `bonus`, and its name sorts after the prefab's."""
    return game(
        MERGE,
        orc="version = 0\nentities.orc.Life = { hp = 1, bonus = 20 }",
        zone='version = 0\nentities.a = { prefab = "orc.toml", Life.hp = 3 }',
    )


def hp(path):
    with cinder.App(path, render=False) as app:
        return app.world.entity("a")[app.world.registry.get("Life")].hp


def contents():
    return {path: path.read_bytes() for path in Path().glob("*.*")}


def test_scene_with_no_version_is_an_error_where_a_step_would_change_it(game, cli):
    (path,) = game(TIMES_TEN, level="entities.a.Life.hp = 70")
    fault, before = only_fault(path), contents()
    assert (str(fault.code), "`version = 1`" in fault.hint, "--assume-version" in fault.hint) == ("E007", True, True)
    assert (cli("play", path, "--no-render", "--frames", 1).status, cli("migrate").status) == (1, 1)
    assert contents() == before


@pytest.mark.parametrize(("version", "expected"), [(0, 700), (1, 70)])
def test_assumed_version_is_for_the_scenes_that_state_none(game, cli, version, expected):
    level, other = game(TIMES_TEN, level="entities.a.Life.hp = 70", other="version = 0\nentities.a.Life.hp = 2")
    Path("b.cscene").write_bytes(encode({"kind": "scene", "format": 1}, columnar({"a": {"Life": {"hp": 70}}})))
    assert cli("migrate", "--assume-version", version).status == 0
    assert level.read_text() == f'kind = "scene"\nversion = 1\nentities.a.Life.hp = {expected}\n'
    assert (hp(level), hp("b.cscene"), hp(other), faults()) == (expected, expected, 20, [])


@pytest.mark.parametrize("version", [-1, 2])
def test_assumed_version_must_be_one_of_the_projects(game, cli, version):
    game(TIMES_TEN, level="entities.a.Life.hp = 70")
    before = contents()
    assert (cli("migrate", f"--assume-version={version}").status, contents()) == (1, before)


def test_scene_with_no_version_that_no_step_changes_is_given_the_latest(game, cli):
    (path,) = game(TIMES_TEN, level="entities.a.Life = {}")
    assert (faults(), cli("migrate").status, faults()) == (["level.toml:1 W005"], 0, [])
    assert "version = 1" in path.read_text()


@pytest.mark.parametrize("suffix", ["toml", "cscene"])
def test_scene_that_is_edited_while_it_is_being_migrated_keeps_the_edit(game, write, cli, monkeypatch, suffix):
    def scene(hp):
        binary = encode({"kind": "scene", "format": 1, "version": 0}, columnar({"a": {"Life": {"hp": hp}}}))
        return binary if suffix == "cscene" else f'kind = "scene"\nversion = 0\nentities.a.Life.hp = {hp}'

    game('{ op = "call", run = "logic:edit" }', other="version = 0")
    path, edited = write(f"level.{suffix}", scene(1)), write("edited", scene(2)).read_bytes()
    monkeypatch.setenv("EDITED", path.name)
    before, result = contents(), cli("migrate")
    assert (result.status, f"{path.name} has changed" in result.err) == (1, True)
    assert contents() == before | {Path(path.name): edited}


def test_edit_just_before_a_write_is_kept_and_the_other_files_are_put_back(family, cli, monkeypatch):
    def write(path, content, real=rewrites.write_atomic, **options):
        if path.name == "orc.toml":
            path.write_text(path.read_text() + "# a thought")
        real(path, content, **options)

    before = contents()
    monkeypatch.setattr(rewrites, "write_atomic", write)
    assert cli("migrate").status == 1
    assert contents() == before | {Path("orc.toml"): before[Path("orc.toml")] + b"# a thought"}


def test_project_is_right_if_the_disk_fills_between_two_files(family, cli, monkeypatch):
    written = []

    def write(path, content, real=rewrites.write_atomic, **options):
        if written:
            raise FileError("the disk is full")
        written.append(real(path, content, **options))

    with monkeypatch.context() as patch:
        patch.setattr(rewrites, "write_atomic", write)
        assert cli("migrate").status == 1
    assert (cli("migrate", "--check").out.splitlines()[-1], hp("zone.toml")) == ("1 of 2 scenes out of date", 23)
    assert (cli("migrate").status, hp("zone.toml")) == (0, 23)


def test_prefab_is_not_migrated_without_a_scene_that_needs_its_old_values(family, cli):
    before, result = contents(), cli("migrate", "orc.toml")
    assert (result.status, result.err.startswith("zone.toml:3:"), contents()) == (1, True, before)
    assert (cli("migrate", "zone.toml").status, cli("migrate", "orc.toml").status, hp("zone.toml")) == (0, 0, 23)


@pytest.mark.parametrize("mode", [0o444, 0o600, 0o755])
def test_migrate_keeps_modes(family, cli, mode):
    for path in family:
        path.chmod(mode)
    assert cli("migrate").out.endswith("2 of 2 scenes migrated\n")
    assert [stat.S_IMODE(path.stat().st_mode) for path in family] == [mode, mode]


def test_scene_that_a_link_names_again_is_migrated_once(game, cli):
    (path,) = game(TIMES_TEN, level="version = 0\nentities.a.Life.hp = 7")
    Path("link.toml").symlink_to(path)
    assert (cli("migrate").status, hp(path), Path("link.toml").is_symlink()) == (0, 70, True)
