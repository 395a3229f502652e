"""`ctx.saves`: saved games by name, in the user's folder."""

import re
import shutil
import tempfile
import unicodedata
from pathlib import Path

from cinder.core.errors import FileError, suggest
from cinder.core.files import display_path
from cinder.manifest.loader import BINARY
from cinder.scene.scenes import Scenes

_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)\w(?:[\w -]{0,58}\w)?", re.IGNORECASE)  # fit for any system


class Saves:
    """Like `Scenes.save` and `Scenes.load`, a change happens at once or, in a system, when its stage ends."""

    def __init__(self, scenes: Scenes, folder: Path | None) -> None:
        """Without `folder`, saves last only as long as the App."""
        self._scenes = scenes
        self._folder = folder
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    @property
    def folder(self) -> Path:
        """Where the saves are. It may not exist yet."""
        if self._folder is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="cinder-saves-")
            self._folder = Path(self._temporary.name)
        return self._folder

    def write(self, name: str) -> None:
        """Saves the world, replacing any save of this name. A failure leaves the old one whole."""
        self._scenes.save(self._path(name))

    def load(self, name: str) -> None:
        """Replaces the world, and the state, with a save's."""
        if name not in self:
            raise FileError(f"there is no save called `{name}`; {suggest(name, self.names())}")
        self._scenes._load(self._scenes._read(lambda reading: reading.scene(self._path(name)))[0])

    def delete(self, name: str) -> None:
        """Does nothing if there is no such save."""
        path = self._path(name)

        def delete() -> None:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise FileError(f"cannot delete {display_path(path)}: {error.strerror}") from error

        self._scenes._when_allowed(delete)

    def names(self) -> list[str]:
        """The newest first."""
        return [path.stem for path in sorted(_files(self._folder), key=lambda p: (-p.stat().st_mtime_ns, p.stem))]

    def __contains__(self, name: str) -> bool:
        return self._path(name).is_file()

    def _path(self, name: str) -> Path:
        if not (isinstance(name, str) and _NAME.fullmatch(name := unicodedata.normalize("NFC", name))):
            raise FileError(f"a save cannot be called {name!r}; use 1 to 60 letters, digits, spaces, `-` and `_`")
        return self.folder / f"{name}{BINARY}"

    def _bring_from(self, recording: Path) -> None:
        """A replay works on copies of the saves that its recording began with."""
        if sources := _files(_beside(recording)):
            _copy(sources, self.folder)

    def _leave_with(self, recording: Path) -> None:
        _copy(_files(self._folder), _beside(recording))

    def _close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()


def _files(folder: Path | None) -> list[Path]:
    return [path for path in folder.glob(f"*{BINARY}") if _NAME.fullmatch(path.stem)] if folder else []


def _beside(recording: Path) -> Path:
    return recording.with_name(f"{recording.name}.saves")


def _copy(sources: list[Path], folder: Path) -> None:
    """Makes them the folder's only saves, with their times."""
    try:
        for stale in _files(folder):
            stale.unlink()
        for source in sources:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, folder)
    except OSError as error:
        raise FileError(f"cannot copy saves to {display_path(folder)}: {error.strerror}") from error
