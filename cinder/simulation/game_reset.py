"""Stops a game and starts it afresh inside one App, for the editor's Stop and Play."""

from pathlib import Path
from typing import TYPE_CHECKING

from cinder.app.subsystems import Gameplay
from cinder.core.hold import GameControl
from cinder.core.subsystems import Subsystem
from cinder.plugins.audio.subsystem import Audio
from cinder.simulation.context import Context
from cinder.simulation.run_inputs import RunInputs

if TYPE_CHECKING:
    from cinder.simulation.loop import Loop


def is_engines(subsystem: Subsystem) -> bool:
    return type(subsystem).__module__.startswith("cinder.")


class GameReset(GameControl):
    def __init__(self, loop: "Loop", ctx: Context, run_inputs: RunInputs) -> None:
        self._loop, self._ctx, self._run_inputs, self._subsystems = loop, ctx, run_inputs, ctx.subsystems
        self._first_state = ctx.state
        self._stopped: list[str] = []

    @property
    def first_scene(self) -> Path | None:
        gameplay = self._subsystems.registered.get(Gameplay.id)
        scene = gameplay._app._scene if isinstance(gameplay, Gameplay) else None
        return scene if isinstance(scene, Path) else None

    @property
    def is_recording_or_replaying(self) -> bool:
        return self._run_inputs._writer is not None or self._run_inputs._reader is not None

    def stop(self) -> None:
        ctx, subsystems, states = self._ctx, self._subsystems, self._ctx.states
        self._stopped = [
            name
            for name in subsystems.order
            if name == Gameplay.id or (not is_engines(each := subsystems.registered[name]) and each.restartable)
        ]
        subsystems.stop(self._stopped)
        for fault in list(subsystems.faults):
            if fault.halts:
                subsystems.faults.clear(fault.source)
        if Audio.id in subsystems.running:
            subsystems.stop([Audio.id])
            subsystems.start_again([Audio.id])
        self._loop.rewind()
        ctx.commands.drop()
        ctx.events.replace()
        ctx.draw.begin_tick()
        ctx.draw.end_tick()
        states.reset(self._first_state)

    def start(self) -> None:
        stopped, self._stopped = self._stopped, []
        self._subsystems.start_again([name for name in stopped if name not in self._subsystems.running])
        self._loop.run_startup()

    def quit(self) -> None:
        self._ctx.quit()
