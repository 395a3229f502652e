"""The folder of cooked assets. Nothing in it is precious: what is damaged or outdated is cooked again.

An entry is its parts, and a record of the sources that they came from and of their checksums. Every file is written
atomically and the record last, and cooking is deterministic, so no lock is needed.
"""

import hashlib
import json
import mmap
import os
import time
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import platformdirs

from cinder.assets.beside import find_beside
from cinder.assets.cache_limit import size_limit, trim
from cinder.assets.recipes import MODEL, Cooked, Job
from cinder.assets.sources import Fingerprint
from cinder.assets.texture import COLOR, SOLID, plainly
from cinder.core import math3d
from cinder.core.errors import AssetError
from cinder.core.files import absolute, write_atomic
from cinder.platform.machine import MAPS_LOCK_FILES

_LEAST_MAPPED = 4 * 2**20  # a map keeps a file descriptor, of which there are few, so smaller parts are read
_TAG = "CACHEDIR.TAG"  # the convention that tells backup tools, and `cinder cook`, to pass a folder over
_DERIVED = "derived"  # a folder for what plug-ins work out, by the hash of what it came from
_ORPHAN_SECONDS = 600  # a file with no record may belong to a cook that is still running


@cache
def cooker_version() -> str:
    """Follows the code, so that no change to it can leave old output in use."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(math3d.__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def default_folder() -> Path:
    return absolute(os.environ.get("CINDER_CACHE_DIR") or platformdirs.user_cache_path("cinder")) / "cooked"


class Cache:
    """With a `base`, sources are known by their paths from there, so that the two can be moved."""

    shipped: ClassVar["Cache | None"] = None
    """In a packed game, what was cooked when it was packed. It is looked in first, and never written."""

    def __init__(self, folder: Path | None = None, base: Path | None = None) -> None:
        self.folder = folder or default_folder()
        self._base = base
        self._room = 0

    def read(self, job: Job) -> Cooked | None:
        """None if it is absent or outdated. Raises `AssetError` if it is damaged."""
        path = self._record_of(job)
        if not os.path.exists(path):  # noqa: PTH110 - this never raises
            return None
        record = _read_record(path)
        base = self._base or Path()
        sources = {base / source: Fingerprint(*known) for source, known in record["sources"].items()}
        if not all(known.matches(source) for source, known in sources.items()):
            return None
        if any(find_beside(job.path, name, any_image=True) for name in record["sought"]):
            return None
        self._note_use(path)
        parts = [_read_part(self.folder / name, checksum) for name, checksum in record["parts"].items()]
        links = map(job_from, record["links"])
        own = [link._replace(path=base / link.path, importers=job.importers) for link in links]
        return Cooked(parts, sources, own, record["sought"], record["is_opaque"])

    def find(self, job: Job) -> Cooked | None:
        """None if it is absent, outdated or damaged."""
        kinds = dict.fromkeys([job.kind, *((COLOR, SOLID) if plainly(job.kind) == COLOR else ())])
        for each, kind in product(filter(None, (self.shipped, self)), kinds):
            with suppress(AssetError):
                cooked: Cooked | None = each.read(job._replace(kind=kind))
                if cooked and (kind == job.kind or cooked.is_opaque):
                    return cooked
        return None

    def write(self, job: Job, cooked: Cooked) -> None:
        """Raises `FileError`."""
        path, parts = self._record_of(job), {}
        if not os.path.exists(self.folder / _TAG):  # noqa: PTH110
            write_atomic(self.folder / _TAG, b"Signature: 8a477f597d28d172789f06886806bc55\n")
        for number, part in enumerate(cooked.parts):
            name = f"{path.stem}.{number}.{'model' if (job.kind, number) == (MODEL, 0) else 'ktx2'}"
            write_atomic(self.folder / name, part.tobytes())
            parts[name] = zlib.crc32(part)
        sources = {self._stored(source): known for source, known in cooked.sources.items()}
        links = [link.stored for link in cooked.links]
        record = {"version": cooker_version(), "job": job.stored, "sources": sources, "parts": parts, "links": links}
        _write_checked(
            path,
            json.dumps(
                record | {"sought": cooked.sought, "is_opaque": cooked.is_opaque}, default=self._stored
            ).encode(),
        )
        self._note_growth(sum(part.nbytes for part in cooked.parts))

    def find_derived(self, name: str) -> bytes | None:
        """None if it is absent or damaged."""
        for each in filter(None, (self.shipped, self)):
            with suppress(AssetError):
                data = _read_checked(each.folder / _DERIVED / name)
                each._note_use(each.folder / _DERIVED / name)
                return data
        return None

    def write_derived(self, name: str, data: bytes) -> None:
        """Raises `FileError`."""
        _write_checked(self.folder / _DERIVED / name, data)
        self._note_growth(len(data))

    def _note_use(self, path: Path) -> None:
        with suppress(OSError):
            if self._base is None:
                os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))  # a disk may not note it by itself

    def _note_growth(self, size: int) -> None:
        """The folder is measured at a process's first write, and then only when it may have filled."""
        self._room -= size
        if self._base is None and self._room < 0:
            self._room = trim([self.folder, self.folder / _DERIVED], size_limit())

    def prune(self, wanted: Collection[Job], is_own: Callable[[Path], bool] = lambda source: True) -> int:
        """Removes what is outdated or damaged, and what `wanted` has with other settings. Returns how many entries.

        Another project's entries stay: it may use another version of Cinder, or be on a disk that is not there now.
        """
        settings, uses = {tuple(job.stored) for job in wanted}, {(job.kind, job.path, job.scene) for job in wanted}
        kept: dict[str, Collection[str]] = {}  # by stem, the files that stay
        for path in self.folder.glob("*.record"):
            kept[path.stem] = ()
            with suppress(AssetError):
                record = _read_record(path)
                job, sources = job_from(record["job"]), record["sources"].items()
                superseded = (job.kind, job.path, job.scene) in uses and tuple(job.stored) not in settings
                current = record["version"] == cooker_version() and not superseded
                if not is_own(job.path) or (current and all(Fingerprint(*f).matches(Path(at)) for at, f in sources)):
                    kept[path.stem] = {path.name, *record["parts"]}
        for path in self.folder.glob("*"):
            with suppress(OSError):
                names = kept.get(path.name.partition(".")[0])
                orphaned = names is None and path.suffix in (".tmp", ".model", ".ktx2")
                if (orphaned and path.stat().st_mtime < time.time() - _ORPHAN_SECONDS) or (
                    names is not None and path.name not in names
                ):
                    path.unlink()
        return sum(not names for names in kept.values())

    def _stored(self, path: Path) -> str:
        return path.relative_to(self._base).as_posix() if self._base and path.is_relative_to(self._base) else str(path)

    def _record_of(self, job: Job) -> Path:
        key = json.dumps([cooker_version(), *job.stored], default=self._stored).encode()
        return self.folder / f"{hashlib.sha256(key).hexdigest()[:32]}.record"


def job_from(items: Any) -> Job:
    """From the list that JSON makes of one."""
    return Job(items[0], Path(items[1]), *items[2:])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise AssetError(f"the cooked file {path} is damaged: {error}") from error


def _write_checked(path: Path, data: bytes) -> None:
    write_atomic(path, b"%08x\n" % zlib.crc32(data) + data)


def _read_checked(path: Path) -> bytes:
    with _reading(path):
        checksum, _, data = path.read_bytes().partition(b"\n")
        if checksum != b"%08x" % zlib.crc32(data):
            raise ValueError("the record does not match its checksum")
        return data


def _read_record(path: Path) -> Any:
    with _reading(path):
        return json.loads(_read_checked(path))


def _read_part(path: Path, checksum: int) -> memoryview:
    """Writable, as kernels need; no write reaches the file."""
    with _reading(path), path.open("rb") as file:
        mapped = os.fstat(file.fileno()).st_size >= _LEAST_MAPPED and not MAPS_LOCK_FILES
        data = (
            memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)) if mapped else np.fromfile(file, "u1").data
        )
        if zlib.crc32(data) != checksum:
            raise ValueError("the data does not match its checksum")
        return data
