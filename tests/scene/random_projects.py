"""Random projects with a history of migrations, and what each step means for a full save, in plain Python.

The classes' defaults follow the steps, as a developer's would, so a field that no file gives has one right value too.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from cinder.manifest.binary import encode
from cinder.manifest.columns import columnar
from cinder.manifest.writer import write_manifest

FIRST_CLASSES = {
    "Life": {"hp": 10.0, "bonus": 2.0, "most": 20.0, "angry": False},
    "Walk": {"pace": 1.5, "size": [1.0, 1.0, 1.0], "mood": "calm"},
    "WorldScore": {"total": 3.0, "best": 4.0},
}
FIELD_TYPES = {float: "Float", bool: "Bool", str: "String"}
PIPELINE = {"kind": "pipeline", "passes": {"fill": {"type": "fullscreen", "shader": "fill.wgsl", "writes": "ldr"}}}
MODEL = {"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "hand"}]}
NUMBERS = [
    "i + 1",
    "i * 2 + count",
    "random()",
    "random(1, 5) + random(i) + random()",
    "settings.level * 2 + i",
    "7 / 2",
]
TRUTHS = ["i % 2 == 0", "random() < 0.5", "i > 0"]
CALLED = """
def {name}(scene):
    for entity in scene["entities"].values():
        if isinstance(held := entity.get({component!r}), dict):
            a, b = held.get({a!r}, {first}), held.pop({b!r}, {second})
            held[{a!r}] = f"({{a}}) + ({{b}})" if str in (type(a), type(b)) else a + b
