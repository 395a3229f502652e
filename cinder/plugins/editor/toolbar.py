"""The editor's menus and buttons in the menu bar."""

from functools import partial

from imgui_bundle import ImVec2, imgui

from cinder.plugins.editor import commands, icons
from cinder.plugins.editor.gizmo import Gizmo
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools

_GAP = 12
_HANDLES = (
    ("position", icons.MOVE, "Move", "W"),
    ("rotation", icons.ROTATE, "Rotate", "E"),
    ("scale", icons.SCALE, "Scale", "R"),
)


class Toolbar:
    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._editor, self._gizmo = tools.get(SceneEditor).editor, tools.shared(Gizmo)

    def draw(self) -> None:
        editor, gizmo = self._editor, self._gizmo
        self._menus()
        imgui.push_style_var(imgui.StyleVar_.item_spacing, ImVec2(2, 0))
        imgui.dummy(ImVec2(_GAP, 0))
        if editor.is_editing:
            switches = _button(icons.PLAY, "Play", "Start the game in the edited scene (F5)")
        else:
            switches = _button(icons.STOP, "Stop", "Stop the game, and edit the scene (F5)")
        if switches:
            commands.play_or_stop(self.tools)
        imgui.begin_disabled(editor.is_editing)
        if _button(icons.PAUSE, "Pause", "Pause or resume (F6)", is_on=editor.is_paused):
            editor.pause(not editor.is_paused)
        imgui.end_disabled()
        if _button(icons.STEP, "Step", "Run one tick, and pause (F7)"):
            commands.step(self.tools)
        imgui.dummy(ImVec2(_GAP, 0))
        for field, icon, verb, key in _HANDLES:
            if _button(icon, verb, f"{verb} ({key}). Ctrl snaps.", is_on=gizmo.field == field):
                gizmo.field = field
        icon, whose = (icons.LOCAL, "entity") if gizmo.is_local else (icons.WORLD, "world")
        gizmo.is_local ^= _button(icon, "Axes", f"The handles follow the {whose}'s axes")
        imgui.dummy(ImVec2(_GAP, 0))
        imgui.pop_style_var()
        self._status()

    def _menus(self) -> None:
        editor, history = self._editor, self._editor.history
        if imgui.begin_menu("Scene"):
            for label, keys, action in (
                ("Save", "Ctrl+S", editor.save),
                ("Save a copy", "", editor.save_copy),
                ("Revert", "", editor.revert),
            ):
                if imgui.menu_item(label, keys, False, editor.is_dirty)[0]:
                    editor.soon(action)
            if (other := editor.other_scene) and imgui.menu_item_simple(widgets.label(f"Edit {other.name}")):
                editor.soon(partial(editor.edit, other))
            imgui.end_menu()
        if imgui.begin_menu("Edit"):
            for verb, keys, steps, action in (
                ("Undo", "Ctrl+Z", history.done, editor.undo),
                ("Redo", "Ctrl+Y", history.undone, editor.redo),
            ):
                label = widgets.label(f"{verb}: {steps[-1].label}" if steps else verb, verb)
                if imgui.menu_item(label, keys, False, bool(steps))[0]:
                    editor.soon(action)
            imgui.separator()
            commands.selection_menu(self.tools)
            imgui.end_menu()

    def _status(self) -> None:
        editor = self._editor
        if editor.is_editing or editor.is_paused:
            widgets.text(*(("Editing", theme.BLUE) if editor.is_editing else ("Paused", theme.YELLOW)))
        else:
            widgets.text("Playing", theme.GREEN)
        if editor.scene:
            name = editor.scene.file.path.name
            widgets.text(*((f"{name} (unsaved)", theme.EMBER) if editor.is_dirty else (name, theme.DIM)))


def _button(icon: str, name: str, tip: str, *, is_on: bool = False) -> bool:
    imgui.push_style_color(imgui.Col_.button, theme.faded(theme.EMBER, 0.4 * is_on))
    pressed = imgui.button(f"{icon}###{name}", ImVec2(27, 0))
    imgui.pop_style_color()
    widgets.tip(tip)
    return pressed
