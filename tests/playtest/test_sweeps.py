import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import cinder
from tests.batch.clusters import Cluster, is_alive, listening, timeless, written
from tests.support import only_fault

FENCE = 'always = "length(player.Transform.position) < 6"'
WANDER = 'random = true, avoid = "quit", ticks = 150'


def lucks(count):
    found = []
    for seed in range(count):
        with cinder.App("game/level.toml", render=False, seed=seed) as app:
            found.append(app.world.resource(app.world.registry.get("Tally")).luck)
    return found


def failing_seeds(result):
    return [int(seed) for seed in re.findall(r"^FAIL .*, seed (\d+) ", result.out, re.MULTILINE)]


def replays(result):
    return [shlex.split(line)[1:] for line in re.findall(r"= recording: (.*)", result.out)]


def controls_recorded(path="playtest-results/hunt/failure.replay"):
    return [line[1:3] for line in map(json.loads, Path(path).read_text().splitlines()[1:]) if line[0] == "control"]


def test_sweep_names_exactly_the_seeds_that_fail(hunt, cli):
    hunt(
        'ticks = 3, expect = ["Tally.luck != 2", "Tally.frames == 3", "Tally.worlds == 1"]',
        more="settings.counts = true",
    )
    expected = [seed for seed, luck in enumerate(lucks(8)) if luck == 2]
    result = cli("playtest", "--seeds", 8, "--jobs", 2, "--junit", "report.xml")
    assert result.status == 1 and expected and failing_seeds(result) == expected
    assert f"{len(expected)} of 8 seeds fail: {', '.join(map(str, expected))}\n" in result.out
    assert written("playtest-results").keys() == {f"hunt/seed-{seed}/failure.replay" for seed in expected}
    cases = ElementTree.parse("report.xml").findall("*/testcase")
    assert [case.get("name") for case in cases] == [f"game/hunt.toml, seed {seed}" for seed in range(8)]
    assert [seed for seed, case in enumerate(cases) if case.find("failure") is not None] == expected

    hunt("ticks = 1")
    assert cli("playtest", "--seed", expected[0]).status == 0
    assert {each.name for each in Path("playtest-results/hunt").iterdir()} == {f"seed-{n}" for n in expected[1:]}


def test_random_input_finds_a_way_out_whose_recording_replays(hunt, cli):
    hunt(WANDER, more=FENCE)
    result = cli("playtest", "--seeds", 4)
    files = written("playtest-results")
    assert 0 < len(failing_seeds(result)) == len(files) == len(set(files.values()))
    for _, scene, _, recording in replays(result):
        with cinder.App(scene, render=False, replay=recording) as app:
            app.run()
            assert 6 <= np.linalg.norm(app.world.entity("player")[cinder.Transform].position) < 6.3


@pytest.mark.parametrize(
    ("setting", "words"),
    [("cannot_start", "ValueError: no level"), pytest.param("aborts", "SIGABRT", marks=pytest.mark.slow)],
)
def test_seed_that_crashes_fails_alone_and_leaves_a_recording(hunt, cli, setting, words):
    hunt("ticks = 9", more=f"settings.{setting} = {(luck := lucks(4))[1]}")
    result = cli("playtest", "--seeds", 4)
    assert failing_seeds(result) == [seed for seed in range(4) if luck[seed] == luck[1]] != list(range(4))
    assert words in result.out and "logic.py" in result.err
    replay = subprocess.run([sys.executable, "-m", "cinder", *replays(result)[0], "--no-render"], capture_output=True)
    assert replay.returncode == -6 if setting == "aborts" else words.encode() in replay.stderr


def test_exception_is_reported_with_its_place_in_the_project(hunt, cli):
    hunt("ticks = 1", more=f"settings.cannot_start = {lucks(1)[0]}")
    lines = Path("game/logic.py").read_text().splitlines()
    place = f"(at logic.py:{next(number for number, line in enumerate(lines, 1) if 'no level' in line)})"
    assert place in cli("playtest", "--seeds", 1, "--junit", "report.xml").out
    error = ElementTree.parse("report.xml").find("*/testcase/error")
    assert place in error.get("message") and place in error.text


def test_no_workers_are_sought_for_nothing(hunt, cli, monkeypatch):
    hunt('hold = "key.nothing"')
    monkeypatch.setattr("cinder.playtest.sweeps.start_workers", lambda **_: pytest.fail("it sought workers"))
    assert cli("playtest", "--seeds", 2).out.endswith("0 passed, 1 failed\n")


def test_faulty_playtest_is_reported_once(hunt, cli):
    hunt('hold = "key.nothing"')
    result = cli("playtest", "--seeds", 5)
    assert result.out.count("E501") == 1 and result.out.endswith("0 passed, 1 failed\n")


def test_random_step_uses_every_binding_of_the_contexts_that_are_on(hunt, cli):
    hunt('random = true, avoid = ["quit", "key.a"], ticks = 1500', 'expect = "Tally.jumps < 5 or Tally.saves < 5"')
    assert "hunt.toml:5" in cli("playtest").out
    keys = {f"key.{key}" for key in ("w", "s", "d", "space", "left_ctrl", "f5")}
    others = {"pad.left_stick", "pad.left_trigger", "mouse.delta", "mouse.position"}
    assert {control for control, _ in controls_recorded()} == keys | others


