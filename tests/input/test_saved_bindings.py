"""The user's file of bindings, through updates of the game, other runs and failures."""

import re
import tomllib
from pathlib import Path

import pytest

from tests.input.driving import step

FIRST = '[contexts.play]\njump = ["key.space", "pad.a"]\nuse = ["key.e", "pad.x"]\n'
MINE = 'kind = "input"\nformat = 1\n\n[contexts.play]\njump = ["key.f", "pad.a"]\n'


@pytest.fixture
def game(bind):
    return lambda lines: bind(lines, bindings="mine.toml")


def set_off(app, *controls):
    """The actions that pressing these and holding them for a while sets off."""
    found = set()
    for changes in [controls, *[()] * 9, [f"-{control}" for control in controls]]:
        step(app, *changes)
        found |= set(filter(app.input.pressed, app.input.input_map.widths))
    return found


def rebound(app, action, bindings, **options):
    app.input.rebind(action, bindings, **options), app.input.save_bindings()
    return app


@pytest.mark.parametrize(
    "update",
    [
        FIRST.replace("key.e", "key.f"),
        FIRST + 'flash = "key.f | hold(0.1)"',
        FIRST + 'flash = "key.f | tap"',
        FIRST + 'lean = "axis(key.f, key.g)"',
        FIRST + '[contexts.vehicle]\nhorn = "key.f"',
        "priority.hud = 1\n" + FIRST + '[contexts.hud]\nmap = "key.f"',
        FIRST.replace("play", "on_foot"),
        FIRST.replace("play", "on_foot").replace("key.e", "key.f"),
        FIRST.replace("use", "[contexts.tools]\nuse").replace("play", "walk").replace("tools", "play"),
    ],
)
def test_players_key_does_what_they_chose_and_only_that_after_an_update(game, write, update):
    write("mine.toml", MINE)
    app = game(update)
    assert [set_off(app, control) for control in ("key.f", "key.space", "pad.x")] == [{"jump"}, set(), {"use"}]


def test_action_that_lost_a_key_keeps_the_rest_and_can_be_bound_again(game, write):
    write("mine.toml", MINE)
    app = game(update := FIRST.replace("key.e", "key.f") + 'move = "dpad(key.t, key.f, key.g, key.h)"')
    assert (app.input.bindings("use"), set_off(app, "key.t")) == (["key.none", "pad.x"], {"move"})
    app.input.listen("use")
    step(app, "key.u").save_bindings()
    assert game(update).input.bindings("use") == ["key.u", "pad.x"]
    app.input.rebind("jump", "key.j")
    assert set_off(app, "key.f") == {"move"}


MODAL = 'inactive = "menu"\npriority.menu = 1'
MENUS = ["", 'inactive = "menu"', "priority.menu = 1", "priority.menu = -1", MODAL]


def with_menu(lines, actions='find = "key.f"'):
    return f"{lines}\n{FIRST}[contexts.menu]\n{actions}"


def in_menu(app, *controls, name="menu"):
    app.input.enable(name)
    return set_off(app, *controls)


@pytest.mark.parametrize("lines", MENUS)
def test_players_key_wins_over_another_context_that_an_update_gave_it_to(game, lines):
    rebound(game(with_menu(lines, 'find = "key.g"')), "jump", ["key.f", "pad.a"])
    app = game(with_menu(lines))
    assert in_menu(app, "key.f") == {"jump"}
    rebound(app, "jump", ["key.f", "pad.b"])
    app = game(with_menu(lines))
    assert in_menu(app, "key.f") == {"jump"}
    app.input.disable("play")
    assert set_off(app, "key.f") == {"find"}


