"""Programs and files that work today work in every later release."""

import pytest

from tests.hardening import pins
from tests.hardening.sampler import SAMPLER


def test_no_public_name_flag_key_or_frozen_file_has_gone_or_changed():
    assert len(pinned := pins.pinned()) > 1000
    assert pins.broken(pinned, pins.current()) == []


@pytest.mark.parametrize(
    ("name", "was", "wider", "narrower"),
    [
        ("f() takes", "a b", "a b c", "b a"),
        ("f() needs", "a", "", "a b"),
        ("cinder play offers", "--a --b=", "--c --b= --a", "--a --b"),
        ("key least", "0", "-inf", "1"),
        ("key most", "8", "16", "4"),
        ("Camera.fov", "a number; 60.0", "a number; 60.0", "a number; 50.0"),
    ],
)
def test_a_pin_may_widen_and_updating_never_narrows_it(name, was, wider, narrower):
    pin = {name: was}
    assert not pins.broken(pin, {name: wider}) and pins.updated(pin, {name: wider}) == {name: wider}
    for now in ({name: narrower}, {}):
        assert pins.broken(pin, now) and pins.updated(pin, now) == pin


def test_pin_goes_once_the_changelog_names_what_it_lost_but_a_frozen_file_never_does():
    was = {"App offers": "run halt", "App.halt() takes": "", "tests/a/fixtures/halt": "1"}
    now = {"App offers": "run"}
    assert pins.updated(was, now, {"run"}) == was
    assert pins.updated(was, now, {"halt"}) == now | {"tests/a/fixtures/halt": "1"}


def test_everything_that_the_manual_shows_is_pinned_and_nothing_else():
    assert pins.pinned() == pins.current()


def test_frozen_manifests_of_every_kind_validate_and_play(sampler, cli):
    assert cli("validate", "--strict", SAMPLER).status == 0
    assert cli("playtest").status == 0
