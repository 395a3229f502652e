"""One focus, for all players or for one, and what using a control with it does."""

import math
from typing import Any, NamedTuple, Protocol

from cinder import CinderError, fields
from cinder.extend import Effects, GameValues, Reading, shown
from cinder.plugins.ui.events import UiEvent
from cinder.plugins.ui.navigation import DIRECTIONS, neighbour
from cinder.plugins.ui.nodes import Node
from cinder.plugins.ui.plan import Grasp, Key, UiPlan, clamped, spelt
from cinder.plugins.ui.tree import Tree

_SLIDER_STEPS = 20


class SavedSeat(NamedTuple):
    menu: str | None = None
    focus: Key | None = None
    clashing: Key | None = None
    carried: Grasp | None = None
    editing: tuple[Key, str] | None = None
    trail: tuple[tuple[str, Key | None], ...] = ()


class Host(Protocol):
    """What a seat needs of its session."""

    game: GameValues
    plan: UiPlan
    now: float
    scrolls: dict[Key, float]

    def tree(self) -> Tree: ...


class Seat:
    def __init__(self, session: Host, player: int | None) -> None:
        self._session, self._game, self._ctx = session, session.game, session.game.ctx
        self.user = player or 0
        """Whose device was last heard."""
        self.menu: str | None = None
        self.focus: Key | None = None
        self.focused_at = 0.0
        self.listening: tuple[Node, Any] | None = None
        self.clashing: Key | None = None
        self.carried: Grasp | None = None
        """What has been picked up to be dropped."""
        self.editing: tuple[Key, str] | None = None
        """A field, with the text that it had."""
        self._trail: dict[str, Key | None] = {}  # the menus that led to this one, with the focus that each had

    def take_snapshot(self) -> SavedSeat:
        return SavedSeat(self.menu, self.focus, self.clashing, self.carried, self.editing, (*self._trail.items(),))

    def restore_snapshot(self, saved: SavedSeat) -> None:
        """A control that is waiting for a key to bind stops waiting."""
        if self.listening:
            self.listening[1].cancel()
        self.menu, self.focus, self.clashing, self.carried, self.editing, trail = saved
        self.listening, self._trail = None, dict(trail)

    def open(self, menu: str | None) -> None:
        if self.listening:
            self.listening[1].cancel()
            self._finish_listening()
        self.stop_editing()
        if menu is None:
            self._trail = {}
        elif self.menu is not None:
            self._trail[self.menu] = self.focus
        self.menu, self.focus, self.clashing, self.carried = menu, None, None, None
        while menu in self._trail:
            self.focus = self._trail.popitem()[1]

    def refresh(self) -> None:
        """Where the last of some repeats had the focus and has gone, the one before it gets it."""
        if not self.usable(self.focus):
            name, numbers = self.focus or ("", ())
            self.stop_editing()
            self.focus, menu = None, self._session.tree().find((self.menu or "", ()))
            before = self.usable((name, (*numbers[:-1], numbers[-1] - 1))) if numbers and menu else None
            if first := before or (menu and next((node for node in menu.walk() if node.usable), None)):
                self.move_to(first, quietly=True)
        if self.listening and not self.listening[1].waiting:
            self._finish_listening()

    def reaches(self, root: Node) -> bool:
        """An open menu shuts out everything else, and another player's is not for this one."""
        return root.element.name == self.menu if self.menu else root.type != "menu"

    def usable(self, key: Key | None) -> Node | None:
        node = self._session.tree().find(key) if key else None
        return node if node and node.usable and self.reaches(node.root) else None

    def move_to(self, node: Node, *, quietly: bool = False, scroll: bool = True) -> None:
        if node.key != self.focus:
            self.stop_editing()
            self.focused_at = self._session.now
            self.send("focus", node) if not quietly else None
        self.focus, box, above = node.key, node.box, node.parent
        while above and scroll:
            if above.type == "list":
                inner = above.inner
                shift = min(max(box.y + box.height - inner.y - inner.height, 0), box.y - inner.y)
                self._session.scrolls[above.key], box = above.scroll + shift, box._replace(y=box.y - shift)
            above = above.parent

    def _event(self, kind: str, node: Node, dragged: str = "") -> UiEvent:
        (name, numbers), it = node.key, node.instance.bound.get("it")
        is_entity = it is not None and isinstance(it.field, fields.Entity)
        item = "" if it is None else self._game.name_of(it.value) if is_entity else shown(it.value)
        entity = it.value if it and is_entity else 0
        return UiEvent(kind, name, node["action"], numbers[-1] if numbers else None, self.user, item, entity, dragged)

    def send(self, kind: str, node: Node) -> None:
        self._ctx.events.send(self._event(kind, node))

    def command(self, command: str) -> bool:
        """Returns whether the open menu, or a field that is being edited, has a use for it."""
        tree = self._session.tree()
        menu, node = tree.find((self.menu or "", ())), tree.find(self.focus)
        if self.editing and node and command not in ("up", "down"):
            self._end_editing(node, command)
            return True
        if command == "back" and self.carried:
            self.carried = None
        elif command == "back":
            if menu is None or menu.look.get("back", False) is False:
                return False
            self._apply("back", menu, menu.element.effects)
        elif menu and not node:  # with nothing to focus, as in credits, up and down scroll
            for each in menu.walk():
                if each.type == "list" and command in ("up", "down"):
                    self.scroll(each, DIRECTIONS[command][1])
        elif node and command == "accept":
            self._accept(node)
        elif node and command in ("left", "right") and node.type in ("slider", "toggle", "choice"):
            self.adjust(node, DIRECTIONS[command][1])
        elif node and menu:
            self.move_to(neighbour(node, command))
        return menu is not None

    def scroll(self, node: Node, notches: float) -> None:
        self._session.scrolls[node.key] = clamped(node.scroll + 2.5 * node["font_size"] * notches, 0, node.overflow)

    def _accept(self, node: Node) -> None:
        """With keys or a pad, a button that has nothing else to do is picked up, and put down on its target."""
        effects, dragged = node.element.effects, with_key(node, "drag")
        if self.carried:
            self.drop(node)
        elif dragged and node.type == "button" and not (effects.sets or effects.events):
            self.carried = dragged.grasp
        else:
            self.press(node)

    def target_at(self, node: Node | None) -> Node | None:
        """The node or the ancestor that takes what is carried."""
        carried, target = self._session.tree().grasped(self.carried), node and with_key(node, "drop")
        return target if carried and target and target is not carried and target["drop"] == carried["drag"] else None

    def drop(self, node: Node | None) -> None:
        target, carried, self.carried = self.target_at(node), self._session.tree().grasped(self.carried), None
        if target and carried and target.element.dropped:
            more = {"dragged": carried.instance.bound["it"]} if "it" in carried.instance.bound else {}
            self._apply("drop", target, target.element.dropped, more, spelt(carried.key))

    def press(self, node: Node) -> None:
        if node.type == "button":
            self._apply("press", node, node.element.effects)
        elif node.type == "binding":
            self._listen(node)
        elif node.type == "field":
            self.editing = self.editing or (node.key, node["value"])
            self._ctx.input.start_text()
        elif node.type != "slider":
            self.adjust(node, 1)

    def type(self, text: str) -> None:
        if node := self.usable(self.focus):
            line = node["value"]
            for character in text:
                line = (
                    line[:-1]
                    if character == "\b"
                    else line + character * (character >= " " and len(line) < node["limit"])
                )
            self._change(node, line) if line != node["value"] else None

    def _end_editing(self, node: Node, command: str) -> None:
        assert self.editing is not None
        if command == "accept":
            self.send("press", node)
        elif command == "back" and node["value"] != self.editing[1]:
            self._change(node, self.editing[1])
        if command in ("accept", "back"):
            self.stop_editing()

    def stop_editing(self) -> None:
        if self.editing:
            self.editing = None
            self._ctx.input.stop_text()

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
        step, path = (
            float(node.look.get("step") or (node["max"] - node["min"]) / _SLIDER_STEPS or 1),
            self._reading(node).path(node["bind"]),
        )
        return max(round(step), 1) if path and isinstance(path.field, fields.Int) else step

    def slide(self, node: Node, value: float) -> None:
        """To the nearest step from `min`. Rounding keeps 0.1 + 0.2 out of the game's files."""
        low, high, step = node["min"], node["max"], self._step(node)
        value = clamped(value, low, high)
        stepped = value if value == high else low + (value - low + step / 2) // step * step
        if not math.isclose(stepped := round(clamped(stepped, low, high), 9), node["value"], rel_tol=1e-6):
            self._change(node, stepped)

    def _change(self, node: Node, value: Any) -> None:
        self._apply("change", node, Effects({node["bind"]: lambda _: value}))

    def _reading(self, node: Node, more: Any = None) -> Reading:
        return self._session.tree().reading(self._game.fetch, {**node.instance.bound, **(more or {})}, node["player"])

    def _apply(self, kind: str, node: Node, effects: Effects, more: Any = None, dragged: str = "") -> None:
        event = self._event(kind, node, dragged)
        if self._game.apply(effects, f"the UI's `{node.element.name}`", self._reading(node, more)) or kind != "change":
            self._ctx.events.send(event)

    def _listen(self, node: Node) -> None:
        (action, index, part, context), controls = node["slot"], self._ctx.input
        owner = controls if node["player"] is None else controls.player(node["player"])
        try:
            request = owner.listen(action, index, part=part, context=context)
        except CinderError as error:  # the player's own bindings may have another form than the game's
            self._ctx.log.once(f"the UI's `{node.key[0]}` cannot rebind: {error}")
            return
        request.cancelled_by |= {
            control for control, command in self._session.plan.controls.items() if command == "back"
        }
        self.listening = (node, request)

    def _finish_listening(self) -> None:
        assert self.listening
        (node, request), self.listening = self.listening, None
        if request.binding is not None:
            self.clashing = node.key if request.conflicts else None
            self.send("change", node)
            self._ctx.input.save_bindings()


def with_key(node: Node | None, key: str) -> Node | None:
    """The node or its nearest ancestor that has it."""
    while node and not node.look.get(key):
        node = node.parent
    return node
