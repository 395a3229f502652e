"""The typed errors. A recoverable failure is one of these; a broken invariant is an assertion."""

from collections.abc import Iterable
from difflib import get_close_matches
from unicodedata import normalize


class CinderError(Exception):
    """The base of every error that Cinder raises on purpose."""


class FileError(CinderError):
    """A file could not be read or written."""


class AssetError(CinderError):
    """A model or an image is damaged, or uses something unsupported."""


class GpuError(CinderError):
    """There is no usable GPU, or it refused a request."""


class PlatformError(CinderError):
    """A window could not be opened."""


class SubsystemError(CinderError):
    """The subsystems do not fit together, or the one asked for is not running."""


class StaleHandleError(CinderError):
    """An entity or GPU handle was used after it was freed."""


class EcsError(CinderError):
    """An entity, component, field or query was used wrongly."""


class AccessError(EcsError):
    """A system wrote something that it did not declare with `mut`."""


class InputError(CinderError):
    """An action, context or control does not exist."""


class SettingError(CinderError, KeyError):
    """A setting does not exist, or cannot take this value."""

    def __str__(self) -> str:
        return str(self.args[0])


class SnapshotError(CinderError):
    """A snapshot cannot be taken now, or does not fit this App."""


class GameError(CinderError):
    """The game's own Python raised an exception, which is this error's `__cause__`."""


class CycleError(CinderError):
    """Things that must be ordered depend on each other. `path` starts and ends with the same name."""

    def __init__(self, path: list[str]) -> None:
        self.path = path
        super().__init__(" -> ".join(path if len(path) <= 12 else [*path[:8], "...", *path[-3:]]))


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint for a name that is not known: the nearest one, or else the choices."""
    names = list(known)
    folded = {name.casefold(): name for name in names[:2000]}  # the search is quadratic over a file of faults
    plain = {normalize("NFKC", name): name for name in folded.values()} if not word.isascii() else {}
    if (same := plain.get(normalize("NFKC", word), word)) != word:
        return f"the letters look the same but are other characters; did you mean `{same}`?"
    if close := get_close_matches(word.casefold()[:200], folded, n=1):
        return f"did you mean `{folded[close[0]]}`?"
    if not names:
        return "there are none"
    return "expected one of " + ", ".join(f"`{name}`" for name in names[:16]) + (", ..." if len(names) > 16 else "")
