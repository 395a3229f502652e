"""Compiling the engine's kernels. Importing this module imports numba, so only run-time modules may.

A kernel is compiled (or loaded from the cache) when its module is imported, for the types in its annotations, so
none compiles in mid-game. numba's cache notices edits to the kernel's own file only: keep its helpers beside it.
"""

import sys
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

from cinder.core.arrays import Array
from cinder.core.kernel_cache import use_default_folder

use_default_folder()

import numba as numba  # noqa: E402 - it reads its folder when it is imported

F = TypeVar("F", bound=Callable[..., Any])

Floats = Annotated[Array, "float32[::1]"]
Floats2 = Annotated[Array, "float32[:, ::1]"]
Floats3 = Annotated[Array, "float32[:, :, ::1]"]
Doubles = Annotated[Array, "float64[::1]"]
Doubles2 = Annotated[Array, "float64[:, ::1]"]
Ints = Annotated[Array, "int64[::1]"]
Ints2 = Annotated[Array, "int64[:, ::1]"]
Bits = Annotated[Array, "uint32[::1]"]
Bits2 = Annotated[Array, "uint32[:, ::1]"]
Mask = Annotated[Array, "boolean[::1]"]
Bytes = Annotated[Array, "uint8[::1]"]
Bytes3 = Annotated[Array, "uint8[:, :, ::1]"]

_FOR_GAMES = "cinder.ecs.kernel_"  # these modules' functions are compiled as parts of a game's own kernels
_SCALARS = {int: "int64", float: "float64", bool: "boolean"}


class _Progress(numba.core.event.Listener):  # type: ignore[misc]
    """Names each of the engine's modules as its kernels start to compile, which is only when the cache lacks them."""

    def __init__(self) -> None:
        self._named: set[str] = set()

    def on_start(self, event: Any) -> None:
        module = event.data["dispatcher"].py_func.__module__ or ""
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
    return cast(F, numba.njit(signature, nogil=True, cache=True, error_model="numpy")(function))


def inline(function: F) -> F:
    """Marks a helper that only kernels call. It cannot make or return arrays.

    LLVM inlines it. numba's own inlining counts a reference to each array argument at every call, atomically.
    """
    bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(forceinline=True, error_model="numpy", **bare)(function))
