"""Describe a model, a texture, or another file that has an importer."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from cinder.cli.options import add_project_arguments, overrides
from cinder.manifest.diagnostics import Report, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a model, an image, or a file that a plug-in imports")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from cinder.assets.inspection import describe
    from cinder.authoring.validation import assets_for

    with redirect_stdout(sys.stderr):  # a plug-in may print
        assets = assets_for(Path(options.file), options.project, overrides(options), report := Report())
        report.raise_errors()
        facts = describe(Path(options.file), assets)
    for warning in facts.get("warnings", ()):
        print(printable(f"warning: {options.file}: {warning}"), file=sys.stderr)
    if options.json:
        print(json.dumps(facts, indent=2))
    else:
        for key, value in facts.items():
            print(printable(f"{key.replace('_', ' ') + ':':<21}{_text(value)}"))
    return 0


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return " to ".join(f"[{_text(corner)}]" for corner in value.values())
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    return "none" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
