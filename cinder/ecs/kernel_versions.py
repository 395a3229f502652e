"""A kernel's machine code, which is made again when something that is compiled into it changes."""

import re
import threading
import types
import zlib
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from cinder.core.arrays import read_only
from cinder.core.errors import EcsError
from cinder.core.jit import numba
from cinder.core.quick_numba import cache_quickly
from cinder.ecs import kernel_checks, kernel_context, kernel_entry
from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.ecs.kernel import Entries, Kernel, KernelContext, KernelFault, kernel_view
from cinder.ecs.kernel_checks import CheckedCopies, checking_libraries
from cinder.ecs.kernel_context import ContextMaker
from cinder.ecs.kernel_inputs import Inputs
from cinder.ecs.terms import Term
from cinder.manifest.python_code import is_library

MOST_CHANGES, WITHIN_RUNS = 4, 600
"""A kernel whose inputs take new values more often than this would spend the game compiling."""
_KEPT_VERSIONS = 8
_SOURCES = b"".join(Path(str(each.__file__)).read_bytes() for each in (kernel_checks, kernel_context))
_RULES = f"{zlib.crc32(_SOURCES):08x}"  # the cache cannot tell that those have changed


@dataclass(eq=False)
class Version:
    dispatcher: Any
    entries: Entries
    live_arrays: list[Any]
    """Kept, since it has their addresses."""


_IN_USE: WeakValueDictionary[tuple[Any, ...], Version] = WeakValueDictionary()
"""By what they mean, so that reloading a module compiles only the kernels that have changed."""


def prepare(
    kernel: Kernel, terms: Sequence[Term], reads: Collection[type[Record]]
) -> tuple[Entries, ContextMaker | None]:
    """Compiles for every way that a query can call it, so that none compiles in mid-game. `reads` are the classes in
    its `access`. Also returns what makes its `ctx`, if the plain one will not do. Raises `KernelFault`."""
    choices = [[_empty_view(term), *([None] if term.filter == "optional" else [])] for term in terms]
    maker = ContextMaker((inputs := Inputs(kernel.function)).names, reads)
    ctx = maker.sample() if maker.is_needed else KernelContext(0.0, 0.0, 0)
    calls = [(ctx, 0, views) for views in product(*choices)]
    version = kernel.versions[(*terms, *sorted(map(repr, reads)))] = _compiled(kernel, inputs, calls)
    entries = Follower(kernel, inputs, calls, version).entries if inputs.can_change else version.entries
    return entries, maker if maker.is_needed else None


def _empty_view(term: Term) -> Any:
    def column(field: Field) -> Any:
        array = np.zeros((0, *field.shape), field.dtype)
        return array if term.mutable else read_only(array)

    return kernel_view(term.kind, column)


def _compiled(kernel: Kernel, inputs: Inputs, calls: Sequence[tuple[Any, ...]], *, cache: bool = True) -> Version:
    try:
        return _version_of(kernel, inputs, calls, cache=cache)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
        raise _fault(kernel, re.sub(r"\x1b\[[0-9;]*m", "", str(error))) from error
    except NotImplementedError as error:  # how numba refuses to set an attribute
        code, hint = kernel.function.__code__, "a kernel writes elements of its query's columns: `unit.hp[i] = 0`"
        raise KernelFault(
            "it sets a field that it can only read", hint, code.co_filename, code.co_firstlineno
        ) from error


