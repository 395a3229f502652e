"""What `play` and `view` write when a run ends."""

import argparse
import json
import re
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.app.app import App
from cinder.app.output_files import ARRAY, PICTURE, as_npy, as_png, files_read
from cinder.app.video import VIDEO, Video, import_av
from cinder.core.arrays import Array, mix
from cinder.core.errors import CinderError, FileError, GpuError
from cinder.core.files import display_path, write_atomic
from cinder.core.math3d import linear_to_srgb
from cinder.core.outputs import OutputKind, check_output, first_bytes, same_file
from cinder.core.profile_reports import chrome_trace, costliest
from cinder.manifest.diagnostics import printable
from cinder.render.rendering import Rendering
from cinder.scene.save_files import SAVE
from cinder.simulation.recording import RECORDING


class _Output(NamedTuple):
    flag: str
    path: Path
    kind: OutputKind
    resource: str = ""


def _is_stats(path: Path) -> bool:
    return re.match(rb'{\s*"frames": \d+,\s*"ticks": \d+,\s*"entities": \d+,', first_bytes(path)) is not None


def _is_mix(path: Path) -> bool:
    from cinder.plugins.audio.recording import is_mix  # only a run that records sound imports the plug-in

    return is_mix(path)


def _is_trace(path: Path) -> bool:
    start = first_bytes(path, 128)
    return start.startswith(b'{"traceEvents":') and b'{"name":"cinder"}' in start


_KINDS = {
    "--screenshot": PICTURE,
    "--audio-out": OutputKind("a mix that Cinder wrote", _is_mix),
    "--video": VIDEO,
    "--save": SAVE,
    "--stats": OutputKind("a file of --stats", _is_stats),
    "--trace": OutputKind("a file of --trace", _is_trace),
    "--record": RECORDING,
}


def _outputs(options: argparse.Namespace) -> list[_Output]:
    captures = [
        _Output("--capture", path, ARRAY if path.suffix.lower() == ".npy" else PICTURE, resource)
        for resource, path in options.capture
    ]
    paths = {flag: getattr(options, flag.removeprefix("--").replace("-", "_")) for flag in _KINDS}
    return captures + [_Output(flag, path, _KINDS[flag]) for flag, path in paths.items() if path]


def check(options: argparse.Namespace) -> None:
    """Refuses, before the game starts, an output that would replace another or what is not an earlier one."""
    outputs = _outputs(options)
    for first, second in combinations(outputs, 2):
        if same_file(first.path, second.path) and not (first.path.is_char_device() or first.path.is_fifo()):
            options.usage_error(f"{first.flag} and {second.flag} would both write {display_path(second.path)}")
    for output in outputs:
        check_output(output.path, output.kind, inputs=[Path(options.replay)] if options.replay else [])
    if options.video:
        import_av()


def _check_is_not_read(app: App, options: argparse.Namespace, output: _Output) -> None:
    """A save may replace the one that is being played."""
    inputs = files_read(app.simulation)
    if output.kind is SAVE and (scene := getattr(options, "scene", None)):
        inputs = {path for path in inputs if not same_file(path, Path(scene))}
    check_output(output.path, output.kind, inputs=inputs)


def prepare(app: App, options: argparse.Namespace) -> AbstractContextManager[Video | None]:
    """Before the first frame, refuses an output that the game has read, and a capture of a wrong name."""
    for output in _outputs(options):
        _check_is_not_read(app, options, output)
    if options.audio_out:
        app.audio.record()
    if options.stats and (rendering := app.simulation.subsystems.find(Rendering)):
        rendering.renderer.gpu_scene.timers.start()
    if options.screenshot or options.capture:
        renderer = app.get(Rendering).renderer
        for resource, _ in options.capture:
            try:
                renderer.want(resource)
            except GpuError as error:
                options.usage_error(f"argument --capture: {error}")
    if not options.video:
        return nullcontext()
    video = Video(app, options.video)
    app.display.after_frame = video.add_frame
    return closing(video)


def _write(app: App, output: _Output, stats: dict[str, Any], video: Video | None) -> None:
    match output.flag:
        case "--capture":
            _capture(app, output.resource, output.path)
        case "--screenshot":
            write_atomic(output.path, as_png(app.read_frame()[..., :3]))
        case "--audio-out" if recording := app.audio.recording:
            recording.save(output.path)
        case "--video" if video:
            video.save()
        case "--save":
            app.save(output.path)
        case "--stats":
            write_atomic(output.path, f"{json.dumps(stats, indent=2)}\n".encode())
        case "--trace":
            write_atomic(output.path, chrome_trace(app.profiler))


def write(app: App, options: argparse.Namespace, video: Video | None, *, summarise: bool) -> None:
    """One file that cannot be written does not stop the others."""
    stats = app.stats() if options.stats or summarise else {}
    failures = []
    for output in _outputs(options):
        try:
            _check_is_not_read(app, options, output)  # the game may have read it, or somebody made it, meanwhile
            _write(app, output, stats, video)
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


def write_after_error(app: App, options: argparse.Namespace, video: Video | None) -> None:
    """A game that stood paused for an exception still gets its outputs, but its save must not replace a good one.

    Any other gets only its video, which shows how the error came about.
    """
    outputs = [output for output in _outputs(options) if output.kind is not RECORDING]
    was_paused = any(fault.halts for fault in app.simulation.subsystems.faults)
    for output in outputs:
        if not (was_paused or (output.kind is VIDEO and video and video.frames)):
            app.log.warning(printable(f"{output.flag} did not write {display_path(output.path)}: the run failed"))
            continue
        target = (
            output._replace(path=output.path.with_stem(f"{output.path.stem}.crashed"))
            if output.kind is SAVE
            else output
        )
        try:
            _check_is_not_read(app, options, target)
            _write(app, target, app.stats() if output.flag == "--stats" else {}, video)
        except CinderError as error:
            app.log.error(str(error))
            continue
        instead = f", and left {display_path(output.path)} as it was" if output.kind is SAVE else ""
        written = f"{output.flag} wrote {display_path(target.path)}{instead}"
        app.log.warning(
            printable(f"{'the game was paused for an exception' if was_paused else 'the run failed'}; {written}")
        )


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
        write_atomic(path, as_npy(values))
        return
    declared = app.get(Rendering).pipeline.resources[resource]
    if declared.type == "buffer":
        raise FileError(f"`{resource}` is a buffer, not a picture; capture it as .npy")
    layered = declared.type == "cube" or declared.layers is not None
    write_atomic(path, as_png(_visible(np.concatenate(list(values), axis=1) if layered else values)))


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
