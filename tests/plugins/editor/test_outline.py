import sys

import pytest

from cinder import Transform
from cinder.plugins.editor.outline import Outline
from tests.plugins.editor.editing import write_game


@pytest.fixture
def world(write, start):
    return start(write_game(write), render=False, audio=False).world


def listed(world, rows):
    return [
        " " * depth + (world.names.of(id) or "?") + f" x{count}" * bool(count) for id, depth, count in rows.tolist()
    ]


def test_rows_are_by_name_with_repeats_folded_until_one_is_revealed(world):
    outline = Outline(world)
    world.spawn_many(4, Transform())
    assert listed(world, outline.rows()) == [
        *("arm", "camera", "fence", "ground", "lamps[0] x2", "visitor", "watchman", "? x4")
    ]
    outline.reveal(world.entity("lamps[1]/moth").id)
    assert listed(world, outline.rows())[4:10] == [
        *("lamps[0] x2", " lamps[0]", " lamps[1]", "  lamps[1]/bulb", "   lamps[1]/moth", "visitor")
    ]


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("WATCH", ["watchman"]),
        ("posts[2", ["posts[2]"]),
        ("lamps[1]/bu", ["lamps[1]/bulb"]),
        ("falling", ["watchman"]),
        ("guard amp", ["lamps[0]", "lamps[1]"]),
        ("nothing", []),
    ],
)
def test_search_finds_names_and_components(world, query, names):
    assert listed(world, Outline(world).rows(query)) == names


def test_python_does_no_more_for_100000_entities_than_for_100(world):
    def calls(count):
        ids, outline, made = world.spawn_many(count, Transform()), Outline(world), []
        sys.setprofile(lambda *_: made.append(0))
        outline.reveal(int(ids[-1]))
        sizes = len(outline.rows()), len(outline.rows("transform"))
        sys.setprofile(None)
        assert min(sizes) > count
        return len(made)

    few = calls(100)
    assert calls(100_000) < few + 50
