"""The `cinder` command. A command imports the engine only when it runs, so that `--help` is quick."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Callable, Sequence

from cinder.cli import (
    cook,
    dataset,
    doctor,
    explain,
    graph,
    inspect,
    locales,
    migrate,
    new,
    pack,
    play,
    playtest,
    schema,
    validate,
    view,
)
from cinder.cli.errors import report_error
from cinder.core.errors import CinderError
from cinder.core.version import VERSION

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 for success and 1 for a fault in content or a failed check. Wrong usage exits with 2."""
    prepare_streams()
    options = make_parser().parse_args(arguments)
    return run_reporting(lambda: options.run(options))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cinder", description="A 3D game engine, driven by manifests.")
    parser.add_argument("--version", action="version", version=f"cinder {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (
        new,
        play,
        view,
        validate,
        playtest,
        dataset,
        migrate,
        locales,
        cook,
        inspect,
        graph,
        explain,
        schema,
        pack,
        doctor,
    ):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run, usage_error=command.error)
    return parser


def prepare_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_piped = sys.platform == "win32" and not (stream.isatty() or os.environ.get("PYTHONIOENCODING"))
            stream.reconfigure(encoding="utf-8" if is_piped else None, errors="backslashreplace")  # not the code page


def run_reporting(command: Callable[[], int]) -> int:
    try:
        status = int(command())
        sys.stdout.flush()
        return status
    except CinderError as error:
        report_error(error)
        return 1
    except MemoryError:
        print("error: there is not enough memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):
            raise
        if error.errno != errno.EPIPE:  # as under `| head`, which is no news
            print(f"error: cannot write the output: {error.strerror}", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
