import json
import textwrap

import pytest

from cinder import AccessError, GameError, ManualClock, Transform, WorldTransform
from tests.support import faults, only_fault, run

LOGIC = """
import math
import cinder
from cinder import Component, Context, Event, Resource, Transform, fields

class Bob(Component):
    speed = fields.Float(1.0)

class Heat(Component):
    value = fields.Float()

class Score(Resource):
    total = fields.Int()

class Fired(Event):
    power = fields.Float()

def bob(ctx, transform: Transform, bob: Bob):
    transform.position[:, 1] += bob.speed * ctx.dt
"""


@pytest.fixture
def game(write, start):
    def game(systems, code="", play=True, **options):
        write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nschedule = "schedule.toml"')
        write("logic.py", LOGIC + textwrap.dedent(code))
        write("schedule.toml", 'kind = "schedule"\nextends = "cinder:schedule"\n[systems]\n' + textwrap.dedent(systems))
        entities = (
            'a = { Transform = {}, Bob.speed = 6 }\nb = { repeat = 500, Transform = {}, Bob.speed = "i", Heat = {} }'
        )
        write("scene.toml", f'kind = "scene"\n[entities]\n{entities}')
        return start("scene.toml", render=False, **options) if play else None

    return game


BOB = 'bob = { run = "logic:bob", stage = "fixed_update", query = "mut Transform, Bob" }\n'


def test_system_runs_each_tick_on_every_matching_archetype(game):
    world = run(game(BOB), 30).world
    assert [world.entity(name)[Transform].position[1] for name in ("a", "b[4]")] == pytest.approx([3, 2], rel=1e-5)


def test_when_follows_the_state(game):
    app = game(BOB.replace(" }", """, when = "state == 'playing'" }"""))
    app.run(10)
    app.state = "paused"
    assert run(app, 10).world.entity("a")[Transform].position[1] == pytest.approx(1)


def test_display_is_between_the_last_two_ticks_and_the_simulation_is_not(game):
    app = game(BOB, clock=(clock := ManualClock()))
    for seconds in (2 / 60, 0.25 / 60):
        clock.advance(seconds)
        app.run_frame()
    placed = app.world.entity("a")[WorldTransform]
    assert (placed.position[1], placed.shown_position[1]) == pytest.approx((0.2, 0.125))


def test_ticks_that_cost_more_than_they_simulate_do_not_pile_up(game):
    app = game(
        'slow = { run = "logic:slow", stage = "fixed_update" }',
        "def slow(ctx): ctx.world.clock.advance(0.025)",
        clock=(clock := ManualClock()),
    )
    app.world.clock, per_frame = clock, []
    clock.advance(1 / 60)
    for _ in range(30):
        before = app.ticks
        per_frame.append(run(app).ticks - before)
    assert max(per_frame) == per_frame[-1] == 8


@pytest.mark.parametrize(
    ("entry", "body"),
    [
        ('query = "Transform"', "def bad(ctx, transform): transform.position[:, 0] = 1"),
        ('query = "Transform"', "def bad(ctx, transform): transform.position = (1, 1, 1)"),
        ('access = "Transform"', "def bad(ctx): ctx.world.entity('a')[Transform].position[0] = 1"),
        ('access = "Score"', "def bad(ctx): ctx.world.resource(Score).total = 1"),
        ('access = "Bob"', "def bad(ctx): ctx.world.query('mut Bob')"),
        ('access = "mut Bob"', "def bad(ctx): ctx.world.spawn(Bob())"),
    ],
)
def test_writing_without_mut_names_the_system(game, entry, body):
    with pytest.raises(AccessError, match="system `culprit`"):
        game(f'culprit = {{ run = "logic:bad", {entry} }}', body).run_frame()


def test_commands_wait_for_the_end_of_the_stage(game):
    code = """
    def breed(ctx):
        ctx.commands.add(ctx.commands.spawn(Bob(speed=-1), name="child", parent=ctx.world.entity("a")), Heat(value=2))
        ctx.commands.despawn(ctx.world.query("Heat").entities)
        assert len(ctx.world) == 501
    """
    world = game('breed = { run = "logic:breed", stage = "startup" }', code).world
    assert (len(world), world.entity("child").parent.name) == (2, "a")
    assert [heat.value.tolist() for (heat,) in world.query("Heat")] == [[2]]


