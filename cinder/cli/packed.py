"""The program of a packed game: `cinder play`, on the pack that it is in."""

import argparse
import io
import os
import runpy
import sys
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

import platformdirs

import cinder
from cinder.cli import doctor, play
from cinder.cli.failure_report import run_watched
from cinder.cli.main import prepare_streams, run_reporting
from cinder.core.errors import FileError
from cinder.core.kernel_cache import keep_kernels_in, writable_copy
from cinder.pack.description import (
    GAME,
    KERNELS,
    PLUGINS,
    Description,
    file_name_of,
    read_description,
    use_cooked_assets,
)
from cinder.platform.processes import RUN_MODULE
from cinder.simulation.user_folder import inherit

_HELPERS = (
    "cinder.assets.cooking_process",
    "cinder.authoring.examination",
    "cinder.cli.failure_report",
    "cinder.pack.warm_up",
)
_PLAYERS_TOPICS = ["engine", "adapter", "display", "pads"]


def main() -> int:
    has_console = sys.stdout is not None
    sys.stdout = sys.stdout or io.StringIO()  # Windows gives a program with no console neither
    sys.stderr = sys.stderr or sys.stdout
    prepare_streams()
    try:
        return run_reporting(lambda: run(Path(sys.executable).resolve().parent, sys.argv[1:], has_console=has_console))
    except Exception:  # PyInstaller would show it in a dialog, also to a script that is waiting
        traceback.print_exc()
        return 1
    finally:
        if isinstance(sys.stdout, io.StringIO) and not has_console and (said := sys.stdout.getvalue()):
            from cinder.platform.message_box import show_message

            show_message(Path(sys.executable).stem, said, is_error=False)


def run(pack: Path, arguments: list[str], *, has_console: bool = True) -> int:
    if (plugins := pack / GAME / PLUGINS).is_dir():
        sys.path.append(str(plugins))
    if arguments[:2] in ([RUN_MODULE, module] for module in _HELPERS):
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__")
        return 0
    description = read_description(pack)
    options = parse(pack, description, arguments)
    games = platformdirs.user_cache_path("cinder", appauthor=False) / "games"
    keep_kernels_in(writable_copy(pack / KERNELS, games / f"{description.user_folder}-{description.build}"))
    if options.doctor:
        topics = [*_PLAYERS_TOPICS, *(name for name in ("audio", "physics") if _has_plugin(name))]
        return doctor.run(argparse.Namespace(topics=topics, self_test=False, json=False, timeout=doctor.PATIENCE))

    def play_game() -> int:
        use_cooked_assets(pack)
        return play.play(options, str(options.scene), read_only_project=True)

    if not has_console:  # what a game prints is for nobody, and would pile up
        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    if options.headless or options.no_render:
        return play_game()
    folder = Path(options.user_folder)
    return run_watched(partial(run_reporting, play_game), name=description.name, build=description.build, folder=folder)


def _has_plugin(name: str) -> bool:
    return (Path(cinder.__file__).with_name("plugins") / name / "probe.py").exists()


def parse(pack: Path, description: Description, arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=description.program, allow_abbrev=False)
    parser.add_argument("--scene", metavar="FILE", help="start at another of the game's scenes")
    parser.add_argument("--doctor", action="store_true", help="report on this machine, and play nothing")
    play.add_flags(parser)
    project = pack / GAME / description.project
    parser.set_defaults(project=str(project), usage_error=parser.error)
    options = parser.parse_args(arguments)
    options.scene = project.parent / options.scene if options.scene else pack / GAME / description.scene
    if options.video:
        parser.error("a packed game has no encoder for --video; use --record, and film the replay with `cinder play`")
    if not description.debug_ui:
        if options.debug_ui is not None:
            parser.error("this game was packed without the debug overlay")
        options.no_debug_ui = True
    if options.user_folder is None and not (options.headless or options.no_render):
        games = platformdirs.user_data_path("cinder", appauthor=False)
        options.user_folder = games / description.user_folder
        with suppress(FileError, OSError):  # the game can still be played, and its first save says what is wrong
            inherit(options.user_folder, shared=games / file_name_of(description.name))
    return options
