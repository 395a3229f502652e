"""The overlay's own panels, and which panels an App has."""

from collections.abc import Sequence

from cinder import Panel
from cinder.extend import ENGINE_SCOPE, DeclaredPanel
from cinder.plugins.overlay.asset_browser import AssetBrowser
from cinder.plugins.overlay.frame_times import FrameTimes
from cinder.plugins.overlay.input_panel import InputPanel
from cinder.plugins.overlay.job_graph import JobGraphPanel
from cinder.plugins.overlay.log_console import LogConsole
from cinder.plugins.overlay.render_graph import RenderGraph
from cinder.plugins.overlay.settings_panel import SettingsPanel
from cinder.plugins.overlay.subsystems_panel import SubsystemsPanel
from cinder.plugins.overlay.textures_panel import TexturesPanel

PANELS: tuple[type[Panel], ...] = (
    SettingsPanel,
    TexturesPanel,
    LogConsole,
    FrameTimes,
    RenderGraph,
    JobGraphPanel,
    AssetBrowser,
    SubsystemsPanel,
    InputPanel,
)
_OWN = [DeclaredPanel(kind, ENGINE_SCOPE, None) for kind in PANELS]


def all_panels(declared: Sequence[DeclaredPanel]) -> dict[str, DeclaredPanel]:
    """By name, in the order of their tabs. A built-in one whose name a project's plug-in takes is `cinder:NAME`."""
    listed = {each.kind.name: each for each in declared if each.scope != ENGINE_SCOPE}
    others = [each for each in declared if each.scope == ENGINE_SCOPE]
    below = [each for each in others if each.kind.place == "bottom"]  # after the log, which is the first tab there
    builtin = [*(each for each in others if each not in below), *_OWN, *below]
    return {f"{ENGINE_SCOPE}:" * (each.kind.name in listed) + each.kind.name: each for each in builtin} | listed
