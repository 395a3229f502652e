"""Makes pipelines on other threads: at once for those that a frame needs, and at leisure for those that one may."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from cinder.core.errors import CinderError
from cinder.render.execute.cull_programs import COUNT, LIST, TEST, pyramid_programs
from cinder.render.execute.geometry import DEBUG_LINES, variants_drawn
from cinder.render.execute.programs import Need, Programs, key_of
from cinder.render.execute.variant import Variant
from cinder.render.graph.choices import choose
from cinder.render.graph.pipeline import Pipeline
from cinder.render.graph.plan import FramePlan
from cinder.render.graph.planner import make_plan

Kinds = Collection[tuple[Variant, bool]]
"""Variants, each with whether it is mirrored."""

_THREADS = 2
# What a game can come to with a line of code: a lamp, its shadows, debug lines, many meshes, or a field of `Material`.
_LIKELY_SCENES: list[dict[str, Any]] = [
    {"scene.local_lights": True},
    {"scene.local_lights": True, "scene.local_shadows": True},
    {"scene.blended_shadows": True},
    {"scene.debug_lines": True},
    {"scene.triangles": 2**31},
]
_LIKELY_VARIANTS = [
    Variant(),
    Variant(alpha="blend"),
    Variant(unlit=True),
    Variant(double_sided=True),
    Variant(textures=(("base_color", "2d"),)),
]


def needs_of(plan: FramePlan, kinds: Kinds) -> Iterator[Need]:
    for step in plan.steps:
        if step.declared.is_cull:
            yield from (TEST, COUNT, LIST) if kinds else ()
        elif step.declared.mesh:
            yield step, Variant(), False
        elif step.declared.type == "geometry":
            yield from [(step, DEBUG_LINES, False)] * (step.declared.draw == "debug")
            yield from ((step, drawn, mirrored) for each, mirrored in kinds for drawn in variants_drawn(step, each))
            if step.culling and step.culling.occluder == step.name:
                yield from pyramid_programs(step.choice.samples)
        elif step.declared.type != "clear":
            yield step, None, False


class Preparation:
    """Its threads last only as long as their work."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._running: dict[Any, Future[Any]] = {}
        self._pools: list[ThreadPoolExecutor] = []
        self._wish: object = None  # foresight gives up when this changes

    def are_ready(self, needs: Iterable[Need], *, waits: bool) -> bool:
        """Starts those that are missing. Raises `ManifestError` once one has failed."""
        if not (keys := {key_of(need): need for need in needs if not self._programs.has(need)}):
            return True
        self._running = {key: job for key, job in self._running.items() if key in keys or not job.done()}
        pool = ThreadPoolExecutor(_THREADS, "cinder-pipelines")
        new = {key: pool.submit(self._programs.make, need) for key, need in keys.items() if key not in self._running}
        self._running |= new
        pool.shutdown(waits)
        self._pools += [pool] * bool(new and not waits)
        jobs = [self._running[key] for key in keys]
        if wait(jobs, None if waits else 0).not_done:
            return False
        self._running = {key: job for key, job in self._running.items() if key not in keys}
        for job in jobs:
            job.result()
        return True

    def foresee(self, pipeline: Pipeline, variables: Mapping[str, Any], kinds: Kinds, switches: Iterable[str]) -> None:
        """Starts on what a game could need next. `switches` are the plug-ins' variables that may become true."""
        scenes = [*_LIKELY_SCENES, *({name: True} for name in switches)]
        likely = [*((each, False) for each in _LIKELY_VARIANTS), *((each, True) for each, _ in kinds)]
        trials = [*((variables | scene, kinds) for scene in scenes), (variables, likely)]  # type: ignore[operator]
        self._wish = trials
        self._pools.append(pool := ThreadPoolExecutor(1, "cinder-likely-pipelines"))
        pool.submit(self._make_likely, pipeline, trials)
        pool.shutdown(wait=False)

    def _make_likely(self, pipeline: Pipeline, trials: list[tuple[Mapping[str, Any], Kinds]]) -> None:
        for variables, kinds in trials:
            with suppress(CinderError):  # the frame that needs it reports it
                for need in (
                    needs_of(make_plan(pipeline, choose(pipeline, variables)), kinds) if self._wish is trials else ()
                ):
                    if self._wish is trials:
                        self._programs.make(need)

    def finish(self, *, gives_up: bool) -> None:
        """Returns once nothing is being made."""
        if gives_up:
            self._wish = None
        while self._pools:
            self._pools.pop().shutdown(cancel_futures=gives_up)
        self._running.clear()
