"""Which files a save may name. It may come from a stranger, so it reaches only what the game itself would."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from cinder.core.content_files import content_files
from cinder.core.files import real_path
from cinder.manifest.binary import BinaryDocument
from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.document import Document
from cinder.manifest.loader import BINARY, SUFFIXES, read_document
from cinder.manifest.paths import BUILTIN_PREFIX, Folders, MissingFile


class Reach:
    """The project's folder, its plug-ins' folders, the files that its manifests name, and the user's folders."""

    def __init__(self, folders: Folders) -> None:
        self.user_folders: list[Path] = []
        self._folders, self._root = folders, folders.root
        self._received: set[Path] = set()  # the folders of files from elsewhere that the game has loaded
        self._outside: set[Path] | None = None  # what the project names or links to beyond its folder

    def forget(self) -> None:
        """For when manifests may have been edited."""
        self._outside = None

    def receive(self, path: Path) -> None:
        """A file from outside the game is a stranger's, whatever it says of itself. It may name those beside it."""
        if not self._is_inside(_real(path)):
            self._received.add(_real(path).parent)

    def confines(self, document: Document) -> bool:
        """Whether this is a player's file, and not the game's. A save that hides its `snapshot` is still a save."""
        if document.data.get("snapshot") is True:
            return True
        path = _real(document.path)
        root = _real(self._root)
        own = [folder for folder in map(_real, self.user_folders) if not root.is_relative_to(folder)]
        is_received = any(map(path.is_relative_to, self._received)) and not path.is_relative_to(root)
        return is_received or any(map(path.is_relative_to, own))

    def lets(self, document: Document, text: str, folder: Path) -> bool:
        """Whether a file may name this path."""
        if not self.confines(document) or self.allows(text, folder):
            return True
        if document.data.get("snapshot") is True or self._is_inside(_real(document.path)):
            return False
        if self.allows(str(document.path), self._root):  # the project's manifests name it, so it is the game's own
            return True
        if ":" in text or "\0" in text or text.startswith(("/", "\\")):
            return False
        path = _real(self._folders.join(text, folder))
        return any(path.is_relative_to(each) and _real(folder).is_relative_to(each) for each in self._received)

    def allows(self, text: str, folder: Path) -> bool:
        """Whether a path written in `folder` is within reach. The answer is the same if there is no such file."""
        if text.startswith(BUILTIN_PREFIX) or self._folders.is_in_plugin(text):  # neither can leave its folder
            return True
        if "\0" in text:
            return False
        given = self._folders.join(text, folder)
        if given.drive.startswith(("\\\\", "//")) and given.drive != self._root.drive:  # even looking would connect
            return False
        path = _real(given)
        if self._is_inside(path):
            return True
        if self._outside is None:
            self._outside = self._search()
        model = path.with_name(path.name.rpartition("#")[0]) if "#" in path.name[1:] else path
        return not self._outside.isdisjoint([path, model, *path.parents])

    def _is_inside(self, path: Path) -> bool:
        return any(
            path.is_relative_to(_real(each))
            for each in [self._root, *self.user_folders, *self._folders.plugins.values()]
        )

    def _search(self) -> set[Path]:
        waiting = list(content_files(self._root, with_links=True))
        found = {_real(path) for path in waiting if path.is_symlink()}
        read: set[Path] = set()
        while waiting:
            if (path := waiting.pop()).suffix.lower() in (*SUFFIXES, BINARY) and _real(path) not in read:
                read.add(_real(path))
                named = list(self._named_by(path))
                found.update(named)
                waiting += named
        return found

    def _named_by(self, path: Path) -> Iterator[Path]:
        try:
            document = read_document(path, Report())
        except ManifestError:
            return
        if not isinstance(document.data, dict) or "kind" not in document.data or self.confines(document):
            return
        data = document.expanded().data if isinstance(document, BinaryDocument) else document.data
        for text in set(_texts(data)):
            for name in {text, text.rpartition("#")[0]}:
                with suppress(OSError, ValueError, MissingFile):
                    if (file := self._folders.join(name, path.parent)).is_file():
                        yield _real(file)


def _real(path: Path) -> Path:
    return Path(unicodedata.normalize("NFC", str(real_path(path))))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
