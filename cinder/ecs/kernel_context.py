"""A kernel's `ctx`, where the kernel uses more of it than the time. It has only the members that the code names.

Whatever it reads of other entities is a copy from before the system ran, and each archetype draws its own random
numbers. So the result is the same for any number of workers.
"""

from collections import namedtuple
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.arrays import Array, read_only
from cinder.core.jit import numba
from cinder.ecs.component import Component, Record, Resource, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.kernel import KernelContext
from cinder.ecs.transform import Transform, WorldTransform

if TYPE_CHECKING:
    from cinder.ecs.world import World

_CONTEXT, _VALUES = "Context", "Values"
_NO_ROW = -(2**62)  # too far to count from the end, so that using it raises
_STEP = 0x9E3779B97F4A7C15  # splitmix64's


class _Rich:
    """Marks the named tuples that have methods in a kernel."""

    __slots__ = ()


def __getattr__(name: str) -> Any:
    """Makes those named tuples, and the ones inside them. numba's cache finds a class again by its module and name."""
    prefix, *members = name.split("-")
    if prefix not in (_CONTEXT, _VALUES):
        raise AttributeError(name)
    base = namedtuple(prefix, members)  # type: ignore[misc]
    bases = (_Rich, base) if prefix == _CONTEXT else (base,)
    globals()[name] = type(prefix, bases, {"__module__": __name__, "__qualname__": name, "__slots__": ()})
    return globals()[name]


def _tuple_of(prefix: str, members: dict[str, Any]) -> Any:
    name = "-".join([prefix, *members])
    return (globals().get(name) or __getattr__(name))._make(members.values())


class ContextMaker:
    """For one system. `names` are all that its code mentions, and `reads` the classes in its `access`."""

    def __init__(self, names: Collection[str], reads: Collection[type[Record]]) -> None:
        kinds = sorted({*reads, *([WorldTransform] if Transform in reads else [])}, key=lambda kind: kind.__name__)
        self._fields = {
            kind: [name for name, field in fields_of(kind).items() if name in names and field.dtype is not np.object_]
            for kind in kinds
            if kind.__name__ in names and issubclass(kind, Component | Resource)
        }
        self._has = {name for name in ("entities", "random", "despawn") if name in names}
        self.is_needed = bool(self._fields or self._has)

    def sample(self) -> Any:
        """One with the types that all will have."""
        nothing = np.zeros(0, np.int64)
        shared = {
            kind.__name__: _values(
                kind, {name: fields_of(kind)[name].default[None] for name in names}, nothing, nothing
            )
            for kind, names in self._fields.items()
        }
        return self._one(KernelContext(0.0, 0.0, 0), shared, nothing, 0, (nothing, np.zeros(0, bool)))

    def make(
        self, world: "World", time: KernelContext, batches: Sequence[Array], draw_seed: Callable[[], int]
    ) -> tuple[list[Any], Array | None]:
        """A context for each batch of ids. Also, by entity index, what they will have asked to despawn."""
        world.flush()
        shared = {kind.__name__: _read(world, kind, names) for kind, names in self._fields.items()}
        seed = draw_seed() if "random" in self._has else 0
        marks = np.zeros(len(world.directory.ids) if "despawn" in self._has else 0, bool)
        contexts = [self._one(time, shared, ids, seed, (world.directory.ids, marks)) for ids in batches]
        return contexts, marks if len(marks) else None

    def _one(
        self, time: KernelContext, shared: dict[str, Any], ids: Array, seed: int, doomed: tuple[Array, Array]
    ) -> Any:
        members = time._asdict() | shared
        if "entities" in self._has:
            members["entities"] = read_only(ids)
        if "random" in self._has:
            members["cinder_state"] = np.array([(seed + int(ids[:1].sum() & INDEX) * _STEP**2) % 2**64], np.uint64)
        if "despawn" in self._has:
            members["cinder_ids"], members["cinder_marks"] = read_only(doomed[0]), doomed[1]
        return _tuple_of(_CONTEXT, members)


def _read(world: "World", kind: Any, names: list[str]) -> Any:
    """Only a component's ids have a last row for -1 to pick."""
    if issubclass(kind, Resource):
        world.resource(kind)
        return _values(kind, world.resource_stores[kind].columns, None, None, names)
    ids, archetypes = world.ids_with((kind,)), world.matching((kind,))
    rows = np.full(len(world.directory.ids), -1)
    rows[ids & INDEX] = np.arange(len(ids))
    if kind is WorldTransform:
        world.transforms.update_shown()
        parts = {name: [world.transforms.column(name, ids & INDEX)] for name in names}
    else:
        parts = {name: [each.stores[kind].column(fields_of(kind)[name]) for each in archetypes] for name in names}
    columns = {name: np.concatenate([*own, fields_of(kind)[name].default[None][:0]]) for name, own in parts.items()}
    return _values(kind, columns, np.append(ids, 0), rows)


def _values(kind: Any, columns: Any, ids: Any, rows: Any, names: Collection[str] | None = None) -> Any:
    names = columns if names is None else names
    if issubclass(kind, Resource):
        own = {name: columns[name][0] for name in names}
        members = {name: read_only(each.copy()) if each.shape else each.item() for name, each in own.items()}
        return _tuple_of(_VALUES, members | {"cinder_none": 0})
    members = {name: columns[name] for name in names} | {"cinder_ids": ids, "cinder_rows": rows}
    return _tuple_of(_VALUES, {name: read_only(np.ascontiguousarray(each)) for name, each in members.items()})


class _ContextType(numba.types.NamedTuple):  # type: ignore[misc]
    """A type of its own, so that no other tuple gets these methods."""


numba.extending.register_model(_ContextType)(numba.core.datamodel.models.TupleModel)


@numba.extending.typeof_impl.register(_Rich)  # type: ignore[untyped-decorator]
def _type_of(value: Any, context: Any) -> Any:
    return _ContextType([numba.typeof(each) for each in value], type(value))


def _random(ctx: Any) -> Any:
    def draw(ctx):  # type: ignore[no-untyped-def]
        ctx.cinder_state[0] += np.uint64(_STEP)
        bits = ctx.cinder_state[0]
        bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) / 2.0**53

    return draw


def _despawn(ctx: Any, id: Any) -> Any:
    def mark(ctx, id):  # type: ignore[no-untyped-def]
        index = id & INDEX
        if 0 < index < len(ctx.cinder_marks) and ctx.cinder_ids[index] == id:
            ctx.cinder_marks[index] = True

    return mark


def _find(ctx: Any, others: Any, id: Any) -> Any:
    def find(ctx, others, id):  # type: ignore[no-untyped-def]
        index = id & INDEX
        row = others.cinder_rows[index] if index < len(others.cinder_rows) else -1
        return row if others.cinder_ids[row] == id and row >= 0 else _NO_ROW

    return find


for _method in (_random, _despawn, _find):
    numba.extending.overload_method(_ContextType, _method.__name__[1:], strict=False)(_method)
