"""Where the links below an included folder lead."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from cinder.core.content_files import content_files


def target_of(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise for a link to itself."""
    return Path(os.path.realpath(path))


def links_between(folder: Path, path: Path) -> list[Path]:
    """Those on the way down from the folder to the path, which may be the last of them."""
    way = [each for each in [path, *path.parents] if folder in each.parents]
    return [each for each in reversed(way) if each.is_symlink()]


def is_loop(link: Path) -> bool:
    """Whether it leads to a folder that holds it."""
    target = target_of(link)
    return any(target_of(parent).is_relative_to(target) for parent in link.parents)


def entries(folder: Path, follow: Callable[[Path], bool]) -> Iterator[Path]:
    """The files in a folder, and in the linked folders to `follow`. Any other link stands for itself."""
    for path in content_files(folder, with_links=True):
        if path.is_dir() and not is_loop(path) and follow(path):
            yield from entries(path, follow)
        else:
            yield path
