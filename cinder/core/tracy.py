"""Tracy's C interface (TracyC.h), on a client library that the user names. Nothing else loads one."""

import atexit
import ctypes
import os
import threading
from ctypes import c_char_p, c_double, c_int32, c_size_t, c_uint32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from cinder.core.errors import FileError
from cinder.core.files import display_path

T = TypeVar("T")

_LONGEST_MESSAGE = 8000  # characters; the client takes under 64 KiB


class _Location(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("function", c_char_p), ("file", c_char_p), ("line", c_uint32), ("color", c_uint32))


class _Token(ctypes.Structure):
    _fields_ = (("id", c_uint32), ("active", c_int32))


class _Thread(threading.local):
    named = False


class Tracy:
    def __init__(self, library: ctypes.CDLL) -> None:
        def function(name: str, *arguments: Any, result: Any = None) -> Any:
            found = library[f"___tracy_{name}"]
            found.argtypes, found.restype = arguments, result
            return found

        self._begin = function("emit_zone_begin", c_void_p, c_int32, result=_Token)
        self._end = function("emit_zone_end", _Token)
        self._mark = function("emit_frame_mark", c_char_p)
        self._plot = function("emit_plot", c_char_p, c_double)
        self._message = function("emit_message", c_char_p, c_size_t, c_int32)
        self._name_thread = function("set_thread_name", c_char_p)
        self._thread = _Thread()
        self._running = True
        if hasattr(library, "___tracy_startup_profiler"):  # built with a manual lifetime
            atexit.register(self._stop, function("shutdown_profiler"))
            function("startup_profiler")()

    def begin(self, name: str) -> object:
        """Returns what `end` takes."""
        return self._ready() and self._begin(_location(name), 1)

    def end(self, token: object) -> None:
        if self._running:
            self._end(token)

    def end_frame(self) -> None:
        if self._ready():
            self._mark(None)

    def plot(self, name: str, value: float) -> None:
        if self._ready():
            self._plot(_lasting_text(name), value)

    def message(self, text: str) -> None:
        if self._ready():
            self._message(data := _encoded(text[:_LONGEST_MESSAGE]), len(data), 0)

    def _ready(self) -> bool:
        if self._running and not self._thread.named:
            self._thread.named = True
            self._name_thread(_encoded(threading.current_thread().name))
        return self._running

    def _stop(self, shutdown: Any) -> None:
        self._running = False  # daemon threads outlive this
        shutdown()


def load_tracy(library: str | os.PathLike[str]) -> Tracy:
    """A client belongs to the process: it starts once, every App shares it, and it stops at exit."""
    return _load(Path(library).resolve())


@cache
def _load(path: Path) -> Tracy:
    os.environ["TRACY_ONLY_LOCALHOST"] = "1"  # most builds start to listen as they are loaded
    try:
        return Tracy(ctypes.PyDLL(str(path)))  # keeps the GIL, which can take milliseconds to get back
    except OSError as error:
        raise FileError(f"cannot load the Tracy client {display_path(path)}: {error}") from error
    except AttributeError as error:
        raise FileError(f"{display_path(path)} is not a Tracy client built with TRACY_ENABLE: {error}") from error


@cache
def _location(name: str) -> int:
    return ctypes.addressof(_lasting(_Location(_lasting_text(name), _lasting_text(name), _lasting_text("cinder"))))


@cache
def _lasting_text(text: str) -> bytes:
    return _lasting(_encoded(text))


def _lasting(value: T) -> T:
    """The client keeps addresses, and reads them when a viewer asks, even after Python has shut down."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    return value


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
