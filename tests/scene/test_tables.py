import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cinder import AccessError, AssetError, Assets, Transform
from tests.support import faults, only_fault

LOGIC = """
from cinder import Component, Record, fields

class Enemy(Record):
    health = fields.Float(10, min=0)
    title = fields.String()
    flies = fields.Bool()
    body = fields.Prefab()
    icon = fields.Asset()
    tint = fields.Color()
    offset = fields.Vec3()
    drops = fields.Array(fields.Int(), 3)
    becomes = fields.Row("enemies.toml")

class Wave(Record):
    enemy = fields.Row("enemies.toml")
    count = fields.Int(1)

class Foe(Component):
    sort = fields.Row("enemies.toml")
"""
ENEMIES = """
kind = "table"
row = "Enemy"

[rows."chef d'été"]
health = 1250.5
title = "Big; \\"bad\\", wolf"
flies = true
tint = "#ff0000"
offset = [0.5, 1, -2]
drops = [4, 5]
becomes = "brute"

[rows.brute]
body = "bodies/brute.toml"
"""
WAVES = 'kind = "table"\nrow = "Wave"\nrows.first = { enemy = "brute", count = 12 }'
SHEET = 'kind = "table"\nrow = "Enemy"\nsource = "enemies.csv"\n'


@pytest.fixture
def game(write, start):
    write("cinder.toml", 'kind = "project"\ncode = ["logic"]')
    write("logic.py", LOGIC)
    write("enemies.toml", ENEMIES)
    write("waves.toml", WAVES)
    write("bodies/brute.toml", 'kind = "scene"\nentities.it = { Transform.scale = 3, Foe.sort = "brute" }')
    write("scene.toml", 'kind = "scene"\nentities.one.Foe.sort = "brute"')
    return lambda: start("scene.toml", render=False)


def check(app):
    table = app.table("enemies.toml")
    chief, brute = table.values()
    assert list(table) == ["chef d'été", "brute"] and (brute.health, brute.flies) == (10, False)
    assert (chief.health, chief.title, chief.flies, chief.becomes) == (1250.5, 'Big; "bad", wolf', True, "brute")
    assert (chief.tint.tolist(), chief.offset.tolist()) == ([1, 0, 0, 1], [0.5, 1, -2])
    assert chief.drops.tolist() == [4, 5, 0] and app.world.spawn(prefab=brute.body)[Transform].scale[0] == 3


def test_table_gives_rows_columns_and_many_cells_at_once(game):
    check(app := game())
    table, kind = app.table("enemies.toml"), app.world.registry.get("Enemy")
    assert faults() == [] and app.table(Path("waves.toml"))["first"].count == 12
    assert table.columns.health.tolist() == [1250.5, 10] and app.get(Assets).load("enemies.toml").value is table
    assert table.gather(["brute", "", "chef d'été"], kind.health, default=-1).tolist() == [10, -1, 1250.5]
    with pytest.raises(KeyError, match="did you mean `brute`"):
        table["brut"]
    with pytest.raises(AccessError, match="read-only"):
        table["brute"].health = 3
    with pytest.raises(AssetError, match="source ="):
        app.table("enemies.csv")
    assert table.get("nobody") is None


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("waves.toml", '"brute"', '"brut"', "`brute`"),
        ("waves.toml", "count", "cuont", "`count`"),
        ("waves.toml", "12", "1.5", "whole"),
        ("waves.toml", '"Wave"', '"Wav"', "`Wave`"),
        ("scene.toml", '"brute"', '"bruto"', "`brute`"),
        ("enemies.toml", "1250.5", "-1", "at least 0"),
        ("enemies.toml", "bodies/brute", "bodies/brut", "brute.toml"),
        ("enemies.toml", "flies = true", 'icon = "none.png"', "none.png"),
        ("bodies/brute.toml", "Transform", "Transfrom", "`Transform`"),
    ],
)
def test_fault_is_reported_once_at_its_line(game, write, file, old, new, message):
    text = write(file, Path(file).read_text().replace(old, new)).read_text()
    fault = only_fault()
    assert message in str(fault) and fault.location.path.name == Path(file).name
    assert new in text.splitlines()[fault.location.line - 1]


@pytest.mark.parametrize(("line", "message"), [("", "needs the key `row`"), ("row = [{}]", "string")])
def test_table_with_no_class_has_one_fault(game, write, line, message):
    write("waves.toml", WAVES.replace('row = "Wave"', line))
    fault = only_fault()
    assert message in str(fault) and fault.location.path.name == "waves.toml"


def test_prefab_must_be_a_scene(game, write):
    write("enemies.toml", ENEMIES.replace("bodies/brute.toml", "waves.toml"))
    assert "scene" in str(only_fault())


def spreadsheet(rows, separator=",", mark=".", encoding="utf-8", end="\r\n"):
    cells = [[cell.replace("·", mark) for cell in row] for row in rows]
    csv.writer(file := io.StringIO(), delimiter=separator, lineterminator=end).writerows(cells)
    return file.getvalue().encode(encoding)


ROWS = [
    ["Name", "Health", "title", "flies", "body", "tint", "offset", "drops", "becomes", "# notes", ""],
    ["chef d'été", "1250·5", 'Big; "bad", wolf', "TRUE", "", "#ff0000", "0·5 1 -2", "4|5", "brute", "a\r\nb", ""],
    [""] * 11,
    ["brute", "", "", "", "bodies/brute.toml"],
]


@pytest.mark.parametrize(
    "how", [(",", "."), (";", ",", "utf-8-sig"), (",", ",", "utf-8", "\n"), ("\t", "."), (";", ".", "utf-8", "\r")]
)
def test_csv_from_any_spreadsheet_gives_the_same_table(game, write, how):
    write("enemies.toml", SHEET)
    write("enemies.csv", spreadsheet(ROWS, *how))
    check(game())
    assert faults() == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(st.integers(0, 10**8), min_size=1, max_size=6), st.sampled_from(",;"), st.sampled_from(".,"))