@pytest.mark.parametrize("lines", ['inactive = "menu"', "priority.menu = 1", MODAL])
@pytest.mark.parametrize(("context", "action"), [("menu", "find"), ("pause", "find"), ("menu", "search")])
def test_menu_keeps_a_key_that_it_had_when_the_player_chose(game, lines, context, action):
    assert "find" in in_menu(rebound(game(with_menu(lines)), "jump", "key.f"), "key.f")
    update = with_menu(lines).replace("menu", context).replace("find", action)
    assert action in in_menu(game(update), "key.f", name=context)


def test_menu_that_shares_a_key_still_follows_the_games_defaults_and_gains_no_other(game):
    rebound(game(with_menu(MODAL)), "jump", ["key.f", "key.g"])
    app = game(with_menu(MODAL, 'find = ["key.f", "key.h", "key.g"]\nfold = "key.f | tap"'))
    assert [in_menu(app, key) for key in ("key.f", "key.g", "key.h")] == [{"find"}, {"jump"}, {"find"}]


@pytest.mark.parametrize("lines", MENUS)
def test_choice_of_unknown_age_wins_over_all_but_a_menu(game, write, lines):
    write("mine.toml", MINE)
    assert in_menu(game(with_menu(lines)), "key.f") == {"find" if lines == MODAL else "jump"}


def test_players_chord_and_a_later_key_of_higher_priority_both_work(game):
    rebound(game(FIRST), "jump", "key.ctrl + key.f")
    app = game(with_menu(MODAL))
    assert (in_menu(app, "key.ctrl", "key.f"), in_menu(app, "key.f")) == ({"jump"}, {"find"})


@pytest.mark.parametrize(("then", "winner"), [('find = "key.f"', "find"), ('find = "key.g"', "jump")])
def test_replay_settles_a_shared_key_as_its_recording_did(bind, game, then, winner):
    rebound(game(with_menu("priority.menu = 1", then)), "jump", "key.f")
    lines = with_menu("priority.menu = 1")
    with bind(lines, bindings="mine.toml", record="run.replay") as app:
        assert step(app, "key.f").pressed(winner)
    assert step(bind(lines, replay="run.replay")).pressed(winner)


@pytest.mark.parametrize("text", ["shared = [", "shared = 1", 'shared.jump."key.f" = [1]', "format = 2"])
def test_faulty_file_of_shared_controls_warns_and_loses_no_binding(game, write, capsys, text):
    write("mine.toml", MINE), write("mine.shared.toml", text)
    app = game(FIRST)
    assert set_off(app, "key.f") == {"jump"} and "mine.shared.toml: ignoring" in capsys.readouterr().err
    rebound(app, "jump", "key.j")
    assert Path("mine.shared.toml.bak").read_text() == text


def test_frozen_format_1_shared_controls_load(game, write):
    write("mine.toml", MINE)
    write("mine.shared.toml", (Path(__file__).with_name("fixtures") / "shared_format1.toml").read_bytes())
    assert set_off(game(with_menu("priority.menu = 1")), "key.f") == {"find"}


def test_clash_that_the_player_made_stays_until_they_undo_it(game):
    rebound(game(FIRST), "jump", "key.e")
    app = game(FIRST)
    assert set_off(app, "key.e") == {"jump", "use"}
    rebound(app, "jump", "key.j")
    assert tomllib.loads(Path("mine.toml").read_text())["contexts"] == {"play": {"jump": ["key.j"]}}


def test_renamed_context_is_told_from_another_with_the_same_action(game):
    lines = 'contexts.play.back = "key.b"\ncontexts.menu.back = "key.b"'
    rebound(game(lines), "back", "key.n", context="play")
    controls = game(lines.replace("play", "world")).input
    assert [controls.bindings("back", context=name) for name in ("world", "menu")] == [["key.n"], ["key.b"]]


def test_binding_that_followed_a_renamed_context_can_be_reset(game, write):
    write("mine.toml", MINE)
    controls = game(update := FIRST.replace("play", "on_foot")).input
    controls.reset_bindings("jump"), controls.save_bindings()
    assert game(update).input.bindings("jump") == ["key.space", "pad.a"]


