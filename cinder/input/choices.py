"""The bindings that a user has chosen, and what they leave of the game's own.

A choice wins over a default that it clashes with, since that default may have come with a later version of the game.
Where the user makes a clash, both sides become choices, so both stay.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from cinder.input.bindings import Bindings, InputMap, Slot
from cinder.input.language import PARTS, TIMINGS, UNBOUND, WIDTHS, Binding, is_pad


class Choices:
    def __init__(self, defaults: InputMap, chosen: Bindings) -> None:
        self.defaults = defaults
        self.chosen = dict(chosen)

    def bound(self, slot: Slot, active: Mapping[str, bool] | None = None) -> tuple[Binding, ...]:
        """While these contexts are active, or else with all of them active."""
        if slot in self.chosen:
            return self.chosen[slot]
        owners = [owner for owner in self.chosen if active is None or owner[0] == slot[0] or active[owner[0]]]
        left = (_without(binding, self._taken(slot, binding, owners)) for binding in self.defaults.bindings[slot])
        return tuple(filter(None, left))

    def bind(self, slot: Slot, bindings: Iterable[Binding]) -> None:
        others = {other: self.bound(other) for other in self.defaults.bindings if other != slot}
        clashed = [other for other, own in others.items() if slot in self.chosen and self._takes(slot, other, own)]
        self.chosen[slot] = tuple(bindings)
        self.chosen |= {other: own for other, own in others.items() if self._takes(slot, other, own)}
        for each in (slot, *clashed):  # what is no change follows the game's later defaults
            if self.chosen.get(each) == (default := self.defaults.bindings[each]):
                del self.chosen[each]
                if self.bound(each) != default:
                    self.chosen[each] = default

    def _takes(self, owner: Slot, slot: Slot, bindings: Iterable[Binding]) -> bool:
        return any(self._taken(slot, binding, [owner]) for binding in bindings)

    def _taken(self, slot: Slot, binding: Binding, owners: Iterable[Slot]) -> set[str]:
        """The physical controls of a binding that the owners' choices take. What the game itself shares stays."""
        taken: set[str] = set()
        for owner in owners:
            if self._are_rivals(owner, slot):
                taken |= _shared(binding, self.chosen[owner]) - _shared(binding, self.defaults.bindings[owner])
        return taken

    def _are_rivals(self, first: Slot, second: Slot) -> bool:
        """A context that has to be switched on, or that has another priority, is meant to use the same controls."""
        starts, rank = self.defaults.contexts, self.defaults.priorities
        together = starts[first[0]] and starts[second[0]] and rank[first[0]] == rank[second[0]]
        return first[1] != second[1] and (first[0] == second[0] or together)


def present_slots(contexts: Mapping[str, Collection[str]], defaults: InputMap) -> dict[Slot, Slot]:
    """For each of the game's slots, the stored one that holds its bindings. `contexts` has the stored actions.

    An action is followed to another context if its own has been renamed, split or no longer has it.
    """
    stored = [(context, action) for context, actions in contexts.items() for action in actions]
    found = {slot: slot for slot in stored if slot in defaults.bindings}
    for context, action in stored:
        if (context, action) in defaults.bindings:
            continue
        # The likeliest is one that had no name of its own then, and that has most of the old context's actions.
        likeness = {
            home: (home not in contexts, sum((home, other) in defaults.bindings for other in contexts[context]))
            for home in defaults.contexts
            if (home, action) in defaults.bindings and (home, action) not in found
        }
        found |= {(home, action): (context, action) for home in likeness if likeness[home] == max(likeness.values())}
    return found


def _shared(binding: Binding, others: Iterable[Binding]) -> set[str]:
    """A plain press is also part of every hold and tap."""
    shared: set[str] = set()
    for other in others:
        pair = (binding, other) if binding.timing and other.timing else (_untimed(binding), _untimed(other))
        if Binding.shares_input_with(*pair):
            shared |= binding.parts & other.parts
    return shared


def _untimed(binding: Binding) -> Binding:
    if not binding.timing:
        return binding
    return replace(binding, modifiers=tuple(each for each in binding.modifiers if each[0] not in TIMINGS))


def _without(binding: Binding, taken: set[str]) -> Binding | None:
    """A button leaves an empty place, so that the others keep their numbers and it can be bound again."""
    if not taken:
        return binding
    if WIDTHS.get(binding.controls[0]) == 2:
        return None
    controls = tuple(each if taken.isdisjoint(PARTS[each]) else UNBOUND[is_pad(each)] for each in binding.controls)
    return replace(binding, held=binding.held if binding.composite else (), controls=controls)
