"""Working a UI through the input system, with no GPU."""

import time
from pathlib import Path

import pytest

import cinder
from cinder import UiEvent
from tests.plugins.ui.using import click, point, press

HEAD = 'theme.font_size = 6\nvalues = { page = "main", saves = [] }\nstyles.small = { padding = 1, gap = 1 }'
PAUSE = """
    pause = { type = "menu", style = "small", when = "state == 'playing' and ui.page == 'main'", back.state = "over" }
    resume = { type = "button", parent = "pause", style = "small", text = "Resume", set.state = "over" }
    load = { type = "button", parent = "pause", style = "small", text = "Load", enabled = "settings.subtitles" }
    more = { type = "button", parent = "pause", style = "small", text = "More", set.ui.page = "more" }
    row = { type = "group", parent = "pause", layout = "row" }
    yes = { type = "button", parent = "row", style = "small", text = "Yes", action = "agree", width = 40 }
    no = { type = "button", parent = "row", style = "small", text = "No", width = 40 }
    second = { type = "menu", when = "ui.page == 'more'", back.ui.page = "main" }
    only = { type = "button", parent = "second" }
"""


@pytest.fixture
def paused(play):
    return play(PAUSE, HEAD)


@pytest.fixture
def menu_with(play):
    def menu_with(*controls, **options):
        rows = [f'{name} = {{ parent = "menu", style = "small", {keys} }}' for name, keys in controls]
        menu = 'menu = { type = "menu", style = "small", width = 180, margin = 0 }'
        return play("\n".join([menu, *rows]), HEAD, **options)

    return menu_with


@pytest.mark.parametrize(("down", "up"), [("key.down", "key.up"), ("pad.dpad_down", "pad.dpad_up")])
def test_focus_passes_over_disabled_controls_and_wraps(paused, down, up):
    seen = [paused.ui.focus]
    for control in (down, down, "key.right", "key.right", down, up):
        press(paused, control)
        seen.append(paused.ui.focus)
    assert seen == ["resume", "more", "yes", "no", "yes", "resume", "yes"]


def test_held_stick_moves_once_and_then_repeats(paused):
    paused.input.inject("pad.left_stick", (0.1, -0.9))
    paused.run(24)  # the first repeat is 0.4 s after the press
    assert paused.ui.focus == "more"
    paused.run(1)
    assert paused.ui.focus == "yes"


def test_button_sets_its_values_and_tells_the_game(paused):
    assert press(paused, "pad.a") == [UiEvent("press", "resume", "resume")]
    assert (paused.state, paused.ui.menu, paused.ui.focus) == ("over", None, None)


def test_game_sees_only_the_presses_that_no_menu_takes(paused):
    paused.input.inject("key.space")
    paused.run(3)
    assert paused.ui.menu is None and not paused.input.pressed("jump")
    press(paused, "key.enter")
    paused.input.inject("key.space", 0)
    paused.input.inject("key.space")
    paused.run(1)
    assert paused.input.just_pressed("jump")


def test_mouse_movement_in_a_menu_does_not_turn_the_camera(paused):
    paused.input.inject("mouse.delta", (5, 0))
    paused.run(1)
    assert paused.input.value("look") == (0, 0)


def test_key_that_opens_a_menu_does_not_close_it(paused):
    paused.state = "over"
    paused.input.inject("key.escape")
    paused.run(1)
    assert paused.input.just_pressed("pause")
    paused.state = "playing"
    paused.run(40)
    assert paused.ui.menu == "pause"


def test_escape_reaches_the_game_from_a_menu_with_no_back(menu_with):
    app = menu_with(("only", 'type = "button"'))
    app.input.inject("key.escape")
    app.run(1)
    assert app.input.just_pressed("pause")


def test_going_back_returns_the_focus_to_where_it_was(paused):
    press(paused, "key.down", "key.enter")
    assert (paused.ui.menu, paused.ui.focus) == ("second", "only")
    assert press(paused, "pad.b") == [UiEvent("back", "second", "second")]
    assert (paused.ui.menu, paused.ui.focus) == ("pause", "more")


def test_controls_table_replaces_the_usual_buttons(play):
    app = play(PAUSE, HEAD + '\ncontrols.accept = "key.e"')
    assert press(app, "key.enter") == [] and len(press(app, "key.e")) == 1


