"""The subsystems in start order: what each needs, what it cost to start, and a way to restart it."""

import psutil
from imgui_bundle import imgui

from cinder.extend import Simulation
from cinder.plugins.overlay import theme, widgets
from cinder.plugins.overlay.panel import OverlayPanel

_COLUMNS = {
    "Subsystem": 110,
    "State": 60,
    "Needs": -1,
    "Needed by": -1,
    "Start, ms": 100,
    "Memory at start": 110,
    "": 56,
}


class SubsystemsPanel(OverlayPanel):
    name, title = "subsystems", "Subsystems"

    def draw(self) -> None:
        registry = self.tools.get(Simulation).subsystems
        costs, known = registry.start_costs, registry.registered
        seconds, resident = sum(seconds for seconds, _ in costs.values()), psutil.Process().memory_info().rss
        widgets.text(f"Started in {seconds:.2f} s  ·  the process now holds {widgets.size(resident)}", theme.DIM)
        slowest = max(seconds for seconds, _ in costs.values()) or 1
        largest = max(1, *(grown for _, grown in costs.values()))
        with widgets.table("subsystems", _COLUMNS) as visible:
            for name in dict.fromkeys([*costs, *known]) if visible else ():
                running = name in registry.running
                state = (
                    ("running", theme.GREEN)
                    if running
                    else ("stopped", theme.RED)
                    if name in costs
                    else ("off", theme.DIM)
                )
                users = [other for other in known if name in known[other].dependencies]
                imgui.table_next_row()
                cells = [(name, theme.TEXT if running else theme.DIM), state]
                for cell in (*cells, (", ".join(known[name].dependencies), theme.TEXT), (", ".join(users), theme.DIM)):
                    imgui.table_next_column()
                    widgets.text(*cell)
                if name in costs:
                    seconds, grown = costs[name]
                    imgui.table_next_column()
                    widgets.bar(seconds / slowest, widgets.milliseconds(1000 * seconds))
                    imgui.table_next_column()
                    widgets.bar(grown / largest, widgets.size(max(grown, 0)), theme.BLUE)
                    imgui.table_next_column()
                    self._restart_button(name)

    def _restart_button(self, name: str) -> None:
        engine = self.tools.get(Simulation)
        refusal = engine.subsystems.refusal(name)
        imgui.begin_disabled(refusal is not None)
        if imgui.small_button(f"Restart##restart {widgets.label(name)}"):
            self.tools.later(lambda: engine.restart(name))
        imgui.end_disabled()
        widgets.tip(refusal or f"Restarts {', '.join(engine.subsystems.with_dependants(name))}")
