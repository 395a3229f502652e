"""Keeps the renderer's instances in step with the world's meshes, models, materials, tints and morph weights."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.assets.material import Factors, Look
from cinder.assets.memory import plain_primitive
from cinder.assets.model import FACTOR_FLOATS, MOST_FACTORED, Node, Primitive
from cinder.assets.shapes import SHAPES, shape_mesh
from cinder.core.arrays import Array, distinct, groups, grown
from cinder.core.chains import Chains
from cinder.core.log import Log
from cinder.ecs.component import Record
from cinder.ecs.directory import INDEX
from cinder.ecs.query import Watcher
from cinder.ecs.transform import WorldTransform
from cinder.ecs.values import sorted_set
from cinder.ecs.world import World
from cinder.render.components import Material, Mesh
from cinder.render.entity_fields import as_floats
from cinder.render.execute.uniforms import OWN
from cinder.render.extract.appearances import Appearances
from cinder.render.extract.mesh_files import MeshFiles
from cinder.render.extract.styles import Styles, faded, with_material
from cinder.scene.content import Content
from cinder.scene.model_components import MaterialFactors, ModelNode, Morph, NoMesh
from cinder.scene.models import Models

if TYPE_CHECKING:
    from cinder.render.execute.instances import Instances

# One for each instance. `owner` is the entity with the Model, or 0; `style` is _OWN where no Material applies; `placer`
# is 0 for a Mesh or a model's node, and otherwise says which plug-in's it is.
_RECORD = np.dtype(
    [("entity", "i8"), ("owner", "i8"), ("source", "i4"), ("style", "i4"), ("placer", "i2"), ("fades", "?")]
)
_OWN = -1
_MOST_NEW_SOURCES = 16
_MOST_AT_ONCE = 2**16  # entities, so that a large level needs little memory besides its own


class _Source(NamedTuple):
    primitive: Primitive
    node: Node | None = None
    number: int = 0
    """Among the node's primitives."""

    @property
    def form_count(self) -> int:
        return OWN + sum(width for _, width in form.values) if (form := self.primitive.look.form) else 0


