"""Say which file and line set a value, or why a pass or a system runs where it does."""

import argparse

from cinder.cli.options import add_project_arguments, add_size_arguments, compile_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", metavar="SCENE", help="a scene manifest")
    parser.add_argument("key", metavar="KEY", help="such as crate.Transform.position, settings.fog or passes.bloom")
    add_project_arguments(parser)
    add_size_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from cinder.cli.explanations import Explainer
    from cinder.manifest.diagnostics import printable

    workspace, scene, table = compile_scene(options)
    for line in Explainer(workspace, scene, table, workspace.project.size(options.width, options.height)).explain(
        options.key
    ):
        print(printable(line))
    return 0
