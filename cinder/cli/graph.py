"""Print a compiled graph: the frame's passes, the systems, or the subsystems."""

import argparse
import sys
from contextlib import redirect_stdout

from cinder.cli.options import add_project_arguments, add_size_arguments, overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", choices=["frame", "jobs", "subsystems"])
    parser.add_argument("scene", metavar="SCENE", help="a scene manifest")
    parser.add_argument("--format", choices=["text", "dot", "mermaid", "json"], default="text", help="how to print it")
    add_project_arguments(parser)
    add_size_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from cinder.app import graphs
    from cinder.app.launch import open_project
    from cinder.cli.graph_formats import FORMATS

    with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
        project, scene = open_project(options.scene, options.project, options.pipeline, overrides(options))
        assert scene is not None
        table = project.compile_scene(scene)
    project.loader.report.raise_errors()
    for warning in project.loader.report:
        print(warning, file=sys.stderr)
    if options.graph == "frame":
        graph = graphs.frame_graph(project, table, project.size(options.width, options.height))
    else:
        graph = graphs.job_graph(project) if options.graph == "jobs" else graphs.subsystem_graph(project)
    print(FORMATS[options.format](graph))
    return 0
