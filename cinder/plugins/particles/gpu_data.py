"""The types of pass over particles, and what their shaders see. Times are in seconds, but for those in beats."""

from zlib import crc32

import numpy as np

from cinder import PassType
from cinder.extend import Array, Struct
from cinder.plugins.particles.effect import MAX_STOPS, SHAPES, STEP_RATE, Emitter
from cinder.plugins.particles.subsystem import basis_with_up

BEATS_PER_STEP = 1024
"""A whole number of beats, which may wrap, stays exact however long the game runs."""

PARTICLE = Struct(
    "Particle",
    {
        "position": "vec3f",
        "age": "f32",
        "velocity": "vec3f",
        "lifetime": "f32",
        "tint": "vec4f",
        "scale": "f32",
        "birth": "u32",  # in beats
        "serial": "u32",
    },
)
SOURCE = Struct(
    "ParticleSource",
    {
        "matrix": "mat3x4f",
        "velocity": "vec3f",
        "scale": "f32",
        "tint": "vec4f",
        "first": "i32",  # its first particle's position, counted from the oldest in the pool
        "age": "f32",
        "interval": "f32",
        "history": "f32",  # for how long it is known to have had that velocity
    },
)
POOL = Struct(
    "ParticlePool",
    {
        **dict.fromkeys(["oldest", "count", "source_count", "now"], "u32"),
        "seconds": "f32",
        "first_sprite": "u32",  # where its own start in the list of all pools' sprites
        "undrawn": "u32",  # how many of its oldest have no room there
        "layer": "u32",  # its texture's, plus 1
        "unseen_by": "vec2u",
    },
)
SPRITE_SEED = Struct(
    "SpriteSeed",
    {
        "position": "vec3f",
        "life": "f32",  # negative for none
        "streak": "vec3f",
        "width": "f32",
        "color": "vec4f",
        "angle": "f32",
        "look": "u32",  # its softness as a half float, then a bit for whether it covers, and then its pool's `layer`
        "unseen_by": "vec2u",
    },
)
"""What a sprite is, whichever camera looks."""
MAX_SPRITES = 2**21
SPRITE_LIST = Struct("SpriteList", {"count": "u32", "half": "u32", "is_sorted": "u32"})
"""The order has two halves, which the steps of the sort go to and fro between. `half` is where it ends."""
MERGE = Struct("SpriteMerge", {"run": "u32", "source": "u32"})
MERGED_RUNS = 4
_AS_GIVEN = {
    **dict.fromkeys(["box", "offset", "gravity"], "vec3f"),
    **dict.fromkeys(["lifetime", "speed", "angle", "spin"], "vec2f"),
    **dict.fromkeys(["radius", "spread", "drag", "turbulence", "eddy_size"], "f32"),
    **dict.fromkeys(["size_variation", "stretch", "softness"], "f32"),
}
EMITTER = Struct(
    "ParticleEmitter",
    {
        "aim": "mat3x4f",  # turns +Y to its direction
        "colors": f"array<vec4f, {MAX_STOPS}>",
        "curves": f"array<vec4f, {MAX_STOPS}>",  # size, brightness and opacity
        "stops": "vec4u",  # how many each of those three has, and then the colours
        **_AS_GIVEN,
        **dict.fromkeys(["shape", "seed", "covers"], "u32"),
    },
)


def emitter_record(emitter: Emitter) -> Array:
    records = np.zeros(1, EMITTER.dtype)
    record, curves = records[0], (emitter.size, emitter.brightness, emitter.opacity)
    for name in _AS_GIVEN:
        record[name] = getattr(emitter, name)
    record["aim"][:, :3] = basis_with_up(np.array([emitter.direction]))[0]
    record["colors"][: len(emitter.color)] = emitter.color
    for number, curve in enumerate(curves):
        record["curves"][: len(curve), number] = curve
    record["stops"] = [*map(len, curves), len(emitter.color)]
    record["shape"], record["seed"] = SHAPES.index(emitter.shape), crc32(ascii(emitter.name).encode())
    record["covers"] = emitter.blend != "add"
    return records


_WGSL = (
    "".join(f"const SHAPE_{name.upper()} = {number}u;\n" for number, name in enumerate(SHAPES))
    + f"const BEATS_PER_SECOND = {BEATS_PER_STEP * STEP_RATE}.0;\n"
    + f"const MERGED_RUNS = {MERGED_RUNS}u;\n"
    + "".join(each.wgsl for each in (PARTICLE, SOURCE, POOL, EMITTER, SPRITE_SEED, SPRITE_LIST, MERGE))
)
_OF_LIST = {"sprite_list": "uniform SpriteList", "sprites": "storage array<SpriteSeed>"}

SIMULATION = PassType(
    name="particles",
    runs="compute",
    wgsl=_WGSL,
    bindings={
        "emitter": "uniform ParticleEmitter",
        "pool": "uniform ParticlePool",
        "particles": "writable array<Particle>",
        "particle_sources": "storage array<ParticleSource>",
        "sprites": "writable array<SpriteSeed>",
    },
    threads="pool.count",
)
SORTING = PassType(
    name="particle_sorting",
    runs="compute",
    wgsl=_WGSL,
    bindings=_OF_LIST | {"merge": "uniform SpriteMerge", "sprite_order": "writable array<vec2u>"},
    threads="sprite_list.count",
)
SPRITES = PassType(
    name="particles",
    shader="particle_sprite.wgsl",
    wgsl=_WGSL,
    bindings=_OF_LIST | {"sprite_order": "storage array<vec2u>", "particle_textures": "texture_2d_array<f32>"},
    varyings="Sprite",
    finish="finish_sprite",
    may_write_depth=False,
)
