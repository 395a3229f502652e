"""What a `ui` manifest means, and what `cinder validate` says of a wrong one."""

import pytest
from hypothesis import given, settings, strategies as st

from cinder.text.library import font_of
from tests.support import faults, only_fault


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ('type = "buton"', "E105", "did you mean `button`"),
        ('text = "Hi"', "E102", "needs the key `type`"),
        ('type = "text", txt = "Hi"', "E101", "did you mean `text`"),
        ('type = "text", text = "{hero.Health.curent}"', "E204", "did you mean `hero.Health.current`"),
        ('type = "text", text = "{Score.point}"', "E204", "did you mean `Score.points`"),
        ('type = "text", text = "{Score.points"', "E204", "has no partner"),
        ('type = "text", text = "{state:.1f}"', "E204", "not a format for a string"),
        ('type = "text", text = "{time:999999999d}"', "E204", "not a format"),
        ('type = "text", text = "Привет 猫"', "W601", "the built-in font has no `猫`"),
        ('type = "text", text = "a", color = "#12345"', "E103", "not a colour"),
        ('type = "text", text = "a", font = "logic.py"', "E205", "not a scalable TrueType"),
        ('type = "text", text = "a", style = "big"', "E202", "unknown style"),
        ('type = "text", text = "a", max = 2', "E106", "it is for `bar`, `slider`"),
        ('type = "image", source = "none.png"', "E201", "no file"),
        ('type = "image", source = "logic.py"', "E205", "logic.py"),
        ('type = "group", when = "Score.points"', "E204", "gives a number"),
        ('type = "group", width = "half%"', "E204", "as in `50%`"),
        ('type = "group", parent = "it"', "E203", "cycle"),
        ('type = "group", parent = "nobody"', "E202", "unknown element"),
        ('type = "bar", value = 1, min = 2', "E104", "must be more than `min`"),
        ('type = "slider", bind = "settings.quality"', "E103", "a slider sets a number"),
        ('type = "slider", bind = "time"', "E106", "can only be read"),
        ('type = "toggle", bind = "settings.subtitle"', "E202", "did you mean `settings.subtitles`"),
        ('type = "choice", bind = "settings.quality"', "E102", "needs the key `options`"),
        ('type = "choice", bind = "Score.mode", options = ["esy"]', "E105", "did you mean `easy`"),
        ('type = "choice", bind = "Score.mode", labels = ["One"]', "E106", "1 labels for 2 options"),
        ('type = "button", set.state = 3', "E103", "`state` is a string"),
        ('type = "button", set.settings.volum = 1', "E202", "did you mean `settings.volume`"),
        ('type = "list", items = "ui.saves"', "E202", "no list"),
        ('type = "binding", rebind = "jmp"', "E202", "did you mean `jump`"),
        ('type = "binding", rebind = "move"', "E102", "needs the key `part`"),
        ('type = "binding", rebind = "jump", part = "up"', "E105", "no part `up`"),
    ],
)
def test_fault_is_reported_once_at_its_line(project, keys, code, words):
    project(f"it = {{ {keys} }}")
    fault = only_fault()
    assert (fault.location.path.name, fault.location.line, str(fault.code)) == ("ui.toml", 5, code)
    assert words in str(fault)


def test_fault_in_a_text_points_at_the_name(project):
    project('it = { type = "text", text = "Points: {1 + Scor.points}" }')
    where = only_fault().location
    assert where.text[where.column - 1 :].startswith("Scor.points")


def test_manifest_that_no_project_names_is_checked(project, write):
    project("")
    write("spare.yaml", "kind: ui\nelements:\n  it: {type: bar, value: settings.volme}\n")
    assert faults() == ["spare.yaml:3 E204"]


def test_nesting_past_the_limit_is_refused(project):
    project("\n".join(['e0.type = "group"', *(f'e{n + 1} = {{ type = "group", parent = "e{n}" }}' for n in range(32))]))
    assert "limit of 32 levels" in str(only_fault())


def test_texts_show_the_values_of_the_game(play):
    expected = {
        "{Score.points:03d} {Score.mode} {hero.Health.current / 3} {settings.volume:.0%}": "007 easy 8.33 50%",
        "{{{hero.Transform.scale}}} {'a:b' if settings.subtitles else state}": "{1, 1, 1} playing",
        "{bindings.jump}, {bindings.move}": "Space, W / A / S / D",
        "{119.9 / 60:d}:{119.9 % 60:02d} {1 / 0} {-0.001} {1200}": "1:59 inf 0 1200",
    }
    app = play("\n".join(f'e{n} = {{ type = "text", text = "{text}" }}' for n, text in enumerate(expected)))
    assert [app.ui.text(f"e{n}") for n in range(len(expected))] == list(expected.values())


def test_element_is_hidden_while_its_entity_is_absent(play, capsys):
    app = play('life = { type = "bar", value = "guest.Health.current" }')
    assert not app.ui.visible("life") and "no entity called `guest`" in capsys.readouterr().err
    app.world.spawn(app.world.registry.get("Health")(), name="guest")
    assert app.ui.visible("life")


@pytest.mark.parametrize(
    ("size", "center"),
    [((200, 100), (180, 90)), ((400, 200), (360, 180)), ((600, 100), (580, 90)), ((100, 300), (90, 295))],
)
def test_anchored_element_keeps_to_its_corner_and_scales_with_the_frame(play, size, center):
    element = 'it = { type = "group", anchor = "bottom_right", margin = [10, 5], width = 20, height = 10 }'
    assert play(element, width=size[0], height=size[1]).ui.center("it") == pytest.approx(center)


def test_row_gives_what_is_left_to_those_that_grow(play):
    app = play("""
        row = { type = "group", layout = "row", width = "100%", height = "100%", padding = 10, gap = 5 }
        first = { type = "group", parent = "row", width = 20 }
        hidden = { type = "group", parent = "row", width = 20, when = false }
        second = { type = "group", parent = "row", grow = true }
        third = { type = "group", parent = "row", width = "25%", offset = "vec2(0, settings.lives)" }
    """)
    assert [app.ui.center(name) for name in ("first", "second", "third")] == [(20, 50), (87.5, 50), (167.5, 53)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("abW. \n", max_size=200), st.floats(1.5, 30))
def test_wrapping_fits_the_width_and_loses_no_letter(text, width):
    lines = font_of(None, []).wrapped(text, width)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert max(map(font_of(None, []).width, lines)) <= width + 1e-6
