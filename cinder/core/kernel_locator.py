"""Tells numba where portable kernels are kept. numba imports this, as `keep_kernels_in` asks it to."""

import hashlib
import os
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


def kernel_files() -> list[Path]:
    """Those in the present folder that this process has made or used."""
    return [file for file in Path(config.CACHE_DIR).glob("*.nb[ic]") if file.name.split("-")[-2] in ContentLocator.seen]


def move_on_to(folder: Path) -> None:
    """Kernels that are defined from now on are kept there."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    config.reload_config()


def _digest(module: str, file: str) -> str:
    return hashlib.sha256(module.encode() + Path(file).read_bytes()).hexdigest()[:12]
