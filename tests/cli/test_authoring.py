"""`cinder migrate`, `schema`, `explain` and `new`."""

import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest

import cinder
from cinder.core.errors import FileError
from cinder.scene import rewrites
from tests.support import ROOT, run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def old(write, tmp_path):
    shutil.copytree(ROOT / "tests" / "scene" / "fixtures" / "three_versions", tmp_path, dirs_exist_ok=True)
    return files()


def test_migrate_keeps_layout_and_line_ends_and_a_second_run_changes_nothing(old, write, cli):
    write("orc.yaml", b"\xef\xbb\xbf" + old[Path("orc.yaml")].replace(b"\n", b"\r\n"))
    assert cli("migrate").out.endswith("5 of 5 scenes migrated\n")
    assert Path("orc.yaml").read_bytes().startswith(b"\xef\xbb\xbf# The common orc.\r\nkind: scene\r\nversion: 3\r\n")
    assert b"            current: 70   # tough\r\n            maximum: 140\r\n" in Path("orc.yaml").read_bytes()
    assert 'Health.current = 90\nHealth.maximum = 180\nHunter.prey = "hero"\n' in Path("level.toml").read_text()
    once = files()
    assert (cli("migrate").out, cli("migrate", "--check").status, files()) == ("0 of 5 scenes migrated\n", 0, once)


def test_check_and_diff_write_nothing(old, cli):
    check, diff = cli("migrate", "--check"), cli("migrate", "--diff")
    assert (check.status, diff.status, files()) == (1, 0, old)
    assert "would migrate save1.toml from version 1 to 3" in check.out
    assert "\n-Purse.gold = 3\n+Purse.coins = 3\n" in diff.out


def test_diff_keeps_line_ends_and_marks_a_missing_last_one(old, write, cli):
    write("a.toml", b'kind = "scene"\r\nversion = 0\r\n[entities]\r\n[resources]\r\nPurse.gold = 3')
    end = "\n\\ No newline at end of file\n"
    assert cli("migrate", "--diff", "a.toml").out.endswith(f" [resources]\r\n-Purse.gold = 3{end}+Purse.coins = 3{end}")


def test_migrate_changes_nothing_if_any_file_has_a_fault(old, write, cli):
    write("zoo.toml", 'kind = "scene"\nentities.a.Life.luck = 1\nversion = 0')
    before, result = files(), cli("migrate")
    assert (result.status, files()) == (1, before)
    assert result.err.startswith("zoo.toml:2:17: error[E302]: Health has no field `luck`")


def test_migrate_puts_files_back_if_one_cannot_be_written(old, cli, monkeypatch):
    def write(path, content, real=rewrites.write_atomic, **options):
        if path.name == "save1.toml":
            raise FileError("cannot write save1.toml")
        real(path, content, **options)

    monkeypatch.setattr(rewrites, "write_atomic", write)
    assert (cli("migrate").status, files()) == (1, old)


@pytest.fixture
def new(write, cli, monkeypatch):
    assert cli("new", "my gäme").status == 0
    monkeypatch.chdir("my gäme")


def test_new_project_validates_and_is_playable(new, cli, start):
    assert cli("validate", "--strict", "--format", "github").out == "6 manifests checked: 0 errors, 0 warnings\n"
    assert "cinder validate --format github" in Path(".github/workflows/validate.yml").read_text()
    app = start("main.toml", render=False)
    app.input.inject("key.d")
    world = run(app, 70).world
    assert world.entity("player")[cinder.Transform].position[0] == pytest.approx(5.5)
    assert (world.resource(world.registry.get("Score")).total >= 1, len(world)) == (True, 13)


def test_new_overwrites_nothing(new, cli):
    Path("cinder.toml").unlink()
    before, result = files(), cli("new", ".")
    assert (result.status, "already exists" in result.err, files()) == (1, True, before)


