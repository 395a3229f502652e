"""A fingerprint of everything that a save holds but names. It depends on no id and no order."""

import hashlib

import numpy as np

from cinder.core.arrays import Array, distinct, mix
from cinder.ecs import fields
from cinder.ecs.component import Registry, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.world import World
from cinder.scene.content import Content
from cinder.scene.save import Columns, saved_entities, saved_resources

_ROUNDS = 3  # how many references deep an entity's fingerprint sees


def state_hash(world: World, content: Content) -> str:
    """Each entity is the sum of its fields' hashes. A reference, or a parent, counts as the entity that it names."""
    directory, entities = world.directory, saved_entities(world)
    resources = directory.end  # they count as one more entity
    own = np.zeros(directory.end + 1, np.uint64)
    links = [(ids & INDEX, _text("parent"), world.hierarchy.parents[ids & INDEX]) for ids, _ in entities]
    for indices, columns in [
        *((ids & INDEX, c) for ids, c in entities),
        (np.array([resources]), saved_resources(world)),
    ]:
        own[indices] = _values(columns, len(indices), content, world.registry)
        for kind, given in columns.items():
            for name, column in given.items():
                if fields.refers(fields_of(kind)[name]):
                    label = _text(f"{world.registry.name_of(kind)}.{name}")
                    targets = np.where(directory.alive(column), column & INDEX, 0).reshape(len(indices), -1)
                    links += [(indices, label ^ np.uint64(at), each) for at, each in enumerate(targets.T)]
    hashes = own
    for _ in range(_ROUNDS):
        last, hashes = hashes, own.copy()
        for indices, label, targets in links:
            hashes[indices] += mix(last[targets] ^ label)
    counted = np.sort(hashes[np.append(world.ids_with(()) & INDEX, resources)])
    return hashlib.sha256(counted.astype("<u8").tobytes()).hexdigest()[:16]


def _text(text: str) -> np.uint64:
    return np.uint64(int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8], "little"))


def _values(columns: Columns, count: int, content: Content, registry: Registry) -> Array:
    total = np.ones(count, np.uint64)
    for kind, given in columns.items():
        total += _text(registry.name_of(kind))
        for name, column in given.items():
            field, hashes = fields_of(kind)[name], np.full(count, _text(f"{registry.name_of(kind)}.{name}"))
            if not fields.refers(field):
                for words in _words(fields.item_of(field), column, content).reshape(count, -1).T:
                    hashes = mix(hashes ^ words)
                total += hashes
    return total


def _words(field: fields.Field, column: Array, content: Content) -> Array:
    if column.dtype.kind in "OU":
        texts, numbers = distinct(column.ravel())
        texts = [content.portable(field, text) if isinstance(field, fields.Asset) else str(text) for text in texts]
        return np.array([_text(text) for text in texts], np.uint64)[numbers]
    if column.dtype.kind == "f":  # every NaN is alike, and so are the two zeros
        return np.where(np.isnan(column), np.nan, column.astype(np.float64) + 0.0).view(np.uint64)
    return column.astype(np.uint64)
