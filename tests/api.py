"""The Python reference, made from docstrings. It shows the members that `hardening/pins.txt` promises."""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, is_dataclass
from functools import cache
from itertools import pairwise

import cinder
from cinder import extend, fields
from cinder.core.log import Log
from cinder.ecs.commands import Commands
from cinder.ecs.events import Events
from cinder.manifest.settings import Settings
from cinder.scene.debug_draw import DebugDraw
from tests.support import ROOT

_INTRODUCTION = """\
This page lists every name that `cinder` exports, as in `cinder.App`, and those that later releases keep in
`cinder.extend`. For an introduction, read [components and systems](systems.md) and [the App](python.md).

A member that is not listed here or in a guide is the engine's own, and can change. In signatures, `Array` is a
numpy array, `PathLike` is a string or a path, and `Entities` is an `Entity`, an id, or a sequence or array of them."""
_ROLES = (cinder.Component, cinder.Resource, cinder.Event)
_OF_CONTEXT = {
    "ctx.commands": Commands,
    "ctx.events": Events,
    "ctx.settings": Settings,
    "ctx.draw": DebugDraw,
    "ctx.log": Log,
}
_SECTIONS = {
    "Running a game": "App compile_scene CompiledScene Game Snapshot ManualClock make_env Profiler",
    "Writing systems": f"Context {' '.join(_OF_CONTEXT)} World Entity kernel",
    "Declaring data": "Component Resource Event Record Table",
    "Field types": " ".join(["fields", *(f"fields.{name}" for name in fields.__all__)]),
    "Scenes and saves": "Scenes Saves SaveFailed",
    "Input and the interface": "Input View Ui UiEvent",
    "Movement": "Transform WorldTransform slerp Tween TweenOptions Tweened Animation AnimationEvent Navigation",
    "Physics and collisions": "Physics Hit Hits CollisionEnter CollisionExit TriggerEnter TriggerExit",
    "Sound and particles": "Audio Voice Bus Particles",
    "Loading assets": "Assets AssetHandle AssetType AssetSource",
    "Subsystems": "Subsystem SubsystemContext",
    "Plug-ins": "Plugin ManifestKind Importer ImportedMesh Extractor Extraction PassType Panel PanelTools Icon Preview "
    "PackNeeds extend.Code extend.EntityEntry extend.Manifest extend.ProjectSource extend.Watcher",
}
"""Components and errors find their own sections. Any other export needs a place here."""
_CONSTRUCTED = {"App", "ManualClock", "AssetType", "ManifestKind", "Plugin", "Importer", "ImportedMesh", "PassType"}
_CONSTRUCTED |= {"Icon", "Preview", "PackNeeds"}
"""The classes that a game calls. The engine makes the others."""
_UNPINNED = {
    "AssetSource": "path",
    "Icon": "glyph",
    "Manifest": "data",
    "ManifestError": "diagnostics",
    "Panel": "tools",
    "ReplayError": "tick component",
    "SubsystemContext": "config jobs channels log profiler stopping",
}
"""Attributes that the guides show, and that the pins cannot see."""
_UNSHOWN = {
    "CompiledScene": "origin source project table assets open",
    "Context": "alpha",
    "EntityEntry": "assets",
    "Importer": "suffixes",
    "Navigation": "mesh walk draw",
    "PassType": "wgsl",
    "Preview": "wave",
    "Scenes": "placed",
    "World": "watch having read_columns link",
    "ctx.commands": "call has drop",
    "ctx.events": "idle waiting replace",
    "ctx.log": "write once",
}
"""Members that are pinned only because the guides use the same words for other things."""


@dataclass(frozen=True)
class Member:
    name: str
    doc: str
    type: str = ""
    function: ast.FunctionDef | None = None
    """For a method."""


@cache
def _pins():
    lines = (ROOT / "tests" / "hardening" / "pins.txt").read_text().splitlines()
    return {name: value.split() for name, _, value in (line.partition(" =") for line in lines)}


@cache
def _statements(module):
    return ast.parse(inspect.getsource(sys.modules[module])).body


