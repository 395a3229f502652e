"""Whatever was written loads, a failure loses nothing, and a stranger's save reads nothing outside the game."""

import errno
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import cinder
from cinder import AudioSource, Collider, Component, Material, Model, Transform, fields
from cinder.simulation.user_folder import unnamed_folder_of, user_folder_of
from tests.support import ROOT, faults, run

ARM = (ROOT / "tests" / "scene" / "fixtures" / "arm.gltf").read_bytes()
TONE = (ROOT / "tests" / "plugins" / "audio" / "fixtures" / "tone.ogg").read_bytes()


class Unlisted(Component):
    level = fields.Int()


@pytest.mark.parametrize(
    "component",
    [
        AudioSource(sound="Coin.ogg"),
        AudioSource(sound="coin.ogg", bus="nowhere"),
        AudioSource(sound="level.toml"),
        Collider(layer="nowhere"),
        Collider(shape="mesh"),
        Collider(shape="heightfield", source="gone.png"),
        Model(source="gone.glb"),
        Model(source="coin.ogg"),
        Material(source="level.toml", texture="cinder:nothing"),
        cinder.Animator(clip="none", graph="gone.toml"),
        cinder.ParticleEmitter(effect="gone.toml"),
        Unlisted(level=3),
    ],
    ids=repr,
)
def test_whatever_the_game_set_loads_as_it_was(project, write, component):
    play = project()
    write("game/coin.ogg", TONE)
    app = play()
    app.world.spawn(Transform(), component)
    run(app, 2).saves.write("auto")
    loaded = play()
    loaded.saves.load("auto")
    assert loaded.stats()["state_hash"] == app.stats()["state_hash"]
    assert run(loaded, 2).ticks == 4


def test_save_loads_without_a_model_that_the_game_no_longer_ships(project, write, capsys):
    play = project(entities='arm.Model.source = "arm.gltf"')
    model = write("game/arm.gltf", ARM)
    app = play()
    first, second = (node["name"] for node in json.loads(ARM)["nodes"][:2])
    app.world.add(app.world.entity(f"arm/{first}"), app.logic.Enemy(hp=3))
    app.world.spawn(app.logic.Bar(), name="sword", parent=app.world.entity(f"arm/{second}"))
    app.saves.write("auto")
    model.unlink()
    app = project()()
    app.saves.load("auto")
    assert "W008" in capsys.readouterr().err
    assert app.world.entity(f"arm/{first}")[app.logic.Enemy].hp == 3 and app.world.entity("sword").parent.name == "arm"
    assert run(app).world.entity("arm")[Model].source == "project:arm.gltf"


def test_world_that_would_not_load_leaves_the_good_save(project):
    app = project(entities="lamp.RigidBody = {}")()
    app.saves.write("auto")
    good = (app.saves.folder / "auto.cscene").read_bytes()
    for (body,) in app.world.query("mut RigidBody"):
        body.type[:] = "floaty"
    with pytest.raises(cinder.CinderError, match="floaty"):
        app.saves.write("auto")
    with pytest.raises(cinder.FileError, match=r"it would not load.*floaty"):
        app.saves.write("auto")
    assert (app.saves.folder / "auto.cscene").read_bytes() == good


def test_system_goes_on_and_hears_of_a_save_that_failed(project, monkeypatch, capsys):
    code = """
    heard = []
    def save(ctx):
        heard.extend(ctx.events.read(cinder.SaveFailed))
        ctx.saves.write("auto")
        ctx.commands.spawn(Bar())
    """
    app = run(project('save = { run = "logic:save" }', code)())

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert len(run(app, 2).world) == 3
    assert [(each.name, "No space left" in each.message) for each in app.logic.heard] == [("auto", True)]
    assert "No space left" in capsys.readouterr().err
    app.saves.load("auto")
    assert len(app.world) == 1 and [path.name for path in app.saves.folder.iterdir()] == ["auto.cscene"]


def test_save_that_vanishes_is_not_listed(project, monkeypatch):
    saves = project()().saves
    for name in "ab":
        saves.write(name)
    was_file = Path.is_file
    monkeypatch.setattr(Path, "is_file", lambda path: was_file(path) and not (path.stem == "a" and path.unlink()))
    assert saves.names() == ["b"]


def test_saving_replaces_no_scene_that_somebody_wrote(project):
    app, before = project()(), Path("game/level.toml").read_text()
    for save in (lambda: app.save("game/level.toml"), lambda: app.scenes.save("schedule.toml")):
        with pytest.raises(cinder.FileError, match="is not a save"):
            save()
    assert Path("game/level.toml").read_text() == before


def test_packed_game_saves_by_path_into_the_users_folder(project):
    play = project(entities="hero = {}")
    files = sorted(Path("game").rglob("*.*"))
    app = play(read_only_project=True)
    app.world.spawn(name="loot")
    for path in ("saves/quick.cscene", "project:level.toml", "../up.toml", Path("game/whole.toml").absolute()):
        app.scenes.save(path)
        later = play(read_only_project=True)
        later.scenes.load(path)
        assert later.world.entity("loot")
    assert sorted(Path("game").rglob("*.*")) == files and not Path("up.toml").exists()


def test_nameless_projects_have_a_folder_each_which_starts_with_what_they_shared(write, tmp_path):
    write(user_folder_of("Cinder") / "saves" / "old.cscene", b"old")
    for name in ("one/game", "two/game"):
        write(f"{name}/cinder.toml", 'kind = "project"')
    first = unnamed_folder_of(tmp_path / "one" / "game")
    write(first / "saves" / "new.cscene", b"new")
    (first / "saves" / "old.cscene").unlink()
    second = unnamed_folder_of(tmp_path / "two" / "game")
    assert [path.name for path in (second / "saves").iterdir()] == ["old.cscene"]
    shutil.move("one", "three")
    assert [path.name for path in (unnamed_folder_of(tmp_path / "three" / "game") / "saves").iterdir()] == [
        "new.cscene"
    ]


