"""The list of panels, in the order of their tabs."""

from cinder.tools.log_console import LogConsole
from cinder.tools.panel import Panel

PANELS: tuple[type[Panel], ...] = (
    LogConsole,
)  # fmt: skip
