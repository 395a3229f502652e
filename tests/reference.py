"""The pages of the manual that are made from the code. To write them again:

./run python -m tests.reference
"""

import inspect

import numpy as np

import cinder
from cinder import fields
from cinder.cli.main import make_parser
from cinder.manifest.diagnostics import Code
from tests import api as python_reference
from tests.support import ROOT

_MADE = "<!-- Made from the code by `./run python -m tests.reference`. -->"
COMMANDS = make_parser()._subparsers._group_actions[0].choices
_EXPLAINED_IN = {
    "scenes.md#help-with-writing-them": ("new", "explain", "schema"),
    "running.md": ("play", "validate", "doctor"),
    "playtests.md": ("playtest",),
    "migrations.md#cinder-migrate": ("migrate",),
    "assets.md": ("cook", "inspect"),
    "shipping.md": ("pack",),
}
_OF_COMMANDS = """\
This page lists every command of `cinder`, with its arguments. `cinder COMMAND --help` prints the same. For an
introduction, read [running and checking](running.md).

A command prints its results to standard output, and its log to standard error. Its exit code is 0 for success, 1
for a fault in content or a failed check, and 2 for wrong usage."""
_OF_COMPONENTS = """\
This page lists the fields of every built-in component, resource and event. A field that you leave out has its
default. These three lines give an entity the same component:

| Where | Written as |
|---|---|
| A [scene](scenes.md) in TOML | `PointLight = { intensity = 8, range = 6 }` |
| A scene in YAML | `PointLight: {intensity: 8, range: 6}` |
| [Python](systems.md#the-world) | `cinder.PointLight(intensity=8, range=6)` |

To declare your own, see [components and systems](systems.md#fields)."""
_OF_DIAGNOSTICS = """\
A diagnostic reports a fault in a game's files, and says where the fault is. [`cinder
validate`](running.md#cinder-validate) lists them all. Each starts `path:line:column: error[CODE]: message`.

A code that starts with E is an error. W is a warning, which fails only `cinder validate --strict`. N is a note,
which fails nothing. In Python, faults in content raise one `ManifestError`, which holds all their diagnostics."""


def _field(name, field):
    default = field.dump(field.default[None])[0]
    kind = next(each.__name__ for each in type(field).__mro__ if each.__name__[0] != "_")
    if isinstance(field, fields.Enum):
        kind = ", ".join(f"`{choice}`" for choice in field.choices)
    elif not isinstance(field, fields.Color):
        low, high = getattr(field, "min", None), getattr(field, "max", None)
        kind += "" if low is None else f", {low:g} or more" if high is None else f", {low:g} to {high:g}"
    shown = "" if isinstance(field, fields.Entity) or default == "" or np.ndim(default) > 1 else default
    shown = f"`{str(shown).lower() if isinstance(shown, bool) else str(shown).replace('.0,', ',').replace('.0]', ']')}`"
    return f"| `{name}` | {kind} | {shown.replace('``', '')} | {field.doc} |"


def components():
    lines = ["# Components", "", _MADE, "", _OF_COMPONENTS]
    bases = (cinder.Component, cinder.Resource, cinder.Event)
    for kind in (getattr(cinder, name) for name in cinder.__all__):
        if inspect.isclass(kind) and issubclass(kind, bases) and kind not in bases:
            role = next(f" ({base.__name__.lower()})" for base in bases if issubclass(kind, base))
            lines += ["", f"## {kind.__name__}{role.replace(' (component)', '')}", "", inspect.getdoc(kind)]
            lines += ["", "| Field | Type | Default | |", "|---|---|---|---|"] if kind._fields else []
            lines += [_field(name, field) for name, field in kind._fields.items()]
    return lines


def commands():
    lines = ["# Commands", "", _MADE, "", _OF_COMMANDS]
    for name, command in COMMANDS.items():
        words, actions = command._get_formatter(), command._actions[1:]  # the first is --help
        given = [words._format_args(each, each.dest) for each in actions if not each.option_strings]
        more = "".join(f" [More]({page})." for page, names in _EXPLAINED_IN.items() if name in names)
        lines += ["", f"## {name}", "", f"`cinder {name} {' '.join(given)}`", "", command.description + more]
        rows = {words._format_action_invocation(each): each.help for each in actions}
        if name == "view":
            rows = {flag: text for flag, text in rows.items() if flag.split()[0] not in COMMANDS["play"].format_help()}
            lines[-1] += " It also takes the flags of `play`, but for `--edit`."
        lines += ["", "| Argument | |", "|---|---|"]
        lines += [f"| `{flag}` | {text[0].upper()}{text[1:]} |" for flag, text in rows.items()]
    return lines


def diagnostics():
    return [
        *("# Diagnostics", "", _MADE, "", _OF_DIAGNOSTICS),
        *("", "| Code | Meaning |", "|---|---|"),
        *(f"| {code} | {code.value[1]} |" for code in sorted(Code, key=str)),
    ]


def api():
    return ["# Python reference", "", _MADE, "", *python_reference.lines()]


PAGES = {ROOT / "docs" / f"{page.__name__}.md": page for page in (api, commands, components, diagnostics)}


def write_pages():
    for path, page in PAGES.items():
        path.write_text("\n".join(page()) + "\n")


if __name__ == "__main__":
    write_pages()
