"""Run a scene in a window, or without one."""

import argparse
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cinder.cli.options import add_project_arguments, add_size_arguments, output_file, overrides, pair, whole_number
from cinder.cli.signals import stopping_gently
from cinder.core.clock import SLOWEST_REPLAY
from cinder.core.errors import CinderError

if TYPE_CHECKING:
    from cinder.app.game import Game
    from cinder.manifest.document import Document

HEADLESS_FRAMES = 60
_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", metavar="SCENE", help="a scene manifest")
    parser.add_argument("--edit", action="store_true", help="start in the editor, with the game stopped")
    add_flags(parser)


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--headless", action="store_true", help="no window; each frame is one tick")
    add("--no-render", action="store_true", help="simulate only, with no GPU and no window")
    add("--frames", type=whole_number(0), metavar="N", help=f"stop after N frames; headless, {HEADLESS_FRAMES}")
    add_size_arguments(parser)
    add("--title", help="the window's title")
    add("--no-audio", action="store_true", help="open no audio device, and mix nothing")
    add("--audio-out", type=output_file(".wav"), metavar="FILE.wav", help="write the mix instead of playing it")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--debug-ui", nargs="?", const="", metavar="PANEL,...", help="start with the overlay shown; F1 toggles it")
    either("--no-debug-ui", action="store_true", help="have no debug overlay, and never import ImGui")
    add_project_arguments(parser)
    add("--screenshot", type=output_file(".png"), metavar="FILE.png", help="write the last frame")
    add("--video", type=output_file(".mp4"), metavar="FILE.mp4", help="write every frame, with the sound")
    add(
        "--capture",
        type=_capture,
        action="append",
        default=[],
        metavar="RESOURCE=FILE",
        help="write a pipeline resource of the last frame, as .npy or .png; repeatable",
    )
    add(
        "--save",
        type=output_file(".toml", ".yaml", ".yml", ".cscene"),
        metavar="FILE",
        help="write the world at exit, as a .toml, .yaml or .cscene scene",
    )
    add("--record", type=output_file(), metavar="FILE", help="write the run's input and timing as it goes")
    add("--replay", metavar="FILE", help="repeat a recorded run, and fail where it differs")
    add("--replay-speed", type=_pace, default=1.0, metavar="FACTOR", help="the pace of a replay in a window")
    add("--no-verify", action="store_true", help="play all of a replay's input, even where the game now differs")
    add("--seed", type=whole_number(0), metavar="N", help="of ctx.random; by default 0, or a new one in a window")
    add(
        "--user-folder", metavar="DIR", help="for settings, bindings and saves; by default the user's, or none headless"
    )
    add("--stats", type=output_file(), metavar="FILE.json", help="write counts and timings")
    add("--profile", action="store_true", help="print where the time went")
    add("--trace", type=output_file(), metavar="FILE.json", help="write the profile in Chrome's trace format")
    add("--tracy", metavar="LIBRARY", help="load this Tracy client library, and stream the profile through it")


def _capture(text: str) -> tuple[str, Path]:
    resource, file = pair("RESOURCE=FILE")(text)
    return resource, output_file(".npy", ".png")(file)


def _pace(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= SLOWEST_REPLAY:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number that is {SLOWEST_REPLAY} or more, not {text!r}")


def run(options: argparse.Namespace) -> int:
    for flag in ("no_render", "no_debug_ui", "record", "replay"):
        if options.edit and getattr(options, flag):
            options.usage_error(f"--edit cannot go with --{flag.replace('_', '-')}")
    return play(options, options.scene)


def play(
    options: argparse.Namespace, scene: "str | Document", game: "Game | None" = None, *, read_only_project: bool = False
) -> int:
    if options.no_render and (options.screenshot or options.capture):
        options.usage_error("--no-render draws nothing for --screenshot or --capture to write")
    if options.no_render and options.video:
        options.usage_error("--no-render draws nothing for --video to write")
    if options.no_render and options.debug_ui is not None:
        options.usage_error("--no-render draws no frame for --debug-ui to show in")
    if options.no_audio and options.audio_out:
        options.usage_error("--no-audio mixes nothing for --audio-out to write")
    if options.no_verify and not options.replay:
        options.usage_error("--no-verify needs --replay")
    from cinder.app.app import App
    from cinder.cli import outputs
    from cinder.platform.window import Window

    outputs.check(options)
    given = {name: getattr(options, name) for name in ("headless", "width", "height", "title", "project", "pipeline")}
    given |= {name: getattr(options, name) for name in ("record", "replay", "replay_speed", "seed", "user_folder")}
    given |= {
        "render": not options.no_render,
        "profile": options.profile or bool(options.trace),
        "tracy": options.tracy,
        "verify": not options.no_verify,
        "read_only_project": read_only_project,
        "edit": getattr(options, "edit", False),
    }
    given |= {"audio": not options.no_audio, "debug_ui": False if options.no_debug_ui else None}
    if options.debug_ui is not None:
        given["debug_ui"] = options.debug_ui.replace(",", " ").split() or True
    with ExitStack() as outer, App(scene, overrides=overrides(options), game=game, verbose=True, **given) as app:
        signals = outer.enter_context(stopping_gently(app.quit))  # until the game has stopped and its settings are safe
        video = outer.enter_context(outputs.prepare(app, options))
        headless = app.simulation.subsystems.find(Window) is None
        frames = HEADLESS_FRAMES if options.frames is None and headless and not options.replay else options.frames
        try:
            app.run(frames)
        except CinderError:
            outputs.write_after_error(app, options, video)
            raise
        interrupted = bool(signals)
        outputs.write(app, options, video, summarise=headless)
    return _INTERRUPTED if interrupted and frames is not None else 0
