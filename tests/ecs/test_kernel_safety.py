"""A kernel stays inside its arrays, and runs on the present values of whatever it reads."""

import subprocess
import sys
import textwrap

import pytest

from cinder import GameError
from cinder.ecs.kernel_versions import prepare
from tests.support import only_fault, run

HEAD = """
import math
import numba, numpy as np
import helpers
from cinder import Component, fields, kernel

class Cell(Component):
    value = fields.Float()
    pair = fields.Vec2()
"""
HELPERS = """
import numba, numpy as np
import cinder

TABLE, GAIN = np.array([1.0, 2.0]), 1.0

@numba.njit
def poke(array, index):
    array[index] = 1

@numba.njit(inline="always", boundscheck=False)
def poke_flat(array, index):
    array.flat[index] = 1

@numba.njit("void(float32[::1], int64)")
def poke_typed(array, index):
    poke(array, index)

@numba.extending.register_jitable
def poke_registered(array, index):
    array[index] = 1

@numba.vectorize(["float64(int64)"])
def look_up(index):
    return TABLE[index] * 1

@numba.njit
def gained(x):
    return x * GAIN

@numba.njit
def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)

@cinder.kernel
def first():
    return TABLE[0]
"""


@pytest.fixture
def files(write):
    """Two entities, and the kernel `work` with this body."""

    def files(body, before="", helpers=HELPERS):
        write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nschedule = "schedule.toml"')
        system = 'systems.work = { run = "logic:work", query = "mut Cell" }'
        write("schedule.toml", f'kind = "schedule"\nextends = "cinder:schedule"\n{system}')
        write("scene.toml", 'kind = "scene"\nentities.a = { repeat = 2, Cell = {} }')
        write("helpers.py", helpers)
        write("logic.py", f"{HEAD}{textwrap.dedent(before)}\n@kernel\ndef work(ctx, cell):\n    {body}\n")

    return files


@pytest.fixture
def game(files, start):
    def game(*code):
        files(*code)
        return start("scene.toml", render=False)

    return game


def value(app):
    return run(app).world.entity("a[0]")[sys.modules["logic"].Cell].value


@pytest.mark.parametrize(
    "body",
    [
        "cell.pair.flat[4] = 1",
        "cell.pair.flat[ctx.tick - 10**9] += 1",
        "flat = cell.pair.T.flat; cell.value[0] = flat[10**9]",
        "helpers.poke(cell.value, 2)",
        "poke = helpers.poke; poke(cell.value, 10**9)",
        "helpers.poke_flat(cell.value, 2)",
        "helpers.poke_typed(cell.value, 2)",
        "helpers.poke_registered(cell.value, 2)",
        "cell.value[0] = helpers.look_up(10**9)",
        "cell.value[:] = helpers.look_up(np.array([0, 2]))",
        "cell.value[:] = helpers.look_up(np.array([0, 1]) * 2) + 1",
        "apply(lambda array: array[2], cell.value)",
        "cell.value[np.array([2])] = 1",
        "cell.value[0] = np.take(cell.pair, np.array([9]), axis=0).sum()",
        "cell.pair[0] += np.ones(3)",
        "wide = np.ones(9); wide += cell.value",
        "np.add(np.ones(9), 1, cell.value)",
    ],
)
def test_every_way_of_indexing_is_checked(game, body):
    app = game(body, "@numba.njit\ndef apply(function, array):\n    array[0] = function(array)")
    with pytest.raises(GameError, match=r"system `work` raised (Index|Value)Error"):
        app.run_frame()


def test_checked_code_gives_numpys_results(game):
    body = """
    cell.pair.flat[-1] = helpers.factorial(4)
    cell.pair.T.flat[1] += 2
    cell.pair[0] += np.ones(1) * max(3, abs(-2))
    np.add(cell.pair, cell.pair[1], cell.pair)
    for i in numba.prange(2):
        cell.value[i] = cell.pair.flat[i] + helpers.look_up(1) + math.floor(np.float32(0.5))
    """
    app = game(body.strip())
    assert value(app) == 3 + 2 + 2
    assert app.world.entity("a[0]")[sys.modules["logic"].Cell].pair.tolist() == [5, 27]


@pytest.mark.parametrize(
    ("body", "before"),
    [
        ("np.lib.stride_tricks.as_strided(cell.value, (99,), (4,))[98] = 1", ""),
        ("memset(cell.value.ctypes, 0, 999)", "from ctypes import memset"),
        (
            "spread(cell.value, cell.value)",
            "@numba.guvectorize(['f4[:], f4[:]'], '(n)->(n)')\ndef spread(a, b): b[9] = 1",
        ),
        ("stub(cell.value)", "def stub(a): pass\n@numba.extending.overload(stub)\ndef _(a): return lambda a: a[9]"),
        (
            "Box().poke(cell.value)",
            "@numba.experimental.jitclass([])\nclass Box:\n  def __init__(self): pass\n  def poke(self, a): a[9] = 1",
        ),
    ],
)
def test_what_cannot_be_checked_is_refused_at_its_line(files, body, before):
    files(body, before)
    fault = only_fault()
    assert "cannot be bounds-checked" in fault.message and fault.location.text.strip() == body


