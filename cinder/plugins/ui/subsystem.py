"""`ctx.ui`. In a project that names no UI it does nothing."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from cinder import CinderError, SubsystemContext
from cinder.extend import Content, GameValues, Screen, Service, SimulationContext, suggest
from cinder.plugins.ui.composer import Composer
from cinder.plugins.ui.devices import Devices, SavedDevices
from cinder.plugins.ui.library import chosen_ui
from cinder.plugins.ui.nodes import Box, Node
from cinder.plugins.ui.plan import Key, spelt
from cinder.plugins.ui.quads import Overlay
from cinder.plugins.ui.session import SavedSession, Session
from cinder.plugins.ui.values import UiValues

_NUMBERED = re.compile(r"(.*?)((?:\[\d{1,9}\])*)", re.DOTALL)


class UiError(CinderError):
    """The UI has no such element, or the element is not shown."""


class _Snapshot(NamedTuple):
    values: dict[str, Any]
    session: SavedSession = SavedSession()
    devices: SavedDevices = SavedDevices()


class Ui(Service):
    """The game's HUD and menus. It is `ctx.ui` and `app.ui`. Its answers are current, with or without rendering."""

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
        self._composer: Composer | None = None
        self._game = context.get(GameValues)
        self._game.shared = self.values
        if plan := chosen_ui(self._content):
            self.values._declare(plan.values)

    def init(self, context: SubsystemContext) -> None:
        self._arrivals, self._session = self._assets.arrivals, None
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
            self._session = Session(plan, self._game, self._frame_size())
            self._devices = Devices(self._session)
            host.input.interceptor = self._devices.intercept
        else:
            self._session.use(plan)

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
        if session.plan.has_transitions:  # so that each begins when it is due, whether or not frames are drawn
            session.tree()
        session.now += dt
        self._devices.pass_time(dt)

    @property
    def menu(self) -> str | None:
        """The name of the menu that takes the keyboard's input."""
        return self.menu_of(self._host.input.keyboard_player)

    @property
    def focus(self) -> str | None:
        """The name of the control that has the focus in that menu. It can be set to another of an open menu."""
        return self.focus_of(self._host.input.keyboard_player)

    @focus.setter
    def focus(self, name: str) -> None:
        session, key = self._fresh(), self._key(name)
        for seat in session.seats.values():
            if node := seat.usable(key) or seat.usable((key[0], (*key[1], 0))):
                seat.move_to(node, quietly=True)
                return
        raise UiError(f"`{name}` cannot take the focus: it is no control, or is hidden, disabled or behind a menu")

    def menu_of(self, player: int) -> str | None:
        """Returns the name of the menu that takes this player's input."""
        return self._fresh().seat_of(player).menu if self._session else None

    def focus_of(self, player: int) -> str | None:
        """Returns the name of the control that has this player's focus.

        A repeat has its number, as in `slot[2]`. A row of a list's `items` has the list's name.
        """
        if (key := self._fresh().seat_of(player).focus if self._session else None) is None:
            return None
        return spelt((key[0], key[1][:-1]) if "items" in self._fresh().plan.elements[key[0]].fixed else key)

    @property
    def tooltip(self) -> str | None:
        """The text of the tooltip that is shown."""
        keys = self._devices.tooltips() if self._session and self._fresh() else ()
        return str(self._node(spelt(keys[0]))["tooltip"]) if keys else None

    def visible(self, name: str) -> bool:
        """Whether the element's `when` holds, and those of its parents. One that is pinned must also be in view."""
        tree = self._fresh().tree(self._frame_size())
        if (node := tree.find(self._key(name))) is None or "pin" not in node.root.look:
            return node is not None
        seen = tree.box_of(node).within(node.root["area"])
        return seen.width > 0 and seen.height > 0

    def text(self, name: str) -> str:
        """A visible element's text. For a slider, a choice, a field or a binding, it is the value that is shown."""
        look = self._node(name).look
        return str(look.get("caption", look.get("text", "")))

    def rect(self, name: str, index: int | None = None) -> tuple[float, float, float, float]:
        """The left, top, width and height of a visible element, in the pixels of `mouse.position`."""
        node = self._node(name, index)
        assert self._session is not None
        tree = self._session.tree()
        x, y, width, height = (each * tree.scale for each in tree.box_of(node))
        return x, y, width, height

    def center(self, name: str, index: int | None = None) -> tuple[float, float]:
        """The middle of a visible element, or of one of its repeats or `items`, in the pixels of `mouse.position`."""
        return Box(*self.rect(name, index)).center

    def variables(self, player: int | None = None) -> dict[str, Any]:
        """What a playtest's expressions can read of the UI."""
        player = self._host.input.keyboard_player if player is None else player
        own = {f"ui.{name}": value for name, value in self.values.items()}
        return {"menu": self.menu_of(player) or "", "focus": self.focus_of(player) or ""} | own

    def click_point(self, name: str, player: int = 0) -> tuple[float, float]:
        """As `center`, but it raises `UiError` if a click there would not reach the element."""
        node = self._node(name)
        is_usable = (node.usable or bool(node.look.keys() & {"drag", "drop"})) and self.visible(name)
        if not (is_usable and self._fresh().seat_of(player).reaches(node.root) and node.clip.holds(*node.box.center)):
            raise UiError(f"`{name}` cannot be clicked: it is no control, or is disabled, out of view or behind a menu")
        return self.center(name)

    def _key(self, name: str) -> Key:
        elements, match = self._fresh().plan.elements, _NUMBERED.fullmatch(str(name))
        if name in elements:
            return name, ()
        if match is None or match[1] not in elements:
            raise UiError(f"the UI has no element `{name}`; {suggest(str(name), elements)}")
        return match[1], tuple(map(int, re.findall(r"\d+", match[2])))

    def _node(self, name: str, index: int | None = None) -> Node:
        element, numbers = self._key(name)
        tree = self._fresh().tree(self._frame_size())
        if (node := tree.find((element, numbers if index is None else (*numbers, index)))) is None:
            hint = f"; name a repeat, as in `{name}[0]`" * bool(tree.find((element, (*numbers, 0))))
            raise UiError(f"`{name}` is not shown{hint}" if index is None else f"`{name}` shows no item {index!r}")
        return node

    def _fresh(self) -> Session:
        if self._session is None:
            raise UiError('there is no UI; the project names one as in `ui = "ui.toml"`')
        self._session.refresh()
        return self._session

    def _compose(self, size: tuple[int, int]) -> Overlay | None:
        """None where there is no UI at all. The same object is returned for as long as nothing changes."""
        if (session := self._session) is None:
            return None
        session.refresh()
        self._composer, marks = self._composer or Composer(), self._devices.marks()
        return self._composer.compose(session.tree(size), marks)
