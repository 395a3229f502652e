"""Writes the game's own part of a pack: its files, its project as packed, and its cooked assets."""

import compileall
import hashlib
import shutil
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

import cinder
from cinder.assets.cache import Cache
from cinder.assets.recipes import Cooked, Job
from cinder.assets.sources import Fingerprint
from cinder.core.files import display_path, write_atomic
from cinder.manifest.manifest import merge
from cinder.manifest.paths import BUILTIN_FOLDER, EXAMPLES_FOLDER
from cinder.manifest.writer import write_manifest
from cinder.pack.contents import Contents, beside
from cinder.pack.description import COOKED, GAME, PackError
from cinder.project.overrides import override_layers

_PROJECT = "packed.cinder.toml"
_NOTE = b"This game has this file only in its cooked form.\n"


def stage_game(contents: Contents, overrides: Mapping[str, Any], pack: Path, *, spared: Collection[Path] = ()) -> Path:
    """Returns the project to play with. It extends the game's with `overrides`, which as `--set` would outrank the
    player's settings. Each `spared` file gives way to a note, since paths in manifests must still lead to a file.
    """
    base, game = contents.base, pack / GAME
    for folder in contents.folders:
        (game / folder.relative_to(base)).mkdir(parents=True, exist_ok=True)
    for file in contents.files:
        place = game / contents.as_packed(file).relative_to(base)
        write_atomic(place, _NOTE) if file in spared else copy(file, place)
    compile_python(game)
    _stage_cooked(contents, Cache(pack / COOKED, base), spared)
    head = {"kind": "project"} | ({"extends": contents.manifest.name} if contents.manifest else {})
    project = game / contents.workspace.content.root.relative_to(base) / _PROJECT
    data: dict[str, Any] = reduce(merge, (layer.data for layer in override_layers(overrides)), head)
    write_manifest(project, {key: value for key, value in data.items() if key != "pack"})  # it names private files
    return project


def cooked_form(job: Job) -> Cooked:
    if (cooked := Cache().find(job._replace(path=job.path.resolve()))) is None:
        raise PackError(f"{display_path(job.path)} changed while it was being packed")
    return cooked


def _stage_cooked(contents: Contents, shipped: Cache, spared: Collection[Path]) -> None:
    cache = Cache()
    for name in contents.workspace.content.assets.derived_names:
        if data := cache.find_derived(name):
            shipped.write_derived(name, data)
    for job in contents.jobs:
        cooked = cooked_form(job)
        sources = {beside(job.path, path): Fingerprint(known.digest, ()) for path, known in cooked.sources.items()}
        if job.path.is_symlink():  # its copy has the link's name
            sources[job.path] = sources.pop(beside(job.path, job.path.resolve()))
        sources |= {path: Fingerprint(hashlib.sha256(_NOTE).hexdigest(), ()) for path in sources if path in spared}
        links = [link._replace(path=contents.as_packed(beside(job.path, link.path))) for link in cooked.links]
        sources = {contents.as_packed(path): known for path, known in sources.items()}
        shipped.write(
            job._replace(path=contents.as_packed(job.path)), cooked._replace(sources=sources, links=links, sought=())
        )


def engine_files() -> Iterator[tuple[Path, Path]]:
    """Each of Cinder's own files but the examples, and its place in an installation."""
    package, schemas = Path(cinder.__file__).parent, BUILTIN_FOLDER.with_name("schemas")
    apart = [folder for folder in (BUILTIN_FOLDER, schemas) if folder.parent != package]  # as in a checkout
    for folder, place in [(package, Path("cinder")), *((folder, Path("cinder", folder.name)) for folder in apart)]:
        files = (file for file in sorted(folder.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
        yield from ((file, place / file.relative_to(folder)) for file in files if EXAMPLES_FOLDER not in file.parents)


def stage_engine(folder: Path, *, without: Collection[str] = ()) -> None:
    """As source, and not frozen: kernels and cooked assets are known by the source that made them.

    The plug-ins that it goes `without` keep their data, which every project is checked against.
    """
    for file, place in engine_files():
        if not (file.suffix == ".py" and place.parts[1] == "plugins" and place.parts[2] in without):
            copy(file, folder / place)
    for name in without:
        problem = f"this game was packed without `{name}`, since none of its files has that word or one of its classes"
        text = f"from cinder import SubsystemError\n\nraise SubsystemError({problem!r})\n"
        write_atomic(folder / "cinder" / "plugins" / name / "__init__.py", text.encode())
    compile_python(folder / "cinder")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def compile_python(folder: Path) -> None:
    """Checked by hash, since unpacking and copying change files' times."""
    compileall.compile_dir(folder, quiet=2, stripdir=str(folder), invalidation_mode=PycInvalidationMode.CHECKED_HASH)
