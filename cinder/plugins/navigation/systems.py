"""Navigation's entries in the built-in schedule."""

from cinder.extend import SimulationContext, runs_with
from cinder.plugins.navigation.components import NavAgent, NavMesh
from cinder.plugins.navigation.subsystem import Navigation


@runs_with(NavAgent)
def walk(ctx: SimulationContext) -> None:
    ctx.get(Navigation).walk(ctx.dt, ctx.tick)


@runs_with(NavMesh)
def draw(ctx: SimulationContext) -> None:
    ctx.get(Navigation).draw(ctx.draw)
