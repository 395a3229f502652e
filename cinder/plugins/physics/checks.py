"""What `cinder validate` finds wrong with a project's layers and with a scene's bodies."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from cinder import AssetError, Component, Mesh, Model, Transform
from cinder.extend import (
    HEIGHT_SUFFIXES,
    MEMORY_PREFIX,
    Array,
    Code,
    CompiledScene,
    EntityEntry,
    ProjectSource,
    as_list,
    distinct,
    fields_of,
)
from cinder.plugins.physics.backend import MAX_LAYERS
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import Collider, Joint, RigidBody
from cinder.plugins.physics.convex_parts import convex_parts
from cinder.plugins.physics.crowding import MOST_TOGETHER, largest_heap
from cinder.plugins.physics.geometry import PRIMITIVES
from cinder.plugins.physics.layers import Layers
from cinder.plugins.physics.ragdoll_components import Ragdoll
from cinder.plugins.physics.skeleton import limbs_of
from cinder.plugins.physics.surfaces import read_surface
from cinder.plugins.physics.tile_shapes import NO_TILEMAP
from cinder.plugins.physics.vehicle_components import Vehicle, Wheel

RAPIER_ONLY = (Vehicle, Wheel, Ragdoll)
_MOST_REPORTED = 20
_FITTING = {
    "limits": ("hinge", "slider", "ball"),
    "swing": ("ball",),
    "motor": ("hinge", "slider"),
    "follows": ("hinge", "slider"),
    "stiffness": ("hinge", "slider", "ball", "spring"),
    "damping": ("hinge", "slider", "ball", "spring"),
    "length": ("spring",),
}
"""The types of joint for which a field means something."""


def refusal(feature: str) -> str:
    return f"the `bullet` backend has no `{feature}`; remove `subsystems.physics.backend` to use Rapier"


def _in_use(values: Mapping[str, Array]) -> dict[str, Array]:
    """For each of the fields of `Joint` that only Rapier has, which rows use it."""
    used = {"limits": values["limits"][:, 0] != values["limits"][:, 1], "motor": values["motor"] != "off"}
    return used | {
        name: values[name] != 0 for name in ("swing", "follows", "stiffness", "damping", "break_force", "length")
    }


def beyond_bullet(values: Mapping[str, Array]) -> tuple[str, int] | None:
    """The first field of these joints that Bullet lacks, and its row."""
    used = {'type = "spring"': values["type"] == "spring"} | _in_use(values)
    return next(((name, int(rows.argmax())) for name, rows in used.items() if rows.any()), None)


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
    is_a_name = source.startswith(MEMORY_PREFIX)
    image = not is_a_name and source.lower().endswith(HEIGHT_SUFFIXES)
    if kind != "heightfield":
        lack = f"a {kind} collider needs a `Model` or a `Mesh.source` on its entity, or a model in `Collider.source`"
        return lack if image or not source else ""
    if dynamic or trigger:
        return f"a heightfield cannot be {'a trigger' if trigger else 'part of a dynamic body'}"
    return "" if image or is_a_name else "a heightfield needs a grey image in `Collider.source`"


def check_entity(entry: EntityEntry) -> None:
    values = entry.values
    for kind in (Collider, CharacterController, Ragdoll):
        if "layer" in values.get(kind, ()):
            layers = Layers(entry.content.config.get("physics", {}))
            for name in sorted(set(_given(entry, kind, "layer").tolist()) - layers.numbers.keys()):
                entry.fault(fields_of(kind)["layer"], Code.UNKNOWN_NAME, f"unknown layer `{name}`", layers.hint(name))
    if "shape" in values.get(Collider, ()) or "source" in values.get(Collider, ()):
        _check_surface(entry)
    if CharacterController in values:
        _check_character(entry)
    if entry.content.config.get("physics", {}).get("backend") == "bullet" and _is_beyond_bullet(entry):
        return
    if Joint in values:
        _check_joint(entry)
    if Vehicle in values and not (RigidBody in values and (_given(entry, RigidBody, "type") != "static").all()):
        entry.fault(
            Vehicle.throttle, Code.CONFLICT, "a Vehicle needs a dynamic RigidBody", "add `RigidBody.mass = 1200`"
        )
    if Wheel in values and (
        RigidBody in values or (Collider in values and not _given(entry, Collider, "trigger").all())
    ):
        message = "a Wheel is a ray from its vehicle, so the entity cannot have a RigidBody or a solid Collider"
        entry.fault(Wheel.radius, Code.CONFLICT, message, "remove that")
    if Ragdoll in values:
        _check_ragdoll(entry)


def _is_beyond_bullet(entry: EntityEntry) -> bool:
    for kind in RAPIER_ONLY:
        if kind in entry.values:
            entry.fault(next(iter(fields_of(kind).values())), Code.CONFLICT, refusal(kind.__name__))
            return True
    if _given(entry, RigidBody, "family").any():
        entry.fault(RigidBody.family, Code.CONFLICT, refusal("RigidBody.family"))
        return True
    if Joint in entry.values and (
        lack := beyond_bullet({name: _given(entry, Joint, name) for name in fields_of(Joint)})
    ):
        entry.fault(fields_of(Joint)[lack[0].split()[0]], Code.CONFLICT, refusal(f"Joint.{lack[0]}"))
        return True
    return False


def _check_joint(entry: EntityEntry) -> None:
    values, known = {name: _given(entry, Joint, name) for name in fields_of(Joint)}, fields_of(Joint)
    type, motor, used, (low, high) = str(values["type"][0]), values["motor"][0], _in_use(values), values["limits"].T
    if not values["axis"].any(axis=1).all():
        entry.fault(Joint.axis, Code.RANGE, "`Joint.axis` is zero, which gives no direction")
    if unfit := next((name for name, types in _FITTING.items() if used[name].any() and type not in types), None):
        hint = f"set `type` to {' or '.join(f'`{each}`' for each in _FITTING[unfit])}"
        entry.fault(known[unfit], Code.CONFLICT, f"`Joint.{unfit}` means nothing for a {type} joint", hint)
    elif (low > high).any():
        message = f"`Joint.limits` is the wrong way round: {low[(low > high).argmax()]:g} is more than the second"
        entry.fault(Joint.limits, Code.RANGE, message, "write `[low, high]`")
    elif motor != "off" and used["follows"].any():
        message = "a joint that `follows` another takes its `motor` from that one"
        entry.fault(Joint.motor, Code.CONFLICT, message, "remove `motor`")
    elif motor == "speed" and used["stiffness"].any():
        entry.fault(
            Joint.stiffness, Code.CONFLICT, "a `speed` motor leaves no place for a spring", "remove `stiffness`"
        )
    elif type == "spring" and not (used["stiffness"] | used["damping"]).all():
        entry.fault(Joint.type, Code.MISSING_KEY, "a spring needs a `stiffness`", "give it in newtons a metre")


def _check_ragdoll(entry: EntityEntry) -> None:
    if Model not in entry.values:
        entry.fault(Ragdoll.active, Code.CONFLICT, "a Ragdoll needs a skinned `Model` on its entity")
    elif source := _given(entry, Model, "source")[0]:
        with suppress(AssetError):  # the model's own field reports that
            if not limbs_of(entry.assets.model(entry.assets.path_of(source))):
                entry.fault(Ragdoll.active, Code.CONFLICT, "a Ragdoll needs a skinned model, and this one has no skin")


def check_scene(scene: CompiledScene) -> None:
    wheels = scene.having(Wheel)
    above, vehicles = scene.parents[wheels], scene.having(Vehicle)
    while (further := (above != 0) & ~np.isin(above, vehicles)).any():
        above[further] = scene.parents[above[further]]
    for number in wheels[above == 0][:_MOST_REPORTED]:
        hint = "make an entity with a `Vehicle` its `parent`; for a wheel's own prefab, put `Wheel` on each instance"
        scene.fault(number, Wheel, Code.CONFLICT, "a Wheel has no Vehicle above it", hint)
    joints = scene.having(Joint)
    leaders = scene.values(joints, Joint.follows)
    for number in joints[(leaders != 0) & (~np.isin(leaders, joints) | (leaders == joints))][:_MOST_REPORTED]:
        scene.fault(number, Joint, Code.CONFLICT, "`Joint.follows` must name another entity that has a Joint")
    bodies = np.intersect1d(scene.having(RigidBody), scene.having(Collider))
    bodies = bodies[(scene.values(bodies, RigidBody.type) == "dynamic") & ~scene.values(bodies, Collider.trigger)]
    if len(bodies) > MOST_TOGETHER:
        _check_heaps(scene, bodies)


def _check_heaps(scene: CompiledScene, bodies: Array) -> None:
    layers, (names, which) = (
        Layers(scene.content.config.get("physics", {})),
        distinct(scene.values(bodies, Collider.layer)),
    )
    collides = np.array(
        [layers.masks[number] >> number & 1 for number in (layers.numbers.get(name, 0) for name in names)]
    )
    widths = np.abs(scene.values(bodies, Transform.scale) * scene.values(bodies, Collider.size)).min(axis=1)
    places = scene.values(bodies, Transform.position) + 1e4 * scene.parents[bodies, None]  # only siblings are compared
    is_known = np.isin(scene.values(bodies, Collider.shape), PRIMITIVES)  # a model may be of any size
    if len(heap := largest_heap(places, np.where(is_known, widths, 0), collides[which] != 0)):
        message = f"{len(heap):,} dynamic bodies lie in each other, and physics will stop rather than push them apart"
        hint = 'give each a place, as in `Transform.position = "vec3(i % 10, i // 100, i // 10 % 10) * 2"`'
        scene.fault(bodies[heap[0]], RigidBody, Code.HEAP, message, f"{hint}, or move them before the first tick")


def _given(entry: EntityEntry, kind: type[Component], name: str) -> Array:
    field = fields_of(kind)[name]
    return np.reshape(entry.values.get(kind, {}).get(name, field.default), (-1, *field.shape))


def _check_surface(entry: EntityEntry) -> None:
    kind, own = str(_given(entry, Collider, "shape")[0]), _given(entry, Collider, "source")[0]
    if kind == "tilemap" and not any(hasattr(each, "filled_cells") for each in entry.values):
        entry.fault(Collider.shape, Code.CONFLICT, NO_TILEMAP)
    if kind in PRIMITIVES or kind == "tilemap":
        if own:
            message = f"`Collider.source` means nothing for a {kind}"
            entry.fault(Collider.source, Code.CONFLICT, message, "use a `hull`, `mesh` or `heightfield`")
        return
    source = own or _given(entry, Model, "source")[0] or _given(entry, Mesh, "source")[0]
    dynamic = RigidBody in entry.values and (_given(entry, RigidBody, "type") == "dynamic").any()
    if not source and (Model in entry.values or (entry.is_node and kind != "heightfield")):
        return  # a model with no file has a fault of its own, or the game will fill that in
    trigger = bool(_given(entry, Collider, "trigger").any())
    if problem := misfit(kind, source, bool(dynamic), trigger):
        entry.fault(Collider.shape, Code.CONFLICT, problem)
        return
    try:
        surface = read_surface(entry.assets, entry.assets.path_of(source))
        if kind == "mesh" and (dynamic or trigger) and surface.values.ndim == 3 and len(surface.values):
            convex_parts(entry.assets, surface)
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
