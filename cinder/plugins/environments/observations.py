"""Compiles an entry of `[observations]`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.extend import Code, Keys, Kind, SceneNames, as_list, math3d
from cinder.plugins.environments.plan import Joints, Numbers, Observation, Picture, Range, Rays
from cinder.plugins.environments.tables import form_of, range_of
from cinder.plugins.physics.components import Joint
from cinder.plugins.physics.layers import Layers

NUMBERS = (Kind.NUMBER, Kind.VEC2, Kind.VEC3, Kind.VEC4, Kind.BOOL)
_FORMS = {
    "value": ("low", "high"),
    "joints": (),
    "rays": ("count", "spread", "directions", "offset", "distance", "layers"),
    "camera": ("resource", "size"),
}
_RESOURCES: dict[str, tuple[Any, tuple[int, ...], Any, Any]] = {  # the type, the channels, and the least and the most
    "ldr": (np.uint8, (3,), 0, 255),
    "hdr": (np.float32, (3,), 0, np.finfo(np.float16).max),
    "linear_depth": (np.float32, (), 0, math.inf),
    "normals": (np.float32, (3,), -1, 1),
    "entity_id": (np.uint32, (), 0, np.iinfo(np.uint32).max),
}
_SIZE, _RAYS, _DISTANCE = (84, 84), 8, 10.0


def compile_observation(names: SceneNames, keys: Keys, given: Any) -> Observation | None:
    if not isinstance(given, dict):
        return _numbers(names, keys, {"value": given}, keys)
    form = form_of(names.manifest, keys, given, _FORMS)
    compile = {"value": _numbers, "joints": _joints, "rays": _rays, "camera": _picture}.get(form)
    return compile and compile(names, keys, given, (*keys, form))


def _range(shape: tuple[int, ...], low: float, high: float, dtype: Any = np.float32) -> Range:
    return Range(np.full(shape, low, dtype), np.full(shape, high, dtype))


def _numbers(names: SceneNames, keys: Keys, table: Mapping[str, Any], place: Keys) -> Observation | None:
    given = table["value"]
    places = [(*place, number) for number in range(len(given))] if isinstance(given, list) else [place]
    found = [names.expression(at, each, NUMBERS) for at, each in zip(places, as_list(given), strict=True)]
    if len(parts := tuple(filter(None, found))) < len(found):
        return None
    kinds = [part.expression.kind for part in parts]
    widths, is_truth = [max(kind.width, 1) for kind in kinds], [kind is Kind.BOOL for kind in kinds]
    default = (np.repeat(np.where(is_truth, end, usual), widths) for end, usual in ((0, -math.inf), (1, math.inf)))
    bounds = range_of(names.manifest, keys, table, sum(widths), tuple(default))  # type: ignore[arg-type]
    return bounds and Numbers(where=names.manifest.locate(place), range=bounds, parts=parts, is_bounded=len(table) > 1)


def _joints(names: SceneNames, keys: Keys, table: Mapping[str, Any], place: Keys) -> Observation | None:
    """A name stands for its entity's joint, and for those of its parts that turn or slide."""
    entities: list[str] = []
    for number, name in enumerate(as_list(table["joints"])):
        parts = [each for each in names.numbers if each.startswith((f"{name}/", f"{name}["))]
        parts = [each for each in parts if names.components_of(each).get(Joint, {}).get("type") in ("hinge", "slider")]
        if Joint in names.components_of(name) or not parts:
            if not names.entity((*place, number) if isinstance(table["joints"], list) else place, name, "cinder:Joint"):
                return None
            entities.append(name)
        entities += parts
    bounds = _range((2 * len(entities),), -math.inf, math.inf)
    return Joints(where=names.manifest.locate(place), range=bounds, entities=tuple(entities))


def _rays(names: SceneNames, keys: Keys, table: Mapping[str, Any], place: Keys) -> Observation | None:
    manifest, layers = names.manifest, Layers(names.content.config.get("physics", {}))
    for layer in as_list(table.get("layers", [])):
        if layer not in layers.numbers:
            manifest.fault(Code.UNKNOWN_NAME, (*keys, "layers"), f"unknown layer `{layer}`", layers.hint(layer))
    for key in sorted(table.keys() & {"count", "spread"}) if "directions" in table else ():
        manifest.fault(Code.CONFLICT, (*keys, key), f"`{key}` cannot go with `directions`", at_key=True)
    directions = np.array(table["directions"], np.float64) if "directions" in table else _fan(table)
    for number in np.flatnonzero(~directions.any(axis=1)).tolist():
        manifest.fault(Code.RANGE, (*keys, "directions", number), "the direction is zero, which points nowhere")
    if not names.entity(place, table["rays"], "cinder:Transform"):
        return None
    return Rays(
        where=manifest.locate(place),
        range=_range((len(directions),), 0, distance := table.get("distance", _DISTANCE)),
        entity=table["rays"],
        directions=math3d.normalized(directions),
        offset=np.array(table.get("offset", (0, 0, 0)), np.float64),
        distance=float(distance),
        layers=as_list(table["layers"]) if "layers" in table else None,
    )


def _fan(table: Mapping[str, Any]) -> Any:
    """Level, and clockwise from above. A whole circle starts straight ahead, and a part of one is centred there."""
    count, spread = int(table.get("count", _RAYS)), math.radians(table.get("spread", 360))
    if spread == math.tau or count == 1:
        angles = np.arange(count) * spread / count
    else:
        angles = np.linspace(-spread / 2, spread / 2, count)
    return np.stack([np.sin(angles), 0 * angles, -np.cos(angles)], axis=1)


def _picture(names: SceneNames, keys: Keys, table: Mapping[str, Any], place: Keys) -> Observation | None:
    if not names.entity(place, table["camera"], "cinder:Camera"):
        return None
    resource, (width, height) = table.get("resource", "ldr"), map(int, table.get("size", _SIZE))
    dtype, channels, low, high = _RESOURCES[resource]
    return Picture(
        where=names.manifest.locate(place),
        range=_range((height, width, *channels), low, high, dtype),
        entity=table["camera"],
        resource=resource,
        size=(width, height),
    )
