"""Playtests that work a UI by its names."""

import pytest

MENU = """
    menu = { type = "menu", when = "ui.page == 'main'", padding = 0, margin = 0 }
    locked = { type = "button", parent = "menu", enabled = false }
    leave = { type = "button", parent = "menu", set.ui.page = "none" }
"""


@pytest.fixture
def playtest(project, write, cli):
    def playtest(steps):
        project(MENU, 'values.page = "main"')
        return cli("playtest", write("test.toml", f'kind = "playtest"\nscene = "scene.toml"\nsteps = [{steps}]'))

    return playtest


def test_playtest_clicks_a_control_and_reads_the_ui(playtest):
    before, after = "menu == 'menu' and focus == 'leave'", "menu == '' and ui.page == 'none'"
    assert playtest(f'{{ expect = "{before}" }}, {{ click = "leave", expect = "{after}" }}').status == 0


def test_playtest_fails_on_a_control_that_cannot_be_clicked(playtest):
    result = playtest('{ click = "locked" }')
    assert result.status == 1 and "`locked` cannot be clicked" in result.out + result.err