@pytest.fixture
def opened():
    """The files that are opened or listed from now on."""
    paths, listening = [], [True]
    sys.addaudithook(
        lambda event, given: listening and event in ("open", "os.listdir", "os.scandir") and paths.append(str(given[0]))
    )
    yield paths
    listening.clear()


def strangers_save(write, body, snapshot=True):
    return write("user/saves/gift.toml", f'kind = "scene"\n{"snapshot = true" * snapshot}\n{body}').absolute()


@pytest.mark.parametrize("snapshot", [True, False])
@pytest.mark.parametrize(
    "path",
    [
        "{}/secret.gltf",
        "../../private/secret.gltf",
        "project:../private/secret.gltf",
        "project:{}/secret.gltf",
        "project:x/../../private/secret.gltf",
        "{}/secre.gltf",
    ],
)
def test_asset_outside_the_game_loads_as_missing(project, write, opened, capsys, path, snapshot):
    app = project()()
    private = write("private/secret.gltf", ARM).parent
    save = strangers_save(write, f'entities.thing.Model.source = "{path.format(private)}"', snapshot)
    opened.clear()
    app.scenes.load(save)
    assert run(app, 2).world.entity("thing").children == []
    app.saves.write("again")
    app.saves.load("again")
    assert len(run(app).world) == 1 and not [each for each in opened if each.startswith(str(private))]
    assert "outside the game" in (err := capsys.readouterr().err) and "did you mean" not in err


@pytest.mark.parametrize("key", ["extends", "entities.thing.prefab"])
@pytest.mark.parametrize("through", ["", "base.toml"])
def test_save_cannot_quote_a_file_outside_the_game(project, write, opened, key, through):
    app = project()()
    secret = write("private/secret.toml", "password = hunter2")
    body = f'{key} = "{secret}"'
    if through:
        write(f"user/saves/{through}", f'kind = "scene"\n{body}')
        body = f'extends = "{through}"'
    save = strangers_save(write, body)
    opened.clear()
    with pytest.raises(cinder.ManifestError, match="outside the game") as raised:
        app.scenes.load(save)
    assert "hunter2" not in str(raised.value) and str(secret) not in opened


def test_save_reaches_what_any_manifest_names_or_the_project_links_to(project, write):
    play = project()
    for name in ("named", "linked", "other"):
        write(f"library/{name}/arm.gltf", ARM)
    write("game/levels/later.yaml", "kind: scene\nentities: {a: {Model: {source: ../../library/named/arm.gltf}}}")
    Path("game/art").symlink_to("../library/linked")
    app = play()
    for name, source in {"named": "../library/named", "linked": "art", "other": "../library/other"}.items():
        app.world.spawn(Model(source=f"{source}/arm.gltf"), name=name)
    app.scenes.save("save.toml")
    world = play("game/save.toml").world
    assert [bool(world.entity(name).children) for name in ("named", "linked", "other")] == [True, True, False]
    assert [fault.split()[1] for fault in faults("game/save.toml")] == ["W008"]


def test_added_scene_of_a_strangers_save_is_not_read_from_outside(project, write):
    app = project()()
    secret = write("private/secret.toml", "password = hunter2")
    app.scenes.load(strangers_save(write, f'entities.room.AddedScene.source = "{secret}"'))
    with pytest.raises(cinder.AssetError, match="outside the game"):
        app.scenes.reload(app.world.entity("room"))


def test_file_from_elsewhere_that_hides_being_a_save_reaches_only_its_own_folder(project, write):
    app = project()()
    secret = write("mods/secret.gltf", ARM)
    write("mods/cave/arm.gltf", ARM)
    sources = {"own": "arm.gltf", "up": "../secret.gltf", "whole": secret}
    lines = [f'entities.{name}.Model.source = "{source}"' for name, source in sources.items()]
    app.scenes.load(write("mods/cave/cave.toml", "\n".join(['kind = "scene"', *lines])))
    assert [bool(app.world.entity(name).children) for name in sources] == [True, False, False]


def test_replay_repeats_saves_by_path_and_leaves_the_players_alone(project):
    code = """
    def quick(ctx):
        if ctx.input.just_pressed("load"):
            ctx.scenes.load("quick.toml")
        if ctx.input.just_pressed("save"):
            ctx.commands.spawn(Bar())
            ctx.scenes.save("quick.toml")
    """
    play = project('quick = { run = "logic:quick" }', code, keys='input = "input.toml"')
    Path("game/input.toml").write_text('kind = "input"\ncontexts.play = { load = "key.l", save = "key.s" }')
    run(play(), 3).scenes.save("quick.toml")
    with play(record="run.replay") as app:
        for key in ("key.l", "key.s"):
            app.input.inject(key)
            app.run(2)
    saved = Path("game/quick.toml").read_bytes() + b"# the player went on"
    Path("game/quick.toml").write_bytes(saved)
    assert len(run(play(replay="run.replay"), None).world) == 1 and Path("game/quick.toml").read_bytes() == saved


def test_recording_clears_no_saves_but_those_of_the_recording_that_it_replaces(project):
    play = project()
    play().save(precious := Path("run.replay.saves/precious.cscene"))
    with pytest.raises(cinder.FileError, match="belongs to no recording"):
        play(record="run.replay")
    Path("run.replay").touch()
    with pytest.raises(cinder.FileError, match="holds the scene being played"):
        play(precious, record="run.replay")
    assert precious.exists()
