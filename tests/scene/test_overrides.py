"""Overrides that have lost their entity, and the order of those that meet in one."""

import json

import pytest

from tests.scene.random_projects import MODEL
from tests.support import faults, only_fault

BASE = """
    warlord = { Transform = {}, Health.current = 5 }
    guard.Health.current = 5
    crate_1.Transform = {}
    wall_east = { Transform = {}, Mesh.shape = "cube" }
    pillars = { repeat = 3, Transform = {} }
"""
EXTENDS = 'extends = "base.toml"'


@pytest.mark.parametrize(
    ("entry", "code", "hint"),
    [
        ("boss.removed = true", "E202", "renamed"),
        ("warlrod.removed = true", "E202", "`warlord`"),
        ("boss.Health = false", "W007", "renamed"),
        ("boss.Material.metallic = 1", "W007", "renamed"),
        ("'posts[2]'.Transform.scale = 2", "W007", "renamed"),
        ("'pilars[2]'.Transform.scale = 2", "W007", "`pillars[2]`"),
        ("'boss/axe'.Health.current = 9", "W007", "renamed"),
        ("war_lord.Health.current = 9", "W007", "`warlord`"),
        ("Warlord = { Transform.scale = 2, Health.current = 9 }", "W007", "`warlord`"),
        ("warlord2.Health.current = 9", "W007", "`warlord`"),
        ("gaurd.Health.current = 9", "W007", "`guard`"),
        ("guards.Mover.max_speed = 9", "W007", "`guard`"),
        ("wall_eats.Transform.scale = 2", "W007", "`wall_east`"),
    ],
)
def test_override_whose_entity_no_base_has_is_reported(game, scene, entry, code, hint):
    scene("base.toml", BASE)
    fault = only_fault(scene("level.toml", entry, EXTENDS))
    assert (str(fault.code), fault.location.line, hint in fault.hint) == (code, 4, True)


@pytest.mark.parametrize(
    "entry",
    [
        "warlord.Health.current = 9",
        "warlord.removed = true",
        "'pillars[1]'.Transform.scale = 2",
        "referee.Health.current = 9",
        "crate_2.Transform.scale = 2",
        "wall_west = { Transform = {}, Mesh.shape = 'cube' }",
        "paint.Material.metallic = 1\ncan = { parent = 'paint', Mesh.shape = 'cube' }",
        "'lights/left' = { Transform = {}, PointLight = {} }",
    ],
)
def test_override_or_new_entity_that_is_sound_is_not_reported(game, scene, entry):
    scene("base.toml", BASE)
    assert faults(scene("level.toml", entry, EXTENDS)) == []


def test_bases_override_of_a_repeat_goes_with_that_repeat(game, scene, play):
    scene("base.toml", "posts = { repeat = 5, Health = {} }\n'posts[4]'.Health.current = 1")
    assert len(play(scene("level.toml", "posts.repeat = 2", EXTENDS)).world) == 2


@pytest.mark.parametrize("repeat", [1, 2])
@pytest.mark.parametrize("part", ["axe", "hand"])
def test_override_of_one_repeats_part_wins_wherever_it_is_written(game, scene, write, play, read, repeat, part):
    write("model.gltf", json.dumps(MODEL))
    scene("orc.toml", "orc.Model.source = 'model.gltf'\naxe.parent = 'orc'")
    entities = f"""
        orcs = {{ prefab = "orc.toml", repeat = {repeat} }}
        "orcs[0]/{part}".Health.current = 2
        "orcs/{part}".Health = {{ current = 1, maximum = 7 }}
    """
    app = play(scene("level.toml", entities))
    assert [read(app, f"orcs[0]/{part}.Health.{name}") for name in ("current", "maximum")] == [2, 7]
