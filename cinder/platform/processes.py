"""Running one of the engine's modules in another process."""

import sys

RUN_MODULE = "--run-module"


def python_command(module: str) -> list[str]:
    """A packed game has no Python but itself, and answers to `RUN_MODULE`."""
    if getattr(sys, "frozen", False):
        return [sys.executable, RUN_MODULE, module]
    return [sys.executable, "-P", "-m", module]
