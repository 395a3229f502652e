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
    """The first argument of every system, by custom `ctx`. A plug-in's subsystem is the attribute named by its id."""

    animation: "cinder.Animation"
    """Steers animation graphs."""
    assets: "cinder.Assets"
    """Loads files, and takes meshes and textures from arrays."""
    audio: "cinder.Audio"
    """Plays sounds and music."""
    navigation: "cinder.Navigation"
    """Finds paths."""
    particles: "cinder.Particles"
    """Releases bursts of particles."""
    physics: "cinder.Physics"
    """Casts rays and shapes, and pushes bodies."""
    ui: "cinder.Ui"
    """The game's HUD and menus."""

    def write_resource(self, resource: str, values: Any) -> None:
        """Puts an array into a `keep` resource of the pipeline, for the next frame. Raises `GpuError`."""
        cast(Rendering, self.subsystems.registered[Rendering.id]).write_resource(resource, values)

    def tween(self, entities: "cinder.Tweened", field: Field, **how: "Unpack[cinder.TweenOptions]") -> "cinder.Tween":
        """Moves a field to a value over time, as in `ctx.tween(door, Transform.position, to=(0, 4, 0), seconds=1)`.

        It takes one entity, many, or a resource's class. `TweenOptions` lists the keywords.
        """
        return cast("cinder.Tween", cast(Any, self).cinder_tweens.start(entities, field, how))

    def cut_to(self, camera: str | SupportsIndex, *, blend: float = 0.0) -> None:
        """Makes a camera active in place of those that share its viewport. The change takes `blend` seconds."""
        cast(Any, self).cinder_cameras.cut_to(camera, blend)

    def view(self, camera: str | SupportsIndex | None = None) -> View:
        """Returns a `View`, which converts between pixels and the world. The default is the main camera's."""
        return view_of(self.world, cast(Rendering, self.subsystems.registered[Rendering.id]).size, camera)

    def table(self, path: str | os.PathLike[str]) -> Table[Any]:
        """Returns a table, as its file is now. The path is relative to the project."""
        return self.get(Tables).get(os.fspath(path), self.log)
