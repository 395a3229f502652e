"""What menus, buttons and keys ask of the editor."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath

from imgui_bundle import imgui

from cinder.extend import INDEX, SHAPES, table_at
from cinder.plugins.editor.data import Data
from cinder.plugins.editor.fly_camera import FlyCamera
from cinder.plugins.editor.session import Editor
from cinder.plugins.editor.spelling import spelt_triple
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay import widgets
from cinder.plugins.overlay.panel import Tools

_TEMPLATES: dict[str, Data] = {
    "Empty": {},
    **{shape.capitalize(): {"cinder:Mesh": {"shape": shape}} for shape in SHAPES},
    "Point light": {"cinder:PointLight": {"intensity": 10}},
    "Spot light": {"cinder:SpotLight": {"intensity": 30}},
    "Camera": {"cinder:Camera": {"active": False}},
}


def nameless(id: int, kinds: Iterable[type]) -> str:
    """What an entity without a name is shown as."""
    return " ".join([f"#{id & INDEX}", *(kind.__name__ for kind in kinds if "Transform" not in kind.__name__)])


def play_or_stop(tools: Tools) -> None:
    editor = tools.get(SceneEditor).editor
    editor.soon(editor.play if editor.is_editing else editor.edit)
    editor.soon(tools.shared(FlyCamera).follow_mode)


def step(tools: Tools) -> None:
    editor = tools.get(SceneEditor).editor
    editor.soon(editor.step)
    editor.soon(tools.shared(FlyCamera).follow_mode)


def frame(tools: Tools) -> None:
    if (editor := tools.get(SceneEditor).editor).is_editing and editor.selected:
        tools.shared(FlyCamera).frame(editor.selected)


def on_selection(editor: Editor, action: Callable[[int], None]) -> None:
    editor.soon(lambda: action(editor.selected) if editor.selected else None)


def selection_menu(tools: Tools) -> None:
    editor = tools.get(SceneEditor).editor
    for label, keys, action in (("Duplicate", "Ctrl+D", editor.duplicate), ("Delete", "Del", editor.delete)):
        if imgui.menu_item(label, keys, False, bool(editor.selected))[0]:
            on_selection(editor, action)
    if imgui.menu_item("Look at", "F", False, bool(editor.selected) and editor.is_editing)[0]:
        frame(tools)


def entity_menu(tools: Tools, name: str, parent: int) -> bool:
    """Items that add an entity, in front of the camera or at its parent. Returns whether one was chosen."""
    editor, chosen = tools.get(SceneEditor).editor, None
    for label, entry in _TEMPLATES.items():
        if imgui.menu_item_simple(label):
            chosen = label.lower().replace(" ", "_"), entry
    if imgui.begin_menu("Prefab"):
        entries = table_at(editor.scene.data, ("entities",)).values() if editor.scene else ()
        paths = sorted({entry["prefab"] for entry in entries if "prefab" in entry})
        for number, path in enumerate(paths):
            if imgui.menu_item_simple(widgets.label(path, number)):
                chosen = PurePosixPath(path).stem, {"prefab": path}
        imgui.set_next_item_width(220)
        flags = imgui.InputTextFlags_.enter_returns_true
        if (typed := imgui.input_text_with_hint("##Prefab's path", "A path from the scene's folder", "", flags))[0]:
            chosen = PurePosixPath(typed[1]).stem, {"prefab": typed[1]}
            imgui.internal.close_popup_to_level(0, True)
        imgui.end_menu()
    if chosen:
        place = {} if parent else {"position": spelt_triple(tools.shared(FlyCamera).ahead().round(1).tolist())}
        first = {key: chosen[1][key] for key in chosen[1].keys() & {"prefab"}}
        entry = first | {"cinder:Transform": place} | chosen[1]
        editor.soon(partial(editor.add_entity, name or chosen[0], entry, parent))
    return chosen is not None
