"""The list of panels, in the order of their tabs."""

from cinder.plugins.editor.entity_tree import EntityTree
from cinder.plugins.editor.inspector import Inspector
from cinder.plugins.editor.toolbar import Toolbar
from cinder.plugins.editor.viewport import Viewport
from cinder.plugins.overlay.asset_browser import AssetBrowser
from cinder.plugins.overlay.frame_times import FrameTimes
from cinder.plugins.overlay.input_panel import InputPanel
from cinder.plugins.overlay.job_graph import JobGraphPanel
from cinder.plugins.overlay.log_console import LogConsole
from cinder.plugins.overlay.panel import Panel
from cinder.plugins.overlay.render_graph import RenderGraph
from cinder.plugins.overlay.settings_panel import SettingsPanel
from cinder.plugins.overlay.subsystems_panel import SubsystemsPanel
from cinder.plugins.overlay.textures_panel import TexturesPanel

PANELS: tuple[type[Panel], ...] = (
    *(Toolbar, EntityTree, Inspector, Viewport),
    *(SettingsPanel, TexturesPanel),
    *(LogConsole, FrameTimes, RenderGraph, JobGraphPanel, AssetBrowser, SubsystemsPanel, InputPanel),
)
