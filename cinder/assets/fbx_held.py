"""ufbx's bindings hand out an element without counting the reference, so dropping one frees it while it is in use."""

from collections.abc import Iterator
from typing import Any

_KEPT: list[Any] = []


class Held:
    """One of ufbx's objects, as `own`. Neither it nor anything that is reached through it is ever dropped."""

    def __init__(self, own: Any) -> None:
        _KEPT.append(own)
        self.own = own

    def __getattr__(self, name: str) -> Any:
        return _held(getattr(self.own, name))

    def __getitem__(self, index: int) -> Any:
        return _held(self.own[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self.own)

    def __bool__(self) -> bool:
        return True


def _held(value: Any) -> Any:
    is_native = type(value).__module__.startswith("ufbx") and not isinstance(value, tuple | int)
    return Held(value) if is_native else value