def _definition(value):
    return [node for node in _statements(value.__module__) if getattr(node, "name", "") == value.__name__][-1]


def _annotation(node):
    return re.sub(r"\bcinder\.", "", node.value if isinstance(getattr(node, "value", None), str) else ast.unparse(node))


def _attributes(body) -> Iterator[Member]:
    """Assignments to a name or to `self.NAME`. The docstring is the string that follows."""
    for node, following in pairwise([*body, None]):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            said = following.value if isinstance(following, ast.Expr) else None
            kind = _annotation(node.annotation) if isinstance(node, ast.AnnAssign) else ""
            for each in getattr(target, "elts", [target]):
                doc = inspect.cleandoc(said.value) if isinstance(said, ast.Constant) else ""
                yield Member(ast.unparse(each).removeprefix("self."), doc, re.sub(r"^ClassVar\[(.*)\]$", r"\1", kind))


def _declared(kind) -> Iterator[Member]:
    body = _definition(kind).body
    yield from _attributes(body)
    for node in body:
        if isinstance(node, ast.FunctionDef):
            decorators, doc = " ".join(map(ast.unparse, node.decorator_list)), ast.get_docstring(node) or ""
            if node.name == "__init__":
                yield from (each for each in _attributes(node.body) if each.doc)
            if "property" in decorators:
                yield Member(node.name, doc, _annotation(node.returns))
            elif "setter" not in decorators and "overload" not in decorators:
                yield Member(node.name, doc, function=node)


def _all_members(kind):
    bases = [base for base in reversed(kind.__mro__) if base.__module__.startswith("cinder.")]
    return {each.name: each for base in bases for each in _declared(base)}


def members(name, kind):
    if name.startswith("fields.") or not inspect.isclass(kind):
        return []
    name = name.removeprefix("extend.")
    shown = {*_pins().get(f"{name} offers", []), *_UNPINNED.get(name, "").split()}
    shown |= {*_pins().get({"App": "app offers", "Context": "ctx offers"}.get(name), [])}
    shown -= {*_UNSHOWN.get(name, "").split()}
    if issubclass(kind, cinder.Record):
        shown -= {*extend.fields_of(kind)}
    if issubclass(kind, cinder.Subsystem) and kind is not cinder.Subsystem:
        shown -= {*dir(cinder.Subsystem)}
    found = _all_members(kind)
    if name == "Code":
        return [Member(each.name, each.value[1]) for each in kind if each.name in shown]
    return [each for each in found.values() if each.name in shown]


def exported():
    """By the name that the page gives it."""
    names = {name: getattr(cinder, name) for name in cinder.__all__} | _OF_CONTEXT
    names |= {f"fields.{name}": getattr(fields, name) for name in fields.__all__}
    promised = [name for name in _pins()["cinder.extend offers"] if name != "FormExtractor"]  # which may still change
    return names | {f"extend.{name}": getattr(extend, name) for name in promised}


def docstring(name, value):
    """Its own: not one that it inherits, nor the signature that a dataclass is given for want of one."""
    if inspect.ismodule(value):
        return inspect.getdoc(value) or ""
    if inspect.isclass(value) or inspect.isfunction(value):
        return ast.get_docstring(_definition(value)) or ""
    exports = [node for node in ast.walk(ast.Module(_statements("cinder"), [])) if isinstance(node, ast.ImportFrom)]
    module = next(node.module for node in exports if name in (alias.name for alias in node.names))
    return next(each.doc for each in _attributes(_statements(module)) if each.name == name)


