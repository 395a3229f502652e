"""What the UI needs of the running game. The App's `Context` and the `Input` subsystem are the real things."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from cinder import World
from cinder.extend import DeviceEvent, Events, Settings

T = TypeVar("T")


class Listening(Protocol):
    waiting: bool
    binding: str | None
    cancelled_by: set[str]

    @property
    def conflicts(self) -> Sequence[Any]: ...

    def cancel(self) -> None: ...


class Controls(Protocol):
    interceptor: Callable[[DeviceEvent], bool] | None
    relative_mouse: bool

    def listen(self, action: str, index: int, *, part: str | None, context: str | None) -> Listening: ...

    def save_bindings(self) -> None: ...

    def caption(self, action: str, index: int, part: str | None, context: str | None) -> str: ...

    def free_pointer(self, free: bool) -> None: ...


class Host(Protocol):
    world: World
    events: Events
    settings: Settings
    state: str

    def get(self, kind: type[T]) -> T: ...

    @property
    def input(self) -> Controls: ...
