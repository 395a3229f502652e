"""Which triggers and colliders touch what, and the events when that changes.

Touching is measured, not asked of the solver, so it holds for sleepers, kinematic bodies and characters alike.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cinder import Entity
from cinder.extend import INDEX, TICK, Array
from cinder.plugins.physics.backend import Contact
from cinder.plugins.physics.character_controller import CharacterController
from cinder.plugins.physics.components import Collider
from cinder.plugins.physics.record import DYNAMIC, STATIC
from cinder.plugins.physics.results import CollisionEnter, CollisionExit, TriggerEnter, TriggerExit
from cinder.plugins.physics.table import NO_INDICES, Solid, Table

_TOUCH = 0.005  # metres, or that share of a larger body: as far as the solver reaches
_SLACK = 0.01  # how much further apart two must get to count as parted, so that resting ones do not flicker
_NEAR = 0.05


class Pair(NamedTuple):
    watcher: int
    other: int
    trigger: bool


class Contacts:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._pairs: dict[int, frozenset[Pair]] = defaultdict(frozenset)  # under the id of each of the two
        self._involved = NO_INDICES  # the keys of `_pairs`

    def take_snapshot(self) -> dict[int, frozenset[Pair]]:
        return self._pairs.copy()

    def restore_snapshot(self, saved: dict[int, frozenset[Pair]]) -> None:
        self._pairs, self._involved = saved.copy(), np.fromiter(saved, np.int64)

    def touching(self, id: int) -> list[int]:
        return sorted({pair.other if pair.watcher == id else pair.watcher for pair in self._pairs.get(id, ())})

    def adopt(self, fresh: Array) -> None:
        """New entities that already count things as touching come from a save, which has had their enter events."""
        table = self._table
        for index in fresh[np.isin(fresh, table.watching)].tolist():
            for body in table.bodies_of(np.array([index]), sensors=True).tolist():
                own = table.solids[body]
                if not (own.sensor or table.rows["events"][index]) or not (count := self._counter(own).touching):
                    continue
                others = table.within(*table.backend.bounds(body), _NEAR)
                found = [(contact, other.id) for other in others if (contact := self._contact(own, other, _SLACK))]
                for _, other in sorted(found)[:count]:
                    for id in (own.id, other):
                        self._pairs[id] |= {Pair(own.id, other, own.sensor)}
        self._involved = np.fromiter(self._pairs, np.int64)

    def update(self, crossed: list[tuple[Solid, Solid]]) -> list[object]:
        """Looks again wherever something has moved. Returns the events: exits and then enters, each in order of id."""
        table = self._table
        if not (len(table.watching) or self._pairs) or not len(moved := table.all_moved()):
            return []
        suspects = self._involved[table.among(self._involved & INDEX, moved)].tolist()
        before = {pair for id in suspects for pair in self._pairs[id]}
        now: dict[Pair, Contact | None] = {Pair(sensor.id, other.id, True): None for sensor, other in crossed}
        for own, other in self._candidates(moved):
            pair = Pair(own.id, other.id, own.sensor)
            if contact := self._contact(own, other, _SLACK if pair in before else 0.0):
                now[pair] = contact
        parted, met = sorted(before - now.keys()), sorted(now.keys() - before)
        if parted or met:
            self._record(parted, met)
        events = [(TriggerExit if pair.trigger else CollisionExit)(*self._entities(pair)) for pair in parted]
        return [*events, *(self._enter(pair, now[pair]) for pair in met)]

    def _candidates(self, moved: Array) -> set[tuple[Solid, Solid]]:
        table, watchers = self._table, self._table.watchers_of
        stirred = table.among(table.watching, moved)
        found = set(table.neighbours(watchers(table.watching[~stirred]), table.bodies_of(moved), _NEAR))
        for body in watchers(table.watching[stirred]).tolist():
            found.update((table.solids[body], other) for other in table.within(*table.backend.bounds(body), _NEAR))
        return found

    def _contact(self, own: Solid, other: Solid, slack: float) -> Contact | None:
        table = self._table
        if other.sensor or own.owner == other.owner or own.role == other.role == STATIC:
            return None
        if not table.layers.masks[own.layer] >> other.layer & 1:
            return None
        if not own.sensor:
            reach = min(table.rows["reach"][own.id & INDEX], table.rows["reach"][other.id & INDEX])
            slack += _TOUCH * (1 if reach == np.inf else min(max(reach, 1), (_NEAR - _SLACK) / _TOUCH))
        return min(table.backend.between(own.body, other.body, slack), default=None)

    def _record(self, parted: list[Pair], met: list[Pair]) -> None:
        table = self._table
        for pair in [*parted, *met]:
            for id in pair[:2]:
                self._pairs[id] ^= {pair}
                if not self._pairs[id]:
                    del self._pairs[id]
        self._involved = np.fromiter(self._pairs, np.int64)
        changed = sorted({(pair.watcher, pair.trigger) for pair in [*parted, *met]})
        counts = [sum(pair[::2] == key for pair in self._pairs.get(key[0], ())) for key in changed]
        ids, trigger = np.array(changed).T
        known = (table.rows["id"][ids & INDEX] == ids) & (table.rows["lead"][ids & INDEX] != 0)
        leads = np.where(known & (trigger == 0), table.rows["lead"][ids & INDEX], ids)
        alive = table.world.directory.alive(leads)
        for kind in (Collider, CharacterController):
            table.world.write_columns(kind, leads[alive], {"touching": np.array(counts)[alive]})

    def _counter(self, own: Solid) -> Collider | CharacterController:
        lead = Entity(self._table.world, own.id if own.sensor else int(self._table.rows["lead"][own.id & INDEX]))
        return lead[CharacterController] if CharacterController in lead else lead[Collider]

    def _entities(self, pair: Pair) -> tuple[Entity, Entity]:
        return Entity(self._table.world, pair.watcher), Entity(self._table.world, pair.other)

    def _enter(self, pair: Pair, contact: Contact | None) -> object:
        if pair.trigger or contact is None:
            return TriggerEnter(*self._entities(pair))
        own, other = (
            row["velocity"][:3] if row["role"] == DYNAMIC else (row["position"] - row["last_position"]) / TICK
            for row in (self._table.rows[id & INDEX] for id in pair[:2])
        )
        speed = max(float((other - own) @ contact.normal), 0.0)
        return CollisionEnter(*self._entities(pair), np.array(contact.point), np.array(contact.normal), speed)
