"""What the manual shows, and later releases must therefore keep, as lines of `pins.txt`. To bring that up to date:

./run python -m tests.hardening.pins

A pin can narrow or go only once CHANGELOG.md names what it has lost, with the upgrade step.
"""

import inspect
import re
import zlib
from functools import cached_property
from pathlib import Path

import cinder
from cinder import extend, fields
from cinder.ecs.fields import Field
from cinder.input.language import WIDTHS
from cinder.manifest.diagnostics import Code
from cinder.manifest.functions import FUNCTIONS
from tests.reference import COMMANDS, write_pages
from tests.support import ROOT

PINS = Path(__file__).with_name("pins.txt")
_WIDENED = {
    "needs": lambda pinned, now: set(now.split()) <= set(pinned.split()),
    "offers": lambda pinned, now: set(now.split()) >= set(pinned.split()),
    "takes": lambda pinned, now: now.split()[: len(pinned.split())] == pinned.split(),
    "least": lambda pinned, now: float(now) <= float(pinned),
    "most": lambda pinned, now: float(now) >= float(pinned),
}
"""By a pin's last word: the changes that break nothing. Any other pin must stay as it is."""

_NOT_PROMISES = {"api", "coming_from"}
"""One page is made from the pins, and the other shows other engines' names."""
_HOOKS = {"take_snapshot", "restore_snapshot", "check_snapshot", "saved_state", "load_saved_state", "begin_tick"}
_HOOKS |= {"end_tick", "reset_game", "project_reloaded", "follows_config", "runs_while_held", "stops_with_game"}
"""The engine calls these. Only the classes that a game derives from promise them."""
_HOMONYMS = {
    "Input": {"bound", "caption"},
    "Manifest": {"file", "items", "place"},
    "PanelTools": {"find", "later", "shared", "show"},
    "PassType": {"layout", "wgsl"},
    "ProjectSource": {"choices", "code", "variables"},
    "Scenes": {"place"},
    "Ui": {"variables"},
    "app": {"simulation", "display"},
    "ctx": {"subsystems", "states", "quitting"},
    "ctx.draw": {"vertices"},
    "ctx.settings": {"declare", "restore"},
}
"""Members that the manual does not show, though it uses the same words for other things."""


def broken(pinned, now):
    def holds(name):
        return _WIDENED.get(name.rpartition(" ")[2], str.__eq__)(pinned[name], now[name])

    return [
        f"{name}: was {pinned[name]!r}, is {now.get(name)!r}" for name in pinned if not (name in now and holds(name))
    ]


def code_words(*pages):
    """The words that pages show as code."""
    text = "\n".join(page.read_text() for page in pages)
    return set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


def _manual(*names):
    pages = [ROOT / "docs" / f"{name}.md" for name in names] or ROOT.glob("docs/*.md")
    return code_words(*(page for page in pages if page.stem not in _NOT_PROMISES))


def _shown(pins, words):
    """Without the names that the manual never uses, and what is pinned of them."""
    for name, value in pins:
        subject = re.sub(r" (takes|needs|offers|least|most)$", "", name)
        if set(re.findall(r"\w+", subject)) <= words:
            listed = name.endswith(" offers")
            yield name, [each for each in value if _word(each) in {"", *words}] if listed else value


def _word(item):
    """What an item of a pin is called: `title` of `title='x'`, and `Float` of `fields.Float`."""
    return "".join(re.findall(r"\w+", item.partition("=")[0])[-1:])


def _signature(name, function):
    given = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
    starred = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    named = [each for each in given if each.kind not in starred]
    yield f"{name} takes", [each.name for each in named if each.kind is not each.KEYWORD_ONLY]
    yield f"{name} needs", [each.name for each in named if each.default is each.empty]
    optional = [each for each in named if each.default is not each.empty]
    plain = [f"{each.name}={each.default!r}" for each in optional if isinstance(each.default, int | float | str)]
    if offered := [starred.get(each.kind, each.name) for each in given if each.kind >= each.VAR_POSITIONAL] + plain:
        yield f"{name} offers", offered


