"""Cook the models, textures and environment maps in files, folders and scenes, so that they load quickly."""

import argparse

from cinder.cli.options import add_project_arguments, overrides, whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="files or folders; by default .")
    parser.add_argument("--jobs", type=whole_number(1, 256), metavar="N", help="processes; by default one a core")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    import sys
    from contextlib import redirect_stdout

    from rich.console import Console
    from rich.progress import Progress

    from cinder.assets.cooker import Cooker
    from cinder.assets.texture import plainly
    from cinder.authoring.cooking import belongs_with, cook_paths
    from cinder.core.files import display_path
    from cinder.manifest.diagnostics import printable
    from cinder.platform.machine import physical_cores

    console = Console(stderr=True)
    with redirect_stdout(sys.stderr), Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("cooking", total=None)
        with Cooker(
            options.jobs or physical_cores(), lambda done, of: bar.update(task, completed=done, total=of)
        ) as cooker:
            report = cook_paths(cooker, options.paths, options.project, overrides(options))
    for job in sorted(cooker.cooked, key=lambda job: (plainly(job.kind), job.stored)):
        print(printable(f"cooked {display_path(job.path)} ({plainly(job.kind)})"))
    errors = sorted(set(cooker.errors.values()) - {each.message for each in report})
    for text in [*map(str, report), *(printable(f"error: {error}") for error in errors)]:
        print(text, file=sys.stderr)
    failed = len(errors) + report.count("error")
    pruned = cooker.prune(belongs_with(options.paths, options.project))
    print(f"{len(cooker.cooked)} cooked, {len(cooker.fresh)} up to date, {pruned} pruned, {failed} failed")
    return int(failed > 0)
