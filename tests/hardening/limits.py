"""Validates content that is past a limit, or large but within all, with its memory and CPU time capped.

    python -m tests.hardening.limits FOLDER [CASE...]

It prints a line of JSON for each case. A case that breaks a cap ends the process.
"""

import json
import math
import resource
import struct
import sys
import time
import zlib
from pathlib import Path
from unittest import mock

import psutil

from cinder.authoring import validation

# ruff: noqa: E501  # a case a line

SPARE_BYTES, SECONDS = 2**30, 20
SCENE, MIXER = 'kind = "scene"\n', 'kind = "mixer"\n'
PIPELINE = 'kind = "pipeline"\n'
COPY = '{ type = "fullscreen", shader = "cinder:fxaa.wgsl", %s }\n'
PAINT = "passes.paint = " + COPY % 'writes = "ldr"'


def lines(form, count, join="\n"):
    return join.join(form.replace("@", str(number)).replace("$", str(number + 1)) for number in range(count))


def nested(form, levels, core):
    for _ in range(levels):
        core = form.replace("@", core)
    return core


def computed(text, repeat=1):
    return {"a.toml": f'{SCENE}entities.a = {{ repeat = {repeat}, Camera.order = "{text}" }}'}


def shader(text, **more):
    own = PAINT.replace("cinder:fxaa.wgsl", "a.wgsl")
    return {"a.toml": PIPELINE + own, "a.wgsl": f"{text}\nfn fragment(uv: vec2f) -> vec4f {{}}", **more}


def image(content):
    return {"a.toml": SCENE + 'entities.a.Material.texture = "image"', "image": content}


