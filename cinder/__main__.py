"""The `cinder` program, which unlike `main` may tune the process that it has to itself."""

import gc
import sys

from cinder.cli.main import main

_NEW_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run() -> int:
    """Starting makes a million objects that all stay. The collector would go through them again and again, and once
    more on the way out, for a fifth of the whole time."""
    gc.set_threshold(_NEW_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    sys.exit(run())
