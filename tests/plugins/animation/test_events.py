import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import AnimationEvent, ManualClock
from tests.support import run

MARKS = "\nevents.slide = { first = 0, middle = 0.5, last = 1 }"


def names(app, frames, before=lambda frame: None):
    found = []
    for frame in range(frames):
        before(frame)
        found += [event.name for event in run(app).events.read(AnimationEvent)]
    return found


def test_event_names_its_entity_and_clip(play):
    app = run(play('states.a.clip = "slide"' + MARKS))
    assert app.events.read(AnimationEvent) == [AnimationEvent(app.puppet, "first", "slide")]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ('mode = "once"', "first middle last"),
        ('mode = "once", speed = -1', "last middle first"),
        ('mode = "ping_pong"', "first middle last middle first"),
        ("speed = 0", ""),
    ],
)
def test_events_follow_the_mode(play, state, expected):
    assert names(play(f'states.a = {{ clip = "slide", {state} }}' + MARKS), 135) == expected.split()


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(-900, 900).filter(lambda speed: 0.01 < abs(speed) / 2 % 0.5 < 0.49))
def test_each_crossing_fires_once_at_any_speed(play, speed):
    found, passes = names(play(f'states.a = {{ clip = "slide", speed = {speed} }}' + MARKS), 30), abs(speed) / 2
    counts = [found.count(name) for name in ("first", "middle", "last")]
    assert counts[:: int(np.sign(speed))] == [int(passes) + 1, int(passes + 0.5), int(passes)]


@pytest.mark.parametrize("rate", [10, 47, 240])
def test_frame_rate_changes_neither_events_nor_state(play, rate):
    graph = 'states.a = { clip = "slide", speed = 2.3 }' + MARKS
    steady, app = play(graph), play(graph, clock=(clock := ManualClock()))
    assert names(app, rate, lambda _: clock.advance(1 / rate)) == names(steady, 60) != []
    assert app.stats()["state_hash"] == steady.stats()["state_hash"]


def test_turning_round_on_an_event_does_not_fire_it_again(play):
    app = play('states.a = { clip = "slide", speed = 7.5 }\nevents.slide.middle = 0.5')  # an eighth in a tick
    assert names(app, 4) == ["middle"]
    app.animator.speed = -1
    assert names(app, 2) == []


def test_seeking_passes_over_events(play):
    app = play('states.a.clip = "slide"' + MARKS, "time = 0.25")
    run(app).animator.time = 0.75
    assert names(app, 5) == []


@pytest.mark.parametrize("lead", [0, 1])
def test_blend_steps_once_a_cycle_though_the_heavier_clip_keeps_changing(play, lead):
    app = play("""
        parameters.x = 0
        states.move = { blend = "x", points = [{ at = 0, clip = "slide" }, { at = 1, clip = "a" }] }
        events = { slide.step = 0.3, a.step = 0.45 }
    """)
    assert names(app, 180, lambda frame: app.set(x=0.4 + 0.2 * ((frame // 4 + lead) % 2))) == ["step"] * 3


def test_only_the_current_state_of_a_layer_with_weight_fires(play):
    app = play("""
        states = { a = { clip = "slide", to.b = { when = "state.time > 0.1", fade = 2 } }, b.clip = "b" }
        layers.silent = { weight = 0, states.c.clip = "c" }
        layers.heard = { weight = 0.1, states.a.clip = "a" }
        events = { slide.left = 0.5, b.entered = 0.5, c.silent = 0.5, a.heard = 0.5 }
    """)
    assert names(app, 50) == ["heard", "entered"]
