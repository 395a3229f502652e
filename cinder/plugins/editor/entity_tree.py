"""The entities, as a tree or as the results of a search."""

import numpy as np
from imgui_bundle import ImVec2, imgui

from cinder import Entity
from cinder.extend import FIRST_CHILD, INDEX, Record, printable
from cinder.plugins.editor import commands, icons
from cinder.plugins.editor.outline import Outline
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools

_NODE = imgui.TreeNodeFlags_.open_on_arrow | imgui.TreeNodeFlags_.span_full_width
_NODE |= imgui.TreeNodeFlags_.no_tree_push_on_open
_INDENT, _DEEPEST = 12, 12


class EntityTree:
    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._editor = tools.get(SceneEditor).editor
        self._outline = Outline(self._editor.world)
        self._icons: dict[type, icons.Glyph] = {}
        self._query = self._new_name = ""
        self._shown = 0  # the selection that has been scrolled to

    def draw(self) -> None:
        editor, side = self._editor, imgui.get_frame_height() + 4
        query = widgets.search("Name or component", self._query, -side - imgui.get_style().item_spacing.x)
        imgui.same_line()
        if imgui.button("+###Add entity", ImVec2(side, 0)):
            imgui.open_popup("New entity")
        widgets.tip("Add an entity")
        if imgui.begin_popup("New entity"):
            self._new_name = widgets.search("Name", self._new_name, 160)
            if commands.entity_menu(self.tools, self._new_name, 0):
                self._new_name = ""
            imgui.end_popup()
        selected = editor.selected
        moved, self._query, self._shown = selected != self._shown or query != self._query, query, selected
        if moved and selected:
            self._outline.reveal(selected)
        rows, total = self._outline.rows(query), len(editor.world)
        widgets.text(f"{len(rows):,} of {total:,}" if query.split() else f"{total:,} entities", theme.DIM)
        self._icons = icons.unseen(self.tools)
        if imgui.begin_child("Rows"):
            if moved:
                self._scroll_to(np.flatnonzero((rows["id"] == selected) & (rows["count"] == 0)).tolist())
            for number in widgets.in_view(len(rows)):
                self._row(*rows[number].tolist(), flat=bool(query.split()))
        imgui.end_child()

    def _scroll_to(self, places: list[int]) -> None:
        height, room = imgui.get_text_line_height_with_spacing(), imgui.get_window_height()
        top = places[0] * height if places else 0
        if not 0 <= top - imgui.get_scroll_y() <= room - height:
            imgui.set_scroll_y(top - room / 2)

    def _row(self, id: int, depth: int, count: int, *, flat: bool) -> None:
        editor, world, outline = self._editor, self._editor.world, self._outline
        if not Entity(world, id).alive:
            imgui.new_line()
            return
        kinds: list[type[Record]] = [*world.place_of(id)[0].stores]
        own = (world.names.split(id) or (0, ""))[1]
        if count:
            title = f"{own.rpartition('[')[0] or own or 'Unnamed'}  \u00d7{count:,}"
        else:
            title = (world.names.of(id) if flat else own) or commands.nameless(id, kinds)
        is_leaf = flat or not (count or world.hierarchy.links[id & INDEX, FIRST_CHILD])
        flags = _NODE | imgui.TreeNodeFlags_.leaf * is_leaf
        flags |= imgui.TreeNodeFlags_.selected * (id == self._shown and not count)
        left = imgui.get_cursor_screen_pos().x + _INDENT * min(depth, _DEEPEST)
        imgui.set_cursor_screen_pos(ImVec2(left, imgui.get_cursor_screen_pos().y))
        imgui.set_next_item_open(outline.is_open(id, count > 0))
        imgui.push_style_color(imgui.Col_.text, theme.DIM)
        imgui.tree_node_ex(f"##{id} {count > 0}", flags)
        imgui.pop_style_color()
        toggled, clicked = imgui.is_item_toggled_open(), imgui.is_item_clicked()
        if toggled or (count and clicked):
            outline.toggle(id, count > 0)
        elif not count and (clicked or imgui.is_item_clicked(imgui.MouseButton_.right)):
            editor.selected = self._shown = id
            if imgui.is_mouse_double_clicked(0):
                commands.frame(self.tools)
        if not count and imgui.begin_popup_context_item():
            commands.selection_menu(self.tools)
            if imgui.begin_menu("Add child"):
                commands.entity_menu(self.tools, "", id)
                imgui.end_menu()
            imgui.end_popup()
        icon, color = icons.GROUP if count else icons.of(kinds, self._icons)
        for offset, words, ink in ((18, icon, color), (37, printable(title), theme.TEXT)):
            imgui.same_line()
            imgui.set_cursor_screen_pos(ImVec2(left + offset, imgui.get_cursor_screen_pos().y))
            imgui.text_colored(ink, words)
