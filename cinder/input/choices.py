"""The bindings that a user has chosen, and what they leave of the game's own.

A choice wins over a default that came with a later version of the game. What was there when the user chose stays:
in the same context it becomes a choice too, and in another it is noted in `shared`.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from cinder.input.bindings import Bindings, InputMap, Slot
from cinder.input.language import PARTS, TIMINGS, UNBOUND, WIDTHS, Binding, is_pad
from cinder.input.shared import Shared


class Choices:
    def __init__(self, defaults: InputMap, chosen: Bindings, shared: Shared) -> None:
        self.defaults = defaults
        self.chosen = dict(chosen)
        self.shared = dict(shared)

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
        self._note_shared(slot, others)
        for other, own in others.items():
            if other not in self.chosen and self._takes(slot, other, own):
                self.chosen[other] = own
                self._note_shared(other, others)
        for each in (slot, *clashed):  # what is no change follows the game's later defaults
            if self.chosen.get(each) == (default := self.defaults.bindings[each]):
                del self.chosen[each]
                if self.bound(each) != default:
                    self.chosen[each] = default
            self._forget_unchosen(each[1])

    def reset(self) -> None:
        self.chosen.clear()
        self.shared.clear()

    def unranked(self) -> set[tuple[Slot, Slot, str]]:
        """A default, a choice, and a control that the default's priority must not hide from that choice.

        So a chosen Ctrl + F and a later F each keep their gesture, as they would in one context.
        """
        return {
            (slot, owner, part)
            for owner, own in self.chosen.items()
            for part in _parts(own) - _parts(self.defaults.bindings[owner])
            for slot, default in self.defaults.bindings.items()
            if slot not in self.chosen and part in _parts(default) and self._came_later(slot, owner, part)
        }

    def _note_shared(self, slot: Slot, others: Bindings) -> None:
        elsewhere = {other: _parts(own) for other, own in others.items() if other[0] != slot[0]}
        controls = sorted(_parts(self.chosen[slot]))
        found = {part: [other for other, parts in elsewhere.items() if part in parts] for part in controls}
        self.shared[slot[1]] = {**self.shared.get(slot[1], {}), **found}

    def _forget_unchosen(self, action: str) -> None:
        chosen = _parts(binding for slot, own in self.chosen.items() if slot[1] == action for binding in own)
        if kept := {part: slots for part, slots in self.shared.pop(action, {}).items() if part in chosen}:
            self.shared[action] = kept

    def _takes(self, owner: Slot, slot: Slot, bindings: Iterable[Binding]) -> bool:
        return any(self._taken(slot, binding, [owner]) for binding in bindings)

    def _taken(self, slot: Slot, binding: Binding, owners: Iterable[Slot]) -> set[str]:
        """The physical controls of a binding that the owners' choices take. What the game itself shares stays."""
        taken: set[str] = set()
        for owner in owners:
            clashing = _shared(binding, self.chosen[owner]) - _shared(binding, self.defaults.bindings[owner])
            taken |= {part for part in clashing if self._came_later(slot, owner, part)}
        return taken

    def _came_later(self, slot: Slot, owner: Slot, part: str) -> bool:
        """Whether another action's default got this control after the owner chose it."""
        if slot[1] == owner[1]:
            return False
        if (earlier := self.shared.get(owner[1], {}).get(part)) is None:
            return not self._is_menu_over(slot[0], owner[0])  # nothing is known of a choice that was written by hand
        # Since then the context may have been renamed, or the action.
        gone = {each[0] for each in earlier if part not in _parts(self.defaults.bindings.get(each, ()))}
        return slot[0] not in gone and all(action != slot[1] for _, action in earlier)

    def _is_menu_over(self, context: str, other: str) -> bool:
        """One that has to be switched on, and then hides controls, is meant to use the same ones."""
        rank = self.defaults.priorities
        return not self.defaults.contexts[context] and rank[context] > rank[other]


def shared_with_all(chosen: Bindings, defaults: InputMap) -> Shared:
    """With this, the choices take nothing from any default."""
    controls = sorted(_parts(binding for own in chosen.values() for binding in own))
    users = {part: [slot for slot, own in defaults.bindings.items() if part in _parts(own)] for part in controls}
    return {action: users for _, action in chosen}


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


def _parts(bindings: Iterable[Binding]) -> set[str]:
    return {part for binding in bindings for part in binding.parts}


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
