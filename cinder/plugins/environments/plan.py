"""A compiled `environment` manifest."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cinder.extend import Array, Awaited, GameExpression, Location, Target, Variation


class Range(NamedTuple):
    """Numbers between two arrays of one shape and type."""

    low: Array
    high: Array


@dataclass(frozen=True, kw_only=True)
class Action:
    where: Location
    how: str
    """`sets`, `input`, `force` or `torque`."""
    name: str
    """Of the input action, or of the body."""
    target: Target | None = None
    range: Range | None = None
    choices: Array | None = None
    """In place of `range`: the value for each whole number."""
    is_stick: bool = False
    """Whether a diagonal is cut to length 1, as a player's is."""
    is_control: bool = False
    """Whether an `input` names a control, such as `key.space`."""
    player: int | None = None


@dataclass(frozen=True, kw_only=True)
class Observation:
    where: Location
    range: Range


@dataclass(frozen=True, kw_only=True)
class Numbers(Observation):
    parts: tuple[GameExpression, ...]
    is_bounded: bool


@dataclass(frozen=True, kw_only=True)
class Joints(Observation):
    entities: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Rays(Observation):
    entity: str
    directions: Array
    """(n, 3) unit vectors, in the entity's axes."""
    offset: Array
    distance: float
    layers: Sequence[str] | None


@dataclass(frozen=True, kw_only=True)
class Picture(Observation):
    entity: str
    resource: str
    size: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class EnvironmentPlan:
    scene: Path
    max_steps: int | None
    ticks_per_step: int
    actions: Mapping[str, Action]
    observations: Mapping[str, Observation]
    reward: GameExpression | None
    score: GameExpression | None
    terminated: GameExpression | None
    info: Mapping[str, GameExpression]
    reset: Variation
    size: tuple[int, int]
    """Of what `render` returns."""
    awaited: Sequence[Awaited]

    @property
    def pictures(self) -> dict[str, Picture]:
        return {name: each for name, each in self.observations.items() if isinstance(each, Picture)}

    @property
    def targets(self) -> list[Target]:
        """All that an action or a reset sets."""
        return [*self.action_targets, *(entry.target for entry in self.reset.entries)]

    @property
    def action_targets(self) -> list[Target]:
        return [action.target for action in self.actions.values() if action.target]

    @property
    def entities(self) -> list[str]:
        """All that it names."""
        return sorted(filter(None, set(self._names())))

    def _names(self) -> Iterator[str]:
        expressions: list[Any] = [self.reward, self.score, self.terminated, *self.info.values()]
        expressions += [entry.value for entry in self.reset.entries]
        for each in self.observations.values():
            expressions += each.parts if isinstance(each, Numbers) else ()
            yield from each.entities if isinstance(each, Joints) else ()
            yield each.entity if isinstance(each, Rays | Picture) else ""
        yield from (one.name for each in filter(None, expressions) for one in each.references.values())
        yield from (name for target in self.targets for name in target.entities)
        yield from (action.name for action in self.actions.values() if action.how in ("force", "torque"))
