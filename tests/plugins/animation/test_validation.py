import pytest

from tests.support import faults, only_fault

BLEND = 'states.a = {{ blend = "1", points = [{{ at = 0, clip = "a" }}, {}] }}'.format
MANY = ", ".join(f"n{number}.states.a = {{}}" for number in range(8))


@pytest.mark.parametrize(
    ("graph", "code", "text"),
    [
        ('states.a.clip = "wallk"', "E202", "did you mean `walk`?"),
        (BLEND('{ at = 1, clip = "rnu" }'), "E202", "puppet.gltf has no clip `rnu`"),
        (BLEND('{ at = 0.0, clip = "b" }'), "E003", "same place"),
        (BLEND('{ at = [1, 1], clip = "b" }'), "E103", "one number"),
        (BLEND("{ at = 1 }"), "E102", "the point needs the key `clip`"),
        (BLEND('{ at = 1, clip = "b", speed = 0 }'), "E104", "speed"),
        (BLEND('{ at = "1", clip = "b" }'), "E103", "`at` must be a number or a list"),
        ('states.a.blend = "1"', "E102", "`points`"),
        ('states.a = { clip = "a", blend = "1" }', "E106", "cannot also have `blend`"),
        ('states.a.to.b = "sped > 1"', "E204", "did you mean `speed`?"),
        ('states.a.to.b = "speed"', "E204", "not true or false"),
        ("states.a.to.strat = true", "E202", "did you mean `start`?"),
        ("states.a.to.b = { wen = true }", "E101", "did you mean `when`?"),
        ('states.a.mode = "pingpong"', "E105", "did you mean `ping_pong`?"),
        ("states.a.root_motion = false", "E106", "no `[root_motion]`"),
        ('start = "strat"', "E202", "unknown state"),
        ('parameters.jump = "triger"', "E105", "did you mean `trigger`?"),
        ('parameters."my speed" = 1', "E103", "cannot be called"),
        ('root_motion.joint = "hip"', "E202", "did you mean `hips`?"),
        ("root_motion.yaw = false", "E102", "`joint`"),
        ('layers.top = { mask = ["hand", "chets"], states.a = {} }', "E202", "no joint `chets`"),
        ('layers.top = { reference = "a", states.a = {} }', "E106", "additive"),
        ("layers.top.weight = 1", "E102", "no states"),
        (f"layers = {{ {MANY} }}", "E004", "the limit is 8"),
        ("events.wakl.step = 0.5", "E202", "did you mean `walk`?"),
        ("events.run.step = [0.2, 0.7]", "E104", "lasts 0.500 s"),
        ('states.lost.clip = "a"', "W004", "`lost` cannot be reached from `start`"),
        ('model = "pupet.gltf"', "E201", "did you mean `puppet.gltf`?"),
    ],
)
def test_fault_in_a_graph_is_reported_once_at_its_line(files, graph, code, text):
    own = "" if graph.startswith("states.a") else "\nstates.a = {}"
    files(f"parameters.speed = 0\nstates.start.to = {{ a = true, b = true }}\n{graph}\nstates.b = {{}}{own}")
    fault = only_fault()
    assert (fault.location.path.name, fault.location.line, str(fault.code)) == ("graph.toml", 4, code)
    assert text in str(fault)


def test_states_behind_a_false_condition_or_a_lost_state_are_lost_too(files):
    files("states.a.to.b = false\nstates.b.to.c = true\nstates.c.to.b = true\nstates.d.scripted = true")
    assert faults() == ["graph.toml:3 W004", "graph.toml:4 W004"]


def test_graph_that_names_its_model_is_checked_alone_and_once_with_a_scene(files):
    files('model = "puppet.gltf"\nstates.a.clip = "wallk"')
    assert faults("graph.toml") == faults() == ["graph.toml:3 E202"]


def test_yaml_extends_toml(files, write):
    files('states.a.clip = "a"')
    write("more.yaml", "kind: animation\nextends: graph.toml\nmodel: puppet.gltf\nstates:\n  a:\n    clip: nope")
    assert faults() == ["more.yaml:6 E202"]


@pytest.mark.parametrize(
    ("has_graph", "animator", "code", "text"),
    [
        (False, 'clip = "Walk"', "E202", "did you mean `walk`?"),
        (False, 'clip = "walk", state = "a"', "E106", "with a `graph`"),
        (True, 'clip = "walk"', "E106", "not both"),
        (True, 'mode = "once"', "E106", "with a `clip`"),
        (True, 'state = "idel"', "E202", "did you mean `idle`?"),
        (True, "initial.sped = 1", "E202", "did you mean `speed`?"),
        (True, "initial.speed = true", "E103", "must be a finite number"),
        (True, 'initial.speed = "fast"', "E103", "a table of numbers"),
    ],
)
def test_fault_in_an_animator_is_reported_in_the_scene(files, has_graph, animator, code, text):
    files("parameters.speed = 0\nstates.idle = {}" if has_graph else None, animator)
    assert faults() == [f"scene.toml:5 {code}"] and text in str(only_fault())


def test_animator_needs_a_model(write):
    write("scene.toml", 'kind = "scene"\n[entities.ghost]\nAnimator.clip = "walk"')
    assert faults() == ["scene.toml:3 E102"]


def test_graph_that_does_not_fit_in_play_is_logged_once(play, write, capsys):
    app = play()
    write("bad.toml", 'kind = "animation"\nstates.a.clip = "nope"')
    app.animator.graph = "bad.toml"
    app.run(3)
    assert capsys.readouterr().err.count("bad.toml:2:17: error[E202]") == 1


def test_view_plays_a_clip_and_names_the_nearest_to_a_wrong_one(files, cli, tmp_path):
    files()
    assert cli("view", "puppet.gltf", "--clip", "slow", "--no-render", "--frames", 30, "--save", "s.toml").status == 0
    assert "time = 0.49999" in (text := (tmp_path / "s.toml").read_text()) or "time = 0.5" in text
    result = cli("view", "puppet.gltf", "--clip", "slo", "--no-render")
    assert result.status == 1 and "did you mean `slow`?" in result.err


def test_faulty_parameter_hides_only_the_faults_that_it_causes(files):
    files('parameters = { speed = "fast", x = 1 }\nstates.a.to.b = "speed > 1"\nstates.b.to.a = "y > 1"')
    assert faults() == ["graph.toml:2 E105", "graph.toml:4 E204"]
