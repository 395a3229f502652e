"""Start a project: a small game to play, with editor schemas and a CI workflow."""

import argparse
import json
from importlib import resources

from cinder.core.errors import FileError
from cinder.core.files import absolute, display_path, write_atomic
from cinder.platform.processes import as_typed

_PLACES = {"validate.yml": ".github/workflows/validate.yml", "gitignore": ".gitignore"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="made if it does not exist; no file in it is overwritten")


def run(options: argparse.Namespace) -> int:
    from cinder.app.engine import ENGINE
    from cinder.app.opening import open_project
    from cinder.cli.schema import FOLDER, schema_paths, write_schemas
    from cinder.project.plugin_schemas import engine_kinds

    folder, name = absolute(options.folder), "".join(filter(str.isprintable, absolute(options.folder).name))
    templates = resources.files("cinder.cli").joinpath("starter").iterdir()
    files = {each.name.removesuffix(".txt"): each.read_text("utf-8") for each in templates}
    files["cinder.toml"] = files["cinder.toml"].replace('"NAME"', json.dumps(name, ensure_ascii=False))
    paths = {folder / _PLACES.get(file, file): text for file, text in sorted(files.items())}
    wanted = [
        *paths,
        *schema_paths(folder / FOLDER, engine_kinds(ENGINE)),
        folder / "cinder.yaml",
        folder / "cinder.yml",
    ]
    if taken := [path for path in wanted if path.exists() or path.is_symlink()]:
        raise FileError(f"{display_path(taken[0])} already exists, so nothing was written; choose another folder")
    for path, text in paths.items():
        write_atomic(path, text.encode())
    workspace, _ = open_project(None, project=folder / "cinder.toml")
    write_schemas(folder / FOLDER, workspace.project)
    print(f"Made {name}. Roll up the coins with W, A, S and D:\n")
    print("   ", as_typed("cinder", "play", display_path(folder / "main.toml")))
    return 0
