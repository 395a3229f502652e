"""The pages of the manual that are made from the code. To write them again:

./run python -m tests.reference
"""

import inspect

import numpy as np

import cinder
from cinder import fields
from cinder.manifest.diagnostics import Code
from tests.support import ROOT

_MADE = "<!-- Made from the code by `./run python -m tests.reference`. -->"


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
    lines = ["# Components", "", _MADE]
    bases = (cinder.Component, cinder.Resource, cinder.Event)
    for kind in (getattr(cinder, name) for name in cinder.__all__):
        if inspect.isclass(kind) and issubclass(kind, bases) and kind not in bases:
            role = next(f" ({base.__name__.lower()})" for base in bases if issubclass(kind, base))
            lines += ["", f"## {kind.__name__}{role.replace(' (component)', '')}", "", inspect.getdoc(kind)]
            lines += ["", "| Field | Type | Default | |", "|---|---|---|---|"] if kind._fields else []
            lines += [_field(name, field) for name, field in kind._fields.items()]
    return lines


def diagnostics():
    return [
        *("# Diagnostics", "", _MADE, ""),
        "A diagnostic starts `path:line:column: error[CODE]: message`. Codes that start with W are warnings, which",
        "fail only `cinder validate --strict`; those with N are notes, which fail nothing. From Python, faults in",
        "content raise one `ManifestError` with them all.",
        *("", "| Code | Meaning |", "|---|---|"),
        *(f"| {code} | {code.value[1]} |" for code in sorted(Code, key=str)),
    ]


PAGES = {ROOT / "docs" / f"{page.__name__}.md": page for page in (components, diagnostics)}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text("\n".join(page()) + "\n")