@pytest.mark.parametrize(
    ("expression", "change"),
    [
        ("OWN[0]", "logic.OWN[0] = 5"),
        ("OWN[0]", "logic.OWN = np.array([5.0])"),
        ("LARGE[-1]", "logic.LARGE[-1] = 5"),
        ("LARGE[-1]", "logic.LARGE = np.full(200_000, 5.0)"),
        ("SPARSE[0]", "logic.OWN[0] = 5"),
        ("NESTED[1][0]", "logic.OWN[0] = 5"),
        ("SPEED", "logic.SPEED = 5.0"),
        ("enclosed()", "logic.set_enclosed(5.0)"),
        ("helpers.GAIN", "helpers.GAIN = 5.0"),
        ("gain_of(helpers)", "helpers.GAIN = 5.0"),
        ("helpers.gained(1.0)", "helpers.GAIN = 5.0"),
        ("helpers.look_up(0)", "helpers.TABLE[0] = 5"),
        ("helpers.first()", "helpers.TABLE[0] = 5"),
        ("helpers.first()", "helpers.first = numba.njit(lambda: 5.0)"),
    ],
)
def test_kernel_reads_present_values(game, expression, change):
    before = """
    OWN, LARGE, SPEED = np.ones(4), np.ones(200_000), 1.0
    SPARSE, NESTED = OWN[::2], (0, OWN)

    @kernel
    def gain_of(module):
        return module.GAIN

    def closure(held):
        def set_held(new):
            nonlocal held
            held = new
        return kernel(lambda: held), set_held

    enclosed, set_enclosed = closure(1.0)
    """
    app = game(f"cell.value[0] = {expression}", before)
    assert value(app) == 1
    exec(change, {name: sys.modules[name] for name in ("logic", "helpers", "numba")} | {"np": sys.modules["numpy"]})
    assert value(app) == 5


def test_value_may_go_to_and_fro_but_not_change_for_ever(game):
    app, logic = game("cell.value[0] = SPEED", "SPEED = 0.0\nvalue = 0"), sys.modules["logic"]
    for frame in range(12):
        logic.SPEED, logic.value = float(frame % 2), frame  # `value` is only spelt like something that it reads
        assert value(app) == frame % 2
    with pytest.raises(GameError, match=r"logic.py:\d+: `SPEED` keeps changing"):
        for logic.SPEED in (2.0, 3.0, 4.0, 5.0):
            assert value(app) == logic.SPEED


def test_value_that_no_longer_compiles_is_a_located_error(game):
    app = game("cell.value[0] = SPEED * 2", "SPEED = 0.0")
    sys.modules["logic"].SPEED = None
    with pytest.raises(GameError, match=r"logic.py:\d+: since `SPEED` changed"):
        app.run_frame()


def test_kernel_that_reads_nothing_from_outside_is_called_directly(game):
    app = game("cell.value[0] = math.sin(np.pi) + len(cell.value)")
    work = sys.modules["logic"].work
    ((terms, version),) = work.versions.items()
    assert prepare(work, terms, ())[0] is version.entries and value(app) == 2


def test_recursive_helper_runs_at_a_second_start(files):
    files("cell.value[0] = helpers.factorial(ctx.tick + 3)")
    for _ in range(2):
        subprocess.run([sys.executable, "-m", "cinder", "play", "scene.toml", "--no-render"], check=True)


def test_cache_follows_edits_of_tables_and_helpers_in_other_modules(files):
    script = """if True:
        import cinder, sys
        with cinder.App("scene.toml", render=False) as app:
            sys.modules["helpers"].GAIN = float(sys.argv[1])
            app.run(1)
            print(app.world.entity("a[0]")[sys.modules["logic"].Cell].value)
    """

    def result(helpers, gain):
        files("cell.value[0] = helpers.gained(helpers.look_up(1) + helpers.WIDE[0][1000])", helpers=helpers)
        return float(
            subprocess.run([sys.executable, "-B", "-c", script, str(gain)], check=True, capture_output=True).stdout
        )

    helpers = HELPERS + "WIDE = (np.zeros(2000),)\n"
    assert result(helpers, 1) == 2
    assert result(helpers, 3) == 6
    assert result(helpers.replace("TABLE[index] * 1", "TABLE[index] * 4"), 1) == 8
    assert result(helpers + "WIDE[0][1000] = 7", 1) == 9
