"""What `cinder doctor` tries of the physics libraries."""

from collections.abc import Iterator

from cinder import CinderError
from cinder.extend import REINSTALL, Finding, TickRate
from cinder.plugins.physics import libraries


def probe() -> Iterator[Finding]:
    try:
        default = libraries.chosen()
    except CinderError as error:
        yield Finding.of_error("physics", "error", error, REINSTALL)
        return
    for name, library in libraries.installed().items():
        try:
            libraries.open_backend(name, TickRate().seconds).close()
            yield Finding("physics", "ok", f"{name} ({library})" + (", the default" if name == default else ""))
        except CinderError as error:
            yield Finding.of_error("physics", "error" if name == default else "warning", error, REINSTALL)
