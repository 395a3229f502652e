"""`extends` with a list."""

import pytest
from hypothesis import given, strategies as st

import cinder
from cinder.manifest.bases import with_bases
from cinder.manifest.document import Document
from tests.support import faults


def scene(write, name, extends="[]", text=""):
    write(f"{name}.toml", f'kind = "scene"\nextends = {extends}\n{text}')


def test_a_later_base_wins_and_a_shared_one_counts_once(write, start):
    scene(write, "base", text="entities.a.Transform = { position = [1, 1, 1], scale = 1 }")
    scene(write, "left", '"base.toml"', "entities.a.Transform = { position = [2, 2, 2], scale = 2 }")
    scene(write, "right", '"base.toml"', "entities.a.Transform.scale = 3")
    scene(write, "top", '["left.toml", "right.toml"]')
    placed = start("top.toml", render=False).world.entity("a")[cinder.Transform]
    assert (placed.position[0], placed.scale[0]) == (2, 3)


def test_an_entity_of_one_base_is_no_stray_override_of_another(write):
    scene(write, "left", text="entities.lantern.Transform = {}")
    scene(write, "right", text="entities.Lantern.Transform = {}")
    scene(write, "top", '["left.toml", "right.toml"]')
    assert faults() == []


@pytest.mark.parametrize(("second", "fault"), [('"none.toml"', "4 E201"), ('"top.toml"', "4 E203"), ("3", "4 E103")])
def test_a_fault_is_at_its_item(write, second, fault):
    scene(write, "left"), scene(write, "top", f'[\n"left.toml",\n{second}]')
    assert faults("top.toml") == [f"top.toml:{fault}"]


def test_a_bases_faulty_extends_is_reported(write):
    scene(write, "left", "3"), scene(write, "top", '"left.toml"')
    assert faults("top.toml") == ["left.toml:2 E103"]


@pytest.mark.parametrize("bases", ['["cinder:schedule", "more.toml"]', '["more.toml", "cinder:schedule"]'])
def test_a_schedule_keeps_the_plugins_systems_wherever_the_engines_stands(write, start, bases):
    write("cinder.toml", 'kind = "project"\nschedule = "s.toml"')
    write("s.toml", f'kind = "schedule"\nextends = {bases}')
    write("more.toml", 'kind = "schedule"\nsystems.tally = { run = "logic:tally", stage = "update" }')
    write("logic.py", "def tally(ctx): ctx.state = 'tallied'")
    scene(write, "level", text='entities.a = { Transform = {}, RigidBody = {}, Collider.shape = "sphere" }')
    app = start("level.toml", render=False)
    app.run(3)
    assert app.state == "tallied" and app.world.entity("a")[cinder.Transform].position[1] < 0


@given(st.lists(st.lists(st.integers(0, 20), max_size=3), min_size=1, max_size=8))
def test_each_file_comes_once_and_after_its_bases(lists):
    files = []
    for number, picks in enumerate(lists):
        files.append(Document(number, [files[pick % number] for pick in picks if number]))
    order = with_bases(files[-1], lambda chain: chain[-1].data)
    assert len(set(order)) == len(order) and order[-1] is files[-1]
    assert all(order.index(base) < order.index(file) for file in order for base in file.data)