class Drawables:
    def __init__(
        self,
        world: World,
        instances: "Instances",
        *,
        models: Models | None,
        appearances: Appearances,
        content: Content,
        log: Log,
    ) -> None:
        self._world, self._instances, self._models = world, instances, models
        self._appearances, self._assets = appearances, content.assets
        self._styles = Styles(content, log)
        self.meshes = MeshFiles(content.assets, instances, log)
        self._watchers = [
            Watcher(world, *kinds) for kinds in ((Mesh, ModelNode, NoMesh), (Material, MaterialFactors), (Morph,))
        ]
        self._field_watchers: dict[type[Record], Watcher | None] = {}  # of what materials read; WorldTransform has none
        self._records = np.zeros(0, _RECORD)  # by slot
        self._owned = Chains()  # the slots of each model
        self._counter = count()
        self._sources: dict[int, _Source] = {}
        self._numbers: dict[Any, list[int]] = {}  # the sources of each shape, mesh's name, model's node and form
        self._arrivals = self._frame = self._moved = self._new_sources = 0

    def sync(self, frame: int) -> None:
        """`frame` is the index of the frame about to be drawn."""
        rebuilt, restyled, morphed = map(Watcher.poll, self._watchers)
        self._frame, tinted = frame, self._appearances.poll()
        if has_arrivals := self._arrivals != self._assets.arrivals:
            self._arrivals = self._assets.arrivals
            rebuilt = sorted_set(np.concatenate([rebuilt, self._follow_meshes()]))
        if len(rebuilt):
            self.remove(self.slots_of(0, rebuilt))
        if len(restyled) or len(tinted):
            self._restyle(sorted_set(np.concatenate([self._slots_under(restyled), self._instances.slots_on(tinted)])))
        if len(morphed):
            self._set_weights(self._slots_under(morphed))
        if self._field_watchers:
            self._follow_fields()
        for start in range(0, len(rebuilt), _MOST_AT_ONCE):
            some = rebuilt[start : start + _MOST_AT_ONCE]
            self._add(np.concatenate([self._records[:0], *self._meshes(some), *self._nodes(some)]), born=frame)
        if len(rebuilt) or len(restyled):
            self._styles.release_unused()
        for style in self._styles.follow_files() if has_arrivals or self._arrivals != self._assets.arrivals else ():
            self._add_again(np.flatnonzero((self._records["style"] == style) & (self._records["entity"] != 0)))

    @property
    def has_leftovers(self) -> bool:
        """Whether `forget_unused` is due, although no file has been unloaded."""
        return self.meshes.has_leftovers or self._new_sources > _MOST_NEW_SOURCES + len(self._sources) // 2

    def forget_unused(self, named_by_passes: set[str]) -> None:
        """Lets go of the models and meshes that nothing draws."""
        self.meshes.has_leftovers, self._new_sources = False, 0
        used = set(np.unique(self._records["source"][self._records["entity"] != 0]).tolist())
        self._numbers = {key: numbers for key, numbers in self._numbers.items() if used.intersection(numbers)}
        self._sources = {number: self._sources[number] for numbers in self._numbers.values() for number in numbers}
        columns = (each.stores[Mesh].column(Mesh.source) for each in self._world.matching((Mesh,)))
        self.meshes.keep_only(named_by_passes.union(*columns) if self.meshes.is_used else ())

    # For forms

    def slots_of(self, placer: int, ids: Array | None) -> Array:
        """With None, all that it has."""
        slots = (
            np.flatnonzero(self._records["entity"])
            if ids is None
            else self._instances.slots_on(sorted_set(ids & INDEX))
        )
        return np.asarray(slots[self._records["placer"][slots] == placer])

    def add_formed(self, placer: int, ids: Array, primitive: Primitive, numbers: Array) -> None:
        (records,) = self._new(primitive, [_Source(primitive)], ids, 0)
        records["placer"] = placer
        self._add(records, born=self._frame, numbers=numbers)

    def set_numbers(self, placer: int, ids: Array, numbers: Array) -> None:
        """`ids` are sorted, and a row is for every instance that its entity has."""
        slots = self.slots_of(placer, ids)
        self._instances.set_form_numbers(slots, numbers[ids.searchsorted(self._records["entity"][slots])])

    # What there is to draw

    def _follow_meshes(self) -> Array:
        """Returns the entities that must be given their instances anew."""
        stale = set()
        for reference, is_in_place in self.meshes.follow().items():
            if is_in_place and (mesh := self.meshes.mesh(reference)):
                self._sources |= dict.fromkeys(
                    self._numbers.get(("file", reference), ()), _Source(plain_primitive(mesh))
                )
            else:
                stale.add(reference)
                self._numbers[object()] = self._numbers.pop(("file", reference), [])  # until nothing draws the old one
        ids = self._world.ids_with((Mesh,)) if stale else np.zeros(0, np.int64)
        references, numbers = distinct(self._world.read_columns(Mesh, ids, ["source"])["source"])
        return np.asarray(ids[np.array([each in stale for each in references], bool)[numbers]])

    def _slots_under(self, ids: Array) -> Array:
        """Those of these entities, and of the nodes of their models."""
        indices = sorted_set(ids & INDEX)
        return sorted_set(np.concatenate([self._instances.slots_on(indices), self._owned.rows_of(indices)]))

    def _new(self, key: Any, sources: list[_Source], entities: Array, owners: Array | int) -> list[Array]:
        if key not in self._numbers:
            self._numbers[key] = [next(self._counter) for _ in sources]
            self._sources.update(zip(self._numbers[key], sources, strict=True))
            self._new_sources += isinstance(key, tuple)  # a plug-in's, or a mesh by name
        records = np.zeros((len(sources), len(entities)), _RECORD)
        records["entity"], records["owner"] = entities, owners
        records["source"] = np.array(self._numbers[key])[:, None]
        return list(records)

    def _meshes(self, ids: Array) -> list[Array]:
        ids = ids[self._world.having(Mesh, ids)]
        values, found = self._world.read_columns(Mesh, ids), []
        references, numbers = distinct(values["source"])
        for rows in groups(numbers, codes := Mesh.shape.codes(values["shape"])):
            reference, shape = references[numbers[rows[0]]], SHAPES[codes[rows[0]]]
            if mesh := self.meshes.mesh(reference) if reference else shape_mesh(shape):
                key = ("file", reference) if reference else shape
                found += self._new(key, [_Source(plain_primitive(mesh))], ids[rows], 0)
        return found

    def _nodes(self, ids: Array) -> list[Array]:
        ids = ids[self._world.having(ModelNode, ids) & ~self._world.having(NoMesh, ids)]
        values, found = self._world.read_columns(ModelNode, ids), []
        for own in groups(values["model"]):
            assert self._models is not None
            model = self._models.loaded[values["model"][own[0]]]
            for alike in groups(model.alike[values["node"][own]]):
                rows = own[alike]
                node = model.nodes[model.alike[values["node"][rows[0]]]]
                if sources := [_Source(each, node, number) for number, each in enumerate(node.primitives)]:
                    found += self._new(node, sources, ids[rows], values["owner"][rows])
        return found

    # Instances

    def remove(self, slots: Array) -> None:
        if len(slots):
            self._instances.remove(slots)
            self._enrol(slots, self._owned.remove, -1)
            self._records[slots] = np.zeros((), _RECORD)

    def _enrol(self, slots: Array, change: Callable[[Array, Array], None], sign: int) -> None:
        owners = self._records["owner"][slots] & INDEX
        change(owners[owners != 0], slots[owners != 0])
        for style, uses in zip(*np.unique(self._records["style"][slots], return_counts=True), strict=True):
            self._styles.uses[int(style)] += sign * int(uses)

    def _add_again(self, slots: Array) -> None:
        slots = self._living(slots)
        records, born = self._records[slots], self._instances.born(slots)
        most = max((self._sources[number].form_count for number in np.unique(records["source"]).tolist()), default=0)
        numbers = self._instances.form_numbers(slots, most)
        self.remove(slots)
        self._add(records, born=born, numbers=numbers)

    def _living(self, slots: Array) -> Array:
        """A plug-in removes its instances only after `sync`, so some may be of entities that have gone."""
        return np.asarray(slots[self._world.directory.alive(self._records["entity"][slots])])

    def _add(self, records: Array, *, born: Array | int, numbers: Array | None = None) -> None:
        if not len(records):
            return
        born = np.broadcast_to(born, len(records))
        records["style"], records["fades"], factors = self._materials(records)
        slots = np.zeros(len(records), np.int64)
        for rows in groups(records["source"], records["style"], records["fades"]):
            own = records[rows]
            source = self._sources[own["source"][0]]
            mesh, look, _ = source.primitive
            if own["style"][0] != _OWN:
                look = with_material(look, self._styles.looks[own["style"][0]])
                mesh = mesh.normal_mappable if look.tangent_uv_set is not None and not look.form else mesh
            skin, joints = source.node.skin if source.node else None, None
            if skin is not None and self._models is not None:
                joints = self._models.nodes_of(own["owner"], skin.joints) & INDEX
            look = faded(look) if own["fades"][0] else look
            slots[rows] = self._instances.add(own["entity"] & INDEX, mesh, look, born[rows], skin, joints)
            if look.form and numbers is not None:
                self._instances.set_form_numbers(slots[rows], numbers[rows, : source.form_count])
            if look.instance:
                self._set_fields(slots[rows], own, look)
        self._records = grown(self._records, int(slots.max(initial=0)) + 1)
        self._records[slots] = records
        self._enrol(slots, self._owned.add, 1)
        self._instances.set_factors(slots, factors)
        self._set_weights(slots)

    def _restyle(self, slots: Array) -> None:
        if not len(slots := self._living(slots)):
            return
        records = self._records[slots]
        styles, fades, factors = self._materials(records)
        same = (styles == records["style"]) & (fades == records["fades"])
        self._instances.recolor(slots[same], {name: values[same] for name, values in factors.items()})
        if not same.all():
            self._add_again(slots[~same])

    def _nearest_with(self, kind: Any, records: Array) -> Array:
        """For each instance, its entity or else, if that lacks the component and its owner has it, the owner."""
        world = self._world
        inherited = ~world.having(kind, records["entity"]) & world.having(kind, records["owner"])
        return np.where(inherited, records["owner"], records["entity"])

    def _materials(self, records: Array) -> tuple[Array, Array, dict[str, Array]]:
        """Each one's style, whether its tint is translucent, and its factors."""
        ids = self._nearest_with(Material, records)
        has, values = self._world.having(Material, ids), self._world.read_columns(Material, ids)
        styles = np.full(len(records), _OWN)
        styles[has] = self._styles.numbers(values if has.all() else {name: each[has] for name, each in values.items()})
        factors = {name: values[name] for name in Factors._fields}
        factors["emissive"] = values["emissive"][:, :3] * values["emissive_strength"][:, None]
        others = np.flatnonzero(~has)
        for rows in groups(records["source"][others]):
            source, own = self._sources[records["source"][others[rows[0]]]], others[rows]
            for name, value in source.primitive.factors._asdict().items():
                factors[name][own] = value
            if source.node and source.number < MOST_FACTORED and self._world.matching((MaterialFactors,)):
                self._animated_factors(factors, own, records["entity"][own], source.number)
            if source.primitive.look.alpha == "opaque":
                factors["base_color"][own, 3] = 1
        if (tints := self._appearances.tints(records["entity"] & INDEX)) is None:
            return styles, np.zeros(len(records), bool), factors
        factors["base_color"] *= tints
        return styles, tints[:, 3] < 1, factors

    def _animated_factors(self, factors: dict[str, Array], rows: Array, ids: Array, number: int) -> None:
        has, start = self._world.having(MaterialFactors, ids), FACTOR_FLOATS * number
        rows, own = (
            rows[has],
            np.nan_to_num(self._world.read_columns(MaterialFactors, ids[has])["values"][:, start:]).clip(0),
        )
        factors["base_color"][rows], factors["emissive"][rows] = own[:, :4], own[:, 4:7] * own[:, 7:8]
        factors["metallic"][rows], factors["roughness"][rows] = own[:, 8:10].T.clip(0, 1)

    def _set_fields(self, slots: Array, records: Array, look: Look) -> None:
        holders = {kind: self._nearest_with(kind, records) for kind in {each.kind for each in look.instance}}
        self._instances.set_fields(
            slots, as_floats(self._world, look.instance, [holders[each.kind] for each in look.instance])
        )
        for kind in holders.keys() - self._field_watchers.keys():
            self._field_watchers[kind] = None if kind is WorldTransform else Watcher(self._world, kind)

    def _follow_fields(self) -> None:
        shown = self._world.transforms.shown
        touched = [each.poll() if each else shown.newer_than(self._moved) for each in self._field_watchers.values()]
        self._moved = shown.last_changed
        if not any(map(len, touched)):
            return
        slots = self._living(self._slots_under(np.concatenate(touched)))
        for rows in groups(styles := self._records["style"][slots]):
            if styles[rows[0]] != _OWN and (look := self._styles.looks[styles[rows[0]]]).instance:
                self._set_fields(slots[rows], self._records[slots[rows]], look)

    def _set_weights(self, slots: Array) -> None:
        morphable = [number for number, source in self._sources.items() if source.primitive.mesh.morphs is not None]
        slots = slots[np.isin(self._records["source"][slots], morphable)]
        for rows in groups(self._records["source"][slots]):
            records = self._records[slots[rows]]
            node, ids = self._sources[records["source"][0]].node, self._nearest_with(Morph, records)
            assert node is not None
            weights = self._world.read_columns(Morph, ids)["weights"]
            weights[~self._world.having(Morph, ids), : len(node.weights)] = node.weights
            self._instances.set_weights(slots[rows], np.nan_to_num(weights), self._frame)
