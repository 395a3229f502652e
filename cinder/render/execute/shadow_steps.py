"""Geometry steps that draw what the sun or the lamps see. They keep the shadows of what is still."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from cinder.gfx.commands import Commands
from cinder.gfx.device import Device
from cinder.gfx.native import PassTarget
from cinder.gfx.resources import Texture
from cinder.gfx.specs import TextureSpec
from cinder.render.execute.cull_programs import EARLY, EVERYTHING, IN_FRUSTUM, LATE
from cinder.render.execute.draw_lists import Listing, Views
from cinder.render.execute.geometry import GeometryStep
from cinder.render.execute.memory import attachment
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import IDLE, Drawn, Recording
from cinder.render.execute.views import View

_MOST_RECORDINGS = 32
_LISTS_TO_OCCLUDE = 3


class Job(NamedTuple):
    """One list to make and draw."""

    part: Any
    """A layer, or a tile's place."""
    still: bool = True
    moving: bool = True


class _Ready(NamedTuple):
    recording: Recording
    views: Views | None
    outputs: list[int]
    """Each job's row."""


class _ShadowStep(GeometryStep):
    def _record(self, shot: Shot) -> Recording:
        self._own = self._lists(shot, self.step.name)
        self._layout = -1
        self._ready: dict[tuple[Job, ...], _Ready] = {}
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        candidates = self._own.candidates
        if not len(shot.cascades if self.step.declared.view == "sun" else self._gpu_scene.atlas.tiles):
            return IDLE
        candidates.update(self._selected(shot))
        if not (due := self._due(shot)):
            return IDLE
        if self._layout != candidates.layout or len(self._ready) > _MOST_RECORDINGS:
            self._layout, self._ready, self._room = candidates.layout, {}, 0
        jobs = tuple(due)
        if (ready := self._ready.get(jobs)) is None:
            ready = self._record_jobs(shot, jobs)
            self._ready[jobs] = ready
        each = _LISTS_TO_OCCLUDE if self._is_occluder else 1
        for number, view in enumerate(due.values()):
            shot.outputs.aim(ready.outputs[number], view.matrix)
            if ready.views:
                ready.views.aim(slice(number * each, number * each + each), view, view.matrix, shot.lod_error)
        if ready.views:
            ready.views.upload()
        return ready.recording

    def _record_jobs(self, shot: Shot, jobs: Sequence[Job]) -> _Ready:
        """Lists that do not fit in memory together are made in rounds, of which the `cull` pass does the first."""
        lists, commands, culling = self._own, Commands(), Commands.inside("Compute")
        outputs = [self._output(shot, job) for job in jobs]
        if not lists.candidates.item_count:
            self._draw_round(
                commands, shot, [(job, output, None, 0) for job, output in zip(jobs, outputs, strict=True)]
            )
            return _Ready(Recording(commands), None, outputs)
        at_once, each = (1, _LISTS_TO_OCCLUDE) if self._is_occluder else (lists.most_at_once, 1)
        if len(jobs) > self._room:
            self._ready, self._room = {}, len(jobs)
            size = self.step.extent.size_at(0) if self._is_occluder else None
            counts = {"lists": len(jobs) * each, "at_once": min(at_once, len(jobs)) * each}
            lists.reserve(**counts, depth_size=size, remembers=self._is_occluder)
        drawn, phases = [], (EARLY, LATE, LATE) if self._is_occluder else (IN_FRUSTUM if self._tests else EVERYTHING,)
        for round, numbers in groupby(range(len(jobs)), lambda number: number // at_once):
            own = [(jobs[number], outputs[number], number * each, number % at_once) for number in numbers]
            if round:
                self._begin_culling(commands)
            lists.cull(commands if round else culling, own[0][2], tested=len(own), listed=len(own))
            if round:
                commands.end()
            drawn += self._draw_round(commands, shot, own)
        listings = [
            Listing(phase, number % at_once + offset, job.still, job.moving, self._seen_bit(shot, job))
            for number, job in enumerate(jobs)
            for offset, phase in enumerate(phases)
        ]
        recording = Recording(commands, Drawn(indirect=tuple(drawn)), culling)
        return _Ready(recording, lists.described(listings, is_camera=False), outputs)

    def _seen_bit(self, shot: Shot, job: Job) -> int:
        return shot.memory.bit_of((self.step.name, job.part)) if self._is_occluder else 0

    def _due(self, shot: Shot) -> dict[Job, View]:
        raise NotImplementedError

    def _output(self, shot: Shot, job: Job) -> int:
        raise NotImplementedError

    def _draw_round(
        self, commands: Commands, shot: Shot, jobs: Sequence[tuple[Job, int, int | None, int]]
    ) -> list[Any]:
        """Each job comes with its output's row, and its list's number, if any, and place. Returns the draws."""
        raise NotImplementedError


class _StillShadows:
    """The cascades with only the still casters in them."""

    def __init__(self, device: Device, spec: TextureSpec) -> None:
        self.texture = device.texture("still shadows", spec, "RENDER_ATTACHMENT|TEXTURE_BINDING|COPY_SRC")

    def close(self) -> None:
        self.texture.free()


class SunStep(_ShadowStep):
    """A cascade is left as it is while neither it nor any caster moves. While only some casters move, they are drawn
    over a copy of the others."""

    keeps = False
    """Whether nothing else draws into its texture."""

    def _record(self, shot: Shot) -> Recording:
        self._drawn: list[tuple[Any, int]] = [(None, 0)] * self.step.extent.layers
        self._copied: list[Any] = [None] * self.step.extent.layers
        return super()._record(shot)

    def _due(self, shot: Shot) -> dict[Job, View]:
        instances, candidates, due = self._gpu_scene.instances, self._own.candidates, {}
        casters = (instances.still_revision, candidates.roster, shot.lod_error)
        for layer, view in enumerate(shot.cascades[: self.step.extent.layers]):
            still = (view, casters)
            (before, moves), self._drawn[layer] = self._drawn[layer], (still, instances.caster_revision)
            if not self.keeps or before != still or (moves != instances.caster_revision and not candidates.has_still):
                due[Job(layer)] = view
            elif moves != instances.caster_revision:
                if self._copied[layer] != still:
                    self._copied[layer], due[Job(layer, moving=False)] = still, view
                due[Job(layer, still=False)] = view
        return due

    def _output(self, shot: Shot, job: Job) -> int:
        return shot.outputs.row(self.step.extent, 0, job.part, view="sun")

    def _still(self, shot: Shot) -> Texture:
        spec, device = self.step.extent, self._gpu_scene.device
        return self._shared(shot, ("still", self.step.name, spec), lambda: _StillShadows(device, spec)).texture

    def _draw_round(
        self, commands: Commands, shot: Shot, jobs: Sequence[tuple[Job, int, int | None, int]]
    ) -> list[Any]:
        drawn = []
        for job, output, number, place in jobs:
            if not job.still:
                size = (*self.step.extent.size_at(0), 1)
                commands.copy_texture(self._still(shot), self._depth(shot, job), size, layer=job.part)
            for phase in range(2 if self._is_occluder and number is not None else 1):
                if phase and number is not None:
                    self._begin_culling(commands)
                    self._own.build_pyramid(commands, self._depth(shot, job), job.part)
                    self._own.cull(commands, number + 1, tested=1, listed=1)
                    commands.end()
                self._begin_job(commands, shot, job, goes_on=bool(phase) or not job.still)
                if number is not None:
                    self._bind(commands, shot, output)
                    drawn.append(self._draw_list(commands, self._own, number + phase, place + phase))
                commands.end()
        return drawn

    def _depth(self, shot: Shot, job: Job) -> Texture:
        assert self.step.depth is not None
        return self._texture(self.step.depth.slot) if job.moving else self._still(shot)

    def _begin_job(self, commands: Commands, shot: Shot, job: Job, *, goes_on: bool) -> None:
        if job.moving:
            self._begin(commands, shot, 0, job.part, goes_on=goes_on)
            return
        assert self.step.depth is not None
        planned = self.step.depth._replace(clear=None) if goes_on else self.step.depth
        depth = attachment(self._still(shot).view(0, job.part), planned, shot.background)
        commands.begin_render(PassTarget([], depth, timestamps=self._gpu_scene.timers.timestamps), self.step.name)


class LampStep(_ShadowStep):
    def _due(self, shot: Shot) -> dict[Job, View]:
        return {Job(place): view for place, view in self._due_tiles(shot).items()}

    def _output(self, shot: Shot, job: Job) -> int:
        return shot.outputs.row(self.step.extent, 0, 0, view=job.part)

    def _draw_round(
        self, commands: Commands, shot: Shot, jobs: Sequence[tuple[Job, int, int | None, int]]
    ) -> list[Any]:
        drawn = []
        self._begin(commands, shot, 0, 0, goes_on=bool(jobs[0][2]))
        for job, output, number, place in jobs:
            self._begin_tile(commands, job.part)
            if number is not None:
                self._bind(commands, shot, output)
                drawn.append(self._draw_list(commands, self._own, number, place))
        commands.end()
        return drawn
