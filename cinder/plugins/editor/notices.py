"""What the editor has to say: its last message, a file that changed on disk, and unsaved edits."""

from functools import partial

from imgui_bundle import ImVec2, imgui

from cinder.plugins.editor.recovery import RecoveryCopy
from cinder.plugins.editor.session import Editor
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools

_MARGIN, _WIDEST = 10, 520
_SECONDS, _SECONDS_A_LETTER = 2.5, 0.04
_FLAGS = imgui.WindowFlags_.no_title_bar | imgui.WindowFlags_.no_move | imgui.WindowFlags_.always_auto_resize
_FLAGS |= imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_saved_settings
_FLAGS |= imgui.WindowFlags_.no_focus_on_appearing


def draw_notices(tools: Tools) -> None:
    editor, (left, _, right, bottom) = tools.get(SceneEditor).editor, tools.view
    _ask_before_closing(editor)
    editor.message_age += imgui.get_io().delta_time
    if not editor.is_refusal and editor.message_age > _SECONDS + _SECONDS_A_LETTER * len(editor.message):
        editor.say("")
    is_outdated = editor.scene is not None and editor.scene.is_outdated and editor.is_dirty
    if not (editor.message or is_outdated or editor.recovery.offered):
        return
    imgui.set_next_window_pos(ImVec2((left + right) / 2, bottom - _MARGIN), pivot=ImVec2(0.5, 1))
    if imgui.begin("Notice", None, _FLAGS)[0]:
        imgui.push_text_wrap_pos(max(min(right - left - 4 * _MARGIN, _WIDEST), 60))
        if editor.message:
            widgets.text(editor.message, theme.RED if editor.is_refusal else theme.TEXT)
        if is_outdated:
            _offer_merge(editor)
        elif editor.is_refusal and imgui.small_button("OK"):
            editor.say("")
        if editor.recovery.offered:
            _offer_recovery(editor, editor.recovery.offered[0])
        imgui.pop_text_wrap_pos()
    imgui.end()


def _offer_merge(editor: Editor) -> None:
    assert editor.scene
    if "changed on disk" not in editor.message:
        widgets.text(f"{editor.scene.file.path.name} has changed on disk, and you have unsaved edits.", theme.YELLOW)
    for label, action, tip in (
        ("Merge", editor.merge, "Take the new file, with your edits on top. Where both changed a value, yours wins."),
        ("Save a copy", editor.save_copy, "Write your version beside the file."),
        ("Revert", editor.revert, "Take the new file as it is. Undo brings your edits back."),
    ):
        if imgui.button(label):
            editor.soon(action)
        widgets.tip(tip)
        imgui.same_line()
    imgui.new_line()


def _offer_recovery(editor: Editor, copy: RecoveryCopy) -> None:
    widgets.text(f"An earlier run ended with unsaved edits of {copy.scene.name}.", theme.YELLOW)
    for label, action, tip in (
        ("Restore", editor.restore, "Put them on top of the scene as it is now. Nothing is saved yet."),
        ("Discard them", editor.discard, f"Delete {copy.edited}."),
        ("Later", editor.recovery.offered.remove, "Ask again at the next start."),
    ):
        if imgui.button(label):
            editor.soon(partial(action, copy))
        widgets.tip(tip)
        imgui.same_line()
    imgui.new_line()


def _ask_before_closing(editor: Editor) -> None:
    def save_and_quit() -> None:
        editor.save()
        editor.control.quit()

    if editor.is_closing and not imgui.is_popup_open("Unsaved edits"):
        imgui.open_popup("Unsaved edits")
    if imgui.begin_popup_modal("Unsaved edits", None, imgui.WindowFlags_.always_auto_resize)[0]:
        widgets.text(f"Save {editor.scene.file.path.name if editor.scene else 'the scene'} before closing?")
        for label, action in (("Save", save_and_quit), ("Discard", editor.quit_discarding), ("Cancel", lambda: None)):
            if imgui.button(label, ImVec2(80, 0)):
                editor.soon(action)
                editor.is_closing = False
                imgui.close_current_popup()
            imgui.same_line()
        imgui.end_popup()
