"""A plan with its GPU objects, as a flat list of steps. A frame looks only at those that can change."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from cinder.gfx.commands import Commands
from cinder.render.execute.blended_steps import BlendedStep
from cinder.render.execute.camera_steps import CameraStep
from cinder.render.execute.direct_steps import DebugLinesStep, MeshStep
from cinder.render.execute.gpu_scene import GpuScene
from cinder.render.execute.memory import Memory, Resource
from cinder.render.execute.shadow_steps import LampStep, SunStep
from cinder.render.execute.shot import OutputTable, Shot
from cinder.render.execute.steps import ClearStep, ComputeStep, CullStep, FullscreenStep, ReadyStep
from cinder.render.execute.supplied_steps import SUPPLIED_STEPS, OverlayStep
from cinder.render.graph.plan import FramePlan, Step

_BY_TYPE = {"clear": ClearStep, "fullscreen": FullscreenStep, "compute": ComputeStep, "cull": CullStep}
_BY_DRAW = {"debug": DebugLinesStep, **dict.fromkeys(("transparent", "flat", "projected"), BlendedStep)}
_BY_VIEW = {"camera": CameraStep, "sun": SunStep, "lights": LampStep}
_COMMANDS = attrgetter("recording.commands")


def _kind_of(step: Step) -> type[ReadyStep]:
    declared = step.declared
    if declared.supplier:
        return SUPPLIED_STEPS[declared.supplier.pass_type.runs]
    if declared.mesh:
        return MeshStep
    return _BY_TYPE.get(declared.type) or _BY_DRAW.get(declared.draw) or _BY_VIEW[declared.view]


class ReadyPlan:
    def __init__(self, plan: FramePlan, memory: Memory, gpu_scene: GpuScene, background: Sequence[float]) -> None:
        self.plan = plan
        self.resources: list[Resource] = []
        self.steps: list[ReadyStep] = []
        self.seen_from = {step.declared.view: step for step in plan.steps[::-1] if step.declared.type == "geometry"}
        """The first geometry step with each view."""
        self.has_occluders = any(step.culling and step.culling.occluder for step in plan.steps)
        self.shared: tuple[object, dict[bool, tuple[Any, Any]]] = (None, {})
        """As `Shot.shared_groups`, after what they were made from."""
        self.given = {number: slot for number, slot in enumerate(plan.slots) if slot.given}
        self._givens = gpu_scene.givens
        self._profiler = gpu_scene.profiler
        alike: Counter[Any] = Counter()
        for slot in plan.slots:
            if slot.given:
                self.resources.append(gpu_scene.givens.current(slot.given, slot.tenants[0].resource))
                continue
            alike[slot.spec, slot.usage] += slot.lifetime == "transient"
            owner = gpu_scene.kept if slot.lifetime == "keep" else memory
            self.resources.append(owner.take(slot, alike[slot.spec, slot.usage], background))
        self.outputs = {name: self.resources[slot] for name, slot in plan.outputs.items()}
        self.output_table = OutputTable(gpu_scene.device, plan)
        try:
            for step in plan.steps:
                self.steps.append(_kind_of(step)(step, self.resources, gpu_scene))
        except BaseException:
            self.free()
            raise
        self._connect()
        self.overlays = [step for step in self.steps if isinstance(step, OverlayStep)]
        self._own = [step for step in self.steps if not isinstance(step, OverlayStep)]
        self._in_turn = sorted(self._own, key=lambda step: isinstance(step, CullStep))
        self.once_a_frame = [
            step for step in self._own if step.step.declared.per == "frame" and step.step.declared.keeps
        ]
        self._live = [step.update for step in self._in_turn if step.is_live]

    @property
    def has_history(self) -> bool:
        return bool(self.plan.histories) or any(each.step.declared.keeps for each in self.steps)

    def _connect(self) -> None:
        lists = set()
        for each in self.steps:
            step = each.step
            each.givens = [self.given[one.slot].given for one in step.bindings if one.slot in self.given]
            if isinstance(each, CullStep):
                each.served = [one for one in self.steps if one.step.culling and one.step.culling.by == step.name]
            elif isinstance(each, SunStep):
                each.keeps = step.depth is not None and self.plan.slots[step.depth.slot].lifetime == "camera"
            elif isinstance(each, CameraStep) and not step.declared.may_rest:
                each.makes_list = each.list_key not in lists
                lists.add(each.list_key)

    def follow_given(self) -> bool:
        """Returns whether any is another object now, so that the plan must begin again."""
        before = [self.resources[number] for number in self.given]
        for number, slot in self.given.items():
            assert slot.given is not None
            self.resources[number] = self._givens.current(slot.given, slot.tenants[0].resource)
        if before == [self.resources[number] for number in self.given]:
            return False
        self.outputs = {name: self.resources[slot] for name, slot in self.plan.outputs.items()}
        for step in self.steps:
            step.forget_groups()
        return True

    def begin(self, shot: Shot) -> None:
        for step in self.steps:
            step.begin(shot)

    def commands(self, shot: Shot) -> list[Commands]:
        """This frame's, but for the overlays'."""
        if self._profiler.enabled:
            for step in self._in_turn:
                with self._profiler.zone(step.zone):
                    if step.is_live:
                        step.update(shot)
        else:
            for update in self._live:
                update(shot)
        self.output_table.upload(shot.matrix)
        return list(map(_COMMANDS, self._own))

    def free(self) -> None:
        self.output_table.buffer.free()
        for step in self.steps:
            step.free()
