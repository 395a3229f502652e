"""Running N ticks equals saving at any tick, loading in another run, and running the rest."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

import cinder
from tests.simulation.saves.small_games import SYSTEMS
from tests.support import ROOT

MODULE = "tests.simulation.saves.small_games"
STAGES = ["fixed_update", "post_physics", "update", "late_update"]
WHENS = ["true", "true", "true", "tick % 5 == 0", "tick % 17 == 3", "state == 'storm'", "time > 0.2"]
LEVEL = """
kind = "scene"
entities.crowd = { repeat = 6, Enemy.hp = "i + 1", Transform = {} }
entities.clock.GameTimer = { remaining = 0.05, repeat = 0.07 }
entities.arm = { Model.source = "arm.gltf", Transform = {} }
entities.hanger = { parent = "arm", Enemy = {}, Transform = {} }
"""

games = st.fixed_dictionaries(
    {
        "systems": st.lists(
            st.tuples(st.sampled_from(list(SYSTEMS)), st.sampled_from(STAGES), st.sampled_from(WHENS)),
            min_size=5,
            max_size=14,
        ),
        "transitions": st.booleans(),
        "startup": st.booleans(),
        "seed": st.integers(1, 99),
        "tick": st.integers(0, 70),
        "rest": st.integers(2, 25),
        "saver": st.tuples(st.sampled_from([None, None, *STAGES]), st.integers(0, 14), st.booleans()),
        "suffix": st.sampled_from([".cscene", ".cscene", ".toml", ".yaml"]),
        "way": st.sampled_from(["start", "load", "rewind"]),
    }
)


def write_game(folder, game):
    lines, (saving_stage, position, at_once) = [], game["saver"]
    for number, (function, stage, when) in enumerate(game["systems"]):
        keys = [f'run = "{MODULE}:{function.__name__}"', f'stage = "{stage}"', f'when = "{when}"', SYSTEMS[function]]
        lines.append(f"s{number} = {{ {', '.join(filter(None, keys))}, access = 'mut Tally, mut Enemy' }}")
    if saving_stage:
        keys = f"stage = '{saving_stage}', when = 'tick == {game['tick']}'" + ", access = 'mut World'" * at_once
        lines.insert(position, f"save = {{ run = '{MODULE}:save', {keys} }}")
    if game["transitions"]:
        lines.append(f"enter = {{ run = '{MODULE}:on_change', enter = 'storm', access = 'mut Tally' }}")
        lines.append(f"exit = {{ run = '{MODULE}:on_change', exit = 'storm', access = 'mut Tally' }}")
    if game["startup"]:
        lines.append(f"set_up = {{ run = '{MODULE}:set_up', stage = 'startup', access = 'mut Tally' }}")
    (folder / "schedule.toml").write_text(
        'kind = "schedule"\nextends = "cinder:schedule"\n[systems]\n' + "\n".join(lines)
    )
    project = (
        f'kind = "project"\ncode = "{MODULE}"\nschedule = "schedule.toml"\npython_path = [{json.dumps(str(ROOT))}]'
    )
    (folder / "cinder.toml").write_text(project)
    (folder / "level.toml").write_text(LEVEL)
    (folder / "arm.gltf").write_bytes((ROOT / "tests" / "scene" / "fixtures" / "arm.gltf").read_bytes())


def outcome(app, tick):
    app.run(tick - app.ticks)
    return app.ticks, app.state, app.stats()["state_hash"]


def check_small_game(game, folder, *, new_process=False):
    write_game(folder, game)
    options = {"render": False, "audio": False, "user_folder": folder / "user"}
    last, stage = game["tick"] + game["rest"], game["saver"][0]
    if stage in ("update", "late_update") and game["tick"] == 0:  # the first update comes after the first tick
        return
    save = folder / "user" / "saves" / f"slot{'.cscene' if stage else game['suffix']}"
    with cinder.App(folder / "level.toml", seed=game["seed"], **options) as first:
        if stage is None:
            first.run(game["tick"])
            first.save(save)
        expected = outcome(first, last)
        if game["way"] == "rewind":
            first.scenes.load(save)
            assert outcome(first, last) == expected
    if new_process:
        program = (
            "import cinder, sys; app = cinder.App(sys.argv[1], render=False, audio=False, seed=1000); "
            "app.run(int(sys.argv[2]) - app.ticks); print(app.ticks, app.state, app.stats()['state_hash'])"
        )
        result = subprocess.run([sys.executable, "-c", program, save, str(last)], capture_output=True, text=True)
        assert result.stdout.split() == list(map(str, expected)), result.stderr
    elif game["way"] != "rewind":
        copy = folder / f"copy{save.suffix}"
        copy.write_bytes(save.read_bytes())
        with cinder.App(copy if game["way"] == "start" else folder / "level.toml", seed=1000, **options) as second:
            if game["way"] == "load":
                second.run(7)
                second.scenes.load(copy)
            assert outcome(second, last) == expected


QUIET = {"suppress_health_check": list(HealthCheck), "phases": [Phase.generate]}  # shrinking would take an hour


@settings(max_examples=40, **QUIET)
@given(game=games)
def test_small_game_goes_on_from_a_save_as_if_it_had_never_stopped(game, tmp_path_factory):
    check_small_game(game, tmp_path_factory.mktemp("game"))


@settings(max_examples=3, **QUIET)
@given(game=games)
def test_small_game_goes_on_in_a_new_process(game, tmp_path_factory):
    check_small_game(game, tmp_path_factory.mktemp("game"), new_process=True)


@pytest.mark.slow
@settings(max_examples=1500, **QUIET)
@given(game=games, new_process=st.sampled_from([False] * 24 + [True]))
def test_many_small_games_go_on_from_their_saves(game, new_process, tmp_path_factory):
    check_small_game(game, tmp_path_factory.mktemp("game"), new_process=new_process)


def play_sample(app, seed, last):
    """The input depends on the tick alone. Keys are held, and not pressed anew, where a run joins in."""
    while app.ticks < last:
        steer(app, seed, app.ticks)
        app.run_frame()


def places(app):
    return np.concatenate([transform.position for (transform,) in app.world.query("Transform")])


def steer(app, seed, tick):
    random = np.random.default_rng([seed, tick // 20])
    for key in ("key.w", "key.a", "key.d", "key.space"):
        app.input.inject(key, int(random.random() < (0.8 if key == "key.w" else 0.3)))


def check_sample(seed, tick, rest, crates, folder):
    """A save has no contact cache, and a tumbling crate magnifies any difference. So crates are compared early."""
    rest = 10 if crates else rest
    level, save = ROOT / "content" / "level1.toml", folder / "sample.cscene"
    with cinder.App(level, render=False) as first:
        if not crates:
            bodies = first.world.query("RigidBody").batches
            first.world.despawn(np.concatenate([ids[body.type == "dynamic"] for ids, (body,) in bodies]))
        play_sample(first, seed, tick)
        first.save(save)
        play_sample(first, seed, tick + rest)
        expected = places(first), first.stats()["state_hash"]
    with cinder.App(ROOT / "content" / "title.toml", render=False) as second:
        second.state = "playing"
        steer(second, seed, tick - 1)
        second.run(2)
        second.scenes.load(save)
        play_sample(second, seed, tick + rest)
        assert places(second) == pytest.approx(expected[0], abs=0.01)
        assert crates or second.stats()["state_hash"] == expected[1]


@pytest.mark.parametrize("crates", [False, True])
@settings(max_examples=2, **QUIET)
@given(seed=st.integers(0, 999), tick=st.integers(20, 200), rest=st.integers(30, 90))
def test_sample_game_goes_on_from_a_save(seed, tick, rest, crates, tmp_path_factory):
    check_sample(seed, tick, rest, crates, tmp_path_factory.mktemp("sample"))


@pytest.mark.slow
@pytest.mark.parametrize("crates", [False, True])
@settings(max_examples=25, **QUIET)
@given(seed=st.integers(0, 999), tick=st.integers(1, 600), rest=st.integers(30, 200))
def test_sample_game_goes_on_from_many_saves(seed, tick, rest, crates, tmp_path_factory):
    check_sample(seed, tick, rest, crates, tmp_path_factory.mktemp("sample"))
