"""Copies a running game in memory, and puts the copy back, in the same App or in another of the same project."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.errors import SettingError, SnapshotError
from cinder.core.subsystems import game_code
from cinder.ecs.directory import NOWHERE
from cinder.ecs.events import EventsSnapshot
from cinder.ecs.snapshots import WorldSnapshot, prepare_world, restore_world, snapshot_of
from cinder.manifest.settings import SETTINGS_PREFIX
from cinder.scene.beginning import Beginning
from cinder.scene.debug_draw import LinesSnapshot
from cinder.scene.scenes import ScenesSnapshot
from cinder.simulation.loop import LoopSnapshot
from cinder.simulation.randomness import RandomSnapshot
from cinder.simulation.simulation import Simulation
from cinder.simulation.states import StatesSnapshot


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """What `App.snapshot` returns, for `App.restore`."""

    tick: int
    """The number of ticks that had finished."""
    _project: tuple[str, Path]
    _tick_rate: int
    _plugins: frozenset[str]
    _variables: Mapping[str, Any]
    _world: WorldSnapshot
    _events: EventsSnapshot
    _loop: LoopSnapshot
    _states: StatesSnapshot
    _random: RandomSnapshot
    _scenes: ScenesSnapshot
    _beginning: Beginning | None
    _lines: LinesSnapshot
    _subsystems: Mapping[str, Any]
    _saved_states: Mapping[str, Mapping[str, Any]]
    """Of the subsystems that take part in saves, and not in snapshots."""

    def __repr__(self) -> str:
        return f"<snapshot of `{self._project[0]}` at tick {self.tick}>"


def take_snapshot(simulation: Simulation) -> Snapshot:
    """Nothing is settled first: that could spawn a model's nodes sooner, and so give other entities other ids."""
    ctx, subsystems = simulation.ctx, simulation.subsystems
    _check_between_frames(simulation, "taken")
    if simulation.loop.in_frame:
        raise SnapshotError("a snapshot cannot be taken while an exception has left a frame unfinished")
    if ctx.commands.queue:
        raise SnapshotError("a snapshot cannot be taken while commands wait for the next frame")
    world, own, saved = snapshot_of(simulation.world), {}, {}
    for subsystem in subsystems.overriding("take_snapshot"):
        with game_code(f"`take_snapshot` of subsystem `{subsystem.id}`"):
            own[subsystem.id] = subsystem.take_snapshot()
    for subsystem in subsystems.overriding("saved_state"):
        if subsystem.id not in own:
            with game_code(f"`saved_state` of subsystem `{subsystem.id}`"):
                saved[subsystem.id] = deepcopy(dict(subsystem.saved_state()))
    return Snapshot(
        tick=ctx.tick,
        _project=(simulation.project.name, simulation.project.root),
        _tick_rate=simulation.run_inputs.rate.per_second,
        _plugins=frozenset(subsystems.plugins_in_use),
        _variables=_copied(simulation.workspace.variables),
        _world=world,
        _events=ctx.events.take_snapshot(),
        _loop=simulation.loop.take_snapshot(),
        _states=ctx.states.take_snapshot(),
        _random=ctx.randomness.take_snapshot(),
        _scenes=simulation.scenes.take_snapshot(),
        _beginning=simulation.continuation.beginning,
        _lines=ctx.draw.take_snapshot(),
        _subsystems=own,
        _saved_states=saved,
    )


def restore_snapshot(simulation: Simulation, snapshot: Snapshot) -> None:
    """After a `SnapshotError` the game is as it was."""
    _prepare(simulation, snapshot)
    ctx, variables = simulation.ctx, _copied(snapshot._variables)
    _restore_settings(simulation, variables)
    simulation.workspace.variables.update(
        {name: variables[name] for name in variables if not name.startswith(SETTINGS_PREFIX)}
    )
    ctx.commands.drop()
    restore_world(simulation.world, snapshot._world)
    ctx.events.restore_snapshot(snapshot._events)
    simulation.loop.restore_snapshot(snapshot._loop)
    ctx.states.restore_snapshot(snapshot._states)
    ctx.randomness.restore_snapshot(snapshot._random)
    simulation.scenes.restore_snapshot(snapshot._scenes)
    simulation.continuation.beginning = snapshot._beginning
    ctx.draw.restore_snapshot(snapshot._lines)
    _restore_subsystems(simulation, snapshot)


def _check_between_frames(simulation: Simulation, verb: str) -> None:
    simulation.check_open()
    if simulation.is_busy or simulation.world.running_system:
        raise SnapshotError(f"a snapshot can be {verb} only between frames, once the App has started")


def _prepare(simulation: Simulation, snapshot: Snapshot) -> None:
    """Refuses what cannot be done, and starts the plug-ins that the snapshot needs."""
    if not isinstance(snapshot, Snapshot):
        raise SnapshotError(f"expected what `app.snapshot()` returns, not a {type(snapshot).__name__}")
    _check_between_frames(simulation, "restored")
    if simulation.run_inputs.must_repeat:
        raise SnapshotError("a snapshot cannot be restored in a run that is recorded or replayed")
    project, (name, root) = simulation.project, snapshot._project
    if root != project.root:
        raise SnapshotError(f"the snapshot is of another project, `{name}` in {root}")
    if snapshot._tick_rate != simulation.run_inputs.rate.per_second:
        raise SnapshotError(f"the snapshot was taken at a `tick_rate` of {snapshot._tick_rate}; a save loads at any")
    if project.states and (state := snapshot._variables["state"]) not in project.states:
        raise SnapshotError(f"the snapshot is in the state `{state}`, which the project does not declare")
    for plugin in sorted(snapshot._plugins - simulation.subsystems.plugins_in_use):
        if not simulation.plugins.use_named(plugin):
            raise SnapshotError(f"the snapshot needs the plug-in `{plugin}`, which the project does not have")
    prepare_world(simulation.world, snapshot._world)
    for subsystem in simulation.subsystems.overriding("check_snapshot"):
        with game_code(f"`check_snapshot` of subsystem `{subsystem.id}`"):
            subsystem.check_snapshot(snapshot._subsystems.get(subsystem.id))


def _restore_settings(simulation: Simulation, variables: Mapping[str, Any]) -> None:
    now = simulation.workspace.variables
    differing = {
        name.removeprefix(SETTINGS_PREFIX): value
        for name, value in variables.items()
        if name.startswith(SETTINGS_PREFIX)
        and name in now
        and now[name] is not value
        and repr(now[name]) != repr(value)
    }
    try:
        simulation.workspace.settings.update(differing)
    except SettingError as error:
        raise SnapshotError(f"the snapshot's settings do not fit: {error}") from error


def _restore_subsystems(simulation: Simulation, snapshot: Snapshot) -> None:
    subsystems, directory = simulation.subsystems, simulation.world.directory
    for subsystem in subsystems.overriding("restore_snapshot"):
        with game_code(f"`restore_snapshot` of subsystem `{subsystem.id}`"):
            subsystem.restore_snapshot(snapshot._subsystems.get(subsystem.id))
    for subsystem in subsystems.overriding("load_saved_state"):
        if subsystem not in subsystems.overriding("take_snapshot"):
            ids = np.where(directory.archetype == NOWHERE, 0, directory.ids)[: directory.end]
            with game_code(f"`load_saved_state` of subsystem `{subsystem.id}`"):
                subsystem.load_saved_state(deepcopy(snapshot._saved_states.get(subsystem.id, {})), ids)


def _copied(variables: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that is a list can be changed in place."""
    return {name: each if isinstance(each, str | int | float) else deepcopy(each) for name, each in variables.items()}
