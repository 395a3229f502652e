"""`cinder.Context`. It only tells type checkers about the built-in plug-ins' subsystems."""

from typing import TYPE_CHECKING

from cinder.simulation.context import SimulationContext

if TYPE_CHECKING:
    import cinder


class Context(SimulationContext):
    """What a system is given. A plug-in's subsystem is the attribute of its id."""

    animation: "cinder.Animation"
    audio: "cinder.Audio"
    particles: "cinder.Particles"
    physics: "cinder.Physics"
    ui: "cinder.Ui"