@pytest.mark.parametrize("jump", ["key.j", "key.e"])
@pytest.mark.parametrize("order", [1, -1])
def test_two_runs_each_keep_their_rebinding(game, write, order, jump):
    write("mine.toml", MINE)
    for app, action, key in [(game(FIRST), "jump", jump), (game(FIRST), "use", "key.u")][::order]:
        rebound(app, action, key)
    controls = game(FIRST).input
    assert (controls.bindings("jump"), controls.bindings("use")) == ([jump], ["key.u"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mine.toml", '# Zoë\'s\nkind = "input"\n\n[contexts.play]\n# Thumb\njump = "key.f" # why\nfly = "key.y"\n'),
        ("mine.toml", '# Top\r\ncontexts.play.jump = "key.f" # why\r\nkind = "input" # last\r\n'),
        ("mine.toml", 'contexts = { play = { jump = "key.f" } } # why\nkind = "input"\n'),
        ("mine.yaml", "# Top\nkind: input\ncontexts:\n  play:\n    fly: key.y # why\n    jump: key.f\n"),
    ],
)
def test_saving_keeps_comments_order_and_unknown_actions(bind, write, name, text):
    path, lines = write(name, text.encode()), FIRST + '[contexts.menu]\nback = "key.b"'
    rebound(rebound(bind(lines, bindings=name), "jump", "key.j"), "back", "key.n")
    saved = path.read_bytes().decode()
    kept = [line[line.index("#") :] if "jump" in line else line for line in text.splitlines(True) if "#" in line]
    assert sorted(kept, key=saved.index) == kept and ("fly" in saved) == ("fly" in text)
    controls = bind(lines, bindings=name).input
    assert (controls.bindings("jump"), controls.bindings("back")) == (["key.j"], ["key.n"])
    assert not path.with_name(f"{name}.bak").exists()


@pytest.mark.parametrize("then", [lambda app: app.run(1), lambda app: app.close()], ids=["later", "at exit"])
def test_write_that_fails_stops_nothing_and_is_tried_again(bind, write, monkeypatch, capsys, then):
    monkeypatch.setattr("cinder.manifest.user_file.RETRY_SECONDS", 0)
    obstacle = write("user", "A file where the folder should be")
    app = rebound(bind(FIRST, bindings="user/mine.toml"), "jump", "key.j")
    app.run(3)
    assert capsys.readouterr().err.count("the bindings are not kept yet") == 1
    obstacle.unlink()
    then(app)
    assert bind(FIRST, bindings="user/mine.toml").input.bindings("jump") == ["key.j"]


@pytest.mark.parametrize("keys", [[], ["key.k"], ["key.k", "pad.b"], ["key.j", "pad.b", "key.l"]])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.toml",
            'kind = "input"\n[contexts.play]\njump = [ # one\n "key.j", # two\n # three\n "pad.a" # four\n] # five\n',
        ),
        ("a.toml", 'kind = "input"\ncontexts.play.jump = ["key.j", # one\n "pad.a"] # two\n'),
        (
            "a.yaml",
            "kind: input\ncontexts:\n  play:\n    jump: # one\n    - key.j # two\n    - pad.a # three\n# four\n",
        ),
        ("a.toml", "# only this\n"),
        ("a.yaml", "# only this"),
    ],
)
def test_saving_keeps_the_bom_and_the_comments_of_a_list_or_an_empty_file(bind, write, capsys, name, text, keys):
    path = write(name, text.replace("\n", "\r\n").encode("utf-8-sig"))
    rebound(bind(FIRST, bindings=name), "jump", keys)
    assert bind(FIRST, bindings=name).input.bindings("jump") == keys
    saved = path.read_bytes().decode()
    assert saved.startswith("\ufeff") and sorted(re.findall(r"#[\w ]+", saved)) == sorted(re.findall("#.*", text))
    assert capsys.readouterr().err == "" and not Path(f"{name}.bak").exists()
