"""Calls a library in a process of its own, so that a file which crashes it gives an error. This is both of its ends."""

import os
import struct
import subprocess
import sys
from importlib import import_module

from cinder.core.errors import AssetError
from cinder.platform.processes import python_command

_LENGTH = struct.Struct("<Q")
_DONE, _REFUSED = b"+", b"-"


def run_apart(name: str, target: str, *parts: bytes) -> bytes:
    """What `MODULE:FUNCTION` returns for these arguments. `name` is the file's, for the `AssetError`."""
    given = b"".join(piece for part in parts for piece in (_LENGTH.pack(len(part)), part))
    result = subprocess.run([*python_command("cinder.assets.apart"), target], input=given, capture_output=True)
    if result.returncode == 0 and result.stdout[:1] == _DONE:
        return result.stdout[1:]
    reason = result.stdout[1:].decode(errors="replace") if result.stdout[:1] == _REFUSED else "its reader crashed"
    raise AssetError(f"{name} cannot be read, and may be damaged: {reason}")


def _serve(target: str) -> None:
    answers, parts = os.fdopen(os.dup(sys.stdout.fileno()), "wb"), []
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries may print
    while head := sys.stdin.buffer.read(_LENGTH.size):
        parts.append(sys.stdin.buffer.read(_LENGTH.unpack(head)[0]))
    module, _, function = target.partition(":")
    try:
        answers.write(_DONE + getattr(import_module(module), function)(*parts))
    except Exception as error:
        answers.write(_REFUSED + (str(error) or type(error).__name__).encode(errors="replace"))
    answers.flush()
    os._exit(0)  # ufbx can crash as its objects are freed


if __name__ == "__main__":
    _serve(sys.argv[1])