def _class(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("cinder.")]
    members = {key: value for base in reversed(own) for key, value in vars(base).items() if key[0] != "_"}
    annotated = [key for base in own for key in inspect.get_annotations(base) if key[0] != "_"]
    unshown = _HOMONYMS.get(name, set()) | (set() if name in ("Subsystem", "Game") else _HOOKS)
    members, annotated = {key: members[key] for key in members if key not in unshown}, {*annotated} - unshown
    if issubclass(kind, Field):
        members, annotated = {}, set()  # only its constructor is for games
    bases = [f"<{base.__name__}>" for base in kind.__mro__[1:] if base.__name__ in cinder.__all__]
    yield f"{name} offers", sorted({*members, *annotated, *bases})
    if kind in (cinder.App, cinder.ManualClock, cinder.AssetType) or issubclass(kind, Field):
        yield from _signature(f"{name}()", kind.__init__)
    for key, member in members.items():
        if isinstance(member, Field):
            default = "" if isinstance(member, fields.Entity) else member.dump(member.default[None])[0]
            yield f"{name}.{key}", f"{member.expected}; {default}".strip()
            if isinstance(member, fields.Enum):
                yield f"{name}.{key} offers", member.choices
            elif hasattr(member, "min"):
                yield from _range(f"{name}.{key}", member.min, member.max)
        elif isinstance(member, property) and member.fset:
            yield f"{name}.{key}", "can be set"
        elif callable(getattr(kind, key)) and not isinstance(member, property | cached_property | type):
            yield from _signature(f"{name}.{key}()", getattr(kind, key))


def _range(name, least, most):
    yield f"{name} least", "-inf" if least is None else least
    yield f"{name} most", "inf" if most is None else most


def _python(app):
    exported = {name: getattr(cinder, name) for name in cinder.__all__}
    exported |= {f"fields.{name}": getattr(fields, name) for name in fields.__all__}
    context = app.simulation.ctx
    reached = {name: getattr(context, name) for name in ("commands", "events", "draw", "settings", "log")}
    exported |= {f"ctx.{name}": type(value) for name, value in reached.items()}
    yield "cinder offers", list(exported)
    for name, value in {"app": app, "ctx": context}.items():
        keys = [*vars(value), *(key for key in ("audio", "ui") if name == "app" and hasattr(type(value), key))]
        yield f"{name} offers", [key for key in keys if key[0] != "_" and key not in _HOMONYMS[name]]
    for name, value in exported.items():
        if inspect.isclass(value):
            yield from _class(name, value)
        elif callable(value):
            yield from _signature(f"{name}()", value)


def _extenders():
    shown = _manual("extending", "plugins")
    names = sorted({*extend.__all__} & shown - {*cinder.__all__, "read_bytes"})
    yield "cinder.extend offers", names
    kinds = [getattr(extend, name) for name in names]
    for kind in (cinder.Plugin, cinder.ManifestKind, cinder.Importer, cinder.PassType, cinder.PackNeeds):
        yield from _shown(_signature(f"{kind.__name__}()", kind), shown)
        keywords = inspect.signature(kind).parameters
        yield f"{kind.__name__}() keywords offers", [name for name in keywords if name in shown]
    for kind in filter(inspect.isclass, kinds):
        yield from _shown(_class(kind.__name__, kind), shown)


def _commands():
    for name, command in COMMANDS.items():
        actions = command._actions
        flags = [flag + "=" * (each.nargs != 0) for each in actions for flag in each.option_strings]
        yield f"cinder {name} offers", flags
        yield f"cinder {name} takes", [each.metavar or each.dest for each in actions if not each.option_strings]
        yield f"cinder {name} needs", [each.dest for each in actions if each.required and each.nargs != "*"]
        for each in actions:
            if each.choices:
                yield f"cinder {name} {[*each.option_strings, each.dest][0]} offers", list(each.choices)


