"""Refuses a plan that would exhaust a GPU's memory, or keep it busy until the system resets it."""

import math

from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.render.graph.pipeline import Pipeline
from cinder.render.graph.plan import FramePlan

MAX_RESOURCE_BYTES = 2 * 2**30
MAX_PLAN_BYTES = 16 * 2**30
MAX_THREADS = 2**30
MAX_DRAWN = 2048
"""Passes, counted once for each level and layer that they draw. `OutputTable` also needs room for shadow tiles."""


def check_limits(pipeline: Pipeline, plan: FramePlan) -> None:
    """Raises `ManifestError`."""
    for slot in plan.slots:
        resource = pipeline.resources[slot.tenants[0].resource]
        _check(slot.spec.bytes >> 20, MAX_RESOURCE_BYTES >> 20, f"MB in `{resource.name}`", resource.origin)
    _check(plan.bytes >> 20, MAX_PLAN_BYTES >> 20, "MB of resources", pipeline.origin)
    drawn = 0
    for step in plan.steps:
        _check(math.prod(step.choice.threads or ()), MAX_THREADS, f"threads in `{step.name}`", step.declared.origin)
        levels = step.extent.mips if step.attachments and step.declared.levels != "first" else 1
        drawn += levels * step.extent.layers if step.attachments and step.declared.type != "clear" else 1
        _check(drawn, MAX_DRAWN, f"levels and layers to draw, up to `{step.name}`", step.declared.origin)


def _check(count: int, most: int, what: str, where: Location) -> None:
    if count > most:
        raise ManifestError(Diagnostic(Code.LIMIT, f"the frame has {count:,} {what}; the limit is {most:,}", where))
