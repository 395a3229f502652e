"""Many Apps from one compiled scene. The same App from the files is the reference."""

import dataclasses

import numpy as np
import pytest

import cinder
from cinder.manifest import loader
from tests.support import ROOT

LEVEL = ROOT / "content" / "level1.toml"
LOGIC = """
import json
import cinder
from cinder import fields

LOOT = cinder.AssetType("loot", lambda source: json.loads(source.read_bytes()))

class Chest(cinder.Component):
    gold = fields.Int()
    loot = LOOT.field()
"""


@pytest.fixture
def game(write):
    write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nsettings.gold = 5\npersistent = ["gold"]')
    write("logic.py", LOGIC)
    write("loot.json", '["sword"]')
    return write(
        "main.toml", 'kind = "scene"\n[entities.chest]\nChest = { gold = "settings.gold", loot = "loot.json" }'
    )


def chest(app):
    return app.world.entity("chest")[app.world.registry.get("Chest")]


def test_apps_that_share_a_level_play_as_one_of_their_own(start):
    compiled = cinder.compile_scene(LEVEL)
    alone, first, disturbed = (start(scene, render=False) for scene in (LEVEL, compiled, compiled))
    disturbed.input.inject("key.w")
    for _ in range(40):
        for app in (alone, disturbed, first):
            app.run_frame()
    later = start(compiled, render=False)
    later.run(40)
    hashes = [app.stats()["state_hash"] for app in (alone, first, later, disturbed)]
    assert hashes[0] == hashes[1] == hashes[2] != hashes[3]


def test_apps_that_share_a_scene_draw_as_one_of_their_own(start):
    scene = ROOT / "docs" / "gallery" / "custom_material.toml"
    compiled = cinder.compile_scene(scene)
    first = start(compiled)
    pictures = [first.render()]
    first.close()
    pictures += [start(each).render() for each in (compiled, scene)]
    assert pictures[2].std() > 10 and all(np.array_equal(picture, pictures[2]) for picture in pictures)


def test_a_second_app_parses_no_manifest(game, start, monkeypatch):
    compiled = cinder.compile_scene(game)
    monkeypatch.delattr(loader, "read_document")
    assert chest(start(compiled, render=False, audio=False)).gold == 5


def test_settings_and_a_games_own_assets_belong_to_each_app(game, start):
    compiled = cinder.compile_scene(game)
    first, second = start(compiled, render=False), start(compiled, render=False)
    import logic

    first.settings["gold"] = 9
    first.get(cinder.Assets).load("loot.json", logic.LOOT).value.append("shield")
    assert (second.settings["gold"], second.get(cinder.Assets).load("loot.json", logic.LOOT).value) == (5, ["sword"])


def test_overrides_of_an_app_go_over_those_of_the_compiled_scene(game, start):
    compiled = cinder.compile_scene(game, overrides={"settings.gold": 6})
    apps = [start(compiled, render=False, overrides=changes) for changes in ({"settings.gold": 7}, None)]
    assert [chest(app).gold for app in apps] == [7, 6]


def test_the_scene_sees_the_players_settings(game, start, tmp_path):
    compiled = cinder.compile_scene(game)
    with cinder.App(compiled, render=False, user_folder=tmp_path / "user") as app:
        app.settings["gold"] = 8
    assert chest(start(compiled, render=False, user_folder=tmp_path / "user")).gold == 8


@pytest.mark.parametrize(
    ("name", "old", "new", "gold"),
    [("main.toml", '"settings.gold"', "11", 11), ("cinder.toml", "5", "12", 12), ("logic.py", "Int()", "Float()", 5.0)],
)
def test_an_app_starts_from_the_files_as_they_are_now(game, start, name, old, new, gold):
    compiled = cinder.compile_scene(game)
    game.with_name(name).write_text(game.with_name(name).read_text().replace(old, new))
    found = chest(start(compiled, render=False)).gold
    assert (found, type(found)) == (gold, type(gold))


def test_an_added_system_stays_in_its_app(start):
    compiled, calls = cinder.compile_scene({"entities": {"ball": {"Transform": {}}}}), []
    start(compiled, render=False).add_system(lambda ctx: calls.append(ctx.tick), stage="update")
    start(compiled, render=False).run(2)
    assert calls == []


def test_a_recording_holds_the_overrides_of_the_compiled_scene(game, start):
    with cinder.App(
        cinder.compile_scene(game, overrides={"settings.gold": 6}), render=False, record="run.replay"
    ) as app:
        app.run(2)
    replayed = start(cinder.compile_scene(game), render=False, replay="run.replay")
    replayed.run()
    assert (replayed.frames, chest(replayed).gold) == (2, 6)


def test_faults_are_raised_when_compiling():
    with pytest.raises(cinder.ManifestError, match="did you mean `position`"):
        cinder.compile_scene({"entities": {"ball": {"Transform": {"positon": [0, 0, 0]}}}})


def test_it_cannot_be_changed_or_given_another_project(game):
    compiled = cinder.compile_scene(game)
    with pytest.raises(dataclasses.FrozenInstanceError):
        compiled.table = None
    with pytest.raises(cinder.CinderError, match="give them to `compile_scene`"):
        cinder.App(compiled, pipeline="cinder:fast")
