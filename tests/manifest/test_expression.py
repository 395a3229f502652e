import math

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder.manifest.expression import SEED, compile_expression, kinds_of, pinned, unpinned
from cinder.manifest.grammar import TextError

VALUES = {"i": 7, "state": "playing", "settings.fog": True, "settings.wind": [1, 2, 3]}


def evaluate(text, **more):
    return np.asarray(compile_expression(text, kinds_of(VALUES))(VALUES | more)).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-2 ** 2", -4),
        ("2 ** 3 ** 2", 512),
        ("-i % 3 + i // 2", 5),
        ("1 < i <= 7 and not state == 'paused'", True),
        ("vec3(i % 3, 0, 1) * 2 if settings.fog else vec3(0)", [2, 0, 2]),
        ("length(vec2(3, 4)) + settings.wind.z", 8),
        ("settings.wind[i - 6] + [10, 20][i % 2]", 22),
        ("clamp(settings.wind, 1.5, 2.5)", [1.5, 2, 2.5]),
        ("min(3, i, 5) + sin(pi / 6)", 3 + math.sin(math.pi / 6)),
    ],
)
def test_expression_has_its_arithmetic_value(text, expected):
    assert evaluate(text) == expected


@pytest.mark.parametrize(
    ("text", "words", "offset"),
    [
        ("1 + settings.fgo", "unknown name `settings.fgo`", 4),
        ("sine(1)", "unknown function", 0),
        ("1 + state", "not a string", 4),
        ("vec3(1, 2)", "needs 3 components", 0),
        ("vec2(1) + vec3(1)", "cannot be combined", 0),
        ("1 +", "ends too early", 3),
        ("__import__('os')", "unknown function", 0),
        ("state.__class__", "expected a vector", 0),
        ("(" * 100 + "1" + ")" * 100, "64 levels", 65),
        ("1+" * 2048 + "1", "4096 characters", 0),
    ],
)
def test_faulty_expression_is_located(text, words, offset):
    with pytest.raises(TextError, match=words) as caught:
        evaluate(text)
    assert caught.value.offset == offset


def test_random_is_repeatable_even_and_different_in_each_call():
    def draw(seed):
        return np.array(evaluate("vec2(random(), random())", i=np.arange(4000.0), **{SEED: seed}))

    assert np.array_equal(draw(1), draw(1))
    assert not np.array_equal(draw(1), draw(2))
    assert draw(1).mean(axis=0) == pytest.approx(0.5, abs=0.02)
    assert abs(np.corrcoef(draw(1).T)[0, 1]) < 0.05


_WORDS = [*"1i+-*/(),[].<", " if ", " else ", " and ", "not ", "vec3", "min", "'a'", "true", "**", "x", "random", "=="]


@given(st.lists(st.sampled_from(_WORDS), max_size=9).map("".join))
def test_any_text_is_refused_or_gives_its_declared_kind(text):
    try:
        expression = compile_expression(text, kinds_of(VALUES))
    except TextError as error:
        assert 0 <= error.offset <= len(text)
    else:
        assert np.size(expression(VALUES)) == max(expression.kind.width, 1)


def test_let_names_a_value_for_what_follows_it():
    expression = compile_expression(
        "let a = x + 1; let a = a * a; let b = 'p;q'; a if b != '' else 0", kinds_of({"x": 2})
    )
    assert (expression({"x": 2}), expression.names) == (9, {"x"})


def test_fault_after_a_let_is_located():
    with pytest.raises(TextError, match="unknown name `b`") as caught:
        evaluate("let a = 1; a + b")
    assert caught.value.offset == 15


def test_pinned_random_draws_the_same_numbers_under_another_seed():
    text = "let a = random(random(), 5); a + random(i) + random ( )"
    values = {"i": np.arange(5.0)}
    assert evaluate(pinned(text, 7), **values, **{SEED: 8}) == evaluate(text, **values, **{SEED: 7})
    assert unpinned(pinned(text, 7)) == text


def test_an_index_may_differ_for_each_repeat_and_gives_nan_past_the_end():
    np.testing.assert_equal(evaluate("vec3(i, 5, -i)[i]", i=np.arange(4)), [0, 5, -2, math.nan])


@pytest.mark.parametrize("index", ["3", "-1", "0.5"])
def test_a_written_index_must_be_a_component(index):
    with pytest.raises(TextError, match=f"has no component `{index}`"):
        evaluate(f"settings.wind[{index}]")
