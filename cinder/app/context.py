"""`cinder.Context`: what a simulation gives its systems, with the display and the built-in plug-ins' subsystems."""

from typing import TYPE_CHECKING, Any, cast

from cinder.render.rendering import Rendering
from cinder.simulation.context import SimulationContext

if TYPE_CHECKING:
    import cinder


class Context(SimulationContext):
    """What a system is given. A plug-in's subsystem is the attribute of its id."""

    animation: "cinder.Animation"
    assets: "cinder.Assets"
    audio: "cinder.Audio"
    particles: "cinder.Particles"
    physics: "cinder.Physics"
    ui: "cinder.Ui"

    def write_resource(self, resource: str, values: Any) -> None:
        """As `App.write_resource`."""
        cast(Rendering, self.subsystems.registered[Rendering.id]).write_resource(resource, values)
