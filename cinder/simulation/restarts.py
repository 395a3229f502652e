"""Restarts subsystems of a running game, between frames."""

import gc
from collections.abc import Callable

from cinder.assets.subsystem import Assets
from cinder.core.errors import CinderError
from cinder.core.log import Level
from cinder.core.subsystems import SubsystemRegistry
from cinder.input.subsystem import Input
from cinder.simulation.messages import described
from cinder.simulation.states import States


class Restarts:
    def __init__(self, subsystems: SubsystemRegistry, states: States, *, settle: Callable[[], None]) -> None:
        self._subsystems, self._states, self._settle = subsystems, states, settle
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
                self._subsystems.log.write(Level.ERROR, text, labelled=False)

    def restart(self, name: str) -> None:
        if assets := self._subsystems.find(Assets):
            assets.wait()
        self._settle()
        self._subsystems.restart(name)
        if Input.id in self._subsystems.with_dependants(name):
            self._states.set_input()
        for mended in [each for each in self._failed if each in self._subsystems.with_dependants(name)]:
            del self._failed[mended]
            self._subsystems.faults.clear(f"restarting {mended}")
        gc.collect()  # until it is collected, what the old ones watched in the world is still logged for them
