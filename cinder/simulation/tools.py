"""Tools for a game's author, such as the debug overlay. A built-in one stays dormant until something calls for it."""

import sys
import threading
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cinder.core.errors import GameError, SubsystemError
from cinder.core.subsystems import Service, SubsystemRegistry
from cinder.platform.events import ControlChanged, DeviceEvent, DeviceLost, LayoutChanged
from cinder.project.panel import Panel
from cinder.project.plugin import Builtin, Plugin, ToolTriggers
from cinder.project.previews import Icon, Preview
from cinder.project.workspace import Workspace
from cinder.render.rendering import Rendering
from cinder.simulation.plugins_in_use import PluginsInUse

_POINTER, _LAYOUT = "mouse.position", "layout"
_MOVEMENTS = ("mouse.delta", "mouse.wheel")


class Tool(Service):
    """The subsystem of a plug-in that an argument of `App` opens."""

    def open(self, value: Any) -> None:
        """Gets the argument, if that is true, once the game has started. It is called even if it is not running."""


class DeclaredPanel(NamedTuple):
    kind: type[Panel]
    scope: str
    plugin: Plugin | None
    """Another object once its code has been reloaded."""


class ToolBox:
    """Wakes the built-in tools, and knows the plug-ins' panels, icons and previews."""

    def __init__(self, workspace: Workspace, subsystems: SubsystemRegistry, plugins: PluginsInUse) -> None:
        self._workspace, self._subsystems, self._plugins = workspace, subsystems, plugins
        self._dormant: dict[str, ToolTriggers] = {}
        self._inputs: dict[tuple[str, int], DeviceEvent] = {}
        self._thread = threading.get_ident()

    def begin(self, arguments: Mapping[str, Any], *, disabled: Collection[str], user_folder: Path | None) -> None:
        """Once the game has started. `arguments` are those of `App` that open a tool."""
        builtin = self._workspace.project.plugins.builtin
        off = {name for name, entry in builtin.items() if any(id in disabled for id in entry.subsystems)}
        for name, entry in builtin.items() if Rendering.id in self._subsystems.running else ():
            if entry.tool and off.isdisjoint([name, *entry.required_names]):
                self._dormant[name] = entry.tool
        self._subsystems.faults.on_report = self._show_faults
        self._show_faults()
        if user_folder:
            self._wake(lambda tool: any(any(user_folder.glob(pattern)) for pattern in tool.user_files))
        self._dormant = {name: tool for name, tool in self._dormant.items() if tool.controls or tool.shows_faults}
        for argument, value in arguments.items():
            for id in _tool_for(argument, builtin).subsystems if value else ():
                if isinstance(tool := self._plugins.subsystem(id), Tool):
                    tool.open(value)

    def notice(self, events: list[DeviceEvent]) -> None:
        """Is given each frame's device events, before any subsystem filters them."""
        if not self._dormant:
            return
        self._thread = threading.get_ident()
        self._show_faults()
        if events:
            pressed = {event.control for event in events if isinstance(event, ControlChanged) and event.value}
            self._wake(lambda tool: not pressed.isdisjoint(tool.controls))
            for event in events:
                self._remember(event)

    def earlier_events(self) -> list[DeviceEvent]:
        """For a tool that has just woken: the keyboard's layout, the pointer's place and the presses that last."""
        return list(self._inputs.values())

    def panels(self) -> list[DeclaredPanel]:
        """In the plug-ins' order, but for those whose subsystem is not running. It wakes each plug-in that has any."""
        plugins = self._workspace.project.plugins
        for loaded in plugins.load_where(lambda entry: bool(entry.panels)):
            self._plugins.use(loaded)
        declared = [DeclaredPanel(kind, each.scope, each.plugin) for each in plugins for kind in each.plugin.panels]
        return [each for each in declared if not each.kind.subsystem or self._runs(each.kind.subsystem)]

    def icons(self) -> dict[type, Icon]:
        return {kind: icon for each in self._workspace.project.plugins for kind, icon in each.plugin.icons.items()}

    def preview(self, value: object) -> Preview:
        """Of an asset's value, by the last plug-in that has one for its class."""
        plugins = self._workspace.project.plugins
        plugins.load_where(lambda entry: entry.module in sys.modules)  # the class of a dormant one may have made it
        makers = [make for each in plugins for kind, make in each.plugin.previews.items() if isinstance(value, kind)]
        preview = makers[-1](value) if makers else Preview()
        if not isinstance(preview, Preview):
            raise GameError(f"the preview of a `{type(value).__name__}` must be a cinder.Preview, not {preview!r}")
        return preview

    def _runs(self, id: str) -> bool:
        return self._plugins.subsystem(id) is not None and id in self._subsystems.running

    def _show_faults(self) -> None:
        if self._subsystems.faults and threading.get_ident() == self._thread:  # or else it waits for the next frame
            self._wake(lambda tool: tool.shows_faults)

    def _wake(self, is_wanted: Callable[[ToolTriggers], bool]) -> None:
        for name in [name for name, tool in self._dormant.items() if is_wanted(tool)]:
            if Rendering.id in self._subsystems.running:  # a tool shows itself over the picture
                del self._dormant[name]
                self._plugins.use(self._workspace.project.plugins.load(name))

    def _remember(self, event: DeviceEvent) -> None:
        match event:
            case ControlChanged(control, value, device) if not control.startswith(_MOVEMENTS):
                self._inputs.pop((control, device), None)
                if control == _POINTER or value:
                    self._inputs[control, device] = event
            case DeviceLost(device):
                for held in [key for key in self._inputs if key[1] == device and key[0] not in (_POINTER, _LAYOUT)]:
                    del self._inputs[held]
            case LayoutChanged():
                self._inputs[_LAYOUT, 0] = event


def _tool_for(argument: str, builtin: Mapping[str, Builtin]) -> Builtin:
    """The one that an argument of `App` opens. Raises `SubsystemError` if it is off the list."""
    for entry in builtin.values():
        if entry.tool and entry.tool.argument == argument:
            return entry
    flag = argument.replace("_", "-")
    raise SubsystemError(f"--{flag} (`{argument}=` in Python) needs a built-in plug-in that this engine does not have")


def switched_off(arguments: Mapping[str, Any], builtin: Mapping[str, Builtin]) -> set[str]:
    """The subsystems of each tool whose argument is False. Raises `SubsystemError` if a missing one is asked for."""
    for argument in filter(arguments.get, arguments):
        _tool_for(argument, builtin)
    tools = [entry for entry in builtin.values() if entry.tool and arguments.get(entry.tool.argument) is False]
    return {id for entry in tools for id in entry.subsystems}
