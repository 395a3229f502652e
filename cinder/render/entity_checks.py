"""Values of a camera or a light that are each in range, and make no sense together."""

from cinder.ecs.component import fields_of
from cinder.manifest.diagnostics import Code
from cinder.render.components import Camera, SpotLight
from cinder.scene.content import EntityEntry


def check_entity(entry: EntityEntry) -> None:
    entry.check_ascending(SpotLight, "inner_angle", "outer_angle")
    if "projection" in (camera := entry.values.get(Camera, {})):
        near, far = (camera.get(name, fields_of(Camera)[name].default) for name in ("near", "far"))
        if ((camera["projection"] == "orthographic") & (near >= far)).any():
            message = "an orthographic `Camera.near` must be less than `far`"
            entry.fault(fields_of(Camera)["near" if "near" in camera else "far"], Code.RANGE, message)
