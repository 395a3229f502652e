"""Events and commands mean the same for any archetypes, frame rate and pause, and a failure takes nothing with it."""

import sys
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import cinder
from cinder import Transform
from cinder.ecs import events
from tests.support import run

LOGIC = """
import cinder
from cinder import Component, Event, Resource, Transform, fields

log = []
broken = []

class Health(Component):
    hp = fields.Float(100)

class Lamp(Component):
    pass

class Blast(Event):
    number = fields.Int()

def send(ctx):
    ctx.events.send(Blast(number=ctx.tick))

def read(ctx, *views):
    log.extend(event.number for event in ctx.events.read(Blast))
"""


@pytest.fixture
def game(write, start):
    def game(systems, code="", entities="", **options):
        states = "[states]\nplaying = {}\nover = {}\npaused = { pause = true }"
        write("cinder.toml", f'kind = "project"\ncode = "logic"\nschedule = "schedule.toml"\n{states}')
        write("logic.py", LOGIC + textwrap.dedent(code))
        write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n[systems]\n{textwrap.dedent(systems)}')
        write("scene.toml", f'kind = "scene"\n[entities]\n{entities}')
        app = start("scene.toml", render=False, audio=False, **options)
        app.logic = sys.modules["logic"]
        app.logic.log.clear()
        app.logic.broken.clear()
        return app

    return game


SEND = 'send = { run = "logic:send", stage = "fixed_update" }\n'
TWO_ARCHETYPES = "a.Health = {}\nb = { Health = {}, Transform = {} }"


def test_every_archetypes_call_sees_the_same_events(game):
    code = """
    def hurt(ctx, health):
        for blast in ctx.events.read(Blast):
            health.hp -= blast.number
            if blast.number > 1:
                ctx.events.send(Blast(number=1))
        assert not ctx.events.read(Blast)
    """
    app = game('hurt = { run = "logic:hurt", query = "mut Health" }', code, TWO_ARCHETYPES)
    app.events.send(app.logic.Blast(number=10))

    def health():
        return [app.world.entity(name)[app.logic.Health].hp for name in "ab"]

    assert run(app) and health() == [90, 90]
    assert run(app, 3) and health() == [88, 88]  # each of the two calls sent one more


@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(period=st.sampled_from([1, 6, 59, 60]), rate=st.sampled_from([9, 25, 60, 144]), early=st.booleans())
def test_reader_that_runs_once_in_sixty_ticks_misses_nothing_at_any_frame_rate(game, period, rate, early):
    order = "before" if early else "after"
    reader = f'read = {{ run = "logic:read", stage = "fixed_update", when = "tick % {period} == 0", {order} = "send" }}'
    app = game(SEND + reader, clock=(clock := cinder.ManualClock()))
    while app.ticks < 125:
        clock.advance(1 / rate)
        app.run_frame()
    last = (app.ticks - 1) // period * period
    assert app.logic.log == list(range(last + (not early)))


def test_event_is_gone_after_sixty_ticks(game):
    app = game(SEND + 'read = { run = "logic:read", stage = "post_physics", when = "tick == 100" }')
    assert run(app, 101).logic.log == list(range(40, 101))


@pytest.mark.parametrize(
    ("keys", "first"),
    [
        ("stage = 'fixed_update', when = \"state == 'over'\"", 29),
        ("stage = 'fixed_update', when = \"state != 'playing' and tick % 7 == 0\"", 29),
        ("when = \"state == 'over'\"", 29),
        ("enter = 'over'", 29),
    ],
)
def test_system_that_a_state_switches_on_starts_from_the_last_ticks_events(game, keys, first):
    app = run(game(SEND + f'read = {{ run = "logic:read", {keys} }}'), 30)
    app.state = "over"
    log = run(app, 10).logic.log
    assert log == list(range(first, first + len(log))) and log


def test_system_that_had_no_entities_starts_from_the_last_ticks_events(game):
    app = run(game(SEND + 'read = { run = "logic:read", stage = "post_physics", query = "Health" }'), 30)
    app.world.spawn(app.logic.Health())
    assert run(app).logic.log == [29, 30]


def test_slow_reader_loses_nothing_across_a_pause(game):
    when = "state == 'playing' and tick % 6 == 0"
    app = run(game(SEND + f'read = {{ run = "logic:read", stage = "post_physics", when = "{when}" }}'), 10)
    app.state = "paused"
    for number in range(100, 300):
        app.events.send(app.logic.Blast(number=number))
        app.run_frame()
    app.state = "playing"
    assert run(app, 3).logic.log == [*range(10), *range(100, 300), 10, 11, 12]


def test_pause_keeps_the_newest_events_up_to_the_cap(game, monkeypatch, capsys):
    monkeypatch.setattr(events, "MOST_IN_PAUSE", 50)
    app = game('read = { run = "logic:read", stage = "fixed_update" }')
    app.state = "paused"
    for number in range(80):
        app.events.send(app.logic.Blast(number=number))
        app.run_frame()
    app.state = "playing"
    assert run(app).logic.log == list(range(30, 80))
    assert capsys.readouterr().err.count("the oldest are dropped") == 1


