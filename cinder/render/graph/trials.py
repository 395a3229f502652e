"""Tries a pipeline with other values of its variables, since a plan that fails in a frame stops the game."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from cinder.manifest.diagnostics import ManifestError, Report
from cinder.manifest.settings import SETTINGS_PREFIX
from cinder.render.graph.choices import choose
from cinder.render.graph.pipeline import Pipeline
from cinder.render.graph.planner import make_plan
from cinder.render.graph.tuning import TUNING, UNTUNED, Tuning

if TYPE_CHECKING:
    from cinder.render.execute.programs import Programs

_KEPT_PLANS = 8


class PlanTrials:
    def __init__(self) -> None:
        self._plan = lru_cache(_KEPT_PLANS)(make_plan)  # a setting that fades comes to the same plan in every frame

    def new_fault(
        self, pipeline: Pipeline, old: Mapping[str, Any], new: Mapping[str, Any], programs: "Programs | None"
    ) -> str:
        """A fault that the `new` variables bring, or "". With `programs`, the game's own shaders are compiled too.

        A pass that the world or the state may switch on later must be sound as well.
        """
        later = [
            each
            for each in pipeline.passes
            if not all(name.startswith((SETTINGS_PREFIX, "passes.")) for name in each.when.names)
        ]
        for tuning in (UNTUNED, Tuning(switches=dict.fromkeys(later, True))):
            fault = self._fault(pipeline, {**new, TUNING: tuning}, programs)
            if fault and not self._fault(pipeline, {**old, TUNING: tuning}, programs):
                return fault
        return ""

    def _fault(self, pipeline: Pipeline, variables: Mapping[str, Any], programs: "Programs | None") -> str:
        try:
            plan = self._plan(pipeline, choose(pipeline, variables))
            if programs:
                programs.check([step for step in plan.steps if step.choice.defines], (), report := Report())
                report.raise_errors()
        except ManifestError as error:
            return error.diagnostics[0].message
        return ""
