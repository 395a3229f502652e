"""The bindings of the active contexts, arranged so that an event touches only the actions that it can change."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from cinder.core.errors import InputError, suggest
from cinder.input.bindings import Bindings, Slot
from cinder.input.language import PARTS, Binding, parse_binding
from cinder.manifest.grammar import TextError


class Claim(NamedTuple):
    """Another binding takes this physical control whenever these buttons are held."""

    part: str
    held: tuple[str, ...]
    in_order: bool
    """Whether they must have been pressed before it."""
    by_chord: bool
    """Whether it wins as the longer chord, not by priority."""


@dataclass(frozen=True)
class Entry:
    key: tuple[Slot, Binding]
    binding: Binding
    claims: frozenset[Claim]
    deaf_to: frozenset[int | None] = frozenset()
    """The players who have another binding in its place."""


class Table:
    """`priorities` holds the active contexts. `unranked` is as `Choices.unranked` gives it."""

    def __init__(
        self,
        bindings: Bindings,
        widths: Mapping[str, int],
        priorities: Mapping[str, int],
        unranked: Collection[tuple[Slot, Slot, str]],
        deaf_to: Mapping[tuple[Slot, Binding], frozenset[int | None]] = {},
    ) -> None:
        self.widths = widths
        self.entries: dict[str, list[Entry]] = {action: [] for action in widths}
        self.affected: dict[str, dict[str, None]] = defaultdict(dict)
        """For each physical control, the actions that depend on it."""
        live = [(slot, binding) for slot, own in bindings.items() if slot[0] in priorities for binding in own]
        users: dict[str, set[tuple[Slot, Binding]]] = defaultdict(set)
        for slot, binding in live:
            for part in binding.parts:
                users[part].add((slot, binding))

        def lead(first: Slot, second: Slot, part: str) -> int:
            difference = priorities[first[0]] - priorities[second[0]]
            higher, lower = (first, second) if difference > 0 else (second, first)
            return 0 if (higher, lower, part) in unranked else difference

        for slot, binding in dict.fromkeys(live):
            claims = frozenset(
                Claim(part, other.held, other.is_button, ahead == 0)
                for part in binding.parts
                for other_slot, other in users[part]
                if (ahead := lead(other_slot, slot, part)) > 0 or (ahead == 0 and _extends(other, binding))
            )
            self.entries[slot[1]].append(
                Entry((slot, binding), binding, claims, deaf_to.get((slot, binding), frozenset()))
            )
            for control in (*binding.held, *binding.controls, *(each for claim in claims for each in claim.held)):
                for part in PARTS[control]:
                    self.affected[part][slot[1]] = None
        timings = ((slot[1], binding.timing) for slot, binding in live)
        self.timed = list(dict.fromkeys(action for action, timing in timings if timing and timing[0] == "hold"))
        """The actions that the passing of time can press."""

    def known(self, action: str) -> str:
        if action not in self.widths:
            hint = suggest(action, self.widths) if self.widths else "the project's `input` declares none"
            raise InputError(f"there is no action `{action}`; {hint}")
        return action

    def loose(self, text: str) -> Entry:
        """A control or a binding that stands in place of an action."""
        if not (isinstance(text, str) and "." in text):
            self.known(str(text))
        try:
            return _loose(text)
        except TextError as error:
            raise InputError(f"in `{text[:200]}`: {error}" + (f"; {error.hint}" if error.hint else "")) from None


@lru_cache(256)
def _loose(text: str) -> Entry:
    if (binding := parse_binding(text)).timing:
        raise TextError(f"`{binding.timing[0]}` works only in an input map")
    return Entry((("", text), binding), binding, frozenset())


def _extends(longer: Binding, shorter: Binding) -> bool:
    return len({*longer.held}) > len({*shorter.held}) and longer.holds_all_of(shorter)
