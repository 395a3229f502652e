"""Restarts subsystems of a running App, between frames."""

import gc
from typing import TYPE_CHECKING

from cinder.app.reloading.messages import described
from cinder.assets.subsystem import Assets
from cinder.core.errors import CinderError
from cinder.core.log import Level

if TYPE_CHECKING:
    from cinder.app.app import App


class Restarts:
    def __init__(self, app: "App") -> None:
        self._app, self._subsystems = app, app._subsystems
        self._requested: dict[str, None] = {}
        self._failed: dict[str, None] = {}

    def request(self, name: str) -> None:
        """For before the next frame. A failure then is shown, and not raised."""
        self._requested[name] = None

    def retry(self) -> None:
        self._requested |= self._failed

    def run_requested(self) -> None:
        while self._requested:
            del self._requested[name := next(iter(self._requested))]
            try:
                self.restart(name)
            except CinderError as error:
                self._failed[name], text = None, described(error)
                self._subsystems.faults.report(f"restarting {name}", text)
                self._app.log.write(Level.ERROR, text, labelled=False)

    def restart(self, name: str) -> None:
        app = self._app
        app._project.code.activate()
        if assets := self._subsystems.find(Assets):
            assets.wait()
        app._settle()
        self._subsystems.restart(name)
        if "input" in self._subsystems.with_dependants(name):
            app._ctx.states.set_input()
        for mended in [each for each in self._failed if each in self._subsystems.with_dependants(name)]:
            del self._failed[mended]
            self._subsystems.faults.clear(f"restarting {mended}")
        gc.collect()  # until it is collected, what the old ones watched in the world is still logged for them
