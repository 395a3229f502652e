"""The project's and the pipeline's settings, live."""

from typing import Any

from imgui_bundle import imgui

from cinder import SettingError
from cinder.extend import SETTINGS_PREFIX, Kind, Rendering, Settings, kind_of
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools
from cinder.plugins.overlay.trial import plan_fault


def change_setting(tools: Tools, name: str, value: Any) -> str:
    """Returns why it was refused, or nothing."""
    if shapes_the_plan(tools, name) and (fault := plan_fault(tools, {SETTINGS_PREFIX + name: value})):
        return fault
    try:
        tools.get(Settings)[name] = value
    except SettingError as error:
        return str(error)
    return ""


def shapes_the_plan(tools: Tools, name: str) -> bool:
    return SETTINGS_PREFIX + name in tools.get(Rendering).pipeline.variables


class SettingsPanel(OverlayPanel):
    name, title, place = "settings", "Settings", "right"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._filter = self._refusal = ""
        self._unfinished: dict[str, Any] = {}

    def draw(self) -> None:
        settings = self.tools.get(Settings)
        self._filter = widgets.search("Filter", self._filter)
        if self._refusal:
            widgets.note(self._refusal, theme.RED)
        with widgets.table("settings", {"Setting": -2, "Value": -1}) as visible:
            names = sorted(name for name in settings if visible and self._filter.casefold() in name.casefold())
            for name in names:
                imgui.table_next_column()
                imgui.align_text_to_frame_padding()
                widgets.text(name)
                widgets.tip(name)
                imgui.table_next_column()
                if (value := self._edit(settings, name)) is not None:
                    self._refusal = change_setting(self.tools, name, value)

    def _edit(self, settings: Settings, name: str) -> Any:
        """The new value, or None."""
        value, id = self._unfinished.get(name, settings[name]), widgets.label(name)
        kind = kind_of(value)
        if choices := {str(each): each for each in settings.choices.get(name, ())}:
            chosen = widgets.choice(id, str(value), choices)
            return None if chosen == str(value) else choices[chosen]
        if kind is Kind.BOOL:
            return not value if imgui.checkbox(f"##{id}", bool(value))[0] else None
        if kind is None:
            widgets.text(repr(value)[:200], theme.DIM)
            return None
        if kind is Kind.STRING:
            imgui.set_next_item_width(-1)
            changed, typed = imgui.input_text(f"##{id}", value.encode(errors="replace").decode())
            edited = typed if changed else None
        else:
            edited = widgets.numbers(id, value)
            if not shapes_the_plan(self.tools, name):
                return edited
        if edited is not None:  # each value on the way would be a plan of its own, with its own textures
            self._unfinished[name] = edited
        return None if imgui.is_item_active() else self._unfinished.pop(name, None)
