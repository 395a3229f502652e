"""Works the overlay as a user does, with injected mouse and key events, finding widgets by their labels."""

import re
from functools import wraps
from typing import NamedTuple

from imgui_bundle import imgui

from cinder.plugins.overlay.subsystem import DebugUi

_LABELLED = ("button", "small_button", "invisible_button", "checkbox", "radio_button", "selectable", "combo")
_LABELLED += ("collapsing_header", "tree_node", "text_link", "menu_item", "color_edit", "color_button", "drag_")
_LABELLED += ("slider_", "input_text", "input_float", "input_int", "input_double", "input_scalar", "begin_tab_item")
_OPENING = ("begin_combo", "begin_menu")
_TEXTS = ("text", "text_unformatted", "text_colored", "text_disabled", "text_wrapped", "separator_text")


class Widget(NamedTuple):
    names: tuple[str, ...]
    """The whole label, what is shown of it, and what follows its `##`."""
    window: str
    rect: tuple[float, float, float, float]
    """Left, top, right and bottom, with any label beside it."""
    is_text: bool


class Driver:
    def __init__(self, app, monkeypatch):
        self.app, self.overlay = app, app.get(DebugUi)
        self.widgets: list[Widget] = []
        """Those that the last frame showed."""
        self.may_fail: set[str] = set()
        """The panels that the test makes raise."""
        for name in dir(imgui):
            if name.startswith(_LABELLED) or name in (*_TEXTS, *_OPENING):
                monkeypatch.setattr(imgui, name, self._noting(getattr(imgui, name), name))
        new_frame = imgui.new_frame
        monkeypatch.setattr(imgui, "new_frame", lambda: (self._is_mine() and self.widgets.clear(), new_frame()))
        self.frames(1)

    def _is_mine(self):
        return (
            self.overlay.overlay_context is not None
            and imgui.get_current_context() is self.overlay.overlay_context._context
        )

    def _noting(self, function, name):
        @wraps(function)
        def noting(*arguments, **options):
            window = re.sub(r"###panel [^/]+", "", imgui.internal.get_current_window().name)  # leaves its title
            x, y = imgui.get_cursor_screen_pos()
            result = function(*arguments, **options)
            label = next((each for each in arguments if isinstance(each, str)), None)
            opened = name in _OPENING and result  # the last item is now the popup's
            if label is not None and self._is_mine() and (opened or imgui.is_item_visible()):
                rect = (x, y, x + 20, y + 16) if opened else (*imgui.get_item_rect_min(), *imgui.get_item_rect_max())
                parts = (label,) if name in _TEXTS else (label, label.split("##")[0], label.split("##")[-1].lstrip("#"))
                names = tuple(part.replace("\u200b", "") for part in parts)
                self.widgets.append(Widget(names, window, rect, name in _TEXTS))
            return result

        return noting

    def frames(self, count=1):
        for _ in range(count):
            self.app.run_frame()
            failures = self.overlay.overlay_context.panels.failures if self.overlay.overlay_context else {}
            assert failures.keys() <= self.may_fail, "".join(failures.values())

    def show(self, panel):
        """Opens a panel, by its name, and brings it to the front."""
        self.overlay.visible = True
        self.overlay.tools.show(panel)
        self.frames(4)

    def texts(self, window=""):
        """What can be read in the windows whose titles start so."""
        return [each.names[0 if each.is_text else 1] for each in self.widgets if each.window.startswith(window)]

    def rect(self, label, window="", index=0):
        """Controls come before plain text of the same label."""
        found = [each for each in self.widgets if label in each.names and each.window.startswith(window)]
        assert found[index:], f"no `{label}` in view among {self.texts(window)}"
        return sorted(found, key=lambda each: each.is_text)[index].rect

    def point(self, target, across=0.5, **where):
        """`target` is a label or a point. `across` is a share of the widget's width."""
        if not isinstance(target, str):
            return target
        left, top, right, bottom = self.rect(target, **where)
        return left + (right - left) * across, (top + bottom) / 2

    def send(self, control, value=1.0):
        self.app.input.inject(control, value)
        self.frames()

    def move(self, target, **where):
        self.send("mouse.position", self.point(target, **where))

    def click(self, target, button="mouse.left", **where):
        self.move(target, **where)
        self.send(button)
        self.send(button, 0)
        self.frames()

    def drag(self, start, by, button="mouse.left", **where):
        x, y = self.point(start, **where)
        self.move((x, y))
        self.send(button)
        for share in (0.5, 1):
            self.move((x + by[0] * share, y + by[1] * share))
        self.send(button, 0)
        self.frames()

    def scroll(self, target, notches, **where):
        self.move(target, **where)
        self.send("mouse.wheel", notches)
        self.frames()

    def press(self, *keys):
        """A key or a chord: `press("left_ctrl", "z")`."""
        for value, order in ((1, keys), (0, keys[::-1])):
            for key in order:
                self.app.input.inject(f"key.{key}", value)
            self.frames()
        self.frames()

    def type(self, text):
        self.app.input.inject_text(text)
        self.frames(2)

    def enter(self, target, text, across=0.15, **where):
        """Replaces what a text field, a slider or a drag holds."""
        self.send("key.left_ctrl")
        self.click(target, across=across, **where)
        self.press("a")
        self.send("key.left_ctrl", 0)
        self.type(text)
        self.press("enter")
