"""The bindings that single players have chosen, over those that all share."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cinder.core.log import Log
from cinder.input.bindings import Bindings, InputMap, Slot
from cinder.input.choices import Choices, present_slots
from cinder.input.language import Binding
from cinder.input.saved import SavedBindings, as_contexts

MAX_PLAYERS = 16


def carried_over(bindings: Bindings, old: InputMap, new: InputMap) -> dict[Slot, tuple[Binding, ...]]:
    """Those that still fit after a reload."""
    contexts = {name: dict[str, list[str]]() for name in old.contexts} | as_contexts(bindings)
    slots = [
        (slot, was) for slot, was in present_slots(contexts, new).items() if slot == was or slot not in old.bindings
    ]
    return {slot: bindings[was] for slot, was in slots if old.widths[slot[1]] == new.widths[slot[1]]}


def copied(choices: Mapping[int, Choices], defaults: InputMap) -> dict[int, Choices]:
    """As far as they fit this map."""
    return {
        player: Choices(defaults, carried_over(own.chosen, own.defaults, defaults), own.shared)
        for player, own in choices.items()
    }


class PlayersChoices:
    """Each player has a file of their own beside the shared one, in the same format."""

    def __init__(self, file: Path | None, first: Mapping[int, Choices], defaults: InputMap) -> None:
        self.own = copied(first, defaults)
        self._file, self._defaults = file, defaults
        self._saved: dict[int, SavedBindings] = {}
        self._log: Log | None = None

    def load(self, log: Log) -> None:
        self._log = log
        for player in range(MAX_PLAYERS):
            if (path := self._path(player)) and path.is_file():
                saved = self._saved[player] = SavedBindings(path, log)
                saved.known = saved.load(self._defaults)
                self.own[player] = Choices(self._defaults, saved.known, saved.shared.load())

    def of(self, player: int) -> Choices:
        return self.own.setdefault(player, Choices(self._defaults, {}, {}))

    def follow(self, shared: Choices) -> None:
        """What all share is what a player's own choices start from."""
        self._defaults = shared.defaults
        if shared.chosen:
            bindings = {slot: shared.bound(slot) for slot in shared.defaults.bindings}
            self._defaults = replace(shared.defaults, bindings=bindings)
        for own in self.own.values():
            own.defaults = self._defaults

    def save(self) -> None:
        for player, own in self.own.items():
            if player not in self._saved and own.chosen and (path := self._path(player)) and self._log:
                self._saved[player] = SavedBindings(path, self._log)
            if player in self._saved:
                self._saved[player].save(own)

    @property
    def files(self) -> list[SavedBindings]:
        return [*self._saved.values()]

    def _path(self, player: int) -> Path | None:
        return self._file and self._file.with_stem(f"{self._file.stem}.player{player}")
