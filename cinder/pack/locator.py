"""Tells numba where a pack's kernels are cached. numba imports this, as `keep_kernels_in` asks it to."""

import hashlib
from pathlib import Path
from typing import Any, ClassVar

from numba.core import caching, config


class ContentLocator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """One flat folder, in which a file's name holds a digest of its module's name and source."""

    seen: ClassVar[set[str]] = set()

    def __init__(self, function: Any, file: str) -> None:
        super().__init__(function, file)
        self._digest, self._line = _digest(function.__module__, file), function.__code__.co_firstlineno
        self.seen.add(self._digest)

    def get_cache_path(self) -> str:
        return str(config.CACHE_DIR)

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return f"{self._digest}-{self._line}"


def _digest(module: str, file: str) -> str:
    return hashlib.sha256(module.encode() + Path(file).read_bytes()).hexdigest()[:12]
