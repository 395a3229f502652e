"""Hot reloading and the editor change one world from one file."""

from pathlib import Path

import pytest

from cinder import Transform
from cinder.plugins.editor.data import Refusal
from cinder.plugins.editor.session import Editor

SCENE = "a.Transform.position = [0, 0, 0]\nb.Transform.position = [0, 0, 0]\n"


def test_save_disturbs_nothing_in_the_running_game(game, notice, shown):
    app = notice(game(SCENE))
    editor, a = Editor(app.simulation.subsystems), app.world.entity("a")
    editor.set(a.id, Transform, "position", [1, 0, 0])
    editor.duplicate(a.id)
    copy, a[Transform].position = app.world.entity("a_2"), (9, 9, 9)
    editor.save()
    table = app.scenes.current_scene.table
    notice(app)
    assert app.scenes.current_scene.table is not table
    assert (len(app.world), copy.alive, a[Transform].position.tolist(), shown(app)) == (3, True, [9, 9, 9], "")
    editor.undo()
    assert not copy.alive


def test_file_is_followed_until_there_are_unsaved_edits_which_then_stay(game, notice, edit):
    app = notice(game(SCENE))
    editor = Editor(app.simulation.subsystems)
    editor.edit()
    a, b = (app.world.entity(name)[Transform] for name in "ab")
    edit(app, "scene.toml", "b.Transform.position = [0", "b.Transform.position = [2")
    editor.set(app.world.entity("a").id, Transform, "position", [1, 0, 0])
    editor.save()
    assert Path("scene.toml").read_text().endswith("[1, 0, 0]\nb.Transform.position = [2, 0, 0]\n")
    editor.set(app.world.entity("a").id, Transform, "position", [5, 0, 0])
    edit(app, "scene.toml", "[2", "[3")
    assert (a.position[0], b.position[0], editor.scene.is_outdated) == (5, 2, True)
    with pytest.raises(Refusal):
        editor.save()
    editor.merge()
    assert (a.position[0], b.position[0], editor.scene.is_outdated) == (5, 3, False)