@pytest.mark.parametrize("rate", [20, 240])
def test_each_reader_gets_each_event_once_at_any_frame_rate(game, rate):
    systems = """
    early = { run = "logic:count", stage = "fixed_update", access = "mut Score" }
    fire = { run = "logic:fire", stage = "post_physics" }
    late = { run = "logic:count", access = "mut Score" }
    """
    code = """
    def fire(ctx): ctx.events.send(Fired(power=1)) if ctx.tick < 10 else None
    def count(ctx): ctx.world.resource(Score).total += len(ctx.events.read(Fired))
    """
    app = game(systems, code, clock=(clock := ManualClock()))
    for _ in range(rate // 2):
        clock.advance(1 / rate)
        app.run_frame()
    assert app.world.resource(app.world.registry.get("Score")).total == 20


KERNELS = """
@cinder.kernel
def sway(ctx, transform, bob):
    for i in range(len(bob.speed)):
        transform.position[i, 0] += math.sin(bob.speed[i] + ctx.time)

@cinder.kernel
def warm(ctx, heat, bob):
    for i in range(len(bob.speed)):
        heat.value[i] += bob.speed[i] * ctx.dt

@cinder.kernel
def push(ctx, transform, heat):
    transform.position[:, 2] += heat.value
"""
KERNEL_SYSTEMS = """
sway = { run = "logic:sway", query = "mut Transform, Bob" }
warm = { run = "logic:warm", query = "mut Heat, Bob" }
push = { run = "logic:push", query = "mut Transform, Heat", after = ["sway", "warm"] }
"""


def test_kernels_without_conflict_share_a_wave_and_workers_change_nothing(game, cli):
    apps = [game(KERNEL_SYSTEMS, KERNELS, overrides={"subsystems.jobs.workers": count}) for count in (0, 1, 4)]
    assert len({run(app, 20).stats()["state_hash"] for app in apps}) == 1
    assert apps[2].world.entity("b[6]")[Transform].position[2] == pytest.approx(6 / 60 * sum(range(21)))
    stages = json.loads(cli("graph", "jobs", "scene.toml", "--format", "json").out)["stages"]
    update = next(stage for stage in stages if stage["name"] == "update")
    assert {each["name"]: each["wave"] for each in update["systems"]} == {"sway": 1, "warm": 1, "push": 2}


@pytest.mark.parametrize(
    "body",
    [
        "bob.speed[999] = 1",
        "for i in range(len(bob.speed)): bob.speed[i + 1] = 1",
        "for i in range(len(bob.speed)): bob.speed[i] = transform.position[i, 3]",
    ],
)
def test_kernel_is_bounds_checked(game, body):
    system = 'oops = { run = "logic:oops", query = "mut Bob, Transform" }'
    app = game(system, f"@cinder.kernel\ndef oops(ctx, bob, transform):\n    {body}")
    with pytest.raises(GameError, match="system `oops` raised IndexError"):
        app.run_frame()


def test_kernel_follows_its_rows_through_spawns_and_optional_components(game):
    code = """
    @cinder.kernel
    def lift(ctx, transform, heat):
        for i in range(len(transform.position)):
            transform.position[i, 1] += 1 if heat is None else 10
    """
    app = run(game('lift = { run = "logic:lift", query = "mut Transform, optional Heat" }', code), 2)
    new = [app.world.spawn(Transform()) for _ in range(3)]
    app.world.despawn(app.world.entity("b[0]"))
    heights = [
        each[WorldTransform].position[1] for each in (run(app, 1).world.entity("a"), app.world.entity("b[499]"), *new)
    ]
    assert heights == [3, 30, 1, 1, 1]


def test_kernel_that_writes_without_mut_is_found_by_validate(game):
    game(
        'oops = { run = "logic:oops", query = "Bob" }',
        "@cinder.kernel\ndef oops(ctx, bob):\n    bob.speed[0] = 1",
        False,
    )
    fault = only_fault()
    assert (str(fault.code), fault.location.text.strip()) == ("E306", "bob.speed[0] = 1")
    assert "system `oops`" in fault.message and "mut" in fault.message


@pytest.mark.parametrize(
    ("systems", "expected"),
    [
        ('a = { run = "logic:bobb" }', "4 E304"),
        ('a = { run = "logik:bob" }', "4 E304"),
        ('a = { stage = "update" }', "4 E102"),
        ('a = { run = "logic:bob", query = "mut Transform" }', "4 E305"),
        ('a = { run = "logic:bob", query = "Bob, mut Transform" }', "4 E305"),
        ('a = { run = "logic:bob", query = "mut Transform, Bobb" }', "4 E301"),
        ('a = { run = "logic:bob", query = "mut Transform Bob" }', "4 E303"),
        (BOB.replace("fixed_update", "fixed"), "4 E202"),
        (BOB.replace(" }", ', after = ["bob"] }'), "4 E203"),
        (BOB.replace(" }", ', when = "1 + 1" }'), "4 E204"),
        (BOB + BOB.replace("bob =", "again ="), "5 W001"),
    ],
)
def test_faulty_system_has_its_code_and_line(game, systems, expected):
    game(systems, play=False)
    assert faults() == [f"schedule.toml:{expected}"]


def test_declared_order_silences_the_conflict_warning(game):
    game(BOB + BOB.replace("bob =", "again =").replace(" }", ', before = "bob" }'), play=False)
    assert faults() == []
