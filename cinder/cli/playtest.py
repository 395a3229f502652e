"""Play playtest manifests through the game's bindings, and report those that fail."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from cinder.cli.options import add_worker_arguments, output_file, whole_number
from cinder.core.files import write_atomic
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
    either = parser.add_mutually_exclusive_group().add_argument
    either("--seeds", type=whole_number(1), metavar="N", help="play each with the seeds 0 to N - 1")
    either("--seed", type=whole_number(0), metavar="N", help="play each with this seed")
    add_worker_arguments(parser)


def run(options: argparse.Namespace) -> int:
    seeds = range(options.seeds) if options.seeds else None
    seeds = seeds if options.seed is None else range(options.seed, options.seed + 1)
    if options.update and (seeds or options.cluster):
        options.usage_error("--update cannot go with --seed, --seeds or --cluster")
    if options.junit:
        check_output(options.junit, _JUNIT)
    results = sys.stdout
    with redirect_stdout(sys.stderr):  # the game may print
        is_sweep = seeds or options.jobs or options.cluster
        outcomes = _sweep(options, seeds, results) if is_sweep else _play_here(options, results)
    failed = sum(outcome.error is not None for outcome in outcomes)
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    if options.junit:
        check_output(options.junit, _JUNIT)
        write_atomic(options.junit, _junit(outcomes))
    return int(bool(failed))


def _play_here(options: argparse.Namespace, results: TextIO) -> list["Outcome"]:
    from cinder.playtest.runs import run_playtests

    outcomes = []
    for outcome in run_playtests(options.paths, options.artifacts, update=options.update):
        outcomes.append(outcome)
        if outcome.traceback:
            print(outcome.traceback, file=sys.stderr)
        print(_verdict(outcome), file=results, flush=True)
    return outcomes


def _sweep(options: argparse.Namespace, seeds: range | None, results: TextIO) -> list["Outcome"]:
    """With several seeds, those that pass are only counted."""
    from cinder.batch.progress import Progress
    from cinder.playtest.sweeps import Sweep

    sweep, outcomes, is_brief = Sweep(options.paths, options.artifacts, seeds=seeds), [], len(seeds or ()) > 1
    runs = sweep.run(jobs=options.jobs or 1, cluster=options.cluster, update=options.update)
    with Progress(len(sweep), "runs") as progress, closing(runs):
        for outcome, printed in runs:
            outcomes.append(outcome)
            progress.done += 1
            progress.pass_on(printed)
            progress.pass_on(outcome.traceback)
            if outcome.error or not is_brief:
                progress.print(_verdict(outcome), results)
            if seeds and is_brief and outcome.seed == seeds[-1]:
                progress.print(_tally(outcomes[-len(seeds) :]), results)
    return outcomes


def _title(outcome: "Outcome") -> str:
    return printable(outcome.name) + ("" if outcome.seed is None else f", seed {outcome.seed}")


def _verdict(outcome: "Outcome") -> str:
    line = f"{_title(outcome)} ({outcome.ticks} ticks in {outcome.seconds:.1f} s)"
    return f"FAIL {line}\n{outcome.report}" if outcome.error else f"ok   {line}"


def _tally(outcomes: Sequence["Outcome"]) -> str:
    """Of one playtest's seeds."""
    name, failed = printable(outcomes[0].name), [str(outcome.seed) for outcome in outcomes if outcome.error]
    if failed:
        return f"FAIL {name}: {len(failed)} of {len(outcomes)} seeds fail: {', '.join(failed)}"
    return f"ok   {name}: {len(outcomes)} seeds ({sum(outcome.ticks for outcome in outcomes)} ticks)"


def _junit(outcomes: Sequence["Outcome"]) -> bytes:
    """A check that does not hold is a failure; a fault in content or an exception is an error."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="playtests", tests=str(len(outcomes)))
    for outcome in outcomes:
        names = {"name": _title(outcome), "file": printable(outcome.file)}
        case = SubElement(suite, "testcase", names, classname="playtests", time=f"{outcome.seconds:.3f}")
        if outcome.line:
            case.set("line", str(outcome.line))
        if outcome.error:
            tag = "failure" if outcome.is_a_check else "error"
            problem = SubElement(case, tag, message=printable(outcome.error))
            problem.text = "\n".join(map(printable, outcome.report.split("\n")))
    for tag in ("failure", "error"):
        suite.set(f"{tag}s", str(len(suite.findall(f"*/{tag}"))))
    suite.set("time", f"{sum(outcome.seconds for outcome in outcomes):.3f}")
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"
