"""Seeded makers of text and of manifests for `fuzz`. Most of what they make is right, or nearly so."""

import copy
import datetime
import math
import re

from cinder.app.opening import open_project
from cinder.input.language import WIDTHS
from cinder.manifest.functions import FUNCTIONS
from cinder.manifest.schema import schema_of

NUMBERS = [0, 1, -1, 2, 3, 0.5, 1.0, 4.0, -0.0, 1e-30, 1e-320, 1e9, 1e38, 1e300, -1e300, 2**31, 2**63 - 1]
NUMBERS += [math.inf, math.nan]
TEXTS = ["", " ", ".", "..", "/", "a/b", "a.b", "é", "😀", "\n", "a\n", "\0", "#", "#fff", "%s", "{", "{0}", "0,5", "*"]
TEXTS += ["1 / 0", "0 / 0", "9 ** 9 ** 9", "vec3(1)", "vec2(1)", "'text'", "true", "i", "random()", "a[0]", "a" * 300]
TEXTS += ["cinder:", "cinder:forward", "project:", "project:scene.toml", "assets", "prefab.toml", "assets/dot.png"]
ODD = [*NUMBERS, *TEXTS, True, False, [], {}, [[]], [""], [0], [0, 0], [0, 0, 0], [0] * 4, [{}], {"": {}}, {"a": 1}]
ODD += [datetime.date(2020, 1, 2), [1e38] * 3, [-1, -1], ["i", 1, 2]]
COMPONENTS = ["Transform", "WorldTransform", "Health", "Mesh", "RigidBody", "Camera", "PointLight"]


def some(random, items, most=2):
    return random.sample(list(items), min(random.randint(0, most), len(items)))


def garbled(random, text):
    """With a few pieces dropped, doubled or replaced."""
    pieces = re.findall(r"\w+|\W", text) or [""]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(pieces))
        odd = random.choice([*"()[]{},.|+-*'\":=#&!<>?%@\\\t\n\0é²٣", "1e999", "9" * 400, "if", "not"])
        pieces[at] = random.choice(["", pieces[at] * 2, odd, pieces[at] + odd, random.choice(pieces)])
    return "".join(pieces)


def expression(random, depth=4):
    def inner():
        return expression(random, depth - 1)

    if depth == 0 or random.random() < 0.25:
        return random.choice(["i", "i", "2", "0", "0.5", "1e308", "pi", "v", "v.x", "v[1]", "true", "flag", "'a'"])
    name = random.choice([*FUNCTIONS, "vec2", "vec3", "vec4", "random"])
    forms = [
        lambda: f"{inner()} {random.choice(['+', '-', '*', '/', '//', '%', '**'])} {inner()}",
        lambda: f"{inner()} {random.choice(['<', '==', '!=', '>=', 'and', 'or'])} {inner()}",
        lambda: f"{random.choice(['-', '+', 'not ', ''])}({inner()})",
        lambda: f"{name}({', '.join(inner() for _ in range(random.choice([0, 1, 1, 1, 2, 2, 3])))})",
        lambda: f"({inner()} if {random.choice(['flag', 'i > 1', inner()])} else {inner()})",
        lambda: f"[{inner()}, {inner()}].{random.choice('xyg')}",
    ]
    return random.choice(forms)()


def query(random):
    words = ["", "", "mut ", "with ", "without ", "changed ", "added ", "optional ", "optional mut ", "changed mut "]
    return ", ".join(random.choice(words) + random.choice(COMPONENTS) for _ in range(random.randint(1, 3)))


def binding(random):
    def control():
        return random.choice(random.choice([list(WIDTHS), ["pad.left_stick", "mouse.delta", "key.a", "key.ctrl"]]))

    def modifier():
        name = random.choice(["deadzone", "scale", "curve", "invert", "x", "y", "hold", "tap", "double_tap"])
        count = random.choice([name not in ("invert", "x", "y")] * 5 + [0, 2])
        return f" | {name}({', '.join(map(str, random.choices([0, 0.2, 0.5, 2, -1, 1e-320, 1e308], k=count)))})"

    dpad, axis = (", ".join(control() for _ in range(count)) for count in (4, 2))
    source = random.choice([control(), f"dpad({dpad})", f"axis({axis})", f"{control()} + {control()}"])
    return source + "".join(modifier() for _ in range(random.randint(0, 3)))


