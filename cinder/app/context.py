"""`cinder.Context`: what a simulation gives its systems, with the display and the built-in plug-ins' subsystems."""

import os
from typing import TYPE_CHECKING, Any, SupportsIndex, Unpack, cast

from cinder.ecs.fields import Field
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

    def tween(self, entities: "cinder.Tweened", field: Field, **how: "Unpack[cinder.TweenOptions]") -> "cinder.Tween":
        """Moves a field of one entity, of many or of a resource `to` a value, over so many `seconds` of ticks."""
        return cast("cinder.Tween", cast(Any, self).cinder_tweens.start(entities, field, how))

    def cut_to(self, camera: str | SupportsIndex, *, blend: float = 0.0) -> None:
        """Makes a camera active in place of those with its viewport. The picture gets there in `blend` seconds."""
        cast(Any, self).cinder_cameras.cut_to(camera, blend)

    def view(self, camera: str | SupportsIndex | None = None) -> View:
        """As `App.view`."""
        return view_of(self.world, cast(Rendering, self.subsystems.registered[Rendering.id]).size, camera)

    def table(self, path: str | os.PathLike[str]) -> Table[Any]:
        """As `App.table`."""
        return self.get(Tables).get(os.fspath(path), self.log)
