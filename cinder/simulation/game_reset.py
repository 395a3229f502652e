"""Stops a game and starts it afresh inside one App, for a tool's Stop and Play."""

from pathlib import Path

from cinder.simulation.context import SimulationContext
from cinder.simulation.loop import Loop
from cinder.simulation.run_inputs import RunInputs


class GameReset:
    def __init__(self, loop: Loop, ctx: SimulationContext, *, run_inputs: RunInputs, first_scene: Path | None) -> None:
        self.first_scene = first_scene
        self._loop, self._ctx, self._run_inputs, self._subsystems = loop, ctx, run_inputs, ctx.subsystems
        self._first_state = ctx.state
        self._stopped: list[str] = []

    @property
    def is_recording_or_replaying(self) -> bool:
        return self._run_inputs.must_repeat

    def stop(self) -> None:
        """Stops the game's subsystems and its `Game`, and forgets its time, state and events."""
        ctx, subsystems = self._ctx, self._subsystems
        started = [subsystems.registered[name] for name in subsystems.order]
        self._stopped = [each.id for each in started if each.stops_with_game and each.restartable]
        subsystems.stop(self._stopped)
        for fault in list(subsystems.faults):
            if fault.halts:
                subsystems.faults.clear(fault.source)
        subsystems.call("reset_game")
        self._loop.rewind()
        ctx.commands.drop()
        ctx.events.replace()
        ctx.draw.begin_tick()
        ctx.draw.end_tick()
        ctx.states.reset(self._first_state)

    def start(self) -> None:
        """Starts what `stop` stopped, and runs the `startup` stage."""
        stopped, self._stopped = self._stopped, []
        self._subsystems.start_again([name for name in stopped if name not in self._subsystems.running])
        self._loop.run_startup()

    def quit(self) -> None:
        self._ctx.quit()