"""


def is_resource(name):
    return name.startswith("World")


@dataclass
class Change:
    steps: list[dict]
    apply: Callable[[dict], None]
    """To all the components of one entity, or to all the resources."""


@dataclass
class Version:
    classes: dict[str, dict]
    changes: list[Change] = field(default_factory=list)


class History:
    def __init__(self, random):
        self.random = random
        self.classes = deepcopy(FIRST_CLASSES)
        self.versions = [Version(deepcopy(self.classes))]
        self.functions = ""
        self.omits_a_default = False
        self._numbers = count()
        self._freed = []
        kinds = [getattr(self, name) for name in dir(self) if name.startswith("change_")]
        for _ in range(random.randint(1, 3)):
            changes = []
            while len(changes) < random.randint(1, 4):
                component = random.choice(sorted(self.classes))
                if change := random.choice(kinds)(component):
                    changes.append(change)
            self.versions.append(Version(deepcopy(self.classes), changes))

    def write(self, folder, version):
        """The project's code and migrations as they were at this version."""
        lines = ["from cinder import Component, Resource, fields", self.functions]
        for name, defaults in self.versions[version].classes.items():
            lines += [f"class {name}({'Resource' if is_resource(name) else 'Component'}):", "    pass"]
            for key, value in defaults.items():
                is_spread = isinstance(value, list) and len(set(value)) == 1
                kind = FIELD_TYPES.get(type(value), "Vec3")
                lines.append(f"    {key} = fields.{kind}({value[0] if is_spread else value!r})")
        (folder / f"logic{version}.py").write_text("\n".join(lines))
        (folder / "steps").mkdir(exist_ok=True)
        for number, each in enumerate(self.versions[1 : version + 1], 1):
            steps = [step for change in each.changes for step in change.steps]
            steps = [step | {"run": f"logic{version}:{step['run']}"} if "run" in step else step for step in steps]
            write_manifest(folder / f"steps/{number}.toml", {"kind": "migration", "version": number, "steps": steps})
        project = {"kind": "project", "code": [f"logic{version}"], "migrations": "steps", "settings": {"level": 3}}
        write_manifest(folder / "cinder.toml", project | {"pipeline": "pipeline.toml"})
        write_manifest(folder / "pipeline.toml", PIPELINE)  # the built-in one would take most of the time
        (folder / "fill.wgsl").write_text("fn fragment(uv: vec2f) -> vec4f { return vec4f(1); }")

    def migrated(self, tables):
        for change in (change for version in self.versions for change in version.changes):
            change.apply(tables)
        return tables

    def _fields(self, component, kind, wanted=1):
        names = [name for name, value in self.classes[component].items() if kind in (None, type(value))]
        return self.random.sample(names, wanted) if len(names) >= wanted else None

    def _new_field(self, component):
        free = [name for name in self._freed if name not in self.classes[component]]
        return self.random.choice(free) if free and self.random.random() < 0.3 else f"f{next(self._numbers)}"

    def _new_class(self, like):
        return f"{'World' if is_resource(like) else 'Part'}{next(self._numbers)}"

    def _change(self, steps, component, apply):
        def to_tables(tables):
            if component in tables:
                apply(tables[component])

        to_tables(self.classes)
        return Change(steps, to_tables)

    def _set(self, component, name, text, function, *, reads=(), drops=()):
        """Mostly says what absent fields were, where that is needed, as the manual asks."""
        old, random = dict(self.classes[component]), self.random
        step = {"op": "set_field", "component": component, "field": name, "value": text}
        is_told = len(reads) > 1 or (name in old and name not in reads)
        told = [each for each in reads if each == name or random.random() < 0.9] if is_told else []
        told = told or [each for each in reads if random.random() < 0.3]
        steps = [_default_step(component, each, old[each]) for each in told if each != name]
        steps += [step | {"default": old[name]} if name in told else step]
        steps += [{"op": "remove_field", "component": component, "field": each} for each in drops]
        self._freed += drops
        self.omits_a_default |= is_told and set(told) != set(reads)

        def apply(fields):
            fields[name] = function(*(fields[each] for each in reads))
            for each in drops:
                del fields[each]

        change = self._change(steps, component, apply)
        if set(told) == set(reads) and isinstance(self.classes[component][name], float):
            self.classes[component][name] = float(random.randint(50, 99))  # no old entity may take this
        return change

    def change_unit(self, component):
        if names := self._fields(component, float):
            (a,) = names
            text, function = self.random.choice(
                [("{0} * 10", lambda x: x * 10), ("{0} + {0} * 0.1", lambda x: x * 1.1)]
            )
            return self._set(component, a, text.format(a), function, reads=[a])

    def change_by_copying(self, component):
        if names := self._fields(component, float, 2):
            a, b = names
            target = self.random.choice([b, self._new_field(component)])
            return self._set(component, target, a, lambda x: x, reads=[a])

    def change_by_splitting(self, component):
        if names := self._fields(component, float):
            (a,) = names
            first = self._set(component, self._new_field(component), f"{a} * 0.75", lambda x: x * 0.75, reads=[a])
            name = self._new_field(component)
            second = self._set(component, name, f"{a} * 0.25", lambda x: x * 0.25, reads=[a], drops=[a])
            return Change(first.steps + second.steps, lambda tables: (first.apply(tables), second.apply(tables)))

    def change_by_merging(self, component):
        if names := self._fields(component, float, 2):
            a, b = names
            target, drops = self.random.choice([(a, [b]), (a, []), (self._new_field(component), [a, b])])
            return self._set(component, target, f"{a} + 2 * {b}", lambda x, y: x + 2 * y, reads=[a, b], drops=drops)

    def change_to_constant(self, component):
        if names := self._fields(component, float):
            return self._set(component, self.random.choice([*names, self._new_field(component)]), 4.5, lambda: 4.5)

    def change_default(self, component):
        if names := self._fields(component, float):
            step = _default_step(component, names[0], self.classes[component][names[0]])
            self.classes[component][names[0]] = float(self.random.randint(50, 99))
            return Change([step], lambda tables: None)

    def change_truth_to_text(self, component):
        if names := self._fields(component, bool):
            (a,) = names
            return self._set(component, a, f"'mad' if {a} else 'calm'", lambda x: "mad" if x else "calm", reads=[a])

    def change_text_to_number(self, component):
        if names := self._fields(component, str):
            (a,) = names
            return self._set(component, a, f"3 if {a} == 'mad' else 1", lambda x: 3.0 if x == "mad" else 1.0, reads=[a])

    def change_by_truth(self, component):
        if (truths := self._fields(component, bool)) and (numbers := self._fields(component, float)):
            a, b = *numbers, *truths
            return self._set(component, a, f"{a} * 3 if {b} else {a}", lambda x, y: x * 3 if y else x, reads=[a, b])

    def change_vector(self, component):
        if (vectors := self._fields(component, list)) and (numbers := self._fields(component, float)):
            a, b = *vectors, *numbers
            if self.random.random() < 0.5:
                return self._set(component, b, f"{a}.y + {b}", lambda v, x: v[1] + x, reads=[a, b])
            return self._set(component, a, f"{a} * {b}", lambda v, x: [each * x for each in v], reads=[a, b])

    def change_field_name(self, component):
        if names := self._fields(component, None):
            old, new = names[0], self._new_field(component)
            self._freed.append(old)
            step = {"op": "rename_field", "component": component, "from": old, "to": new}
            return self._change([step], component, lambda fields: fields.update({new: fields.pop(old)}))

    def change_by_removing_field(self, component):
        if names := self._fields(component, None):
            self._freed += names
            step = {"op": "remove_field", "component": component, "field": names[0]}
            return self._change([step], component, lambda fields: fields.pop(names[0]))

    def change_class_name(self, component):
        new = self._new_class(component)

        def apply(tables):
            if component in tables:
                tables[new] = tables.pop(component)

        apply(self.classes)
        return Change([{"op": "rename_component", "from": component, "to": new}], apply)

    def change_by_removing_class(self, component):
        if len(self.classes) > 2 and self.random.random() < 0.5:
            del self.classes[component]
            return Change([{"op": "remove_component", "component": component}], lambda t: t.pop(component, None))

    def change_by_moving(self, component):
        if names := self._fields(component, None):
            others = [
                each for each in self.classes if each != component and is_resource(each) == is_resource(component)
            ]
            target = self.random.choice([*others, self._new_class(component)])
            self.classes.setdefault(target, {})
            old, new = names[0], self._new_field(target)
            defaults = self.classes[target] | {new: self.classes[component].pop(old)}
            self.classes[target] = dict(defaults)

            def apply(tables):
                if component in tables or target in tables:
                    moved = {new: tables[component].pop(old)} if component in tables else {}
                    tables[target] = defaults | tables.get(target, {}) | moved

            return Change([{"op": "move_field", "from": f"{component}.{old}", "to": f"{target}.{new}"}], apply)

    def change_by_calling(self, component):
        if not is_resource(component) and (names := self._fields(component, float, 2)):
            (a, b), name, old = names, f"step{next(self._numbers)}", self.classes[component]
            self.functions += CALLED.format(name=name, component=component, a=a, b=b, first=old[a], second=old[b])
            step = {"op": "call", "run": name}
            return self._change([step], component, lambda fields: fields.update({a: fields[a] + fields.pop(b)}))


