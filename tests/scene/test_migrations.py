import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings, strategies as st

from cinder import GameError
from cinder.manifest.writer import write_manifest
from tests.support import diagnostics, faults

FROZEN = Path(__file__).with_name("fixtures") / "three_versions"
RENAME = '{ op = "rename_field", component = "Mover", from = "speed", to = "max_speed" }'
TIMES_TEN = '{ op = "set_field", component = "Health", field = "current", value = "current * 10" }'


def error(*paths):
    (found,) = [each for each in diagnostics(*paths) if each.severity == "error"]
    return found


@pytest.fixture(params=["on load", "on disk", "prefab first", "level first"])
def frozen(request, write, tmp_path, cli):
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    if request.param != "on load":
        assert (
            cli(
                "migrate", {"on disk": ".", "prefab first": "orc.yaml", "level first": "level.toml"}[request.param]
            ).status
            == 0
        )


def test_frozen_level_and_its_prefab_overrides_load_with_the_right_values(frozen, play, read):
    app = play("level.toml")
    health = {
        "hero": (120, 240),
        "guard": (70, 140),
        "guard/pet": (20, 40),
        "chief": (90, 180),
        "chief/pet": (40, 80),
        "rats[2]": (30, 60),
    }
    assert {
        name: (read(app, f"{name}.Health.current"), read(app, f"{name}.Health.maximum")) for name in health
    } == health
    assert [read(app, f"{name}.Armor.rating") for name in ("hero", "guard", "chief")] == [0.25, 0.75, 0.5]
    assert [
        read(app, key) for key in ("guard.Hunter.prey", "chief.Hunter.prey", "chief.Hunter.mood", "Purse.coins")
    ] == ["guard/pet", "hero", "angry", 3]


@pytest.mark.parametrize("frozen", ["on load", "on disk"], indirect=True)
@pytest.mark.parametrize("save", ["save0.cscene", "save1.toml", "save2.yaml"])
def test_frozen_saves_of_three_versions_load_with_the_right_values(frozen, play, read, save):
    app = play(save)
    keys = ("hero.Health.current", "wolf.Health.maximum", "wolf.Hunter.prey", "wolf.Hunter.mood", "Purse.coins")
    assert [read(app, key) for key in keys] == [50, 60, "hero", "angry", 41]
    assert read(app, "hero.Armor.rating") == pytest.approx(0.1)


@pytest.mark.parametrize("suffix", ["toml", "yaml", "cscene"])
def test_renamed_field_is_an_error_that_suggests_the_step_which_then_carries_it_over(
    game, write, scene, play, read, suffix
):
    write("logic.py", "from cinder import Component, fields\nclass Mover(Component):\n    speed = fields.Float()")
    play(scene("a.toml", "a.Mover.speed = 7")).save(save := f"save.{suffix}")
    game()
    fault = error(save)
    assert (fault.location.path.name, fault.message) == (save, "Mover has no field `speed`")
    assert RENAME in fault.hint
    game(RENAME)
    app = play(save)
    assert read(app, "a.Mover.max_speed") == 7
    assert any("note[N001]" in each.message and "`cinder migrate`" in each.message for each in app.log.records)
    app.save(save)
    assert diagnostics(save) == []


def test_old_version_is_a_note_and_no_version_is_a_warning(game, scene, cli):
    game(RENAME)
    assert cli("validate", "--strict", scene("old.toml", "", "version = 0")).status == 0
    assert faults(scene("none.toml", "")) == ["none.toml:1 W005"]


def test_fault_in_a_renamed_field_points_at_its_old_name(game, scene):
    game('{ op = "rename_component", from = "Walker", to = "Mover" }', RENAME)
    where = error(scene("a.toml", "b = {}\na.Walker = { gait = 'run', speed = true }", "version = 0")).location
    assert (where.line, where.text[where.column - 1 :]) == (5, "true }")


