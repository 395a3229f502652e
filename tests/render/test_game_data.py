"""A game's own data in materials and passes."""

import numpy as np
import pytest

import cinder
from cinder import Camera, GpuError, Material, Mesh, Transform
from tests.drawing import png
from tests.support import only_fault, run

LOGIC = """
from cinder import Component, fields

class Blob(Component):
    radius = fields.Float(0.25)
    shade = fields.Color()
    number = fields.Int(7)
"""
STEP = """
resources.total = { type = "buffer", element = "u32", length = 1, keep = true }
[passes.step]
type = "compute"
shader = "step.wgsl"
modifies = "total"
threads = 1
"""
SHOW = '[passes.show]\ntype = "fullscreen"\nshader = "show.wgsl"\nbefore = "tonemap"\nmodifies = "hdr"\n'


@pytest.fixture
def game(write, flat):
    """A project with a component, a pipeline's lines, a material's lines, and shaders by name."""

    def game(pipeline="", material=None, starts=True, **shaders):
        write("logic.py", LOGIC)
        write(
            "cinder.toml",
            'kind = "project"\ncode = "logic"\npipeline = "p.toml"\nsettings = { wind = 0.25, on = true }',
        )
        write("p.toml", f'kind = "pipeline"\nextends = "cinder:forward"\n{pipeline}')
        if material is not None:
            write("m.toml", f'kind = "material"\nshader = "m.wgsl"\n{material}')
        for name, code in shaders.items():
            write(f"{name}.wgsl", code)
        if not starts:
            return None
        app = flat(project="cinder.toml", pipeline=None)
        app.Blob = __import__("logic").Blob
        return app

    return game


def painted(color):
    body = f"var r = s; r.base_color = vec4f({color}, 1.0); return r;"
    return f"fn surface(in: Fragment, s: Surface) -> Surface {{ {body} }}"


def shown(color):
    return f"fn fragment(uv: vec2f) -> vec4f {{ return vec4f({color}, 1.0); }}"


def cube(app, x, *more):
    return app.world.spawn(Transform(position=(x, 0, 0)), Mesh(), Material(source="m.toml", unlit=True), *more)


def test_material_reads_each_entitys_fields_and_a_setting(game, hdr):
    code = painted("in.instance.radius * in.instance.shade.g, f32(in.instance.number % 1000) / 100.0, material.wind")
    app = game(
        material='instance = ["Blob.radius", "Blob.shade", "Blob.number"]\nparams.wind = "settings.wind"', m=code
    )
    first, _ = cube(app, -2, app.Blob(radius=2, shade=(0, 0.25, 0), number=2**30 + 200 - 2**30 % 1000)), cube(app, 2)
    assert hdr(app)[32, [16, 48]] == pytest.approx(np.array([(0.5, 2, 0.25), (0.25, 0.07, 0.25)]), abs=2e-3)
    first[app.Blob].radius, app.settings["wind"] = 3, 0.5
    assert hdr(app)[32, 16] == pytest.approx((0.75, 2, 0.5), abs=2e-3)
    app.world.remove(first, app.Blob)
    assert hdr(app)[32, 16] == pytest.approx((0.25, 0.07, 0.5), abs=2e-3)


@pytest.mark.parametrize(
    ("pipeline", "material"), [("", 'reads = "lift"'), ('passes.opaque.reads = "lift"', "")], ids=["own", "pass's"]
)
@pytest.mark.parametrize(
    ("kind", "read", "values"),
    [
        ('format = "r32float", size = 1', "textureLoad(lift, vec2i(0), 0).r", [[2]]),
        ('type = "buffer", length = 1', "lift[0]", [2]),
    ],
    ids=["texture", "buffer"],
)
def test_displace_reads_a_resource_that_python_writes(game, hdr, pipeline, material, kind, read, values):
    code = f"fn displace(v: Vertex) -> Vertex {{ var r = v; r.position.y += {read}; return r; }}"
    app = game(f"resources.lift = {{ {kind}, keep = true }}\n{pipeline}", f"max_displacement = 2\n{material}", m=code)
    cube(app, 0)
    assert hdr(app)[[16, 32], 32, 0] == pytest.approx([0, 0.8], abs=1e-3)
    app.write_resource("lift", np.array(values, float))
    assert hdr(app)[[16, 32], 32, 0] == pytest.approx([0.8, 0], abs=1e-3)
    assert np.isfinite(app.read_frame("linear_depth")[[16, 32], 32]).tolist() == [True, False]