def test_mouse_focuses_and_clicks(paused):
    point(paused, "no")
    assert paused.ui.focus == "no" and paused.events.read(UiEvent) == [UiEvent("focus", "no", "no")]
    assert click(paused, "load") == []
    assert click(paused, "yes") == [UiEvent("press", "yes", "agree")]


def test_click_that_ends_elsewhere_presses_nothing(paused):
    point(paused, "yes")
    paused.input.inject("mouse.left")
    point(paused, "no")
    paused.input.inject("mouse.left", 0)
    paused.run(1)
    assert "press" not in {event.kind for event in paused.events.read(UiEvent)}


def test_button_outside_a_menu_takes_clicks_but_no_keys(play):
    app = play('map = { type = "button", text = "Map" }', HEAD)
    assert press(app, "key.enter") == [] and click(app, (199, 99)) == []
    assert click(app, "map") == [UiEvent("press", "map", "map")]


def test_slider_steps_and_stops_at_its_end(menu_with):
    app = menu_with(("volume", 'type = "slider", bind = "settings.volume", step = 0.1'))
    press(app, "key.left", "key.left")
    assert app.settings["volume"] == 0.3 and app.ui.text("volume") == "30%"
    assert len(press(app, *["key.left"] * 5)) == 3 and app.settings["volume"] == 0


def test_slider_follows_a_drag_past_its_ends(menu_with):
    app = menu_with(("points", 'type = "slider", bind = "Score.points", max = 10, caption = ""'))
    point(app, "points")
    app.input.inject("mouse.left")
    app.run(1)
    assert app.ui.text("points") == "" and score(app).points == 5
    point(app, (500, 0))
    assert score(app).points == 10


def score(app):
    return app.world.resource(app.world.registry.get("Score"))


def test_toggle_and_choices_write_what_they_are_bound_to(menu_with):
    app = menu_with(
        ("subtitles", 'type = "toggle", bind = "settings.subtitles"'),
        ("lives", 'type = "choice", bind = "settings.lives", options = [1, 3, 9], labels = ["One", "Three", "Nine"]'),
        ("mode", 'type = "choice", bind = "Score.mode"'),
    )
    events = press(app, "key.enter", "key.down", "key.right", "key.right", "key.down", "key.left")
    assert [event.name for event in events] == ["subtitles", "lives", "lives", "mode"]
    assert (app.settings["subtitles"], app.settings["lives"], app.ui.text("lives")) == (True, 1, "One")
    assert score(app).mode == "hard"


def test_choice_finds_its_option_in_a_field_of_single_precision(menu_with):
    app = menu_with(("life", 'type = "choice", bind = "hero.Health.current", options = [0.1, 0.2, 0.3]'))
    press(app, "key.right", "key.right")
    assert app.ui.text("life") == "0.2"


def test_set_works_out_every_value_before_writing_any(menu_with):
    app = menu_with(
        (
            "swap",
            'type = "button", set = { Score.points = "hero.Health.current", hero.Health.current = "Score.points" }',
        ),
        ("shown", 'type = "text", text = "{Score.points} {hero.Health.current}"'),
    )
    press(app, "key.enter")
    assert app.ui.text("shown") == "25 7"


def test_refused_value_is_a_warning(menu_with, capsys):
    app = menu_with(("spend", 'type = "button", set.Score.points = "Score.points - 8"'))
    press(app, "key.enter")
    assert score(app).points == 7 and "`spend` could not set its value" in capsys.readouterr().err


def test_list_scrolls_to_keep_the_focused_item_in_view(menu_with):
    app = menu_with(("saves", 'type = "list", items = "ui.saves", height = 60'))
    app.ui.values["saves"] = [f"Save {number}" for number in range(30)]
    assert press(app, "key.up", "key.enter") == [UiEvent("press", "saves", "saves", 29)]
    assert abs(app.ui.center("saves", 29)[1] - app.ui.center("saves")[1]) < 30
    assert click(app, app.ui.center("saves", 20)) == []  # scrolled out of view


