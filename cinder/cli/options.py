"""The flags that several commands share, and the checks of their values."""

import argparse
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cinder.manifest.document import Document
    from cinder.project.workspace import Workspace
    from cinder.scene.table import SpawnTable


def add_project_arguments(parser: argparse.ArgumentParser, *, pipeline: bool = True) -> None:
    parser.add_argument("--project", metavar="FILE", help="the project manifest; by default the nearest cinder.toml")
    if pipeline:
        parser.add_argument("--pipeline", metavar="FILE", help="another render graph, such as cinder:fast")
    parser.add_argument(
        "--set",
        type=pair("KEY=VALUE"),
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a dotted key of the project manifest; repeatable",
    )


def add_size_arguments(parser: argparse.ArgumentParser) -> None:
    for side in ("width", "height"):
        parser.add_argument(f"--{side}", type=whole_number(1, 8192), metavar="PIXELS", help=f"the frame's {side}")


def overrides(options: argparse.Namespace) -> dict[str, Any]:
    from cinder.manifest.toml_reader import parse_value

    return {key: parse_value(text) for key, text in options.set}


def compile_scene(options: argparse.Namespace) -> "tuple[Workspace, Path | Document, SpawnTable]":
    """The project and the scene that the flags name. Warnings are printed, and errors raised."""
    from cinder.app.opening import open_project

    with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
        workspace, scene = open_project(
            options.scene, project=options.project, pipeline=options.pipeline, overrides=overrides(options)
        )
        assert scene is not None
        table = workspace.compile_scene(scene)
    workspace.loader.report.raise_errors()
    for warning in workspace.loader.report:
        print(warning, file=sys.stderr)
    return workspace, scene, table


def pair(form: str) -> Callable[[str], tuple[str, str]]:
    def parse(text: str) -> tuple[str, str]:
        key, equals, value = text.partition("=")
        if not equals or not all(part.strip() for part in key.split(".")):
            raise argparse.ArgumentTypeError(f"expected {form}, not {text!r}")
        return key.strip(), value.strip()

    return parse


def whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or len(text) > 18 or int(text) < least or (most is not None and int(text) > most):
            bounds = f"{least} or more" if most is None else f"from {least} to {most}"
            raise argparse.ArgumentTypeError(f"expected a whole number {bounds}, not {text!r}")
        return int(text)

    return parse


def output_file(*suffixes: str) -> Callable[[str], Path]:
    """Checked before the run, so that a long one does not end with nowhere to write."""

    def parse(text: str) -> Path:
        path = Path(text)
        if suffixes and path.suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"the name must end in {' or '.join(suffixes)}, not {text!r}")
        if path.is_dir():
            raise argparse.ArgumentTypeError(f"{text!r} is a folder")
        return path

    return parse


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group().add_argument
    either("--jobs", type=whole_number(1, 1024), metavar="J", help="work in J processes on this machine; by default 1")
    either(
        "--cluster", type=_address, metavar="ADDRESS", help="work on the Dask scheduler there, as in tcp://HOST:8786"
    )


def _address(text: str) -> str:
    """Given no host, Dask would start a cluster of its own, or look for one."""
    if not re.fullmatch(r"(?:(?:tcp|tls|wss?)://)?(?:[\w.-]+|\[[\w:.%]+\]):\d{1,5}", text):
        raise argparse.ArgumentTypeError(f"expected an address such as tcp://127.0.0.1:8786, not {text!r}")
    return text
