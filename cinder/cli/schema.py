"""Write JSON Schemas, with the game's components, for editors to complete and check manifests."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from cinder.cli.options import add_project_arguments, overrides
from cinder.core.files import absolute, display_path, write_atomic
from cinder.core.outputs import OutputKind, check_output

if TYPE_CHECKING:
    from cinder.ecs.component import Registry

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
    if not workspace.project.code.complete:  # other faults are what the schemas help to mend
        workspace.loader.report.raise_errors()
    for path in write_schemas(
        folder if options.folder else workspace.content.root / FOLDER, workspace.project.registry
    ):
        print(display_path(path))
    return 0


def schema_paths(folder: Path) -> list[Path]:
    from cinder.manifest.schema import KINDS

    return [folder / f"{kind}.schema.json" for kind in KINDS]


def _is_generated(path: Path) -> bool:
    """An editor may have formatted it since."""
    try:
        schema = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return False
    return isinstance(schema, dict) and "$schema" in schema and str(schema.get("title")).startswith("Cinder ")


def write_schemas(folder: Path, registry: "Registry") -> list[Path]:
    from cinder.manifest.schema import KINDS, schema_of
    from cinder.scene.editor_schema import project_schema, scene_schema
    from cinder.scene.migrations import migration_schema

    fuller = {"scene": scene_schema(registry), "migration": migration_schema(), "project": project_schema()}
    paths = schema_paths(folder)
    for path in paths:
        check_output(path, OutputKind("a schema that Cinder wrote", _is_generated))
    for kind, path in zip(KINDS, paths, strict=True):
        schema = fuller.get(kind) or schema_of(kind)
        write_atomic(path, (json.dumps(schema, indent=2) + "\n").encode())
    return paths
