"""The scene that is being edited, kept in step with its file and with the world."""

from contextlib import suppress
from pathlib import Path

from cinder import Scenes
from cinder.extend import SpawnTable
from cinder.plugins.editor.data import Data, Refusal, carried
from cinder.plugins.editor.draft import Draft
from cinder.plugins.editor.recovery import Recovery
from cinder.plugins.editor.scene_file import SceneFile


class EditedScene:
    """It shares with hot reloading the table that the world was last given, so a save leaves that nothing to do."""

    def __init__(self, scenes: Scenes, path: Path, recovery: Recovery) -> None:
        self.file = SceneFile(path)
        self.data = self.file.data
        self.is_dirty = False
        self.is_outdated = False
        """Whether the file is known to have changed on disk under unsaved edits."""
        self._scenes, self._recovery = scenes, recovery
        self._draft: Draft | Refusal | None = None
        self._shown = scenes.current_scene.table if scenes.current_scene else None

    @property
    def is_in_world(self) -> bool:
        current = self._scenes.current_scene
        return current is not None and current.path == self.file.path

    @property
    def draft(self) -> Draft:
        """Raises `Refusal` while a file has a fault."""
        if self._draft is None:
            try:
                self._draft = self.compiled(self.data)
            except Refusal as refusal:
                self._draft = refusal
        if isinstance(self._draft, Refusal):
            raise Refusal(str(self._draft))
        return self._draft

    def compiled(self, data: Data) -> Draft:
        return Draft(self._scenes.library, self.file, data)

    def follow(self) -> None:
        """After a reload, or after the game has loaded the scene again, it puts unsaved edits back."""
        current = self._scenes.current_scene
        if current is None or current.table is self._shown or not self.is_in_world:
            return
        self._shown, self._draft = current.table, None
        with suppress(Refusal):  # a file has a fault, which the reload shows
            self.check_disk()
            if self.is_dirty:
                self.show(self.draft)

    def check_disk(self) -> None:
        """With no unsaved edits, a file that has changed is read again."""
        self._draft = None if isinstance(self._draft, Refusal) else self._draft
        self.is_outdated = self.file.changed_on_disk()
        if self.is_outdated and not self.is_dirty:
            self.is_outdated = False
            self.reread(keep_edits=False)

    def reread(self, *, keep_edits: bool) -> None:
        file = SceneFile(self.file.path)
        data = carried(self.file.data, self.data, file.data) if keep_edits else file.data
        draft = Draft(self._scenes.library, file, data)
        self.file, self.is_outdated = file, False
        self.show(draft)

    def show(self, draft: Draft) -> None:
        """Makes this the edited version, and patches the world."""
        self._draft, self.data, self.is_dirty = draft, draft.data, draft.data != self.file.data
        if self.is_dirty:
            self._recovery.keep(self.file, self.data)
        else:
            self._recovery.forget()
        if self.is_in_world:
            self._shown = draft.table
            self._scenes.patch(draft.table)

    def load(self, draft: Draft) -> None:
        """Replaces the world."""
        self._draft, self._shown = draft, draft.table
        self._scenes.load_table(draft.table, self.file.path)

    def save(self) -> None:
        self.is_outdated = self.file.changed_on_disk()
        self.file.save(self.data)
        self.is_dirty = False
        self._recovery.forget()


def removed_nodes(table: SpawnTable) -> int:
    return int((table.rows["removed"] & (table.rows["node"] > 0)).sum())
