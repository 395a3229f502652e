"""Compiling the engine's kernels. Importing this module imports numba, so only run-time modules may.

A kernel is compiled (or loaded from the cache) when its module is imported, for the types in its annotations, so
none compiles in mid-game. numba's cache follows the kernel's own file only, so the name that it is kept under also
follows the files of the helpers that its module imports by name.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from cinder.core.arrays import Array
from cinder.core.kernel_cache import use_default_folder
from cinder.core.kernel_crew import CREW

use_default_folder()

import numba as numba  # noqa: E402 - it reads its folder when it is imported

from cinder.core import quick_numba  # noqa: E402
from cinder.core.quick_numba import cached_callback as cached_callback  # noqa: E402

F = TypeVar("F", bound=Callable[..., Any])

Floats = Annotated[Array, "float32[::1]"]
Floats2 = Annotated[Array, "float32[:, ::1]"]
Floats3 = Annotated[Array, "float32[:, :, ::1]"]
Doubles = Annotated[Array, "float64[::1]"]
Doubles2 = Annotated[Array, "float64[:, ::1]"]
Ints = Annotated[Array, "int64[::1]"]
Ints2 = Annotated[Array, "int64[:, ::1]"]
Smalls = Annotated[Array, "int32[::1]"]
Bits = Annotated[Array, "uint32[::1]"]
Bits2 = Annotated[Array, "uint32[:, ::1]"]
Mask = Annotated[Array, "boolean[::1]"]
Bytes = Annotated[Array, "uint8[::1]"]
Bytes3 = Annotated[Array, "uint8[:, :, ::1]"]

_FOR_GAMES = "cinder.ecs.kernel_"  # these modules' functions are compiled as parts of a game's own kernels
_BARE = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
_HELPER_MODULES: set[str] = set()
_SCALARS = {int: "int64", float: "float64", bool: "boolean"}


class _Progress(numba.core.event.Listener):  # type: ignore[misc]
    """Names each of the engine's modules as its kernels start to compile, which is only when the cache lacks them."""

    def __init__(self) -> None:
        self._named: set[str] = set()

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__ or ""
        if module in _HELPER_MODULES and not event.data["dispatcher"].targetoptions.get("nogil"):  # it is no kernel
            return
        if module.startswith("cinder.") and module not in self._named and not module.startswith(_FOR_GAMES):
            once = "" if self._named else " (they are kept, so later starts are quick)"
            print(f"cinder: compiling the kernels of {module}{once}", file=sys.stderr, flush=True)
            self._named.add(module)

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _Progress())


def compiled(function: F) -> F:
    """Compiles an engine kernel. It releases the GIL and is not bounds-checked."""
    hints = [hint for name, hint in function.__annotations__.items() if name != "return"]
    signature = "(" + "".join(f"{_SCALARS.get(hint) or hint.__metadata__[0]}, " for hint in hints) + ")"
    function.__qualname__ += _helpers_stamp(function.__module__)
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    quick_numba.cache_quickly(dispatcher)

    def build() -> None:
        with quick_numba.only_linking_helpers(dispatcher):
            dispatcher.compile(signature)

    if not quick_numba.load_cached(dispatcher, signature):
        CREW.compile(f"{function.__module__}.{function.__name__}", build)
    if dispatcher.signatures:
        dispatcher.disable_compile()
    return cast(F, dispatcher)


def cached(function: F, signature: Any, **options: Any) -> F:
    """`numba.njit` with a cache that may be damaged or full."""
    dispatcher = numba.njit(**options)(function)
    quick_numba.cache_quickly(dispatcher)
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """Marks a helper that only kernels call. It cannot make or return arrays.

    LLVM inlines it. numba's own inlining counts a reference to each array argument at every call, atomically.
    """
    _HELPER_MODULES.add(function.__module__)
    return cast(F, numba.njit(forceinline=True, **_BARE)(function))


def helper(function: F) -> F:
    """Like `inline`, but LLVM chooses. Inlining a large helper everywhere takes far longer to compile."""
    _HELPER_MODULES.add(function.__module__)
    return cast(F, numba.njit(**_BARE)(function))


def portable(function: F) -> F:
    """Leaves a function as it is for Python, and lets kernels call it too."""
    _HELPER_MODULES.add(function.__module__)
    return cast(F, numba.extending.register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


@cache
def _helpers_stamp(module: str) -> str:
    found, waiting = {module}, [module]
    while waiting:
        names = vars(sys.modules[waiting.pop()]).values()
        new = {getattr(each, "__module__", "") for each in names if callable(each)} & _HELPER_MODULES - found
        found, waiting = found | new, [*waiting, *new]
    sources = [Path(str(sys.modules[name].__file__)).read_bytes() for name in sorted(found - {module})]
    return "_" + hashlib.sha256(b"".join(sources)).hexdigest()[:8] if sources else ""
