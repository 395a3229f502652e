# ruff: noqa: E501
"""UI from data."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from cinder import Camera, Transform, UiEvent
from cinder.plugins.ui.composer import Composer, Marks
from cinder.plugins.ui.tree import Tree
from tests.drawing import png
from tests.plugins.ui.using import click, point, press
from tests.support import NO_RELOADING, lines_of, only_fault, run

MORE = """
class Item(Component):
    count = fields.Int(1)
    name = fields.String()
    owner = fields.Entity()

class Bag(Component):
    slots = fields.Array(fields.Row("kinds.toml"), 3, ["gem", "", "ore"])
    counts = fields.Array(fields.Int(), 2, [4, 7])

class Kind(__import__("cinder").Record):
    price = fields.Int()
"""
SLOTS = 'bag = { type = "group", layout = "grid", columns = 3, margin = 0, gap = 2, width = 94 }\n'


@pytest.fixture
def data(project, write, start, tmp_path):
    def data(elements, head="", starts=True, **options):
        project(elements, head)
        write("logic.py", (tmp_path / "logic.py").read_text() + MORE)
        write("kinds.toml", 'kind = "table"\nrow = "Kind"\nrows = { gem.price = 9, ore.price = 2 }')
        if starts:
            app = start("scene.toml", **{"render": False, "width": 200, "height": 100} | options)
            app.Item, app.Bag, app.Health = map(app.world.registry.get, ("Item", "Bag", "Health"))
            return app

    return data


def texts(app, name):
    return [app.ui.text(f"{name}[{number}]") for number in range(9) if app.ui.visible(f"{name}[{number}]")]


def pixels(app):
    return app.render()[..., :3].astype(int)


def test_query_repeats_by_id_in_a_grid_as_entities_come_and_go(data):
    app = data(
        SLOTS + 'slot = { type = "text", parent = "bag", each = "Item", height = 10, text = "{index}:{it.Item.count}" }'
    )
    items = [app.world.spawn(app.Item(count=10 + n), *[Transform()] * (n % 2)) for n in range(5)]
    assert texts(app, "slot") == ["0:10", "1:11", "2:12", "3:13", "4:14"]
    assert [app.ui.rect("slot", n) for n in (0, 2, 4)] == [(0, 0, 30, 10), (64, 0, 30, 10), (32, 12, 30, 10)]
    app.world.despawn(items[1]), app.world.remove(items[2], app.Item)
    items[4][app.Item].count = 7
    assert texts(app, "slot") == ["0:10", "1:13", "2:7"]


def test_tables_arrays_and_repeats_of_repeats(data):
    app = data("""
        shop = { type = "text", each = "kinds.toml", sort = "it.price", text = "{it} {it.price}" }
        bags = { type = "group", each = "Bag", layout = "row" }
        cell = { type = "button", parent = "bags", each = "it.Bag.slots", when = "it != ''", text = "{outer}:{it.price}", set.it = "", font_size = 8 }
        mine = { type = "text", each = "Item", when = "it.Item.owner == 'hero'", text = "{it.Item.owner.Health.current}" }
    """)
    (hero := app.world.entity("hero")).world.add(hero, app.Bag())
    app.world.spawn(app.Item()), app.world.spawn(app.Item(owner=hero))
    assert (texts(app, "shop"), texts(app, "cell[0]"), texts(app, "mine")) == (
        ["ore 2", "gem 9"],
        ["hero:9", "hero:2"],
        ["25"],
    )
    (event,) = click(app, "cell[0][2]")
    assert (event.index, event.item, hero[app.Bag].slots.tolist(), texts(app, "cell[0]")) == (
        2,
        "ore",
        ["gem", "", ""],
        ["hero:9"],
    )


GRID_MENU = """
m = { type = "menu", layout = "grid", columns = 3, padding = 0, font_size = 6 }
slot = { type = "button", parent = "m", each = "Item", padding = 4, text = "{it.Item.count}", drag = "a", drop = "a", tooltip = "Has {it.Item.count}", dropped = { it.Item.count = "dragged.Item.count", dragged.Item.count = "it.Item.count" } }
"""


def test_keys_cross_a_grid_and_keys_or_the_mouse_drag(data):
    app = data(GRID_MENU)
    ids = app.world.spawn_many(5, app.Item(count=range(5)))
    moves = [
        (press(app, f"key.{key}"), app.ui.focus)[1][5]
        for key in ["right", "right", "right", "down", "up", "left", "down"]
    ]
    assert "".join(moves) == "1224103" and app.ui.tooltip is None and run(app, 24).ui.tooltip == "Has 3"
    (event,) = press(app, "key.enter", "key.up", "key.enter")
    assert (event.kind, event.entity, event.dragged, texts(app, "slot")) == ("drop", ids[0], "slot[3]", [*"31204"])
    point(app, "slot[1]"), app.input.inject("mouse.left"), point(app, "slot[2]")
    snapshot = app.snapshot()
    for target, expected in (("slot[4]", "34201"), ((1, 1), "31204")):
        app.restore(snapshot), point(app, target), app.input.inject("mouse.left", 0)
        assert texts(run(app), "slot") == [*expected]


@pytest.mark.parametrize(("gone", "expected"), [(0, "321"), (1, "023")])
def test_what_is_dragged_stays_the_same_item_as_others_go(data, gone, expected):
    app = data(GRID_MENU)
    ids = app.world.spawn_many(4, app.Item(count=range(4)))
    point(run(app), "slot[1]"), app.input.inject("mouse.left"), point(app, "slot[2]")
    app.world.despawn(ids[gone])
    point(run(app), "slot[2]"), app.input.inject("mouse.left", 0)
    assert texts(run(app), "slot") == [*expected]


def test_field_takes_text_and_keeps_it_from_the_game(data):
    app = data('name = { type = "field", bind = "ui.name", limit = 5, margin = 0, width = 150 }', 'values.name = "A"')
    click(app, "name"), app.input.inject_text("nn\b{é}xyz"), app.input.inject("key.space")
    assert run(app).ui.values["name"] == app.ui.text("name") == "An{é}" and not app.input.pressed("jump")
    assert press(app, "key.enter")[-1].kind == "press" and not app.input.typing
    click(app, "name"), app.input.inject_text("\b\b"), press(app, "key.escape")
    assert app.ui.values["name"] == "An{é}" and not app.input.typing


@pytest.mark.parametrize(
    ("element", "reaches"),
    [
        ('type = "panel"', False),
        ('type = "button", enabled = false', False),
        ('type = "button"', False),
        ('type = "text", text = "a"', True),
        ('type = "panel", blocks = false', True),
    ],
)
@pytest.mark.parametrize("button", ["mouse.left", "mouse.right"])
def test_only_clicks_on_the_world_reach_the_game(data, element, reaches, button):
    app = data(f"a = {{ {element}, width = 50, height = 30 }}")
    for place, expected in (("a", reaches), ((190, 90), True)):
        point(app, place), app.input.inject(button)
        assert run(app).input.just_pressed(button) == expected
        app.input.inject(button, 0)


def test_long_text_and_list_are_whole(data):
    app = data(
        't = { type = "text", text = "{ui.t}", width = 100 }\nl = { type = "list", items = "ui.l", height = 50 }',
        'values = { t = "", l = [] }',
    )
    app.ui.values.update(t="a\n" * 2999 + "z", l=[str(n) for n in range(3000)])
    assert app.ui.rect("t")[3] == pytest.approx(3000 * 22 * 1.3) and app.ui.text("l[2999]") == "2999"


def test_chosen_image_is_crisp_and_a_skin_keeps_its_corners(data, write):
    art = np.zeros((4, 4, 3), np.uint8)
    art[::3, ::3], art[1:3, 1:3] = (255, 0, 0), (0, 0, 255)
    write("icons/low.png", png(art)), write("icons/high.png", png(art[..., ::-1]))
    app = data(
        """
        i = { type = "image", source = "icons/{settings.quality}.png", width = 64, filter = "nearest", margin = 0, offset = ["ui.x", 0] }
        s = { type = "panel", skin = "icons/low.png", slice = 1, filter = "nearest", width = 60, height = 30, anchor = "top_right", margin = 0 }
    """,
        "values.x = 8",
        render=True,
    )
    assert (pixels(app)[:64, 8:72] == art.repeat(16, 0).repeat(16, 1)).all()
    assert (pixels(app)[:30, 140:] == art.repeat([1, 14, 14, 1], 0).repeat([1, 29, 29, 1], 1)).all()
    app.settings["quality"] = "high"
    assert pixels(app)[0, 8].tolist() == [0, 0, 255]


def test_spans_colour_their_words_and_values_stay_text(data):
    app = data(
        't = { type = "text", margin = 0, width = 60, color = "red", shadow = "transparent", text = "HH{color:lime}HH HH{/color}H{ui.v}" }',
        'values.v = ""',
        render=True,
    )
    picture = pixels(app)
    first, second = picture[:28].max(axis=0), picture[29:57].max(axis=0)
    assert [
        "".join("rgb"[each.argmax()] for each in line if each.max() > 200).replace("r" * 2, "r")[::-1][0]
        for line in (first, second)
    ] == ["g", "r"]
    assert first[:28, 1].max() == second[:28, 0].max() == 0 < first[:28, 0].max()
    app.ui.values["v"] = "{color:blue}H"
    assert pixels(app)[..., 2].max() == 0 and app.ui.text("t").endswith("{color:blue}H")


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("HH {color:lime}שלום{/color} עולם HH", "rgr"),
        ("HH {color:lime}שלום{/color} עולם", "rg"),
        ("שלום {color:lime}HH{/color} HH", "gr"),
        ("{color:lime}שלום{/color} עולם", "rg"),
        ("H{color:lime}H שלום{/color} עולם", "rgrg"),
        ("f{color:lime}i", "rg"),
        ("{color:lime}\u200f{/color}HH", "r"),
    ],
)
def test_spans_colour_their_words_in_either_direction(data, text, seen):
    app = data(
        f't = {{ type = "text", margin = 0, color = "red", shadow = "transparent", text = "{text}" }}', render=True
    )
    columns = ["rgb"[each.argmax()] for each in pixels(app).max(axis=0) if each.max() > 200]
    assert "".join(color for color, _ in groupby(columns)) == seen


def test_pinned_bars_follow_their_entities_with_the_same_python(data):
    lines = []
    for count in (100, 1000):
        app = data(
            'life = { type = "bar", each = "Item", pin = "it", pin_offset = [0, 1, 0], value = 1, width = 20, height = 6, accent = "red" }',
            render=True,
            overrides=NO_RELOADING,
        )
        camera = app.world.spawn(Transform(position=(0, 0, 5)), Camera(fov=90))
        app.world.spawn_many(count, Transform(position=(2, 0, 0)), app.Item())
        assert app.ui.center("life[7]") == pytest.approx((120, 37)) and pixels(app)[37, 120].tolist() == [255, 0, 0]
        camera[Transform].position = (2, 0, 5)
        lines.append(lines_of(lambda app=app: app.ui._compose((200, 100))))
        assert pixels(app)[37, [100, 120], 0].tolist() == [255, 0]
        camera[Transform].position = (2, 0, -5)
        assert not app.ui.visible("life[7]") and not pixels(app).any()
    assert lines[1] <= lines[0]


def test_transition_fades_slides_and_glides_in_real_time(data):
    app = data(
        'b = { type = "bar", when = "ui.on", value = "ui.v", width = 100, height = 20, margin = 0, radius = 0, border_width = 0, accent = "white", transition = 1, slide = [0, 40] }',
        "values = { on = false, v = 1 }",
        render=True,
    )
    app.time_scale, app.ui.values["on"] = 0.1, (app.step(), True)[1]

    def lit(frames):
        app.step(frames)
        rows, columns = np.nonzero((picture := pixels(app)[..., 0]) > 20)
        return (rows.min(), columns.max() + 1, picture.max() == 255) if len(rows) else None

    assert app.ui.visible("b") and (lit(30), lit(31)) == ((20, 100, False), (0, 100, True))
    app.ui.values["v"] = 0.2
    assert (lit(30), lit(31)) == ((0, 60, True), (0, 20, True))
    app.ui.values["on"] = False
    assert not app.ui.visible("b") and (lit(30), lit(31)) == ((20, 20, False), None)


def test_players_have_their_own_viewports_menus_and_bindings(data):
    head = """values = { a = true, b = true }
        [templates.own.elements]
        m = { type = "menu", when = "ui.$v", width = 80, padding = 0, font_size = 6, back.ui."$v" = false }
        one = { type = "button", parent = "m", padding = 0, text = "One" }
        key = { type = "binding", parent = "m", padding = 0, rebind = "jump", index = 1 }"""
    app = data(
        'p0 = { template = "own", with.v = "a", player = 0 }\np1 = { template = "own", with.v = "b", player = 1 }', head
    )
    for number in range(2):
        app.world.spawn(Transform(), Camera(viewport=(number / 2, 0, 0.5, 1), order=number))

    def tap(player, control):
        app.input.player(player).inject(control), app.input.player(player).inject(control, 0)
        return [(each.kind, each.name, each.player) for each in run(app, 2).events.read(UiEvent)]

    assert [app.ui.center(name)[0] for name in ("p0", "p1")] == [50, 150]
    assert tap(1, "pad.dpad_down") == [("focus", "p1/key", 1)] and app.ui.focus_of(0) == "p0/one"
    assert (tap(1, "pad.a"), tap(0, "pad.a"), tap(1, "pad.y")) == (
        [],
        [("press", "p0/one", 0)],
        [("change", "p1/key", 1)],
    )
    assert (app.ui.text("p0/key"), app.ui.text("p1/key")) == ("Pad A", "Pad Y")
    tap(0, "pad.b"), app.input.player(0).inject("pad.a")
    assert run(app).input.player(0).pressed("jump") and [*map(app.ui.menu_of, (0, 1))] == [None, "p1"]


CHANGING = """
root = { type = "panel", align = "center", layout = "%s" }
title = { type = "text", parent = "root", text = "{ui.t}", font_size = "8 + ui.n", when = "ui.n != 3" }
list = { type = "list", parent = "root", height = "49 if ui.n == 2 else 40", layout = "%s", %s color = "vec3(ui.n / 4)" }
row = { type = "group", parent = "list", each = "Item", layout = "row", sort = "it.Item.count // 4", opacity = "1 - it.Item.count / 9" }
name = { type = "text", parent = "row", text = "{it.Item.name}", when = "it.Item.count != 5" }
tag = { type = "text", parent = "row", text = "{index}", anchor = "right" }
bar = { type = "bar", parent = "list", each = "Item", value = "it.Item.count / 9", width = "9 * it.Item.count" }
line = { type = "text", parent = "list", each = "Item", text = "{it.Item.name}" }
"""
WORDS = st.sampled_from(["", "a", "b", "wide words here", "x\ny", "wide words there and many more, so that it wraps"])
EDITS = st.lists(
    st.tuples(st.sampled_from(["t", "n", "count", "name", "spawn", "despawn"]), st.integers(0, 8), WORDS),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize(
    "layouts", [("column", "column", ""), ("row", "grid", "columns = 2,"), ("column", "column", "width = 90,")]
)
def test_following_changes_gives_what_starting_afresh_does(data, layouts):
    app, composer = data(CHANGING % layouts, 'values = { t = "", n = 0 }'), Composer()
    before, session = app.snapshot(), app.ui._fresh()

    @settings(max_examples=40)
    @given(st.lists(EDITS, max_size=10))
    def check(rounds):
        app.restore(before)
        items = [app.world.spawn(app.Item(count=n, name="ab"[: n % 3])) for n in range(3)]
        for edits in rounds:
            for what, number, word in edits:
                if what in "tn":
                    app.ui.values[what] = word if what == "t" else number % 4
                elif what == "spawn" or not items:
                    items.append(app.world.spawn(app.Item(count=number, name=word)))
                elif what == "despawn":
                    app.world.despawn(items.pop(number % len(items)))
                else:
                    setattr(items[number % len(items)][app.Item], what, number if what == "count" else word)
            kept = session.tree()
            fresh = Tree(session.plan, session.game, session.size, focus_of=None, scroll_of=lambda *_: 0.0).update(0)
            assert [node.key for node in kept.walk()] == [node.key for node in fresh.walk()]
            assert np.array([node.box for node in kept.walk()]) == pytest.approx(
                np.array([node.box for node in fresh.walk()])
            )
            ours, theirs = (
                each.compose(tree, Marks({}, (), ())).quads for each, tree in ((composer, kept), (Composer(), fresh))
            )
            assert np.array_equal(
                np.delete(ours, 1, axis=1), np.delete(theirs, 1, axis=1)
            )  # but for places in the atlas

    check()


@pytest.mark.parametrize("kind", ["bar", "row", "item"])
def test_changing_one_runs_the_same_python_among_few_and_many(data, kind):
    elements = {
        "bar": 'x = { type = "bar", parent = "l", each = "Item", value = "it.Item.count" }',
        "row": 'x = { type = "text", parent = "l", each = "Item", text = "{it.Item.count}" }',
        "item": "",
    }
    lines = []
    for count in (100, 1000):
        app = data('l = { type = "list", items = "ui.l", height = 90 }\n' + elements[kind], "values.l = []")
        first = app.world.entity(app.world.spawn_many(count, app.Item(count=1000))[0])
        names = ["1000"] * count * (kind == "item")

        def change(value, app=app, first=first, names=names):
            first[app.Item].count, app.ui.values["l"] = value, [str(value)] * bool(names) + names
            app.ui._compose((200, 100))

        change(1), change(2), lines.append(lines_of(lambda: change(1)))
    assert lines[1] == pytest.approx(lines[0], rel=0.05)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('a = { type = "text", each = "Itme", text = "{it.Item.count}" }', "Itme"),
        ('a = { type = "text", each = "Item", text = "{it.Item.cont}" }', "unknown name `it.Item.cont`"),
        ('a = { type = "text", each = "kinds.toml", text = "{it.prise}" }', "unknown name `it.prise`"),
        ('a = { type = "text", each = "hero.Health.current", text = "a" }', "cannot go over"),
        ('a = { type = "button", each = "kinds.toml", set.it.price = 1 }', "only be read"),
        ('a = { type = "group", layout = "grid" }', "`columns`"),
        ('a = { type = "image", source = "icons/{state}.png" }', "no file matches"),
        ('a = { type = "text", text = "{color:rde}a" }', "not a colour"),
        ('a = { type = "field", bind = "settings.lives" }', "sets a string"),
        ('a = { type = "panel", drop = "item" }', "unknown `drag`"),
        ('a = { type = "panel", pin = "hero.Health.current" }', "not an entity"),
        ('a = { template = "none" }', "unknown template"),
    ],
)
def test_fault_is_located(data, line, message):
    data(line, starts=False)
    assert message in only_fault().message and only_fault().location.line == 5


def test_fault_in_a_template_is_reported_in_the_template(data):
    data(
        'a = { template = "t", with.who = "hero" }',
        'templates.t.elements.x = { type = "bar", value = "$who.Health.curent" }',
        starts=False,
    )
    assert "hero.Health.curent" in only_fault().message and only_fault().location.line == 3


def test_a_repeat_reads_its_own_item_of_an_array_of_numbers(data):
    app = data('row = { type = "text", each = "kinds.toml", text = "{it}: {holder.Bag.counts[index]}" }')
    holder = app.world.spawn(app.Bag(), name="holder")
    assert texts(run(app), "row") == ["gem: 4", "ore: 7"]
    holder[app.Bag].counts = (4, 6)
    assert texts(run(app), "row") == ["gem: 4", "ore: 6"]
