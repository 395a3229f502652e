"""Follows docs/tutorial.md as a reader would."""

import re
import shlex
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support import ROOT

_FENCE = re.compile(r"^(?:(Add to|Create) `([^`\n]+)`:\n\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_tutorial_leads_to_a_game_whose_playtest_passes_and_can_fail(write, cli, monkeypatch):
    for verb, name, language, text in _FENCE.findall((ROOT / "docs" / "tutorial.md").read_text()):
        assert verb or language == "sh"
        if verb:
            Path(name).write_text((Path(name).read_text() + "\n" if verb == "Add to" else "") + text)
        for program, *arguments in () if verb else map(shlex.split, text.splitlines()):
            if program == "cd":
                monkeypatch.chdir(*arguments)
            else:
                result = cli(*arguments, *["--no-render"] * (arguments[0] == "play"))
                assert result.status == 0, result.out + result.err
    assert cli("validate", "--strict").status == 0
    red, green, _ = np.asarray(Image.open("playtest-results/chase.playtest/caught.png")).mean(axis=(0, 1))
    assert red > 1.4 * green

    Path("main.toml").write_text(Path("main.toml").read_text().replace("Hunter.speed = 1.5", "Hunter.speed = 9"))
    result = cli("playtest")
    assert result.status == 1 and "chase.playtest.toml:6:" in result.out and "state = 'caught'" in result.out
