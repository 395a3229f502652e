"""Draws a graph as boxes joined by curves. It scrolls by dragging or with the wheel."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from imgui_bundle import ImVec2, ImVec4, imgui

from cinder.plugins.overlay import theme, widgets

HEIGHT, ROW, GAP = 20, 24, 20
_PADDING, _CAPTION = 8, 30


class Node(NamedTuple):
    name: str
    x: float
    y: float
    width: float
    needs: Sequence[str]
    color: ImVec4
    implied: Collection[str] = ()
    """Needs that it also has through others. They are drawn only for a selected node."""


def width_of(name: str) -> float:
    return float(imgui.calc_text_size(widgets.plain(name)).x) + 2 * _PADDING + _CAPTION


def implied_needs(needs: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """For nodes in running order, what their needs need, however far back."""
    implied: dict[str, set[str]] = {}
    for name, own in needs.items():
        implied[name] = {far for need in own for far in (*needs.get(need, ()), *implied.get(need, ()))}
    return implied


def layered(needs: Mapping[str, Sequence[str]], colors: Mapping[str, ImVec4]) -> list[Node]:
    """Places nodes, given in running order, in columns: each as near as it can be to the first that needs it."""
    needs = {name: [need for need in own if need in needs and need != name] for name, own in needs.items()}
    column: dict[str, int] = {}
    for name, own in needs.items():
        column[name] = 1 + max((column.get(need, -1) for need in own), default=-1)
    for name in reversed(needs):
        column[name] = min((column[user] - 1 for user in needs if name in needs[user]), default=column[name])
    columns = [[name for name in needs if column[name] == number] for number in sorted({*column.values()})]
    placed: dict[str, Node] = {}
    implied = implied_needs(needs)
    x, tallest = 0.0, max(map(len, columns), default=0)
    for names in columns:
        width, top = max(map(width_of, names)), (tallest - len(names)) / 2
        placed |= {
            name: Node(name, x, (top + n) * ROW, width, needs[name], colors[name], implied[name])
            for n, name in enumerate(names)
        }
        x += width + GAP
    return [placed[name] for name in needs]


def draw_graph(
    nodes: Sequence[Node],
    times: Mapping[str, float],
    selected: str | None,
    *,
    width: float = 0,
    reveal: bool = False,
    headings: Collection[tuple[str, float]] = (),
) -> str | None:
    """Returns the selection, which a click changes. `times` are milliseconds, and `headings` go at the left, by y."""
    imgui.push_style_color(imgui.Col_.child_bg, theme.DEEP)
    padded, scrolling = imgui.ChildFlags_.always_use_window_padding, imgui.WindowFlags_.horizontal_scrollbar
    if imgui.begin_child("nodes", ImVec2(width, 0), padded, scrolling):
        origin, by_name = imgui.get_cursor_screen_pos(), {node.name: node for node in nodes}
        origin.y += max(imgui.get_content_region_avail().y - max((n.y + HEIGHT for n in nodes), default=0), 0) // 2
        for heading, y in headings:
            imgui.set_cursor_screen_pos(origin + ImVec2(0, y + 3))
            widgets.text(heading, theme.DIM)
        for node in nodes:
            for need in (by_name[name] for name in node.needs if name in by_name):
                if (lit := selected in (need.name, node.name)) or need.name not in node.implied:
                    _draw_edge(origin, need, node, lit)
        longest, before = max((times.get(name, 0) for name in by_name), default=0) or 1, selected
        for node in nodes:
            if _draw_node(origin, node, times.get(node.name), longest, node.name == before):
                selected = None if node.name == before else node.name
            if reveal and node.name == before:
                imgui.set_scroll_here_x()
                imgui.set_scroll_here_y()
        _pan()
    imgui.end_child()
    imgui.pop_style_color()
    return selected


def _draw_edge(origin: ImVec2, source: Node, target: Node, lit: bool) -> None:
    start = origin + ImVec2(source.x + source.width, source.y + HEIGHT / 2)
    end = origin + ImVec2(target.x, target.y + HEIGHT / 2)
    span = end.x - start.x
    sag = HEIGHT * 1.1 if span > 3 * GAP and abs(end.y - start.y) < ROW else 0  # or it would hide behind those between
    pull = min(span / 2, 2 * GAP)
    color = imgui.get_color_u32(theme.EMBER if lit else theme.faded(theme.DIM, 0.55))
    bends = start + ImVec2(pull, sag), end + ImVec2(-pull, sag)
    imgui.get_window_draw_list().add_bezier_cubic(start, *bends, end, color, 1.8 if lit else 1.2)


def _draw_node(origin: ImVec2, node: Node, time: float | None, longest: float, selected: bool) -> bool:
    corner, size = origin + ImVec2(node.x, node.y), ImVec2(node.width, HEIGHT)
    imgui.set_cursor_screen_pos(corner)
    clicked = bool(imgui.invisible_button(widgets.label(node.name), size))
    if imgui.is_item_visible():
        canvas, packed, far = imgui.get_window_draw_list(), imgui.get_color_u32, corner + size
        canvas.add_rect_filled(corner, far, packed(theme.HOVERED if imgui.is_item_hovered() else theme.RAISED), 4)
        if time:
            heat = ImVec2(corner.x + node.width * time / longest, far.y)
            canvas.add_rect_filled(corner, heat, packed(theme.faded(node.color, 0.28)), 4)
        canvas.add_rect_filled(corner, ImVec2(corner.x + 3, far.y), packed(node.color), 2)
        if selected:
            canvas.add_rect(corner, far, packed(theme.EMBER), 4)
        canvas.add_text(corner + ImVec2(_PADDING, 3), packed(theme.TEXT), widgets.plain(node.name))
        caption = widgets.milliseconds(time)
        canvas.add_text(ImVec2(far.x - imgui.calc_text_size(caption).x - 6, corner.y + 3), packed(theme.DIM), caption)
    return clicked


def _pan() -> None:
    io = imgui.get_io()
    if imgui.internal.get_active_id() == imgui.internal.get_current_window().move_id:  # its background is held
        imgui.set_scroll_x(imgui.get_scroll_x() - io.mouse_delta.x)
        imgui.set_scroll_y(imgui.get_scroll_y() - io.mouse_delta.y)
    if imgui.is_window_hovered() and io.mouse_wheel and not imgui.get_scroll_max_y():
        imgui.set_scroll_x(imgui.get_scroll_x() - 3 * GAP * io.mouse_wheel)
