"""Rewrite scenes, prefabs and saves to the project's current version."""

import argparse
import difflib
import io
import os
import sys
from contextlib import redirect_stdout

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.files import display_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files or folders; by default .")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    parser.add_argument("--diff", action="store_true", help="write nothing, and print what would change")
    parser.add_argument("--assume-version", type=int, metavar="N", help="the version of those scenes that state none")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from cinder.authoring.validation import out_of_date
    from cinder.manifest.loader import BINARY
    from cinder.scene.rewrites import write_all

    writing = not (options.check or options.diff)
    with redirect_stdout(sys.stderr):  # a game's module may print
        rewrites, count = out_of_date(
            options.paths,
            options.project,
            overrides(options),
            assumed_version=options.assume_version,
            to_write=writing,
        )
    if writing:
        write_all(rewrites)
    for each in rewrites:
        name = display_path(each.path)
        if options.diff and each.path.suffix.lower() != BINARY:
            _print_diff(name, each.old, each.new)
        else:
            old, new = each.versions
            print(f"{'migrated' if writing else 'would migrate'} {name} from version {old} to {new}")
    summary = f"{len(rewrites)} of {count} scene{'s' * (count != 1)} {'migrated' if writing else 'out of date'}"
    print(summary, file=sys.stderr if options.diff else sys.stdout)
    return int(options.check and bool(rewrites))


def _print_diff(name: str, old: bytes, new: bytes) -> None:
    """With the file's own bytes, whatever the locale, so that `patch` can apply it."""
    before, after, path = io.BytesIO(old).readlines(), io.BytesIO(new).readlines(), os.fsencode(name)
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, path, path)
    sys.stdout.flush()
    sys.stdout.buffer.writelines(line + b"\n\\ No newline at end of file\n" * (line[-1:] != b"\n") for line in lines)
