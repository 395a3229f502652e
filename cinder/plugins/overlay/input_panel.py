"""The input actions as the game sees them now, with their bindings and contexts."""

import math

from imgui_bundle import ImVec2, imgui

from cinder import Input
from cinder.extend import Actions, as_pair
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools

_ALL = "All devices"
_COLUMNS = {"Action": 150, "Value": 120, "Context": 110, "Bindings": -1}
_GLOW_SECONDS = 0.4  # so that a tap of one frame can be seen


class InputPanel(OverlayPanel):
    name, title = "input", "Input"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._player = _ALL
        self._pressed_at: dict[str, float] = {}

    def draw(self) -> None:
        controls = self.tools.find(Input)
        if controls is None or not controls.input_map.bindings:
            widgets.note('There are no actions. A project names its input map as in `input = "input.toml"`.')
            return
        players: dict[str, Actions] = {_ALL: controls}
        players |= {f"Player {number}": view for number, view in sorted(controls.players.items())}
        self._player = widgets.choice("player", self._player if self._player in players else _ALL, players, 110)
        for context in controls.input_map.contexts:
            imgui.same_line()
            changed, on = imgui.checkbox(widgets.label(context), controls.is_enabled(context))
            if changed:
                (controls.enable if on else controls.disable)(context)
        pads = ", ".join(f"{name} (player {player})" for player, name in controls.pads.items())
        imgui.same_line(0, 14)
        widgets.text(pads or "No pad is connected", theme.DIM)
        with widgets.table("actions", _COLUMNS) as visible:
            for context, action in controls.input_map.bindings if visible else ():
                self._row(controls, players[self._player], context, action)

    def _row(self, controls: Input, view: Actions, context: str, action: str) -> None:
        active = controls.is_enabled(context)
        color, value = theme.TEXT if active else theme.DIM, view.value(action)
        if view.pressed(action):
            self._pressed_at[action] = imgui.get_time()
        glow = max(1 - (imgui.get_time() - self._pressed_at.get(action, -math.inf)) / _GLOW_SECONDS, 0) * active
        imgui.table_next_column()
        center, canvas = imgui.get_cursor_screen_pos() + ImVec2(5, 7), imgui.get_window_draw_list()
        for lamp in (theme.HOVERED, theme.faded(theme.GREEN, glow)):
            canvas.add_circle_filled(center, 4.5, imgui.get_color_u32(lamp))
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + 16)
        widgets.text(action, color)
        imgui.table_next_column()
        if active:
            parts = value if isinstance(value, tuple) else [value]
            widgets.bar(math.hypot(*as_pair(value)), ", ".join(f"{part:.2f}" for part in parts), theme.GREEN)
        imgui.table_next_column()
        widgets.text(context, theme.DIM)
        imgui.table_next_column()
        with widgets.font(self.tools.mono):
            widgets.text("   ".join(controls.bindings(action, context=context)), color)
