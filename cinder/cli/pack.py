"""Check and cook a game, and write it with the engine as a folder or archive that runs without Python."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

from cinder.cli.options import add_project_arguments, overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scene", nargs="?", default="main.toml", metavar="SCENE", help="the first scene; by default main.toml")
    add("-o", "--output", type=Path, metavar="PATH", help="a folder, .zip, .tar.gz or .tar.xz; by default dist/NAME")
    add("--list", action="store_true", help="print which files go in, and why, and which stay out; write no pack")
    add("--debug-ui", action="store_true", help="keep the debug overlay")
    add("--hot-reload", action="store_true", help="keep reloading the files that change")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from contextlib import redirect_stdout

    from cinder.assets.cooker import Cooker
    from cinder.core.files import absolute, display_path
    from cinder.core.log import Level, Log
    from cinder.manifest.diagnostics import printable
    from cinder.pack.contents import collect
    from cinder.pack.description import PackError, file_name_of
    from cinder.pack.destination import check_replaceable
    from cinder.platform.machine import physical_cores

    if not (options.list or find_spec("PyInstaller")):
        raise PackError("packing needs the extra `pack`: pip install 'cinder-engine[pack]'")
    if options.output and not options.list:
        check_replaceable(options.output)
    log = Log()
    log.info("checking and cooking")
    with redirect_stdout(sys.stderr), Cooker(physical_cores()) as cooker:
        contents = collect(options.scene, options.project, overrides(options), cooker)
    for warning in contents.warnings:
        log.write(Level.WARNING, str(warning), labelled=False)
    for save in contents.saves:
        advice = "if it is a level, name it in `pack.include`"
        log.warning(printable(f"{display_path(save)} is a save, so it stays out; {advice}"))
    taken, left_out = dict.fromkeys(contents.licenses, "a licence") | dict(contents.files), contents.left_out
    counts = f"{len(taken)} files in, {len(left_out)} left out"
    if options.list:
        lines = [f"in   {display_path(path)} ({reason})" for path, reason in sorted(taken.items())]
        print(*map(printable, [*lines, *(f"out  {display_path(path)}" for path in left_out), counts]), sep="\n")
        return 0
    from cinder.pack.packing import name_of, write_pack

    output = absolute(options.output or Path("dist", file_name_of(name_of(contents))))
    kept = {"debug_ui": options.debug_ui, "hot_reload": options.hot_reload}
    description = write_pack(contents, output, overrides(options), log, **kept)
    size = sum(path.lstat().st_size for path in [output.resolve(), *output.rglob("*")])
    print(printable(f"wrote {display_path(output)}: {size / 2**20:.0f} MB, {counts}; start {description.program}"))
    return 0
