"""Words an error for the banner and the log."""

from cinder.core.errors import CinderError
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.python_code import game_traceback


def described(error: CinderError) -> str:
    """Without warnings, and with a faulty line of Python once, however many modules import it."""
    if not isinstance(error, ManifestError):
        return f"{game_traceback(error)}error: {error}"
    distinct: dict[object, Diagnostic] = {}
    for each in error.diagnostics:
        if each.severity == "error":
            distinct.setdefault(each.location if each.code is Code.PYTHON else each, each)
    return "\n".join(map(str, distinct.values()))
