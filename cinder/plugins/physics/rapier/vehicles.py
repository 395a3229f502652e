"""One tick of the vehicles: a ray for each wheel, and the forces that follow."""

from itertools import compress, repeat
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
import rapier3d as rapier

from cinder import Transform
from cinder.extend import INDEX, Array, Level, Watcher, fields_of, in_range
from cinder.plugins.physics.rapier.numbers import vectors_of
from cinder.plugins.physics.rapier.records import CAR, CAR_FIELDS, WHEEL, WHEEL_NUMBERS, WHEEL_STATE
from cinder.plugins.physics.rapier.world import RapierBackend
from cinder.plugins.physics.record import DYNAMIC
from cinder.plugins.physics.table import NO_INDICES, Table
from cinder.plugins.physics.vectors import Vector
from cinder.plugins.physics.vehicle_components import Vehicle, Wheel

_REACH = 2.0  # metres from a sleeping car's body, within which something that moves may be under a wheel


class Vehicles:
    def __init__(self, table: Table, backend: RapierBackend) -> None:
        self._table, self._backend = table, backend
        self._watcher = Watcher(table.world, Vehicle, Wheel)
        self._wheels = self._cars = NO_INDICES  # indices, wheel by wheel and in order of car
        self._filters: dict[int, rapier.QueryFilter] = {}
        self._listed: tuple[int, ...] = ()
        self._revision = -1  # the table's, when every sleeper last looked at its ground

    def take_snapshot(self) -> tuple[Any, ...]:
        return self._watcher.mark(), self._revision

    def restore_snapshot(self, saved: tuple[Any, ...]) -> None:
        self._watcher.rewind(saved[0])
        self._revision, self._listed = saved[1], ()

    def forget(self, indices: Array) -> None:
        """For bodies that the backend has made anew."""
        for index in self._filters.keys() & indices.tolist():
            del self._filters[index]

    def loads(self, gravity: Vector) -> list[tuple[Array, Array]]:
        """Bodies, with a force and a torque on each. It also moves the wheels' entities."""
        table, world = self._table, self._table.world
        edited = self._watcher.poll()
        if not world.matching((Wheel,)):
            return []
        self._list()
        if not len(rows := self._active(edited & INDEX)):
            return []
        from cinder.plugins.physics.rapier import wheel_kernels  # compiles kernels

        (cars, wheels), matrices = self._records(rows), world.transforms.simulated.values
        self._cast(wheels, self._cars[rows], wheel_kernels.aim_rays(cars, wheels, table.rows, matrices))
        cars["stirs"] = table.among(cars["index"].copy(), self._cars[table.among(self._wheels, edited & INDEX)])
        x, y, z = gravity
        loads = wheel_kernels.drive(cars, wheels, table.rows, matrices, x, y, z, table.dt)
        self._write(cars[cars["stirs"]], wheels[cars["stirs"][wheels["car"]]])
        return [loads]

    def _list(self) -> None:
        table, world = self._table, self._table.world
        if self._listed == (revisions := (world.layout_revision, world.hierarchy.revision, table.revision)):
            return
        self._listed, wheels = revisions, np.sort(world.ids_with((Wheel,)) & INDEX)
        cars = world.hierarchy.parents[wheels]
        while (further := (cars != 0) & ~world.having(Vehicle, world.directory.ids[cars])).any():
            cars[further] = world.hierarchy.parents[cars[further]]
        for index in wheels[cars == 0][:1]:
            table.log.once(f"the Wheel of {world.entity_at(index)} has no Vehicle above it", Level.ERROR)
        for index in cars[(cars != 0) & (table.rows["role"][cars] == 0)][:1]:
            table.log.once(f"the Vehicle of {world.entity_at(index)} needs a RigidBody", Level.ERROR)
        order = np.argsort(cars, kind="stable")
        order = order[table.rows["role"][cars[order]] == DYNAMIC]
        self._wheels, self._cars, self._filters = wheels[order], cars[order], {}

    def _active(self, edited: Array) -> Array:
        """The rows of the wheels whose car is awake, or may have cause to wake."""
        table, cars = self._table, self._cars
        active = ~table.rows["asleep"][cars]
        if self._revision != table.revision:
            self._revision, active[:] = table.revision, True
        elif not active.all():
            edited = edited[edited < len(table.rows)]
            bodies = np.unique(table.rows["body"][cars[~active]])
            near = table.holders_near(bodies, table.bodies_of(table.all_moved()), _REACH)
            awake = table.dynamic[~table.rows["asleep"][table.dynamic]] if table.restless else NO_INDICES
            beside = table.holders_near(bodies, table.bodies_of(awake), _REACH)
            active |= table.among(cars, np.concatenate([edited, near, beside, cars[table.among(self._wheels, edited)]]))
        return np.flatnonzero(active)

    def _records(self, rows: Array) -> tuple[Array, Array]:
        world = self._table.world
        indices, firsts, which = np.unique(self._cars[rows], return_index=True, return_inverse=True)
        cars, wheels = np.zeros(len(indices), CAR), np.zeros(len(rows), WHEEL)
        cars["index"], cars["first"], cars["end"] = indices, firsts, np.append(firsts[1:], len(rows))
        wheels["index"], wheels["car"] = self._wheels[rows], which
        wheels["parent"] = world.hierarchy.parents[wheels["index"]]
        for records, kind, names in (
            (cars, Vehicle, CAR_FIELDS),
            (wheels, Wheel, (*WHEEL_NUMBERS, "steers", "driven")),
            (wheels, Transform, ("position", "rotation")),
        ):
            for name, column in world.read_columns(kind, world.directory.ids[records["index"]], names).items():
                records[name] = in_range(fields_of(kind)[name], column)
        return cars, wheels

    def _cast(self, wheels: Array, cars: Array, rays: Array) -> None:
        table, backend, rows = self._table, self._backend, self._table.rows
        for index in set(cars.tolist()) - self._filters.keys():
            body, mask = int(rows["body"][index]), int(rows["mask"][index]) or table.layers.masks[0]
            self._filters[index] = backend.filter_of(body, mask).exclude_rigid_body(backend.held[body].handle)
        starts, ways = (zip(*np.nan_to_num(rays[:, at : at + 3]).T.tolist(), strict=True) for at in (0, 3))
        filters = map(self._filters.__getitem__, cars.tolist())
        pipelines, cast = backend.pipelines_of(rows["body"][cars]), rapier.QueryPipeline.cast_ray_and_get_normal
        hits: list[Any] = list(map(cast, pipelines, map(rapier.Ray, starts, ways), repeat(1.0), repeat(True), filters))
        met, hits = np.fromiter(compress(range(len(hits)), hits), np.int64), list(filter(None, hits))
        bodies = backend.bodies_found(map(itemgetter(0), hits), rows["body"][cars[met]])
        places = list(map(itemgetter(1), hits))
        wheels["ground"][met], wheels["friction"][met] = table.holders[bodies], backend.traits["friction"][bodies]
        wheels["fraction"][met] = np.fromiter(map(attrgetter("toi"), places), np.float64)
        wheels["normal"][met] = vectors_of(places, "normal")

    def _write(self, cars: Array, wheels: Array) -> None:
        table, world = self._table, self._table.world
        ids = world.directory.ids[wheels["index"]]
        rotations = wheels["rotation"] / np.linalg.norm(wheels["rotation"], axis=1, keepdims=True)
        world.write_columns(Transform, ids, {"position": wheels["position"], "rotation": rotations})
        world.write_columns(Wheel, ids, {name: wheels[name] for name in (*WHEEL_STATE, "grounded")})
        world.write_columns(Vehicle, table.rows["id"][cars["index"]], {"speed": cars["speed"]})
        self._watcher.skip()
        own = table.rows[cars["index"]]
        rolling = wheels["ground"][wheels["grounded"] & (np.abs(wheels["roll_speed"]) > 1)]
        restless = cars["index"][own["asleep"] | ((cars["throttle"] != 0) & (own["still"] > 0))]
        table.wake(np.concatenate([restless, np.unique(rolling[table.rows["asleep"][rolling]])]))
