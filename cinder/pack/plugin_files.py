"""Plug-ins in a pack: what each says that it needs, and the place of those that live outside the project."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cinder.core.content_files import content_files
from cinder.core.files import absolute
from cinder.core.subsystems import game_code
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.python_code import is_library
from cinder.pack.description import PLUGINS, PackError
from cinder.project.plans import Project
from cinder.project.plugin import PackNeeds
from cinder.project.plugins import Loaded


def pack_needs(project: Project, config: Mapping[str, Mapping[str, Any]]) -> list[tuple[Loaded, PackNeeds]]:
    """A game can come to use any built-in plug-in, so all are asked."""
    project.plugins.load_all()
    found = []
    for loaded in (each for each in project.plugins if each.plugin.pack):
        with game_code(what := f"`pack` of plug-in `{loaded.name}`"):
            needs = loaded.plugin.pack(config) if loaded.plugin.pack else None
        if not isinstance(needs, PackNeeds) or any(isinstance(each, str) for each in vars(needs).values()):
            raise PackError(f"{what} must return a cinder.PackNeeds of lists, not {needs!r}")
        found.append((loaded, needs))
    return found


class OutsidePlugins:
    """Their packages go into a pack as source, beside the game, and say nothing of where they were installed."""

    def __init__(self, project: Project) -> None:
        listed = [each for each in project.plugins if each.scope != ENGINE_SCOPE]
        self.packages = {each.name.partition(".")[0] for each in listed if not project.code.file_of(each.name)}
        """The top-level modules."""
        self._homes: dict[Path, Path] = {}  # by folder, its place among the pack's plug-ins
        for name in sorted(self.packages):
            if folders := getattr(sys.modules[name], "__path__", None):
                self._homes |= {absolute(folder): Path(name) for folder in folders}
            else:
                self._homes[absolute(str(sys.modules[name].__file__)).parent] = Path()
        self._own = [project.root, *map(Path, project.code.folders)]

    def home_of(self, path: Path) -> Path | None:
        """A project can hold a virtual environment, and a plug-in an example project. The innermost folder counts."""
        for folder in path.parents if self._homes else ():
            if folder in self._own or folder in self._homes:
                return None if folder in self._own else folder
        return None

    def place_of(self, path: Path) -> Path | None:
        """Relative to the pack's game, if it is a file of one of them."""
        home = self.home_of(path)
        return PLUGINS / self._homes[home] / path.relative_to(home) if home else None

    def package_of(self, path: Path) -> tuple[str, ...] | None:
        """The name of the package that holds one of their modules, in parts."""
        return place.parent.parts[1:] if (place := self.place_of(path)) else None

    def module_files(self, name: str) -> list[Path] | None:
        """The files that importing it runs, or None if it is no part of them. A last part may be no module."""
        top, *rest = name.split(".")
        if top not in self.packages:
            return None
        homes = [home for home, place in self._homes.items() if place == Path(top)]
        stems = [home.joinpath(*rest[:count]) for home in homes for count in range(len(rest) + 1)]
        files = [file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file()]
        return files if homes else [absolute(str(sys.modules[top].__file__))]

    def published_files(self) -> Iterator[Path]:
        """All of each package that pip has copied from a wheel. One that is being worked on may hold private files."""
        for home, place in self._homes.items():
            if place.parts and is_library(str(home)):
                yield from (file for file in content_files(home) if self.home_of(file) and file.suffix != ".pyc")
