"""Which triggers and colliders touch what, and the events when that changes.

Touching is measured where a tick ends, so it holds for sleepers, kinematic bodies and characters alike. The solver
adds what has met and parted again within the tick.
"""

import numpy as np

from cinder import Entity
from cinder.extend import INDEX, Array
from cinder.plugins.physics.backend import Contact, Pair, Solid, Solver
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import Collider
from cinder.plugins.physics.record import DYNAMIC, STATIC
from cinder.plugins.physics.results import CollisionEnter, CollisionExit, TriggerEnter, TriggerExit
from cinder.plugins.physics.table import Table

TOUCH = 0.005  # metres, or on Bullet that share of a larger body: as far as its solver reaches
SLACK = 0.01  # how much further apart two must get to count as parted, so that resting ones do not flicker
NEAR = 0.05


def as_pairs(rows: Array) -> set[Pair]:
    watchers, others, triggers = rows.T.tolist()
    return set(zip(watchers, others, map(bool, triggers), strict=True))


class Contacts:
    def __init__(self, table: Table, solver: Solver) -> None:
        self._table, self._solver = table, solver
        self.pairs = np.zeros((0, 3), np.int64)
        """A `Pair` in each row. It is replaced and never written, so a snapshot can keep it."""

    def touching(self, id: int) -> list[int]:
        watchers, others, _ = self.pairs.T
        return sorted({*others[watchers == id].tolist(), *watchers[others == id].tolist()})

    def adopt(self, fresh: Array) -> None:
        """New entities that already count things as touching come from a save, which has had their enter events."""
        table, pairs = self._table, []
        for index in fresh[np.isin(fresh, table.watching)].tolist():
            for body in table.bodies_of(np.array([index]), sensors=True).tolist():
                own = table.solids[body]
                if not (own.sensor or table.rows["events"][index]) or not (count := self._counter(own).touching):
                    continue
                others = table.within(*table.backend.bounds(body), NEAR, body)
                found = [(contact, other.id) for other in others if (contact := self._contact(own, other, SLACK))]
                pairs += [(own.id, other, own.sensor) for _, other in sorted(found)[:count]]
        if pairs:
            self.pairs = np.concatenate([self.pairs, pairs])

    def update(self) -> list[object]:
        """Looks again wherever something has moved. Returns the events: exits and then enters, each in order of id."""
        table = self._table
        if not (len(table.watching) or len(self.pairs)) or not len(moved := table.all_moved()):
            return []
        suspect = table.among(self.pairs[:, 0] & INDEX, moved) | table.among(self.pairs[:, 1] & INDEX, moved)
        before = as_pairs(self.pairs[suspect])
        staying, candidates, passed = self._solver.nearby(moved, before)
        found = {(own.id, other.id, own.sensor): contact for own, other, contact in passed if self._heeds(own, other)}
        for own, other in candidates:
            pair = (own.id, other.id, own.sensor)
            if contact := self._contact(own, other, SLACK if pair in before else 0.0):
                found[pair] = contact
        parted, met = sorted(before - staying - found.keys()), sorted(found.keys() - before)
        if parted or met:
            now = np.array(sorted(staying | found.keys()), np.int64).reshape(-1, 3)
            self.pairs = np.concatenate([self.pairs[~suspect], now])
            self._count(np.array([*parted, *met]))
        events = [(TriggerExit if pair[2] else CollisionExit)(*self._entities(pair)) for pair in parted]
        return [*events, *(self._enter(pair, found[pair]) for pair in met)]

    def _heeds(self, own: Solid, other: Solid) -> bool:
        if other.sensor or own.owner == other.owner or own.role == other.role == STATIC:
            return False
        return bool(self._table.layers.masks[own.layer] >> other.layer & 1)

    def _contact(self, own: Solid, other: Solid, slack: float) -> Contact | None:
        table = self._table
        if not self._heeds(own, other):
            return None
        if not own.sensor:
            reach = min(table.rows["reach"][own.id & INDEX], table.rows["reach"][other.id & INDEX])
            grows = table.backend.is_basic and reach != np.inf
            slack += TOUCH * (min(max(reach, 1), (NEAR - SLACK) / TOUCH) if grows else 1)
        return min(table.backend.between(own.body, other.body, slack), default=None)

    def _count(self, changed: Array) -> None:
        table = self._table
        keys, held = np.unique(2 * changed[:, 0] + changed[:, 2]), np.sort(2 * self.pairs[:, 0] + self.pairs[:, 2])
        ids, counts = keys >> 1, np.searchsorted(held, keys, "right") - np.searchsorted(held, keys)
        known = (table.rows["id"][ids & INDEX] == ids) & (table.rows["lead"][ids & INDEX] != 0)
        leads = np.where(known & (keys & 1 == 0), table.rows["lead"][ids & INDEX], ids)
        alive = table.world.directory.alive(leads)
        for kind in (Collider, CharacterController):
            table.world.write_columns(kind, leads[alive], {"touching": counts[alive]})

    def _counter(self, own: Solid) -> Collider | CharacterController:
        lead = Entity(self._table.world, own.id if own.sensor else int(self._table.rows["lead"][own.id & INDEX]))
        return lead[CharacterController] if CharacterController in lead else lead[Collider]

    def _entities(self, pair: Pair) -> tuple[Entity, Entity]:
        return Entity(self._table.world, pair[0]), Entity(self._table.world, pair[1])

    def _enter(self, pair: Pair, contact: Contact | None) -> object:
        if pair[2] or contact is None:
            return TriggerEnter(*self._entities(pair))
        own, other = map(self._velocities, pair[:2])
        speed = max(float(((other - own) @ contact.normal).max()), 0.0)
        return CollisionEnter(*self._entities(pair), np.array(contact.point), np.array(contact.normal), speed)

    def _velocities(self, id: int) -> Array:
        """Before the step and after it, since the blow may have been struck already."""
        row = self._table.rows[id & INDEX]
        if row["role"] == DYNAMIC:
            return np.array([row["last_velocity"] * (not row["asleep"]), row["velocity"][:3]])
        return np.asarray((row["position"] - row["last_position"]) / self._table.dt)