def test_material_reads_what_a_later_listed_pass_makes_in_the_same_frame(game, hdr):
    waves = '[passes.waves]\ntype = "fullscreen"\nshader = "waves.wgsl"\nwrites = "waves"\nparams.x = "settings.wind"'
    app = game(
        waves,
        'reads = "waves"',
        m=painted("textureSample(waves, linear_clamp, in.uv).rgb"),
        waves=shown("params.x, 0.0, 1.0"),
    )
    cube(app, 0)
    assert hdr(app)[32, 32] == pytest.approx((0.25, 0, 1), abs=1e-3)


def test_pass_and_material_may_use_the_same_names(game, hdr):
    own = "fn hash() -> f32 { return 0.25; }\n"
    own += "fn fragment(in: Fragment, s: Surface) -> vec4f { return s.base_color * hash(); }"
    app = game(
        'passes.opaque.shader = "own.wgsl"',
        "",
        own=own,
        m="fn hash() -> f32 { return 2.0; }\n" + painted("vec3f(hash())"),
    )
    cube(app, 0)
    assert hdr(app)[32, 32] == pytest.approx(0.5, abs=1e-3)


def test_query_lists_entities_of_every_archetype_as_they_come_and_go(game, hdr):
    code = """fn fragment(uv: vec2f) -> vec4f {
        var sum = 0.0;
        for (var i = 0u; i < blobs_count; i++) { sum += blobs[i].radius * blobs[i].position.x; }
        return vec4f(sum, f32(blobs_count), 0.0, 1.0);
    }"""
    blobs = 'resources.blobs = { query = "Blob, Transform", fields = ["Blob.radius", "WorldTransform.position"] }\n'
    app = game(blobs + SHOW + 'reads = "blobs"', show=code)
    assert hdr(app)[0, 0].tolist() == [0, 0, 0]
    first = app.world.spawn(Transform(position=(2, 0, 0)), app.Blob(radius=3))
    app.world.spawn(Transform(position=(1, 0, 0)), app.Blob(radius=1), Mesh(), parent=first)
    assert hdr(app)[0, 0].tolist() == [9, 2, 0]
    many = app.world.spawn_many(1000, Transform(position=(4, 0, 0)), app.Blob())
    assert hdr(app)[0, 0].tolist() == [1009, 1002, 0]
    app.world.despawn(many)
    first[Transform].position = (0, 0, 0)
    assert hdr(app)[0, 0].tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("table", "place", "expected"),
    [
        ('file = "a.png"', "uv", (1, 0.2159, 0)),
        ('file = "a.png", srgb = false', "uv", (1, 128 / 255, 0)),
        ('file = "a.cube"', "vec3f(0.75, 0.25, 0.5)", (0.25, 1, 0)),
    ],
)
def test_pass_reads_a_file(game, hdr, write, table, place, expected):
    write("a.png", png(np.array([[(255, 128, 0)]], np.uint8)))
    rows = "".join(f"{b / 2} {r} {g}\r\n" for b, g, r in np.ndindex(2, 2, 2))
    write("a.cube", f'\ufeffTITLE "é"\r\n# a comment\r\nLUT_3D_SIZE 2\r\n{rows}'.encode())
    app = game(
        f"resources.a = {{ {table} }}\n" + SHOW + 'reads = "a"',
        show=shown(f"textureSample(a, linear_clamp, {place}).rgb"),
    )
    assert hdr(app)[5, 5] == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize(("per", "steps"), [("", 5), ('per = "camera"', 10)])
