"""Start a project: a small game to play, with editor schemas and a CI workflow."""

import argparse
import json
import re
from importlib import resources
from pathlib import Path

from cinder.core.errors import FileError
from cinder.core.files import absolute, display_path, write_atomic
from cinder.platform.processes import as_typed

_PLACES = {"validate.yml": ".github/workflows/validate.yml", "gitignore": ".gitignore"}
_PROJECTS = ("cinder.toml", "cinder.yaml", "cinder.yml")
_LEFT_BY_RUNS = {"__pycache__", "playtest-results", "dist", "schemas"}
_NAME = re.compile(r"^(name *[=:] *)[^\r\n]*", re.MULTILINE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="made if it does not exist; no file in it is overwritten")
    parser.add_argument("--template", metavar="NAME", help="start from a copy of this example, such as platformer")


def run(options: argparse.Namespace) -> int:
    from cinder.app.engine import ENGINE
    from cinder.app.opening import open_project
    from cinder.cli.schema import FOLDER, schema_paths, write_schemas
    from cinder.project.plugin_schemas import engine_kinds

    folder, name = absolute(options.folder), "".join(filter(str.isprintable, absolute(options.folder).name))
    files = _starter()
    if options.template is not None:
        if options.template not in (known := examples()):
            options.usage_error(f"there is no template {options.template!r}; choose from {', '.join(known)}")
        files = {place: files[place] for place in _PLACES.values()} | _files_of(known[options.template])
    project = next(each for each in _PROJECTS if each in files)
    files[project] = _renamed(files[project], name)
    paths = {folder / file: data for file, data in sorted(files.items())}
    wanted = [*paths, *schema_paths(folder / FOLDER, engine_kinds(ENGINE)), *(folder / each for each in _PROJECTS)]
    if taken := [path for path in wanted if path.exists() or path.is_symlink()]:
        raise FileError(f"{display_path(taken[0])} already exists, so nothing was written; choose another folder")
    for path, data in paths.items():
        write_atomic(path, data)
    workspace, _ = open_project(None, project=folder / project)
    write_schemas(folder / FOLDER, workspace.project)
    advice = "Its README.md says how to play" if options.template else "Roll up the coins with W, A, S and D"
    print(f"Made {name}. {advice}:\n")
    print("   ", as_typed("cinder", "play", display_path(next(path for path in paths if _is_main(path, folder)))))
    return 0


def examples() -> dict[str, Path]:
    """The folder of each example, by name."""
    from cinder.manifest.paths import EXAMPLES_FOLDER

    folders = sorted(EXAMPLES_FOLDER.iterdir())
    return {folder.name: folder for folder in folders if any((folder / each).is_file() for each in _PROJECTS)}


def _starter() -> dict[str, bytes]:
    files = {
        each.name.removesuffix(".txt"): each for each in resources.files("cinder.cli").joinpath("starter").iterdir()
    }
    return {_PLACES.get(name, name): file.read_bytes() for name, file in files.items()}


def _files_of(example: Path) -> dict[str, bytes]:
    names = [path.relative_to(example) for path in example.rglob("*") if path.is_file()]
    return {name.as_posix(): (example / name).read_bytes() for name in names if _LEFT_BY_RUNS.isdisjoint(name.parts)}


def _renamed(project: bytes, name: str) -> bytes:
    """The name chooses the folder of the user's saves, so a copy must not keep its template's."""
    quoted = json.dumps(name, ensure_ascii=False)
    return _NAME.sub(lambda found: found[1] + quoted, project.decode(), count=1).encode()


def _is_main(path: Path, folder: Path) -> bool:
    return path.parent == folder and path.name in ("main.toml", "main.yaml")
