"""Declares the editor's panels. What draws them imports ImGui, so it is imported only when one is first seen."""

from typing import Protocol

from cinder.plugins.editor.subsystem import SceneEditor
from cinder.plugins.overlay.panel import OverlayPanel, Tools


class _Drawer(Protocol):
    def draw(self) -> None: ...


class _EditorPanel(OverlayPanel):
    subsystem = SceneEditor.id
    drawer: _Drawer

    def draw(self) -> None:
        self.drawer.draw()


class ToolbarPanel(_EditorPanel):
    name, place = "toolbar", "bar"

    def __init__(self, tools: Tools) -> None:
        from cinder.plugins.editor.toolbar import Toolbar

        super().__init__(tools)
        self.drawer = Toolbar(tools)


class EntitiesPanel(_EditorPanel):
    name, title, place = "entities", "Entities", "left"

    def __init__(self, tools: Tools) -> None:
        from cinder.plugins.editor.entity_tree import EntityTree

        super().__init__(tools)
        self.drawer = EntityTree(tools)


class InspectorPanel(_EditorPanel):
    name, title, place = "inspector", "Inspector", "right"

    def __init__(self, tools: Tools) -> None:
        from cinder.plugins.editor.inspector import Inspector

        super().__init__(tools)
        self.drawer = Inspector(tools)


class ViewportPanel(_EditorPanel):
    name, place = "viewport", "view"

    def __init__(self, tools: Tools) -> None:
        from cinder.plugins.editor.viewport import Viewport

        super().__init__(tools)
        self.drawer = self._viewport = Viewport(tools)

    def rest(self) -> None:
        self._viewport.rest()
