"""Catches the thin body that Rapier's own sweep now and then lets through a floor, by a ray along its centre's path."""

from itertools import compress, repeat

import rapier3d as rapier

from cinder.extend import Array
from cinder.plugins.physics.rapier import kernels
from cinder.plugins.physics.rapier.world import RapierBackend
from cinder.plugins.physics.table import Table
from cinder.plugins.physics.vectors import dot, plus


def catch_strays(table: Table, backend: RapierBackend, indices: Array, state: Array) -> None:
    """Corrects `state`, which the table has not taken yet, and the backend."""
    rows, paths = kernels.thin_paths(table.rows, backend.traits, indices, state)
    if not len(rows):
        return
    starts, ways = (list(zip(*paths[:, at : at + 3].T.tolist(), strict=True)) for at in (0, 3))
    bodies, masks = (table.rows[name][indices[rows]] for name in ("body", "mask"))
    pipelines, cast = backend.pipelines_of(bodies), rapier.QueryPipeline.cast_ray_and_get_normal
    filters = backend.filters_of(bodies, masks.tolist(), static=True)
    hits = list(map(cast, pipelines, map(rapier.Ray, starts, ways), repeat(1.0), repeat(True), filters))
    for row, start, way, hit in compress(zip(rows.tolist(), starts, ways, hits, strict=True), hits):
        if hit and hit[1].toi > 0:  # or else it began inside something
            body, normal, own = int(table.rows["body"][indices[row]]), hit[1].normal.to_tuple(), state[row]
            own[:3] = plus(plus(start, way, hit[1].toi), normal, backend.traits["core"][body])
            own[7:10] = plus(own[7:10], normal, -min(dot(own[7:10], normal), 0.0))
            backend.place(body, own[:3].tolist(), own[3:7].tolist())
            backend.set_velocity(body, own[7:10].tolist(), own[10:].tolist())