def places(value):
    """Each table or list in plain data, with each of its keys."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


_SCHEMAS = {kind.name: kind.schema for kind in open_project(None)[0].content.folders.kinds}


def mutated(random, data, more_keys=()):
    """A manifest with a few values or keys changed, from its own words, its schema's and odd ones."""
    data, schema = copy.deepcopy(data), list(places(_SCHEMAS[data["kind"]]))
    keys = [*more_keys, *(name for table, key in schema if key == "properties" for name in table[key])]
    choices = [choice for table, key in schema if key == "enum" for choice in table[key]]
    for _ in range(random.choice([1, 1, 1, 2])):
        everything = [(table, key) for table, key in places(data) if key != "kind"] or [(data, "kind")]
        words = [key for _, key in everything if isinstance(key, str)]
        table, key = random.choice(everything)
        if random.random() < 0.3:  # numbers at the ends of their ranges get past the schema
            numbers = [(table, key) for table, key in everything if type(table[key]) in (int, float)]
            table, key = random.choice(numbers or everything)
            table[key] = random.choice(NUMBERS[:-2])
            continue
        old, pool = table[key], [*choices, *words, *(other[name] for other, name in everything), *ODD]
        alike = [each for each in pool if type(each) is type(old)] + NUMBERS * (type(old) in (int, float))
        new = copy.deepcopy(random.choice(random.choice([pool, ODD, alike or pool, alike or pool])))
        roll = random.random()
        if roll < 0.1:
            del table[key]
        elif roll < 0.2 and isinstance(table, dict):
            table[random.choice(words + TEXTS)] = table.pop(key)
        elif roll < 0.35 and isinstance(table, dict):
            table[random.choice(keys)] = new
        else:
            table[key] = garbled(random, old) if roll < 0.45 and isinstance(old, str) else new
    return data


def schedule(random):
    def maybe(share, **table):
        return table if random.random() < share else {}

    usual = ["startup", "fixed_update", "post_physics", "update", "late_update", "render"]
    stages = {
        name: {
            "runs": random.choice(["once", "tick", "frame"]),
            random.choice(["after", "before"]): random.choice(usual),
        }
        for name in some(random, ["first", "second"])
    }
    systems = {}
    for name in some(random, "abcd", 4):
        systems[name] = {"run": "fuzzed:touch", "stage": random.choice([*usual, *stages])}
        systems[name] |= maybe(0.8, query=query(random)) | maybe(0.2, access=random.choice(["mut World", "mut Score"]))
        systems[name] |= maybe(0.3, when=random.choice([False, "tick % 2 == 0", "1 / time > 0", "random() < 0.5"]))
        systems[name] |= maybe(0.2, after=random.choice(list(systems))) | maybe(0.1, subsystem="physics")
        if random.random() < 0.15:
            del systems[name]["stage"]
            systems[name] |= {random.choice(["enter", "exit"]): "playing"} | maybe(0.5, on_load=True)
    for name in some(random, ["begin_tick", "end_tick", "step_physics", "animate", "propagate", "spawn_models"], 1):
        systems[f"cinder_{name}"] = random.choice([{"when": False}, {"stage": random.choice(usual)}])
    return {"kind": "schedule", "extends": "cinder:schedule", "stages": stages, "systems": systems}