def _keys(name, schema):
    """A shared definition is pinned once, under its own name."""
    types = schema.get("type", [])
    offered = [*([types] if isinstance(types, str) else types), *filter(None, [schema.get("$ref")])]
    yield f"{name} offers", offered + [f"'{choice}'" for choice in schema.get("else", schema).get("enum", [])]
    if {"number", "integer"} & {*offered}:
        yield from _range(name, schema.get("minimum", schema.get("exclusiveMinimum")), schema.get("maximum"))
    if "properties" in schema:
        yield f"{name} needs", schema.get("required", [])
    inner = {f".{key}": each for key, each in schema.get("properties", {}).items()}
    inner |= {f"#{key}": each for key, each in schema.get("$defs", {}).items()}
    for key, each in (inner | {".*": schema.get("additionalProperties"), "[]": schema.get("items")}).items():
        if isinstance(each, dict):
            yield from _keys(name + key, each)


def _words(app):
    project = app.simulation.project
    yield "functions offers", list(FUNCTIONS)
    yield "controls offers", list(WIDTHS)
    yield "diagnostics offers", list(map(str, Code))
    yield "settings offers", list(app.settings)
    row = re.search(r"^\| `stage` .*", (ROOT / "docs" / "systems.md").read_text(), re.MULTILINE)[0]
    yield "stages offers", [name for name in project.manifests["schedule"].data["stages"] if f"`{name}`" in row]
    yield (
        "pass types offers",
        sorted({table["type"] for table in project.manifests["pipeline"].data["passes"].values()}),
    )
    drawing = _manual("rendering", "pipelines", "recipes", "materials", "particles")
    for section in ("passes", "resources"):
        names = project.manifests["pipeline"].data[section]
        yield f"cinder:forward {section} offers", [name for name in names if name in drawing]


def _fixtures():
    for path in sorted(ROOT.glob("tests/**/fixtures/**/*")):
        if path.is_file() and not any(part.startswith((".", "__")) for part in path.relative_to(ROOT).parts):
            yield path.relative_to(ROOT).as_posix(), zlib.crc32(path.read_bytes().replace(b"\r\n", b"\n"))


def current():
    with cinder.App(headless=True, render=False) as app:
        found = [*_shown(_python(app), {*_manual(), *cinder.__all__}), *_commands(), *_words(app), *_fixtures()]
        found += _extenders()
        kinds = sorted(app.simulation.workspace.content.folders.kinds, key=lambda kind: kind.name)
    found += [pin for kind in kinds for pin in _keys(f"manifest {kind.name}", kind.schema)]
    return {name: " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value) for name, value in found}


def pinned():
    lines = PINS.read_text().splitlines() if PINS.exists() else []
    return {name: value.strip() for name, _, value in (line.partition(" =") for line in lines)}


def updated(pins, now, announced=()):
    """A pin is replaced only by one that promises as much or more, unless all that it loses is `announced`."""

    def may_change(name):
        if not broken({name: pins[name]}, now):
            return True
        subject, kept = re.sub(r" (takes|needs|offers|least|most)$", "", name), now.get(name, "").split()
        lost = [each for each in pins[name].split() if each not in kept] if name.endswith(" offers") else []
        return not name.startswith("tests/") and all(_word(each) in announced for each in lost or [subject])

    fixed = {name: value for name, value in pins.items() if not may_change(name)}
    return now | fixed


if __name__ == "__main__":
    pins = updated(pinned(), now := current(), code_words(ROOT / "CHANGELOG.md"))
    PINS.write_text("".join(f"{name} = {value}".rstrip() + "\n" for name, value in sorted(pins.items())))
    write_pages()  # the Python reference shows what is pinned
    raise SystemExit("\n".join(broken(pins, now)) or 0)
