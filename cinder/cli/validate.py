"""Check manifests, and everything that they name, reporting every fault."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.files import display_path
from cinder.manifest.diagnostics import Diagnostic

if TYPE_CHECKING:
    from cinder.authoring.validation import Validation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files or folders; by default .")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--format", choices=["text", "json", "github"], default="text", help="how to print faults")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    import sys
    from contextlib import redirect_stdout

    from cinder.authoring.validation import validate

    with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
        result = validate(options.paths, options.project, overrides(options))
    errors, warnings = result.report.count("error"), result.report.count("warning")
    if options.format == "json":
        counts = {"errors": errors, "warnings": warnings, "checked": result.checked, "skipped": result.skipped}
        found = {"diagnostics": [_as_data(each) for each in result.report]}
        print(json.dumps(found | counts | {"shaders_unchecked": result.shaders_unchecked}, indent=2))
    else:
        for each in result.report:
            print(_annotation(each) if options.format == "github" else each)
        print(_summary(result, errors, warnings))
    return int(bool(errors or (options.strict and warnings)))


def _summary(result: "Validation", errors: int, warnings: int) -> str:
    def counted(count: int, noun: str) -> str:
        return f"{count} {noun}{'s' * (count != 1)}"

    checked = counted(result.checked, "manifest") + (f" and {counted(result.assets, 'asset')}" if result.assets else "")
    text = f"{checked} checked: {counted(errors, 'error')}, {counted(warnings, 'warning')}"
    text += f"; {counted(result.skipped, 'file')} with no `kind` skipped" if result.skipped else ""
    return text + (f"\nWGSL was not compiled: {result.shaders_unchecked}" if result.shaders_unchecked else "")


def _as_data(each: Diagnostic) -> dict[str, Any]:
    place = {"path": display_path(each.location.path), "line": each.location.line, "column": each.location.column}
    return place | {"severity": each.severity, "code": str(each.code), "message": each.message, "hint": each.hint}


def _annotation(each: Diagnostic) -> str:
    """A workflow command of GitHub Actions, with the escapes that keep text from ending it."""

    def escaped(text: str, more: str = "") -> str:
        return "".join(f"%{ord(char):02X}" if char in f"%\r\n{more}" else char for char in text)

    where, message = each.location, each.message + (f" ({each.hint})" if each.hint else "")
    place = f"file={escaped(display_path(where.path), ':,')},line={where.line},col={where.column}"
    level = "notice" if each.severity == "note" else each.severity
    return f"::{level} {place},title={each.code}::{escaped(message)}"
