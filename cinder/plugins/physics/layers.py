"""The project's named layers, and which of them collide."""

from collections.abc import Iterable, Mapping
from typing import Any

from cinder.extend import as_list, suggest
from cinder.plugins.physics.backend import MAX_LAYERS
from cinder.plugins.physics.results import PhysicsError


class Layers:
    """Made from the project's table for physics. Two layers collide unless either ignores the other."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        tables = config.get("layers", {})
        self.numbers = {name: number for number, name in enumerate({"default": None} | tables)}
        self.all = (1 << min(len(self.numbers), MAX_LAYERS)) - 1
        self.masks = [self.all] * len(self.numbers)
        """By layer: a bit for each layer that it collides with."""
        for name, table in tables.items():
            for other in self.numbers.keys() & as_list(table.get("ignores", [])):
                self.masks[self.numbers[name]] &= ~(1 << self.numbers[other])
                self.masks[self.numbers[other]] &= ~(1 << self.numbers[name])

    def hint(self, name: str) -> str:
        nearest = suggest(name, self.numbers)
        return nearest if nearest.endswith("?") else f"{nearest}, or declare it in `subsystems.physics.layers`"

    def mask(self, names: str | Iterable[str] | None) -> int:
        """The bits of these layers, or of all for None."""
        if names is None:
            return self.all
        mask = 0
        for name in names if isinstance(names, Iterable) and not isinstance(names, str) else [names]:
            if name not in self.numbers:
                raise PhysicsError(f"unknown layer `{name}`; {self.hint(str(name))}")
            mask |= 1 << self.numbers[name]
        return mask
