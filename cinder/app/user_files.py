"""Where one run keeps what belongs to its player: settings, bindings, saves and saved scenes."""

from functools import partial
from pathlib import Path

from cinder.core.files import absolute
from cinder.core.log import Log
from cinder.project.origin import PathLike
from cinder.project.workspace import Workspace
from cinder.scene.scene_files import SceneFiles
from cinder.scene.scenes import Scenes
from cinder.simulation.preferences import Preferences
from cinder.simulation.saves import Saves, saves_beside
from cinder.simulation.user_folder import SCENES, UserFolder, unnamed_folder_of, user_folder_of


class UserFiles:
    """Only a run in a window touches the user's own folder, and a replay touches none."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        given: PathLike | None,
        windowed: bool,
        record: PathLike | None,
        replay: PathLike | None,
    ) -> None:
        self._workspace, project = workspace, workspace.project
        self._record = None if record is None else Path(record)
        self._replay = None if replay is None else Path(replay)
        self.path = None if given is None or self._replay else absolute(given)
        if given is None and windowed and not self._replay:
            named = "name" in project.manifest.data
            self.path = user_folder_of(project.name) if named else unnamed_folder_of(project.root)
        self.folder = UserFolder(self.path, workspace.content.reach)
        self.preferences: Preferences | None = None

    def read_settings(self, overridden: list[str], log: Log) -> None:
        persistent = self._workspace.project.persistent
        if self.path and persistent:
            self.preferences = Preferences(self.path / "settings.toml", self._workspace.settings, persistent, log)
            self.preferences.load([name for name in persistent if f"settings.{name}" in overridden])

    def scene_files(self, *, read_only_project: bool) -> SceneFiles:
        return SceneFiles(
            self._workspace.project.root,
            instead=partial(self.folder.subfolder, SCENES) if read_only_project or self._replay else None,
            everything=self._replay is not None,
            recorded=self._record and saves_beside(self._record) / SCENES,
        )

    def saves(self, scenes: Scenes, first_scene: Path | None) -> Saves:
        saves = Saves(scenes, self.folder)
        if self._replay:
            saves.bring_from(self._replay)
        if self._record:
            saves.leave_with(self._record, first_scene)
        return saves

    def close(self) -> None:
        if self.preferences:
            self.preferences.flush()
        self.folder.close()
