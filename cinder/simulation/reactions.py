"""Does what the input manifest's `on` table says."""

from cinder.simulation.context import SimulationContext
from cinder.simulation.live_values import GameValues
from cinder.simulation.simulation import Simulation


def react(ctx: SimulationContext) -> None:
    """Every `when` is read before anything is set, so that one press cannot pause and then resume."""
    controls, due = ctx.input, []
    for each in ctx.get(Simulation).project.reactions if any(view.has_edges for view in controls.views()) else ():
        view = controls if each.player is None else controls.player(each.player)
        if view.just_released(each.action) if each.on_release else view.just_pressed(each.action):
            due += [each] if ctx.get(GameValues).reading(player=each.player).holds(each.when) else []
    for each in due:
        ctx.get(GameValues).apply(each.effects, f"`on.{each.action}`", player=each.player)
