"""An App's panels: which there are, which are open, and drawing one so that its failure harms nothing else."""

import traceback
from collections.abc import Callable, Sequence

from imgui_bundle import imgui

from cinder import Panel, SettingError
from cinder.extend import DeclaredPanel, Level, ToolBox, suggest
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import Tools
from cinder.plugins.overlay.panels import all_panels

DOCKED = ("left", "right", "bottom")


class PanelSet:
    def __init__(self, tools: Tools, names: Sequence[str] | None) -> None:
        """`names` are the panels to open, or None for all."""
        self.declared: dict[str, DeclaredPanel] = {}
        """Empty until the overlay is first shown."""
        self.open_names = None if names is None else list(names)
        self.made: dict[str, Panel] = {}
        self.failures: dict[str, str] = {}
        """The traceback of each that has raised."""
        self._tools = tools
        self._seen: set[str] = set()
        self._seen_before: set[str] = set()

    @property
    def windows(self) -> list[str]:
        """The names of those that have a window."""
        return [name for name, each in self.declared.items() if each.kind.place in DOCKED]

    def is_open(self, name: str) -> bool:
        return self.open_names is None or name in self.open_names

    def set_open(self, name: str, is_open: bool) -> None:
        if is_open != self.is_open(name):
            others = [each for each in (self.windows if self.open_names is None else self.open_names) if each != name]
            self.open_names = [*others, name] if is_open else others

    def label(self, name: str) -> str:
        """Two panels may have the same title."""
        kind = self.declared[name].kind
        return widgets.label(kind.title or kind.name, f"panel {name}")

    def resolve(self, name: str) -> str:
        """The name under which a panel with a window is kept. It may be given with its scope."""
        windows = self.windows
        scoped = {f"{self.declared[each].scope}:{self.declared[each].kind.name}": each for each in windows}
        if name not in windows and name not in scoped:
            raise SettingError(f"the overlay has no panel `{name}`; {suggest(name, windows)}")
        return scoped.get(name, name)

    def refresh(self) -> list[str]:
        """Follows the plug-ins. Returns the windows that have come, or moved to another side, since the last time."""
        before, now = self.declared, all_panels(self._tools.get(ToolBox).panels())
        if now == before:
            return []
        for name in [name for name in before if now.get(name) != before[name]]:
            if name in self._seen:
                self._seen.remove(name)
                self._rest(name)
            self.made.pop(name, None)
            self.failures.pop(name, None)
        self.declared = now
        places = {name: each.kind.place for name, each in before.items()}
        return [name for name in self.windows if places and places.get(name) != now[name].kind.place]

    def retry(self) -> None:
        """Gives those that failed another chance."""
        self.failures.clear()

    def begin_frame(self) -> None:
        self._seen_before, self._seen = self._seen, set()

    def end_frame(self) -> None:
        for name in self._seen_before - self._seen:
            self._rest(name)

    def draw(self, name: str) -> None:
        """A panel that raises shows why, and the game goes on."""
        self._seen.add(name)
        if name in self.failures:
            if self.declared[name].kind.place in DOCKED:
                if imgui.button("Try again"):
                    del self.failures[name]
                widgets.note(self.failures.get(name, ""), theme.RED)
            return
        self._guarded(name, lambda: self._draw(name))

    def _draw(self, name: str) -> None:
        state, io = imgui.internal.ErrorRecoveryState(), imgui.get_io()
        imgui.internal.error_recovery_store_state(state)
        layout = imgui.internal.get_current_window_read().dc
        is_in_menu_bar = layout.menu_bar_appending
        try:
            if name not in self.made:
                self.made[name] = self.declared[name].kind(self._tools)
            self.made[name].draw()
        finally:  # closes whatever the panel has left open, which would stop ImGui at the end of the frame
            io.config_error_recovery_enable_assert = io.config_error_recovery_enable_debug_log = False
            layout.menu_bar_appending &= not is_in_menu_bar  # the overlay's own menu bar stays open
            imgui.internal.error_recovery_try_to_recover_state(state)
            layout.menu_bar_appending = is_in_menu_bar

    def _rest(self, name: str) -> None:
        if name in self.made:
            self._guarded(name, self.made[name].rest)

    def _guarded(self, name: str, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception:
            self.failures[name] = traceback.format_exc()
            self._tools.context.log.once(f"the panel `{name}` failed:\n{self.failures[name]}", Level.ERROR)
