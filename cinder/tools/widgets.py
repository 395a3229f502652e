"""Small pieces that panels share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from imgui_bundle import ImVec2, ImVec4, imgui

from cinder.manifest.diagnostics import printable
from cinder.tools import theme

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
