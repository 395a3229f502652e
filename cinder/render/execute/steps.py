"""Steps made ready to run. Each records its commands once, and again only when something that they use changes."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from cinder.gfx.commands import NOTHING, Commands
from cinder.gfx.native import PassTarget
from cinder.gfx.resources import Buffer, Texture
from cinder.gfx.specs import TextureSpec
from cinder.render.execute import codegen
from cinder.render.execute.bindings import storage_dimension
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Resource, attachment, clear_texture
from cinder.render.execute.shot import Shot
from cinder.render.graph.plan import Attachment, Binding, Step
from cinder.render.graph.tuning import TUNING


class Drawn(NamedTuple):
    """What some commands draw."""

    draws: int = 0
    meshes: int = 0
    indirect: tuple[tuple[Buffer, int, int], ...] = ()
    """The draws that only the GPU can count: each buffer, with the first of them and their number."""


class Recording(NamedTuple):
    commands: Commands = NOTHING
    drawn: Drawn = Drawn()
    culling: Commands = NOTHING
    """What the step's `cull` pass is to do for it."""


IDLE = Recording()


class ReadyStep:
    """`resources` has one for each slot of the plan."""

    follows_frames = False
    """Whether its commands depend on what a frame holds."""
    givens: Sequence[Any] = ()
    """The files and queries that it reads."""

    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self.step = step
        self.zone = f"Pass::{step.name}"
        self.recording = self._recorded = IDLE
        self._resources = resources
        self._gpu_scene = gpu_scene
        self._groups: dict[int | None, Any] = {}
        self._params = np.zeros(1, codegen.params_struct(step.declared).dtype) if step.declared.params else None
        self._buffer = (
            None if self._params is None else gpu_scene.device.buffer("params", self._params.nbytes, "UNIFORM|COPY_DST")
        )
        reads = sorted({name for expression in step.declared.params.values() for name in expression.names})
        self._read = itemgetter(*reads) if reads else None
        self._inputs: tuple[str, str] = ("", "")  # of its params: what was read, and what is tuned
        self._cache, self._may_rest = step.declared.cache, step.declared.may_rest

    @property
    def is_live(self) -> bool:
        """Whether `update` has anything to do."""
        return (
            self.follows_frames
            or self._read is not None
            or self.step.declared.may_rest
            or bool(self.step.declared.counted_by)
        )

    def begin(self, shot: Shot) -> None:
        """Before its plan's first frame, and when anything that all steps share has changed."""
        if self._params is not None:
            self._write_params(shot)
        self.recording = self._recorded = self._record(shot)

    def forget_groups(self) -> None:
        """For when one of its resources has been replaced."""
        self._groups.clear()

    def update(self, shot: Shot) -> None:
        """Sets `recording` for this frame."""
        if self._read and repr(self._read(shot.variables)) != self._inputs[0]:
            self._write_params(shot)
        is_due = not self._may_rest or (self._is_due(shot) if self._cache is None else self._is_stale(shot))
        self.recording = self._current(shot) if is_due else IDLE

    @cached_property
    def stepping(self) -> tuple[Any, ...]:
        """What is the same in all the plans, of any camera, in which this pass writes the same kept resources."""
        slots = [each.slot for each in self.step.bindings if each.writable]
        written = [self._resources[slot] for slot in slots + [each.slot for each in self.step.attachments]]
        return self.step.name, *(each for each in written if each in self._kept)

    def _is_due(self, shot: Shot) -> bool:
        """Drawing a frame again, to read it, steps nothing."""
        declared, stepped = self.step.declared, self._gpu_scene.stepped
        key = self.stepping if declared.per == "frame" else (*self.stepping, id(shot))
        if key in shot.left_to_others or stepped.get(key) == shot.index:
            return False
        stands_still = (
            not shot.frame.advances and declared.per == "frame" and bool(declared.modifies) and key in stepped
        )
        stepped[key] = shot.index
        return not stands_still

    def _write_params(self, shot: Shot) -> None:
        assert self._params is not None and self._buffer is not None
        tuned = shot.variables[TUNING].params.get(self.step.declared, {})
        for name, expression in self.step.declared.params.items():
            self._params[name] = tuned[name] if name in tuned else expression(shot.variables)
        self._gpu_scene.device.write(self._buffer, self._params)
        self._inputs = repr(self._read(shot.variables)) if self._read else "", repr(tuned)

    @cached_property
    def _kept(self) -> list[Resource]:
        slots = [each.slot for each in self.step.bindings] + [each.slot for each in self.step.attachments]
        return [self._resources[slot] for slot in slots if self._gpu_scene.kept.holds(self._resources[slot])]

    @cached_property
    def _bound_names(self) -> list[str]:
        return [each.name for each in self.step.bindings]

    def _is_stale(self, shot: Shot) -> bool:
        step, gpu_scene = self.step, self._gpu_scene
        assert self._cache is not None
        runs = [*map(gpu_scene.runs.get, step.needs), *map(gpu_scene.fills.counts.get, self._bound_names)]
        runs += map(gpu_scene.givens.changes.get, self.givens)
        value = repr(np.asarray(self._cache(shot.variables)).tolist())
        sources = (value, self._inputs, step.choice, step.declared.shader, self._kept, runs)
        if gpu_scene.drawn.get(step.name) == sources:
            return False
        gpu_scene.drawn[step.name], gpu_scene.runs[step.name] = sources, gpu_scene.runs.get(step.name, 0) + 1
        return True

    def _record(self, shot: Shot) -> Recording:
        """A step that follows frames only forgets here what it has recorded."""
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        return self._recorded

    def _texture(self, slot: int) -> Texture:
        texture = self._resources[slot]
        assert isinstance(texture, Texture)
        return texture

    def _storage(self, slot: int) -> Buffer:
        buffer = self._resources[slot]
        assert isinstance(buffer, Buffer)
        return buffer

    def _group(self, source_level: int | None = None) -> Any:
        """Bind group 1. A step that sweeps a mip chain sees only `source_level` of the texture that it draws into."""
        if source_level not in self._groups:
            self._groups[source_level] = self._new_group(self.step, source_level)
        return self._groups[source_level]

    def _new_group(self, step: Step, source_level: int | None = None) -> Any:
        resources = [self._buffer.binding()] if self._buffer else []
        resources += [each for binding in step.bindings for each in self._bound(binding, source_level)]
        return self._gpu_scene.device.bind_group(self._gpu_scene.programs.pass_layout(step), resources)

    def _bound(self, binding: Binding, source_level: int | None) -> list[Any]:
        resource = self._resources[binding.slot]
        if isinstance(resource, Texture) and binding.writable:
            return [resource.view(0, dimension=storage_dimension(resource.spec))]
        if isinstance(resource, Texture) and source_level is not None and binding.slot == self.step.attachments[0].slot:
            return [resource.view(source_level)]
        return self._gpu_scene.givens.bound(resource, binding.spec)

    def _count(self) -> int:
        """Of the entities that its query has found."""
        slot = next(each.slot for each in self.step.bindings if each.name == self.step.declared.counted_by)
        return self._gpu_scene.givens.count_of(self._resources[slot])

    def _begin(self, commands: Commands, shot: Shot, level: int, layer: int, *, goes_on: bool = False) -> None:
        """With `goes_on`, it clears nothing."""

        def described(planned: Attachment) -> dict[str, Any]:
            planned = planned._replace(clear=None) if goes_on else planned
            return attachment(self._texture(planned.slot).view(level, layer), planned, shot.background)

        depth = self.step.depth and described(self.step.depth)
        if depth and not self.step.writes_depth:
            depth = {"view": depth["view"], "depth_read_only": True}
        colors = [described(color) for color in self.step.colors]
        commands.begin_render(PassTarget(colors, depth, timestamps=self._gpu_scene.timers.timestamps), self.step.name)

    def _bind(self, commands: Commands, shot: Shot, output: int, source_level: int | None = None) -> None:
        commands.set_bind_group(0, shot.shared_groups[self.step.declared.type == "geometry"], output)
        commands.set_bind_group(1, self._group(source_level))

    def free(self) -> None:
        if self._buffer:
            self._buffer.free()


