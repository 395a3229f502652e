"""Which bindings hold: the input map's, the contexts that are on, and what the user and each player have chosen."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cinder.core.errors import InputError, suggest
from cinder.core.log import Log
from cinder.input.bindings import InputMap, Slot, parse_for
from cinder.input.choices import Choices
from cinder.input.language import Binding, parse_binding
from cinder.input.players import MAX_PLAYERS, PlayersChoices, carried_over, copied
from cinder.input.rebinding import Conflict
from cinder.input.saved import SavedBindings
from cinder.input.table import Table
from cinder.manifest.grammar import TextError

AllChoices = tuple[Choices, dict[int, Choices]]
"""Those that all share, and each player's own."""


class KeymapSnapshot(NamedTuple):
    choices: Choices
    own: dict[int, Choices]
    active: dict[str, bool]


class Keymap:
    """It knows no device. After a change, its tables must be made again. An `owner` is a player, or None for all."""

    def __init__(self, input_map: InputMap, file: Path | None, first: AllChoices | None) -> None:
        self.input_map = input_map
        self.active = dict(input_map.contexts)
        """By context, whether it is on."""
        self.first_choices = shared, own = first or (Choices(input_map, {}, {}), {})
        """As the run began."""
        self._file = file
        self._saved: SavedBindings | None = None
        self._choices = Choices(input_map, shared.chosen, shared.shared)
        self._players = PlayersChoices(file, own, input_map)

    @property
    def differs_by_player(self) -> bool:
        return bool(self._players.own)

    # The user's files

    def load(self, log: Log) -> bool:
        """Returns whether there was a file to read, which there is only once."""
        if self._file is None or self._saved:
            return False
        self._saved = SavedBindings(self._file, log)
        self._saved.known = self._saved.load(self.input_map)
        shared = Choices(self.input_map, self._saved.known, self._saved.shared.load())
        self._choices = Choices(self.input_map, shared.chosen, shared.shared)
        self._players.load(log)
        self.first_choices = shared, copied(self._players.own, self.input_map)
        return True

    def save(self) -> None:
        if self._saved:
            self._saved.save(self._choices)
            self._players.save()

    @property
    def files(self) -> Sequence[SavedBindings]:
        return (self._saved, *self._players.files) if self._saved else ()

    # Snapshots and reloads

    def take_snapshot(self) -> KeymapSnapshot:
        choices = Choices(self.input_map, self._choices.chosen, self._choices.shared)
        return KeymapSnapshot(choices, copied(self._players.own, self.input_map), self.active.copy())

    def restore_snapshot(self, snapshot: KeymapSnapshot) -> bool:
        """Returns whether the tables that were in use then no longer serve."""
        then = snapshot.choices.defaults
        self.active = {name: snapshot.active.get(name, first) for name, first in self.input_map.contexts.items()}
        same_map = then is self.input_map or then == self.input_map
        chosen = snapshot.choices.chosen if same_map else carried_over(snapshot.choices.chosen, then, self.input_map)
        self._choices = Choices(self.input_map, chosen, snapshot.choices.shared)
        blank = {number: Choices(self.input_map, {}, {}) for number in self._players.own}
        self._players.own = blank | copied(snapshot.own, self.input_map)
        self._players.follow(self._choices)
        return not same_map or self.differs_by_player

    def use_map(self, input_map: InputMap) -> None:
        old, self.input_map = self.input_map, input_map
        self.active = {
            name: self.active[name] if old.contexts.get(name) == first else first
            for name, first in input_map.contexts.items()
        }
        chosen = carried_over(self._choices.chosen, old, input_map)
        if self._saved:
            stored = self._saved.load(input_map, warn=False)
            regained = {slot: own for slot, own in stored.items() if slot not in old.bindings and slot not in chosen}
            self._saved.known = regained | carried_over(self._saved.known, old, input_map)
            chosen |= regained
        self._choices = Choices(input_map, chosen, self._choices.shared)
        self._players.own = copied(self._players.own, input_map)

    # What is bound

    def table(self, player: int | None = None) -> Table:
        """That of everyone together has each player's own bindings too, which only that player's devices drive."""
        priorities = {name: rank for name, rank in self.input_map.priorities.items() if self.active[name]}
        self._players.follow(self._choices)
        owners = [number for number, own in self._players.own.items() if own.chosen and player in (None, number)]
        users = [player] if player is not None else [None, *range(MAX_PLAYERS)] if owners else [None]
        bindings, deaf_to = {}, {}
        for slot in (slot for slot in self.input_map.bindings if slot[0] in priorities):
            own = {user: self.bound(slot, user) for user in users}
            bindings[slot] = tuple(dict.fromkeys(binding for each in own.values() for binding in each))
            for binding in bindings[slot] if users[1:] else ():
                deaf_to[slot, binding] = frozenset(user for user in users if binding not in own[user])
        unranked = self._choices.unranked().union(*(self._players.own[number].unranked() for number in owners))
        return Table(bindings, self.input_map.widths, priorities, unranked, deaf_to)

    def bound(self, slot: Slot, player: int | None = None) -> tuple[Binding, ...]:
        own = None if player is None else self._players.own.get(player)
        is_own = own is not None and own.bound(slot, self.active) != own.defaults.bindings[slot]
        return (own if own and is_own else self._choices).bound(slot, self.active)

    def slot(self, action: str, context: str | None) -> Slot:
        homes = [slot[0] for slot in self.input_map.bindings if slot[1] == action]
        if context not in homes and (context is not None or len(homes) > 1):
            raise InputError(f"`context` must name a context of `{action}`; {suggest(context or '', homes)}")
        return homes[0] if context is None else context, action

    def conflicts(self, slot: Slot, bindings: Sequence[Binding], owner: int | None) -> list[Conflict]:
        neighbours = [each for each in self.input_map.bindings if each[0] == slot[0] and each != slot]
        others = [(each, other) for each in neighbours for other in self.bound(each, owner)]
        return [Conflict(*each, str(other)) for each, other in others if any(map(other.shares_input_with, bindings))]

    def parse(self, text: str, action: str | None = None) -> Binding:
        try:
            return parse_for(action, text, dict(self.input_map.widths)) if action else parse_binding(text)
        except TextError as error:
            raise InputError(f"in `{text[:200]}`: {error}" + (f"; {error.hint}" if error.hint else "")) from None

    # Choosing

    def bind(self, slot: Slot, bindings: Iterable[Binding], owner: int | None) -> None:
        (self._choices if owner is None else self._players.of(owner)).bind(slot, bindings)

    def reset(self, action: str | None, owner: int | None) -> None:
        """One action's bindings, or all. With no `owner`, every player's own go too."""
        for choices in [self._choices, *self._players.own.values()] if owner is None else [self._players.of(owner)]:
            if action is None:
                choices.reset()
            for slot, default in choices.defaults.bindings.items():
                if slot[1] == action:
                    choices.bind(slot, default)
