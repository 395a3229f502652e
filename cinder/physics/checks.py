"""What `cinder validate` finds wrong with a project's layers and with a scene's bodies."""

import numpy as np

from cinder.assets.server import AssetServer
from cinder.components.character import CharacterController
from cinder.components.feature import EntityEntry
from cinder.components.model import Model
from cinder.core.arrays import Array
from cinder.core.errors import CinderError
from cinder.ecs.component import Component
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest, as_list
from cinder.physics.backend import MAX_LAYERS
from cinder.physics.components import Collider, Joint, RigidBody
from cinder.physics.geometry import IMAGE_SUFFIXES, PRIMITIVES, Surface, read_surface
from cinder.physics.layers import Layers
from cinder.physics.results import PhysicsError


def check_project(manifest: Manifest, assets: AssetServer) -> None:
    config, keys = manifest.data.get("subsystems", {}).get("physics", {}), ("subsystems", "physics", "layers")
    names = list(Layers(config).numbers)
    if len(names) > MAX_LAYERS:
        message = f"there are {len(names)} layers, with `default`; the limit is {MAX_LAYERS}"
        manifest.fault(Code.LIMIT, (*keys, names[MAX_LAYERS]), message, at_key=True)
    for name, table in config.get("layers", {}).items():
        for index, other in enumerate(as_list(given := table.get("ignores", []))):
            if other not in names and not manifest.has_fault((*keys, other)):
                manifest.unknown((*keys, name, "ignores", *[index] * isinstance(given, list)), "layer", other, names)


def surface_for(assets: AssetServer, kind: str, source: str, dynamic: bool, trigger: bool) -> Surface:
    """What a hull, a mesh or a heightfield is made from."""
    if kind == "heightfield" and (dynamic or trigger):
        raise PhysicsError(f"a heightfield cannot be {'a trigger' if trigger else 'part of a dynamic body'}")
    if kind == "heightfield" and not source.lower().endswith(IMAGE_SUFFIXES):
        raise PhysicsError("a heightfield needs a grey image in `Collider.source`")
    if kind != "heightfield" and (not source or source.lower().endswith(IMAGE_SUFFIXES)):
        raise PhysicsError(f"a {kind} collider needs a `Model` on its entity, or a model in `Collider.source`")
    return read_surface(assets, assets.path_of(source))


def check_entity(entry: EntityEntry) -> None:
    values = entry.values
    for kind in (Collider, CharacterController):
        if "layer" in values.get(kind, ()):
            layers = Layers(entry.config.get("physics", {}))
            for name in sorted(set(_given(entry, kind, "layer").tolist()) - layers.numbers.keys()):
                entry.fault(kind._fields["layer"], Code.UNKNOWN_NAME, f"unknown layer `{name}`", layers.hint(name))
    if "shape" in values.get(Collider, ()) or "source" in values.get(Collider, ()):
        _check_surface(entry)
    if CharacterController in values:
        _check_character(entry)
    if Joint in values and not _given(entry, Joint, "axis").any(axis=1).all():
        entry.fault(Joint._fields["axis"], Code.RANGE, "`Joint.axis` is zero, which gives no direction")


def _given(entry: EntityEntry, kind: type[Component], name: str) -> Array:
    field = kind._fields[name]
    return np.reshape(entry.values.get(kind, {}).get(name, field.default), (-1, *field.shape))


def _check_surface(entry: EntityEntry) -> None:
    kind, own = str(_given(entry, Collider, "shape")[0]), _given(entry, Collider, "source")[0]
    if kind in PRIMITIVES:
        if own:
            message = f"`Collider.source` means nothing for a {kind}"
            entry.fault(Collider._fields["source"], Code.CONFLICT, message, "use a `hull`, `mesh` or `heightfield`")
        return
    source = own or _given(entry, Model, "source")[0]
    dynamic = RigidBody in entry.values and (_given(entry, RigidBody, "type") == "dynamic").any()
    try:
        if source or Model not in entry.values:  # or else the Model has a fault of its own
            surface_for(entry.assets, kind, source, dynamic, bool(_given(entry, Collider, "trigger").any()))
    except CinderError as error:
        code = Code.CONFLICT if isinstance(error, PhysicsError) else Code.ASSET
        entry.fault(Collider._fields["shape"], code, str(error))


def _check_character(entry: EntityEntry) -> None:
    for kind, field in ((RigidBody, "type"), (Collider, "shape")):
        if kind in entry.values:
            message = f"a CharacterController is its own body and capsule, so the entity cannot have a {kind.__name__}"
            entry.fault(kind._fields[field], Code.CONFLICT, message, "remove it, or put it on a child")
    if (_given(entry, CharacterController, "height") < 2 * _given(entry, CharacterController, "radius")).any():
        message = "`CharacterController.height` is less than twice the radius"
        entry.fault(CharacterController._fields["height"], Code.RANGE, message)
