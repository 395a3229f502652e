"""Plans a pipeline with every value that its variables can take, one variable at a time."""

from dataclasses import replace
from typing import Any

from cinder.manifest.diagnostics import Report
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.schema import describe
from cinder.project.plans import WINDOW_SIZE
from cinder.project.workspace import Workspace
from cinder.render.graph.choices import size_variables
from cinder.render.graph.planner import trial_steps


def check_other_values(workspace: Workspace, device: Any, report: Report) -> None:
    """With a `device`, the game's passes are compiled too. A fault is reported once, with a value that brings it."""
    project, manifest = workspace.project, workspace.project.manifests["pipeline"]
    if not ((pipeline := project.pipeline) and manifest) or all(each.scope == ENGINE_SCOPE for each in manifest.layers):
        return
    usual = {**project.variables, **size_variables(*WINDOW_SIZE), **pipeline.scene}
    shapes, places = {step.shape for step in project.trial_steps}, {each.location for each in report}
    for name in pipeline.variables:
        for value in _other_values(usual.get(name), project.manifest.choices.get(name, ())):
            steps = trial_steps(pipeline, usual | {name: value}, own := Report())
            new = {step.shape: step for step in steps if step.shape not in shapes}
            shapes |= new.keys()
            if device:
                workspace.check_steps(device, new.values(), own)
            for each in own:
                if each.location not in places:
                    places.add(each.location)
                    report.add(replace(each, message=f"{each.message}, where `{name}` is {describe(value)}"))


def _other_values(usual: Any, choices: Any) -> list[Any]:
    return [value for value in ([False, True] if isinstance(usual, bool) else choices) if value != usual]