def png(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND")


def ktx2(width, height, level_bytes):
    numbers = (37, 1, width, height, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 104, level_bytes, level_bytes)
    return b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<13I5Q", *numbers) + bytes(64)


def chain(form, count, last):
    return {f"a{n or ''}.toml": form.replace("$", f"a{n + 1}.toml") for n in range(count)} | {f"a{count}.toml": last}


BOMB = "kind: mixer\nl0: &l0 [x, x]\n" + lines("l$: &l$ [*l@, *l@, *l@, *l@, *l@, *l@, *l@, *l@]", 30)
TENFOLD = SCENE + 'entities.root = {}\nentities.part = { parent = "root", repeat = 10, prefab = "$" }'

PAST = {  # each with words of its first error; a number stands for a file of so many zeros
    "manifest size": ("64 MB", lambda: {"a.toml": 64 * 2**20 + 1}),
    "TOML lists": ("64 levels", lambda: {"a.toml": MIXER + "a = " + "[" * 10**6}),
    "TOML keys": ("64 levels", lambda: {"a.toml": MIXER + "a." * 10**5 + "a = 1"}),
    "TOML keys in tables": ("64 levels", lambda: {"a.toml": SCENE + "entities.a.Mesh.shape = " + nested("{" + "a." * 60 + "a = @}", 60, "1")}),
    "TOML after an open string": ("64 levels", lambda: {"a.toml": MIXER + 'a = "\\\nb = ' + "[" * 10**5 + '"'}),
    "YAML lists": ("64 levels", lambda: {"a.yaml": "kind: mixer\na: " + "[\n" * 10**6}),
    "YAML blocks": ("64 levels", lambda: {"a.yaml": "kind: mixer\na:\n" + "- " * 10**5}),
    "YAML aliases": ("64 MB", lambda: {"a.yaml": BOMB}),
    "YAML deep aliases": ("64 levels", lambda: {"a.yaml": "kind: mixer\nl0: &l0 []\n" + lines("l$: &l$ [*l@]", 99)}),
    "extends": ("64 levels", lambda: chain(MIXER + 'extends = "$"', 70, MIXER)),
    "expression length": ("4096 characters", lambda: computed("1+" * 2048 + "1")),
    "expression depth": ("64 levels", lambda: computed(nested("(@)", 2000, "1"))),
    "expression signs": ("64 levels", lambda: computed("-" * 4000 + "1")),
    "powers": ("inf", lambda: computed("9 ** 9 ** 9 ** 9")),
    "query length": ("4096", lambda: {"a.toml": PIPELINE + PAINT[:-3].replace("fullscreen", "geometry") + f', query = "{"Mesh, " * 999}" }}'}),
    "binding length": ("4096", lambda: {"a.toml": f'kind = "input"\ncontexts.a.b = "key.a{" | invert" * 999}"'}),
    "repeat": ("10,000,000", lambda: {"a.toml": SCENE + f"entities.a.repeat = {2**63 - 1}"}),
    "repeats together": ("10,000,000", lambda: {"a.toml": SCENE + lines("entities.e@.repeat = 5000001", 2)}),
    "prefabs that multiply": ("10,000,000", lambda: chain(TENFOLD, 30, SCENE + "entities.a = {}")),
    "prefab depth": ("64 levels", lambda: chain(SCENE + 'entities.a.prefab = "$"', 70, SCENE + "entities.a = {}")),
    "shader size": ("1 MB", lambda: shader("//" + "a" * 2**20)),
    "shader includes": ("1 MB", lambda: shader('#include "b"\n#include "c"', b="a" * 10**6, c="a" * 10**6)),
    "shader depth": ("64 levels", lambda: shader(f"const a = {nested('(@)', 5000, '1')};")),
    "shader terms": ("500 operators", lambda: shader(f"const a = {'1 + ' * 20000}1;")),
    "shader types": ("64 levels", lambda: shader(f"alias A = {'array<1, ' * 40000}1{'>, 1' * 39999}>;")),
    "shader names": ("2,048", lambda: shader(lines("const c@ = c$;", 45000))),
    "PNG side": ("16,384", lambda: image(png(16385, 1))),
    "PNG claim": ("more than the file holds", lambda: image(png(16384, 16384))),
    "Radiance side": ("16,384", lambda: image(b"#?RADIANCE\n\n-Y 99999 +X 99999\n")),
    "Radiance claim": ("image", lambda: image(b"#?RADIANCE\n\n-Y 16384 +X 16384\n")),
    "KTX2 side": ("16,384", lambda: image(ktx2(2**31, 1, 64))),
    "KTX2 claim": ("image", lambda: image(ktx2(16384, 16384, 2**30))),
    "glTF claim": ("a.glb", lambda: {"a.glb": b"glTF" + struct.pack("<3I", 2, 2**32 - 1, 2**32 - 99) + b"JSON{}"}),
    "binary scene claim": ("header says", lambda: {"a.cscene": struct.pack("<8sIIQQ", b"\x89CSCENE\n", 0, 1, 2**60, 2**59)}),
    "passes": ("1,024", lambda: {"a.toml": PIPELINE + lines("passes.p@ = {}", 1025)}),
    "systems": ("1,024", lambda: {"a.toml": 'kind = "schedule"\n' + lines("systems.s@ = {}", 1025)}),
    "bindings": ("2,048", lambda: {"a.toml": 'kind = "input"\n' + lines('contexts.a.b@ = "key.a"', 2049)}),
    "resource memory": ("2,048", lambda: {"a.toml": PIPELINE + "resources.a = { size = 8192, layers = 99 }\n" + PAINT + "passes.b = " + COPY % 'writes = "a"'}),
    "frame memory": ("16,384", lambda: {"a.toml": PIPELINE + PAINT + lines("resources.r@ = { size = 8192, keep = true }\npasses.p@ = " + COPY % 'writes = "r@"', 40)}),
    "levels and layers": ("2,048", lambda: {"a.toml": PIPELINE + "resources.a = { size = 256, layers = 256, mips = 9 }\n" + PAINT + "passes.b = " + COPY % 'writes = "a", levels = "each"'}),
    "threads": ("threads", lambda: {"a.toml": PIPELINE + 'passes.a = { type = "compute", shader = "cinder:assign_lights.wgsl", writes = "ldr", threads = [9999, 9999, 9999] }'}),
}  # fmt: skip

WITHIN = {  # by size. A careless reading of each costs the square of that, or more
    "nested vectors": lambda size: computed(nested("vec4(@).x", 30, "1")),
    "nested random": lambda size: computed(nested("random(@, 0)", 60, "0")),
    "nested comparisons": lambda size: computed(nested("1 if 0 < abs(@) < 2 else 0", 20, "1")),
    "long condition": lambda size: computed(f"1 if {lines('i < 1', 400, ' or ')} else 0", 10**5 * size),
    "long parent chain": lambda size: {"a.toml": SCENE + "entities.e0 = {}\n" + lines('entities.e$.parent = "e@"', 20000 * size)},
    "unknown keys": lambda size: {"a.toml": MIXER + lines("k@ = 1", 1500 * size)},
    "unknown names": lambda size: {"a.toml": SCENE + lines('entities.entity@.parent = "entities@"', 300 * size)},
    "faults on one line": lambda size: {"a.toml": f"{MIXER}buses = {{ {lines('k@ = nan', 1500 * size, ',' + ' ' * 200)} }}"},
    "open strings": lambda size: {"a.toml": MIXER + "a = " + '"\\' * 10**5 * size},
    "open long strings": lambda size: {"a.toml": MIXER + "a = " + '"""\n\\' * 10**5 * size},
    "long numbers": lambda size: {"a.toml": MIXER + "a = [0,0, " + "1" * 10**5 * size + "]"},
    "YAML merges": lambda size: {"a.yaml": "kind: scene\nentities:\n" + lines("  <<: {b@: {}}", 500 * size)},
    "shader spaces": lambda size: shader("#if true" + " " * 10**5 * size + "or true\n#endif"),
    "shader declarations": lambda size: shader("var<;" * 20000 * size),
    "many passes": lambda size: {"a.toml": PIPELINE + PAINT + lines("passes.pass@ = " + COPY % 'modifies = "ldr"', 125 * size)},
    "many systems": lambda size: {"a.toml": 'kind = "schedule"\nstages.update = {}\n' + lines('systems.s@ = { run = "cinder.ecs.systems:propagate", access = "mut World" }', 125 * size)},
    "many bindings": lambda size: {"a.toml": 'kind = "input"\n' + lines('contexts.a.b@ = "key.a | scale(@)"', 250 * size)},
}  # fmt: skip


def measured(folder, files):
    folder.mkdir()
    for name, content in files.items():
        with (folder / name).open("wb") as file:
            if isinstance(content, int):
                file.truncate(content)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
    spare = psutil.Process().memory_info().vms + SPARE_BYTES
    for limit, most in [(resource.RLIMIT_AS, spare), (resource.RLIMIT_CPU, math.ceil(time.process_time()) + SECONDS)]:
        resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))
    started = time.process_time()
    with mock.patch.object(validation, "_check_pipelines", return_value=None):
        report = validation.validate([folder / next(iter(files))]).report
    errors = [str(each) for each in report if each.severity == "error"]
    return {"error": [*errors, ""][0], "seconds": time.process_time() - started}


if __name__ == "__main__":
    for number, case in enumerate(sys.argv[2:]):
        name, _, size = case.partition("*")
        print(case, file=sys.stderr)
        files = PAST[name][1]() if name in PAST else WITHIN[name](int(size or 1))
        print(json.dumps(measured(Path(sys.argv[1], str(number)), files)), flush=True)
