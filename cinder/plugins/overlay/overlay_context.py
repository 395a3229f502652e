"""An App's ImGui context, and one frame of it: the menu bar, the docked panels and the banner."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgui_bundle import ImVec2, imgui

from cinder.extend import Gpu, Texture, Window
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.banner import draw_banner
from cinder.plugins.overlay.bridge import Bridge, Rect
from cinder.plugins.overlay.gate import Gate
from cinder.plugins.overlay.painter import Painter
from cinder.plugins.overlay.panel import Tools
from cinder.plugins.overlay.panel_set import PanelSet

_DOCKS = 0xC1DE
_SIDES = {
    "bottom": (imgui.Dir.down, 0.41, 236),
    "left": (imgui.Dir.left, 0.21, 230),
    "right": (imgui.Dir.right, 0.35, 310),
}
"""Each takes a share of what those before it leave, up to so many points."""
_SPLITTER = 4  # how far into the scene a dock's edge can be dragged
_SETTLING_FRAMES = 3  # ImGui sizes docks and tables by what the frame before held


class OverlayContext:
    def __init__(self, tools: Tools, window: Window | None, names: Sequence[str] | None, layout: str) -> None:
        """`names` are the panels to open, or None for all. `layout` is what `close` returned, or nothing."""
        self.panels = PanelSet(tools, names)
        self._tools, self._window = tools, window
        self._arranged = bool(layout)
        self._first: list[str] = []  # to be brought to the front, one after another
        self._resting = True
        tools.painter = Painter(tools.get(Gpu).device)
        self._context = imgui.create_context()
        with self.current():
            io = imgui.get_io()
            io.set_ini_filename(None)
            io.config_flags |= imgui.ConfigFlags_.docking_enable
            io.backend_flags |= imgui.BackendFlags_.renderer_has_vtx_offset | imgui.BackendFlags_.renderer_has_textures
            io.config_windows_move_from_title_bar_only = True
            tools.bold, tools.mono = theme.apply()
            if layout:
                imgui.load_ini_settings_from_memory(layout)
            self.bridge = Bridge(window)

    def open_only(self, names: Sequence[str] | None) -> None:
        """None stands for all. Raises `SettingError` for an unknown name."""
        self.panels.refresh()
        self.panels.open_names = None if names is None else [*dict.fromkeys(map(self.panels.resolve, names))]

    @contextmanager
    def current(self) -> Iterator[None]:
        """ImGui has one current context for the process, which another App, or the game, may be using."""
        previous = imgui.get_current_context()
        imgui.set_current_context(self._context)
        try:
            yield
        finally:
            if previous is not None:
                imgui.set_current_context(previous)

    def draw(self, picture: Texture, dt: float, gate: Gate) -> Texture:
        scale = self._window.density if self._window else 1.0
        with self.current():
            io = imgui.get_io()
            io.display_size = ImVec2(picture.spec.width / scale, picture.spec.height / scale)
            io.display_framebuffer_scale, io.delta_time = ImVec2(scale, scale), max(dt, 1e-4)
            self.bridge.begin_frame(gate)
            unsettled, self._resting = self._resting or (gate.visible and not self._arranged), False
            for _ in range(_SETTLING_FRAMES if unsettled else 1):
                self._build(gate.visible)
            self.bridge.end_frame(self._covered(gate.visible), lend_pointer=gate.visible or self._halted)
            return self._tools.painter.paint(imgui.get_draw_data(), picture)

    @property
    def _halted(self) -> bool:
        return any(fault.halts for fault in self._tools.context.faults)

    def _build(self, visible: bool) -> None:
        tools, arrived = self._tools, self.panels.refresh() if visible else []
        self.panels.begin_frame()
        imgui.new_frame()
        try:
            size = imgui.get_io().display_size
            tools.view = (0, 0, size.x, size.y)
            if visible:
                self._menu_bar()
                self._docks()
                for name in arrived:
                    self._dock_beside_its_like(name)
                    tools.show(name)
                self._windows()
            else:
                imgui.dock_space(_DOCKS, flags=imgui.DockNodeFlags_.keep_alive_only)
            draw_banner(tools, clickable=visible or self._halted or not tools.game_holds_pointer)
        finally:
            imgui.render()
            self.panels.end_frame()

    def _menu_bar(self) -> None:
        if not imgui.begin_main_menu_bar():
            return
        with widgets.font(self._tools.bold):
            widgets.text("Cinder", theme.EMBER)
        if imgui.begin_menu("Panels"):
            for name in self.panels.windows:
                clicked, is_open = imgui.menu_item(self.panels.label(name), "", self.panels.is_open(name))
                if clicked and is_open:
                    self._tools.show(name)
                elif clicked:
                    self.panels.set_open(name, False)
            imgui.separator()
            if imgui.menu_item_simple("Reset the layout"):
                self.panels.open_names, self._arranged = None, False
            imgui.end_menu()
        for name, declared in self.panels.declared.items():
            if declared.kind.place == "bar":
                self.panels.draw(name)
        hint = "F1 hides"
        if imgui.get_content_region_avail().x > imgui.calc_text_size(hint).x:
            widgets.number(hint, theme.DIM)
        imgui.end_main_menu_bar()

    def _docks(self) -> None:
        docking = imgui.internal
        if not self._arranged:
            docking.dock_builder_remove_node(_DOCKS)
            rest = docking.dock_builder_add_node(_DOCKS, docking.DockNodeFlagsPrivate_.dock_space)
            docking.dock_builder_set_node_size(rest, imgui.get_main_viewport().size)
            for place, (direction, share, most) in _SIDES.items():
                room = docking.dock_builder_get_node(rest).size[place == "bottom"]
                split = docking.dock_builder_split_node(rest, direction, min(share, most / max(room, 1)))
                rest = split.id_at_opposite_dir
                for name, declared in self.panels.declared.items():
                    if declared.kind.place == place:
                        docking.dock_builder_dock_window(self.panels.label(name), split.id_at_dir)
            docking.dock_builder_finish(_DOCKS)
            self._arranged, self._first = True, (self.panels.open_names or self.panels.windows)[::-1]
        flags = imgui.DockNodeFlags_.passthru_central_node | imgui.DockNodeFlags_.no_docking_over_central_node
        imgui.dock_space_over_viewport(_DOCKS, None, flags)
        middle = docking.dock_builder_get_central_node(_DOCKS)
        self._tools.view = (middle.pos.x, middle.pos.y, middle.pos.x + middle.size.x, middle.pos.y + middle.size.y)

    def _dock_beside_its_like(self, name: str) -> None:
        """For a panel that a reload has brought."""
        declared = self.panels.declared
        for other in self.panels.windows:
            label = self.panels.label(other)
            known = imgui.internal.find_window_by_name(label) or imgui.internal.find_window_settings_by_id(
                imgui.internal.im_hash_str(label)
            )
            if other != name and declared[other].kind.place == declared[name].kind.place and known and known.dock_id:
                imgui.internal.dock_builder_dock_window(self.panels.label(name), known.dock_id)
                return

    def _windows(self) -> None:
        panels, wanted, self._tools.wanted = self.panels, self._tools.wanted, []
        wanted = [panels.resolve(name) for name in wanted]
        for name in wanted:
            panels.set_open(name, True)
        for name, declared in panels.declared.items():
            if declared.kind.place == "view":
                panels.draw(name)
            elif declared.kind.place in _SIDES and panels.is_open(name):
                seen, still_open = imgui.begin(panels.label(name), True, imgui.WindowFlags_.no_focus_on_appearing)
                if seen:
                    panels.draw(name)
                imgui.end()
                panels.set_open(name, bool(still_open))
        for name in [*self._first, *wanted]:
            if name in panels.declared and panels.is_open(name):
                self._raise(name)
        self._first = []

    def _raise(self, name: str) -> None:
        window = imgui.internal.find_window_by_name(self.panels.label(name))
        if window.dock_node and window.dock_node.tab_bar:
            window.dock_node.tab_bar.next_selected_tab_id = window.tab_id
        focused = imgui.get_current_context().nav_window
        if not window.dock_node or (focused and focused.root_window.dock_id == window.dock_id):  # or it stays in front
            imgui.internal.focus_window(window)

    def _covered(self, visible: bool) -> list[Rect]:
        rects = [
            (window.pos.x, window.pos.y, window.pos.x + window.size.x, window.pos.y + window.size.y)
            for window in imgui.get_current_context().windows
            if window.active and not window.hidden and not window.flags & imgui.WindowFlags_.no_mouse_inputs
            if not window.name.startswith("WindowOverViewport")
        ]
        if visible:
            (left, top, right, bottom), (width, height) = self._tools.view, imgui.get_io().display_size
            edges = [
                (left > 0, (0, 0, left + _SPLITTER, height)),
                (right < width, (right - _SPLITTER, 0, width, height)),
                (True, (0, 0, width, top)),
                (bottom < height, (0, bottom - _SPLITTER, width, height)),
            ]
            rects += [rect for docked, rect in edges if docked]
        return rects

    def rest(self) -> None:
        """For as long as nothing is shown."""
        if not self._resting:
            with self.current():
                self.panels.begin_frame()
                self.panels.end_frame()
                self.bridge.rest()
            self._tools.painter.rest()
            self._resting = True

    def close(self) -> str:
        """Returns the layout."""
        self.rest()
        with self.current():
            layout = imgui.save_ini_settings_to_memory() if self._arranged else ""
            platform = imgui.get_platform_io()
            platform.platform_get_clipboard_text_fn = platform.platform_set_clipboard_text_fn = None
        imgui.destroy_context(self._context)
        self._tools.painter.close()
        return layout