def pipeline(random):
    """A pipeline that stands alone, and its shaders by file name. Each shader fits what its pass writes."""
    properties = schema_of("pipeline")["properties"]
    of_resource, of_pass = (properties[key]["additionalProperties"]["properties"] for key in ("resources", "passes"))

    def options(known, share, **choices):
        choices = {key: given or known[key].get("else", known[key])["enum"] for key, given in choices.items()}
        return {key: random.choice(given) for key, given in choices.items() if random.random() < share}

    resources = {"depth": {"format": "depth32float"}}
    for name in ("a", "b", "ldr"):
        kind = random.choice(["texture"] * 6 + ["cube", "buffer"] * (name != "ldr"))
        if kind == "buffer":
            table = {"length": random.choice([1, 3, "width", "0"])}
            table |= options(of_resource, 0.5, element=None, stat=[True], keep=[True])
            table |= options(of_resource, 0.2, element=[{"a": "vec3f", "b": "u32"}, {"n": "atomic<i32>"}])
        else:
            table = options(of_resource, 0.5, format=None) | ({"size": 4} if kind == "cube" else {})
            table |= options(of_resource, 0.15, size=[1, 4, [3, 5], "size / 2", "0"], mips=[1, 3, 16], keep=[True])
            table |= options(of_resource, 0.15, clear=[0, -1, 1e30, "infinity", "background", [1, 0]], channels=[1, 3])
            table |= options(of_resource, 0.1 * (kind == "texture" and name != "ldr"), layers=[1, 2, 6])
        resources[name] = {"type": kind} | table
    passes, shaders, written = {}, {}, []
    for number in reversed(range(random.randint(1, 4))):
        kind = random.choice(["fullscreen"] * 4 + ["compute"] * 2 + ["geometry"] * 2 + ["particles"])
        outputs = [random.choice(["a", "b", "ldr", "depth"]) if number else "ldr", *some(random, ["a", "depth"], 1)]
        outputs = list(dict.fromkeys(outputs[: random.choice([1, 1, 2])]))
        reads = some(random, [*written, *(f"previous_{name}" for name in written[:1])])
        table = {"type": kind, "shader": f"pass{number}.wgsl", random.choice(["reads", "reads", "optional"]): reads}
        table["modifies"] = [name for name in outputs if name in written and random.random() < 0.6]
        table["writes"] = [name for name in outputs if name not in table["modifies"]]
        table |= options(
            of_pass,
            0.2,
            when=[False, "settings.fog", "not settings.fog"],
            params=[{"x": "1 / time"}, {"x": "passes.pass1"}],
        )
        table |= options(of_pass, 0.1, per=None)
        table |= options(of_pass, 0.05, cache=[True, "tick"], defines=[{"X": "1 / 0"}, {"X": 1e300}, {"X": "'a'"}])
        if kind == "compute":
            table |= options(of_pass, 0.5, threads=[1, [2, 3], [1, 2, 3], "0", "size", "particles"])
        else:
            table |= options(of_pass, 0.15, blend=None, samples=[4], depth_test=[*written[-1:], "depth"])
        if kind == "fullscreen":
            table |= options(of_pass, 0.25, levels=None)
        if kind == "geometry":
            table |= options(of_pass, 0.25, view=None, draw=None, cull=None, wireframe=[True], query=["with Mesh"])
        used = [*table.get("reads", []), *some(random, table["modifies"], 1)]
        passes[f"pass{number}"], shaders[table["shader"]] = table, _shader(kind, used, outputs, resources)
        written += [name for name in outputs if name not in written]
    return {"kind": "pipeline", "resources": resources, "passes": passes}, shaders


def _shader(kind, used, outputs, resources):
    buffers = [name for name, table in resources.items() if table.get("type") == "buffer"]
    body = "".join(f"_ = {'arrayLength(&' if name in buffers else 'textureDimensions('}{name});\n" for name in used)
    if kind == "compute":
        return f"fn compute(id: vec3u) {{\n{body}}}"
    formats = [resources[name].get("format") for name in outputs if resources[name].get("format") != "depth32float"]
    result = "Targets" if formats[1:] else "vec4u" if formats == ["r32uint"] else "vec4f"
    given = {"fullscreen": "uv: vec2f", "geometry": "in: Fragment, surface: Surface", "particles": "in: Sprite"}[kind]
    return f"fn fragment({given}) -> {result} {{\n{body}return {result}();\n}}"