def schema_named_in(path):
    return json.loads(Path(path.read_text().splitlines()[0].removeprefix("#:schema ")).read_text())


def test_schemas_accept_the_new_project_and_the_sample_level(new, cli):
    for path in Path().glob("*.toml"):
        jsonschema.validate(tomllib.loads(path.read_text("utf-8")), schema_named_in(path))
    cli("schema", "other", "--project", ROOT / "content" / "cinder.toml")
    level = tomllib.loads((ROOT / "content" / "level1.toml").read_text())
    jsonschema.validate(level, json.loads(Path("other/scene.schema.json").read_text()))


def test_migration_schema_knows_the_keys_of_each_step(old, cli):
    cli("schema")
    checker = jsonschema.Draft202012Validator(json.loads(Path("schemas/migration.schema.json").read_text()))
    field = {"op": "set_field", "component": "A", "field": "b"}
    steps = [field | {"value": 1}, field | {"default": 1}, field, field | {"value": 1, "to": "c"}, {"op": "call"}, {}]
    verdicts = [checker.is_valid({"kind": "migration", "version": 1, "steps": [step]}) for step in steps]
    assert verdicts == [True, True, False, False, False, False]


def test_schema_follows_the_games_components(new, cli):
    with Path("logic.py").open("a") as code:
        code.write('class Door(Component):\n    state = fields.Enum(["shut", "open"], doc="Whether it blocks.")\n')
    assert cli("schema").status == 0
    schema = schema_named_in(Path("main.toml"))
    checker = jsonschema.Draft202012Validator(schema)
    good = [{"Door": {"state": "open"}}, {"Door": False}, {"Player": {"speed": "i"}}, {"Transform": {"scale": 2}}]
    bad = [{"Door": {"state": "ajar"}}, {"Dor": {}}, {"Player": {"speed": -1}}, {"Transform": {"position": [1, 2]}}]
    assert [checker.is_valid({"kind": "scene", "entities": {"a": each}}) for each in good + bad] == [True] * 4 + [
        False
    ] * 4
    assert "Whether it blocks." in json.dumps(schema)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("entities.player.Player.speed", ["= 6.0", "set at main.toml:25:8"]),
        ("coins[2].Transform.scale", ["[0.7, 0.12, 0.7]", "set at coin.toml:6:38"]),
        ("coins.Coin.worth", ["= 1", "default"]),
        ("camera.Transform.rotation", ["main.toml:6:38: look_at"]),
        ("settings.vignette --set settings.vignette=false", ["= false\n  set at --set", "overrides cinder.toml:10:1"]),
        ("passes.vignette.params.strength", ["= 0.9", "pipeline.toml:11:12"]),
        ("subsystems.physics.gravity", ["is set nowhere", "-9.81"]),
        ("contexts.gameplay.quit", ["input.toml:10:1"]),
        ("vignette", ["after tonemap", 'after = "tonemap", at pipeline.toml:8:1', "writes ldr"]),
        ("passes.vignette --set settings.vignette=false", ["is culled: `when = settings.vignette` is false", "--set"]),
        ("systems.collect", ["every tick in stage fixed_update", "waits for move: `after` at schedule.toml:15:1"]),
    ],
)
def test_explain_names_the_file_and_line(new, cli, arguments, words):
    out = cli("explain", "main.toml", *arguments.split()).out
    assert [word for word in words if word not in out] == [], out


def test_explain_follows_an_override_through_a_migration(old, cli):
    lines = cli("explain", "level.toml", "chief/pet.Health.current").out.splitlines()
    assert lines == [
        "chief/pet.Health.current = 40",
        "  set at level.toml:22:1: current = 40",
        "  overrides orc.yaml:13:18: current = 20",
    ]


def test_explain_suggests_a_key(new, cli):
    result = cli("explain", "main.toml", "player.Player.sped")
    assert (result.status, "did you mean `player.Player.speed`?" in result.err) == (1, True)
