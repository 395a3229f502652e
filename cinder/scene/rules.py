"""Values of one component that are each in range, and make no sense together."""

from collections.abc import Iterator

from cinder.ecs.component import fields_of
from cinder.ecs.fields import Field
from cinder.ecs.values import Values
from cinder.manifest.diagnostics import Code
from cinder.plugins.audio.components import AudioSource
from cinder.render.components import Camera, SpotLight

_ASCENDING = ((AudioSource, "min_distance", "max_distance"), (SpotLight, "inner_angle", "outer_angle"))


def misfits(values: Values) -> Iterator[tuple[Field, Code, str]]:
    """Each with the field to blame."""
    for kind, low, high in _ASCENDING:
        if (given := values.get(kind)) and ({low, high} & given.keys()):
            least, most = (given.get(name, fields_of(kind)[name].default) for name in (low, high))
            if (least > most).any():
                message = f"`{kind.__name__}.{low}` is more than `{high}`"
                default = "" if high in given else f", which is {most:g} unless given"
                yield fields_of(kind)[low if low in given else high], Code.RANGE, message + default
    if "projection" in (camera := values.get(Camera, {})):
        near, far = (camera.get(name, fields_of(Camera)[name].default) for name in ("near", "far"))
        if ((camera["projection"] == "orthographic") & (near >= far)).any():
            message = "an orthographic `Camera.near` must be less than `far`"
            yield fields_of(Camera)["near" if "near" in camera else "far"], Code.RANGE, message
