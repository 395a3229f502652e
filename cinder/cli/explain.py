"""Say which file and line set a value, or why a pass or a system runs where it does."""

import argparse
import sys
from contextlib import redirect_stdout

from cinder.cli.options import add_project_arguments, add_size_arguments, overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scene", metavar="SCENE", help="a scene manifest")
    parser.add_argument("key", metavar="KEY", help="such as crate.Transform.position, settings.fog or passes.bloom")
    add_project_arguments(parser)
    add_size_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from cinder.app.launch import open_project
    from cinder.cli.explanations import Explainer
    from cinder.manifest.diagnostics import printable

    with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
        project, scene = open_project(options.scene, options.project, options.pipeline, overrides(options))
        assert scene is not None
        table = project.compile_scene(scene)
    project.loader.report.raise_errors()
    for warning in project.loader.report:
        print(warning, file=sys.stderr)
    for line in Explainer(project, scene, table, project.size(options.width, options.height)).explain(options.key):
        print(printable(line))
    return 0
