"""What numba freezes into a kernel: its code, its helpers' code, and the values that they read from outside."""

import dis
import hashlib
import inspect
import sys
import types
from collections.abc import Callable, Collection, Iterator
from enum import Enum
from functools import partial
from typing import Any

import numpy as np

from cinder.core.jit import numba
from cinder.ecs.kernel import Kernel
from cinder.manifest.python_code import is_library

_LIBRARIES = frozenset([*sys.stdlib_module_names, "numpy", "numba"])
_LARGEST_FROZEN = 10**6  # bytes; numba reads a larger array, or one with gaps, where it lies
_PLAIN = int | float | complex | str | bytes | slice | np.generic | np.dtype | Enum | numba.types.Type | None


def in_library(value: Any) -> bool:
    """Whether a module or a function is Python's, numpy's or numba's, and so is the same in every run."""
    name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
    top = name.partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None)
    return top in _LIBRARIES and (top in ("numpy", "numba") or is_library(file))


def unwrapped(value: Any) -> Any:
    """The Python function behind a kernel, a `numba.njit` or a `numba.vectorize`. Anything else is as it is."""
    if isinstance(value, Kernel):
        return value.function
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        return value.py_func
    return value.__wrapped__ if isinstance(value, numba.np.ufunc.dufunc.DUFunc) else value


def fixed_signatures(helper: Any) -> list[Any]:
    """The signatures that a helper's decorator gave, to which its arguments are converted."""
    if isinstance(helper, numba.core.dispatcher.Dispatcher):
        return [] if helper._can_compile else list(helper.nopython_signatures)
    return list(helper._dispatcher.overloads) if getattr(helper, "_frozen", False) else []


def kept_options(helper: Any) -> dict[str, Any]:
    """Those of a helper's decorator that change its results."""
    options = getattr(helper, "targetoptions", {}) | {"locals": getattr(helper, "locals", None)}
    return {name: options[name] for name in ("fastmath", "error_model", "locals") if options.get(name)}


