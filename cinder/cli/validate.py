"""Check manifests, and everything that they name, reporting every fault."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from time import time_ns
from typing import TYPE_CHECKING, Any

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.files import display_path
from cinder.manifest.diagnostics import Code, Diagnostic, printable

if TYPE_CHECKING:
    from cinder.authoring.validation import Validation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files or folders; by default .")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--format", choices=["text", "json", "github"], default="text", help="how to print faults")
    parser.add_argument("--watch", action="store_true", help="check again whenever a file changes, until Ctrl-C")
    parser.add_argument("--allow-no-gpu", action="store_true", help="pass though the game's shaders went unchecked")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from cinder.authoring.validation import validate
    from cinder.authoring.watching import wait_for_change

    while True:
        began = time_ns()
        with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
            result = validate(options.paths, options.project, overrides(options), needs_gpu=not options.allow_no_gpu)
        status = _print(result, options)
        if not options.watch:
            return status
        sys.stdout.flush()
        print("watching for changes; Ctrl-C stops", file=sys.stderr, flush=True)
        changed = wait_for_change([*map(Path, options.paths), *result.files], since=began)
        print("", printable(f"{display_path(changed)} has changed"), sep="\n", file=sys.stderr, flush=True)


def _print(result: "Validation", options: argparse.Namespace) -> int:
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
    is_allowed = result.shaders_unchecked and not any(each.code is Code.UNCHECKED for each in result.report)
    return text + (f"\nWGSL was not compiled: {result.shaders_unchecked}" if is_allowed else "")


def _as_data(each: Diagnostic) -> dict[str, Any]:
    place = {"path": display_path(each.location.path), "line": each.location.line, "column": each.location.column}
    return place | {"severity": each.severity, "code": str(each.code), "message": each.message, "hint": each.hint}


def _annotation(each: Diagnostic) -> str:
    """A workflow command of GitHub Actions, with the escapes that keep text from ending it."""

    def escaped(text: str, more: str = "") -> str:
        return "".join(f"%{ord(char):02X}" if char in f"%\r\n{more}" else char for char in text)

    def shown(text: str, more: str = "") -> str:
        return printable(escaped(text, more))

    where, message = each.location, each.message + (f" ({each.hint})" if each.hint else "")
    place = f"file={shown(_from_repository(where.path), ':,')},line={where.line},col={where.column}"
    level = "notice" if each.severity == "note" else each.severity
    return f"::{level} {place},title={each.code}::{shown(message)}"


def _from_repository(path: Path) -> str:
    """GitHub takes an annotation's path from the repository's root, wherever the command ran."""
    root = next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), None)
    return path.relative_to(root).as_posix() if root and path.is_relative_to(root) else display_path(path)
