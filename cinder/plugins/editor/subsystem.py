"""The editor as a subsystem, which starts when the overlay is first shown or an earlier run has left unsaved edits."""

from cinder import SubsystemContext, SubsystemError
from cinder.extend import Loop, Tool
from cinder.plugins.editor.session import Editor
from cinder.plugins.overlay.subsystem import DebugUi


class SceneEditor(Tool):
    id = "scene_editor"
    dependencies = (DebugUi.id,)
    start_rank = 1
    _editor: Editor | None = None

    def attach_to(self, context: SubsystemContext) -> None:
        self._context = context

    @property
    def editor(self) -> Editor:
        """It outlasts a restart, with its unsaved edits."""
        if self._editor is None:
            raise SubsystemError(f"the editor is not running; it needs `{self.id}`, `{DebugUi.id}` and a picture")
        return self._editor

    def init(self, context: SubsystemContext) -> None:
        if self._editor is None:
            self._editor = Editor(context)
            self._editor.recovery.announce()
            context.get(Loop).keeps_open = self._keeps_open

    def open(self, value: bool) -> None:
        """Stops the game, and edits its first scene."""
        editor, overlay = self.editor, self._context.get(DebugUi)
        if not overlay.visible:
            overlay.open(["cinder:entities", "cinder:inspector"])
        editor.edit(editor.control.first_scene)

    def _keeps_open(self) -> bool:
        """Closing a second time, with the question showing, does close."""
        editor, overlay = self.editor, self._context.find(DebugUi)
        editor.is_closing = editor.is_dirty and not editor.is_closing and overlay is not None
        if editor.is_closing and overlay:
            overlay.visible = True
        return editor.is_closing
