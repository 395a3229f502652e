"""What a recording notes of the libraries and plug-ins that its results depend on."""

import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from cinder.core.errors import GameError
from cinder.core.subsystems import game_code
from cinder.core.version import VERSION
from cinder.project.plans import Project
from cinder.project.plugin import Builtin

Config = Mapping[str, Mapping[str, Any]]

_LIBRARIES = ("numpy", "numba")


def with_backends(builtin: Iterable[Builtin]) -> dict[str, Mapping[str, str]]:
    """By subsystem, the library of each of its backends."""
    return {entry.subsystems[0]: entry.backends for entry in builtin if entry.backends}


def installed(backends: Mapping[str, str]) -> list[str]:
    return [name for name, library in backends.items() if find_spec(library)]


def with_backend_names(notes: Mapping[str, str], builtin: Iterable[Builtin]) -> dict[str, str]:
    """The earliest recordings name no backend, only the one library that was installed."""
    choices = with_backends(builtin).items()
    return {id: name for id, backends in choices for name, library in backends.items() if library in notes} | dict(
        notes
    )


def notes_of(project: Project, config: Config) -> dict[str, str]:
    """A dormant plug-in's backend is noted too, since the game may come to use it."""
    notes = {"cinder": VERSION, "python": platform.python_version()}
    notes["platform"] = f"{platform.system()} {platform.machine()}"
    choices = with_backends(project.plugins.builtin.values())
    for name in (*_LIBRARIES, *(library for backends in choices.values() for library in backends.values())):
        for found in metadata.distributions(name=name):
            notes[name] = found.version
    for id, backends in choices.items():
        if backend := config.get(id, {}).get("backend", next(iter(installed(backends)), None)):
            notes[id] = backend
    for loaded in project.plugins:
        if loaded.plugin.replay_notes:
            with game_code(what := f"`replay_notes` of plug-in `{loaded.name}`"):
                own = loaded.plugin.replay_notes(config)
            if not isinstance(own, Mapping):
                raise GameError(f"{what} must return a dictionary, not {own!r}")
            notes |= {f"{loaded.name}:{name}": str(value) for name, value in own.items()}
    return notes


def repeated_overrides(
    recorded: Mapping[str, Any], notes: Mapping[str, str], builtin: Iterable[Builtin]
) -> dict[str, Any]:
    """Those of a recording that its replay takes. None can name Python or a file."""
    repeated = {key: value for key, value in recorded.items() if key == "state"}
    for id, backends in with_backends(builtin).items():
        repeated |= {key: value for key, value in recorded.items() if key.startswith(f"subsystems.{id}.")}
        if repeated.pop(key := f"subsystems.{id}.backend", None) and notes.get(id) in installed(backends):
            repeated[key] = notes[id]
    return repeated
