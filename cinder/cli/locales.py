"""Write the template of a game's messages, and update each language's file."""

import argparse
import sys
from contextlib import redirect_stdout

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.errors import CinderError
from cinder.core.files import display_path, read_bytes, write_atomic


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="FOLDER", help="the project's; by default .")
    parser.add_argument("--add", action="append", default=[], metavar="LANGUAGE", help="start a file, such as de")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from cinder.authoring.translations import messages_of
    from cinder.authoring.validation import whole_project
    from cinder.plugins.locales.updating import updates
    from cinder.project.messages import Catalogs

    with redirect_stdout(sys.stderr):  # a game's module may print
        workspace = whole_project(options.path, options.project, overrides(options))
    if (plan := workspace.project.plugins.find_plan(Catalogs)) is None:
        raise CinderError('the project has no translations; give it `locales = "locales"` and a `language`')
    messages, project = messages_of(workspace), workspace.project
    status = 0
    for each in list(updates(plan.folder, messages, project=project.name, root=project.root, new=options.add)):
        is_changed = not each.path.is_file() or read_bytes(each.path).replace(b"\r\n", b"\n") != each.content
        if is_changed and not options.check:
            write_atomic(each.path, each.content)
        verb = ("out of date" if options.check else "written") if is_changed else "up to date"
        count = f"{len(messages)} messages" if each.missing is None else f"{each.missing} to translate"
        print(f"{display_path(each.path)}: {verb}; {count}")
        status |= is_changed and options.check
    return status
