"""The list of panels, in the order of their tabs."""

from cinder.tools.asset_browser import AssetBrowser
from cinder.tools.editor.entity_tree import EntityTree
from cinder.tools.editor.inspector import Inspector
from cinder.tools.editor.toolbar import Toolbar
from cinder.tools.editor.viewport import Viewport
from cinder.tools.frame_times import FrameTimes
from cinder.tools.input_panel import InputPanel
from cinder.tools.job_graph import JobGraphPanel
from cinder.tools.log_console import LogConsole
from cinder.tools.panel import Panel
from cinder.tools.render_graph import RenderGraph
from cinder.tools.settings_panel import SettingsPanel
from cinder.tools.subsystems_panel import SubsystemsPanel
from cinder.tools.textures_panel import TexturesPanel

PANELS: tuple[type[Panel], ...] = (
    *(Toolbar, EntityTree, Inspector, Viewport),
    *(SettingsPanel, TexturesPanel),
    *(LogConsole, FrameTimes, RenderGraph, JobGraphPanel, AssetBrowser, SubsystemsPanel, InputPanel),
)
