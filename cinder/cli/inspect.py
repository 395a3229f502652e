"""Describe a model or a texture."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from cinder.manifest.diagnostics import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a glTF model, or a PNG, JPEG, WebP, KTX2, HDR or EXR image")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(options: argparse.Namespace) -> int:
    from cinder.assets.inspection import describe

    facts = describe(Path(options.file))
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
