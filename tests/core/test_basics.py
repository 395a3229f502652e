import os
import sys
import weakref

import numpy as np
import pytest
from hypothesis import given, strategies as st

from cinder import FileError, ManualClock, StaleHandleError
from cinder.core import math3d
from cinder.core.clock import Stepper, TickRate
from cinder.core.collector import starting_an_app
from cinder.core.errors import CycleError
from cinder.core.files import read_text, write_atomic
from cinder.core.handles import Pool
from cinder.core.ordering import anchored_order, topological_order
from cinder.core.ring import Ring

angles = st.tuples(*[st.floats(-180, 180)] * 3)


def about(axis, degrees):
    matrix, (i, j), turn = np.eye(3), ((axis + 1) % 3, (axis + 2) % 3), np.radians(degrees)
    matrix[[i, j, j, i], [i, j, i, j]] = np.cos(turn), np.cos(turn), np.sin(turn), -np.sin(turn)
    return matrix


@given(angles)
def test_euler_angles_are_yaw_then_pitch_then_roll(degrees):
    expected = about(1, degrees[1]) @ about(0, degrees[0]) @ about(2, degrees[2])
    assert np.allclose(math3d.quat_to_matrix(math3d.quat_from_euler(degrees)), expected)


@given(angles, st.tuples(*[st.sampled_from([-3, -1, 0.5, 2])] * 3))
def test_decomposing_a_matrix_gives_parts_that_compose_to_it(degrees, scale):
    matrix = math3d.compose((1, 2, 3), math3d.quat_from_euler(degrees), scale)
    assert np.allclose(math3d.compose(*math3d.decompose(matrix)), matrix)


def test_hex_colours_are_decoded_from_srgb():
    assert math3d.color_from_text("#ff8000") == pytest.approx([1, 0.2158605, 0, 1])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_order_satisfies_every_need_or_names_a_real_cycle(edges):
    needs = {str(node): [str(b) for a, b in edges if a == node] for node in range(10)}
    try:
        order = topological_order(needs)
    except CycleError as cycle:
        assert cycle.path[0] == cycle.path[-1]
        assert all(cycle.path[i + 1] in needs[cycle.path[i]] for i in range(len(cycle.path) - 1))
    else:
        assert all(order.index(str(b)) < order.index(str(a)) for a, b in edges)


def test_names_that_share_an_anchor_keep_their_order():
    anchors = {"x": ("after", "a"), "y": ("after", "a"), "z": ("before", "x")}
    assert "".join(anchored_order("abxyz", anchors)) == "azxyb"


def test_reused_slot_does_not_revive_an_old_handle():
    pool = Pool("thing")
    pool.remove(old := pool.add("a"))
    assert pool.add("b").index == old.index
    with pytest.raises(StaleHandleError):
        pool[old]


def test_ring_keeps_the_newest():
    ring = Ring(2)
    for item in "abc":
        ring.append(item)
    assert list(ring) == ["b", "c"]


@pytest.mark.parametrize("rate", [20, 59, 60, 144, 240])
def test_a_second_is_sixty_ticks_at_any_frame_rate(rate):
    stepper, ticks = Stepper(clock := ManualClock(), TickRate()), 0
    for _ in range(rate):
        clock.advance(1 / rate)
        ticks += stepper.advance()[1]
    assert ticks == 60


def test_a_jump_of_an_hour_is_capped_and_dropped():
    stepper = Stepper(clock := ManualClock(), TickRate())
    clock.advance(3600)
    assert stepper.advance()[1] == 8
    clock.advance(1 / 60)
    assert stepper.advance()[1] == 1


def test_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    write_atomic(tmp_path / "a", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(FileError, match="No space"):
        write_atomic(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_text_that_is_not_utf8_names_its_line(write):
    with pytest.raises(FileError, match=r"not UTF-8.*line 2"):
        read_text(write("a.txt", "a\né".encode("latin-1")))


def test_closed_apps_do_not_pile_up():
    class Heavy:
        def __init__(self, blocks):
            self.cycle, self.ballast = self, [object() for _ in range(blocks)]

    alive, blocks = weakref.WeakSet(), sys.getallocatedblocks() // 6
    for _ in range(12):
        with starting_an_app():
            alive.add(Heavy(blocks))
    assert len(alive) <= 6
