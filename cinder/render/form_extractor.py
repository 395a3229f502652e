"""The usual way to draw a component with a form: follow its entities, and group those that can share a draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from cinder.assets.handles import AssetHandle, Entry
from cinder.assets.image import Image
from cinder.core.arrays import Array, distinct, groups, grown
from cinder.core.subsystems import SubsystemContext
from cinder.ecs.component import Component, fields_of
from cinder.ecs.directory import INDEX
from cinder.ecs.query import Watcher
from cinder.ecs.world import World
from cinder.render.extract.component_cache import in_range
from cinder.render.extract.extractor import Extraction, Extractor
from cinder.render.rendering import Rendering
from cinder.scene.content import Content

if TYPE_CHECKING:
    from cinder.gfx.device import Device


@dataclass(eq=False)
class Group:
    """Entities whose `shared` fields are the same."""

    fields: Mapping[str, Any]
    look: Any = None
    """What `look_of` returned."""
    size: int = 0
    files: list[tuple[AssetHandle[Any], Any]] = field(default_factory=list)
    """Each with the value that the look was made of."""


class FormExtractor(Extractor):
    """Give it `kind`, `shared`, `look_of` and `place`. It calls them only for what has changed."""

    kind: ClassVar[type[Component]]
    shared: ClassVar[Sequence[str]]
    """The fields that decide the look."""
    surfaces: ClassVar[Sequence[str]] = ("flat",)
    """What `surfaces_in` gives where an entity has the component."""

    @classmethod
    def surfaces_in(cls, world: World) -> Sequence[str]:
        return cls.surfaces if len(world.ids_with((cls.kind,))) else ()

    def init(self, context: SubsystemContext, device: "Device") -> None:
        self.world, self.content, self.log = context.get(World), context.get(Content), context.log
        self.meshes = context.get(Rendering).formed_meshes()
        self._changes = Watcher(self.world, self.kind)
        self._changes_of_look = Watcher(self.world, self.kind, fields=self.shared)
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._groups: dict[int, Group] = {}
        self._counter = count(1)
        self._ids, self._members = np.zeros((2, 0), np.int64)  # by index: the entity, and its group or 0
        self._arrivals = self.content.assets.arrivals

    def look_of(self, group: Group) -> Any:
        """Whatever `place` needs, or None to draw nothing. It is called again when a file that it read changes."""
        raise NotImplementedError

    def place(self, ids: Array, values: Mapping[str, Array], look: Any) -> None:
        """Adds instances to `self.meshes`. The ids are sorted, and `values` has the fields that are not shared."""
        raise NotImplementedError

    def update(self, ids: Array, values: Mapping[str, Array], look: Any) -> None:
        """For entities that have been placed with this look. `meshes.update` is quicker, where it will do."""
        self.remove(ids)
        self.place(ids, values, look)

    def remove(self, ids: Array) -> None:
        self.meshes.remove(ids)

    def file(self, group: Group, reference: str, entry_at: Callable[[Path], Entry], *, wait: bool = False) -> Any:
        """For `look_of`. None for "", and until it has loaded."""
        if not reference:
            return None
        handle = self.content.assets.request(reference, entry_at, self.log, wait=wait)
        group.files.append((handle, handle.value))
        return handle.value

    def picture(self, group: Group, reference: str) -> Image | None:
        """As `file`, for an image of colours."""
        image: Image | None = self.file(group, reference, self.content.assets.texture_entry)
        return image and image.flat

    def extract(self, world: World, frame: Extraction) -> None:
        touched, regrouped = self._changes.poll(), self._changes_of_look.poll()
        if len(regrouped):
            self._regroup(touched)
        elif len(touched):
            self._call(self.update, touched)
        if self._arrivals != self.content.assets.arrivals:
            self._arrivals = self.content.assets.arrivals
            self.redo(lambda group: any(handle.value is not value for handle, value in group.files))

    def redo(self, is_stale: Callable[[Group], bool] = lambda group: True) -> None:
        """Makes looks anew, and places their entities again."""
        if stale := [number for number, group in self._groups.items() if is_stale(group)]:
            for group in map(self._groups.__getitem__, stale):
                _held, group.files = group.files, []  # so that nothing is unloaded meanwhile
                group.look = self.look_of(group)
            self.remove(ids := np.sort(self._ids[np.isin(self._members, stale)]))
            self._call(self.place, ids)

    def shutdown(self) -> None:
        self.meshes.remove()

    def _regroup(self, touched: Array) -> None:
        self._ids, self._members = (grown(each, self.world.directory.end) for each in (self._ids, self._members))
        ids = touched[self.world.having(self.kind, touched)]
        numbers = self._numbers_of(ids)
        stays = (self._ids[ids & INDEX] == ids) & (self._members[ids & INDEX] == numbers)
        leaving = np.setdiff1d(touched[self._ids[touched & INDEX] == touched], ids[stays], assume_unique=True)
        left, joining = self._members[leaving & INDEX], ids[~stays]
        self._ids[leaving & INDEX] = self._members[leaving & INDEX] = 0
        self._ids[joining & INDEX], self._members[joining & INDEX] = joining, numbers[~stays]
        for members, sign in ((numbers[~stays], 1), (left, -1)):
            for number, size in zip(*(each.tolist() for each in np.unique(members, return_counts=True)), strict=True):
                self._groups[number].size += sign * size
                if not self._groups[number].size:
                    del self._numbers[tuple(self._groups.pop(number).fields.values())]
        if len(leaving):
            self.remove(leaving)
        self._call(self.update, ids[stays])
        self._call(self.place, joining)

    def _numbers_of(self, ids: Array) -> Array:
        values, numbers = self._read(ids, self.shared), np.zeros(len(ids), np.int64)
        keys = [distinct(each)[1] if each.dtype.kind in "OU" else each for each in values.values()]
        for rows in groups(*keys) if len(ids) else ():
            own = {name: column.item(rows[0]) for name, column in values.items()}
            if (key := tuple(own.values())) not in self._numbers:
                self._numbers[key] = next(self._counter)
                group = self._groups[self._numbers[key]] = Group(own)
                group.look = self.look_of(group)
            numbers[rows] = self._numbers[key]
        return numbers

    def _call(self, method: Callable[[Array, Mapping[str, Array], Any], None], ids: Array) -> None:
        members, names = self._members[ids & INDEX], [name for name in fields_of(self.kind) if name not in self.shared]
        for rows in groups(members) if len(ids) else ():
            if (look := self._groups[members[rows[0]]].look) is not None:
                method(ids[rows], self._read(ids[rows], names), look)

    def _read(self, ids: Array, names: Sequence[str]) -> dict[str, Array]:
        values, own = self.world.read_columns(self.kind, ids, names), fields_of(self.kind)
        self.world.finite.fields(self.kind, ids, values)
        return {name: in_range(own[name], column) for name, column in values.items()}
