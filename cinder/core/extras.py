"""Libraries that are installed apart from the engine, for the few commands that need them."""

from importlib import import_module
from typing import Any

from cinder.core.errors import CinderError


def import_extra(module: str, *, extra: str, need: str, error: type[CinderError] = CinderError) -> Any:
    """`need` says what needs it, as the subject of a sentence."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise error(f"{need} needs the extra `{extra}`: pip install 'cinder-engine[{extra}]'") from cause