def _default_step(component, name, value):
    return {"op": "set_field", "component": component, "field": name, "default": value}


@dataclass
class Made:
    """An entry that makes entities."""

    name: str
    repeat: int | None
    prefab: "Scene | None"
    has_model: bool


@dataclass
class Scene:
    path: Path
    entries: list[Made]


class Scenes:
    """Files for the first classes. The last is the level, which may use all the others."""

    def __init__(self, random, folder):
        self.random, self.folder = random, folder
        self.paths = []
        self._prefabs = []
        (folder / "model.gltf").write_text(json.dumps(MODEL))
        for _ in range(random.randint(0, 3)):
            self._prefabs += self._with_bases(is_prefab=True)
        self._with_bases(is_prefab=False)

    def _with_bases(self, *, is_prefab):
        scenes = [self._scene(None, is_prefab)]
        while self.random.random() < 0.4 and len(self.paths) < 7:
            scenes.append(self._scene(scenes[-1], is_prefab))
        return scenes

    def _scene(self, base, is_prefab):
        random, number = self.random, len(self.paths)
        entries, tables = deepcopy(base.entries) if base else [], {}
        for made in entries:
            if made.repeat and random.random() < 0.2:
                made.repeat = random.randint(1, 4)
                tables[made.name] = {"repeat": made.repeat}
            if made.prefab and random.random() < 0.2:  # another with the same children
                made.prefab = random.choice([each for each in self._prefabs if each.entries == made.prefab.entries])
                tables[made.name] = tables.get(made.name, {}) | {"prefab": made.prefab.path.name}
        for _ in range(random.randint(0, 1) if base else random.randint(2, 3)):
            is_root = is_prefab and not entries
            repeat = None if is_root or random.random() < 0.5 else random.randint(1, 3)
            prefab = random.choice(self._prefabs) if self._prefabs and random.random() < 0.6 else None
            made = Made(f"e{number}_{len(entries)}", repeat, prefab, not prefab and random.random() < 0.2)
            table = {"repeat": repeat, "prefab": prefab and prefab.path.name}
            table |= {"Model": {"source": "model.gltf"}} if made.has_model else {}
            table |= {"parent": entries[0].name} if is_prefab and entries else {}
            tables[made.name] = {key: value for key, value in table.items() if value} | self._components(bool(prefab))
            entries.append(made)
        for _ in range(random.randint(0, 5)):
            name = self._name_in(entries)
            tables[name] = self._components(True) | tables.get(name, {})
        data = {"kind": "scene", "format": 1, "version": 0} | ({"extends": base.path.name} if base else {})
        if not is_prefab and random.random() < 0.6:
            data["resources"] = {"WorldScore": self._values("WorldScore")}
        path = self.folder / f"scene{number}.{random.choice(['toml', 'toml', 'yaml', 'cscene'])}"
        if path.suffix == ".cscene":
            path.write_bytes(encode(data, columnar(tables)))
        else:
            write_manifest(path, data | {"entities": tables})
        self.paths.append(path)
        return Scene(path, entries)

    def _name_in(self, entries):
        """An entry, one of its repeats, a child in its prefab or a node of its model."""
        random = self.random
        made = random.choice(entries)
        name = made.name + (f"[{random.randrange(made.repeat)}]" if made.repeat and random.random() < 0.5 else "")
        if made.has_model and random.random() < 0.6:
            return f"{name}/hand"
        if not made.prefab or random.random() < 0.3:
            return name
        inner = self._name_in(made.prefab.entries)
        root, _, rest = inner.partition("/")
        if root != made.prefab.entries[0].name:
            return f"{name}/{inner}"
        return f"{name}/{rest}" if rest else name

    def _components(self, can_take):
        chosen = [name for name in FIRST_CLASSES if not is_resource(name) and self.random.random() < 0.6]
        return {name: False if can_take and self.random.random() < 0.15 else self._values(name) for name in chosen}

    def _values(self, component):
        share = self.random.choice([0.3, 0.6, 1])
        given = (each for each in FIRST_CLASSES[component].items() if self.random.random() < share)
        return {name: self._value(type(default)) for name, default in given}

    def _value(self, kind):
        random = self.random
        if kind is list:
            return random.choice([[self._value(float) for _ in range(3)], "vec3(i, random(), 2)"])
        if kind is str:
            return random.choice(["calm", "mad", "i", "random()"])
        if random.random() < 0.35:
            return random.choice(NUMBERS if kind is float else TRUTHS)
        return random.choice([random.randint(1, 40), random.randint(1, 99) / 8] if kind is float else [True, False])