def _signature(name, function, pinned_as):
    """As it is written, without `self` and the keywords that are not promised."""
    arguments = deepcopy(function.args)
    for given in (arguments.posonlyargs, arguments.args):
        given[:] = [each for each in given if each.arg not in ("self", "cls")]
    if (offered := _pins().get(f"{pinned_as}() offers")) is not None:
        kept = [
            pair for pair in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if pair[0].arg in offered
        ]
        arguments.kwonlyargs, arguments.kw_defaults = [each for each, _ in kept], [default for _, default in kept]
    for each in ast.walk(arguments):
        if isinstance(each, ast.arg) and each.annotation:
            each.annotation = ast.Name(_annotation(each.annotation))
    result = _annotation(function.returns) if function.returns else "None"
    text = re.sub(r"(?<=[\w\]])=", " = ", ast.unparse(arguments)).replace("'", '"')
    text = re.sub(r"= (\w+\.)?[A-Z_]{2,}\b", "= ...", text)  # a default that is one of the engine's constants
    return _call(name, text, "" if result == "None" else f" -> {result}")


def _call(name, arguments, result=""):
    """A long signature has a line for each argument."""
    if len(line := f"{name}({arguments}){result}") <= 120:
        return f"`{line}`"
    each_on_a_line = re.sub(r", (?=\*|\w+[:=])", ",\n    ", arguments)
    return f"```text\n{name}(\n    {each_on_a_line},\n){result}\n```"


def _constructor(name, kind):
    short = name.removeprefix("extend.")
    if inspect.isfunction(kind):
        return _signature(name, _definition(kind), name)
    if short not in _CONSTRUCTED and not name.startswith("fields."):
        return None
    if is_dataclass(kind) or issubclass(kind, tuple):
        shown = {each.name for each in members(name, kind)}
        given = [each for each in inspect.signature(kind).parameters.values() if each.name in shown]
        bare = [each.replace(annotation=each.empty) for each in given]
        return _call(name, str(inspect.Signature(bare))[1:-1].replace("'", '"').replace("<factory>", "{}"))
    return _signature(name, _all_members(kind)["__init__"].function, short)


def _cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def _entry(name, value):
    paragraphs = [f"### {name}", _constructor(name, value), docstring(name, value)]
    if inspect.isclass(value) and _is_built_in_record(value):
        paragraphs.append(f"See [its fields]({_place_of_fields(value)}).")
    if inspect.isclass(value) and issubclass(value, Exception) and value is not cinder.CinderError:
        paragraphs[-1] += f" Its base class is `{value.__base__.__name__}`."
    shown = members(name, value)
    if attributes := [each for each in shown if not each.function]:
        rows = [
            f"| `{_cell(each.name + f': {each.type}' * bool(each.type))}` | {_cell(each.doc)} |" for each in attributes
        ]
        paragraphs.append("\n".join(["| Attribute | |", "|---|---|", *rows]))
    for each in (each for each in shown if each.function):
        signature = _signature(each.name, each.function, f"{name.removeprefix('extend.')}.{each.name}")
        paragraphs += [f"#### {name}.{each.name}", signature, each.doc]
    return list(filter(None, paragraphs))


def _is_built_in_record(kind):
    return issubclass(kind, _ROLES) and kind not in _ROLES


def _place_of_fields(kind):
    role = next(f"-{base.__name__.lower()}" for base in _ROLES if issubclass(kind, base))
    return f"components.md#{kind.__name__.lower()}{role.replace('-component', '')}"


def lines():
    values = exported()
    classes = {name: value for name, value in values.items() if inspect.isclass(value)}
    errors = sorted(name for name, kind in classes.items() if issubclass(kind, Exception))
    errors.sort(key=lambda name: name != "CinderError")
    paragraphs = [_INTRODUCTION]
    for title, names in {**_SECTIONS, "Errors": " ".join(errors)}.items():
        paragraphs += [f"## {title}", *(each for name in names.split() for each in _entry(name, values[name]))]
    rows = [
        f"| [`{name}`]({_place_of_fields(kind)}) | {_cell(docstring(name, kind).partition(chr(10) * 2)[0])} |"
        for name, kind in classes.items()
        if _is_built_in_record(kind)
    ]
    paragraphs += ["## Built-in components", "Each takes its fields as keyword arguments, as in `Camera(fov=50)`."]
    paragraphs.append("\n".join(["| Class | |", "|---|---|", *rows]))
    return "\n\n".join(paragraphs).splitlines()
