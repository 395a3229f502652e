"""In a window a wait in mid-game is felt, so what a game is likely to use is imported before its first frame."""

import re
import sys
from contextlib import suppress
from importlib import import_module
from itertools import zip_longest
from pathlib import Path

from cinder.core.content_files import content_files
from cinder.core.errors import FileError
from cinder.core.files import read_text
from cinder.manifest.document import MAX_BYTES
from cinder.manifest.loader import SUFFIXES
from cinder.project.plans import Project


def load_likely_plugins(project: Project, *, has_folder: bool) -> None:
    """Those that have a name which stands in the program's Python or, if it has a folder, in its manifests."""
    modules = [*project.code.own_modules().values(), sys.modules.get("__main__")]
    paths = [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    paths += content_files(project.root, SUFFIXES) if has_folder else ()
    for path in paths:
        names = {word: name for name, entry in project.plugins.dormant.items() for word in entry.words}
        with suppress(FileError, OSError):
            if names and path.stat().st_size <= MAX_BYTES:
                for word in set(re.findall(rf"\b(?:{'|'.join(names)})\b", read_text(path))):
                    project.plugins.load(names[word])


def kernel_modules(project: Project) -> list[str]:
    """Those of the plug-ins in use. Each lists its slowest first, so they are taken in turn."""
    lists = []
    for loaded in project.plugins:
        ids = {kind.id for kind in loaded.plugin.subsystems}
        if not (ids and ids <= project.disabled):
            lists.append(loaded.plugin.kernels)
    return [name for names in zip_longest(*sorted(lists, key=len, reverse=True)) for name in names if name]


def load_kernels(project: Project) -> None:
    for module in kernel_modules(project):
        import_module(module)