def test_numbers_with_thousands_marks_are_read_as_written(game, write, cents, separator, mark):
    write("enemies.toml", SHEET)
    texts = [f"{each / 100:,.2f}".translate({46: mark, 44: ".,".replace(mark, "")}) for each in cents]
    write("enemies.csv", spreadsheet([["name", "health"], ["brute"], *zip("abcdef", texts, strict=False)], separator))
    assert game().table("enemies.toml").columns.health[1:] == pytest.approx(np.array(cents) / 100)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("name;health\nbrute;1,250", 2, "could be 1.25 or 1250"),
        ("name;health\nbrute;1,5\nb;2.5", 3, "both a decimal point"),
        ("name,health\nbrute,1,5", 2, "needs quotes"),
        ("name,helth\nbrute,1\nb,2", 1, "`health`"),
        ("name,health\nbrute,1\nbrute,2", 3, "already a row"),
        ("name,health\nbrute,12 kg", 2, "no unit"),
        ("name,flies\nbrute,maybe", 2, "neither TRUE nor FALSE"),
        ('name,title\nbrute,"open', 2, "not CSV"),
        ("name,becomes\nbrute,nobody", 2, "nobody"),
    ],
)
def test_fault_in_a_csv_names_its_cell_and_cause(game, write, text, line, message):
    write("enemies.toml", SHEET)
    write("enemies.csv", text)
    fault = only_fault()
    assert message in str(fault) and (fault.location.path.name, fault.location.line) == ("enemies.csv", line)


def test_decimal_settles_an_ambiguous_file_and_another_encoding_is_named(game, write):
    write("enemies.toml", SHEET + 'decimal = ","')
    write("enemies.csv", "name;health\nbrute;1,250")
    assert game().table("enemies.toml")["brute"].health == 1.25
    write("enemies.csv", "name;title\nbrute;é".encode("cp1252"))
    assert "CSV UTF-8" in str(only_fault())


@pytest.mark.parametrize("is_csv", [False, True])
def test_table_is_migrated_in_memory_and_by_the_command(game, write, cli, is_csv):
    write("cinder.toml", 'kind = "project"\ncode = ["logic"]\nmigrations = "steps"')
    steps = """[
      { op = "rename_component", from = "Round", to = "Wave" },
      { op = "rename_field", component = "Wave", from = "dozens", to = "count" },
      { op = "set_field", component = "Wave", field = "count", value = "count * 12" },
    ]"""
    write("steps/1.toml", f'kind = "migration"\nversion = 1\nsteps = {steps}')
    rows = 'source = "waves.csv"' if is_csv else '[rows."wave 1"]\ndozens = 2  # many'
    write("waves.toml", f'kind = "table"\nversion = 0\nrow = "Round"\n{rows}\n')
    write("waves.csv", "name,dozens\nwave 1,2")
    assert game().table("waves.toml")["wave 1"].count == 24
    assert (result := cli("migrate", "--assume-version", 0)).status == 0, result
    assert game().table("waves.toml")["wave 1"].count == 24 and cli("migrate", "--check").status == 0
    assert is_csv or all(each in Path("waves.toml").read_text() for each in ('"Wave"', "count = 24", "# many"))
    assert (result := cli("validate", "--strict")).status == 0, result


def test_pack_takes_a_table_that_code_names_with_all_that_it_names(game, write, cli):
    write("main.toml", 'kind = "scene"')
    write("logic.py", LOGIC + 'def first(ctx):\n    return ctx.table("waves.toml")')
    write("enemies.toml", SHEET)
    write("enemies.csv", spreadsheet(ROWS))
    result = cli("pack", "--list")
    assert all(name in result.out for name in ("waves.toml", "enemies.toml", "enemies.csv", "brute.toml")), result


def test_frozen_tables_open(start):
    app = start(project=Path(__file__).parent / "fixtures" / "tables" / "cinder.toml", render=False)
    rows = {**app.table("items.toml"), **app.table("parts.toml")}
    assert {name: (row.price, row.is_rare, [*row.size], [*row.made_of]) for name, row in rows.items()} == {
        "sword": (1250.5, True, [1, 3], ["iron", "oak"]),
        "iron": (1250, True, [0.5, 2], ["oak", "iron"]),
        **dict.fromkeys(["stick", "oak"], (1, False, [1, 1], ["", ""])),
    }


def test_cells_keep_their_types_through_a_migration(write, start):
    write("cinder.toml", 'kind = "project"\ncode = "logic"\nmigrations = "m"')
    write(
        "logic.py",
        "from cinder import *\nclass A(Record):\n  mood = fields.String()\n  costs = fields.Array(fields.Int(), 2)",
    )
    steps = [
        '{ op = "rename_field", component = "A", from = "angry", to = "mood" }',
        """{ op = "set_field", component = "A", field = "mood", value = "'angry' if mood else 'calm'" }""",
        '{ op = "set_field", component = "A", field = "costs", value = "costs * 2" }',
    ]
    write("m/1.toml", f'kind = "migration"\nversion = 1\nsteps = [{", ".join(steps)}]')
    write("a.toml", 'kind = "table"\nrow = "A"\nversion = 0\nsource = "a.csv"')
    write("a.csv", "angry;costs;# a, b, c, d\n# the weak\n0;1|2\n1;3")
    rows = start(project="cinder.toml", render=False).table("a.toml").columns
    assert (rows.mood.tolist(), rows.costs.tolist()) == (["calm", "angry"], [[2, 4], [6, 0]])
