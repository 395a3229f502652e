"""Unsaved edits outlast the run, however it ends."""

import signal
import subprocess
import sys
import tomllib

import pytest

from cinder import Transform
from cinder.plugins.editor.data import Refusal
from cinder.plugins.editor.session import Editor
from tests.plugins.editor.editing import write_game
from tests.support import ROOT

SCENE = '# A yard.\nkind = "scene"\nentities.a.Transform.position = [1, 2, 3]\nentities.b.Transform.scale = 2\n'
EDITED = SCENE.replace("[1, 2, 3]", "[7, 2, 3]")
SCRIPT = """
    import sys, cinder
    from cinder.plugins.editor.session import Editor

    app = cinder.App("yard.toml", headless=True, render=False, audio=False, user_folder="user")
    Editor(app.simulation.subsystems).set(app.world.entity("a").id, cinder.Transform, "position", [7, 2, 3])
    print("edited", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def yard(write):
    return write("yard.toml", SCENE)


@pytest.fixture
def editor_of(start):
    return lambda scene: Editor(start(scene, render=False, audio=False, user_folder="user")._subsystems)


def move(editor, x=7):
    editor.set(editor.world.entity("a").id, Transform, "position", [x, 2, 3])


def test_edits_of_a_killed_run_are_offered_once_it_is_dead(yard, write, editor_of):
    command = [sys.executable, write("script.py", SCRIPT)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline() == b"edited\n" and editor_of(yard).recovery.offered == []
        other.send_signal(signal.SIGKILL)
    [copy] = editor_of(yard).recovery.offered
    assert (tomllib.loads(copy.edited.read_text()), yard.read_text()) == (tomllib.loads(EDITED), SCENE)


def test_restored_edits_go_on_top_of_the_file_as_it_is_now(yard, write, editor_of, tmp_path):
    move(editor_of(yard))
    yard.write_text(SCENE.replace("scale = 2", "scale = 5"))
    editor = editor_of(write("title.toml", 'kind = "scene"'))
    editor.restore(*editor.recovery.offered)
    assert list(editor.world.entity("a")[Transform].position) == [7, 2, 3] and editor.is_dirty
    assert len(editor_of(yard).recovery.offered) == 1  # until they are saved
    editor.save()
    assert yard.read_text() == EDITED.replace("scale = 2", "scale = 5")
    assert list((tmp_path / "user/recovery").iterdir()) == []


@pytest.mark.parametrize("suffix", ["toml", "yaml"])
def test_restoring_and_saving_writes_what_saving_would_have(write, editor_of, suffix):
    def edit(editor):
        editor.edit()
        editor.duplicate(editor.world.entity("fence").id)
        editor.delete(editor.world.entity("lamps[1]").id)
        editor.set(editor.world.entity("watchman").id, Transform, "position", [0.1, 2, 1e-7])
        return editor

    edit(editor_of(scene := write_game(write, suffix))).save()
    expected = scene.read_text()
    edit(editor_of(write_game(write, suffix)))
    editor = editor_of(scene)
    editor.restore(*editor.recovery.offered)
    editor.save()
    assert scene.read_text() == expected


@pytest.mark.parametrize("ending", ["save", "undo", "revert", "quit_discarding"])
def test_edits_that_were_saved_or_given_up_are_not_offered(yard, editor_of, ending):
    move(editor := editor_of(yard))
    getattr(editor, ending)()
    assert editor_of(yard).recovery.offered == []


def test_later_run_keeps_an_earlier_runs_edits_and_another_project_never_sees_them(yard, write, editor_of):
    move(editor_of(yard), 7), move(editor_of(yard), 8)
    copies = [tomllib.loads(copy.edited.read_text()) for copy in editor_of(yard).recovery.offered]
    assert sorted(each["entities"]["a"]["Transform"]["position"][0] for each in copies) == [7, 8]
    assert editor_of(write("other/yard.toml", SCENE)).recovery.offered == []


def test_edits_that_no_longer_fit_are_kept(yard, write, editor_of):
    move(editor_of(yard))
    write("cinder.toml", 'kind = "project"\nmigrations = "steps"')
    write("steps/1.toml", 'kind = "migration"\nversion = 1\nsteps = []')
    write("yard.toml", SCENE + "version = 1")
    editor = editor_of(yard)
    with pytest.raises(Refusal, match="has been migrated since"):
        editor.restore(*editor.recovery.offered)
    assert tomllib.loads(editor.recovery.offered[0].edited.read_text()) == tomllib.loads(EDITED)


def test_editing_goes_on_where_no_copy_can_be_written(yard, write, editor_of, capsys):
    write("user/recovery", "in the way")
    move(editor := editor_of(yard))
    editor.save()
    assert yard.read_text() == EDITED and "no recovery copy" in capsys.readouterr().err


def test_notice_offers_the_edits_at_the_next_start(yard, editor_of, start, drive, capsys):
    move(editor_of(yard))
    app = start(yard, width=900, height=500, pipeline="cinder:fast", user_folder="user", debug_ui=["entities"])
    assert "unsaved edits of yard.toml are kept in" in capsys.readouterr().err
    ui = drive(app)
    ui.frames(3), ui.click("Restore")
    ui.frames(2)
    assert app.world.entity("a")[Transform].position[0] == 7 and "Restore" not in ui.texts()


def test_frozen_copy_of_the_first_format_is_restored(yard, write, editor_of, tmp_path):
    for path in (ROOT / "tests" / "plugins" / "editor" / "fixtures" / "recovery1").iterdir():
        write(f"user/recovery/copy/{path.name}", path.read_text().replace("PROJECT", tmp_path.as_posix()))
    editor = editor_of(yard)
    editor.restore(*editor.recovery.offered)
    editor.save()
    assert yard.read_text() == EDITED
