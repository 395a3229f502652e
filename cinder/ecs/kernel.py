"""`@cinder.kernel`: a system that numba compiles, with bounds checks, to run on the workers without the GIL."""

from collections import namedtuple
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, NamedTuple

import numpy as np

from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.ecs.terms import Term

_VIEW_PREFIX = "View"


class KernelContext(NamedTuple):
    dt: float
    time: float
    tick: int


Entries = dict[tuple[type, ...], Callable[[KernelContext, int, tuple[Any, ...]], None]]
"""A kernel's machine code, by the classes of its views. Calling that saves numba from working out their types."""


class KernelFault(Exception):
    def __init__(self, message: str, hint: str, file: str, line: int) -> None:
        super().__init__(message)
        self.hint, self.file, self.line = hint, file, line


def __getattr__(name: str) -> Any:
    """Makes the named tuples that kernels get as views. numba's cache finds a class again by its module and name."""
    prefix, *parts = name.split("-")
    if prefix != _VIEW_PREFIX:
        raise AttributeError(name)
    field_names = [part.split(":")[0] for part in parts]
    view: Any = namedtuple(_VIEW_PREFIX, field_names or ["no_fields"], module=__name__)  # type: ignore[misc]
    view.__qualname__ = name
    view.__shapes__ = [tuple(map(int, part.split(":")[1:])) for part in parts]  # type: ignore[attr-defined]
    globals()[name] = view
    return view


def kernel_view(kind: type[Record], column: Callable[[Field], Any]) -> Any:
    """A component's columns as a kernel sees them. Those that hold Python strings are left out."""
    visible = [field for field in kind._fields.values() if field.dtype is not np.object_]
    name = "-".join([_VIEW_PREFIX, *(":".join([field.name, *map(str, field.shape)]) for field in visible)])
    return (globals().get(name) or __getattr__(name))._make([column(field) for field in visible] or [0])


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.versions: dict[tuple[Term | str, ...], object] = {}
        """What was last prepared for each query. Holding it lets a reloaded kernel that means the same use it too."""
        self._for_numba: Any = None

    def __call__(self, *arguments: Any) -> Any:
        """Runs the plain Python function. The schedule runs the compiled one."""
        return self.function(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """Lets a `numba.njit` function that Python calls use a kernel's helper."""
        from cinder.core.jit import numba

        self._for_numba = self._for_numba or numba.njit(boundscheck=True, error_model="numpy")(self.function)
        return numba.typeof(self._for_numba)


def kernel(function: Callable[..., Any]) -> Kernel:
    """A decorator that has numba compile a system, or a helper that one calls. Such a system runs on worker threads."""
    return Kernel(function)
