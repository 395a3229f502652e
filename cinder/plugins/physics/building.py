"""Turns entities' components into a backend's bodies."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cinder import CinderError, Model
from cinder.extend import INDEX, Array, AssetServer, Level, math3d
from cinder.plugins.physics.backend import BodySpec
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.checks import misfit
from cinder.plugins.physics.components import Collider, RigidBody
from cinder.plugins.physics.geometry import PRIMITIVES, Mass, Part, Surface, mass_of, read_surface, shape_of
from cinder.plugins.physics.record import CHARACTER, DYNAMIC, KINEMATIC, PART
from cinder.plugins.physics.table import NO_INDICES, Solid, Table
from cinder.plugins.physics.vectors import UPRIGHT, inverse, minus, product, rotated, tamed
from cinder.plugins.physics.walking import capsule_of


class Piece(NamedTuple):
    """One collider, placed in the space of the entity whose body it is part of."""

    id: int
    part: Part
    friction: float
    restitution: float
    layer: int
    events: bool
    trigger: bool


class Builder:
    def __init__(self, table: Table, assets: AssetServer) -> None:
        self._table = table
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
        own, model = (self._table.world.read_columns(kind, ids)["source"] for kind in (Collider, Model))
        return np.asarray(np.where(own != "", own, model))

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
                batches[BodySpec("sensor", (piece.part,), layer=piece.layer)].append(holder & INDEX)
            else:
                pieces[holder].insert(0 if piece.id == holder else len(pieces[holder]), piece)
        rigid, has_body = table.world.read_columns(RigidBody, ids), table.world.having(RigidBody, ids)
        rigid["mass"] = np.maximum(tamed(rigid["mass"], 1e12), 1e-6)
        for number, (id, role) in enumerate(zip(ids.tolist(), rows["role"][indices].tolist(), strict=True)):
            if role == DYNAMIC:
                own = {name: rigid[name][number].item() for name in ("mass", "lock_rotation", "can_sleep")}
                batches[self._spec(id & INDEX, "dynamic", pieces[id], own)].append(id & INDEX)
            elif role != PART and (pieces[id] or has_body[number]):
                kind = "kinematic" if role == KINEMATIC else "static"
                batches[self._spec(id & INDEX, kind, pieces[id], {})].append(id & INDEX)
        self._masses.clear()
        for spec, members in batches.items():
            self._create(spec, np.array(members))

    def _create(self, spec: BodySpec, indices: Array) -> None:
        table, rows, sensor = self._table, self._table.rows, spec.type == "sensor"
        positions = rows["position"][indices] if sensor else table.centers(indices)
        bodies = table.backend.create(spec, positions, rows["rotation"][indices])
        rows["sensor" if sensor else "body"][indices] = bodies
        del table.vacant[-len(bodies) :]
        rows["sensor_spec" if sensor else "spec"][indices] = table.specs.setdefault(spec, len(table.specs))
        columns = (rows[name][indices].tolist() for name in ("id", "owner", "role"))
        for body, id, owner, role in zip(bodies, *columns, strict=True) if spec.parts else ():
            table.solids[body] = Solid(body, id, owner, role, spec.layer, sensor)

    def _spec(self, index: int, kind: str, pieces: list[Piece], rigid: Mapping[str, Any]) -> BodySpec:
        """Also fills in the row. The first piece gives the whole body its surface and its layer."""
        row, parts = self._table.rows[index], tuple(piece.part for piece in pieces)
        found: dict[str, Any] = {"jointed": bool(row["jointed"])}
        if pieces:
            lead = next((piece for piece in pieces if piece.events), pieces[0])
            row["solid"], row["events"], row["lead"], row["reach"] = True, lead.events, lead.id, np.inf
            found |= {"friction": pieces[0].friction, "restitution": pieces[0].restitution, "layer": pieces[0].layer}
            found |= {"mask": self._table.layers.masks[pieces[0].layer]}
        if row["role"] == CHARACTER:
            row["center"], parts = parts[0].position, (Part(parts[0].shape),)
        if kind == "dynamic":
            mass = self._masses[parts] = self._masses.get(parts) or mass_of(parts)
            locked = [axis in rigid["lock_rotation"] for axis in "xyz"]
            inertia = tuple(0 if lock else rigid["mass"] * one for lock, one in zip(locked, mass.inertia, strict=True))
            row["mass"], row["center"], row["core"], row["reach"] = rigid["mass"], mass.center, mass.core, mass.reach
            row["inverse_inertia"] = [moment and 1 / moment for moment in inertia]
            row["sleeps"] = rigid["can_sleep"] and not row["jointed"]
            parts = tuple(part._replace(position=tuple(minus(part.position, mass.center))) for part in parts)
            found |= {"mass": rigid["mass"], "inertia": inertia, "can_sleep": bool(row["sleeps"])}
        row["off_center"] = row["center"].any()
        return BodySpec(kind, parts, **found)

    def _colliders(self, indices: Array) -> list[tuple[int, Piece]]:
        """Each collider, with the entity that holds its body."""
        world, rows = self._table.world, self._table.rows
        indices = indices[world.having(Collider, rows["id"][indices])]
        if (walking := rows["role"][indices] == CHARACTER).any():
            entity = world.entity(rows["id"][indices[walking][0]])
            self._table.log.once(f"physics ignores the Collider of {entity}, which has a CharacterController")
        own = rows[indices[~walking]]
        holders = rows[np.where(own["role"] == PART, own["owner"], own["id"]) & INDEX]
        values, undo = world.read_columns(Collider, own["id"]), inverse(holders["rotation"])
        positions, rotations = tamed(values["offset"]) * own["scale"], np.tile(UPRIGHT, (len(own), 1))
        if (part := own["role"] == PART).any():
            apart = own["position"] + rotated(own["rotation"], positions) - holders["position"]
            positions[part], rotations[part] = rotated(undo, apart)[part], product(undo, own["rotation"])[part]
        columns = (
            *(own["id"], holders["id"], holders["role"] == DYNAMIC, values["shape"]),
            self._sources(own["id"]),
            tamed(own["scale"] * values["size"], 1e5).round(5),
            *(positions.round(5), math3d.normalized(rotations.round(6)), tamed(values["friction"])),
            *(tamed(values["restitution"]), values["layer"], values["events"], values["trigger"]),
        )
        found = []
        for id, holder, dynamic, kind, source, scale, position, rotation, *rest in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            friction, restitution, layer, events, trigger = rest
            surface = None if kind in PRIMITIVES else misfit(kind, source, dynamic, trigger) or self._surface(source)
            if isinstance(surface, str):
                self._table.log.once(f"physics ignores the Collider of {world.entity(id)}: {surface}", Level.ERROR)
                continue
            shape = shape_of("hull" if kind == "mesh" and (dynamic or trigger) else kind, scale, surface)
            placed = Part(shape, tuple(position), tuple(rotation))
            found.append((holder, Piece(id, placed, friction, restitution, self._layer(layer), events, trigger)))
        return found

    def _capsules(self, indices: Array) -> list[tuple[int, Piece]]:
        ids = self._table.rows["id"][indices]
        values = self._table.world.read_columns(CharacterController, ids)
        columns = (ids, tamed(values["radius"]), tamed(values["height"]), values["layer"], values["events"])
        return [
            (id, Piece(id, capsule_of(radius, height), 0.5, 0.0, self._layer(layer), events, False))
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
