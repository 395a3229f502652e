"""Keeps the cache of cooked assets under its limit, by removing what was used longest ago."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cinder.core.errors import AssetError

_VARIABLE, _USUAL = "CINDER_CACHE_LIMIT", "4 GB"
_UNITS = {"K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
_OWN = re.compile(r"([0-9a-f]{32})(\.record|\.\d+\.(model|ktx2))?")
_SHARE_KEPT = 0.9  # so that a full cache is not measured after every write


def size_limit() -> int:
    text = os.environ.get(_VARIABLE) or _USUAL
    if not (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([KMGT])B?\s*", text.upper())):
        raise AssetError(f"{_VARIABLE} is `{text[:40]}`; give a size such as `500 MB` or `{_USUAL}`")
    return int(float(found[1]) * _UNITS[found[2]])


def trim(folders: Sequence[Path], limit: int) -> int:
    """Returns the bytes that are left free. The newest entry stays, however large it is."""
    entries: dict[str, list[tuple[int, int, str]]] = {}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as files:
            for file in files:
                with suppress(OSError):
                    if found := _OWN.fullmatch(file.name):
                        entries.setdefault(found[1], []).append(
                            (file.stat().st_atime_ns, file.stat().st_size, file.path)
                        )
    total = sum(size for own in entries.values() for _, size, _ in own)
    for own in sorted(entries.values(), key=max)[:-1] if total > limit else ():
        if total <= _SHARE_KEPT * limit:
            break
        for _, size, path in own:
            with suppress(OSError):
                Path(path).unlink()
                total -= size
    return limit - total