@pytest.mark.parametrize(
    ("field", "old", "keys", "new"),
    [
        ("max_speed", "max_speed = 0.1", 'value = "max_speed * 3"', 0.3),
        ("max_speed", 'max_speed = "count + 1"', 'value = "max_speed * 3"', 6),
        ("max_speed", "", 'value = "max_speed * 3"', 1),
        ("max_speed", "", 'value = "max_speed * 3", default = 5', 15),
        ("max_speed", "", "default = 5", 5),
        ("max_speed", "max_speed = 2", "default = 5", 2),
        ("max_speed", "max_speed = 2", "value = 4", 4),
        ("max_speed", "max_speed = 2, label = 'pi'", "value = \"-max_speed if label == 'pi' else 0\"", -2),
        ("max_speed", "max_speed = 2", 'value = "max_speed + heading.y + (9 if resting else 0)"', 2),
        ("heading", 'heading = ["count", 2, -3]', 'value = "vec3(heading.z, heading.y, heading.x)"', [-3, 2, 1]),
        ("heading", "heading = 2", 'value = "vec3(0, heading, 0)"', [0, 2, 0]),
        ("gait", "gait = true", "value = \"'run' if gait else 'walk'\"", "run"),
    ],
)
def test_set_field(game, scene, play, read, field, old, keys, new):
    game(f'{{ op = "set_field", component = "Mover", field = "{field}", {keys} }}')
    app = play(scene("a.toml", f"a.Mover = {{ {old} }}", "version = 0"))
    assert read(app, f"a.Mover.{field}") == pytest.approx(new)


def test_default_fills_only_an_entry_that_does_not_inherit_the_component(game, scene, play, read):
    game('{ op = "set_field", component = "Health", field = "current", value = "current * 10", default = 3 }')
    scene("orc.toml", "orc.Health.current = 5\naxe.parent = 'orc'", "version = 0")
    scene("base.toml", "b.Health.current = 60", "version = 1")
    entities = 'a = { prefab = "orc.toml", Health.maximum = 1 }\n"a/axe".Health = {}\nb.Health.maximum = 1'
    app = play(scene("a.toml", entities, 'version = 0\nextends = "base.toml"'))
    assert [read(app, f"{name}.Health.current") for name in ("a", "a/axe", "b")] == [50, 30, 60]


def test_step_reads_an_inherited_field_as_it_was_and_refuses_once_that_is_lost(game, scene, play, read, cli):
    game('{ op = "set_field", component = "Health", field = "maximum", value = "maximum + current" },' + TIMES_TEN)
    scene("orc.toml", "orc.Health.current = 5", "version = 0")
    scene("a.toml", 'a = { prefab = "orc.toml", Health.maximum = 1 }', "version = 0")
    assert read(play("a.toml"), "a.Health.maximum") == 6
    scene("orc.toml", "orc.Health.current = 50", "version = 1")
    assert "has already been migrated" in error("a.toml").message


def test_renamed_field_draws_the_same_random_numbers(game, write, scene, play, read):
    write("logic.py", "from cinder import Component, fields\nclass Mover(Component):\n    speed = fields.Float()")
    before = read(play(scene("a.toml", 'a.Mover.speed = "random()"', "version = 0")), "a.Mover.speed")
    game(RENAME)
    assert read(play("a.toml"), "a.Mover.max_speed") == before


def test_gap_duplicate_and_newer_versions_are_refused_by_name(game, scene, write):
    game(RENAME, RENAME, RENAME)
    assert "version 4, and the project's last migration is 3" in error(scene("a.toml", "", "version = 4")).message
    assert "has format 4" in error(scene("a.toml", "", "format = 4")).message
    scene("a.toml", "a.Mover.old = 1", "version = 0")
    write("steps/copy.toml", Path("steps/2.toml").read_text())
    assert "`2.toml` also has version 2" in error().message
    for name in ("2", "copy"):
        Path(f"steps/{name}.toml").unlink()
    assert (str(error().code), error().message[-18:]) == ("E007", "none for version 2")


@pytest.mark.parametrize(
    ("step", "place", "words"),
    [
        ('{ op = "rename" }', "1.toml E105", "`op` cannot be"),
        ('{ component = "A" }', "1.toml E102", "needs the key `op`"),
        ('{ op = "rename_field", from = "a", to = "b" }', "1.toml E102", "needs the key `component`"),
        ('{ op = "remove_component", component = "A", field = "b" }', "1.toml E101", "no key `field`"),
        ('{ op = "move_field", from = "A.b", to = "C" }', "1.toml E103", "`Component.field`"),
        ('{ op = "set_field", component = "A", field = "b", value = "b *" }', "1.toml E204", "ends too early"),
        ('{ op = "call", run = "logic:nothing" }', "1.toml E304", "has no `nothing`"),
        (
            '{ op = "rename_field", component = "Health", from = "current", to = "maximum" }',
            "a.toml E007",
            "also given",
        ),
        (TIMES_TEN.replace("current *", "curent *"), "a.toml E007", "`Health.curent`"),
        (TIMES_TEN.replace("current *", "current.x *"), "a.toml E007", "expected a vector"),
    ],
)
def test_faulty_step_has_its_place_and_words(game, scene, step, place, words):
    game(step)
    scene("a.toml", "a.Health = { current = 1, maximum = 2 }", "version = 0")
    fault = error()
    assert (f"{fault.location.path.name} {fault.code}", words in fault.message) == (place, True)


