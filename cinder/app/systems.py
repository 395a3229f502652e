"""The frame loop's entries in the built-in schedule."""

from cinder.app.context import Context
from cinder.app.loop import Loop
from cinder.app.run_inputs import RunInputs
from cinder.app.subsystems import Gameplay
from cinder.input.subsystem import Input
from cinder.platform.events import CloseRequested
from cinder.platform.window import Window
from cinder.tools.subsystem import DebugUi


def poll_events(ctx: Context) -> None:
    window = ctx._subsystems.find(Window)
    events = window.poll() if window else []
    if CloseRequested() in events:
        ctx.quit()
    controls = ctx._subsystems.find(Input)
    events += controls._take_injected() if controls else []
    if isinstance(overlay := ctx._subsystems.running.get(DebugUi.id), DebugUi):
        events = overlay.filter(events)
    if controls and (live := ctx.get(Loop).for_game(events)) is not None:
        controls._begin_frame(ctx.get(RunInputs).events(live), ctx.dt)


def begin_tick(ctx: Context) -> None:
    ctx.get(Loop).open_tick()


def end_tick(ctx: Context) -> None:
    ctx.get(Loop).close_tick()


def game_fixed_update(ctx: Context) -> None:
    ctx.get(Gameplay).call("fixed_update", ctx.dt)


def game_update(ctx: Context) -> None:
    ctx.get(Gameplay).call("update", ctx.dt)