class Inputs:
    """Taken at one moment. Kernels with the same `digest` have the same machine code, on any machine."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.live_arrays: list[np.ndarray[Any, Any]] = []
        """Those whose addresses are compiled in. Such code is good for this process only."""
        self.recursive = False
        """numba crashes when it runs recursive code from its cache."""
        self._callers: list[Any] = []
        self._bindings: list[tuple[str, Callable[[], Any], Any]] = []
        self._tables: list[tuple[str, Any, tuple[Any, bytes]]] = []
        self._hash = hashlib.sha256()
        self._functions: dict[Any, int] = {}
        self._followed: set[tuple[int, str]] = set()
        self._attribute_names: dict[str, None] = {}
        self._passed_modules: list[types.ModuleType] = []
        self._add_function(function)
        self._follow_passed_modules()
        self.digest = self._hash.hexdigest()[:16]

    @property
    def names(self) -> Collection[str]:
        """Every global and attribute that the code mentions."""
        return self._attribute_names

    @property
    def can_change(self) -> bool:
        return bool(self._bindings or self._tables)

    def first_change(self) -> str | None:
        """The name of something that has been replaced or written to since."""
        for name, read, value in self._bindings:
            if read() is not value:
                return name
        for name, table, contents in self._tables:
            if (table.shape, table.tobytes()) != contents:
                return name
        return None

    def _note(self, *parts: Any) -> None:
        self._hash.update(repr(parts).encode())

    def _add(self, name: str, value: Any) -> None:
        function = unwrapped(value)
        if inspect.isfunction(function) and not in_library(function):
            self._note(type(value).__name__, fixed_signatures(value), _sorted_options(value))
            self._add_function(function)
        elif isinstance(value, np.ndarray | np.void):
            self._add_table(name, value)
        elif isinstance(value, tuple):
            self._note(type(value).__name__, getattr(value, "_fields", len(value)))
            for item in value:
                self._add(name, item)
        elif isinstance(value, _PLAIN):
            self._note(type(value).__name__, value.item() if isinstance(value, np.generic) else value)
        elif isinstance(value, type):
            members = list(value) if issubclass(value, Enum) else getattr(value, "_fields", ())
            self._note(value, members, getattr(value, "_field_defaults", None))
        else:
            self._note(type(value).__name__, getattr(value, "__module__", None), getattr(value, "__name__", None))
            if inspect.ismodule(value) and not in_library(value):
                self._passed_modules.append(value)

    def _add_table(self, name: str, table: Any) -> None:
        self._note(table.shape, table.dtype, table.strides)
        if table.nbytes > _LARGEST_FROZEN or not table.flags.forc:
            self._note(id(table))
            self.live_arrays.append(table)
        else:
            self._hash.update(contents := table.tobytes())
            self._tables.append((name, table, (table.shape, contents)))

    def _add_function(self, function: Any) -> None:
        known = function in self._functions
        self._note(self._functions.setdefault(function, len(self._functions)))
        self.recursive |= function in self._callers
        if known:
            return
        code = function.__code__
        self._callers.append(function)
        self._note(function.__name__, _described(code))
        self._add(function.__name__, (function.__defaults__, *(function.__kwdefaults__ or {}).items()))
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        for inner in _with_nested(code):
            self._attribute_names |= dict.fromkeys(inner.co_names)
            for operation, name, attributes in _loads(inner):
                if operation == "LOAD_GLOBAL" and name in function.__globals__:
                    self._follow(name, function.__globals__, partial(function.__globals__.get, name), attributes)
                elif operation == "LOAD_DEREF" and name in cells:
                    self._follow(name, cells[name], partial(getattr, cells[name], "cell_contents"), attributes)
        self._callers.pop()

    def _follow(self, name: str, owner: Any, read: Callable[[], Any], attributes: list[str]) -> None:
        """Adds a variable or, if it is a module of the game's, the attribute that is taken from it."""
        value = read()
        is_module = inspect.ismodule(value)
        if is_module and in_library(value):
            self._note(name, value.__name__)
            return
        if is_new := (id(owner), name) not in self._followed:
            self._followed.add((id(owner), name))
            self._bindings.append((name, read, value))
        if is_module and attributes:
            self._follow_attribute(value, attributes[0], attributes[1:])
        elif is_new or not isinstance(value, np.ndarray):
            self._note(name)
            self._add(name, value)

    def _follow_attribute(self, module: types.ModuleType, name: str, further: list[str]) -> None:
        self._follow(f"{module.__name__}.{name}", module, partial(getattr, module, name, None), further)

    def _follow_passed_modules(self) -> None:
        """A module that is put in a variable may have any attribute taken that any of the code names."""
        done: set[tuple[types.ModuleType, str]] = set()
        while pending := [
            (module, name)
            for module in self._passed_modules
            for name in self._attribute_names
            if name in vars(module) and (module, name) not in done
        ]:
            done.update(pending)
            for module, name in pending:
                self._follow_attribute(module, name, [])


def _sorted_options(helper: Any) -> list[tuple[str, Any]]:
    return [(name, sorted(each) if isinstance(each, set) else each) for name, each in kept_options(helper).items()]


def _with_nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _with_nested(constant)


def _loads(code: types.CodeType) -> Iterator[tuple[str, str, list[str]]]:
    """Each load of a variable from outside: its operation, its name, and the attributes that follow, as in `a.b.c`."""
    loads: list[tuple[str, str, list[str]]] = []
    attributes: list[str] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            attributes = []
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                loads.append((instruction.opname, instruction.argval, attributes))
    return iter(loads)


def _described(code: types.CodeType) -> str:
    """All but where it stands in its file."""
    constants = [_described(each) if inspect.iscode(each) else each for each in code.co_consts]
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return repr((code.co_code, code.co_exceptiontable, code.co_argcount, code.co_flags, names, constants))
