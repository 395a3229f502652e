"""Turns keys, pads and the mouse into a session's commands, and says which presses the game should not see."""

import math
from typing import NamedTuple

from cinder.extend import MOUSE_BUTTONS, ControlChanged, DeviceEvent, DeviceLost, TextTyped
from cinder.plugins.ui.composer import Marks
from cinder.plugins.ui.navigation import DIRECTIONS
from cinder.plugins.ui.nodes import Node
from cinder.plugins.ui.painter import Mark
from cinder.plugins.ui.plan import Grasp, Key
from cinder.plugins.ui.seat import Seat, with_key
from cinder.plugins.ui.session import Session

_PRESSED, _LET_GO = 0.5, 0.35  # apart, so that a stick that trembles at the edge moves the focus once
_FIRST_REPEAT, _REPEAT = 0.4, 0.1
_TOOLTIP_DELAY = 0.4
_LEAST_DRAG = 6.0
_LIFT = (8.0, -8.0)  # of what a key has picked up
_WHEEL = {"mouse.wheel": -1, "mouse.wheel_up": -1, "mouse.wheel_down": 1}

Press = tuple[str, int]
"""A control and its device."""


class _Repeating(NamedTuple):
    press: Press
    command: str
    menu: str | None
    wait: float


class SavedDevices(NamedTuple):
    held: Key | None = None
    pointer: tuple[float, float] = (-1.0, -1.0)
    grip: tuple[Grasp, tuple[float, float]] | None = None
    down: tuple[tuple[Press, bool], ...] = ()
    repeating: tuple[tuple[int, _Repeating], ...] = ()


