import threading

import pytest

from cinder import GameError, Subsystem, SubsystemError
from cinder.core.channels import Channels
from cinder.core.log import Level, Log
from cinder.core.profile import Profiler
from cinder.core.subsystems import SubsystemRegistry


class Recorder(Subsystem):
    def __init__(self, events, id, dependencies=(), fails=None):
        self.events, self.id, self.dependencies, self.fails = events, id, dependencies, fails

    def note(self, what):
        if what == self.fails:
            raise ValueError("no")
        self.events.append(f"{what} {self.id}")

    def init(self, context):
        self.context = context
        self.note("init")

    def on_frame(self, dt):
        self.note("frame")

    def shutdown(self):
        self.note("stop")


def registry_of(events, *specs):
    registry = SubsystemRegistry(Log(Level.ERROR), Profiler(), join_timeout=0.05)
    for spec in specs:
        registry.add(Recorder(events, *spec))
    return registry


def test_start_follows_dependencies_and_shutdown_is_the_reverse():
    registry = registry_of(events := [], ("c", ["b"]), ("b", ["a"]), ("a",))
    registry.start({"b": {"size": 3}})
    assert registry.running["b"].context.config == {"size": 3}
    registry.on_frame(0.1)
    registry.shutdown()
    assert ",".join(events) == "init a,init b,init c,frame a,frame b,frame c,stop c,stop b,stop a"
    assert "a, b, c" in next(iter(registry.log.records)).message


@pytest.mark.parametrize(
    ("specs", "words"),
    [
        ([("a",), ("a",)], "two subsystems have the id `a`"),
        ([("audio",), ("b", ["audoi"])], "`b` depends on `audoi`.*did you mean `audio`"),
        ([("a", ["b"]), ("b", ["c"]), ("c", ["a"])], "a -> b -> c -> a"),
    ],
)
def test_subsystems_that_do_not_fit_are_named(specs, words):
    with pytest.raises(SubsystemError, match=words):
        registry_of([], *specs).start({})


def test_failed_start_stops_what_had_started():
    registry = registry_of(events := [], ("a",), ("b",), ("c", [], "init"), ("d",))
    with pytest.raises(GameError, match="starting subsystem `c`"):
        registry.start({})
    assert events == ["init a", "init b", "stop b", "stop a"]


def test_failed_shutdown_does_not_stop_the_rest():
    registry = registry_of(events := [], ("a",), ("b", [], "stop"), ("c",))
    registry.start({})
    assert len(registry.shutdown()) == 1
    assert events[3:] == ["stop c", "stop a"]


@pytest.mark.parametrize(("options", "running"), [({"disabled": ["a"]}, ["c"]), ({"only": ["b"]}, ["a", "b"])])
def test_switching_off_takes_dependants_and_a_subset_brings_dependencies(options, running):
    registry = registry_of([], ("a",), ("b", ["a"]), ("c",))
    registry.start({}, **options)
    assert list(registry.running) == running


def test_threads_are_joined_and_a_stuck_one_is_reported():
    registry = registry_of([], ("a",))
    registry.start({})
    context, release = registry.running["a"].context, threading.Event()
    polite, stuck = context.start_thread(context.stopping.wait), context.start_thread(release.wait)
    registry.shutdown()
    polite.join(5)
    assert not polite.is_alive()
    assert any(stuck.name in record.message for record in registry.log.records)
    release.set()


def test_channel_is_typed_and_bounded():
    channels = Channels()
    channel = channels.open("hits", int, capacity=2)
    assert [channel.send(number) for number in range(3)] == [True, True, False]
    assert (channels.open("hits", int).drain(), channel.drain(), channel.dropped) == ([0, 1], [], 1)
    with pytest.raises(SubsystemError, match="carries int"):
        channels.open("hits", str)
    with pytest.raises(SubsystemError, match="carries int"):
        channel.send("x")
