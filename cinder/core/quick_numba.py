"""Two shortcuts through numba's private parts, which is one reason why its minor version is pinned."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pickle import UnpicklingError
from typing import Any

from numba.core import caching, ccallback, codegen, sigutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """numba imports its whole library of implementations before it loads anything, but only compiling needs that."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged file raises whatever unpickling it comes to
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):  # as on a full disk; the next start compiles it again
            super().save_overload(signature, compiled)


def cache_quickly(dispatcher: Any) -> None:
    """In place of `cache=True`."""
    dispatcher._cache = _QuickCache(dispatcher.py_func)


def cached_callback(function: Any, signature: str, **options: Any) -> Any:
    """In place of `numba.cfunc(cache=True)`."""
    callback: Any = ccallback.CFunc(function, sigutils.normalize_signature(signature), locals={}, options=options)
    callback._cache = _QuickCache(function)
    callback.compile()
    return callback


def load_cached(dispatcher: Any, signature: str) -> bool:
    """Gives a dispatcher this version from the cache, if it is there."""
    with global_compiler_lock:
        if (found := dispatcher._cache.load_overload(signature, dispatcher.targetctx)) is not None:
            dispatcher.targetctx.insert_user_function(found.entry_point, found.fndesc, [found.library])
            dispatcher.add_overload(found)
    return found is not None


class _NoMachineCode:
    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def set_env(self, name: str, environment: Any) -> None:
        """There is no variable to set."""


class _ForLinking(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A function that is only ever copied into its callers."""

    @property
    def codegen(self) -> Any:
        return _NoMachineCode(self._codegen)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


@contextmanager
def only_linking_helpers(dispatcher: Any) -> Iterator[None]:
    """While this kernel is compiled. numba would optimise each function that it calls, with all that they call, and
    make machine code for it, only to do so again in the caller."""
    generator, name = dispatcher.targetctx.codegen(), dispatcher.py_func.__qualname__
    with global_compiler_lock:
        dispatcher.targetctx.refresh()
        create = generator.create_library
        generator.create_library = lambda own: create(own) if own == name else _ForLinking(generator, own)
        try:
            yield
        finally:
            del generator.create_library
