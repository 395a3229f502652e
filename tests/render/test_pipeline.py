import json

import numpy as np
import pytest

from cinder import Environment, GpuError, ManifestError, Material, Mesh, SettingError, Transform
from cinder.gfx.subsystem import Gpu
from cinder.manifest.diagnostics import Report
from cinder.render.rendering import Rendering
from cinder.render.subsystem import Shaders
from tests.support import faults, only_fault, run

HEAD = 'kind = "pipeline"\nextends = "cinder:forward"\n[passes]\n'
COPY = "fn fragment(uv: vec2f) -> vec4f { return textureSample(ldr, linear_clamp, uv); }"
MINE = 'mine = { type = "fullscreen", shader = "a.wgsl", modifies = "ldr"'


@pytest.fixture
def plan(write, cli):
    def plan(passes, *flags):
        write("a.wgsl", COPY), write("p.toml", HEAD + passes), write("scene.toml", 'kind = "scene"')
        return json.loads(cli("graph", "frame", "scene.toml", "--pipeline", "p.toml", "--format", "json", *flags).out)

    return plan


@pytest.fixture
def with_passes(write, start):
    def with_passes(passes, shader, **options):
        write("a.wgsl", shader)
        return start(pipeline=write("p.toml", HEAD + passes), **options)

    return with_passes


def test_passes_go_directly_beside_their_anchors_even_disabled_ones(plan):
    lines = [
        f'{MINE.replace("mine", name)}, {side} = "fxaa" }}'
        for name, side in [("a", "after"), ("b", "after"), ("c", "before")]
    ]
    assert plan("\n".join([*lines, "fxaa.when = false"]))["passes"][-4:] == ["tonemap", "c", "a", "b"]


def test_disabling_a_pass_culls_what_only_it_needed(plan):
    culled = plan("bloom.when = false")["culled"]
    assert (culled["bloom"], culled["bloom_down"]) == ("`when = false` is false", "nothing reads what it writes")


def test_fast_pipeline_pays_for_no_output_that_nothing_asks_for(plan):
    graph = plan("", "--pipeline", "cinder:fast")
    assert [name for name in graph["passes"] if name != "integrate_brdf"] == [
        "cull_sun",
        "shadows",
        "cull_camera",
        "opaque",
        "transparent",
        "tonemap",
    ]
    assert {each["name"] for each in graph["resources"]}.isdisjoint({"linear_depth", "normals", "motion", "entity_id"})


def test_aliased_resources_never_overlap_and_the_saving_adds_up(plan):
    graph = plan("\n".join(MINE.replace("mine", f"mine{n}") + " }" for n in range(5)))
    position = {step["name"]: number for number, step in enumerate(graph["steps"])} | {"the frame's end": 999}
    free_from = {}
    for each in graph["resources"]:
        assert position[each["first"]] > free_from.get(each["slot"], -1)
        free_from[each["slot"]] = position[each["last"]]
    assert graph["bytes_saved_by_aliasing"] == sum(each["bytes"] for each in graph["resources"]) - graph["bytes"]
    assert graph["bytes_saved_by_aliasing"] >= 5 * 1280 * 720 * 4


def test_when_and_params_follow_settings_and_plans_are_cached(with_passes):
    passes = MINE + ', when = "settings.on", params.level = "settings.level / 2" }\n[settings]\non = true\nlevel = 1'
    app = with_passes(passes, "fn fragment(uv: vec2f) -> vec4f { return vec4f(uv, params.level, 1.0); }")
    assert run(app).read_frame("ldr")[0, -1, :3] == pytest.approx([1, 0, 0.5], abs=0.012)
    app.settings["on"] = False
    assert not run(app).read_frame()[..., :3].any()
    created = app.get(Gpu).device.created
    app.settings.update(on=True, level=0.5)
    assert run(app).read_frame("ldr")[0, 0, 2] == pytest.approx(0.25, abs=0.005)
    assert app.get(Gpu).device.created == created
    with pytest.raises(SettingError, match="did you mean `agx`"):
        app.settings["render.tonemap"] = "agxx"


def test_history_holds_last_frames_version(with_passes):
    shader = "fn fragment(uv: vec2f) -> vec4f { return textureSample(previous_count, nearest_clamp, uv) + 1.0; }"
    app = with_passes(
        'count = { type = "fullscreen", shader = "a.wgsl", reads = "previous_count", writes = "count" }', shader
    )
    first = app.read_frame("count")[0, 0, 0]
    assert (first, run(app, 4).read_frame("count")[0, 0, 0]) == (1, 5)


