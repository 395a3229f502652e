"""One plan in a running game: what is shown, and which menu each player has."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from cinder.extend import GameValues, Source
from cinder.plugins.ui.instances import UiReading
from cinder.plugins.ui.plan import Key, UiPlan, spelt
from cinder.plugins.ui.seat import SavedSeat, Seat
from cinder.plugins.ui.tracking import Memo
from cinder.plugins.ui.tree import Tree


class SavedSession(NamedTuple):
    seats: tuple[tuple[int | None, SavedSeat], ...] = ()
    scrolls: tuple[tuple[Key, float], ...] = ()


class Session:
    def __init__(self, plan: UiPlan, game: GameValues, size: tuple[int, int]) -> None:
        self.game = game
        self.size = size
        """Of the frame that the pointer's position is in. In a replay it is the recorded one."""
        self.now = 0.0
        """Real seconds."""
        self.scrolls: dict[Key, float] = {}
        self.seats: dict[int | None, Seat] = {None: Seat(self, None)}
        """One that all players share, and one for each who has a menu of their own."""
        self.use(plan)

    def use(self, plan: UiPlan) -> None:
        self.plan = plan
        self._menus = [root for root in plan.roots if root.type == "menu"]
        for player in (menu.fixed.get("player") for menu in self._menus):
            self.seats.setdefault(player, Seat(self, player))
        self._top_menus = Memo(self.game, self._find_menus)
        self._trees = lru_cache(2)(partial(Tree, plan, self.game, focus_of=self._focus_of, scroll_of=self._scroll_of))

    def take_snapshot(self) -> SavedSession:
        seats = ((player, seat.take_snapshot()) for player, seat in self.seats.items())
        return SavedSession((*seats,), (*self.scrolls.items(),))

    def restore_snapshot(self, saved: SavedSession) -> None:
        for player, seat in self.seats.items():
            seat.restore_snapshot(dict(saved.seats).get(player, SavedSeat()))
        self.scrolls = dict(saved.scrolls)

    def _focus_of(self, game: GameValues, player: int | None) -> str:
        return spelt(focus) if (focus := self.seat_of(player).focus) else ""

    def _scroll_of(self, game: GameValues, key: Key) -> float:
        return self.scrolls.get(key, 0.0)

    def _find_menus(self, fetch: Callable[[Source], Any]) -> dict[int | None, str]:
        found = {}
        for menu in self._menus:
            values = UiReading(self.game, fetch, {}, menu.fixed.get("player"))
            values.focus = self._focus_of
            if values.holds(menu.when):
                found[values.player] = menu.name
        return found

    def seat_of(self, player: int | None) -> Seat:
        """Which takes this player's presses. A menu for all goes before their own."""
        shared, own = self.seats[None], self.seats.get(player)
        return own if own and own.menu and not shared.menu else shared

    def tree(self, size: tuple[int, int] | None = None) -> Tree:
        return self._trees(size or self.size).update(self.now)

    def refresh(self) -> None:
        """Follows the game's values. With no menu open, nothing is laid out."""
        menus = self._top_menus() if self._menus else {}
        for player, seat in self.seats.items():
            if menus.get(player) != seat.menu:
                seat.open(menus.get(player))
                self.game.ctx.input.free_pointer(None in menus or self.game.ctx.input.keyboard_player in menus)
                self.scrolls = self.scrolls if menus else {}
            if seat.menu or seat.focus:
                seat.refresh()
