# ruff: noqa: E501
import gettext
from pathlib import Path

import pytest

from cinder import Text, Transform
from cinder.plugins.locales.plurals import plural_rule
from tests.support import diagnostics, only_fault

RUSSIAN = "n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2"
HEAD = f'msgid ""\nmsgstr ""\n"Language: ru\\n"\n"Plural-Forms: nplurals=3; plural=({RUSSIAN});\\n"\n\n'
COINS = 'msgid "{settings.n} coin"\nmsgid_plural "{settings.n} coins"\n'
COINS += 'msgstr[0] "{settings.n} монета"\nmsgstr[1] "{settings.n} монеты"\nmsgstr[2] "монет: {settings.n}"\n\n'
REST = 'msgid "Cave"\nmsgstr "Пещера"\n\nmsgid "Hi, {name}"\nmsgstr "{name}, привет"\n'


@pytest.fixture
def game(write):
    write(
        "cinder.toml",
        'kind = "project"\ncode = "logic"\nui = "ui.toml"\nlocales = "text é"\nlanguage = "settings.language"\nsettings = { language = "en", n = 1, secret = 7 }',
    )
    write(
        "logic.py",
        'import cinder\nclass Level(cinder.Resource):\n    name = cinder.fields.Message()\ndef greet(ctx):\n    return ctx.translate("Hi, {name}", name="{settings.secret}")',
    )
    write("main.toml", 'kind = "scene"\nresources.Level.name = "Cave"')
    write(
        "ui.toml",
        'kind = "ui"\n[elements]\nwhere = { type = "text", text = "{Level.name}" }\ncoins = { type = "text", text = "{settings.n} coin", plural = "{settings.n} coins", count = "settings.n" }',
    )
    return lambda text=COINS + REST: write("text é/ru.po", HEAD + text)


@pytest.mark.parametrize(
    "rule", [RUSSIAN, "0", "n > 1", "n==0 ? 0 : n==1 ? 1 : n%100>=3 && n%100<=10 ? 3 : !(n/10 - 2)"]
)
def test_plural_rules_agree_with_gettext(rule):
    assert [*map(plural_rule(rule), range(230))] == [*map(gettext.c2py(rule), range(230))]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_ui_fields_and_python_follow_the_language(game, start, saved):
    game()
    Path("text é/ru.po").write_bytes(saved(HEAD + COINS + REST))
    app, seen = start("main.toml", render=False), []
    for language, count in (("en", 1), ("en", 0), ("ru", 21), ("ru-RU", 3), ("ru", 11), ("fr", 2)):
        app.settings.update(language=language, n=count), seen.append(app.ui.text("coins"))
    assert seen == ["1 coin", "0 coins", "21 монета", "3 монеты", "монет: 11", "2 coins"] and not diagnostics()
    app.settings["language"] = "ru"
    assert (app.ui.text("where"), __import__("logic").greet(app)) == ("Пещера", "{settings.secret}, привет")


def test_text_in_the_world_is_translated(game, flat, hdr):
    game()
    app = flat(project="cinder.toml")
    sign = app.world.spawn(Transform(), Text(text="Пещера", size=2))
    expected, sign[Text].text = hdr(app), "Cave"
    assert (hdr(app) != expected).any()
    app.settings["language"] = "ru"
    assert (hdr(app) == expected).all()


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("{name}, привет", "{settings.secret}", "E601", 16),
        ("{name}, привет", "{name", "E601", 16),
        ("{name}, привет", "{name:.1f}", "E601", 16),
        ("{settings.n} монеты", "{settings.n + 1}", "E601", 9),
        ("{name}, привет", "привет", "W602", 16),
        ('msgid "Cave"', 'msgctxt "place"\nmsgid "Cave"', "W602", 12),
        ('msgstr "Пещера"', "Пещера", "E002", 13),
    ],
)
def test_fault_in_a_translation_is_located(game, old, new, code, line):
    game((COINS + REST).replace(old, new))
    fault = next(each for each in diagnostics() if each.location.path.suffix == ".po")
    assert (fault.code.value[0], fault.location.line) == (code, line)


def test_missing_message_is_reported_where_it_is_written(game):
    game(COINS + REST.replace("Пещера", ""))
    assert (only_fault().location.path.name, only_fault().location.line) == ("main.toml", 2)


def test_command_updates_files_and_loses_no_translation(game, write, cli):
    game()
    assert cli("locales", "--check").status == 1 and cli("locales", "--add", "pt_BR").status == 0
    assert (
        cli("locales", "--check").status == 0
        and 'msgid_plural "{settings.n} coins"' in Path("text é/pt_BR.po").read_text()
    )
    for name in ("Swamp", "Tundra", "Cave"):
        write("main.toml", f'kind = "scene"\nresources.Level.name = "{name}"'), cli("locales")
        assert (
            "Пещера" in Path("text é/ru.po").read_text()
            and f'\nmsgid "{name}"' in Path("text é/messages.pot").read_text()
        )
    Path("text é/pt_BR.po").unlink()
    assert not diagnostics() and "ru.po" in cli("pack", "--list").out
    assert "not a language's code" in cli("locales", "--add", "../x").err


def test_text_with_no_closing_quote_and_plural_with_no_header_are_refused(game, write):
    game(COINS + REST.replace('Пещера"', "Пещера"))
    assert any("between two quotes" in str(each) for each in diagnostics())
    write("text é/ru.po", COINS)
    assert any("Plural-Forms" in str(each) for each in diagnostics())
