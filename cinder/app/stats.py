"""What `--stats` writes, and the counters that the profiler gets each frame."""

from typing import Any

import numpy as np

from cinder.assets.subsystem import Assets
from cinder.core.subsystems import SubsystemRegistry
from cinder.platform.machine import peak_memory_mb
from cinder.render.rendering import Rendering
from cinder.simulation.loop import Loop


def profile_frame(subsystems: SubsystemRegistry, entities: int) -> None:
    profiler = subsystems.profiler
    profiler.count("entities", entities)
    if rendering := subsystems.find(Rendering):
        profiler.count("draws", rendering.renderer.draw_counts(waits=False).draws.total())
    if assets := subsystems.find(Assets):
        profiler.count("assets pending", assets.pending)
    profiler.end_frame()


def run_stats(loop: Loop, rendering: Rendering | None) -> dict[str, Any]:
    """The times leave out the first frame, which compiles shaders, unless it is the only one."""
    timings = loop.timings().tolist()
    milliseconds = 1000 * np.array(timings[1:] or timings or [(0.0, 0.0)])
    stats: dict[str, Any] = {"first_frame_s": round(loop.first_frame_s or 0.0, 3)}
    stats["peak_rss_mb"] = round(peak_memory_mb(), 1)
    for name, column in zip(("frame_ms", "cpu_ms"), milliseconds.T, strict=True):
        stats[name] = {"median": round(float(np.median(column)), 4), "p99": round(float(np.percentile(column, 99)), 4)}
    if rendering is None or rendering.renderer.picture is None:
        return stats | {"passes": [], "draws": {}, "meshes": {}, "gpu_ms": {}, "counters": {}}
    renderer = rendering.renderer
    passes, times = renderer.plan.plan.passes, renderer.milliseconds()
    counts = renderer.draw_counts()
    return stats | {
        "passes": passes,
        "draws": {name: counts.draws[name] for name in passes},
        "meshes": {name: counts.meshes[name] for name in passes if counts.meshes[name]},
        "gpu_ms": {name: round(value, 4) for name, value in times.items()},
        "counters": renderer.counters(),
    }
