"""Physics' entry in the built-in schedule."""

from cinder.extend import Models, SystemContext
from cinder.plugins.physics import ragdolls
from cinder.plugins.physics.ragdoll_components import Limb, Ragdoll
from cinder.plugins.physics.subsystem import Physics


def step(ctx: SystemContext) -> None:
    physics, world = ctx.get(Physics), ctx.world
    for event in physics._step():
        ctx.events.send(event)
    if physics._stepper and (world.matching((Ragdoll,)) or world.matching((Limb,))):
        ragdolls.update(ctx, physics._stepper.table, physics._context.find(Models))
