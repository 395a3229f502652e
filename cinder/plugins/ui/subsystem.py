"""`ctx.ui`. In a project that names no UI it does nothing."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cinder import CinderError, SubsystemContext
from cinder.extend import Content, Screen, Service, SimulationContext, suggest
from cinder.plugins.ui.devices import Devices, SavedDevices
from cinder.plugins.ui.layout import Node
from cinder.plugins.ui.library import chosen_ui
from cinder.plugins.ui.painter import Marks, Painter
from cinder.plugins.ui.quads import Overlay
from cinder.plugins.ui.session import SavedSession, Session
from cinder.plugins.ui.values import GameValues, UiValues


class UiError(CinderError):
    """The UI has no such element, or the element is not shown."""


class _Snapshot(NamedTuple):
    values: dict[str, Any]
    session: SavedSession = SavedSession()
    devices: SavedDevices = SavedDevices()


class Ui(Service):
    """`ctx.ui` or `app.ui`. What it answers is up to date with the game's values, with or without rendering."""

    id = "ui"
    dependencies = ("input",)
    usable_when_off = True

    def attach_to(self, context: SubsystemContext) -> None:
        self._host, self._content, screen = context.get(SimulationContext), context.get(Content), context.get(Screen)
        self._assets = self._content.assets
        self._frame_size: Callable[[], tuple[int, int]] = lambda: screen.size
        self.values = UiValues()
        """Those under the manifest's `values`, which expressions read as `ui.NAME`."""
        self._session: Session | None = None
        self._painter: Painter | None = None
        self._painted: tuple[Any, Overlay | None] = (None, None)
        if plan := chosen_ui(self._content):
            self.values._declare(plan.values)

    def init(self, context: SubsystemContext) -> None:
        self._log, self._arrivals, self._session = context.log, self._assets.arrivals, None
        self._renew()

    def project_reloaded(self) -> None:
        if self.id in self._host.subsystems.running:
            self._renew()

    def take_snapshot(self) -> _Snapshot:
        if self._session is None:
            return _Snapshot(dict(self.values))
        return _Snapshot(dict(self.values), self._session.take_snapshot(), self._devices.take_snapshot())

    def restore_snapshot(self, snapshot: _Snapshot | None) -> None:
        snapshot = snapshot or _Snapshot({})
        self.values._restore(snapshot.values)
        if self._session is not None:
            self._session.restore_snapshot(snapshot.session)
            self._devices.restore_snapshot(snapshot.devices)

    def _renew(self) -> None:
        """Binds the chosen UI to the game's classes as they are now. The open menu and the focus stay."""
        host, plan = self._host, chosen_ui(self._content)
        if plan is None:
            if self._session is not None:
                self._session, host.input.interceptor = None, None
                host.input.free_pointer(False)
            return
        self.values._declare(plan.values)
        if self._session is None:
            self._session = Session(plan, host, GameValues(host, self.values), self._log, self._frame_size())
            self._devices = Devices(self._session, lambda: host.input.relative_mouse)
            host.input.interceptor = self._devices.intercept
        else:
            self._session.use(plan, GameValues(host, self.values))

    def on_frame(self, dt: float) -> None:
        if (session := self._session) is None:
            return
        if self._arrivals != self._assets.arrivals:
            self._arrivals = self._assets.arrivals
            if chosen_ui(self._content) is not session.plan:
                self._renew()
        if min(size := self._frame_size()) > 0:
            session.size = size
        session.refresh()
        self._devices.pass_time(dt)

    @property
    def menu(self) -> str | None:
        """The menu that has the keys."""
        return self._fresh().menu if self._session else None

    @property
    def focus(self) -> str | None:
        """The control that has the focus. It can be set to another of the open menu."""
        key = self._fresh().focus if self._session else None
        return key[0] if key else None

    @focus.setter
    def focus(self, name: str) -> None:
        session = self._fresh(name)
        usable = [node for key, node in session.usable().items() if key[0] == name]
        if not usable:
            raise UiError(f"`{name}` cannot take the focus: it is no control, or is hidden, disabled or behind a menu")
        session.move_to(usable[0], quietly=True)

    def visible(self, name: str) -> bool:
        """Whether the element's `when` holds, and those of its parents."""
        return (name, None) in self._fresh(name).tree().nodes

    def text(self, name: str) -> str:
        """A visible element's text. For a slider, a choice or a binding, it is the value that is shown."""
        look = self._node(name, None).look
        return str(look.get("caption", look.get("text", "")))

    def center(self, name: str, index: int | None = None) -> tuple[float, float]:
        """The middle of a visible element, or of one of a list's `items`, in the pixels of `mouse.position`."""
        (x, y), scale = self._node(name, index).box.center, self._fresh().tree(self._frame_size()).scale
        return x * scale, y * scale

    def variables(self) -> dict[str, Any]:
        """What a playtest's expressions can read of the UI."""
        own = {f"ui.{name}": value for name, value in self.values.items()}
        return {"menu": self.menu or "", "focus": self.focus or ""} | own

    def click_point(self, name: str) -> tuple[float, float]:
        """As `center`, but it raises `UiError` if a click there would not reach the element."""
        node = self._node(name, None)
        if node.key not in self._fresh().usable() or not node.clip.holds(*node.box.center):
            raise UiError(f"`{name}` cannot be clicked: it is no control, or is disabled, out of view or behind a menu")
        return self.center(name)

    def _node(self, name: str, index: int | None) -> Node:
        node = self._fresh(name).tree(self._frame_size()).nodes.get((name, index))
        if node is None:
            raise UiError(f"`{name}` is not shown" if index is None else f"`{name}` shows no item {index!r}")
        return node

    def _fresh(self, name: str | None = None) -> Session:
        if self._session is None:
            raise UiError('there is no UI; the project names one as in `ui = "ui.toml"`')
        if name is not None and name not in self._session.plan.elements:
            raise UiError(f"the UI has no element `{name}`; {suggest(str(name), self._session.plan.elements)}")
        self._session.refresh()
        return self._session

    def _compose(self, size: tuple[int, int]) -> Overlay | None:
        """None where there is no UI at all. The same object is returned for as long as nothing changes."""
        if (session := self._session) is None:
            return None
        session.refresh()
        listening = session.listening[0].key if session.listening and session.listening[1].waiting else None
        scene = (session.tree(size), Marks(session.focus, self._devices.held, listening, session.clashing))
        if scene != self._painted[0]:
            self._painter = self._painter or Painter(self._log.once)
            self._painted = (scene, self._painter.paint(*scene))
        return self._painted[1]
