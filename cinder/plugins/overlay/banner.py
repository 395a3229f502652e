"""Shows the current faults over the scene until they are mended, also while the overlay is hidden."""

from imgui_bundle import ImVec2, imgui

from cinder.extend import Fault
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools

_MARGIN, _WIDEST, _TALLEST = 10, 900, 0.75
_FEW_LINES, _MOST_LINES = 8, 200
_FLAGS = imgui.WindowFlags_.no_title_bar | imgui.WindowFlags_.no_move | imgui.WindowFlags_.always_auto_resize
_FLAGS |= imgui.WindowFlags_.no_docking | imgui.WindowFlags_.no_saved_settings
_FLAGS |= imgui.WindowFlags_.no_focus_on_appearing


def draw_banner(tools: Tools, *, clickable: bool) -> None:
    """It must not be `clickable` by a pointer that the game holds hidden."""
    faults = list(tools.context.faults)
    if not faults:
        return
    left, top, right, bottom = tools.view
    width = max(min(right - left - 2 * _MARGIN, _WIDEST), 60)
    imgui.set_next_window_pos(ImVec2((left + right) / 2, top + _MARGIN), pivot=ImVec2(0.5, 0))
    imgui.set_next_window_size_constraints(ImVec2(width, 0), ImVec2(width, max((bottom - top) * _TALLEST, 60)))
    imgui.push_style_color(imgui.Col_.window_bg, theme.color("#1f1214", 0.96))
    imgui.push_style_color(imgui.Col_.border, theme.faded(theme.RED, 0.7))
    if imgui.begin("Faults", None, _FLAGS | (0 if clickable else imgui.WindowFlags_.no_mouse_inputs))[0]:
        imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
        for number, fault in enumerate(sorted(faults, key=lambda fault: not fault.halts)):
            imgui.push_id(number)
            if number:
                imgui.separator()
            _draw_fault(tools, fault)
            imgui.pop_id()
    imgui.end()
    imgui.pop_style_color(2)


def _draw_fault(tools: Tools, fault: Fault) -> None:
    imgui.align_text_to_frame_padding()
    with widgets.font(tools.bold):
        widgets.text("The game is paused" if fault.halts else "The last good version is running", theme.RED)
    imgui.same_line()
    if imgui.button("Copy"):
        imgui.set_clipboard_text(widgets.plain(fault.text))
    if fault.halts:
        imgui.same_line()
        if imgui.button("Resume"):
            tools.context.faults.clear(fault.source)
    lines = fault.text.splitlines()
    if fault.halts and len(lines) > _FEW_LINES:  # a traceback ends with its point, which may be scrolled out of view
        widgets.note(lines[-1], theme.YELLOW)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = [f"... {len(lines) - _MOST_LINES} more lines are in the log ..."]
    with widgets.font(tools.mono):
        widgets.note("\n".join(lines), theme.TEXT)
