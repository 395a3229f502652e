"""What `cinder validate` finds wrong with a project's layers and with a scene's bodies."""

import numpy as np

from cinder import AssetError, Component, Model
from cinder.extend import Array, Code, EntityEntry, ProjectSource, as_list, fields_of
from cinder.plugins.physics.backend import MAX_LAYERS
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import Collider, Joint, RigidBody
from cinder.plugins.physics.geometry import IMAGE_SUFFIXES, PRIMITIVES, read_surface
from cinder.plugins.physics.layers import Layers


def check_project(project: ProjectSource) -> None:
    manifest = project.manifest
    config, keys = manifest.data.get("subsystems", {}).get("physics", {}), ("subsystems", "physics", "layers")
    names = list(Layers(config).numbers)
    if len(names) > MAX_LAYERS:
        message = f"there are {len(names)} layers, with `default`; the limit is {MAX_LAYERS}"
        manifest.fault(Code.LIMIT, (*keys, names[MAX_LAYERS]), message, at_key=True)
    for name, table in config.get("layers", {}).items():
        for index, other in enumerate(as_list(given := table.get("ignores", []))):
            if other not in names and not manifest.has_fault((*keys, other)):
                manifest.unknown((*keys, name, "ignores", *[index] * isinstance(given, list)), "layer", other, names)


def misfit(kind: str, source: str, dynamic: bool, trigger: bool) -> str:
    """Why a hull, a mesh or a heightfield cannot be made, or nothing."""
    image = source.lower().endswith(IMAGE_SUFFIXES)
    if kind != "heightfield":
        lack = f"a {kind} collider needs a `Model` on its entity, or a model in `Collider.source`"
        return lack if image or not source else ""
    if dynamic or trigger:
        return f"a heightfield cannot be {'a trigger' if trigger else 'part of a dynamic body'}"
    return "" if image else "a heightfield needs a grey image in `Collider.source`"


def check_entity(entry: EntityEntry) -> None:
    values = entry.values
    for kind in (Collider, CharacterController):
        if "layer" in values.get(kind, ()):
            layers = Layers(entry.content.config.get("physics", {}))
            for name in sorted(set(_given(entry, kind, "layer").tolist()) - layers.numbers.keys()):
                entry.fault(fields_of(kind)["layer"], Code.UNKNOWN_NAME, f"unknown layer `{name}`", layers.hint(name))
    if "shape" in values.get(Collider, ()) or "source" in values.get(Collider, ()):
        _check_surface(entry)
    if CharacterController in values:
        _check_character(entry)
    if Joint in values and not _given(entry, Joint, "axis").any(axis=1).all():
        entry.fault(Joint.axis, Code.RANGE, "`Joint.axis` is zero, which gives no direction")


def _given(entry: EntityEntry, kind: type[Component], name: str) -> Array:
    field = fields_of(kind)[name]
    return np.reshape(entry.values.get(kind, {}).get(name, field.default), (-1, *field.shape))


def _check_surface(entry: EntityEntry) -> None:
    kind, own = str(_given(entry, Collider, "shape")[0]), _given(entry, Collider, "source")[0]
    if kind in PRIMITIVES:
        if own:
            message = f"`Collider.source` means nothing for a {kind}"
            entry.fault(Collider.source, Code.CONFLICT, message, "use a `hull`, `mesh` or `heightfield`")
        return
    source = own or _given(entry, Model, "source")[0]
    dynamic = RigidBody in entry.values and (_given(entry, RigidBody, "type") == "dynamic").any()
    if not source and Model in entry.values:  # it has a fault of its own, or the game will fill it in
        return
    if problem := misfit(kind, source, bool(dynamic), bool(_given(entry, Collider, "trigger").any())):
        entry.fault(Collider.shape, Code.CONFLICT, problem)
        return
    try:
        read_surface(entry.assets, entry.assets.path_of(source))
    except AssetError as error:
        entry.fault(Collider.shape, Code.ASSET, str(error))


def _check_character(entry: EntityEntry) -> None:
    for kind, field in ((RigidBody, "type"), (Collider, "shape")):
        if kind in entry.values:
            message = f"a CharacterController is its own body and capsule, so the entity cannot have a {kind.__name__}"
            entry.fault(fields_of(kind)[field], Code.CONFLICT, message, "remove it, or put it on a child")
    if (_given(entry, CharacterController, "height") < 2 * _given(entry, CharacterController, "radius")).any():
        message = "`CharacterController.height` is less than twice the radius"
        entry.fault(CharacterController.height, Code.RANGE, message)
