"""Any scene or system may make an entity, so its name passes if the project's files have the word at all."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from cinder.core.content_files import content_files
from cinder.core.errors import FileError
from cinder.core.files import read_bytes
from cinder.manifest.loader import BINARY, SUFFIXES
from cinder.manifest.python_code import ProjectCode, is_library

_MAKES_NONE = re.compile(rb"""^\W*kind\W+(playtest|environment|dataset|ui|timeline|input)\b""", re.MULTILINE)


class Mentions:
    """Files are read only until the word is found."""

    def __init__(self, root: Path, code: ProjectCode, *, also: Sequence[Path] = ()) -> None:
        self._root, self._code, self._also = root, code, also
        self._found: set[str] = set()

    def has(self, name: str) -> bool:
        stem = re.sub(r"[\W\d_]+$", "", name)
        pattern = re.compile(rb"(?<![A-Za-z])" + re.escape(stem.encode()) + rb"(?![A-Za-z])")
        if stem in self._found or any(pattern.search(text) and not _MAKES_NONE.search(text) for text in self._texts()):
            self._found.add(stem)
        return stem in self._found

    def _texts(self) -> Iterator[bytes]:
        for path in chain(self._also, content_files(self._root, (*SUFFIXES, BINARY)), self._modules()):
            with suppress(FileError):
                yield read_bytes(path)

    def _modules(self) -> Iterator[Path]:
        self._code.activate()
        files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
        yield from (Path(file) for file in files if isinstance(file, str) and not is_library(file))
