"""The debug overlay."""

from collections.abc import Mapping
from typing import Any

from cinder import PackNeeds, Plugin
from cinder.plugins.overlay.subsystem import DebugUi


def _pack(config: Mapping[str, Mapping[str, Any]]) -> PackNeeds:
    files = ["imgui_bundle/assets/*", "imgui_bundle/libglfw*", "imgui_bundle/glfw*.dll"]  # a game may import it too
    if config.get(DebugUi.id, {}).get("enabled", True):
        return PackNeeds(modules=["imgui_bundle"], library_files=files)
    return PackNeeds(unused_modules=["imgui_bundle"], library_files=files)


plugin = Plugin(subsystems=[DebugUi], pack=_pack)
