"""The overlay's colours, spacing and fonts: charcoal, with ember for what is chosen."""

from pathlib import Path

import imgui_bundle
from imgui_bundle import ImVec2, ImVec4, imgui

FONT_SIZE = 14.0
_FONTS = Path(imgui_bundle.__file__).parent / "assets" / "fonts"


def color(code: str, alpha: float = 1.0) -> ImVec4:
    red, green, blue = bytes.fromhex(code[1:])
    return ImVec4(red / 255, green / 255, blue / 255, alpha)


def faded(base: ImVec4, alpha: float) -> ImVec4:
    return ImVec4(base.x, base.y, base.z, alpha)


TEXT, DIM = color("#e6e3df"), color("#8e9099")
EMBER, RED, YELLOW = color("#ff8a3d"), color("#ff6b6b"), color("#f2c94c")
GREEN, BLUE, VIOLET = color("#7ed491"), color("#6cb6ff"), color("#b79cff")
DEEP, PANEL, RAISED, HOVERED, LINE = map(color, ("#111216", "#1a1b20", "#2e303a", "#3d404c", "#31333c"))
_CLEAR = faded(DEEP, 0)

_COLORS = {
    "text input_text_cursor": TEXT,
    "text_disabled": DIM,
    "window_bg tab_selected tab_dimmed_selected": PANEL,
    "popup_bg table_header_bg": color("#22242b"),
    "title_bg title_bg_active title_bg_collapsed menu_bar_bg tab tab_dimmed": DEEP,
    "border separator table_border_strong tree_lines": LINE,
    "frame_bg button table_border_light checkbox_selected_bg": RAISED,
    "frame_bg_hovered frame_bg_active button_hovered tab_hovered scrollbar_grab resize_grip": HOVERED,
    "scrollbar_grab_hovered scrollbar_grab_active": DIM,
    "header": faded(EMBER, 0.22),
    "header_hovered": faded(TEXT, 0.09),
    "header_active button_active text_selected_bg docking_preview": faded(EMBER, 0.4),
    "slider_grab slider_grab_active plot_histogram tab_dimmed_selected_overline": faded(EMBER, 0.6),
    "check_mark tab_selected_overline separator_hovered separator_active resize_grip_hovered resize_grip_active": EMBER,
    "plot_lines nav_cursor drag_drop_target": EMBER,
    "text_link": BLUE,
    "table_row_bg_alt": faded(TEXT, 0.025),
    "scrollbar_bg docking_empty_bg child_bg": _CLEAR,
    "modal_window_dim_bg": faded(DEEP, 0.6),
}


def apply() -> tuple[imgui.ImFont, imgui.ImFont]:
    """Styles the current context. Returns the bold font and the monospaced one."""
    style = imgui.get_style()
    for names, value in _COLORS.items():
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), value)
    style.window_padding, style.frame_padding, style.cell_padding = ImVec2(8, 6), ImVec2(6, 3), ImVec2(5, 2)
    style.item_spacing, style.item_inner_spacing = ImVec2(7, 4), ImVec2(4, 4)
    style.window_rounding = style.popup_rounding = 5
    style.frame_rounding = style.grab_rounding = style.tab_rounding = style.child_rounding = 3
    style.scrollbar_size, style.indent_spacing, style.grab_min_size = 11, 14, 8
    style.tab_bar_overline_size, style.separator_text_border_size, style.tab_bar_border_size = 2, 1, 0
    style.separator_text_padding = ImVec2(0, 2)
    style.window_menu_button_position, style.docking_node_has_close_button = imgui.Dir.none, False
    style.tab_close_button_min_width_selected = 0  # only under the pointer
    style.font_size_base = FONT_SIZE
    _font("Roboto/Roboto-Regular.ttf", icons=True)  # the first is the default
    return _font("Roboto/Roboto-Bold.ttf", icons=True), _font("Inconsolata-Medium.ttf", icons=False)


def _font(name: str, *, icons: bool) -> imgui.ImFont:
    fonts, merged = imgui.get_io().fonts, imgui.ImFontConfig()
    font, merged.merge_mode = fonts.add_font_from_file_ttf(str(_FONTS / name), FONT_SIZE), True
    fallback = "Font_Awesome_6_Free-Solid-900.otf" if icons else "Roboto/Roboto-Regular.ttf"
    fonts.add_font_from_file_ttf(str(_FONTS / fallback), FONT_SIZE - 2 * icons, merged)
    return font
