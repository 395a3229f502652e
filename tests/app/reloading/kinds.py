"""For each reloadable kind: a small project in which one file holds a number, and how to read that number back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cinder import Transform
from cinder.plugins.particles.gpu_data import PARTICLE
from cinder.render.rendering import Rendering
from tests.plugins.animation.puppet import place, write_puppet
from tests.plugins.audio.signals import sine, wav
from tests.plugins.particles.pools import live_pools
from tests.support import run

PIPELINE = (
    'kind = "pipeline"\nresources.ldr.format = "rgba16float"\n[passes.fill]\ntype = "fullscreen"\nwrites = "ldr"\n'
)
PIPELINE += 'shader = "fill.wgsl"\n'
FILL = "fn fragment(uv: vec2f) -> vec4f {{ return vec4f(vec3f({}) / 1000.0, 1.0); }}"
SCHEDULE = 'kind = "schedule"\nextends = "cinder:schedule"\n[systems.move]\nquery = "mut Transform"\nrun = "logic:{}"\n'
MOVE = "def move{}(ctx, transform):\n    transform.position[:, 0] = {}\n"
MODULE = 'schedule = "schedule.toml"'
GLOW = (
    "fn surface(in: Fragment, standard: Surface) -> Surface {{ var s = standard; s.emissive = vec3f({}); return s; }}"
)
CUBE = """entities.camera = { Transform.position = [0, 0, 2], Camera = {} }
entities.it = { Transform = {}, Mesh = {}, Material.source = "glow.toml" }"""


def quick_pipeline(write, render):
    """With nothing to draw, one that is quick to compile."""
    write("unused/fill.wgsl", FILL.format(1))
    return "cinder:fast" if render else write("unused/pipeline.toml", PIPELINE)


@dataclass
class Kind:
    file: str
    text: str
    """With `@` for the number. `broken` takes its place to make a fault."""
    broken: str
    read: Callable
    project: str = ""
    scene: str = "entities.it.Transform = {}"
    others: dict = field(default_factory=dict)
    render: bool = False

    def start(self, start, write):
        write("cinder.toml", f'kind = "project"\n{self.project}')
        write("scene.toml", f'kind = "scene"\n{self.scene}')
        write("tone.wav", wav(sine(1000)))
        write_puppet(Path("puppet.gltf"))
        for name, text in self.others.items():
            write(name, text)
        self.write(1)
        pipeline = None if "pipeline" in self.project else quick_pipeline(write, self.render)
        return run(start("scene.toml", render=self.render, pipeline=pipeline, debug_ui=False, width=16, height=16))

    def write(self, number, *, by_rename=False):
        path = Path("new.tmp" if by_rename else self.file)
        path.write_text(self.text.replace("@", str(number)))
        path.replace(self.file)


def _x(app):
    return app.world.entity("it")[Transform].position[0]


def _fill(app):
    return app.read_frame("ldr")[8, 8, 0] * 1000


def _glow(app):
    return run(app).read_frame("hdr")[8, 8, 0]


def _loudness(app):
    heard = app.audio.record()
    run(app, 12)
    return np.abs(heard.read()[-2400:]).max() / 0.5 * 200


def _speed(app):
    gpu_scene = run(app, 6).get(Rendering).renderer.gpu_scene
    pool = live_pools(app)[-1]
    ring = gpu_scene.device.read_buffer(pool.particles).view(PARTICLE.dtype)
    return ring[(pool._next - 1) % len(ring)]["velocity"][1]


def _stick(app):
    app.input.inject("key.w")
    return run(app).input.value("go")


def _spawned(app):
    entity = app.world.spawn(prefab="crate.toml")
    x = entity[Transform].position[0]
    app.world.despawn(entity)
    return x


def _cell(app):
    return app.table("table.toml")["a"].x


_TABLE = 'kind = "table"\nrow = "Cell"\n'
_ROW = {"logic.py": "from cinder import *\nclass Cell(Record):\n    x = fields.Float()"}
_OWN_PIPELINE = {"project": 'pipeline = "pipeline.toml"', "render": True}
_MATERIAL = 'kind = "material"\nshader = "glow.wgsl"\n'
_CRATE = 'kind = "scene"\nentities.crate.Transform.position = [@, 0, 0]'
_SYSTEM = {"schedule.toml": SCHEDULE.format("move")}

KINDS = {
    "shader": Kind(
        "fill.wgsl", FILL.format("@"), "nothing", _fill, **_OWN_PIPELINE, others={"pipeline.toml": PIPELINE}
    ),
    "include": Kind(
        *("level.wgsl", "const LEVEL = @;", "(", _fill),
        **_OWN_PIPELINE,
        others={"pipeline.toml": PIPELINE, "fill.wgsl": '#include "level.wgsl"\n' + FILL.format("LEVEL")},
    ),
    "pipeline": Kind(
        *("pipeline.toml", PIPELINE + "params.level = @", '"settings.none"', _fill),
        **_OWN_PIPELINE,
        others={"fill.wgsl": FILL.format("params.level")},
    ),
    "settings": Kind(
        *("cinder.toml", 'kind = "project"\npipeline = "pipeline.toml"\nsettings.level = @', '"high"', _fill),
        **_OWN_PIPELINE,
        others={
            "pipeline.toml": PIPELINE + 'params.level = "settings.level"',
            "fill.wgsl": FILL.format("params.level"),
        },
    ),
    "material": Kind(
        *("glow.toml", _MATERIAL + "params.glow = @", "[", _glow),
        scene=CUBE,
        others={"glow.wgsl": GLOW.format("material.glow")},
        render=True,
    ),
    "material shader": Kind(
        "glow.wgsl", GLOW.format("@"), "nothing", _glow, scene=CUBE, others={"glow.toml": _MATERIAL}, render=True
    ),
    "particles": Kind(
        *("effect.toml", 'kind = "particles"\nemitters.a = { rate = 60, lifetime = 0.05, speed = @ }', "true", _speed),
        scene='entities.it = { Transform = {}, ParticleEmitter.effect = "effect.toml" }',
        render=True,
    ),
    "schedule": Kind(
        *("schedule.toml", SCHEDULE.format("move@"), "_absent", _x, MODULE),
        others={"logic.py": "".join(MOVE.format(number, number) for number in range(1, 10))},
    ),
    "input": Kind(
        *("input.toml", 'kind = "input"\ncontexts.a.go = "key.w | scale(@)"', "(", _stick), 'input = "input.toml"'
    ),
    "animation": Kind(
        *("graph.toml", 'kind = "animation"\nparameters.x = 0\nstates.a = { clip = "slide", speed = @e-2 }', "x"),
        lambda app: -(place(app)[0] - place(run(app))[0]) * 6000,
        scene='entities.puppet = { Transform = {}, Model.source = "puppet.gltf", Animator.graph = "graph.toml" }',
    ),
    "ui": Kind(
        *("ui.toml", 'kind = "ui"\nelements.note = { type = "text", text = "{@}" }', "nothing"),
        lambda app: float(app.ui.text("note")),
        'ui = "ui.toml"',
    ),
    "translation": Kind(
        *("locales/de.po", 'msgid "none"\nmsgstr "@"\n', "{tick}"),
        lambda app: float(app.ui.text("note")),
        'ui = "ui.toml"\nlocales = "locales"\nlanguage = "settings.language"\nsettings.language = "de"',
        others={"ui.toml": 'kind = "ui"\nelements.note = { type = "text", text = "none" }', "locales/notes.txt": ""},
    ),
    "timeline": Kind(
        *(
            "show.toml",
            'kind = "timeline"\ntracks."it.Transform.position" = [{ at = 9999, value = [@, 0, 0] }]',
            "true",
        ),
        _x,
        scene='entities.it = { Transform = {}, Timeline.source = "show.toml" }',
    ),
    "mixer": Kind(
        *("mixer.toml", 'kind = "mixer"\nbuses.sfx.volume = @e-2\nbuses.master.volume = 0.5', "-1", _loudness),
        'subsystems.audio.mixer = "mixer.toml"',
        'entities.it.AudioSource = { sound = "tone.wav", loop = true, bus = "sfx", spatial = false }',
    ),
    "table": Kind("table.toml", _TABLE + "rows.a.x = @", "true", _cell, 'code = ["logic"]', others=_ROW),
    "table's CSV": Kind(
        *("rows.csv", "name,x\na,@", "many", _cell, 'code = ["logic"]'),
        others=_ROW | {"table.toml": _TABLE + 'source = "rows.csv"'},
    ),
    "table's class": Kind(
        *("logic.py", _ROW["logic.py"].replace("Float()", "Float(@)"), "(", _cell, 'code = ["logic"]'),
        others={"table.toml": _TABLE + "rows.a = {}"},
    ),
    "scene": Kind("scene.toml", 'kind = "scene"\nentities.it.Transform.position = [@, 0, 0]', "true", _x),
    "base scene": Kind("base.toml", _CRATE.replace("crate", "it"), "]", _x, scene='extends = "base.toml"'),
    "prefab": Kind("crate.toml", _CRATE, "true", _x, scene='entities.it.prefab = "crate.toml"'),
    "prefab of the code": Kind("crate.toml", _CRATE, "true", _spawned),
    "system": Kind("logic.py", MOVE.format("", "@"), "(", _x, MODULE, others=_SYSTEM),
    "helper module": Kind(
        *("tuning.py", "X = @", "1 / 0", _x, MODULE),
        others=_SYSTEM | {"logic.py": "from tuning import X\n" + MOVE.format("", "X")},
    ),
    "kernel": Kind(
        *("logic.py", MOVE.format("", "@") + "import cinder\nmove = cinder.kernel(move)", "ctx.nothing", _x),
        MODULE,
        others=_SYSTEM,
    ),
    "game": Kind(
        "logic.py",
        "from cinder import *\nclass Mine(Game):\n    def update(self, app, dt):\n"
        "        app.world.entity('it')[Transform].position = (@, 0, 0)",
        *("(", _x, 'game = "logic:Mine"'),
    ),
}
