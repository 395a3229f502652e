"""Undo and redo."""

from collections import deque
from dataclasses import dataclass, replace

from cinder.extend import Array, Record
from cinder.plugins.editor.data import Data

MAX_STEPS = 200


@dataclass(frozen=True)
class Write:
    """A change to one field in the running world."""

    entity: int
    """0 for a resource."""
    kind: type[Record]
    field: str
    before: Array
    after: Array

    @property
    def place(self) -> tuple[int, type[Record], str]:
        return self.entity, self.kind, self.field

    def reversed(self) -> "Write":
        return replace(self, before=self.after, after=self.before)


@dataclass(frozen=True)
class Step:
    label: str
    versions: tuple[Data, Data] | None
    """The scene's data before and after, unless the change is one that cannot be saved."""
    write: Write | None = None
    selected: tuple[str | None, str | None] = (None, None)

    def reversed(self) -> "Step":
        write = self.write and self.write.reversed()
        return Step(self.label, self.versions and self.versions[::-1], write, self.selected[::-1])


class History:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=MAX_STEPS)
        self.undone: deque[Step] = deque()

    def add(self, step: Step) -> None:
        self.done.append(step)
        self.undone.clear()

    def forget_world(self) -> None:
        """For when the entities have been made anew: only the changes to the data still mean anything."""
        for steps in (self.done, self.undone):
            kept = [replace(step, write=None) for step in steps if step.versions]
            steps.clear()
            steps.extend(kept)
