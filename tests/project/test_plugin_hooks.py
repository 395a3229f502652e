"""What docs/extending.md promises of each hook, tried from a plug-in in the project."""

import json
import sys
import textwrap
from pathlib import Path

import pytest

import cinder
from tests.support import ROOT, faults, only_fault

HEAD = """
import cinder
from cinder.extend import Code, Watcher

log = []

class Wet(cinder.Component):
    level = cinder.fields.Float()

def note(ctx):
    log.append("rain")

def copy(ctx):
    ctx.world.scatter(ctx.world.query("with Wet").entities, Wet.level, 2)
"""


@pytest.fixture
def rain(write):
    """Writes the plug-in, whose code may go on to define what its `arguments` name."""

    def rain(arguments="", code="", *, systems="", keys="", entities="pond.Wet = {}"):
        declaration = f'plugin = cinder.Plugin(components=[Wet], schedule="schedule.toml", {arguments})'
        write("rain/__init__.py", f"{HEAD}{textwrap.dedent(code)}\n{declaration}")
        write("rain/schedule.toml", f'kind = "schedule"\n[systems]\n{systems}')
        write("cinder.toml", f'kind = "project"\nplugins = ["rain"]\n{keys}')
        return write("main.toml", f'kind = "scene"\n[entities]\n{entities}')

    return rain


def log():
    return sys.modules["rain"].log


@pytest.mark.parametrize(("stage", "after"), [("end_tick", "post_physics"), ("render", "late_update")])
def test_its_two_stages_follow_the_games(rain, start, stage, after):
    app = start(rain(systems=f'note = {{ run = "rain:note", stage = "{stage}" }}'), render=False)
    app.add_system(lambda ctx: log().append("game"), name="mine", stage=after)
    app.step(2)
    assert log() == ["game", "rain"] * 2


def test_scatter_needs_mut(rain, start):
    app = start(rain(systems='copy = { run = "rain:copy", access = "mut Wet" }'), render=False)
    app.step(1)
    assert app.world.entity("pond")[sys.modules["rain"].Wet].level == 2
    with pytest.raises(cinder.AccessError, match="Wet"):
        start(rain(systems='copy = { run = "rain:copy", access = "World" }'), render=False).step(1)


@pytest.mark.parametrize(
    ("access", "warns"), [("World", True), ("optional Wet", True), ("optional RigidBody", False), ("Camera", False)]
)
def test_access_decides_what_conflicts(rain, access, warns):
    rain(systems=f'a = {{ run = "rain:copy", access = "mut Wet" }}\nb = {{ run = "rain:note", access = "{access}" }}')
    assert [fault.split()[0] for fault in faults()] == ["schedule.toml:4"] * warns


def test_a_watcher_is_told_of_all_after_a_load_and_a_restore(rain, start):
    code = """
        class Mirror(cinder.Subsystem):
            id = "mirror"

            def init(self, context):
                self.poll = Watcher(context.get(cinder.World), Wet).poll
    """
    app = start(rain("subsystems=[Mirror]", code), render=False)
    poll, snapshot = app.get(sys.modules["rain"].Mirror).poll, app.snapshot()
    app.save("saved.toml")
    for go_back in (lambda: None, lambda: app.restore(snapshot), lambda: app.scenes.load("saved.toml")):
        go_back(), app.step(1)
        assert app.world.entity("pond").id in poll() and not len(poll())


def test_a_subsystem_can_refuse_a_snapshot_before_anything_changes(rain, start):
    code = """
        class Picky(cinder.Subsystem):
            id = "picky"

            def check_snapshot(self, snapshot):
                raise cinder.SnapshotError("not now")
    """
    app = start(rain("subsystems=[Picky]", code), render=False)
    snapshot = app.snapshot()
    app.step(3)
    with pytest.raises(cinder.SnapshotError, match="not now"):
        app.restore(snapshot)
    assert app.ticks == 3


def test_an_entity_check_is_located_at_the_field(rain):
    code = """
        def check(entry):
            if Wet in entry.values and (entry.values[Wet].get("level", 0) > 1):
                entry.fault(Wet.level, Code.RANGE, "it is flooded")
    """
    rain("check_entity=check", code, entities="a.Wet.level = 1\nb.Camera = {}\nb.Wet.level = 2")
    fault = only_fault()
    assert fault.location.line == 5 and "it is flooded" in fault.message


def test_a_replay_that_diverges_lists_the_notes_that_changed(rain, cli):
    def version(number):
        code = f"def fall(ctx, wet):\n    wet.level += {number}"
        system = 'fall = { run = "rain:fall", stage = "fixed_update", query = "mut Wet" }'
        rain(f'replay_notes=lambda config: {{"model": "{number}"}}', code, systems=system)

    version(1)
    assert cli("play", "main.toml", "--no-render", "--frames", 3, "--record", "run.replay").status == 0
    assert json.loads(Path("run.replay").read_text().splitlines()[0])["versions"]["rain:model"] == "1"
    version(25)
    result = cli("play", "main.toml", "--no-render", "--replay", "run.replay")
    assert result.status == 1 and "rain:model" in result.err and "25" in result.err


@pytest.mark.parametrize(("id", "keys"), [("audio", ""), ("mine", 'subsystems.mine.run = "rain:Pump"')])
def test_a_subsystems_id_that_is_taken_is_refused(rain, id, keys):
    rain("subsystems=[Pump]", f'class Pump(cinder.Subsystem):\n    id = "{id}"', keys=keys)
    fault = only_fault()
    assert fault.location.path.name == "cinder.toml" and f"`{id}`" in fault.message


def test_explain_and_graph_say_whose_a_thing_is(rain, cli):
    rain(systems='copy = { run = "rain:copy", access = "mut Wet" }')
    for key in ("Wet", "systems.copy"):
        assert "plug-in rain" in cli("explain", "main.toml", key).out
    assert "systems: copy" in cli("explain", "main.toml", "rain").out
    line = next(line for line in cli("graph", "jobs", "main.toml").out.splitlines() if "copy" in line)
    assert "[rain]" in line


def test_a_copy_of_the_builtin_pipeline_draws_the_same(write, start):
    write("copy.toml", (ROOT / "pipelines" / "forward.toml").read_text().replace('"shaders/', '"cinder:'))
    entities = {"camera": {"Transform": {"position": [1, 1, 3]}, "Camera": {}}, "box": {"Transform": {}, "Mesh": {}}}
    entities["sun"] = {"Transform": {"rotation": [-50, 20, 0]}, "DirectionalLight": {}}
    own, builtin = (start({"entities": entities}, pipeline=each).render() for each in ("copy.toml", None))
    assert (own == builtin).all() and own.std() > 5
