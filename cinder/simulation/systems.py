"""The frame loop's entries in the built-in schedule."""

from cinder.input.subsystem import Input
from cinder.manifest.expression import INPUTS_READ
from cinder.manifest.settings import Variables
from cinder.platform.events import CloseRequested
from cinder.platform.window import Window
from cinder.simulation.context import SimulationContext
from cinder.simulation.loop import Loop
from cinder.simulation.reactions import react
from cinder.simulation.run_inputs import RunInputs
from cinder.simulation.tools import ToolBox


def poll_events(ctx: SimulationContext) -> None:
    window, controls = ctx.subsystems.find(Window), ctx.subsystems.find(Input)
    events = (window.poll() if window else []) + (controls.take_injected() if controls else [])
    if events and CloseRequested() in events:
        ctx.quit()
    ctx.get(ToolBox).notice(events)
    for subsystem in ctx.subsystems.overriding("filter_events"):
        events = subsystem.filter_events(events)
    if controls and (live := ctx.get(Loop).for_game(events)) is not None:
        controls.begin_frame(ctx.get(RunInputs).events(live), ctx.real_dt)
        if INPUTS_READ:
            controls.show_in(ctx.get(Variables))
        if controls.input_map.has_reactions:
            react(ctx)


def begin_tick(ctx: SimulationContext) -> None:
    ctx.get(Loop).open_tick()


def end_tick(ctx: SimulationContext) -> None:
    ctx.get(Loop).close_tick()
