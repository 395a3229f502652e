"""Draw randomised, labelled pictures from a dataset manifest. Run it again to go on where it stopped."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from cinder.cli.options import add_worker_arguments, whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a dataset manifest")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder, or this data set's own")
    add("--samples", type=whole_number(1, 10**8), metavar="N", help="in place of the manifest's")
    add("--seed", type=whole_number(0), metavar="N", help="in place of the manifest's")
    add_worker_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from cinder.core.files import display_path
    from cinder.dataset.folder import ANNOTATIONS
    from cinder.dataset.making import make_dataset

    given = {name: getattr(options, name) for name in ("samples", "seed", "cluster")}
    with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
        drawn, kept = make_dataset(options.file, options.out, jobs=options.jobs or 1, **given)
    print(f"{drawn} drawn, {kept} there already; wrote {display_path(options.out / ANNOTATIONS)}")
    return 0
