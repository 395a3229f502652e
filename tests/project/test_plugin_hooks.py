"""What docs/extending.md promises of each hook, tried from a plug-in in the project."""

import json
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import cinder
from cinder.simulation.context import TAKEN_IDS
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


@pytest.mark.parametrize(("id", "keys"), [("audio", ""), ("saves", ""), ("mine", 'subsystems.mine.run = "rain:Pump"')])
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


def test_every_member_of_ctx_is_a_taken_id(start):
    assert {name for name in dir(start(render=False).simulation.ctx) if name[0] != "_"} == TAKEN_IDS


def test_an_entity_check_that_raises_is_one_located_fault(rain):
    rain("check_entity=lambda entry: 1 / 0", entities="a.Wet = {}\nb.Wet = {}")
    fault = only_fault()
    assert fault.location.path.name == "__init__.py" and "`a`" in fault.message and "ZeroDivision" in fault.message


KEEPER = """
    class Keeper(cinder.Subsystem):
        id, state = "keeper", {}

        def saved_state(self):
            return self.state

        def load_saved_state(self, state, ids):
            self.state = state
"""


@pytest.mark.parametrize("name", ["saved.toml", "saved.yaml", "saved.cscene"])
def test_saved_state_is_alike_in_every_format_or_is_refused(rain, start, name):
    app = start(rain("subsystems=[Keeper]", KEEPER), render=False)
    keeper = app.get(kind := sys.modules["rain"].Keeper)
    keeper.state = {"level": np.float32(2.5), "ids": np.arange(2), "pair": (True, {"a": "é"})}
    app.save(name)
    for state, said in [({"ids": {7: 1}}, "`keeper.ids` has the key 7"), ({"a": None}, "`keeper.a` is None")]:
        keeper.state = state
        with pytest.raises(cinder.CinderError, match=said):
            app.save(name)
    assert start(name, render=False).get(kind).state == {"level": 2.5, "ids": [0, 1], "pair": [True, {"a": "é"}]}


@pytest.mark.parametrize(("kind", "fault"), [("KIND", "E005"), ("'chart'", "E005"), ("'chat'", "E304")])
def test_a_manifest_that_a_key_names_must_be_of_its_kind(rain, write, kind, fault):
    arguments = f'kinds=[KIND], project_schema="keys.json", compile=lambda it: it.manifest_at(("tides",), {kind})'
    rain(arguments, 'KIND = cinder.ManifestKind("chart", schema="chart.json")', keys='tides = "other.toml"')
    write("rain/keys.json", '{"properties": {"tides": {"type": "string"}}}'), write("rain/chart.json", "{}")
    write("other.toml", 'kind = "input"')
    (found,) = faults("main.toml")
    assert found.endswith(fault)


def test_a_file_for_a_plugin_that_failed_is_no_second_fault(rain, write):
    write("a.drops", "1 2")
    rain(code="import absent", entities='a = { Mesh = {}, Material.texture = "a.drops" }')
    assert only_fault().location.path.name == "__init__.py"


@pytest.mark.parametrize("name", ["ui", "particles"])
def test_a_games_pass_of_another_type_does_not_become_a_shared_one(write, start, name):
    write("green.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(0, 1, 0, 1); }")
    own = f'passes.{name} = {{ type = "fullscreen", shader = "green.wgsl", after = "tonemap", modifies = "ldr" }}'
    pipeline = write("own.toml", f'kind = "pipeline"\nextends = "cinder:fast"\n{own}')
    assert start(pipeline=pipeline).render()[32, 32].tolist() == [0, 255, 0, 255]


def test_a_scene_check_sees_parents_and_values_and_is_located_at_the_component(rain):
    code = """
        def check(scene):
            wet = scene.having(Wet)
            for number in wet[scene.values(wet, Wet.level) > scene.values(scene.parents[wet], Wet.level) + 1]:
                scene.fault(number, Wet, Code.RANGE, "it is much wetter than its parent")
    """
    rain("check_scene=check", code, entities='a.Wet.level = 1\nb.parent = "a"\nb.Wet.level = 2\nc.Wet.level = 2')
    fault = only_fault()
    assert fault.location.line == 6 and "wetter" in fault.message


def test_an_importer_can_make_a_prefab(rain, start, write):
    code = """
        def read(source):
            return {"entities": {"puddle": {"Wet": {"level": float(source.read_bytes())}}}}
    """
    scene = rain('importers=[cinder.Importer(".wet", read, makes="scene")]', code, entities='a.prefab = "deep.wet"')
    write("deep.wet", "3")
    app = start(scene, render=False)
    assert app.world.entity("a")[sys.modules["rain"].Wet].level == 3
    write("deep.wet", "three")
    assert only_fault().location.path.name == "deep.wet"
