"""What `validate` finds in an environment."""

import pytest

import cinder
from tests.plugins.environments.tasks import BALL, FLOOR, GOAL, PLACE, PUSH, still, write_system, write_task
from tests.support import diagnostics, faults

CAMERA = "camera = { Transform = {}, Camera = {} }\nrows = { repeat = 2, Transform = {} }\n"


FAULTS = [
    ('reward = "-length(agnet.Transform.position)"', "E202", "did you mean `agent`"),
    ('reward = "goal.RigidBody.mass"', "E301", "`goal` has no RigidBody"),
    ('reward = "agent.Transform.position"', "E204", "gives a vec3"),
    ('terminated = "tick"', "E204", "not true or false"),
    ("max_steps = 0", "E104", ""),
    ("settings.fog = 1", "E202", "unknown setting"),
    ("actions.a = { low = 0 }", "E102", "needs one of the keys"),
    ('actions.a = { sets = "goal.Transform.position", low = 0 }', "E102", "`high`"),
    ('actions.a = { sets = "goal.Transform.position", low = 1, high = 0 }', "E104", "more than"),
    ('actions.a = { sets = "goal.Transform.position", low = [0, 0], high = 1 }', "E103", "1 or 3 numbers"),
    ('actions.a = { sets = "camera.Camera.fov", low = 1, high = 200 }', "E104", "at most 179"),
    ('actions.a = { sets = "goal.Transform.position", choices = [1] }', "E103", "takes a vec3"),
    ('actions.a = { sets = "goal.Mesh.shape", choices = ["cub"] }', "E202", "did you mean `cube`"),
    ('actions.a = { sets = "goal.WorldTransform.position", low = 0, high = 1 }', "E106", "only be read"),
    ('actions.a = { sets = "rows.Transform.position", low = 0, high = 1 }', "E106", "rows[0]"),
    ('actions.a = { sets = "agent.RigidBody.velocity.x", low = 0, high = 1 }', "E003", "`push` sets this too"),
    ('actions.a = { sets = "camera.Camera.active", input = "jump" }', "E106", "together"),
    ('actions.a = { sets = "camera.Camera.active", player = 1 }', "E106", "no meaning"),
    ('actions.a = { input = "jump" }', "E202", "unknown input action"),
    ('actions.a = { input = "key.spcae" }', "E501", "key.space"),
    ('actions.a = { input = "mouse.delta" }', "E102", "`low`"),
    ('reset."goal.Appearance.visible" = true', "E301", "`Appearance = {}`"),
    ('actions.a = { force = "floor", low = 0, high = 1 }', "E301", "has no RigidBody"),
    ('observations.a = "goal.Mesh.shape"', "E204", "a string"),
    ('observations.a = ["tick", "rows.Transform.position"]', "E202", "`rows[0]`"),
    ('observations.a = { camera = "goal" }', "E301", "has no Camera"),
    ('observations.a = { camera = "camera", resource = "colour" }', "E105", "ldr"),
    ('observations.a = { camera = "camera", distance = 3 }', "E106", "no meaning"),
    ('observations.a = { joints = "agent" }', "E301", "has no Joint"),
    ('observations.a = { rays = "agent", layers = "walls" }', "E202", "unknown layer"),
    ('observations.a = { rays = "agent", directions = [[0, 0, 0]] }', "E104", "points nowhere"),
    ('reset."agent.Collider.touching" = 1', "E106", "physics sets"),
    ('reset."goal.Transform.position" = "vec2(random(), 0)"', "E204", "a vec2"),
]


