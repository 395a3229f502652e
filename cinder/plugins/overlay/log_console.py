"""The log, by level and through a filter."""

from collections import Counter

from imgui_bundle import ImVec2, imgui

from cinder.extend import Level, LogRecord
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools

_COLORS = {Level.DEBUG: theme.DIM, Level.INFO: theme.TEXT, Level.WARNING: theme.YELLOW, Level.ERROR: theme.RED}


class LogConsole(OverlayPanel):
    name, title = "log", "Log"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._levels = set(Level)
        self._filter = ""
        self._cleared = 0
        self._listed: object = None
        self._counts: Counter[Level] = Counter()
        self._lines: list[tuple[LogRecord, bool, str]] = []  # with whether it is the record's first

    def draw(self) -> None:
        self._refresh()
        for level in Level:
            name = level.name.title()
            imgui.push_style_color(imgui.Col_.text, _COLORS[level])
            if imgui.checkbox(f"{name} {self._counts[level]}###{name}", level in self._levels)[0]:
                self._levels ^= {level}
            imgui.pop_style_color()
            imgui.same_line()
        if imgui.button("Copy"):
            imgui.set_clipboard_text("\n".join(line for _, _, line in self._lines))
        imgui.same_line()
        if imgui.button("Clear"):
            self._cleared = self.tools.context.log.written
        imgui.same_line()
        self._filter = widgets.search("Filter", self._filter)
        if imgui.begin_child("lines", window_flags=imgui.WindowFlags_.horizontal_scrollbar):
            self._draw_lines()
        imgui.end_child()

    def _draw_lines(self) -> None:
        imgui.push_style_var(imgui.StyleVar_.item_spacing, ImVec2(8, 2))
        with widgets.font(self.tools.mono):
            for number in widgets.in_view(len(self._lines)):
                record, first, line = self._lines[number]
                widgets.text(f"{record.seconds:8.2f}" if first else " " * 8, theme.DIM)
                imgui.same_line()
                widgets.text(line, _COLORS[record.level])
        imgui.pop_style_var()
        if imgui.get_scroll_y() >= imgui.get_scroll_max_y():  # it follows the log until the user scrolls back
            imgui.set_scroll_here_y(1.0)

    def _refresh(self) -> None:
        log = self.tools.context.log
        if self._listed == (state := (log.written, self._cleared, frozenset(self._levels), self._filter)):
            return
        self._listed, sought, records = state, self._filter.casefold(), list(log.records)
        records = records[max(len(records) - (log.written - self._cleared), 0) :]
        self._counts = Counter(record.level for record in records)
        self._lines = [
            (record, not number, line)
            for record in records
            if record.level in self._levels and sought in record.message.casefold()
            for number, line in enumerate(widgets.plain(record.message).split("\n"))
        ]
