"""Runs the passes whose type a plug-in has added: one draw, or one dispatch, for each that its extractors asked for."""

from collections.abc import Sequence
from operator import itemgetter

from cinder.core.errors import GpuError
from cinder.gfx.commands import Commands
from cinder.gfx.native import PassTarget
from cinder.gfx.resources import Buffer, Texture
from cinder.render.execute.codegen import WORKGROUP
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource
from cinder.render.execute.shot import Shot
from cinder.render.execute.steps import IDLE, ComputeStep, Drawn, ReadyStep, Recording
from cinder.render.execute.supplies import ReadyCalls
from cinder.render.graph.plan import Step

_MOST_THREADS = 65535 * WORKGROUP[1][0]
_GROUP = itemgetter(0)


class _Supplied(ReadyStep):
    follows_frames = True
    _calls: ReadyCalls | None = None

    def _record(self, shot: Shot) -> Recording:
        self._calls = None
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        assert self.step.declared.supplier is not None
        if (calls := self._shown(shot, self._gpu_scene.supplies.calls(self.step.declared.supplier))) != self._calls:
            if self._calls is None or [*map(_GROUP, calls)] != [*map(_GROUP, self._calls)]:
                self._rows: list[int] = []  # of each call, in the table of commands
                self._recorded = self._record_calls(shot, calls)
            for row, (_, counts, _) in zip(self._rows, calls, strict=True):
                self._recorded.commands.set_counts(row, self._counts(counts))
            self._calls = calls
        return self._recorded

    def _shown(self, shot: Shot, calls: ReadyCalls) -> ReadyCalls:
        return calls

    def _counts(self, counts: tuple[int, ...]) -> tuple[int, ...]:
        return counts

    def _record_calls(self, shot: Shot, calls: ReadyCalls) -> Recording:
        raise NotImplementedError


class DispatchStep(_Supplied, ComputeStep):
    def _record_calls(self, shot: Shot, calls: ReadyCalls) -> Recording:
        commands = Commands()
        for binding in self.step.bindings:  # a count starts from 0, even though it is kept for the other cameras
            if binding.name in self.step.declared.writes and isinstance(found := self._resources[binding.slot], Buffer):
                commands.clear_buffer(found)
        self._begin_compute(commands, shot)
        for group, _, _ in calls:
            commands.set_bind_group(2, group)
            self._rows.append(commands.length)
            commands.dispatch(0)
        commands.end()
        return Recording(commands)

    def _counts(self, counts: tuple[int, ...]) -> tuple[int, ...]:
        if counts[0] > _MOST_THREADS:
            self._calls = None
            raise GpuError(f"pass `{self.step.name}` is given {counts[0]:,} threads; the limit is {_MOST_THREADS:,}")
        return (-(-counts[0] // WORKGROUP[1][0]),)


class DrawStep(_Supplied):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)

    def _shown(self, shot: Shot, calls: ReadyCalls) -> ReadyCalls:
        bit = shot.frame.bit_of(shot.query)
        return [call for call in calls if (shot.shows_untagged if call[2] is None else not call[2] & bit)]

    def _record_calls(self, shot: Shot, calls: ReadyCalls) -> Recording:
        self._begin(commands := Commands(), shot, 0, 0)
        self._bind(commands, shot, shot.outputs.row(self.step.extent, 0, 0))
        return self._finished(commands, calls, group_number=2)

    def _finished(self, commands: Commands, calls: ReadyCalls, *, group_number: int) -> Recording:
        commands.set_pipeline(self._pipeline)
        for group, counts, _ in calls:
            commands.set_bind_group(group_number, group)
            self._rows.append(commands.length)
            commands.draw(*counts)
        commands.end()
        return Recording(commands, Drawn(len(calls)))


class OverlayStep(DrawStep):
    """It is last in a plan, but draws once a frame, over the picture that all the cameras have made."""

    picture: Texture

    def _shown(self, shot: Shot, calls: ReadyCalls) -> ReadyCalls:
        return calls

    def _record_calls(self, shot: Shot, calls: ReadyCalls) -> Recording:
        if not calls:
            return IDLE
        over = [{"view": self.picture.view(), "load_op": "load", "store_op": "store"}]
        (commands := Commands()).begin_render(
            PassTarget(over, timestamps=self._gpu_scene.timers.timestamps), self.step.name
        )
        return self._finished(commands, calls, group_number=0)


SUPPLIED_STEPS = {"draw": DrawStep, "overlay": OverlayStep, "compute": DispatchStep}
"""By what a pass type `runs`."""
