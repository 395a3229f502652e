"""A pack's list of its own files, by which an untouched pack is told from one that holds somebody's work."""

import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import IO

from cinder.core.content_files import PACK_DESCRIPTION
from cinder.core.files import write_atomic
from cinder.pack.description import RUNTIME

NOT_A_PACK = "it is not a pack"
_DAMAGED_ARCHIVE = (EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
UNREADABLE = (OSError, ValueError, *_DAMAGED_ARCHIVE)
_LIST = f"{RUNTIME}/pack-files.json"
_BY_PRODUCTS = {".DS_Store", "Thumbs.db", "__pycache__"}

Checksums = Mapping[str, int | None]
"""By path in the pack, each file's CRC-32, or None for a link."""


def write(pack: Path) -> None:
    write_atomic(pack / _LIST, json.dumps(_checksums_in(pack), indent=0).encode())


def changes_in_folder(pack: Path) -> str:
    """Like the two below: why replacing it would lose something, or ""."""
    if not (pack / PACK_DESCRIPTION).is_file():
        return NOT_A_PACK
    return _changes(_checksums_in(pack), (pack / _LIST).read_bytes() if (pack / _LIST).exists() else None)


def changes_in_zip(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        found = {member.filename: member.CRC for member in archive.infolist() if not member.is_dir()}
        return _changes_in_archive(found, {name: archive.read(name) for name in found if name.endswith(_LIST)})


def changes_in_tar(path: Path) -> str:
    found: dict[str, int | None] = {}
    lists = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if not member.isfile() or (file := archive.extractfile(member)) is None:
                found |= {} if member.isdir() else {member.name: None}
            elif member.name.endswith(_LIST):
                lists[member.name] = file.read()
            else:
                found[member.name] = _checksum(file)
    return _changes_in_archive(found, lists)


def _changes_in_archive(found: Checksums, lists: Mapping[str, bytes]) -> str:
    top = next((name.partition("/")[0] for name in found if name.partition("/")[2] == PACK_DESCRIPTION), None)
    if top is None:
        return NOT_A_PACK
    if beside := [name for name in found if not name.startswith(f"{top}/")]:
        return f"`{min(beside)}` has been added to it"
    return _changes({name.partition("/")[2]: checksum for name, checksum in found.items()}, lists.get(f"{top}/{_LIST}"))


def _changes(found: Checksums, listing: bytes | None) -> str:
    listed = json.loads(listing or "null")
    if not isinstance(listed, dict):
        return "it has no list of its files, so what was saved in it cannot be told from the game"
    for name in sorted(found):
        if name == _LIST or _BY_PRODUCTS.intersection(name.split("/")):
            continue
        if name not in listed:
            return f"`{name}` has been added to it"
        if None not in (listed[name], found[name]) and listed[name] != found[name]:  # a zip has copies for links
            return f"`{name}` has been changed in it"
    return ""


def _checksums_in(pack: Path) -> Checksums:
    found: dict[str, int | None] = {}
    for path in sorted(pack.rglob("*")):
        name = path.relative_to(pack).as_posix()
        if path.is_symlink():
            found[name] = None
        elif path.is_file():
            with path.open("rb") as file:
                found[name] = _checksum(file)
    return found


def _checksum(file: IO[bytes]) -> int:
    checksum = 0
    for block in iter(partial(file.read, 1 << 20), b""):
        checksum = zlib.crc32(block, checksum)
    return checksum
