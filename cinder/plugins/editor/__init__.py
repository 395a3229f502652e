"""The scene editor. An edit changes the manifest's data, which is compiled and patched into the world."""

from cinder import Plugin
from cinder.plugins.editor.panels import EntitiesPanel, InspectorPanel, ToolbarPanel, ViewportPanel
from cinder.plugins.editor.subsystem import SceneEditor

plugin = Plugin(
    requires=["overlay"],
    subsystems=[SceneEditor],
    panels=[ToolbarPanel, EntitiesPanel, InspectorPanel, ViewportPanel],
)
