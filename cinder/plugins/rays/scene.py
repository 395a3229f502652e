"""Keeps `ray_scene` up to date with the renderer's instances. layout.py says what it holds."""

import numpy as np

from cinder.extend import Array, Renderer
from cinder.plugins.rays import kernels
from cinder.plugins.rays.atlas import Atlas
from cinder.plugins.rays.catalog import FLAGS, Catalog
from cinder.plugins.rays.layout import INSTANCE_TEXELS, MOST_TREES, NOTHING, ROW_SHIFT
from cinder.plugins.rays.texels import Region, Texels
from cinder.plugins.rays.trees import WorldTrees

_REST_FRAMES = 64  # an instance that has not moved for so long can join the still ones
_REBUILD_FRAMES = 16  # of the moving ones' trees, which are only fitted in between
_MOST_FORM_NUMBERS = 32


class RayScene:
    """Still instances and moving ones have trees of their own, so that a frame builds only for what moves. One that
    starts to move or goes stays in the still tree, where it leads to its new place or to nothing."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, gpu_scene = renderer, renderer.gpu_scene
        self._instances, self._batches = gpu_scene.instances, gpu_scene.batches
        self.texels, self.atlas = Texels(gpu_scene.device), Atlas(gpu_scene)
        self.texels.take(1 + MOST_TREES // 4)
        self._catalog = Catalog(gpu_scene, self.texels, self.atlas)
        self._records = Region(self.texels)
        self._still, self._moving = WorldTrees(self.texels), WorldTrees(self.texels)
        self._listed = np.zeros((0, 5), np.int64)  # as `write_instances` takes them
        self._shaped_rows: dict[int, Array] = {}  # of `_listed`, by batch
        self._passed_by = np.zeros(0, np.int64)  # the slots that are drawn, but that rays do not hit
        self._factors = np.zeros((0, 9), np.float32)
        self._forget_slots(0)
        self._known: dict[str, object] = {}
        self._selected: Array | None = None
        self._lighting: object = None
        self._index = self._built_at = self._rested_at = -1
        self.changed_at = 0
        """The last frame in which the world, or its light, was not as in the one before."""

    def _forget_slots(self, count: int) -> None:
        self._seen = np.full((count, kernels.SEEN), np.nan)
        self._boxes = np.zeros((count, 6), np.float32)
        self._is_placed, self._is_still = np.zeros((2, count), bool)
        self._moved_at = np.zeros(count, np.int64)

    def _differs(self, name: str, value: object) -> bool:
        """From when it was last asked."""
        before, self._known[name] = self._known.get(name), value
        return before != value

    def update(self) -> None:
        if self._index == self._renderer.index:
            return
        frame, index, instances = self._renderer.frame, self._renderer.index, self._instances
        selected = frame.select(())
        listing = (self._batches.revision, self._batches.boxes_revision, instances.masks_revision)
        try:
            has_changed = is_relisted = self._differs("listing", listing) or selected is not self._selected
            if is_relisted:
                has_changed = self._list(selected)
            if is_recolored := self._differs("factors", instances.factors_revision) or is_relisted:
                self._factors = np.ascontiguousarray(instances.factors(self._listed[:, 0]))
            if self._differs("poses", (instances.revision, frame.poses.last_changed)) or is_recolored:
                has_changed |= self._place(index)
            elif len(self._moving.slots):
                self._rest(index)
        except BaseException:
            self._known.clear()
            raise
        has_changed |= self._looks_have_changed(frame.time) | (frame.lighting is not self._lighting)
        self.changed_at = index if has_changed or self._index != index - 1 else self.changed_at
        self._index, self._selected, self._lighting = index, selected, frame.lighting
        trees = [*self._still.addresses, *self._moving.addresses]
        header = [self.changed_at % 2**32, len(trees), 0, 0, *trees, *[0] * (MOST_TREES - len(trees))]
        if self._differs("header", header):
            self.texels.write(0, np.array(header, np.uint32).reshape(-1, 4))
        self.texels.upload()

    def _list(self, selected: Array | None) -> bool:
        """Returns whether anything has gone, or any mesh or material is another."""
        slots, batches = self._instances.surfaces()
        entities = self._instances.entities[slots]
        if selected is not None:
            slots, batches, entities = (each[selected[entities]] for each in (slots, batches, entities))
        used = np.flatnonzero(np.bincount(batches))
        has_changed = self._differs("batches", (self._batches.revision, self._batches.boxes_revision, used.tobytes()))
        if has_changed:
            self._catalog.follow(used)
        rows = self._catalog.rows[batches]
        is_hit = rows[:, FLAGS] != 0
        self._listed, self._passed_by = np.column_stack([slots, rows, entities])[is_hit], slots[~is_hit]
        self._shaped_rows = {number: np.flatnonzero(batches[is_hit] == number) for number in self._catalog.shaped}
        if self._records.reserve(INSTANCE_TEXELS * (int(slots.max(initial=0)) + 1), spare=1):
            self._forget_slots(self._records.length // INSTANCE_TEXELS)
            self._settle(self._is_still, self._index)
        is_gone = np.ones(len(self._seen), bool)
        is_gone[self._listed[:, 0]] = False
        links = self._records.start + INSTANCE_TEXELS * np.flatnonzero(is_gone & self._is_placed) + 3
        self.texels.words[links, 0], self.texels.changed[links >> ROW_SHIFT] = NOTHING, True
        self._seen[is_gone], self._is_placed[is_gone], self._is_still[is_gone] = np.nan, False, False
        return has_changed or len(links) > 0

    def _place(self, index: int) -> bool:
        """Returns whether anything has changed."""
        texels, has_changed = self.texels, False
        for number, rows in self._shaped_rows.items():
            if len(rows):
                slots = self._listed[rows, 0]
                self._listed[rows, 1], is_new = self._catalog.shaped[number].addresses(self._instances, slots)
                has_changed |= is_new
        moved, was_placed = np.zeros(len(self._seen), bool), self._is_placed.copy()
        has_changed |= kernels.write_instances(
            texels.words,
            texels.floats,
            texels.changed,
            self._records.start,
            index % 2**32,
            self._listed,
            self._factors,
            self._instances.matrices,
            np.empty(kernels.SEEN),
            self._seen,
            self._boxes,
            moved,
            self._is_placed,
        )
        self._is_still[moved], self._moved_at[moved] = False, index
        if 2 * np.count_nonzero(self._is_placed & ~was_placed) > len(self._listed):  # a level has been loaded
            self._settle(self._is_placed, index)
        elif not self._rest(index):
            moving = np.flatnonzero(self._is_placed & ~self._is_still)
            is_due = has_changed and index - self._built_at >= _REBUILD_FRAMES
            if is_due or not np.array_equal(moving, self._moving.slots):
                self._moving.build(moving, self._boxes, self._records.start)
                self._built_at = index
            elif moved.any():
                self._moving.fit(self._boxes, self._records.start)
        return has_changed

    def _rest(self, index: int) -> bool:
        """Builds the still trees again, now and then, if enough of them is out of date. Returns whether it did."""
        if index - self._rested_at < _REST_FRAMES:
            return False
        self._rested_at, still = index, np.count_nonzero(self._is_still)
        resting = self._is_placed & (self._is_still | (self._moved_at <= index - _REST_FRAMES))
        if is_due := bool(8 * (np.count_nonzero(resting) + len(self._still.slots) - 2 * still) > still):
            self._settle(resting, index)
        return is_due

    def _settle(self, is_still: Array, index: int) -> None:
        self._is_still, self._rested_at, self._built_at = is_still.copy(), index, index
        self._still.build(np.flatnonzero(is_still), self._boxes, self._records.start)
        self._moving.build(np.flatnonzero(self._is_placed & ~is_still), self._boxes, self._records.start)

    def _looks_have_changed(self, time: float) -> bool:
        """What changes the picture without changing a record here."""
        instances, catalog, slots = self._instances, self._catalog, self._passed_by
        state: list[object] = [time * catalog.changes_with_time]
        state += [values[0] for _, _, values in self._batches.computed.values()]
        state.append(instances.factors_revision * any(look.instance for look in catalog.looks))
        if len(slots):
            parts = instances.matrices[instances.entities[slots]], instances.form_numbers(slots, _MOST_FORM_NUMBERS)
            state += [part.tobytes() for part in (*parts, instances.factors(slots))]
        return self._differs("looks", state) | self.atlas.copy(self.atlas.changing)

    def close(self) -> None:
        self.texels.texture.free()
        self.atlas.texture.free()
