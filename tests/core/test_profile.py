import itertools
import json
import threading

import psutil
import pytest
from hypothesis import given, strategies as st

from cinder.core import profile
from cinder.core.jobs import JobSystem
from cinder.core.profile import MOST_NAMES, Profiler
from cinder.core.profile_reports import chrome_trace, costliest


def events(profiler, phase):
    return [event for event in json.loads(chrome_trace(profiler))["traceEvents"] if event["ph"] == phase]


@pytest.fixture
def ticking(monkeypatch):
    """Each look at the clock takes a millisecond."""
    monkeypatch.setattr(profile, "perf_counter", map((0.001).__mul__, itertools.count()).__next__)


@pytest.mark.parametrize("enabled", [False, True])
def test_zone_lets_an_exception_through(enabled):
    profiler = Profiler(enabled)
    with pytest.raises(KeyError), profiler.zone("fails"):
        raise KeyError
    profiler.count("n", 1)
    assert len(profiler._history()) == 2 * enabled


def test_table_has_self_and_total_time_of_a_mean_frame(ticking):
    profiler = Profiler(True)
    for _ in range(3):
        with profiler.zone("outer"):
            for _ in range(2):
                with profiler.zone("inner"):
                    pass
        profiler.end_frame()
    rows = [line.split() for line in costliest(profiler).splitlines()]
    assert rows[1:3] == rows[5:7] == [["3.000", "5.000", "1", "outer"], ["2.000", "2.000", "2", "inner"]]
    assert rows[4][-1] == "2"


@given(st.recursive(st.just([]), st.lists, max_leaves=20))
def test_self_times_add_up_to_the_outermost_zone(tree):
    def visit(children, depth):
        with profiler.zone(f"depth {depth}"):
            for child in children:
                visit(child, depth + 1)

    profiler = Profiler(True)
    visit(tree, 0)
    assert sum(cost.own for cost in profiler._costs(start_up=True)) == pytest.approx(profiler.zones[-1].seconds)


def test_long_run_keeps_start_up_the_latest_events_and_every_sum():
    profiler = Profiler(True, capacity=50)
    for frame in range(1000):
        with profiler.zone("work" if frame else "start"):
            pass
        profiler.end_frame()
    assert [event["name"] for event in events(profiler, "X")] == ["start"] + ["work"] * 25
    assert [event["args"]["number"] for event in events(profiler, "i")] == [0, *range(975, 1000)]
    assert [cost[:2] for cost in profiler._costs(start_up=False)] == [("work", 999)]


def test_endless_names_are_lumped_together():
    profiler = Profiler(True)
    for number in range(MOST_NAMES + 7):
        with profiler.zone(f"enemy {number}"):
            pass
    assert {cost.name: cost.calls for cost in profiler._costs(start_up=True)}["(other names)"] == 7


def test_trace_stays_json_whatever_is_counted():
    profiler = Profiler(True)
    for value in (1, float("nan"), float("inf"), 2.5):
        profiler.count('é "\n', value)
    assert [(each["name"], each["args"]["value"]) for each in events(profiler, "C")] == [('é "\n', 1), ('é "\n', 2.5)]


def test_jobs_are_zones_on_named_threads():
    profiler, barrier = Profiler(True), threading.Barrier(2, timeout=10)
    jobs = JobSystem(profiler)
    jobs.start(1)
    jobs.parallel_for(2, lambda start, stop: barrier.wait(), grain=1)
    jobs.stop()
    threads = {event.get("tid"): event["args"]["name"] for event in events(profiler, "M")}
    assert {(event["name"], threads[event["tid"]]) for event in events(profiler, "X")} == {
        ("Job::test_jobs_are_zones_on_named_threads", thread) for thread in ("MainThread", "cinder-worker-1")
    }


def test_profiler_starts_no_thread_and_opens_no_socket(start):
    before = set(threading.enumerate()), psutil.Process().net_connections()
    start(render=False, profile=True, subsystems=["gameplay"]).run(2)
    assert (set(threading.enumerate()), psutil.Process().net_connections()) == before


def test_played_trace_covers_the_engine_and_the_game(cli, write, tmp_path):
    write("cinder.toml", 'kind = "project"\nschedule = "s.toml"\npipeline = "cinder:fast"')
    write("s.toml", 'kind = "schedule"\nextends = "cinder:schedule"\nsystems.think.run = "logic:think"')
    write("scene.toml", 'kind = "scene"\nentities.camera = { Transform = {}, Camera = {} }')
    write("logic.py", "def think(ctx):\n    with ctx.profiler.zone('mine'):\n        ctx.log.debug('hello')")
    flags = ("--headless", "--width", 16, "--height", 16, "--frames", 3, "--stats", "stats.json")
    result = cli("play", "scene.toml", *flags, "--profile", "--trace", "trace.json")
    names = [(each["ph"], each["name"]) for each in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]]
    passes = [f"Pass::{name}" for name in json.loads((tmp_path / "stats.json").read_text())["passes"]]
    zones = ["Frame", "Tick", "think", "mine", "cinder_render", "Update::assets", *passes]
    each_frame = [*(("X", name) for name in zones), ("C", "entities"), ("C", "draws"), ("i", "frame"), ("i", "hello")]
    assert [name for name in each_frame if names.count(name) < 3] == []
    assert ("X", "cinder_animate") not in names  # its plug-in is not in use
    assert {("X", "Engine::Init::ReadProject"), ("X", "Subsystem::gpu")} <= set(names)
    assert "a frame, as the mean of 2" in result.out and "cinder_render" in result.out