def test_kept_buffer_is_stepped_once_a_frame_and_never_by_reading(game, per, steps):
    app = game(STEP + per, step="fn compute(id: vec3u) { total[0] += 1u; }")
    app.world.spawn(Transform(), Camera(viewport=(0, 0, 0.5, 0.5), order=1))
    assert run(app, 5).read_frame("total").tolist() == [steps]
    app.read_frame("entity_id"), app.read_frame("normals")
    assert app.read_frame("total").tolist() == [steps] and run(app).read_frame("total").tolist() == [steps * 6 // 5]


def test_history_starts_afresh_after_its_pass_was_off(game, hdr):
    code = shown("textureLoad(previous_trail, vec2i(0), 0).rgb + 1.0")
    trail = '[passes.trail]\ntype = "fullscreen"\nshader = "t.wgsl"\nbefore = "show"\n'
    trail += 'reads = "previous_trail"\nwrites = "trail"\nwhen = "settings.on"\n'
    app = game(
        SHOW + 'reads = "trail"\nwhen = "settings.on"\n' + trail,
        t=code,
        show=shown("textureLoad(trail, vec2i(0), 0).rgb"),
    )
    assert hdr(run(app, 4))[0, 0, 0] == 5
    app.settings["on"] = False
    run(app, 3).settings["on"] = True
    assert hdr(app)[0, 0, 0] == 1


DOTS = """
[resources.dots]
type = "buffer"
struct = "Dot"
element = { size = "f32", place = "vec3f", hits = "u32" }
length = 3
keep = true
[passes]
rise = { type = "compute", shader = "rise.wgsl", before = "prepass", modifies = "dots", threads = "dots" }
[passes.draw]
type = "geometry"
shader = "dot.wgsl"
after = "opaque"
mesh = "cube"
instances = "dots"
reads = "dots"
modifies = ["hdr", "depth"]
"""
DOT = """fn vertex(v: Vertex) -> Vertex {
    var r = v;
    r.position = dots[v.index].place + v.position * dots[v.index].size;
    return r;
}
fn fragment(in: Fragment, s: Surface) -> vec4f { return vec4f(f32(in.index) + 1.0); }"""


def test_pass_draws_from_structs_that_a_compute_pass_moves(game, hdr):
    app = game(DOTS, dot=DOT, rise="fn compute(id: vec3u) { dots[id.x].place.y += 1.0; dots[id.x].hits += id.x; }")
    app.write_resource("dots", {"size": [1, 2], "place": [(-2, 0, 0), (2, -3, 0)]})
    expected = 1 * ((abs(app.x + 2) < 0.5) & (abs(app.y - 2) < 0.5)) + 2 * ((abs(app.x - 2) < 1) & (abs(app.y + 1) < 1))
    assert (hdr(run(app))[..., 0] == expected).all()
    dots = app.read_frame("dots")
    assert dots["hits"].tolist() == [0, 2, 4] and dots["place"][:, 1].tolist() == [2, -1, 2]
    app.write_resource("dots", dots)
    for wrong, message in [({"sise": [1]}, "sise"), ({"size": [1] * 4}, "3"), ({"size": [np.nan]}, "dots")]:
        with pytest.raises(GpuError, match=message):
            app.write_resource("dots", wrong)
    with pytest.raises(GpuError, match="keep"):
        app.write_resource("hdr", np.zeros((64, 64, 4)))


def test_particles_follow_appearance_and_a_cameras_query(game, hdr, write):
    write("e.toml", 'kind = "particles"\n[emitters.a]\nrate = 600\nlifetime = 0.05\nsize = 1\nspeed = 0')
    app = game()
    emitter = app.world.spawn(Transform(), cinder.ParticleEmitter(effect="e.toml"), cinder.Appearance(), app.Blob())
    for query, visible, is_seen in [
        ("", True, True),
        ("without Blob", True, False),
        ("with Blob", True, True),
        ("", False, False),
    ]:
        app.world.entity("camera")[Camera].query, emitter[cinder.Appearance].visible = query, visible
        assert hdr(run(app, 6)).any() == is_seen


@pytest.mark.parametrize(
    ("pipeline", "material", "message"),
    [
        ("", 'instance = ["Blob.radios"]', "radios"),
        ("", 'instance = ["Camera.query"]', "query"),
        ("", 'reads = "wavs"', "no resource `wavs`"),
        ("", 'reads = "ldr"', "after the world has been drawn"),
        ("", 'params.wind = "settings.wnid"', "wnid"),
        ('resources.a = { query = "Blob" }', "", "fields"),
        ('resources.a = { file = "logic.py" }', "", "logic.py"),
        ('resources.a = { type = "buffer", element = { let = "f32" }, length = 1, keep = true }', "", "`let`"),
    ],
)
def test_fault_is_located(game, pipeline, material, message):
    game(pipeline, material, starts=False, m=painted("vec3f(1.0)"))
    assert message in only_fault().message and only_fault().location.line == 3
