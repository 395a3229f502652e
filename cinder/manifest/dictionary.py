"""A manifest that a program gives as a dictionary."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.document import MAX_DEPTH, Document, Keys


class DictionaryDocument(Document):
    """It holds a copy. Its paths are relative to the project, and `name` stands for a file's in diagnostics."""

    def __init__(self, name: str, data: Mapping[str, Any]) -> None:
        super().__init__(Path(f"<{name}>"), None)
        self.data = self._plain(data, ())

    def locate(self, keys: Keys, *, at_key: bool = False, inside: int | None = None) -> Location:
        """There are no lines, so the keys are shown in place of one."""
        return Location(self.path, text=".".join(map(str, keys)))

    def _plain(self, value: Any, keys: Keys) -> Any:
        if len(keys) > MAX_DEPTH:
            raise self._fault(Code.LIMIT, keys[:4], f"nested deeper than the limit of {MAX_DEPTH} levels")
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, Mapping):
            if odd := [key for key in value if not isinstance(key, str)]:
                raise self._fault(Code.TYPE, keys, f"a key must be a string, not {odd[0]!r}")
            return {key: self._plain(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain(item, (*keys, index)) for index, item in enumerate(value)]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if not isinstance(value, str | int | float):
            raise self._fault(Code.TYPE, keys, f"expected a number, a string, a list or a dictionary, not {value!r}")
        return value

    def _fault(self, code: Code, keys: Keys, message: str) -> ManifestError:
        return ManifestError(Diagnostic(code, message, self.locate(keys)))
