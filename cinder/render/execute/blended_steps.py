"""Geometry steps that draw blended surfaces, from back to front."""

from functools import partial
from typing import Any

import numpy as np

from cinder.core.arrays import Array, grown
from cinder.gfx.commands import ROW, Commands
from cinder.render.execute.bound_kernels import BUCKETS_PER_BATCH
from cinder.render.execute.candidates import KINDS
from cinder.render.execute.geometry import Bound, GeometryStep
from cinder.render.execute.shot import Shot
from cinder.render.execute.sorted_lists import SortedLists
from cinder.render.execute.steps import IDLE, Drawn, Recording
from cinder.render.execute.views import View

_ROWS = 8  # of commands for a bucket: what it binds, and last its draw
_INSTANCES, _FIRST_INSTANCE = 3, 6  # in the row of a draw


class BlendedStep(GeometryStep):
    def _record(self, shot: Shot) -> Recording:
        key = (self.step.name, self._wanted, "sorted")
        self._own = self._shared(shot, key, lambda: SortedLists(self._wanted, self._gpu_scene))
        self._seen: object = None
        self._shape: object = None
        self._revision = -1
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        gpu_scene, lists = self._gpu_scene, self._own
        if not (gpu_scene.batches.kinds & KINDS[self._wanted.draw] or self._clears):
            return IDLE
        views, selected = self._views(shot), self._selected(shot)
        revisions = gpu_scene.instances.revision, gpu_scene.instances.order_revision
        seen = (views, revisions, gpu_scene.batches.revision, shot.lod_error, id(selected))
        if seen == self._seen and self.step.declared.view != "lights":
            return self._recorded
        self._seen, is_camera = seen, self.step.declared.view == "camera"
        lists.update(selected, len(views))
        fill = partial(lists.fill, lod_error=shot.lod_error, tests=self._tests, remembers=is_camera and shot.remembers)
        draws = [fill(number, view) for number, view in enumerate(views.values())]
        shape = ([*views], [each.tobytes() for each in draws], lists.entries.buffer, lists.length, seen[2])
        if shape != self._shape:
            self._shape, self._recorded = shape, self._record_draws(shot, dict(zip(views, draws, strict=True)))
        for part, view in () if is_camera else views.items():
            shot.outputs.aim(self._output(shot, part), view.matrix)
        return self._recorded

    def _views(self, shot: Shot) -> dict[Any, View]:
        """By layer, or by a tile's place."""
        if self.step.declared.view == "lights":
            return self._due_tiles(shot)
        return (
            {0: shot.view}
            if self.step.declared.view == "camera"
            else dict(enumerate(shot.cascades[: self.step.extent.layers]))
        )

    def _output(self, shot: Shot, part: Any) -> int:
        view = {"camera": None, "sun": "sun", "lights": part}[self.step.declared.view]
        return shot.outputs.row(self.step.extent, 0, 0 if isinstance(part, tuple) else part, view=view)

    def _record_draws(self, shot: Shot, draws: dict[Any, Array]) -> Recording:
        commands, lists = Commands(), self._own
        for number, (part, own) in enumerate(draws.items()):
            if is_tile := isinstance(part, tuple):
                self._begin(commands, shot, 0, 0, goes_on=number > 0)
                self._begin_tile(commands, part)
            elif len(own) or self._clears:
                self._begin(commands, shot, 0, part)
            if len(own):
                self._bind(commands, shot, self._output(shot, part))
                commands.set_vertex_buffer(0, lists.entries.buffer, 4 * number * lists.length)
                commands.add_rows(self._rows(own), alive=self._alive)
            if is_tile or len(own) or self._clears:
                commands.end()
        return Recording(
            commands, Drawn(sum(map(len, draws.values())), sum(int(own[:, 2].sum()) for own in draws.values()))
        )

    def _rows(self, draws: Array) -> Array:
        """Each bucket's commands are recorded once, so that Python's work does not grow with the draws."""
        batches = self._gpu_scene.batches
        if self._revision != batches.revision:
            self._revision, self._alive = batches.revision, list[Commands]()
            self._buckets = np.zeros((0, _ROWS, ROW), np.int64)
        self._buckets = grown(self._buckets, len(batches.flags) * BUCKETS_PER_BATCH)
        for bucket in set(draws[self._buckets[draws[:, 0], -1, 1] == 0, 0].tolist()):
            number, rest = divmod(bucket, BUCKETS_PER_BATCH)
            commands, (_, firsts, counts) = Commands.inside("Render"), self._wanted.indices_of(batches.items[number])
            self._bound_for(batches.items[number], bool(rest % 2)).set_after(Bound(), commands)
            commands.draw_indexed(counts[rest // 2], 0, firsts[rest // 2], 0)
            self._buckets[bucket, -len(commands.table) :] = commands.table
            self._alive.append(commands)
        rows = self._buckets[draws[:, 0]]
        rows[:, -1, _INSTANCES], rows[:, -1, _FIRST_INSTANCE] = draws[:, 2], draws[:, 1]
        used: Array = rows[rows[:, :, 1] != 0]
        return used
