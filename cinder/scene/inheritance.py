"""What some entities have of a component at one step of the chain, and which file each field comes from."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from cinder.manifest.document import Document, Keys
from cinder.scene.lineage import table_at
from cinder.scene.migrations import Place, Step, followed
from cinder.scene.outline import Layer


class Blank(Enum):
    UNSET = "unset"
    """No value. In an override it hides what is inherited, and is in the end written as today's default."""
    LOST = "lost"
    """What the value was cannot be told, since its file has had later steps."""


UNSET, LOST = Blank.UNSET, Blank.LOST


class Presence(Enum):
    NONE = 0
    TAKEN = 1
    DOUBTFUL = 2
    CERTAIN = 3


class FileAtStep:
    """`ahead` has the steps from this one on that the file has already had. It is then read through them."""

    def __init__(self, data: dict[str, Any], ahead: Sequence[Step], exists: Callable[[Place], bool]) -> None:
        self.data = data
        self.ahead = ahead
        self._exists = exists

    def presence(self, keys: Keys, component: str) -> Presence:
        table = table_at(self.data, keys)
        now = followed(Place(component), self.ahead)[0] if self.ahead else Place(component)
        if now is None:
            moved = (self._held(table, place) for place in self._moved(component, outward=True))
            return Presence.CERTAIN if any(moved) else Presence.DOUBTFUL if table else Presence.NONE
        if (fields := table.get(now.component)) is False:
            return Presence.TAKEN
        if not isinstance(fields, dict):
            return Presence.NONE
        return self._before_moves(table, component, fields) if self.ahead else Presence.CERTAIN

    def _held(self, table: dict[str, Any], now: Place | None) -> bool:
        return now is not None and now.field in table_at(table, (now.component,))

    def _moves(self, component: str, *, outward: bool) -> Iterator[tuple[Step, Sequence[Step]]]:
        """The steps that move a field out of the component or into it, each with the steps after it."""
        for position, step in enumerate(self.ahead):
            end = step.source if outward else step.target
            if step.op == "move_field" and end and end.component == component:
                yield step, self.ahead[position + 1 :]
            elif step.source == Place(component):
                component = step.target.component if step.target else ""

    def _moved(self, component: str, *, outward: bool) -> list[Place | None]:
        return [
            followed(step.target, later)[0] for step, later in self._moves(component, outward=outward) if step.target
        ]

    def _before_moves(self, table: dict[str, Any], component: str, fields: dict[str, Any]) -> Presence:
        """A component that holds only what was moved to it is taken to have come with that."""
        moves = list(self._moves(component, outward=False))
        arrived = self._moved(component, outward=False)
        sources = (followed(Place(step.source.component), later)[0] for step, later in moves)
        could_arrive = any(source is None or source.component in table for source in sources)
        if not could_arrive:
            return Presence.CERTAIN
        later = moves[0][1]
        computed = [followed(s.source, later[at:])[0] for at, s in enumerate(later) if s.op == "set_field"]
        own = fields.keys() - {place.field for place in arrived if place}
        if own - {place.field for place in computed if place}:
            return Presence.CERTAIN
        return Presence.DOUBTFUL if own else Presence.NONE

    def gives(self, keys: Keys, place: Place) -> tuple[bool, Any]:
        """Whether the entry gives the field, and what."""
        now, same = followed(place, self.ahead) if self.ahead else (place, True)
        if now is None:
            return True, LOST
        fields = table_at(self.data, (*keys, now.component))
        if now.field in fields:
            return True, fields[now.field] if same else LOST
        return any(step.op == "call" for step in self.ahead) and not self._exists(now), LOST


class Giver(NamedTuple):
    layer: Layer
    document: Document
    file: FileAtStep
    is_certain: bool


class Given(NamedTuple):
    value: Any
    giver: Giver | None = None
    """None for a value that a step has made for the entities in hand."""


class Holding:
    """A component as some layers leave it."""

    def __init__(self, layers: Sequence[Layer], component: str, file_of: Callable[[Document], FileAtStep]) -> None:
        self.component = component
        self.givers: list[Giver] = []
        """The overriding ones first."""
        self.taken_in: list[Layer] = []
        """The layers in which some file takes it away."""
        for layer in reversed(layers):
            count = len(self.givers)
            for document in reversed(layer.files):
                presence = (file := file_of(document)).presence(layer.keys, component)
                if presence is Presence.TAKEN:
                    self.taken_in.append(layer)
                    if len(self.givers) == count:  # otherwise a table has replaced the base's `false`
                        return
                    break
                if presence is not Presence.NONE:
                    self.givers.append(Giver(layer, document, file, presence is Presence.CERTAIN))

    @property
    def is_present(self) -> bool:
        return any(giver.is_certain for giver in self.givers)

    @property
    def ahead(self) -> list[Giver]:
        """The givers whose files have already had the step."""
        return [giver for giver in self.givers if giver.file.ahead]

    def find(self, field: str) -> Given:
        for giver in self.givers:
            gives, value = giver.file.gives(giver.layer.keys, Place(self.component, field))
            if gives:
                return Given(value, giver)
        return Given(UNSET)

    def names(self) -> list[str]:
        """The fields that are given, but for those in files that are ahead."""
        givers = (giver for giver in reversed(self.givers) if not giver.file.ahead)
        tables = (table_at(giver.file.data, (*giver.layer.keys, self.component)) for giver in givers)
        return list(dict.fromkeys(name for table in tables for name in table))
