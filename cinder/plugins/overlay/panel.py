"""What a panel is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, cast

from cinder.core.subsystems import SubsystemContext
from cinder.input.subsystem import Input
from cinder.simulation.simulation import Simulation

if TYPE_CHECKING:
    from imgui_bundle import imgui

    from cinder.plugins.overlay.painter import Painter

T = TypeVar("T")


@dataclass
class Tools:
    """Shared by an App's panels. It outlives them: they are made anew when the renderer restarts."""

    engine: Simulation
    context: SubsystemContext = field(init=False)
    painter: "Painter" = field(init=False)
    mono: "imgui.ImFont" = field(init=False)
    bold: "imgui.ImFont" = field(init=False)
    view: tuple[float, float, float, float] = (0, 0, 0, 0)
    """Left, top, right and bottom of what docked panels leave free. The scene fills the whole frame behind them."""
    wanted: list[str] = field(default_factory=list)
    deferred: list[Callable[[], object]] = field(default_factory=list)
    _shared: dict[Any, Any] = field(default_factory=dict)

    def get(self, kind: type[T]) -> T:
        return self.context.get(kind)

    def find(self, kind: type[T]) -> T | None:
        return self.context.find(kind)

    @property
    def game_holds_pointer(self) -> bool:
        """Whether the game has asked for a relative mouse, which the overlay overrules while it is shown."""
        controls = self.find(Input)
        return controls is not None and controls.relative_mouse and not controls.pointer_is_free

    def shared(self, make: Callable[["Tools"], T]) -> T:
        """The one `make(tools)` of this App, for state that several panels use."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return cast(T, self._shared[make])

    def show(self, name: str) -> None:
        """Opens a panel and brings it to the front."""
        self.wanted.append(name)

    def later(self, action: Callable[[], object]) -> None:
        """Runs it as the next frame polls events. Panels draw inside the render system, after the scene."""
        self.deferred.append(action)


class Panel:
    name: ClassVar[str]
    """For `--debug-ui NAME`."""
    title: ClassVar[str]
    place: ClassVar[Literal["left", "right", "bottom", "bar", "view"]] = "bottom"
    """A side to dock its window at; or, with no window and never closed, the menu bar or the scene."""

    def __init__(self, tools: Tools) -> None:
        self.tools = tools

    def draw(self) -> None:
        """Called once a frame while it can be seen, inside its window."""

    def rest(self) -> None:
        """Called when it can no longer be seen, and at the end. It gives up what costs time or GPU memory."""
