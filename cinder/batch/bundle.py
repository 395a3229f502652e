"""The files that another machine needs to play a project's scenes, and their copy there."""

import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cinder.app.opening import open_project
from cinder.batch.tasks import BatchError
from cinder.core.content_files import content_files
from cinder.core.errors import CinderError
from cinder.core.files import absolute, display_path, read_bytes, real_path
from cinder.manifest.paths import is_engine_file
from cinder.manifest.python_code import is_library
from cinder.project.manifest_search import find_manifests
from cinder.project.workspace import Workspace

MOST_BYTES = 1 << 30


def files_for(scenes: Iterable[Path], others: Iterable[Path], *, leave_out: Collection[Path]) -> set[Path]:
    """All of each project's folder, since code may open anything there, and what its scenes and code use from outside.

    `others` go too. Hidden files go only if a manifest names them. `leave_out` has folders of results.
    """
    workspaces: dict[Path, Workspace] = {}
    for scene in dict.fromkeys(scenes):
        workspace, _ = open_project(scene)
        workspaces.setdefault(workspace.content.root, workspace).compile_scene(scene)
    files = set(others)
    for root, workspace in workspaces.items():
        passed_over = {real_path(folder) for folder in leave_out} - {real_path(root), *real_path(root).parents}
        folders = [root, *_code_folders(workspace), *workspace.content.folders.plugins.values()]
        if migrations := workspace.project.manifest.data.get("migrations"):
            folders += filter(None, [workspace.project.manifest.place(("migrations",), migrations)])
        files.update(path for folder in folders for path in _files_in(folder, passed_over))
        files.update(_files_used(workspace))
    return {absolute(path) for path in files if path.is_file() and not is_engine_file(path)}


def _files_in(folder: Path, passed_over: Collection[Path], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Through links to folders too, but not round a loop."""
    above = (*above, real_path(folder))
    for path in content_files(folder, with_links=True):
        real = real_path(path)
        if path.name.startswith(".") or any(map(real.is_relative_to, passed_over)):
            continue
        if not path.is_dir():
            yield path
        elif not any(each.is_relative_to(real) for each in (*above, real_path(path.parent))):
            yield from _files_in(path, passed_over, above)


def _code_folders(workspace: Workspace) -> Iterator[Path]:
    """The packages that the game has imported. The rest of a `python_path` such as `..` is not the game's."""
    for module in workspace.project.code.own_modules().values():
        yield from (Path(folder) for folder in getattr(module, "__path__", ()) if not is_library(folder))


def _files_used(workspace: Workspace) -> Iterator[Path]:
    loader, content = workspace.loader, workspace.content
    for path, kind in find_manifests([content.root], None, loader)[1].items():
        with suppress(CinderError):  # a faulty one fails where it is played, as it would here
            if kind == "scene":
                workspace.compile_scene(path)
            elif kind and content.hooks.reader_of_kind(kind):
                content.read_manifest(kind, path)
    yield from workspace.files_used
    for folder in workspace.project.code.folders:  # a function may import one later
        yield from Path(folder).glob("*.py")


def name_of(path: Path) -> str:
    """Its place in a copy. That has the whole path, so that `..` leads where it does here."""
    return "/".join([re.sub(r"\W", "", path.anchor) or "root", *path.parts[1:]])


def zipped(files: Collection[Path]) -> bytes:
    sizes = {path: path.stat().st_size for path in files}
    if (total := sum(sizes.values())) > MOST_BYTES:
        largest = ", ".join(display_path(path) for path in sorted(sizes, key=lambda path: -sizes[path])[:3])
        raise BatchError(
            f"the project has {total >> 20:,} MB of files, and at most {MOST_BYTES >> 20:,} MB are sent to a cluster; "
            f"move out what the game does not read. The largest are {largest}"
        )
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in sorted(files):
            archive.writestr(name_of(path), read_bytes(path))
    return stream.getvalue()


def unzip(data: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
