"""Finds the licence texts that go with a game's files. A licence key, such as `license.json`, is none of them."""

import re
from collections.abc import Collection
from pathlib import Path

_WORD = r"(?:licen[cs]es?|copying|copyright|notice|credits|ofl)"
_TERMS = r"(?:mit|apache|bsd|[al]?gpl|lesser|lib|mpl|zlib|cc|ofl|third.?party|art|assets|music|fonts)(?:[\w-]|\.\d)*"
_ENDING = r"(?:\.txt|\.md|\.rst|\.html)?"
_OF_A_FOLDER = re.compile(rf"{_WORD}(?:[-_.]{_TERMS})?{_ENDING}", re.IGNORECASE)
_OF_A_FILE = re.compile(rf"(?:(?P<before>[^.].*)[-_. ]{_WORD}|{_WORD}[-_ ](?P<after>[^.]+)){_ENDING}", re.IGNORECASE)


def licenses_beside(files: Collection[Path], own_folders: Collection[Path]) -> list[Path]:
    """In the folders at or above the files, short of those that merely hold the project, such as a home folder."""
    above = {parent for folder in own_folders for parent in folder.parents} - set(own_folders)
    names: dict[Path, list[str]] = {}
    for file in files:
        for folder in file.parents:
            if folder not in above:
                names.setdefault(folder, []).extend([] if file.suffix == ".py" else [file.name.casefold()])
    return sorted(path for folder in names for path in folder.iterdir() if _is_license(path, names[folder]))


def _is_license(path: Path, packed: list[str]) -> bool:
    """`Noto-LICENSE.txt` counts only if an asset such as `NotoSans.ttf` is packed."""
    if _OF_A_FOLDER.fullmatch(path.name):
        return path.is_file()
    match = _OF_A_FILE.fullmatch(path.name)
    subject = (match["before"] or match["after"]).casefold() if match else ""
    return bool(subject) and any(name.startswith(subject) for name in packed) and path.is_file()