class Devices:
    def __init__(self, session: Session) -> None:
        self._session, self._input = session, session.game.ctx.input
        self._hovered: tuple[Key | None, float] = (None, 0.0)  # what has a tooltip, and since when
        self._has_pointed = False  # since the last key
        self._mouse_player = 0
        self.restore_snapshot(SavedDevices())

    def take_snapshot(self) -> SavedDevices:
        return SavedDevices(self._held, self._pointer, self._grip, (*self._down.items(),), (*self._repeating.items(),))

    def restore_snapshot(self, saved: SavedDevices) -> None:
        self._held = saved.held  # the control that the mouse's button went down on
        self._grip = saved.grip  # what it may drag, and from where
        self._pointer, self._down = saved.pointer, dict(saved.down)  # whether the UI took each press
        self._repeating = dict(saved.repeating)  # by player

    def pass_time(self, dt: float) -> None:
        for player, (press, command, menu, wait) in [*self._repeating.items()]:
            if press not in self._down or menu != self._session.seat_of(player).menu:
                del self._repeating[player]
                continue
            self._repeating[player] = _Repeating(press, command, menu, _REPEAT if wait - dt < 1e-9 else wait - dt)
            if wait - dt < 1e-9:
                self._seat(player).command(command)

    def _seat(self, player: int) -> Seat:
        (seat := self._session.seat_of(player)).user = player
        return seat

    def intercept(self, event: DeviceEvent) -> bool:
        match event:
            case DeviceLost(device):
                self._down = {press: taken for press, taken in self._down.items() if press[1] != device}
                self._session.seat_of(self._mouse_player).carried = self._held = self._grip = None
            case TextTyped(text) if editors := [seat for seat in self._session.seats.values() if seat.editing]:
                editors[0].type(text)
                return True
            case ControlChanged("mouse.position", (x, y), device):
                self._pointer, self._has_pointed, self._mouse_player = (x, y), True, self._input.player_of(device)
                self._hover()
            case ControlChanged("mouse.delta", _, device):
                return self._session.seat_of(self._input.player_of(device)).menu is not None
            case ControlChanged(control, float() | int() as notches) if control in _WHEEL:
                return self._turn_wheel(_WHEEL[control] * notches)
            case ControlChanged(control) if control in (
                *MOUSE_BUTTONS.values(),
                "pad.left_stick",
                *self._session.plan.controls,
            ):
                return self._button(event)
        return False

    def _button(self, event: ControlChanged) -> bool:
        press, session, player = (event.control, event.device), self._session, self._input.player_of(event.device)
        x, y = event.value if isinstance(event.value, tuple) else (event.value, 0.0)
        if math.hypot(x, y) < (_LET_GO if press in self._down else _PRESSED):
            if self._down.pop(press, False) and event.control == "mouse.left":
                self._unclick()
            return False
        if press not in self._down:
            session.refresh()
            is_mouse = event.control.startswith("mouse.")
            self._mouse_player = player if is_mouse else self._mouse_player
            if session.seat_of(
                player
            ).listening:  # another's press must not take the menu from the one who is rebinding
                self._down[press] = session.seat_of(player).menu is not None
            elif event.control == "mouse.left":
                self._down[press] = self._click()
            else:
                tilt = ("right" if x > 0 else "left") if abs(x) > abs(y) else "up" if y > 0 else "down"
                command = session.plan.controls.get(event.control, None if is_mouse else tilt)
                is_used = command is not None and self._command(press, player, command)
                self._down[press] = is_used or (is_mouse and self._is_blocked())
        return self._down[press]

    def _command(self, press: Press, player: int, command: str) -> bool:
        seat = self._seat(player)
        if not (seat.menu or seat.editing) or not seat.command(command):
            return False
        node, self._has_pointed = self._session.tree().find(seat.focus), False
        self._repeating.pop(player, None)
        if command in DIRECTIONS and not (node and node.type == "toggle" and command in ("left", "right")):
            self._repeating[player] = _Repeating(press, command, seat.menu, _FIRST_REPEAT)
        return True

    # The mouse

    def _point(self) -> tuple[float, float]:
        scale = self._session.tree().scale
        return self._pointer[0] / scale, self._pointer[1] / scale

    def _under_pointer(self, *, only_to_use: bool = True) -> list[Node]:
        """The topmost first."""
        self._session.refresh()
        seat, is_idle = (
            self._session.seat_of(self._mouse_player),
            only_to_use and not self._session.plan.has_pointer_targets,
        )
        if seat.menu is None and (is_idle or self._input.relative_mouse):
            return []
        return self._session.tree().under(self._point(), seat.reaches)

    def _is_blocked(self) -> bool:
        nodes = self._under_pointer(only_to_use=False)
        return self._session.seat_of(self._mouse_player).menu is not None or any(node.blocks for node in nodes)

    def _hover(self) -> None:
        nodes, seat = self._under_pointer(), self._seat(self._mouse_player)
        tipped = next((node.key for node in nodes if node.look.get("tooltip")), None)
        self._hovered = self._hovered if tipped == self._hovered[0] else (tipped, self._session.now)
        if self._grip and math.dist(self._grip[1], self._point()) >= _LEAST_DRAG:
            seat.carried, self._held = self._grip[0], None
        if self._held:
            if (node := seat.usable(self._held)) and node.type == "slider":
                share = (self._point()[0] - self._left_of(node) - node.track.x) / node.track.width
                seat.slide(node, node["min"] + share * (node["max"] - node["min"]))
        elif not (seat.listening or seat.editing):
            if node := next((node for node in nodes if node.usable), None):
                seat.move_to(node, scroll=False)
            elif seat.menu is None:
                seat.focus = None

    def _left_of(self, node: Node) -> float:
        """How far a pin has moved it."""
        return self._session.tree().box_of(node).x - node.box.x

    def _click(self) -> bool:
        nodes, seat = self._under_pointer(), self._seat(self._mouse_player)
        node = next((node for node in nodes if node.usable), None)
        if dragged := next((each for each in nodes if "drag" in each.look and each["enabled"]), None):
            self._grip = None if node and node.type in ("slider", "field") else (dragged.grasp, self._point())
        if node:
            seat.move_to(node, scroll=False)
            reach, x = (
                node.type == "slider" and node.track.inset(-0.6 * node["font_size"], 0),
                self._point()[0] - self._left_of(node),
            )
            self._held = node.key if not reach or reach.x <= x < reach.x + reach.width else None
            self._hover()
        else:
            seat.stop_editing()
        return node is not None or dragged is not None or self._is_blocked()

    def _unclick(self) -> None:
        nodes, seat, held, grip = self._under_pointer(), self._seat(self._mouse_player), self._held, self._grip
        node, self._held, self._grip = next((node for node in nodes if node.usable), None), None, None
        if grip and seat.carried:
            seat.drop(next(filter(seat.target_at, nodes), None))
        elif node and node.key == held:
            if (
                node.type == "choice"
                and node.widget.x - 10 <= self._point()[0] - self._left_of(node) < node.widget.center[0]
            ):
                seat.adjust(node, -1)
            else:
                seat.press(node)

    def _turn_wheel(self, notches: float) -> bool:
        node = next((node for node in self._under_pointer() if node.overflow > 0), None)
        if node:
            self._seat(self._mouse_player).scroll(node, notches)
            self._hover()
        return node is not None or self._session.seat_of(self._mouse_player).menu is not None

    # What stands out

    def tooltips(self) -> tuple[Key, ...]:
        """That under the pointer, and those of what keys or pads have focused."""
        session, mouse = self._session, self._session.seat_of(self._mouse_player)
        if not (self._hovered[0] or any(seat.focus for seat in session.seats.values())):
            return ()
        tree, resting = session.tree(), [self._hovered] * (self._has_pointed and not mouse.carried)
        for seat in session.seats.values():
            if not (seat.carried or (seat is mouse and self._has_pointed)):
                node = with_key(tree.find(seat.focus), "tooltip")
                resting.append((node.key if node else None, seat.focused_at))
        due = [key for key, since in resting if key and session.now - since >= _TOOLTIP_DELAY - 1e-9]
        return tuple(key for key in due if (found := tree.find(key)) and found.look.get("tooltip"))

    def marks(self) -> Marks:
        controls: dict[Key, Mark] = {}
        carried = []
        for seat in self._session.seats.values():
            waiting = (
                seat.listening[0].key
                if seat.listening and seat.listening[1].waiting
                else seat.editing and seat.editing[0]
            )
            target = None
            if held := self._session.tree().grasped(seat.carried) if seat.carried else None:
                point, grip = self._point(), self._grip if seat is self._session.seat_of(self._mouse_player) else None
                carried.append((held.key, (point[0] - grip[1][0], point[1] - grip[1][1]) if grip else _LIFT))
                nodes = self._under_pointer() if grip else [self._session.tree().find(seat.focus)]
                target = next((each.key for each in map(seat.target_at, nodes) if each), None)
            for key in filter(None, (seat.focus, waiting, seat.clashing, target)):
                controls[key] = Mark(
                    *(key == each for each in (seat.focus, self._held, waiting, seat.clashing, target))
                )
        return Marks(controls, self.tooltips(), tuple(carried))
