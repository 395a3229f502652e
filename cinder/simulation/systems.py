"""The frame loop's entries in the built-in schedule."""

from cinder.app.subsystems import Gameplay
from cinder.input.subsystem import Input
from cinder.platform.events import CloseRequested
from cinder.platform.window import Window
from cinder.plugins.overlay.subsystem import DebugUi
from cinder.simulation.context import Context
from cinder.simulation.loop import Loop
from cinder.simulation.run_inputs import RunInputs


def poll_events(ctx: Context) -> None:
    window = ctx.subsystems.find(Window)
    events = window.poll() if window else []
    if CloseRequested() in events:
        ctx.quit()
    controls = ctx.subsystems.find(Input)
    events += controls.take_injected() if controls else []
    if isinstance(overlay := ctx.subsystems.running.get(DebugUi.id), DebugUi):
        events = overlay.filter(events)
    if controls and (live := ctx.get(Loop).for_game(events)) is not None:
        controls.begin_frame(ctx.get(RunInputs).events(live), ctx.dt)


def begin_tick(ctx: Context) -> None:
    ctx.get(Loop).open_tick()


def end_tick(ctx: Context) -> None:
    ctx.get(Loop).close_tick()


def game_fixed_update(ctx: Context) -> None:
    ctx.get(Gameplay).call("fixed_update", ctx.dt)


def game_update(ctx: Context) -> None:
    ctx.get(Gameplay).call("update", ctx.dt)