def test_exception_in_a_called_step_names_it(game, scene, play):
    game('{ op = "call", run = "logic:mend" }', code="def mend(scene): scene['nothing']")
    with pytest.raises(GameError, match="migration `logic:mend` raised KeyError"):
        play(scene("a.toml", "", "version = 0"))


CHAIN = (
    '{ op = "rename_component", from = "Life", to = "Health" },'
    '{ op = "rename_field", component = "Health", from = "hp", to = "current" }',
    TIMES_TEN + ', { op = "move_field", from = "Health.pace", to = "Mover.max_speed" }',
    '{ op = "remove_component", component = "Junk" },'
    '{ op = "set_field", component = "Mover", field = "max_speed", value = "max_speed / 3", default = 6 }',
)
OLD = st.fixed_dictionaries(
    {},
    optional={
        "Life": st.fixed_dictionaries(
            {}, optional={"hp": st.integers(-99, 99) | st.just("i + 2"), "pace": st.floats(-9, 9)}
        ),
        "Mover": st.fixed_dictionaries({}, optional={"label": st.text(max_size=3)}),
        "Junk": st.just({"a": [1, 2]}) | st.just(False),
    },
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], phases=[Phase.generate], max_examples=12)
@given(OLD, st.lists(st.tuples(OLD, st.booleans()), max_size=4), st.sampled_from(["toml", "yaml"]))
def test_migrating_on_load_equals_migrating_on_disk(game, play, cli, root, entries, suffix):
    game(*CHAIN)
    entities = {
        f"e{n}": table | ({"prefab": "p.toml"} if inherits else {}) for n, (table, inherits) in enumerate(entries)
    }
    write_manifest(Path("p.toml"), {"kind": "scene", "version": 0, "entities": {"root": root}})
    write_manifest(path := Path(f"a.{suffix}"), {"kind": "scene", "version": 0, "entities": entities})
    on_load = play(path).stats()["state_hash"]
    assert cli("migrate", path, "p.toml").out.endswith("2 of 2 scenes migrated\n")
    assert (play(path).stats()["state_hash"], diagnostics(path)) == (on_load, [])


MOVE = '{ op = "move_field", from = "Mover.hp", to = "Health.current" }'


@pytest.mark.parametrize("first", ["steps", "orc.toml", "level.toml"])
def test_component_that_an_override_takes_away_does_not_return_through_a_moved_field(game, scene, play, cli, first):
    game(MOVE)
    scene("orc.toml", "orc.Mover.hp = 7", "version = 0")
    level = scene(
        "level.toml", 'orc.prefab = "orc.toml"\nstatue = { prefab = "orc.toml", Mover = false }', "version = 0"
    )
    assert cli("migrate", first).status == 0
    world = play(level).world
    assert world.single(world.registry.get("Health")).name == "orc"


def test_moved_field_of_a_component_that_is_taken_away_takes_its_default(game, scene, play, read):
    game(MOVE)
    scene("orc.toml", "orc = { Mover.hp = 7, Health.maximum = 9 }", "version = 0")
    level = scene("level.toml", 'statue = { prefab = "orc.toml", Mover = false }', "version = 0")
    assert [read(play(level), f"statue.Health.{name}") for name in ("current", "maximum")] == [100, 9]
    scene("level.toml", 'statue = { prefab = "orc.toml", Mover = false, Health.current = 1 }', "version = 0")
    assert read(play(level), "statue.Health.current") == 1


@pytest.mark.parametrize("text", ["steps = [", "", 'kind = "migration"', 'kind = "migration"\nversion = "2"'])
@pytest.mark.parametrize("version", ["", "version = 0", "version = 1", "version = 2"])
@pytest.mark.parametrize("count", [1, 2])
def test_migration_that_cannot_be_read_is_the_only_fault(game, scene, write, cli, text, version, count):
    game(*[RENAME] * count)
    write(f"steps/{count}.toml", text)
    scene("a.toml", "a.Life.hp = 1\nb.Mover.speed = 1", version)
    for result in (cli("validate", "."), cli("play", "a.toml", "--no-render"), cli("migrate", ".")):
        (line,) = [line for line in (result.out + result.err).splitlines() if "error[" in line]
        assert result.status == 1 and line.startswith(f"steps/{count}.toml:")
