"""Lets a system without a query say when it has nothing to do, so that frames can leave it out."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from cinder.ecs.component import Component

if TYPE_CHECKING:
    from cinder.ecs.world import World

F = TypeVar("F", bound=Callable[..., Any])


def runs_with(*kinds: type[Component]) -> Callable[[F], F]:
    """The system runs only while some entity has one of these, and once more after the last has gone."""
    return lambda function: _marked(function, "runs_with", kinds)


def runs_if(is_needed: Callable[[Any], bool]) -> Callable[[F], F]:
    """`is_needed` gets the context. It is asked again only when a subsystem, the schedule or the archetypes change."""
    return lambda function: _marked(function, "runs_if", is_needed)


def _marked(function: F, name: str, value: object) -> F:
    setattr(function, name, value)
    return function


class Presence:
    """Follows the components of a `runs_with`."""

    def __init__(self, world: "World", kinds: tuple[type[Component], ...]) -> None:
        self._world, self._kinds = world, kinds
        self._served: list[int] | None = None

    @property
    def has_any(self) -> bool:
        return any(self._world.matching((kind,)) for kind in self._kinds)

    @property
    def is_owed(self) -> bool:
        """Whether any have come or gone since the last call of `served`."""
        return self._served != self._layouts()

    def served(self) -> None:
        self._served = self._layouts()

    def _layouts(self) -> list[int]:
        return [self._world._changes[kind].layout for kind in self._kinds]