def test_reading_touches_only_the_unread_events(game):
    app, lines = game(""), []
    for count in (1, 10_000):
        for _ in range(count):
            app.events.send(app.logic.Blast())
        app.events.read(app.logic.Blast)
        lines.append(0)
        sys.settrace(trace := lambda *_: lines.append(lines.pop() + 1) or trace)
        unread = app.events.read(app.logic.Blast)
        sys.settrace(None)
        assert unread == []
    assert lines[0] == lines[1]


def test_system_of_a_new_state_first_runs_after_enter_and_the_old_states_stop_at_once(game):
    code = """
    def end(ctx): ctx.state = "over"
    def note(text): return lambda ctx: log.append(text)
    enter, over, playing = note("enter"), note("over"), note("playing")
    """
    systems = """
    end = { run = "logic:end", stage = "fixed_update" }
    over = { run = "logic:over", stage = "fixed_update", after = "end", when = "state == 'over'" }
    playing = { run = "logic:playing", stage = "fixed_update", after = "end", when = "state == 'playing'" }
    enter = { run = "logic:enter", enter = "over" }
    """
    assert run(game(systems, code), 2).logic.log == ["enter", "over"]


def test_failed_command_changes_nothing_and_the_others_apply(game):
    code = """
    def twice(ctx):
        first = ctx.commands.spawn(Health(hp=1), name="boss")
        log.append(second := ctx.commands.spawn(Health(hp=2), name="boss"))
        ctx.commands.spawn(Health(hp=3), parent=second)
        ctx.commands.spawn(Health(hp=4), parent=first)
        a, b = ctx.world.entity("a"), ctx.world.entity("b")
        ctx.commands.set_parent(a, b)
        ctx.commands.set_parent(b, a)
        ctx.commands.set_parent(first, a)
        ctx.commands.remove(a, int)

    def lamp(ctx):
        ctx.commands.spawn(Lamp(), name="lamp")
        ctx.saves.write("auto")
    """
    systems = """
    twice = { run = "logic:twice", stage = "fixed_update", when = "tick == 0" }
    lamp = { run = "logic:lamp", stage = "fixed_update", when = "tick == 0", after = "twice" }
    """
    app = game(systems, code, TWO_ARCHETYPES)
    with pytest.raises(cinder.EcsError, match=r"`spawn` command from system `twice`.*called `boss` \(and 2 more\)"):
        app.run_frame()
    for _ in range(2):
        world = app.world
        assert sorted(hp for (each,) in world.query("Health") for hp in each.hp) == [1, 4, 100, 100]
        assert [world.entity(name).parent for name in ("boss", "a", "b")] == [*map(world.entity, "ab"), None]
        assert world.entity("lamp") and not app.logic.log[0].alive
        assert run(app, 2).ticks == 2 and len(world) == 5
        app.saves.load("auto")


FRAGILE = """
def early(ctx):
    log.append("early")
    ctx.commands.spawn(Lamp())
    ctx.events.send(Blast(number=1))

def fragile(ctx, *views):
    ctx.commands.spawn(Transform(), name="once")
    ctx.saves.write("fragile")
    heard = [event.number for event in ctx.events.read(Blast)]
    added = ctx.world.query("added Health").count
    ctx.events.send(Blast(number=2))
    if broken:
        raise ValueError("not yet")
    log.append(("fragile", heard, added, len(ctx.entities)))

def late(ctx):
    log.append(("late", [event.number for event in ctx.events.read(Blast)]))
"""


@pytest.mark.parametrize("where", ["stage = 'fixed_update'", "stage = 'update'", "enter = 'over'", "exit = 'playing'"])
def test_system_that_raises_loses_what_it_queued_and_play_resumes_at_it(game, where):
    systems = f"""
    early = {{ run = "logic:early", {where} }}
    fragile = {{ run = "logic:fragile", {where}, query = "added Health", after = "early" }}
    late = {{ run = "logic:late", {where}, after = "fragile" }}
    """
    app = game(systems, FRAGILE, "a.Health = {}")
    app.logic.broken.append(True)
    app.state = "over"
    for _ in range(3):
        with pytest.raises(cinder.GameError, match="not yet"):
            app.run_frame()
    assert app.logic.log == ["early"] and app.saves.names() == [] and len(app.world) == 2
    app.logic.broken.clear()
    assert run(app).logic.log == ["early", ("fragile", [1], 1, 1), ("late", [1, 2])]
    assert app.ticks == 1 and app.saves.names() == ["fragile"] and len(app.world) == 3


def test_kernel_that_raises_does_not_repeat_those_beside_it(game):
    code = """
    @cinder.kernel
    def rise(ctx, transform):
        transform.position[0, 1] += 1

    @cinder.kernel
    def peek(ctx, health):
        health.hp[int(health.hp[0])] += 1
    """
    systems = (
        'peek = { run = "logic:peek", query = "mut Health" }\nrise = { run = "logic:rise", query = "mut Transform" }'
    )
    app = game(systems, code, "a = { Health = {}, Transform = {} }")
    with pytest.raises(cinder.GameError, match="peek"):
        app.run_frame()
    (entity := app.world.entity("a"))[app.logic.Health].hp = 0
    assert run(app).ticks == 1 and (entity[app.logic.Health].hp, entity[Transform].position[1]) == (1, 1)
