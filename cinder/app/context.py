"""`cinder.Context`: what a simulation gives its systems, with the display and the built-in plug-ins' subsystems."""

import os
from typing import TYPE_CHECKING, Any, SupportsIndex, cast

from cinder.render.rendering import Rendering
from cinder.render.view import View, view_of
from cinder.scene.tables.library import Tables
from cinder.scene.tables.table import Table
from cinder.simulation.context import SimulationContext

if TYPE_CHECKING:
    import cinder


class Context(SimulationContext):
    """What a system is given. A plug-in's subsystem is the attribute of its id."""

    animation: "cinder.Animation"
    assets: "cinder.Assets"
    audio: "cinder.Audio"
    navigation: "cinder.Navigation"
    particles: "cinder.Particles"
    physics: "cinder.Physics"
    ui: "cinder.Ui"

    def write_resource(self, resource: str, values: Any) -> None:
        """As `App.write_resource`."""
        cast(Rendering, self.subsystems.registered[Rendering.id]).write_resource(resource, values)

    def view(self, camera: str | SupportsIndex | None = None) -> View:
        """As `App.view`."""
        return view_of(self.world, cast(Rendering, self.subsystems.registered[Rendering.id]).size, camera)

    def table(self, path: str | os.PathLike[str]) -> Table[Any]:
        """As `App.table`."""
        return self.get(Tables).get(os.fspath(path), self.log)
