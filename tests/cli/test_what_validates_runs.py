"""Content that could never work, which `validate` must not let through."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cinder.manifest import paths
from tests import gltf_builder
from tests.support import diagnostics, faults, only_fault

PIPELINE = 'kind = "pipeline"\nextends = "cinder:forward"\n'
STATES = "states = { playing = {}, paused = {} }\n"
WHITE = "fn fragment(uv: vec2f) -> vec4f { return vec4f(1.0); }\n"


def cinder(*words, **options):
    return subprocess.run([sys.executable, "-m", "cinder", *words], text=True, **{"capture_output": True} | options)


@pytest.fixture
def project(write):
    def project(more="", **parts):
        for kind, text in parts.items():
            head = {"pipeline": PIPELINE, "schedule": 'kind = "schedule"\nextends = "cinder:schedule"\n'}
            write(f"{kind}.toml", head.get(kind, f'kind = "{kind}"\n') + text)
        named = "".join(f'{kind} = "{kind}.toml"\n' for kind in parts if kind not in ("scene", "playtest"))
        write("cinder.toml", f'kind = "project"\n{named}{more}')

    return project


def test_shaders_that_could_not_be_compiled_fail_unless_that_is_allowed(project, write):
    write("a.wgsl", WHITE + "garbage")
    project(pipeline='passes.a = { type = "fullscreen", shader = "a.wgsl", modifies = "ldr" }')
    bare = os.environ | {"VK_DRIVER_FILES": "none", "VK_ICD_FILENAMES": "none"}
    refused, allowed = (cinder("validate", *flags, env=bare) for flags in ([], ["--allow-no-gpu", "--strict"]))
    assert refused.returncode == 1 and "pipeline.toml:3:8: error[E405]" in refused.stdout
    assert allowed.returncode == 0 and "WGSL was not compiled" in allowed.stdout


@pytest.mark.parametrize(
    ("condition", "culprit"),
    [
        ("settings.fog", "`settings.fog` is `true`"),
        ("settings.look == 'old'", '"old"'),
        ("state == 'paused'", '"paused"'),
    ],
)
def test_branch_that_only_another_value_takes_is_compiled(project, write, condition, culprit):
    write("a.wgsl", f"{WHITE}#if ON\ngarbage\n#endif")
    own = f'passes.a = {{ type = "fullscreen", shader = "a.wgsl", modifies = "ldr", defines.ON = "{condition}" }}'
    project(STATES, pipeline=f'settings = {{ fog = false, look = "new" }}\nchoices.look = ["new", "old"]\n{own}')
    assert faults() == ["a.wgsl:3 E403"] and culprit in only_fault().message


def test_pass_that_would_always_be_culled_is_told_where_to_go(project, write):
    write("a.wgsl", WHITE)
    own = 'passes.a = { type = "fullscreen", shader = "a.wgsl", modifies = "hdr"%s }'
    project(pipeline=own % "")
    assert faults() == ["pipeline.toml:3 E404"] and only_fault().hint == 'give it `before = "tonemap"`'
    project(pipeline=own % ', before = "tonemap"')
    assert faults() == []


BUTTON = 'elements.m.type = "menu"\nelements.b = {{ type = "button", parent = "m", text = "", {} }}'


@pytest.mark.parametrize(
    ("kind", "text", "meant"),
    [
        ("schedule", 'systems.a = { run = "logic:a", stage = "update", when = "state == \'pasued\'" }', "paused"),
        ("pipeline", "passes.fxaa.when = \"'acse' != settings.render.tonemap\"", "aces"),
        ("scene", "entities.a.Camera.active = \"settings.render.tonemap == 'acse'\"", "aces"),
        ("ui", BUTTON.format('set.state = "palying"'), "playing"),
        ("ui", BUTTON.format("when = \"hero.Gun.kind == 'riffle'\""), "rifle"),
        ("playtest", 'scene = "level.toml"\nsteps = [{ expect = "hero.Gun.kind == \'riffle\'" }]', "rifle"),
        ("playtest", 'scene = "level.toml"\nsteps = [{ until = "state == \'pasued\'" }]', "paused"),
    ],
)
def test_word_that_a_variable_can_never_be_is_an_error(project, write, kind, text, meant):
    gun = "class Gun(cinder.Component):\n    kind = cinder.fields.Enum(['pistol', 'rifle'])"
    write("logic.py", f"import cinder\ndef a(ctx): pass\n{gun}")
    write("level.toml", 'kind = "scene"\nentities.hero.Gun = {}')
    project(f'code = "logic"\n{STATES}', **{kind: text})
    fault = only_fault()
    assert (fault.location.path.name, str(fault.code), fault.hint) == (
        f"{kind}.toml",
        "E105",
        f"did you mean `{meant}`?",
    )


def test_ui_that_reads_an_entity_of_no_scene_is_warned_of(project):
    text = 'elements.a = {{ type = "text", text = "{{{}.Camera.fov}}" }}'
    project(ui=text.format("heor" * 2), scene="entities.hero.Camera = {}")
    assert faults() == ["ui.toml:2 W011"]
    project(ui=text.format("hero"))
    assert faults() == []


def test_one_fault_in_a_ui_brings_none_in_its_playtests(project):
    steps = '{ click = "a", expect = "visible(a) and ui.page == 1" }'
    ui = 'values.page = 1\nelements.a = { type = "button", text = "{nonsense}" }'
    project(ui=ui, scene="", playtest=f'scene = "scene.toml"\nsteps = [{steps}]')
    assert faults() == ["ui.toml:3 E204"]


@pytest.mark.parametrize(
    ("entities", "code", "advice"),
    [
        ('a.Material.camera = "b"\nb.Transform = {}', "E106", "no Camera"),
        ("a.Material.base_color = [255, 128, 0, 255]", "E104", '"#ff8000"'),
        ("a.Material.base_color = [255, 128, 0]\nb.Material.base_color = [1, 1, 0]", "E104", '"#ff8000"'),
        ("a.PointLight.color = [255, 128, 0, 128]", "E104", '"#ff800080"'),
        ("a = { repeat = 2100000, Mesh = {} }", "E004", "2,100,000 meshes"),
        ("a = { repeat = 2800000, Transform = {} }\nb.Mesh = {}", "E004", "where any is drawn"),
        ('a = { repeat = 3000000, Model.source = "arm.gltf" }', "E004", "with its models' nodes"),
        ('a.Model.source = "arm.gltf"\n"a/root".parent = "a/tip"', "E203", "a/root"),
    ],
)
def test_scene_that_cannot_work_is_refused(project, tmp_path, entities, code, advice):
    gltf = gltf_builder.Gltf()
    gltf.add("nodes", name="root", children=[1]), gltf.add("nodes", name="middle", children=[2])
    gltf.add("nodes", name="tip")
    gltf.write(tmp_path / "arm.gltf")
    project(scene=f"[entities]\n{entities}")
    assert (str(only_fault().code), only_fault().location.line, advice in str(only_fault())) in [
        (code, line, True) for line in (3, 4)
    ]


def test_setting_that_the_pipeline_cannot_take_is_blamed(project):
    project("settings.render.scale = 5")
    assert faults() == ["cinder.toml:2 E104"]


def test_bright_colours_pass(project):
    project(scene="entities.a.Material = { emissive = [200, 100, 0], base_color = [2, 2, 2] }")
    assert faults() == []


@pytest.mark.parametrize(
    ("kind", "text"), [("particles", "emitters.a = { rate = 1, color = %s }"), ("ui", "theme.accent = %s")]
)
def test_bytes_for_a_colour_are_refused_in_other_kinds(write, kind, text):
    write("a.toml", f'kind = "{kind}"\n' + text % [255, 128, 0, 255])
    assert "#ff8000" in str(only_fault())


def test_compute_pass_that_is_too_deep_is_refused(project, write):
    write("a.wgsl", "fn compute(id: vec3u) {}")
    project(pipeline='passes.a = { type = "compute", shader = "a.wgsl", writes = "x", threads = [1, 1, 70000] }')
    assert faults() == ["pipeline.toml:3 E104"]


@pytest.mark.parametrize(
    ("typed", "meant"), [("key.esc", "key.escape"), ("key.Return", "key.enter"), ("del", "key.delete")]
)
def test_key_by_its_other_name_gets_the_right_hint(project, typed, meant):
    project(input=f'contexts.game.a = "{typed}"')
    assert only_fault().hint == f"did you mean `{meant}`?"


def test_many_missing_files_are_each_compared_with_a_few(project, write, monkeypatch):
    for number in range(300):
        write(f"art/rock_{number}.toml", "")
    project(scene="".join(f'entities.e{number}.prefab = "art/rock_{number}.tml"\n' for number in range(300)))
    compared, suggest = [], paths.suggest
    monkeypatch.setattr(paths, "suggest", lambda word, known: compared.append(len(known)) or suggest(word, known))
    hints = [each.hint for each in diagnostics("scene.toml")]
    assert hints == [f"did you mean `rock_{number}.toml`?" for number in range(300)] and max(compared) <= 64


def test_names_in_python_that_the_project_lacks_are_warned_of(project, write):
    code = """
        import cinder
        def a(ctx, enemy):
            é = ctx.input.pressed("jupm") or ctx.input.player(1).value("jump")
            ctx.state = "pasued" if ctx.settings["volum"] else "paused"
            if ctx.state in ("playing", "plaing"):
                ctx.scenes.load("levle.toml"), ctx.scenes.switch("scene.toml")
            ctx.commands.spawn(cinder.Model(source="fox.glb"), cinder.Environment(map="sky"), prefab="coin.toml")
            ctx.scenes.save("checkpoint.toml"), ctx.scenes.load("checkpoint.toml"), ctx.scenes.load(f"{é}.toml")
            enemy.state = "angry"
            ctx.scenes.save(f"saves/slot{é}.cscene"), ctx.scenes.load("saves/slot1.cscene")
            ctx.settings["render.quality"] = "lwo"
            ctx.settings.update({"strom": ctx.input.value(action="mvoe")})
            match ctx.state:
                case "playing" | "pausd": pass
    """
    write("logic.py", code)
    project(f'code = "logic"\n{STATES}settings.volume = 1', input='contexts.game.jump = "key.space"', scene="")
    found = diagnostics()
    assert {str(each.code) for each in found} == {"W011"}
    quoted = [each.location.text[each.location.column - 1 :].split('"')[1] for each in found]
    assert quoted == [
        "jupm",
        "pasued",
        "volum",
        "plaing",
        "levle.toml",
        "fox.glb",
        "coin.toml",
        "lwo",
        "strom",
        "mvoe",
        "pausd",
    ]


def test_annotations_start_at_the_repository_and_hold_no_control_character(write, cli, monkeypatch):
    write(".git/HEAD", ""), write("games/one/a.toml", 'kind = "scene"\n"a\\u001b[31m" = 1')
    monkeypatch.chdir("games")
    printed = cli("validate", "--format", "github").out
    assert printed.startswith("::error file=games/one/a.toml,line=2") and "\x1b" not in printed


def test_output_that_cannot_be_written_is_one_line(write):
    write("a.toml", 'kind = "scene"')
    with Path("/dev/full").open("w") as full:
        done = cinder("validate", "--format", "json", capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, "error: cannot write the output: No space left on device\n")


def test_watch_checks_again_when_a_file_is_changed_or_added(project, write):
    write("logic.py", "import cinder")
    project('code = "logic"', scene="entities.a.Gun = {}")
    command = [sys.executable, "-m", "cinder", "validate", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            summaries = (line.strip() for line in process.stdout if "checked:" in line)
            assert next(summaries) == "2 manifests checked: 1 error, 0 warnings"
            write("logic.py", "import cinder\nclass Gun(cinder.Component): pass")
            assert next(summaries) == "2 manifests checked: 0 errors, 0 warnings"
            write("more/b.yaml", "kind: scene")
            assert next(summaries) == "3 manifests checked: 0 errors, 0 warnings"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
