"""`@cinder.kernel`: a system that numba compiles, with bounds checks, to run on the workers without the GIL."""

import re
from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import update_wrapper
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.core.arrays import read_only
from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.ecs.terms import Term
from cinder.manifest.python_code import is_library

if TYPE_CHECKING:
    from cinder.ecs.kernel_inputs import Inputs
    from cinder.ecs.kernel_versions import Version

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
    view._shapes = [tuple(map(int, part.split(":")[1:])) for part in parts]  # type: ignore[attr-defined]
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
        self.versions: dict[tuple[Term, ...], Version] = {}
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

    def prepare(self, terms: Sequence[Term]) -> Entries:
        """Compiles for every way that a query can call it, so that none compiles in mid-game. Raises `KernelFault`."""
        from cinder.ecs.kernel_inputs import Inputs  # imports numba
        from cinder.ecs.kernel_versions import Follower

        choices = [[_empty_view(term), *([None] if term.filter == "optional" else [])] for term in terms]
        calls, inputs = list(product(*choices)), Inputs(self.function)
        version = self.versions[tuple(terms)] = self.compile(inputs, calls)
        return Follower(self, inputs, calls, version).entries if inputs.can_change else version.entries

    def compile(self, inputs: "Inputs", calls: Sequence[tuple[Any, ...]], *, cache: bool = True) -> "Version":
        from cinder.core.jit import numba
        from cinder.ecs.kernel_versions import version_of

        try:
            return version_of(self, inputs, calls, cache=cache)
        except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
            raise self._fault(re.sub(r"\x1b\[[0-9;]*m", "", str(error))) from error

    def _fault(self, text: str) -> KernelFault:
        code = self.function.__code__
        places = [(file, int(n)) for file, n in re.findall(r'File "(.+?)", line (\d+)', text) if not is_library(file)]
        file, line = places[0] if places else (code.co_filename, code.co_firstlineno)
        if re.search(r"setitem\(readonly array|Cannot modify readonly|i\w+\(readonly array", text):
            return KernelFault("it writes a column without `mut`", "put `mut` before the query's term", file, line)
        if refused := re.search(r"^(.* cannot be bounds-checked)$", text, re.MULTILINE):
            hint = (
                "a kernel can call numpy, `math`, and functions with `cinder.kernel`, `numba.njit` or `numba.vectorize`"
            )
            return KernelFault(refused[1].strip(), hint, file, line)
        if unknown := re.search(r"Unknown attribute '(\w+)' of type (\w+)", text):
            hint = "ctx has dt, time and tick; views have every field but strings and assets; test `optional` for None"
            return KernelFault(f"`{unknown[1]}` is not available in a kernel", hint, file, line)
        reason = next((line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")), text)
        return KernelFault(reason.strip()[:300], "a kernel is compiled by numba in nopython mode", file, line)


def kernel(function: Callable[..., Any]) -> Kernel:
    """Marks a system, or a helper that one calls, for compiling. Its `ctx` has `dt`, `time` and `tick`."""
    return Kernel(function)


def _empty_view(term: Term) -> Any:
    def column(field: Field) -> Any:
        array = np.zeros((0, *field.shape), field.dtype)
        return array if term.mutable else read_only(array)

    return kernel_view(term.kind, column)