def test_compute_pass_fills_a_buffer_and_a_sized_texture(with_passes):
    passes = """
    fill = { type = "compute", shader = "a.wgsl", writes = ["small", "total"] }
    [resources]
    small = { format = "r32float", size = "size / 8" }
    total = { type = "buffer", element = "atomic<u32>", length = 1 }
    """
    shader = "fn compute(id: vec3u) { textureStore(small, id.xy, vec4f(f32(id.x))); atomicAdd(&total[0], 1u); }"
    app = run(with_passes(passes, shader, width=40, height=24), 2)
    assert (app.read_frame("small").tolist(), app.read_frame("total").tolist()) == ([[0, 1, 2, 3, 4]] * 3, [15])


def test_disabled_pass_hands_its_input_on(with_passes):
    app = with_passes("tonemap.when = false", "")
    app.world.spawn(Environment(background=(0.5, 0.25, 2)))
    assert app.read_frame("ldr")[9, 9, :3] == pytest.approx([0.5, 0.25, 1], abs=0.005)


@pytest.mark.parametrize(
    "name", ["shadows", "prepass", "gtao", "opaque", "transparent", "bloom_start", "integrate_brdf"]
)
def test_any_pass_can_be_switched_off(with_passes, name):
    app = with_passes(f"{name}.when = false", "")
    app.world.spawn(Environment(background=(0, 0, 1), ambient=(1, 1, 1)))
    app.world.spawn(Transform(scale=3), Mesh(), Material(base_color=(1, 0, 0)))
    assert name not in run(app).stats()["passes"]
    assert app.read_frame()[32, 32, :3].argmax() == (2 if name == "opaque" else 0)


def test_own_names_in_a_shader_do_not_clash_with_the_engines(with_passes):
    shader = "const lights = 0.5;\nstruct Frame { a: f32 }\n"
    shader += "fn fragment(uv: vec2f) -> vec4f { return vec4f(Frame(lights).a); }"
    assert with_passes(MINE + " }", shader).read_frame("ldr")[0, 0, 0] == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("pipeline", ["cinder:forward", "cinder:fast"])
def test_every_built_in_pass_compiles(start, pipeline):
    app = start(pipeline=pipeline)
    app.get(Shaders).programs.check(app.simulation.project.trial_steps, [], report := Report(), builtins=True)
    assert list(report) == []


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        (MINE + ', reads = "hdrr", when = false }', "E401"),
        (MINE + ', before = "tonemap" }', "E401"),
        (MINE + ', after = "tonemapp" }', "E202"),
        (MINE + ', after = "mine" }', "E203"),
        (MINE + ', when = "settings.nope" }', "E204"),
        (MINE + ', view = "sun" }', "E106"),
        (MINE + ', writes = "bloom_chain" }', "E402"),
        (MINE.replace("a.wgsl", "b.wgsl") + " }", "E201"),
        ("blom.when = false", "E102"),
        ('opaque.query = "with Nothing"', "E301"),
    ],
)
def test_faulty_pass_has_its_code_and_line(write, passes, expected):
    write(
        "a.wgsl",
        COPY.replace("-> vec4f", "-> Targets").replace("textureSample(ldr, linear_clamp, uv)", "Targets()")
        if "writes" in passes
        else COPY,
    )
    write("p.toml", HEAD + passes)
    assert faults() == [f"p.toml:4 {expected}"]


@pytest.mark.parametrize(
    ("shader", "place", "words"),
    [
        ("// é\r\nfn fragment(uv: vec2f) -> vec4f {\r\n    return vec4f(uvv, 0.0, 1.0);\r\n}", "a.wgsl:3:18", "`uv`"),
        ("fn fragment(uv: vec2f) -> vec4f {\n    let a = 1.0\n    return vec4f(a);\n}", "a.wgsl:3:5", "expected"),
        ("\nfn fragment(uv: vec2f) -> vec4f {\n    return uv * 2.0;\n}", "a.wgsl:3:12", "return"),
        ('#include "lib/b.wgsl"\n' + COPY, "lib/b.wgsl:2:11", "oops"),
        (
            "fn fragment(uv: vec2f) -> vec4f { return vec4f(" + "(" * 5000 + "1" + ")" * 5000 + "); }",
            "a.wgsl:1:1",
            "limit",
        ),
    ],
    ids=["name", "syntax", "type", "include", "depth"],
)
def test_shader_fault_is_at_the_users_line_even_in_a_disabled_pass(write, start, shader, place, words):
    write("a.wgsl", shader.encode()), write("lib/b.wgsl", b"\nconst a = oops;")
    write("p.toml", HEAD + MINE + ", when = false }")
    fault = only_fault()
    assert str(fault.location) == place and words in fault.message + fault.hint
    with pytest.raises(ManifestError) as caught:
        start(pipeline="p.toml")
    assert caught.value.diagnostics == (fault,)


