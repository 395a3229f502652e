"""Running one of the engine's modules in another process."""

import re
import shlex
import sys

RUN_MODULE = "--run-module"


def python_command(module: str) -> list[str]:
    """A packed game has no Python but itself, and answers to `RUN_MODULE`."""
    if getattr(sys, "frozen", False):
        return [sys.executable, RUN_MODULE, module]
    return [sys.executable, "-P", "-m", module]


def as_typed(*words: str) -> str:
    """A command that this system's shell reads as these words. cmd.exe knows no single quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w./\\:-]+", word) else f'"{word}"' for word in words)
