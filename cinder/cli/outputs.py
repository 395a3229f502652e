"""What `play` and `view` write when a run ends."""

import argparse
import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cinder.app.app import App
from cinder.core.arrays import Array, mix
from cinder.core.errors import CinderError, FileError, GpuError
from cinder.core.files import write_atomic
from cinder.core.math3d import linear_to_srgb
from cinder.core.profile_reports import chrome_trace, costliest
from cinder.manifest.diagnostics import printable
from cinder.scene.rendering import Rendering


def prepare(app: App, options: argparse.Namespace) -> None:
    """Asks for the captures before the run, so that a wrong name is refused at once."""
    if options.audio_out:
        app.audio.record()
    if options.screenshot or options.capture:
        renderer = app.get(Rendering).renderer
        for resource, _ in options.capture:
            try:
                renderer.want(resource)
            except GpuError as error:
                options.usage_error(f"argument --capture: {error}")


def write(app: App, options: argparse.Namespace, *, summarise: bool) -> None:
    """One file that cannot be written does not stop the others."""
    tasks: list[Callable[[], object]] = [partial(_capture, app, name, path) for name, path in options.capture]
    if options.screenshot:
        tasks.append(lambda: write_atomic(options.screenshot, _png(app.read_frame()[..., :3])))
    if options.audio_out and (recording := app.audio._recording):
        tasks.append(partial(recording.save, options.audio_out))
    if options.save:
        tasks.append(lambda: app.save(options.save))
    stats = app.stats() if options.stats or summarise else {}
    if options.stats:
        tasks.append(lambda: write_atomic(options.stats, f"{json.dumps(stats, indent=2)}\n".encode()))
    if options.trace:
        tasks.append(lambda: write_atomic(options.trace, chrome_trace(app.profiler)))
    failures = []
    for task in tasks:
        try:
            task()
        except CinderError as error:
            failures.append(error)
    if options.profile:
        print(*map(printable, costliest(app.profiler).splitlines()), sep="\n")
    if summarise:
        print(_summary(stats))
    for failure in failures[:-1]:
        app.log.error(str(failure))
    if failures:
        raise failures[-1]


def _summary(stats: dict[str, Any]) -> str:
    drawn = f", {len(stats['passes'])} passes, {sum(stats['draws'].values())} draws" if stats["passes"] else ""
    return (
        f"{stats['frames']} frames, {stats['ticks']} ticks, {stats['entities']} entities{drawn}; "
        f"{stats['frame_ms']['median']:.1f} ms a frame ({stats['cpu_ms']['median']:.1f} ms of CPU); "
        f"state {stats['state_hash']}"
    )


def _capture(app: App, resource: str, path: Path) -> None:
    values = app.read_frame(resource)
    if path.suffix.lower() == ".npy":
        np.save(stream := io.BytesIO(), values)
        write_atomic(path, stream.getvalue())
        return
    declared = app.get(Rendering).pipeline.resources[resource]
    if declared.type == "buffer":
        raise FileError(f"`{resource}` is a buffer, not a picture; capture it as .npy")
    layered = declared.type == "cube" or declared.layers is not None
    write_atomic(path, _png(_visible(np.concatenate(list(values), axis=1) if layered else values)))


def _visible(values: Array) -> Array:
    """Ids get a colour each, one channel is stretched to its range, and signed values have 0 at mid-grey."""
    if values.dtype == np.uint32:
        colors = mix(values.astype(np.uint64))[..., None].view(np.uint8)[..., :3]
        return np.asarray(colors * (values != 0)[..., None])
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if values.ndim == 2:
        shares = (values - low) / ((high - low) or 1)
    else:
        values = np.pad(values[..., :3], [(0, 0), (0, 0), (0, max(3 - values.shape[-1], 0))])
        shares = values / max(high, -low) / 2 + 0.5 if low < 0 else linear_to_srgb(values)
    return np.asarray(np.nan_to_num(shares).clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _png(pixels: Array) -> bytes:
    from PIL import Image  # slow to import

    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()