def test_random_step_presses_only_what_it_names_and_lets_go(hunt, cli):
    hunt('random = ["move", "key.x"], ticks = 600', 'ticks = 1, expect = "tick == 0"')
    cli("playtest")
    last = dict(controls_recorded())
    assert last.keys() == {"key.w", "key.a", "key.s", "key.d", "pad.left_stick", "key.x"}
    assert not any(map(np.any, last.values()))


def test_random_step_starts_a_game_again_that_it_has_quit(hunt, cli):
    hunt('random = "quit", ticks = 200', 'ticks = 1, expect = "tick < 200"')
    result = cli("playtest")
    assert result.status == 0 and "(201 ticks" in result.out


def test_random_step_works_menus(hunt, write, cli):
    Path("game/cinder.toml").write_text(Path("game/cinder.toml").read_text() + 'ui = "ui.toml"')
    write(
        "game/ui.toml",
        """
        kind = "ui"
        elements.title = { type = "menu", when = "not settings.naps" }
        elements.nothing = { type = "button", parent = "title", text = "Nothing", set.settings.aborts = -2 }
        elements.start = { type = "button", parent = "title", text = "Start", set.settings.aborts = -3 }
        """,
    )
    hunt('random = true, avoid = "quit", until = "settings.aborts == -3", within = 3000')
    assert (result := cli("playtest")).status == 0, result.out


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ('random = "jmup", ticks = 5', "did you mean `jump`"),
        ('random = true, avoid = ["key.spcae"], ticks = 5', "did you mean `key.space`"),
        ("random = true", "needs `ticks`"),
        ('avoid = "quit", ticks = 5', "needs `random`"),
        ("random = 3, ticks = 5", "random"),
    ],
)
def test_fault_in_a_random_step_is_located(hunt, step, words):
    hunt(step)
    assert (fault := only_fault()).location.line == 4 and words in str(fault)


@pytest.fixture
def nobody():
    """The address of a port that the test holds, and does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_absent_scheduler_is_named(hunt, cli, monkeypatch, nobody):
    hunt("ticks = 1")
    monkeypatch.setattr("cinder.batch.cluster._CONNECTING_SECONDS", 0.2)
    result = cli("playtest", "--cluster", nobody)
    assert result.status == 1 and f"there is no Dask scheduler at `{nobody}`" in result.err


def test_missing_extra_is_named(hunt, cli, monkeypatch, nobody):
    hunt("ticks = 1")
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = cli("playtest", "--cluster", nobody)
    assert result.status == 1 and "pip install 'cinder-engine[cluster]'" in result.err


@pytest.mark.parametrize("flags", ["--seeds 0", "--jobs 2 --cluster {}", "--cluster=", "--seeds 2 --update"])
def test_wrong_flags_are_refused(cli, flags, nobody):
    assert cli("playtest", *flags.format(nobody).split()).status == 2


def test_sweep_on_dask_needs_no_shared_disk(hunt, cli, tmp_path_factory):
    hunt(WANDER, more=FENCE + "\nsettings.naps = true")
    Path("game/nap.txt").write_text("0")
    alone = cli("playtest", "--seeds", 4, "--jobs", 1)
    files = written("playtest-results", remove=True)
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_worker(threads=2)
        result = cli("playtest", "--seeds", 4, "--cluster", cluster.address)
        assert timeless(result.out) == timeless(alone.out) and written("playtest-results") == files != {}
        cluster.wait_until(lambda: not cluster.copies() and not cluster.runners())


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["worker", "every worker", "runner"])
def test_sweep_on_dask_with_a_killed_worker_equals_one_process(hunt, cli, tmp_path_factory, victim):
    hunt(WANDER, more=FENCE + "\nsettings.naps = true")
    alone = cli("playtest", "--seeds", 30)
    files = written("playtest-results", remove=True)
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        workers = [cluster.add_worker(), cluster.add_worker()]
        sweep = cluster.start_cinder("playtest", "--seeds", "30", "--cluster", cluster.address)
        cluster.wait_until(lambda: len(cluster.runners()) == 2 and written("playtest-results"))
        runners = cluster.runners()
        assert all(Path(runner.cwd()).is_relative_to(cluster.folder) for runner in runners)
        assert listening(sweep, *runners) == [] and sweep.poll() is None
        for process in {"worker": workers[:1], "every worker": workers, "runner": runners[:1]}[victim]:
            process.kill()
        if victim == "every worker":
            assert any("waiting for a worker" in line for line in sweep.stderr)
            cluster.add_worker()
        out, _ = sweep.communicate(timeout=300)
        assert timeless(out) == timeless(alone.out) and written("playtest-results") == files
        assert 0 < len(files) < 30
        cluster.wait_until(lambda: not any(map(is_alive, runners)))


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["command", "scheduler"])
def test_lost_command_or_scheduler_leaves_nothing_running(hunt, tmp_path_factory, victim):
    hunt("ticks = 9", more="settings.naps = true")
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_worker()
        sweep = cluster.start_cinder("playtest", "--seeds", "9999", "--cluster", cluster.address)
        cluster.wait_until(cluster.runners)
        (sweep if victim == "command" else cluster.scheduler).kill()
        _, err = sweep.communicate(timeout=120)
        assert victim == "command" or ("has gone" in err.splitlines()[-1] and sweep.returncode == 1)
        cluster.wait_until(lambda: not cluster.copies() and not cluster.runners())