def test_each_fault_is_found_at_its_line_by_validate_and_by_make_env(write):
    write("cinder.toml", 'kind = "project"\nschedule = "schedule.toml"')  # a schedule alone is no Python
    write("schedule.toml", 'kind = "schedule"\nextends = "cinder:schedule"')
    good = write_task(write, FLOOR + BALL + GOAL + CAMERA, PUSH + PLACE).read_text()
    for number, (line, _, _) in enumerate(FAULTS):
        write(f"{number}.toml", good + line)
    found = sorted(diagnostics(), key=lambda fault: int(fault.location.path.stem))
    places = [(fault.location.path.stem, fault.location.line, str(fault.code)) for fault in found]
    assert places == [(str(number), 5, code) for number, (_, code, _) in enumerate(FAULTS)]
    assert [words for fault, (_, _, words) in zip(found, FAULTS, strict=True) if words not in str(fault)] == []
    for number in (0, 4, 5):
        with pytest.raises(cinder.ManifestError, match=f"{number}.toml:5:.*{FAULTS[number][1]}"):
            cinder.make_env(f"{number}.toml")


def test_a_missing_scene_or_file_is_a_located_fault(write):
    write("env.toml", f'kind = "environment"\nscene = "none.toml"\n{PUSH}{PLACE}')
    assert faults() == ["env.toml:2 E201"]
    for path in ("env.toml", "other.toml"):
        with pytest.raises(cinder.ManifestError, match="E201"):
            cinder.make_env(path)


def test_it_belongs_to_its_scenes_project_and_can_be_yaml_that_extends(write, make):
    write("game é/cinder.toml", 'kind = "project"\nsettings.size = 1\ntick_rate = 50')
    write(
        "game é/main.toml",
        'kind = "scene"\nentities.agent = { Transform.scale = "vec3(settings.size)", RigidBody = {} }',
    )
    write("tasks/base.toml", f'kind = "environment"\nscene = "../game é/main.toml"\n{PUSH}')
    lines = ["kind: environment", "extends: base.toml", "settings: { size: 3 }", "observations:"]
    write("tasks/env.yaml", "\ufeff" + "\r\n".join([*lines, "  size: [agent.Transform.scale.x, settings.size, time]"]))
    assert diagnostics("tasks/env.yaml") == []
    env = make("tasks/env.yaml")
    env.reset()
    assert env.step([0, 0, 0])[0] == pytest.approx([3, 3, 0.02])


def test_with_game_code_an_absent_component_is_warned_of_once_and_a_bare_repeat_is_refused(write, make, capsys):
    write_system(write, "def work(ctx, transform):\n    pass\n")
    lines = 'observations.a = "goal.RigidBody.velocity"\nobservations.b.joints = "agent"\nreward = "goal.Camera.fov"\n'
    write_task(write, FLOOR + BALL + GOAL + CAMERA, PUSH + lines)
    env = make(copies=2)
    env.reset()
    said = capsys.readouterr().err
    assert "env.toml:4:18: `goal` has no RigidBody" in said and "`agent` has no Joint" in said and "Camera" not in said
    env.step(still(env)), env.step(still(env))
    assert (said := capsys.readouterr().err).count("has no") == 1 and "`goal` has no Camera" in said
    write_task(write, FLOOR + BALL + CAMERA, PUSH + 'observations.a = "rows.Transform.position"')
    assert faults() == ["env.toml:4 E202"]


def test_a_reset_chooses_among_named_colours(write, make):
    text = PUSH + 'observations.a = "goal.Material.base_color"\nreset."goal.Material.base_color" = "{}"'
    scene = BALL + "goal = { Mesh = {}, Material = {} }"
    for blue in ("'#0000ff'", "vec3(0, 0, 1)"):
        chosen = f"'red' if random() < 0.5 and goal.Mesh.shape == 'cube' else {blue}"
        write_task(write, scene, text.replace('"{}"', f'"{chosen}"'))
        assert set(map(tuple, make(copies=16).reset(seed=0)[0].tolist())) == {(1, 0, 0, 1), (0, 0, 1, 1)}
    write_task(write, scene, text.replace('"{}"', "\"'redd' if random() < 0.5 else 'blue'\""))
    assert "redd" in str(*diagnostics())


def test_make_env_says_that_it_takes_a_path():
    with pytest.raises(cinder.EnvError, match="takes the path of an `environment` manifest"):
        cinder.make_env({"kind": "environment"})
