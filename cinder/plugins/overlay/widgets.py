"""Small pieces that panels share."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from imgui_bundle import ImVec2, ImVec4, imgui

from cinder.extend import printable
from cinder.plugins.overlay import theme

_TABLE = imgui.TableFlags_.row_bg | imgui.TableFlags_.scroll_y | imgui.TableFlags_.resizable
_TABLE |= imgui.TableFlags_.no_borders_in_body | imgui.TableFlags_.pad_outer_x


def plain(text: str) -> str:
    """A user's text, with what ImGui cannot take or show spelled out. Lines stay lines."""
    return text if text.isprintable() else "\n".join(map(printable, text.expandtabs(4).splitlines()))


def label(text: str, id: object = None) -> str:
    """A user's text as a widget's label. ImGui hides what follows `##`, so a zero-width space parts them."""
    shown = printable(text).replace("#", "#\u200b")
    return shown if id is None else f"{shown}###{id}"


def text(content: str, color: ImVec4 = theme.TEXT) -> None:
    imgui.text_colored(color, plain(content))


def note(content: str, color: ImVec4 = theme.DIM) -> None:
    """Text that wraps."""
    imgui.push_text_wrap_pos(0)
    text(content, color)
    imgui.pop_text_wrap_pos()


def number(content: str, color: ImVec4 = theme.TEXT) -> None:
    """Text at the right of its cell."""
    spare = imgui.get_content_region_avail().x - imgui.calc_text_size(content).x
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(spare, 0))
    text(content, color)


def tip(content: str) -> None:
    """A tooltip for the last widget."""
    if content and imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(30 * theme.FONT_SIZE)
        text(content)
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def search(hint: str, value: str, width: float = -1) -> str:
    imgui.set_next_item_width(width)
    return imgui.input_text_with_hint(f"##{hint}", hint, value, imgui.InputTextFlags_.escape_clears_all)[1]


def bar(share: float, caption: str, color: ImVec4 = theme.EMBER) -> None:
    """A number over a bar that fills a share of the cell."""
    corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    if (length := width * min(share, 1)) >= 1:
        end = ImVec2(corner.x + length, corner.y + imgui.get_text_line_height())
        imgui.get_window_draw_list().add_rect_filled(corner, end, imgui.get_color_u32(theme.faded(color, 0.35)), 2)
    number(caption)


def size(count: float) -> str:
    """Bytes, for people."""
    for unit, bytes in (("GB", 2**30), ("MB", 2**20), ("kB", 2**10)):
        if abs(count) >= bytes:
            return f"{count / bytes:.1f} {unit}"
    return f"{count:.0f} B"


def milliseconds(time: float | None) -> str:
    return "" if time is None else f"{time:.{2 if time < 10 else 1 if time < 100 else 0}f}"


def row(name: str, selected: bool, id: object = None, color: ImVec4 = theme.TEXT) -> bool:
    """The first cell of a table's row. Returns whether the row was clicked."""
    imgui.push_style_color(imgui.Col_.text, color)
    flags = imgui.SelectableFlags_.span_all_columns | imgui.SelectableFlags_.allow_overlap
    clicked = imgui.selectable(label(name, id), selected, flags)[0]
    imgui.pop_style_color()
    return bool(clicked)


def fact(name: str, value: str) -> None:
    """A dim name and its value, unless that is empty."""
    if value:
        text(name, theme.DIM)
        imgui.same_line(max(76, imgui.calc_text_size(name).x + 8))
        note(value, theme.TEXT)


def choice(id: str, current: str, options: Iterable[str], width: float = -1) -> str:
    imgui.set_next_item_width(width)
    if imgui.begin_combo(f"##{id}", label(current), imgui.ComboFlags_.height_large):
        for option in options:
            if imgui.selectable(label(option), option == current)[0]:
                current = option
        imgui.end_combo()
    return current


def numbers(id: str, value: Any) -> Any:
    """Edits a number or a list of two to four. Returns the new value, or None. Dragging keeps whole numbers whole."""
    single = not isinstance(value, list | tuple)
    old = [value] if single else list(value)
    whole = all(isinstance(each, int) for each in old)
    drag = getattr(imgui, f"drag_float{'' if single else len(old)}")
    speed = max(*map(abs, old), 20 if whole else 0.5) / 200
    imgui.set_next_item_width(-1)
    shown = [float(each) for each in old]
    changed, result = drag(f"##{id}", shown[0] if single else shown, speed, format="%.0f" if whole else "%.3f")
    new = [float(f"{each:.7g}") for each in ([result] if single else result)]  # ImGui's floats have 32 bits
    if not changed or not all(map(math.isfinite, new)):
        return None
    kept = [int(each) if whole and each.is_integer() else each for each in new]
    return kept[0] if single else type(value)(kept)


class Every:
    """Says when a costly reading is due again: at once, and then four times in each of ImGui's seconds."""

    def __init__(self) -> None:
        self._last = -math.inf

    def due(self) -> bool:
        if due := imgui.get_time() - self._last >= 0.25:
            self._last = imgui.get_time()
        return bool(due)


@contextmanager
def font(face: imgui.ImFont) -> Iterator[None]:
    imgui.push_font(face, 0)
    yield
    imgui.pop_font()


@contextmanager
def table(id: str, columns: Mapping[str, float], width: float = 0) -> Iterator[bool]:
    """A scrolling table under a header. A column's width is in pixels or, if negative, a share of the rest."""
    if visible := imgui.begin_table(id, len(columns), _TABLE, ImVec2(width, 0)):
        for title, wide in columns.items():
            flags = imgui.TableColumnFlags_.width_fixed if wide > 0 else imgui.TableColumnFlags_.width_stretch
            imgui.table_setup_column(title, flags, abs(wide))
        imgui.table_setup_scroll_freeze(0, 1)
        imgui.push_style_color(imgui.Col_.text, theme.DIM)
        imgui.table_headers_row()
        imgui.pop_style_color()
    yield visible
    if visible:
        imgui.end_table()


def in_view(count: int) -> Iterator[int]:
    """The numbers of those rows, all of one height, that are scrolled into view."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)
