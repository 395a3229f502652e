"""How a command prints an error."""

import sys

from cinder.core.errors import AccessError, CinderError, GameError
from cinder.manifest.diagnostics import ManifestError


def report_error(error: CinderError) -> None:
    """Only the game's own Python gets a traceback, and that starts at the game's first line."""
    if isinstance(error, GameError | AccessError):
        from cinder.manifest.python_code import game_traceback

        print(game_traceback(error), end="", file=sys.stderr)
    print(error if isinstance(error, ManifestError) else f"error: {error}", file=sys.stderr)
