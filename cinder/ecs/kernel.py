"""`@cinder.kernel`: a system that numba compiles, with bounds checks, to run on the workers without the GIL."""

import hashlib
import inspect
import re
import types
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import cached_property, update_wrapper
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from cinder.core.arrays import read_only
from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.ecs.terms import Term
from cinder.manifest.python_code import is_library

_VIEW_PREFIX = "View"
_IN_USE: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
"""Compiled kernels by what they mean, so that reloading a module compiles only those that have changed."""


class _FileText(bytes):
    """An ingredient that changes with any edit of a file."""


class _FilePath(bytes):
    """An ingredient that differs between a game's author and its players."""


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

    def __call__(self, *arguments: Any) -> Any:
        """Runs the plain Python function. The schedule runs the compiled one."""
        return self.function(*arguments)

    @cached_property
    def compiled(self) -> Any:
        """Takes a `KernelContext`, the number of rows, and a tuple of views."""
        from cinder.core.jit import numba
        from cinder.ecs import kernel_entry

        # numba names cache files after the function and notices edits to its file only. So the name is made to depend
        # on everything that the function uses.
        source: Any = self.function
        parts = list(_ingredients(source, set()))
        meaning = b"\0".join(part for part in parts if not isinstance(part, _FileText))
        if (known := _IN_USE.get(meaning)) is not None:
            return known
        entry = types.FunctionType(kernel_entry.enter.__code__, vars(kernel_entry) | {"system": self._inner})
        digest = hashlib.sha256(b"\0".join(part for part in parts if not isinstance(part, _FilePath))).hexdigest()[:16]
        entry.__qualname__ = f"{source.__name__}_{digest}"
        made = _IN_USE[meaning] = numba.njit(nogil=True, cache=Path(source.__code__.co_filename).is_file())(entry)
        return made

    @cached_property
    def _inner(self) -> Any:
        from cinder.core.jit import numba

        bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
        return numba.njit(boundscheck=True, error_model="numpy", **bare)(self.function)

    @property
    def _numba_type_(self) -> Any:
        """Lets one kernel call another."""
        return self._inner._numba_type_

    def prepare(self, terms: Sequence[Term]) -> Entries:
        """Compiles for every way that a query can call it, so that none compiles in mid-game. Raises `KernelFault`."""
        from cinder.core.jit import numba

        entries = {}
        choices = [[_empty_view(term), *([None] if term.filter == "optional" else [])] for term in terms]
        for views in product(*choices):
            try:
                signature = tuple(map(numba.typeof, (KernelContext(0.0, 0.0, 0), 0, views)))
                entries[tuple(map(type, views))] = self.compiled.compile(signature)
            except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
                raise self._fault(re.sub(r"\x1b\[[0-9;]*m", "", str(error))) from error
        return entries

    def _fault(self, text: str) -> KernelFault:
        code = self.function.__code__
        places = [(file, int(n)) for file, n in re.findall(r'File "(.+?)", line (\d+)', text) if not is_library(file)]
        file, line = places[0] if places else (code.co_filename, code.co_firstlineno)
        if re.search(r"setitem\(readonly array|Cannot modify readonly|i\w+\(readonly array", text):
            return KernelFault("it writes a column without `mut`", "put `mut` before the query's term", file, line)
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


def _names_in(code: types.CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if inspect.iscode(constant) for name in _names_in(constant)]
    return [*code.co_names, *inner]


def _described(code: types.CodeType) -> str:
    """All but where it stands in its file."""
    constants = [_described(each) if inspect.iscode(each) else each for each in code.co_consts]
    return repr((code.co_code, code.co_argcount, code.co_names, code.co_varnames, constants))


def _ingredients(value: Any, seen: set[int], names: Sequence[str] = ()) -> Iterator[bytes]:
    """The source of a function, and of the functions and the constants that numba would freeze into it."""
    value = value.function if isinstance(value, Kernel) else getattr(value, "py_func", value)
    if inspect.isfunction(value) or inspect.ismodule(value):
        file = value.__code__.co_filename if inspect.isfunction(value) else getattr(value, "__file__", None)
        if is_library(file) or (inspect.isfunction(value) and id(value) in seen):
            yield value.__name__.encode()
            return
        scope = vars(value)
        if inspect.isfunction(value):
            seen.add(id(value))
            yield _FilePath(str(file).encode())
            yield f"{value.__name__} {_described(value.__code__)} {value.__defaults__}".encode()
            yield _FileText(Path(str(file)).read_bytes() if Path(str(file)).is_file() else b"")
            names, scope = _names_in(value.__code__), {**value.__globals__, **inspect.getclosurevars(value).nonlocals}
            names += value.__code__.co_freevars
        for name in names:
            if name in scope and scope[name] is not value:
                yield from _ingredients(scope[name], seen, [other for other in names if other != name])
    elif isinstance(value, np.ndarray):
        yield repr((value.shape, value.dtype)).encode() + value.tobytes()
    elif isinstance(value, int | float | complex | str | tuple | np.generic | np.dtype | Enum):
        yield repr(value).encode()
    elif isinstance(value, type):
        yield repr((value, [*(value if issubclass(value, Enum) else getattr(value, "_fields", ()))])).encode()
    else:  # such as a ufunc
        yield str(getattr(value, "__name__", "")).encode()
