"""What mypy accepts and flags in a game's code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cinder
from cinder.ecs import fields
from cinder.ecs.component import Record
from tests.support import ROOT

EXPORTED = [getattr(cinder, name) for name in cinder.__all__]
BUILT_IN = [kind for kind in EXPORTED if isinstance(kind, type) and issubclass(kind, Record) and kind._fields]


def values_for(field):
    """One that fits, and one of the wrong type."""
    fitting = field.dump(field.default[None])[0]
    return fitting, 1.5 if isinstance(field, fields.String | fields.Enum | fields.Color | fields.FixedArray) else "wide"


def uses_of(kind):
    name = f"cinder.{kind.__name__}"
    yield f"{name}()"
    yield f"{name}(misspelt=1)  # call-arg"
    for field in kind._fields.values():
        fitting, wrong = values_for(field)
        yield f"{name}({field.name}={fitting!r})"
        yield f"{name}({field.name}={[fitting, fitting]!r})"
        yield f"{name}({field.name}={wrong!r})  # arg-type"
        yield f"{name}().{field.name} = {fitting!r}"
        yield f"{name}().{field.name} = {wrong!r}  # assignment"


def test_mypy_flags_exactly_the_wrong_uses(tmp_path):
    assert {cinder.Camera, cinder.Transform, cinder.GameTimer} < set(BUILT_IN)
    lines = Path(__file__).with_name("typed_uses.py").read_text().splitlines()
    lines += [line for kind in BUILT_IN for line in uses_of(kind)]
    (script := tmp_path / "typed_uses.py").write_text("\n".join(lines))
    # `silent` skips the bodies of the engine's functions, as for an installed package.
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={os.devnull}", script]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    errors = re.findall(r"^.*:(\d+): error: .*\[([\w-]+)\]$", result.stdout, re.MULTILINE)
    flagged = {(int(number), code) for number, code in errors}
    marks = (re.search(r"  # ([\w-]+)$", line) for line in lines)
    wrong = {(number, mark[1]) for number, mark in enumerate(marks, 1) if mark}
    assert flagged, result.stdout + result.stderr
    assert [(lines[number - 1], code) for number, code in sorted(flagged - wrong)] == []
    assert [lines[number - 1] for number, _ in sorted(wrong - flagged)] == []


@pytest.mark.parametrize("kind", BUILT_IN, ids=lambda kind: kind.__name__)
def test_constructors_accept_and_refuse_what_mypy_does(kind):
    for field in kind._fields.values():
        fitting, wrong = values_for(field)
        kind(**{field.name: fitting})
        kind(**{field.name: [fitting, fitting]})
        with pytest.raises(fields.FieldError, match="must be"):
            kind(**{field.name: wrong})


def test_checked_class_with_annotations_works_as_any_other():
    @cinder.fields.checked
    class Health(cinder.Component):
        current: fields.Float = fields.Float(100.0, min=0)

    assert (Health().current, Health(current=5).current) == (100, 5)
    with pytest.raises(cinder.EcsError, match="at least 0"):
        Health(current=-1)
    with pytest.raises(cinder.EcsError, match="no field `curent`"):
        Health().curent = 1
