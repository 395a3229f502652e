"""The selection's components or, with nothing selected, the resources. It is built from their fields alone."""

import inspect
import json
from functools import partial
from typing import Any

from imgui_bundle import ImVec2, imgui

from cinder import Component, Entity, Resource, Transform, fields
from cinder.extend import ENGINE_SCOPE, Array, Field, Record, fields_of, is_derived, item_of, refers
from cinder.plugins.editor import commands, field_widgets, live
from cinder.plugins.editor.spelling import is_expression
from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools

_LABEL_SHARE, _WIDEST_LABEL = 0.34, 150


class Inspector:
    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._editor = tools.get(SceneEditor).editor
        self._widgets = field_widgets.FieldWidgets()
        self._query = ""
        self._shown = 0

    def draw(self) -> None:
        editor, world = self._editor, self._editor.world
        # A field that is being typed in gives its text in the frame after the click that selects something else.
        id = self._shown if self._is_typing() else editor.selected
        self._shown = id
        kinds = world.place_of(id)[0].stores if id else [k for k in world.registry if issubclass(k, Resource)]
        imgui.push_id(str(id))
        with widgets.font(self.tools.bold):
            widgets.note(self._title(id) if id else "Resources", theme.TEXT)
        if id and (parent := Entity(world, id).parent):
            widgets.text("under", theme.DIM)
            imgui.same_line()
            self._link(parent.id, "parent")
        if id and (reason := editor.why_unsaved(id)):
            widgets.note(reason, theme.YELLOW)
        imgui.spacing()
        for kind in sorted(kinds, key=self._place):
            self._record(id, kind)
        if id:
            self._offer_components(id)
        imgui.pop_id()

    def _is_typing(self) -> bool:
        is_there = not self._shown or Entity(self._editor.world, self._shown).alive
        return is_there and imgui.get_io().want_text_input

    def _title(self, id: int) -> str:
        return self._editor.world.names.of(id) or commands.nameless(id, ())

    def _link(self, id: int, key: str) -> None:
        if not Entity(self._editor.world, id).alive:
            widgets.text("despawned" if id else "none", theme.DIM)
        elif imgui.text_link(widgets.label(self._title(id), key)):
            self._editor.selected = id

    def _record(self, id: int, kind: Any) -> None:
        editor, title, is_worked_out = self._editor, self._editor.world.registry.name_of(kind), is_derived(kind)
        flags = 0 if is_worked_out or (not id and self._is_engines(kind)) else imgui.TreeNodeFlags_.default_open
        flags |= 0 if fields_of(kind) else imgui.TreeNodeFlags_.leaf
        imgui.push_style_color(imgui.Col_.header, theme.RAISED)
        imgui.push_style_color(imgui.Col_.text, theme.DIM if is_worked_out else theme.TEXT)
        imgui.pop_id()  # so that what is folded stays folded for the next entity
        if id and not is_worked_out:
            is_open, stays = imgui.collapsing_header(title, True, flags)
        else:
            is_open, stays = imgui.collapsing_header(title, flags), True
        imgui.push_id(str(id))
        imgui.pop_style_color(2)
        widgets.tip(inspect.cleandoc(kind.__doc__ or ""))
        if not stays:
            editor.soon(partial(editor.remove_component, id, kind))
        if not (is_open and fields_of(kind) and imgui.begin_table(title, 2)):
            return
        width = min(imgui.get_window_width() * _LABEL_SHARE, _WIDEST_LABEL)
        imgui.table_setup_column("Field", imgui.TableColumnFlags_.width_fixed, width)
        values, written = live.read(editor.world, id, kind), editor.written(id, kind)
        for name, field in fields_of(kind).items():
            self._field(id, kind, field, values[name], written.get(name))
        imgui.end_table()

    def _field(self, id: int, kind: type[Record], field: Field, value: Array, written: Any) -> None:
        editor = self._editor
        imgui.table_next_column()
        imgui.align_text_to_frame_padding()
        widgets.text(
            field.name, theme.DIM if written is None else theme.VIOLET if is_expression(field, written) else theme.TEXT
        )
        if imgui.is_item_hovered():
            widgets.tip(_explanation(field, written))
        imgui.table_next_column()
        if refers(field):
            imgui.align_text_to_frame_padding()
            for at, target in enumerate(value.ravel().tolist()):
                self._link(target, f"{field.label}.{at}" if field.shape else field.label)
        elif is_derived(kind):
            field_widgets.show(field, value)
        elif (new := self._widgets.edit(field, value, written)) is None:
            return
        elif isinstance(item_of(field), fields.Asset):  # never shown before it has been checked
            editor.soon(partial(editor.set, id, kind, field.name, new))
        else:
            with editor.telling():
                editor.preview(id, kind, field.name, new)

    def _offer_components(self, id: int) -> None:
        editor = self._editor
        imgui.spacing()
        if imgui.button("Add component", ImVec2(-1, 0)):
            self._query = ""
            imgui.open_popup("Components")
        imgui.set_next_window_size_constraints(ImVec2(220, 0), ImVec2(400, 320))
        if not imgui.begin_popup("Components"):
            return
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        self._query = widgets.search("Search", self._query)
        entity, query = Entity(editor.world, id), self._query.strip().lower()
        registry = editor.world.registry
        known = map(registry.get, registry.names(Component))  # with those of dormant plug-ins
        kinds = [kind for kind in known if kind and issubclass(kind, Component) and not is_derived(kind)]
        kinds = [kind for kind in kinds if kind not in entity and query in registry.name_of(kind).lower()]
        kinds.sort(key=lambda kind: (not kind.__name__.lower().startswith(query), self._place(kind)))
        for kind in kinds:
            entered = kind is kinds[0] and query and imgui.is_key_pressed(imgui.Key.enter)
            if imgui.menu_item_simple(registry.name_of(kind)) or entered:
                editor.soon(partial(editor.add_component, id, kind))
                imgui.close_current_popup()
            widgets.tip(inspect.cleandoc(kind.__doc__ or ""))
        imgui.end_popup()

    def _is_engines(self, kind: type[Record]) -> bool:
        return self._editor.world.registry.scope_of(kind) == ENGINE_SCOPE

    def _place(self, kind: type[Record]) -> tuple[bool, bool, bool, str]:
        """The transform, then the game's and its plug-ins', the engine's, and what is derived."""
        return kind is not Transform, is_derived(kind), self._is_engines(kind), kind.__name__


def _explanation(field: Field, written: Any) -> str:
    bounds = [(word, getattr(field, name, None)) for word, name in (("At least", "min"), ("At most", "max"))]
    lines = [field.name, field.doc, " ".join(f"{word} {bound:g}." for word, bound in bounds if bound is not None)]
    lines += ["Pitch, yaw and roll, in degrees."] * isinstance(field, fields.Quat)
    lines += [f"In the scene's file: {json.dumps(written, ensure_ascii=False)}"] * (written is not None)
    return "\n".join(filter(None, lines))
