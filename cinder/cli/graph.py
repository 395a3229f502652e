"""Print a compiled graph: the frame's passes, the systems, or the subsystems."""

import argparse

from cinder.cli.options import add_project_arguments, add_size_arguments, compile_scene


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", choices=["frame", "jobs", "subsystems"], help="which graph")
    parser.add_argument("scene", metavar="SCENE", help="a scene manifest")
    parser.add_argument("--format", choices=["text", "dot", "mermaid", "json"], default="text", help="how to print it")
    add_project_arguments(parser)
    add_size_arguments(parser)


def run(options: argparse.Namespace) -> int:
    from cinder.authoring import graphs
    from cinder.cli.graph_formats import FORMATS

    workspace, _, table = compile_scene(options)
    if options.graph == "frame":
        graph = graphs.frame_graph(workspace, table, workspace.project.size(options.width, options.height))
    else:
        graph = graphs.job_graph(workspace) if options.graph == "jobs" else graphs.subsystem_graph(workspace)
    print(FORMATS[options.format](graph))
    return 0
