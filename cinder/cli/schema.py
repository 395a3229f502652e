"""Write JSON Schemas, with the game's components, for editors to complete and check manifests."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.files import absolute, display_path, real_path, write_atomic
from cinder.core.outputs import OutputKind, check_output

if TYPE_CHECKING:
    from cinder.manifest.kinds import Kinds, KnownKind
    from cinder.project.plans import Project

FOLDER = "schemas"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", metavar="DIR", help=f"where to write them; by default the project's {FOLDER}"
    )
    add_project_arguments(parser, pipeline=False)


def run(options: argparse.Namespace) -> int:
    from cinder.app.opening import open_project
    from cinder.manifest.diagnostics import Report
    from cinder.project.compiler import find_project

    folder, report = absolute(options.folder or "."), Report()
    found = options.project or find_project(Path.cwd(), report) or find_project(folder, report)
    report.raise_errors()
    with redirect_stdout(sys.stderr):  # a game's module may print when it is imported
        workspace, _ = open_project(None, project=found, overrides=overrides(options))
    kinds = workspace.content.folders.kinds
    if not (workspace.project.code.complete and kinds.sound):  # other faults are what the schemas help to mend
        workspace.loader.report.raise_errors()
    for path in write_schemas(folder if options.folder else workspace.content.root / FOLDER, workspace.project):
        print(display_path(path))
    return 0


def schema_paths(folder: Path, kinds: "Kinds") -> "dict[Path, KnownKind]":
    """A built-in kind that a plug-in shadows has its file under `cinder.KIND`."""
    names = {each.name if kinds.written(each.name) is each else f"{each.scope}.{each.name}": each for each in kinds}
    return {folder / f"{name}.schema.json": names[name] for name in sorted(names)}


def _is_generated(path: Path) -> bool:
    """An editor may have formatted it since."""
    try:
        schema = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return False
    return isinstance(schema, dict) and "$schema" in schema and str(schema.get("title")).startswith("Cinder ")


def write_schemas(folder: Path, project: "Project") -> list[Path]:
    from cinder.manifest.document import ENGINE_SCOPE
    from cinder.manifest.schema_files import with_header
    from cinder.scene.editor_schema import project_schema, scene_schema
    from cinder.scene.migrations import migration_schema

    kinds = project.manifest.folders.kinds
    paths = schema_paths(folder, kinds)
    sources = {real_path(file) for file in kinds.files}
    paths = {path: kind for path, kind in paths.items() if real_path(path) not in sources or kind.scope == ENGINE_SCOPE}
    for path in paths:
        check_output(path, OutputKind("a schema that Cinder wrote", _is_generated))
    ids = [id for id in project.subsystems if id not in project.own_subsystems]
    for path, kind in paths.items():
        schema = dict(kind.schema)
        if kind.scope != ENGINE_SCOPE:
            schema["title"] = f"Cinder {kind.name}"
        elif kinds.written(kind.name) is not kind:
            schema = with_header(schema, [kind.name, kind.full_name])
        elif kind.name == "project":
            schema = project_schema(schema, ids)
        elif kind.name in ("scene", "migration"):
            schema = scene_schema(project.registry) if kind.name == "scene" else migration_schema()
        write_atomic(path, (json.dumps(schema, indent=2) + "\n").encode())
    return list(paths)
