"""What a panel of the debug overlay is, and what it is given. Declaring one imports neither the overlay nor ImGui."""

import inspect
import re
from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self, TypeVar, cast, get_args

from cinder.core.errors import suggest
from cinder.core.subsystems import SubsystemContext
from cinder.ecs.world import World

T = TypeVar("T")

Place = Literal["left", "right", "bottom", "bar", "view"]


class PanelTools:
    """What a `Panel` has as `self.tools`. All of an App's panels share it, and it outlives them."""

    def __init__(self, context: SubsystemContext) -> None:
        self.context = context
        """The overlay's, with the log and the faults."""
        self.view: tuple[float, float, float, float] = (0, 0, 0, 0)
        """Left, top, right and bottom of what docked panels leave free. The scene fills the whole frame behind them."""
        self.wanted: list[str] = []
        self.deferred: list[Callable[[], object]] = []
        self._shared: dict[Any, Any] = {}

    def get(self, kind: type[T]) -> T:
        """Returns a running subsystem, a plug-in's plan or a service of the engine, by its class."""
        return self.context.get(kind)

    def find(self, kind: type[T]) -> T | None:
        """Like `get`, but None for a subsystem that is not running."""
        return self.context.find(kind)

    def shared(self, make: Callable[[Self], T]) -> T:
        """The one `make(tools)` of this App, for state that several panels use."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])

    def show(self, name: str) -> None:
        """Opens a panel and brings it to the front."""
        self.wanted.append(name)

    def later(self, action: Callable[[], object]) -> None:
        """Runs it as the next frame polls events. Panels draw after the scene has been drawn."""
        self.deferred.append(action)


class Panel:
    """A part of the debug overlay. It is made when it is first seen, and anew when its plug-in's code is reloaded."""

    name: ClassVar[str] = ""
    """Its name for `--debug-ui NAME`."""
    title: ClassVar[str] = ""
    """The text on its tab. The default is its name."""
    place: ClassVar[Place] = "bottom"
    """A side to dock its window at; or, with no window and never closed, the menu bar or the scene."""
    subsystem: ClassVar[str] = ""
    """A subsystem's id. If that subsystem is not running, the panel is left out."""

    def __init__(self, tools: PanelTools) -> None:
        self.tools = tools
        """Finds subsystems for the panel."""

    @property
    def world(self) -> World:
        """The game's world."""
        return self.tools.get(World)

    def draw(self) -> None:
        """Called once a frame while it can be seen, inside its window. It draws with `imgui_bundle.imgui`."""

    def rest(self) -> None:
        """Called when it can no longer be seen, and at the end. It gives up what costs time or GPU memory."""


def fault_in_panel(kind: type[Panel]) -> str:
    """What is wrong with its declaration, or ""."""
    if not (isinstance(kind.name, str) and re.fullmatch(r"[\w.-]+", kind.name)):
        return f"needs a `name` of letters, digits, `_`, `-` and `.`, not {kind.name!r}"
    for key in ("title", "subsystem"):
        if not isinstance(getattr(kind, key), str):
            return f"has {getattr(kind, key)!r} as its `{key}`, which is not a string"
    if kind.place not in get_args(Place):
        return f"has an unknown `place`, {kind.place!r}; {suggest(str(kind.place), get_args(Place))}"
    if kind.draw is Panel.draw or not callable(kind.draw):
        return "has no `draw` method"
    for method, arguments in {"__init__": ("self", "tools"), "draw": ("self",), "rest": ("self",)}.items():
        try:
            inspect.signature(getattr(kind, method)).bind(*arguments)
        except TypeError:
            return f"must take `{method}({', '.join(arguments)})`"
    return ""
