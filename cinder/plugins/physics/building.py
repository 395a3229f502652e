"""Turns entities' components into a backend's bodies."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from cinder import CinderError, Mesh, Model
from cinder.extend import INDEX, Array, AssetServer, Level, ModelNode, math3d
from cinder.plugins.physics.backend import BodySpec, Solid
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.checks import misfit
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.convex_parts import convex_parts
from cinder.plugins.physics.geometry import PRIMITIVES, SKIN, Mass, Part, Shape, Surface, capsule_of, mass_of, shape_of
from cinder.plugins.physics.model_shapes import ModelShapes
from cinder.plugins.physics.record import CHARACTER, DYNAMIC, KINEMATIC, PART
from cinder.plugins.physics.results import PhysicsError
from cinder.plugins.physics.surfaces import read_surface
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.tile_shapes import TileShapes
from cinder.plugins.physics.vectors import UPRIGHT, inverse, minus, product, rotated, tamed
from cinder.plugins.physics.vehicle_components import Wheel

if TYPE_CHECKING:
    from cinder.plugins.physics.rapier.rooms import Rooms

_STOPPED = 4.0  # times a character's own mass
_WEIGHED_BY = ("mass", "lock_rotation", "can_sleep", "center_of_mass", "inertia")


class Piece(NamedTuple):
    """One collider, placed in the space of the entity whose body it is part of."""

    id: int
    parts: tuple[Part, ...]
    friction: float
    restitution: float
    layer: int
    events: bool
    trigger: bool


class Builder:
    def __init__(self, table: Table, assets: AssetServer, model_shapes: ModelShapes, tile_shapes: TileShapes) -> None:
        self._table = table
        self._model_shapes = model_shapes
        self._tile_shapes = tile_shapes
        self._assets = assets
        self._masses: dict[tuple[Part, ...], Mass] = {}
        self._surfaces: dict[str, Surface | str] = {}  # by source: what was read, or why it could not be
        self._arrivals = assets.arrivals

    def take_snapshot(self) -> dict[str, Surface | str]:
        return self._surfaces.copy()

    def restore_snapshot(self, surfaces: dict[str, Surface | str]) -> None:
        """A file that has been edited since is noticed again."""
        if surfaces != self._surfaces:
            self._surfaces, self._arrivals = surfaces.copy(), -1

    def reloaded(self) -> Array:
        """The ids of the colliders whose file has changed since the last call."""
        if self._arrivals == self._assets.arrivals:
            return NO_INDICES
        self._arrivals, before, self._surfaces = self._assets.arrivals, self._surfaces, {}
        changed = [source for source, surface in before.items() if not _same(self._surface(source), surface)]
        ids = self._table.world.ids_with((Collider,)) if changed else NO_INDICES
        return np.asarray(ids[np.isin(self._sources(ids), changed)])

    def _sources(self, ids: Array) -> Array:
        read = self._table.world.read_columns
        own, model, mesh = (read(kind, ids, ["source"])["source"] for kind in (Collider, Model, Mesh))
        return np.asarray(np.where(own != "", own, np.where(model != "", model, mesh)))

    def _surface(self, source: str) -> Surface | str:
        if source not in self._surfaces:
            try:
                self._surfaces[source] = read_surface(self._assets, self._assets.path_of(source))
            except CinderError as error:
                self._surfaces[source] = str(error)
        return self._surfaces[source]

    def build(self, indices: Array) -> None:
        """Their rows already hold the role, the owner and the pose. A dynamic body comes with all its parts."""
        table, rows = self._table, self._table.rows
        ids = rows["id"][indices]
        pieces: dict[int, list[Piece]] = defaultdict(list)
        batches: dict[BodySpec, list[int]] = defaultdict(list)
        for holder, piece in [*self._colliders(indices), *self._capsules(indices[rows["role"][indices] == CHARACTER])]:
            if piece.trigger:
                batches[BodySpec("sensor", piece.parts, layer=piece.layer)].append(holder & INDEX)
            else:
                pieces[holder].insert(0 if piece.id == holder else len(pieces[holder]), piece)
        rigid, has_body = table.world.read_columns(RigidBody, ids), table.world.having(RigidBody, ids)
        rigid["mass"] = np.maximum(tamed(rigid["mass"], 1e12), 1e-6)
        rigid["center_of_mass"], rigid["inertia"] = (
            tamed(rigid["center_of_mass"]),
            tamed(rigid["inertia"], 1e20).clip(0),
        )
        for number, (id, role) in enumerate(zip(ids.tolist(), rows["role"][indices].tolist(), strict=True)):
            if role == DYNAMIC:
                own = {name: rigid[name][number].tolist() for name in _WEIGHED_BY}
                batches[self._spec(id & INDEX, "dynamic", pieces[id], own)].append(id & INDEX)
            elif role != PART and (pieces[id] or has_body[number]):
                kind = "kinematic" if role == KINEMATIC else "static"
                batches[self._spec(id & INDEX, kind, pieces[id], {})].append(id & INDEX)
        self._masses.clear()
        self._model_shapes.settle()
        for spec, members in batches.items():
            self._create(spec, np.array(members))

    def _create(self, spec: BodySpec, indices: Array) -> None:
        table, rows, sensor = self._table, self._table.rows, spec.type == "sensor"
        positions = rows["position"][indices] if sensor else table.centers(indices)
        if table.slots is None:
            bodies = table.backend.create(spec, positions, rows["rotation"][indices])
        else:  # numbers that do not depend on the other copies
            place, copy = np.divmod(table.slots[indices], table.copies)
            numbers = (2 * place + 1 + sensor) * table.copies + copy
            bodies = cast("Rooms", table.backend).create_as(numbers, spec, positions, rows["rotation"][indices])
        rows["sensor" if sensor else "body"][indices] = bodies
        del table.vacant[-len(bodies) :]
        rows["sensor_form" if sensor else "form"][indices] = hash(spec.parts)
        rows["sensor_mask" if sensor else "mask"][indices] = table.layers.masks[spec.layer]
        if not sensor:
            rows["layer"][indices] = spec.layer
        table.specs |= dict.fromkeys(bodies, spec)
        columns = (rows[name][indices].tolist() for name in ("id", "owner", "role"))
        for body, id, owner, role in zip(bodies, *columns, strict=True) if spec.parts else ():
            table.solids[body] = Solid(body, id, owner, role, spec.layer, sensor)

    def _spec(self, index: int, kind: str, pieces: list[Piece], rigid: Mapping[str, Any]) -> BodySpec:
        """Also fills in the row. The first piece gives the whole body its surface and its layer."""
        row, parts = self._table.rows[index], tuple(part for piece in pieces for part in piece.parts)
        found: dict[str, Any] = {"jointed": bool(row["jointed"])}
        if pieces:
            lead = next((piece for piece in pieces if piece.events), pieces[0])
            row["solid"], row["events"], row["lead"], row["reach"] = True, lead.events, lead.id, np.inf
            found |= {"friction": pieces[0].friction, "restitution": pieces[0].restitution, "layer": pieces[0].layer}
            found |= {"mask": self._table.layers.masks[pieces[0].layer], "events": lead.events}
        if row["role"] == CHARACTER:
            row["center"], parts = parts[0].position, (Part(parts[0].shape),)
            row["radius"], found["character"] = parts[0].shape.size[0] / 2 + SKIN, True
        if kind == "dynamic":
            mass = self._masses[parts] = self._masses.get(parts) or mass_of(parts)
            if any(rigid["center_of_mass"]) or any(rigid["inertia"]):
                mass = mass._replace(center=tuple(rigid["center_of_mass"]))
            moments = (given or rigid["mass"] * one for given, one in zip(rigid["inertia"], mass.inertia, strict=True))
            inertia = tuple(
                0 if axis in rigid["lock_rotation"] else one for axis, one in zip("xyz", moments, strict=True)
            )
            row["mass"], row["center"], row["core"], row["reach"] = rigid["mass"], mass.center, mass.core, mass.reach
            row["inverse_inertia"] = [moment and 1 / moment for moment in inertia]
            row["sleeps"] = rigid["can_sleep"] and not (row["jointed"] and self._table.backend.is_basic)
            parts = tuple(part._replace(position=tuple(minus(part.position, mass.center))) for part in parts)
            found |= {"mass": rigid["mass"], "inertia": inertia, "can_sleep": bool(row["sleeps"])}
        row["off_center"] = row["center"].any()
        return BodySpec(kind, parts, **found)

    def _colliders(self, indices: Array) -> list[tuple[int, Piece]]:
        """Each collider, with the entity that holds its body."""
        world, rows = self._table.world, self._table.rows
        indices = indices[world.having(Collider, rows["id"][indices])]
        ids = rows["id"][indices]
        wheels = world.having(Wheel, ids) & ~world.read_columns(Collider, ids, ("trigger",))["trigger"]
        for kind, ignored in ((CharacterController, walking := rows["role"][indices] == CHARACTER), (Wheel, wheels)):
            for id in ids[ignored][:1]:
                self._table.log.once(f"physics ignores the Collider of {world.entity(id)}, which has a {kind.__name__}")
        own = rows[indices[~walking & ~wheels]]
        holders = rows[np.where(own["role"] == PART, own["owner"], own["id"]) & INDEX]
        values, undo = world.read_columns(Collider, own["id"]), inverse(holders["rotation"])
        positions, rotations = tamed(values["offset"]) * own["scale"], np.tile(UPRIGHT, (len(own), 1))
        if (part := own["role"] == PART).any():
            apart = own["position"] + rotated(own["rotation"], positions) - holders["position"]
            positions[part], rotations[part] = rotated(undo, apart)[part], product(undo, own["rotation"])[part]
        columns = (
            *(own["id"], holders["id"], holders["role"] == DYNAMIC, values["shape"]),
            values["source"],
            own["scale"],
            tamed(own["scale"] * values["size"], 1e5).round(5),
            *(positions.round(5), math3d.normalized(rotations.round(6)), tamed(values["friction"])),
            *(tamed(values["restitution"]), values["layer"], values["events"], values["trigger"]),
        )
        found = []
        for id, holder, dynamic, kind, source, scale, size, position, rotation, *rest in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            friction, restitution, layer, events, trigger = rest
            try:
                shapes = (
                    [shape_of(kind, size, scale)]
                    if kind in PRIMITIVES
                    else self._modelled(id, kind, source, size, dynamic, trigger)
                )
            except CinderError as error:
                self._table.log.once(f"physics ignores the Collider of {world.entity(id)}: {error}", Level.ERROR)
                continue
            if parts := tuple(Part(shape, tuple(position), tuple(rotation)) for shape in shapes):
                found.append((holder, Piece(id, parts, friction, restitution, self._layer(layer), events, trigger)))
        return found

    def _modelled(
        self, id: int, kind: str, source: str, size: list[float], dynamic: bool, trigger: bool
    ) -> list[Shape]:
        """There are none if all the nodes with triangles have gone."""
        if kind == "tilemap":
            pieces = self._tile_shapes.surfaces_of(id, convex=dynamic or trigger)
            return [shape_of("hull" if dynamic or trigger else "mesh", size, size, piece) for piece in pieces]
        world, own = self._table.world, np.array([id])
        file = source or self._sources(own)[0]
        is_node = not file and kind != "heightfield" and world.having(ModelNode, own)[0]
        surface = None if is_node else misfit(kind, file, dynamic, trigger) or self._surface(file)
        if isinstance(surface, str):
            raise PhysicsError(surface)
        if surface is not None and len(surface.values) and (surface.values.ndim == 2) != (kind == "heightfield"):
            raise PhysicsError(f"`{file}` is {'a mesh' if kind == 'heightfield' else 'a texture'}, and makes no {kind}")
        if not source and (is_node or world.having(Model, own)[0]):
            surface = self._model_shapes.surface_of(id) or surface
        if surface is None or not len(surface.values):
            return []
        if kind == "mesh" and (dynamic or trigger):
            return [shape_of("hull", size, size, piece) for piece in convex_parts(self._assets, surface)]
        return [shape_of(kind, size, size, surface)]

    def _capsules(self, indices: Array) -> list[tuple[int, Piece]]:
        ids = self._table.rows["id"][indices]
        values = self._table.world.read_columns(CharacterController, ids)
        self._table.rows["stops"][indices] = np.where(values["mass"] > 0, _STOPPED * values["mass"], np.inf)
        columns = (ids, tamed(values["radius"]), tamed(values["height"]), values["layer"], values["events"])
        return [
            (id, Piece(id, (capsule_of(radius, height),), 0.5, 0.0, self._layer(layer), events, False))
            for id, radius, height, layer, events in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def _layer(self, name: str) -> int:
        layers = self._table.layers
        if name not in layers.numbers:
            self._table.log.once(f"unknown physics layer `{name}`; {layers.hint(str(name))}", Level.ERROR)
        return layers.numbers.get(name, 0)


def _same(first: Surface | str, second: Surface | str) -> bool:
    """By their numbers, since a snapshot may come from an App that read the file for itself."""
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return first is second or np.array_equal(first.values, second.values)
