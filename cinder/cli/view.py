"""Show one model, framed and lit. Drag to turn it, and scroll to zoom."""

import argparse

from cinder.cli import play


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a glTF, FBX, OBJ, STL or PLY file, or one that a plug-in imports"
    )
    parser.add_argument("--clip", metavar="NAME", help="play one of its animations, in a loop")
    play.add_flags(parser)


def run(options: argparse.Namespace) -> int:
    from cinder.authoring.viewer import Viewer

    viewer = Viewer(options.model, options.clip)
    if options.project is None:
        options.set.insert(0, ("input", "cinder:viewer_input"))
    options.title = options.title or viewer.path.name
    return play.play(options, viewer.scene, viewer)
