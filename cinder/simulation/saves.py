"""`ctx.saves`: saved games by name, in the user's folder."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from cinder.core.errors import FileError, suggest
from cinder.core.files import copy_atomic, display_path
from cinder.core.outputs import check_output, same_file
from cinder.manifest.loader import BINARY
from cinder.scene.save_files import SAVE, is_save
from cinder.scene.scenes import Scenes
from cinder.simulation.user_folder import SCENES, UserFolder

_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)\w(?:[\w -]{0,58}\w)?", re.IGNORECASE)  # fit for any system


class Saves:
    """Saved games by name. It is `ctx.saves` and `app.saves`, and `name in saves` tests for one.

    A change happens at once or, in a system without `mut World`, when the stage ends.
    """

    def __init__(self, scenes: Scenes, user_folder: UserFolder) -> None:
        self._scenes = scenes
        self._user_folder = user_folder

    @property
    def folder(self) -> Path:
        """Where the saves are. It may not exist yet."""
        return self._user_folder.subfolder("saves")

    def write(self, name: str) -> None:
        """Saves the world, replacing any save of this name. A failure leaves the old one whole."""
        path = self._path(name)
        self._scenes.change_file(name, lambda: self._scenes.save_to(path))

    def load(self, name: str) -> None:
        """Replaces the world, and the state, with a save's."""
        if name not in self:
            raise FileError(f"there is no save called `{name}`; {suggest(name, self.names())}")
        self._scenes.load_table(self._scenes.read_with(lambda reading: reading.scene(self._path(name)))[0])

    def delete(self, name: str) -> None:
        """Deletes a save. It does nothing if there is no such save."""
        path = self._path(name)

        def delete() -> None:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise FileError(f"cannot delete {display_path(path)}: {error.strerror}") from error

        self._scenes.change_file(name, delete)

    def names(self) -> list[str]:
        """Returns the names of the saves, the newest first."""
        ages = []
        for path in _files(self.folder):
            with suppress(OSError):  # another run has just deleted it
                ages.append((-path.stat().st_mtime_ns, path.stem))
        return [name for _, name in sorted(ages)]

    def __contains__(self, name: str) -> bool:
        return self._path(name).is_file()

    def _path(self, name: str) -> Path:
        if not (isinstance(name, str) and _NAME.fullmatch(name := unicodedata.normalize("NFC", name))):
            raise FileError(f"a save cannot be called {name!r}; use 1 to 60 letters, digits, spaces, `-` and `_`")
        return self.folder / f"{name}{BINARY}"

    def bring_from(self, recording: Path) -> None:
        """A replay works on copies of the saves that its recording began with."""
        if saves_beside(recording).is_dir():
            _copy(saves_beside(recording), self.folder)
            _copy(saves_beside(recording) / SCENES, self._user_folder.subfolder(SCENES), pattern="**/*")

    def leave_with(self, recording: Path, scene: Path | None) -> None:
        """Only what an earlier recording of this name left there is replaced."""
        target = saves_beside(recording)
        if target.is_dir() and not same_file(self.folder, target):
            refusal = f"cannot record to {display_path(recording)}: {display_path(target)}"
            if scene and scene.resolve().is_relative_to(target.resolve()):
                raise FileError(f"{refusal} holds the scene being played; choose another name")
            if any(target.iterdir()) and not recording.is_file():
                raise FileError(f"{refusal} belongs to no recording; choose another name, or remove it")
        _copy(self.folder, target)
        _copy(self._user_folder.subfolder(SCENES), target / SCENES, pattern="**/*")


def copy_recorded_saves(source: Path, target: Path) -> None:
    """From beside one recording to beside its copy."""
    _copy(saves_beside(source), saves_beside(target), pattern="**/*")


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"*{BINARY}") if _NAME.fullmatch(path.stem) and path.is_file()]


def saves_beside(recording: Path) -> Path:
    return recording.with_name(f"{recording.name}.saves")


def _copy(source: Path, target: Path, *, pattern: str = f"*{BINARY}") -> None:
    """Makes the source's saves the target's only ones, with their times."""
    if same_file(source, target):
        return
    names = {path.relative_to(source) for path in source.glob(pattern) if path.is_file()}
    for name in names:
        if is_save(source / name):
            check_output(target / name, SAVE)
    for name in names:
        copy_atomic(source / name, target / name)
    try:
        for path in list(target.glob(pattern)):
            if path.relative_to(target) not in names and path.is_file() and is_save(path):
                path.unlink()
    except OSError as error:
        raise FileError(f"cannot copy saves to {display_path(target)}: {error.strerror}") from error
