import pytest
from hypothesis import given, strategies as st
from uniseg.linebreak import line_break_boundaries

from cinder.text.breaks import last_break
from cinder.text.faces import Face, builtin_face
from cinder.text.library import font_of
from tests.text.fonts import font

BUILTIN, JAPANESE = font_of(None, []), font_of(None, [Face("japanese", font())])


def drawn(line, font=BUILTIN):
    """The names of its glyphs, from left to right."""
    return [each.face.font.glyph_to_string(each.number) for each in font.shaped(line).glyphs]


def glyphs_of(characters):
    return [drawn(each)[0] for each in characters]


def test_built_in_font_has_latin_greek_and_cyrillic():
    assert BUILTIN.missing("é ñ ü ß ø € Łódź Ğı Việt Γειά ξέψ Привет Ґї e\u0301") == []
    assert BUILTIN.missing("a猫\u200d\ufe0f") == ["猫"]


def test_right_to_left_runs_are_turned_and_numbers_are_not():
    assert drawn("a אב 12 ג.") == glyphs_of("a ג 12 בא.")
    assert drawn("אב (x)!") == glyphs_of("!(x) בא")


def test_arabic_letters_join():
    assert len({*drawn("ببب"), *drawn("ب")}) == 4


def test_wrapped_line_keeps_its_paragraphs_direction():
    _, second = BUILTIN.wrapped("אבגדהוזחט xy אב", BUILTIN.width("אבגדהוזחט x"))
    assert drawn(second) == glyphs_of("בא xy")


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("吾輩は猫である名前は。まだ無い", ["吾輩は猫である名前", "は。まだ無い"]),
        ("吾輩は猫である名前「まだ無い」", ["吾輩は猫である名前", "「まだ無い」"]),
        ("猫 どこで生れたかとんと見当", ["猫 どこで生れたかと", "んと見当"]),
    ],
)
def test_japanese_fills_its_lines_and_starts_none_with_a_full_stop(text, lines):
    assert JAPANESE.wrapped(text, 10) == lines


def test_breaks_at_hyphens_and_not_at_a_no_break_space_or_within_a_cluster():
    assert BUILTIN.wrapped("a well-known", BUILTIN.width("a well-kn")) == ["a well-", "known"]
    assert BUILTIN.wrapped("go 10\u00a0km", BUILTIN.width("go 10 k")) == ["go", "10\u00a0km"]
    assert BUILTIN.wrapped("hy\u00adphen", BUILTIN.width("hyphe")) == ["hy\u00ad-", "phen"]
    assert BUILTIN.wrapped("q\u0323\u0307q\u0323", 0.01) == ["q\u0323\u0307", "q\u0323"]


@given(st.text("ab1 -.(「猫。é/", min_size=2, max_size=90), st.data())
def test_short_cuts_find_the_break_that_the_whole_algorithm_does(text, data):
    limit = data.draw(st.integers(1, len(text) - 1))
    assert last_break(text, limit) == max((at for at in line_break_boundaries(text) if at <= limit), default=0)


@given(st.text(), st.floats(0, 20))
def test_any_text_wraps_and_loses_nothing(text, width):
    def kept(text):
        return [each for each in text if each not in " \n-\u200e\u200f"]

    lines = BUILTIN.wrapped(text := BUILTIN.prepared(text), width)
    assert kept("".join(lines)) == kept(text) and all(BUILTIN.width(line) >= 0 for line in lines)


def test_font_of_emoji_gives_up_digits_and_spaces():
    emoji = Face("emoji", font(color="layers"))
    assert [each.face for each in font_of(emoji, []).shaped("1 😀").glyphs] == [builtin_face(), builtin_face(), emoji]
