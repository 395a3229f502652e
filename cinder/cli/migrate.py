"""Rewrite scenes, prefabs and saves to the project's current version."""

import argparse
import difflib
import sys
from contextlib import redirect_stdout

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.files import display_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files or folders; by default .")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    parser.add_argument("--diff", action="store_true", help="write nothing, and print what would change")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from cinder.app.validation import out_of_date
    from cinder.manifest.loader import BINARY
    from cinder.scene.rewrites import write_all

    with redirect_stdout(sys.stderr):  # a game's module may print
        rewrites, count = out_of_date(options.paths, options.project, overrides(options))
    writing = not (options.check or options.diff)
    if writing:
        write_all(rewrites)
    for each in rewrites:
        name = display_path(each.path)
        if options.diff and each.path.suffix.lower() != BINARY:
            before, after = (content.decode().splitlines() for content in (each.old, each.new))
            print("\n".join(difflib.unified_diff(before, after, name, name, lineterm="")))
        else:
            old, new = each.versions
            print(f"{'migrated' if writing else 'would migrate'} {name} from version {old} to {new}")
    summary = f"{len(rewrites)} of {count} scene{'s' * (count != 1)} {'migrated' if writing else 'out of date'}"
    print(summary, file=sys.stderr if options.diff else sys.stdout)
    return int(options.check and bool(rewrites))