def _fault(kernel: Kernel, text: str) -> KernelFault:
    code = kernel.function.__code__
    places = [(file, int(n)) for file, n in re.findall(r'File "(.+?)", line (\d+)', text) if not is_library(file)]
    file, line = places[0] if places else (code.co_filename, code.co_firstlineno)
    if re.search(r"setitem\(readonly array|Cannot modify readonly|i\w+\(readonly array", text):
        hint = "put `mut` before the query's term; what it finds through `ctx` can only be read"
        return KernelFault("it writes a column without `mut`", hint, file, line)
    if refused := re.search(r"^(.* cannot be bounds-checked)$", text, re.MULTILINE):
        hint = "a kernel can call numpy, `math`, and functions with `cinder.kernel`, `numba.njit` or `numba.vectorize`"
        return KernelFault(refused[1].strip(), hint, file, line)
    if unknown := re.search(r"Unknown attribute '(\w+)' of type (\w+)", text):
        hint = "views have every field but strings and assets; test `optional` for None"
        if unknown[2] in ("KernelContext", "Context"):
            hint = "ctx has dt, time, tick, entities, random(), despawn(), find() and the classes in `access`"
        return KernelFault(f"`{unknown[1]}` is not available in a kernel", hint, file, line)
    reason = next((line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")), text)
    return KernelFault(reason.strip()[:300], "a kernel is compiled by numba in nopython mode", file, line)


def _version_of(kernel: Kernel, inputs: Inputs, calls: Sequence[tuple[Any, ...]], *, cache: bool) -> Version:
    """`calls` has arguments for each way that it can be called. Raises numba's errors."""
    signatures = tuple(tuple(map(numba.typeof, call)) for call in calls)
    if (known := _IN_USE.get((inputs.digest, signatures))) is not None:
        return known
    scope = vars(kernel_entry) | {"system": CheckedCopies(f"{_RULES}_{inputs.digest}").of(kernel)}
    entry = types.FunctionType(kernel_entry.enter.__code__, scope)
    # numba names cache files after the function, and notices edits to its file only.
    entry.__qualname__ = f"{kernel.function.__name__}_{_RULES}_{inputs.digest}"
    cache = (
        cache and not (inputs.live_arrays or inputs.recursive) and Path(kernel.function.__code__.co_filename).is_file()
    )
    dispatcher = numba.njit(nogil=True)(entry)
    if cache:
        cache_quickly(dispatcher)
    with checking_libraries():
        entries = {
            tuple(map(type, call[2])): dispatcher.compile(each) for call, each in zip(calls, signatures, strict=True)
        }
    made = _IN_USE[inputs.digest, signatures] = Version(dispatcher, entries, inputs.live_arrays)
    return made


class Follower:
    """Calls a kernel that reads values from outside, in the version that has their present values."""

    def __init__(self, kernel: Kernel, inputs: Inputs, calls: Sequence[tuple[Any, ...]], version: Version) -> None:
        self._kernel, self._inputs, self._calls, self._version = kernel, inputs, calls, version
        self._versions = {inputs.digest: version}  # so that a value which goes to and fro compiles twice only
        self._runs = 0
        self._compiled_at: deque[int] = deque(maxlen=MOST_CHANGES)
        self._checked_for: KernelContext | None = None
        self._lock = threading.Lock()
        self.entries: Entries = {classes: partial(self._call, classes) for classes in version.entries}

    def _call(self, classes: tuple[type, ...], ctx: KernelContext, count: int, views: tuple[Any, ...]) -> None:
        if ctx is not self._checked_for:  # the calls of one run, on whichever threads, share their context
            with self._lock:
                if ctx is not self._checked_for:
                    self._runs += 1
                    if name := self._inputs.first_change():
                        self._follow(name)
                    self._checked_for = ctx
        self._version.entries[classes](ctx, count, views)

    def _follow(self, name: str) -> None:
        inputs = Inputs(self._kernel.function)
        known = self._versions.pop(inputs.digest, None)
        self._version = known or self._compile(name, inputs)
        self._inputs, self._versions[inputs.digest] = inputs, self._version
        if len(self._versions) > _KEPT_VERSIONS:
            del self._versions[next(iter(self._versions))]

    def _compile(self, name: str, inputs: Inputs) -> Version:
        """Only the first change is cached: it is most likely the game's start, and later ones could fill a disk."""
        code = self._kernel.function.__code__
        if len(self._compiled_at) == MOST_CHANGES and self._runs - self._compiled_at[0] < WITHIN_RUNS:
            raise EcsError(
                f"{Path(code.co_filename).name}:{code.co_firstlineno}: `{name}` keeps changing, and each new value has "
                f"the kernel `{code.co_name}` compiled again; put it in a component of the query, or use a plain system"
            )
        try:
            version = _compiled(self._kernel, inputs, self._calls, cache=not self._compiled_at)
        except KernelFault as fault:
            place = f"{Path(fault.file).name}:{fault.line}"
            raise EcsError(f"{place}: since `{name}` changed, the kernel does not compile: {fault}") from fault
        self._compiled_at.append(self._runs)
        return version