def test_wheel_scrolls_a_list_no_further_than_its_ends(menu_with):
    app = menu_with(("saves", 'type = "list", items = "ui.saves", height = 60'))
    app.ui.values["saves"] = list("abcdefgh")
    point(app, "saves")
    places = [app.ui.center("saves", 0)[1]]
    for notches in (-1, 9):
        app.input.inject("mouse.wheel", notches)
        app.run(1)
        places.append(app.ui.center("saves", 0)[1])
    assert places[1] < places[0] == places[2]


def test_binding_listens_rebinds_and_saves(menu_with, tmp_path):
    keys = 'type = "binding", rebind = "move", part = "up"'
    app = menu_with(("forward", keys), ("other", 'type = "button"'), bindings="mine.toml")
    assert press(app, "key.enter", "key.escape") == [] and app.ui.text("forward") == "W"
    assert press(app, "key.enter", "key.down") == [UiEvent("change", "forward", "forward")]
    assert (app.ui.text("forward"), app.ui.focus) == ("Down", "forward")
    assert "dpad(key.down, key.a, key.s, key.d)" in (tmp_path / "mine.toml").read_text()


def test_binding_hears_only_the_player_who_chose_it_and_the_others_leave_the_menu_alone(menu_with):
    app = menu_with(("jump", 'type = "binding", rebind = "jump", index = 1'), ("other", 'type = "button"'))
    for player, control in [(1, "pad.a"), (0, "pad.dpad_down"), (0, "pad.a"), (1, "pad.y")]:
        app.input.player(player).inject(control), app.input.player(player).inject(control, 0)
        app.run_frame()
    assert (app.input.bindings("jump"), app.ui.focus) == (["key.space", "pad.y"], "jump")


def test_pad_can_leave_a_binding_that_waits_for_a_key(menu_with):
    app = menu_with(("jump", 'type = "binding", rebind = "jump"'), ("other", 'type = "button"'))
    assert press(app, "pad.a", "pad.x", "pad.b", "pad.dpad_down") == []
    assert (app.input.bindings("jump"), app.ui.focus) == (["key.space", "pad.a"], "other")


def test_replay_clicks_the_same_button_in_a_frame_of_another_size(play, start):
    with play(PAUSE, HEAD, record="run.replay", width=800, height=400) as app:
        click(app, "more")
    again = start("scene.toml", render=False, replay="run.replay", width=100, height=100)
    again.run()
    assert again.ui.menu == "second"


def test_edited_manifest_is_used_without_a_restart(play, write):
    app = play('note = { type = "text", text = "{ui.page}" }', HEAD, overrides={"subsystems.assets.hot_reload": True})
    app.ui.values["page"] = "kept"
    write("ui.toml", f'kind = "ui"\n{HEAD}\nelements.note = {{ type = "text", text = "now {{ui.page}}" }}')
    deadline = time.monotonic() + 10
    while app.ui.text("note") == "kept" and time.monotonic() < deadline:
        app.run_frame()
    assert app.ui.text("note") == "now kept"


def test_misuse_from_python_names_the_cause(paused):
    with pytest.raises(cinder.UiError, match="did you mean `resume`"):
        paused.ui.visible("resme")
    with pytest.raises(cinder.UiError, match="cannot take the focus"):
        paused.ui.focus = "load"
    with pytest.raises(cinder.UiError, match="not shown"):
        paused.ui.center("only")
    with pytest.raises(cinder.SettingError, match="must be a string"):
        paused.ui.values["page"] = 3
    with pytest.raises(cinder.SettingError, match="did you mean `saves`"):
        paused.ui.values["save"] = []


def test_stored_recording_of_a_click_still_replays(project, start):
    """The file was made in a frame of 800 by 400, with a click on `more`. It is never made again."""
    project(PAUSE, HEAD)
    app = start("scene.toml", render=False, replay=Path(__file__).parent / "fixtures" / "click1.replay")
    app.run()
    assert app.ui.menu == "second"


def test_snapshot_holds_the_page_and_the_focus(paused, start):
    press(paused, "key.down")
    snapshot = paused.snapshot()
    for app in (paused, start("scene.toml", render=False, width=200, height=100)):
        click(app, "more")
        assert (app.ui.menu, app.ui.values["page"]) == ("second", "more")
        app.restore(snapshot)
        assert (app.ui.menu, app.ui.focus, app.ui.values["page"]) == ("pause", "more", "main")
        press(app, "key.down")
        assert app.ui.focus == "yes"