class ClearStep(ReadyStep):
    def _record(self, shot: Shot) -> Recording:
        commands = Commands()
        for binding in self.step.bindings:
            commands.clear_buffer(self._storage(binding.slot))
        for planned in self.step.attachments:
            assert planned.clear is not None
            clear_texture(commands, self._texture(planned.slot), planned.clear, shot.background)
        return Recording(commands)


class FullscreenStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)

    def _record(self, shot: Shot) -> Recording:
        step, commands, mips = self.step, Commands(), self.step.extent.mips
        levels: dict[str, list[tuple[int, int | None]]] = {  # each with the level that it is made from
            "first": [(0, None)],
            "each": [(level, None) for level in range(mips)],
            "down": [(level, level - 1) for level in range(1, mips)],
            "up": [(level - 1, level) for level in range(mips - 1, 0, -1)],
        }
        parts = list(product(levels[step.declared.levels], range(step.extent.layers)))
        for (level, source_level), layer in parts:
            self._begin(commands, shot, level, layer)
            commands.set_pipeline(self._pipeline)
            self._bind(commands, shot, shot.outputs.row(step.extent, level, layer), source_level)
            commands.draw(3)
            commands.end()
        return Recording(commands, Drawn(len(parts)))


class ComputeStep(ReadyStep):
    def __init__(self, step: Step, resources: Sequence[Resource], gpu_scene: GpuScene) -> None:
        self._pipeline = gpu_scene.programs.pipeline(step)
        super().__init__(step, resources, gpu_scene)
        self._threads = codegen.thread_counts(step)
        written = (each.spec for each in step.bindings if each.writable and isinstance(each.spec, TextureSpec))
        self._extent = next(written, TextureSpec("r32float", *(*self._threads, 1)[:2]))  # type: ignore[arg-type]

    def _record(self, shot: Shot) -> Recording:
        self._begin_compute(commands := Commands(), shot)
        sizes = codegen.WORKGROUP[len(self._threads)]
        commands.dispatch(*(-(-count // size) for count, size in zip(self._threads, sizes, strict=False)))
        self._dispatch_row = commands.length - 1
        commands.end()
        return Recording(commands)

    def _current(self, shot: Shot) -> Recording:
        if self.step.declared.counted_by:
            self._recorded.commands.set_counts(self._dispatch_row, [-(-self._count() // codegen.WORKGROUP[1][0])])
        return self._recorded

    def _begin_compute(self, commands: Commands, shot: Shot) -> None:
        commands.begin_compute(self._gpu_scene.timers.timestamps, self.step.name)
        commands.set_pipeline(self._pipeline)
        self._bind(commands, shot, shot.outputs.row(self._extent, 0, 0))


class CullStep(ReadyStep):
    """One compute pass for the geometry steps in `served`, which are updated first."""

    follows_frames = True
    served: Sequence[ReadyStep] = ()

    def _record(self, shot: Shot) -> Recording:
        self._parts: list[Commands] = []
        return IDLE

    def _current(self, shot: Shot) -> Recording:
        if (parts := [step.recording.culling for step in self.served]) != self._parts:
            self._parts, self._recorded = parts, IDLE
            if any(parts):
                (commands := Commands()).begin_compute(self._gpu_scene.timers.timestamps, self.step.name)
                for part in parts:
                    commands.extend(part)
                commands.end()
                self._recorded = Recording(commands)
        return self._recorded