def test_material_shader_keeps_its_params_and_displaces_every_pass(facing, write, hdr):
    write(
        "m.toml", 'kind = "material"\nshader = "m.wgsl"\nmax_displacement = 9\nparams = { glow = [0, 2, 0], push = 8 }'
    )
    write(
        "m.wgsl",
        """
        fn displace(v: Vertex) -> Vertex { var moved = v; moved.position.x += material.push; return moved; }
        fn surface(in: Fragment, standard: Surface) -> Surface {
            var s = standard; s.emissive = material.glow; return s;
        }
        """,
    )
    app = facing()
    app.world.spawn(Transform(position=(-8, 0, 0)), Mesh(), Material(source="m.toml"))
    assert (hdr(app)[32, 32].tolist(), app.read_frame("linear_depth")[32, 32]) == ([0, 2, 0], pytest.approx(4.5))


def test_material_shader_fault_is_found_by_validate(write):
    write("m.toml", 'kind = "material"\nshader = "m.wgsl"')
    write("m.wgsl", "fn surface(in: Fragment, standard: Surface) -> Surface {\n    return standrad;\n}")
    assert faults() == ["m.wgsl:2 E403"]


def test_taa_converges_on_the_true_coverage_of_an_edge(facing):
    app = facing(overrides={"settings.render.taa": True})
    app.world.spawn(
        Transform(position=(-5 + 0.5 / 6.4, 0, 0), scale=(10, 20, 1e-3)),
        Mesh(),
        Material(base_color=(0.1,) * 3, unlit=True),
    )
    assert run(app, 48).read_frame("hdr")[32, 31:34, 0] == pytest.approx([0.1, 0.05, 0], abs=0.012)


def test_each_pass_is_timed_where_the_device_has_timestamps(facing):
    stats = run(app := facing()).stats()
    assert (stats["gpu_ms"].get("tonemap", 0) > 0) == ("timestamp-query" in app.get(Gpu).device.features)


def test_lost_device_is_a_clear_error(facing):
    run(app := facing()).get(Gpu).device.raw.destroy()
    with pytest.raises(GpuError, match="the GPU was lost"):
        app.run_frame()


def test_unknown_resource_suggests_the_nearest(facing):
    with pytest.raises(GpuError, match="did you mean `normals`"):
        facing().read_frame("normal")


def test_sizes_through_zero_are_skipped_and_the_aspect_is_right_afterwards(facing):
    app = facing()
    app.world.spawn(Transform(scale=(2, 2, 1e-3)), Mesh())
    for size in [(0, 0), (800, 0), (1, 1), (160, 120)]:
        app.resize(*size)
        app.run_frame()
    rows, columns = np.nonzero(app.read_frame("entity_id"))
    assert (app.read_frame().shape, np.ptp(rows) + 1, np.ptp(columns) + 1) == ((120, 160, 4), 24, 24)


@pytest.mark.parametrize(
    ("entity", "needed"),
    [
        ('Mesh = {}, Material.source = "glass.toml"', "glass_fronts"),
        ('Mesh = {}, Material.source = "reader.toml"', "paint"),
        ("Mesh = {}, Appearance.tint = [1, 1, 1, 0.5]", "transparent"),
        ("Camera.auto_exposure = true", "adapt_exposure"),
    ],
)
def test_graph_lists_the_passes_that_the_scene_runs(write, cli, start, entity, needed):
    write("glass.toml", 'kind = "material"\ntransmission = 1')
    write("reader.toml", 'kind = "material"\nshader = "reader.wgsl"\nreads = ["painted"]')
    write("reader.wgsl", "fn surface(in: Fragment, standard: Surface) -> Surface { return standard; }")
    write("a.wgsl", "fn fragment(uv: vec2f) -> vec4f { return vec4f(1.0); }")
    write("cinder.toml", 'kind = "project"\npipeline = "p.toml"')
    write(
        "p.toml",
        'kind = "pipeline"\nextends = "cinder:forward"\nresources.painted.size = 8\n'
        'passes.paint = { type = "fullscreen", shader = "a.wgsl", before = "prepass", writes = "painted" }',
    )
    camera = "" if "Camera" in entity else "entities.eye = { Transform.position = [0, 0, 3], Camera = {} }"
    write("scene.toml", f'kind = "scene"\nentities.thing = {{ Transform = {{}}, {entity} }}\n{camera}')
    listed = json.loads(cli("graph", "frame", "scene.toml", "--format", "json").out)["passes"]
    assert needed in listed
    assert listed == list(run(start("scene.toml")).get(Rendering).renderer.plan.plan.passes)
