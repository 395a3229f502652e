"""One plan in a running game: what is shown, where the focus is, and what using a control does."""

import math
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

from cinder import CinderError
from cinder.extend import Log
from cinder.plugins.ui.events import UiEvent
from cinder.plugins.ui.formulas import clamped
from cinder.plugins.ui.host import Host, Listening
from cinder.plugins.ui.layout import Key, Layout, Node, Scroll, Tree, is_shown
from cinder.plugins.ui.names import Absent, Memo
from cinder.plugins.ui.navigation import DIRECTIONS, neighbour
from cinder.plugins.ui.plan import Element, UiPlan
from cinder.plugins.ui.values import GameValues

_SLIDER_STEPS = 20


class SavedSession(NamedTuple):
    menu: str | None = None
    focus: Key | None = None
    clashing: Key | None = None
    scrolls: tuple[tuple[str, float], ...] = ()
    trail: tuple[tuple[str, Key | None], ...] = ()


class Session:
    def __init__(self, plan: UiPlan, host: Host, values: GameValues, log: Log, size: tuple[int, int]) -> None:
        self._host = host
        self._log = log
        self.size = size
        """Of the frame that the pointer's position is in. In a replay it is the recorded one."""
        self.menu: str | None = None
        self.focus: Key | None = None
        self.listening: tuple[Node, Listening] | None = None
        self.clashing: Key | None = None
        self.scrolls: dict[str, float] = {}
        self._trail: dict[str, Key | None] = {}  # the menus that led to this one, with the focus that each had
        self.use(plan, values)

    def use(self, plan: UiPlan, values: GameValues) -> None:
        self.plan, self._values = plan, values
        self._menus = [root for root in reversed(plan.roots) if root.type == "menu"]
        self._top_menu = Memo(self._read, self._find_menu)
        self._layouts = lru_cache(2)(partial(Layout, plan, self._read, self._log.once))

    def take_snapshot(self) -> SavedSession:
        return SavedSession(self.menu, self.focus, self.clashing, (*self.scrolls.items(),), (*self._trail.items(),))

    def restore_snapshot(self, saved: SavedSession) -> None:
        """A control that is waiting for a key to bind stops waiting."""
        if self.listening:
            self.listening[1].cancel()
        self.menu, self.focus, self.clashing, self.listening = saved.menu, saved.focus, saved.clashing, None
        self.scrolls, self._trail = dict(saved.scrolls), dict(saved.trail)

    def _read(self, name: Any) -> Any:
        if isinstance(name, Scroll):
            return self.scrolls.get(name.name, 0.0)
        return (self.focus[0] if self.focus else "") if name == "focus" else self._values.read(name)

    def _find_menu(self, values: Mapping[Any, Any]) -> str | None:
        return next((menu.name for menu in self._menus if is_shown(menu, values)), None)

    def tree(self, size: tuple[int, int] | None = None) -> Tree:
        return self._layouts(size or self.size).tree()

    def refresh(self) -> None:
        """Follows the game's values. With no menu open, nothing is laid out."""
        if (menu := self._top_menu()) != self.menu:
            self._open(menu)
        if (self.menu or self.focus) and self.focus not in (usable := self.usable()):
            self.focus = None
            if self.menu and usable:
                self.move_to(next(iter(usable.values())), quietly=True)
        if self.listening and not self.listening[1].waiting:
            self._finish_listening()

    def _open(self, menu: str | None) -> None:
        if self.listening:
            self.listening[1].cancel()
        if menu is None:
            self._trail, self.scrolls = {}, {}
        elif self.menu is not None:
            self._trail[self.menu] = self.focus
        self.menu, self.focus, self.clashing = menu, None, None
        while menu in self._trail:
            self.focus = self._trail.popitem()[1]
        self._host.input.free_pointer(menu is not None)

    def reachable(self) -> list[Node]:
        """An open menu shuts out everything else."""
        return [node for root in self.tree().roots if self.menu in (None, root.key[0]) for node in root.walk()]

    def usable(self) -> dict[Key, Node]:
        return {node.key: node for node in self.reachable() if node.usable}

    def move_to(self, node: Node, *, quietly: bool = False, scroll: bool = True) -> None:
        if node.key != self.focus and not quietly:
            self.send("focus", node)
        self.focus, box, above = node.key, node.box, node.parent
        while above and scroll:
            if above.type == "list":
                inner = above.inner
                shift = min(max(box.y + box.height - inner.y - inner.height, 0), box.y - inner.y)
                self.scrolls[above.key[0]], box = above.scroll + shift, box._replace(y=box.y - shift)
            above = above.parent

    def send(self, kind: str, node: Node) -> None:
        self._host.events.send(UiEvent(kind, node.key[0], node["action"], node.key[1]))

    def command(self, command: str) -> bool:
        """Returns whether the open menu has a use for it."""
        nodes = self.tree().nodes
        menu, node = nodes.get((self.menu or "", None)), self.focus and nodes.get(self.focus)
        if command == "back":
            if menu is None or menu.look.get("back", False) is False:
                return False
            self._set(menu.element)
            self.send("back", menu)
        elif menu and not node:  # with nothing to focus, as in credits, up and down scroll
            for each in menu.walk():
                if each.type == "list" and command in ("up", "down"):
                    self.scroll(each, DIRECTIONS[command][1])
        elif node and command == "accept":
            self.press(node)
        elif node and command in ("left", "right") and "bind" in node.look:
            self.adjust(node, DIRECTIONS[command][1])
        elif node:
            self.move_to(neighbour(node, command))
        return menu is not None

    def scroll(self, node: Node, notches: float) -> None:
        self.scrolls[node.key[0]] = clamped(node.scroll + 2.5 * node["font_size"] * notches, 0, node.overflow)

    def press(self, node: Node) -> None:
        if node.type == "button":
            self._set(node.element)
            self.send("press", node)
        elif node.type == "binding":
            self._listen(node)
        elif node.type != "slider":
            self.adjust(node, 1)

    def adjust(self, node: Node, direction: int) -> None:
        if node.type == "slider":
            self.slide(node, node["value"] + direction * self._step(node))
        elif node.type == "toggle":
            self._change(node, not node["value"])
        else:
            options = node["options"]
            place = options.index(node["value"]) + direction if node["value"] in options else 0
            self._change(node, options[place % len(options)])

    def _step(self, node: Node) -> float:
        step = float(node.look.get("step") or (node["max"] - node["min"]) / _SLIDER_STEPS or 1)
        return max(round(step), 1) if self._values.is_whole(node["bind"]) else step

    def slide(self, node: Node, value: float) -> None:
        """To the nearest step from `min`. Rounding keeps 0.1 + 0.2 out of the game's files."""
        low, high, step = node["min"], node["max"], self._step(node)
        value = clamped(value, low, high)
        stepped = value if value == high else low + (value - low + step / 2) // step * step
        if not math.isclose(stepped := round(clamped(stepped, low, high), 9), node["value"], rel_tol=1e-6):
            self._change(node, stepped)

    def _change(self, node: Node, value: Any) -> None:
        if self._write(node.element, {node["bind"]: lambda _: value}):
            self.send("change", node)

    def _set(self, element: Element) -> None:
        self._write(element, element.sets)

    def _write(self, element: Element, formulas: Mapping[str, Any]) -> bool:
        """Every value is worked out before any is written. A refusal is no reason to end the game."""
        try:
            results = Memo(self._read, lambda values: {name: each(values) for name, each in formulas.items()})()
            for name, value in results.items():
                self._values.write(name, value)
        except (Absent, CinderError, ValueError, OverflowError) as error:
            self._log.once(f"the UI's `{element.name}` could not set its value: {error}")
            return False
        return True

    def _listen(self, node: Node) -> None:
        action, index, part, context = node["slot"]
        try:
            request = self._host.input.listen(action, index, part=part, context=context)
        except CinderError as error:  # the player's own bindings may have another form than the game's
            self._log.once(f"the UI's `{node.key[0]}` cannot rebind: {error}")
            return
        request.cancelled_by |= {control for control, command in self.plan.controls.items() if command == "back"}
        self.listening = (node, request)

    def _finish_listening(self) -> None:
        assert self.listening
        (node, request), self.listening = self.listening, None
        if request.binding is not None:
            self.clashing = node.key if request.conflicts else None
            self.send("change", node)
            self._host.input.save_bindings()
