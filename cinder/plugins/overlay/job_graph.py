"""The schedule's systems: their graph, stage by stage, and what each costs."""

from collections import deque

from imgui_bundle import imgui

from cinder.extend import JobGraph, Simulation, SystemPlan
from cinder.plugins.overlay import nodes, theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel, Tools

_LIST, _DETAILS, _HEADINGS = 265, 260, 100
_MOST_CALLS = 100_000  # nothing reads them while the window is minimised


class JobGraphPanel(OverlayPanel):
    name, title = "jobs", "Jobs"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self._selected: str | None = None
        self._revealed: str | None = None
        self._engines = True
        self._laid_out: object = None
        self._nodes: list[nodes.Node] = []
        self._headings: list[tuple[str, float]] = []
        self._systems: dict[str, tuple[SystemPlan, str]] = {}
        self._timing = widgets.Every()
        self._times: dict[str, float] = {}
        self._frames = 0

    def draw(self) -> None:
        self._measure()
        self._engines = imgui.checkbox("The engine's systems", self._engines)[1]
        if self._laid_out != (wanted := (schedule := self.tools.get(Simulation).schedule, self._engines)):
            self._laid_out = wanted
            self._lay_out(schedule)
        times = {name: self._times[name] for name in self._systems if name in self._times}
        for caption, color in (("Python", theme.EMBER), ("kernel", theme.VIOLET), ("engine", theme.BLUE)):
            imgui.same_line(0, 14)
            widgets.text(f"● {caption}", color)
        imgui.same_line(0, 14)
        widgets.text(f"{len(self._systems)} systems  ·  {sum(times.values()):.2f} ms a frame", theme.DIM)
        self._list(times)
        imgui.same_line()
        chosen, reveal = self._systems.get(self._selected or ""), self._revealed != self._selected
        self._revealed = self._selected
        self._selected = nodes.draw_graph(
            self._nodes, times, self._selected, width=-_DETAILS if chosen else 0, reveal=reveal, headings=self._headings
        )
        if chosen:
            imgui.same_line()
            if imgui.begin_child("details"):
                self._details(*chosen)
            imgui.end_child()

    def _measure(self) -> None:
        """Systems are timed only while this panel is in view."""
        subsystems = self.tools.get(Simulation).subsystems
        self._frames += 1
        if (calls := subsystems.system_seconds) is None:
            subsystems.system_seconds, self._frames = deque(maxlen=_MOST_CALLS), 0
        elif self._frames > 1 and (self._timing.due() or not self._times):  # the first began untimed
            self._times = {}
            while calls:
                name, seconds = calls.popleft()
                self._times[name] = self._times.get(name, 0) + 1000 * seconds / self._frames
            self._frames = 0

    def _lay_out(self, schedule: JobGraph) -> None:
        """A stage is a row, whose waves go from left to right."""
        self._nodes, self._headings, self._systems, y = [], [], {}, 0.0
        for stage in schedule.stages:
            waves = [[each for each in wave if self._engines or each.scope != "cinder"] for wave in stage.waves]
            waves, x = [wave for wave in waves if wave], float(_HEADINGS)
            implied = nodes.implied_needs({each.name: each.needs for wave in waves for each in wave})
            for wave in waves:
                width = max(nodes.width_of(each.name) for each in wave)
                for row, each in enumerate(wave):
                    color = theme.BLUE if (each.scope == "cinder") else theme.VIOLET if each.is_kernel else theme.EMBER
                    place = (x, y + row * nodes.ROW, width)
                    self._nodes.append(nodes.Node(each.name, *place, each.needs, color, implied[each.name]))
                    self._systems[each.name] = each, f"{stage.name} ({'every ' * (stage.runs != 'once')}{stage.runs})"
                x += width + nodes.GAP
            if waves:
                self._headings.append((stage.name, y))
                y += max(map(len, waves)) * nodes.ROW + 4

    def _list(self, times: dict[str, float]) -> None:
        longest, names = max(times.values(), default=0) or 1, sorted(self._systems, key=lambda n: -times.get(n, -1))
        with widgets.table("systems", {"System": -1, "ms": 56}, _LIST) as visible:
            for name in (names[number] for number in widgets.in_view(len(names) * visible)):
                imgui.table_next_row()
                imgui.table_next_column()
                if widgets.row(name, name == self._selected, color=theme.TEXT if name in times else theme.DIM):
                    self._selected = None if name == self._selected else name
                imgui.table_next_column()
                widgets.bar(times.get(name, 0) / longest, widgets.milliseconds(times.get(name)))

    def _details(self, system: SystemPlan, stage: str) -> None:
        with widgets.font(self.tools.bold):
            widgets.text(system.name)
        widgets.fact("Stage", stage)
        widgets.fact("Query", str(system.query or ""))
        widgets.fact("After", ", ".join(system.needs))
        widgets.fact("When", "" if system.when.text == "true" else system.when.text)
        widgets.fact("States", ", ".join(system.states))
        widgets.fact("Subsystem", system.subsystem or "")
        widgets.note((system.function.__doc__ or "").strip().partition("\n")[0] * (not system.is_kernel))

    def rest(self) -> None:
        self.tools.get(Simulation).subsystems.system_seconds, self._times = None, {}
