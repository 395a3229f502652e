"""Tries a change to the frame's plan before it is made, since a plan that fails would stop the game."""

from collections.abc import Mapping
from typing import Any

from cinder import ManifestError
from cinder.extend import TUNING, Rendering, Report, Tuning, choose, make_plan, size_variables
from cinder.plugins.overlay.panel import Tools


def plan_fault(tools: Tools, changes: Mapping[str, Any]) -> str:
    """Why the pipeline could not run with these variables, or nothing."""
    rendering, report = tools.get(Rendering), Report()
    renderer, pipeline = rendering.renderer, rendering.pipeline
    variables = renderer.frame_variables | size_variables(*rendering.size) | {TUNING: renderer.tuning, **changes}
    try:
        plan = make_plan(pipeline, choose(pipeline, variables), variables[TUNING].previewed & pipeline.resources.keys())
        running = renderer.plan.plan.passes
        steps = [step for step in plan.steps if step.declared.type != "geometry" or step.name not in running]
        renderer.gpu_scene.programs.check(steps, (), report, builtins=True)
        report.raise_errors()
    except ManifestError as error:
        return error.diagnostics[0].message
    return ""


def retune(tools: Tools, tuning: Tuning) -> str:
    """Returns why it was refused, or nothing."""
    if not (fault := plan_fault(tools, {TUNING: tuning})):
        tools.get(Rendering).renderer.tuning = tuning
    return fault
