"""The robot arm's environment, training and data set."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cinder


@pytest.fixture(autouse=True)
def copy(cli, tmp_path, monkeypatch):
    assert cli("new", tmp_path / "my arm", "--template", "reach").status == 0
    monkeypatch.chdir(tmp_path / "my arm")


def test_copies_share_a_world_and_see_the_tip_where_the_links_put_it():
    env = cinder.make_env("lab/environment.toml", copies=2)
    before, _ = env.reset(seed=[3, 3])
    for _ in range(10):  # one second, in which the first copy turns a quarter
        seen, *_ = env.step({"turret": [[90], [0]], "shoulder": [[0], [0]], "elbow": [[0], [0]]})
    assert env.why_apart == ""
    env.close()
    moved = before["offset"] - seen["offset"]
    assert moved.ravel().tolist() == pytest.approx([0.8, 0, -0.8, 0, 0, 0], abs=0.03)


@pytest.mark.slow
def test_training_learns_a_policy_that_wins_the_game(cli):
    Path("policy.toml").unlink()
    out = subprocess.run([sys.executable, "train.py"], capture_output=True, text=True, check=True).stdout
    reached = {name: int(share) for name, share in re.findall(r"(\w+): ends .* reaches (\d+)%", out)}
    assert reached["random"] <= 5 and reached["learned"] >= 90, out
    result = cli("playtest", "playtests/policy.toml")
    assert result.status == 0, result.out + result.err


@pytest.mark.slow
def test_data_set_labels_every_category(cli):
    result = cli("dataset", "lab/dataset.toml", "--out", "samples", "--samples", "2")
    assert result.status == 0, result.err
    coco = json.loads(Path("samples/annotations.json").read_text("utf-8"))
    assert {each["category_id"] for each in coco["annotations"]} == {1, 2, 3, 4}
