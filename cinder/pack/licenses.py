"""Gathers the licences of everything in a pack."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from cinder.core.files import write_atomic
from cinder.pack.contents import Contents
from cinder.pack.staging import copy

_NAMED_AS_ONE = re.compile(r"(licen[cs]es?|copying|copyright|notice|credits|ofl)\b|.*[-_.]licen[cs]e(\.txt)?$", re.I)
_NOT_TEXT = (".py", ".pyc", ".pyi", ".toml", ".yaml", ".png")


class Notice(NamedTuple):
    name: str
    version: str
    terms: str
    """As its makers sum them up, or ""."""
    texts: Mapping[str, Path]
    """By the name to give each."""


def _is_license(path: Path) -> bool:
    return bool(_NAMED_AS_ONE.match(path.name)) and path.suffix.lower() not in _NOT_TEXT and path.is_file()


def of_game(contents: Contents) -> Notice:
    return Notice("game", "", "", {path.relative_to(contents.base).as_posix(): path for path in contents.licenses})


def of_distribution(name: str) -> Notice:
    """Those in its metadata, and those beside the libraries and fonts that it has bundled in its turn."""
    distribution = metadata.distribution(name)
    about, texts = distribution.metadata, {}
    for file in distribution.files or ():
        path, in_metadata = Path(str(file.locate())), file.parts[0].endswith(".dist-info")
        if ".." not in file.parts and (_is_license(path) or (in_metadata and file.parts[1] == "licenses")):
            texts["/".join(part for part in file.parts[in_metadata:] if part != "licenses")] = path
    classified = [each.rpartition(":: ")[2] for each in about.get_all("Classifier", []) if each.startswith("License")]
    stated = [*about.get_all("License-Expression", []), *classified, *about.get_all("License", []), ""]
    return Notice(name, distribution.version, stated[0].strip().partition("\n")[0][:100], texts)


def of_python() -> Notice:
    places = [Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)]
    places.append(Path(sys.base_prefix, "LICENSE_PYTHON.txt"))  # conda's name for it on Windows
    return Notice("python", platform.python_version(), "PSF-2.0", {p.name: p for p in places if p.is_file()})


def of_system_library(path: Path) -> Notice:
    """Debian and its relatives keep a copyright file for each package."""
    if not shutil.which("dpkg-query"):
        return Notice(path.name, "", "", {})
    answer = subprocess.run(["dpkg-query", "--search", f"*/{path.resolve().name}"], capture_output=True, text=True)
    text = Path("/usr/share/doc", answer.stdout.partition(":")[0], "copyright")
    return Notice(path.name, "", "", {text.name: text} if answer.stdout and text.is_file() else {})


def write_notices(notices: Iterable[Notice], folder: Path) -> list[str]:
    """Returns the names of those for which no text was found."""
    notices = sorted(notices, key=lambda notice: notice.name)
    for notice in notices:
        for name, path in notice.texts.items():
            copy(path, folder / notice.name / name)
    write_atomic(folder / "index.txt", "".join(_index(notices)).encode())
    return [notice.name for notice in notices if not notice.texts]


def _index(notices: Iterable[Notice]) -> Iterator[str]:
    yield "This game includes the following. The texts of each one's licences are in the folder of its name.\n\n"
    for name, version, terms, texts in notices:
        yield f"{f'{name} {version}':40}{terms}{'' if texts else ' (it came with no text)'}".rstrip() + "\n"
