"""Keeps the renderer's instances in step with the world's meshes, models, materials and morph weights."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cinder.assets.handles import AssetHandle, Entry
from cinder.assets.material import Factors, Look, Sampling, Texture
from cinder.assets.model import Node, Primitive
from cinder.assets.shapes import SHAPES, shape_mesh
from cinder.core.arrays import Array, distinct, groups, grown
from cinder.core.chains import Chains
from cinder.core.log import Log
from cinder.ecs import fields
from cinder.ecs.component import Component
from cinder.ecs.directory import INDEX
from cinder.ecs.query import Watcher
from cinder.ecs.values import sorted_set
from cinder.ecs.world import World
from cinder.render.components import Material, Mesh
from cinder.render.materials import look_entry
from cinder.scene.content import Content
from cinder.scene.model_components import ModelNode, Morph, NoMesh
from cinder.scene.models import Models

if TYPE_CHECKING:
    from cinder.render.execute.instances import Instances

# One for each instance. `owner` is the entity with the Model, or 0 for a shape; `style` is _OWN for a file's material.
_RECORD = np.dtype([("entity", np.int64), ("owner", np.int64), ("source", np.int32), ("style", np.int32)])
_OWN = -1
_MOST_AT_ONCE = 2**16  # entities, so that a large level needs little memory besides its own
_CLAMPED = Sampling("clamp-to-edge", "clamp-to-edge")


class _Source(NamedTuple):
    primitive: Primitive
    node: Node | None = None


class _Style(NamedTuple):
    """The part of a `Material` that a draw must share."""

    texture: str
    source: str
    camera: int
    unlit: bool
    double_sided: bool
    casts_shadows: bool
    translucent: bool


class Drawables:
    def __init__(self, world: World, instances: "Instances", models: Models | None, content: Content, log: Log) -> None:
        self._world = world
        self._instances = instances
        self._models = models
        self._content = content
        self._log = log
        self._watchers = [Watcher(world, *kinds) for kinds in ((Mesh, ModelNode, NoMesh), (Material,), (Morph,))]
        self._records = np.zeros(0, _RECORD)  # by slot
        self._owned = Chains()  # the slots of each model
        self._uses: Counter[int] = Counter()  # of each style
        self._counter = count()
        self._sources: dict[int, _Source] = {}
        self._numbers: dict[Any, list[int]] = {}  # the sources of each shape, and of each model's node
        self._styles: dict[_Style, int] = {}
        self._looks: dict[int, Look] = {}  # by style
        self._files: dict[_Style, dict[str, AssetHandle[Any]]] = {}  # of the styles that name any
        self._arrivals = 0

    def sync(self, frame: int) -> None:
        """`frame` is the index of the frame about to be drawn."""
        rebuilt, restyled, morphed = map(Watcher.poll, self._watchers)
        if len(rebuilt):
            self._remove(self._instances.slots_on(sorted_set(rebuilt & INDEX)))
        if len(restyled):
            self._restyle(self._slots_under(restyled))
        if len(morphed):
            self._set_weights(self._slots_under(morphed))
        for start in range(0, len(rebuilt), _MOST_AT_ONCE):
            some = rebuilt[start : start + _MOST_AT_ONCE]
            self._add(np.concatenate([self._records[:0], *self._shapes(some), *self._nodes(some)]), born=frame)
        if self._files and (len(rebuilt) or len(restyled)):
            self._release_files()
        if self._arrivals != self._content.assets.arrivals:
            self._arrivals = self._content.assets.arrivals
            self._follow_files()

    def forget_unused(self) -> None:
        """Lets go of the models that nothing draws."""
        used = set(np.unique(self._records["source"][self._records["entity"] != 0]).tolist())
        self._numbers = {key: numbers for key, numbers in self._numbers.items() if used.intersection(numbers)}
        self._sources = {number: self._sources[number] for numbers in self._numbers.values() for number in numbers}

    def _release_files(self) -> None:
        for style in [style for style in self._files if not self._uses[self._styles[style]]]:
            number = self._styles.pop(style)
            del self._looks[number], self._uses[number], self._files[style]

    def _follow_files(self) -> None:
        for style in list(self._files):
            if (look := self._look(style)) != self._looks[number := self._styles[style]]:
                self._looks[number] = look
                slots = np.flatnonzero((self._records["style"] == number) & (self._records["entity"] != 0))
                self._add_again(slots)

    def _slots_under(self, ids: Array) -> Array:
        """Those of these entities, and of the nodes of their models."""
        indices = sorted_set(ids & INDEX)
        return sorted_set(np.concatenate([self._instances.slots_on(indices), self._owned.rows_of(indices)]))

    def _new(self, key: Any, sources: list[_Source], entities: Array, owners: Array | int) -> list[Array]:
        if key not in self._numbers:
            self._numbers[key] = [next(self._counter) for _ in sources]
            self._sources.update(zip(self._numbers[key], sources, strict=True))
        records = np.zeros((len(sources), len(entities)), _RECORD)
        records["entity"], records["owner"] = entities, owners
        records["source"] = np.array(self._numbers[key])[:, None]
        return list(records)

    def _shapes(self, ids: Array) -> list[Array]:
        ids = ids[self._world.having(Mesh, ids)]
        field = Mesh.shape
        assert isinstance(field, fields.Enum)
        codes, found = field.codes(self._world.read_columns(Mesh, ids)["shape"]), []
        for rows in groups(codes):
            shape = SHAPES[codes[rows[0]]]
            found += self._new(shape, [_Source(Primitive(shape_mesh(shape), Look(), Factors()))], ids[rows], 0)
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
                if sources := [_Source(each, node) for each in node.primitives]:
                    found += self._new(node, sources, ids[rows], values["owner"][rows])
        return found

    def _remove(self, slots: Array) -> None:
        if len(slots):
            self._instances.remove(slots)
            self._enrol(slots, self._owned.remove, -1)
            self._records[slots] = np.zeros((), _RECORD)

    def _enrol(self, slots: Array, change: Callable[[Array, Array], None], sign: int) -> None:
        owners = self._records["owner"][slots] & INDEX
        change(owners[owners != 0], slots[owners != 0])
        for style, uses in zip(*np.unique(self._records["style"][slots], return_counts=True), strict=True):
            self._uses[int(style)] += sign * int(uses)

    def _add_again(self, slots: Array) -> None:
        records, born = self._records[slots], self._instances.born(slots)
        self._remove(slots)
        self._add(records, born=born)

    def _add(self, records: Array, *, born: Array | int) -> None:
        if not len(records):
            return
        born = np.broadcast_to(born, len(records))
        records["style"], factors = self._materials(records)
        slots = np.zeros(len(records), np.int64)
        for rows in groups(records["source"], records["style"]):
            own = records[rows]
            (mesh, look, file_factors), node = self._sources[own["source"][0]]
            if own["style"][0] != _OWN:
                look = self._looks[own["style"][0]]
                mesh = mesh.normal_mappable if "normal" in dict(look.textures) else mesh
            skin, joints = node.skin if node else None, None
            if skin is not None and self._models is not None:
                joints = self._models.nodes_of(own["owner"], skin.joints) & INDEX
            slots[rows] = self._instances.add(own["entity"] & INDEX, mesh, look, born[rows], skin, joints)
            for name, value in file_factors._asdict().items() if own["style"][0] == _OWN else ():
                factors[name][rows] = value
        self._records = grown(self._records, int(slots.max(initial=0)) + 1)
        self._records[slots] = records
        self._enrol(slots, self._owned.add, 1)
        self._instances.set_factors(slots, factors)
        self._set_weights(slots)

    def _restyle(self, slots: Array) -> None:
        if not len(slots):
            return
        records = self._records[slots]
        styles, factors = self._materials(records)
        same = styles == records["style"]
        recolored = same & (styles != _OWN)
        self._instances.recolor(slots[recolored], {name: values[recolored] for name, values in factors.items()})
        if not same.all():
            self._add_again(slots[~same])

    def _nearest_with(self, kind: type[Component], records: Array) -> tuple[Array, dict[str, Any]]:
        """For each instance, whether its entity or else its owner has the component, and the values of that."""
        world = self._world
        inherited = ~world.having(kind, records["entity"]) & world.having(kind, records["owner"])
        ids = np.where(inherited, records["owner"], records["entity"])
        return world.having(kind, ids), world.read_columns(kind, ids)

    def _materials(self, records: Array) -> tuple[Array, dict[str, Array]]:
        has, values = self._nearest_with(Material, records)
        values["translucent"] = values["base_color"][:, 3] < 1
        keys = [distinct(values[name])[1] if values[name].dtype == object else values[name] for name in _Style._fields]
        styles = np.zeros(len(records), np.int64)
        for rows in groups(*keys):
            styles[rows] = self._style_number(_Style(*(values[name].item(rows[0]) for name in _Style._fields)))
        factors = {name: values[name] for name in Factors._fields}
        factors["emissive"] = values["emissive"][:, :3] * values["emissive_strength"][:, None]
        return np.where(has | (records["owner"] == 0), styles, _OWN), factors

    def _style_number(self, style: _Style) -> int:
        if style not in self._styles:
            named: dict[str, Callable[[Path], Entry]] = {
                "source": partial(look_entry, self._content),
                "texture": self._content.assets.texture_entry,
            }
            files = {
                name: self._content.assets.request(reference, entry_at, self._log)
                for name, entry_at in named.items()
                if (reference := getattr(style, name))
            }
            self._files |= {style: files} if files else {}
            self._styles[style] = next(self._counter)
            self._looks[self._styles[style]] = self._look(style)
        return self._styles[style]

    def _look(self, style: _Style) -> Look:
        """A file that has not arrived is left out, so the surface has its plain colour."""
        files = {name: handle.value for name, handle in self._files.get(style, {}).items()}
        look: Look = files.get("source") or Look()
        textures = dict(look.textures)
        if style.camera:
            textures["base_color"] = Texture(style.camera, _CLAMPED)
        elif image := files.get("texture"):
            textures["base_color"] = Texture(image.flat)
        flags = {name: getattr(style, name) for name in ("unlit", "double_sided", "casts_shadows")}
        alpha = look.alpha or ("blend" if style.translucent else "opaque")
        return replace(look, textures=tuple(textures.items()), alpha=alpha, **flags)

    def _set_weights(self, slots: Array) -> None:
        morphable = [number for number, source in self._sources.items() if source.primitive.mesh.morphs is not None]
        slots = slots[np.isin(self._records["source"][slots], morphable)]
        for rows in groups(self._records["source"][slots]):
            records = self._records[slots[rows]]
            node = self._sources[records["source"][0]].node
            assert node is not None
            has, values = self._nearest_with(Morph, records)
            values["weights"][~has, : len(node.weights)] = node.weights
            self._instances.set_weights(slots[rows], np.nan_to_num(values["weights"]))
