"""Tries a change to the frame's plan before it is made, since a plan that fails would stop the game."""

from collections.abc import Mapping
from typing import Any

from cinder.manifest.diagnostics import ManifestError, Report
from cinder.plugins.overlay.panel import Tools
from cinder.render.graph.choices import choose, size_variables
from cinder.render.graph.planner import make_plan
from cinder.render.graph.tuning import TUNING, Tuning
from cinder.render.rendering import Rendering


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
