"""Play playtest manifests through the game's bindings, and report those that fail."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from cinder.cli.errors import report_error
from cinder.cli.options import output_file
from cinder.core.errors import AccessError, GameError
from cinder.core.files import display_path, write_atomic
from cinder.core.outputs import OutputKind, check_output, first_bytes
from cinder.manifest.diagnostics import printable

if TYPE_CHECKING:
    from cinder.playtest.runs import Outcome

ARTIFACTS = "playtest-results"
_JUNIT = OutputKind("a report of playtests", lambda path: b'<testsuite name="playtests"' in first_bytes(path, 128))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", default=["."], metavar="PATH", help="files or folders; by default .")
    add("--junit", type=output_file(), metavar="FILE", help="write the results as JUnit XML")
    add("--artifacts", type=Path, default=ARTIFACTS, metavar="DIR", help=f"for screenshots; by default {ARTIFACTS}")
    add("--update", action="store_true", help="write the pictures that `compare` finds missing or different")


def run(options: argparse.Namespace) -> int:
    from cinder.playtest.runs import run_playtests

    if options.junit:
        check_output(options.junit, _JUNIT)
    outcomes, results = [], sys.stdout
    with redirect_stdout(sys.stderr):  # the game may print
        for outcome in run_playtests(options.paths, options.artifacts, update=options.update):
            outcomes.append(outcome)
            if isinstance(outcome.error, GameError | AccessError):
                report_error(outcome.error)
            line = f"{'FAIL' if outcome.error else 'ok  '} {printable(outcome.name)}"
            print(f"{line} ({outcome.ticks} ticks in {outcome.seconds:.1f} s)", file=results, flush=True)
            if outcome.error:
                print(outcome.report, file=results, flush=True)
    failed = sum(outcome.error is not None for outcome in outcomes)
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    if options.junit:
        check_output(options.junit, _JUNIT)
        write_atomic(options.junit, _junit(outcomes))
    return int(bool(failed))


def _junit(outcomes: Sequence["Outcome"]) -> bytes:
    """A check that does not hold is a failure; a fault in content or an exception is an error."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    from cinder.playtest.player import StepFailed

    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="playtests", tests=str(len(outcomes)))
    for outcome in outcomes:
        names = {"name": printable(outcome.name), "file": printable(display_path(outcome.path))}
        case = SubElement(suite, "testcase", names, classname="playtests", time=f"{outcome.seconds:.3f}")
        if outcome.where:
            case.set("line", str(outcome.where.line))
        if outcome.error:
            tag = "failure" if isinstance(outcome.error, StepFailed) else "error"
            problem = SubElement(case, tag, message=printable(str(outcome.error).partition("\n")[0]))
            problem.text = "\n".join(map(printable, outcome.report.split("\n")))
    for tag in ("failure", "error"):
        suite.set(f"{tag}s", str(len(suite.findall(f"*/{tag}"))))
    suite.set("time", f"{sum(outcome.seconds for outcome in outcomes):.3f}")
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"
