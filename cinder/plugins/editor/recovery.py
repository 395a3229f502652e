"""Copies of unsaved edits in the user's folder. One is written at each edit, so it is there however the run ends.

Each copy is a folder that holds the edited scene, the scene as it was read, and `about.json`, which comes last.
"""

import json
import os
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cinder import FileError
from cinder.extend import Log, display_path, read_bytes, write_atomic, write_manifest
from cinder.plugins.editor.data import Data
from cinder.plugins.editor.scene_file import SceneFile

FORMAT = 1
_ABOUT = "about.json"


@dataclass(frozen=True)
class RecoveryCopy:
    folder: Path
    scene: Path

    @property
    def edited(self) -> Path:
        """Plain TOML, since keeping a large file's layout at each edit is slow. Restoring and saving keeps it."""
        return self.folder / "edited.toml"

    @property
    def original(self) -> Path:
        return self.folder / f"original{self.scene.suffix}"

    def remove(self) -> None:
        with suppress(OSError):
            (self.folder / _ABOUT).unlink(missing_ok=True)
            shutil.rmtree(self.folder)


class Recovery:
    def __init__(self, user_folder: Path | None, project: Path, log: Log) -> None:
        """With no `user_folder`, nothing is kept."""
        self._folder = user_folder and user_folder / "recovery"
        self._project, self._log = str(project.resolve()), log
        self._own: RecoveryCopy | None = None
        self._kept: tuple[bytes, Data] | None = None
        self.offered = self._left_by_earlier_runs()
        """The newest first."""

    def announce(self) -> None:
        for copy in self.offered:
            scene = display_path(copy.scene)
            self._log.warning(f"unsaved edits of {scene} are kept in {copy.edited}; the editor (F1) can restore them")

    def keep(self, file: SceneFile, data: Data) -> bool:
        """Returns whether the edits are now safe."""
        if self._folder is None or self._kept == (file.content, data):
            return self._folder is not None
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(3)}"
        copy = self._own = self._own or RecoveryCopy(self._folder / name, file.path)
        about = {"kind": "recovery", "format": FORMAT, "project": self._project, "scene": str(file.path)}
        writer = {"process": os.getpid(), "started": psutil.Process().create_time()}
        try:
            copy.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_manifest(copy.edited, data)
            if self._kept is None or self._kept[0] != file.content:
                write_atomic(copy.original, file.content)
                write_atomic(copy.folder / _ABOUT, json.dumps(about | writer).encode())
        except (FileError, OSError) as error:
            self._log.once(f"unsaved edits have no recovery copy: {error}")
            return False
        self._kept = file.content, data
        return True

    def forget(self) -> None:
        """For when this run's edits have been saved, undone or discarded."""
        if self._own:
            self._own.remove()
        self._own = self._kept = None

    def _left_by_earlier_runs(self) -> list[RecoveryCopy]:
        copies = []
        for path in sorted(self._folder.glob(f"*/{_ABOUT}"), reverse=True) if self._folder else ():
            with suppress(FileError, ValueError, KeyError, TypeError):
                about = json.loads(read_bytes(path))
                is_ours = about["format"] == FORMAT and about["project"] == self._project
                if is_ours and not _is_running(about["process"], about["started"]):
                    copies.append(RecoveryCopy(path.parent, Path(about["scene"])))
        return copies


def _is_running(process: int, started: float) -> bool:
    """Whether another editor is still making these edits. The system may have given its number to a new process."""
    try:
        other = psutil.Process(process)
        is_same = abs(other.create_time() - started) < 1 and other.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
    return is_same and process != os.getpid()
