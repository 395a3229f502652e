"""What a profiler has gathered, as a trace file and as a table."""

import json
from collections.abc import Iterator

from cinder.core.log import Level
from cinder.core.profile import Cost, Profiler

_START_UP_ROWS, _FRAME_ROWS = 8, 20


def chrome_trace(profiler: Profiler) -> bytes:
    """In the Trace Event Format, which Perfetto and Chrome open. Its times are microseconds."""
    history = sorted(profiler._history(), key=lambda event: event[3])
    threads: dict[str, int] = {}
    events: list[dict[str, object]] = [{"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "cinder"}}]
    for kind, name, thread, time, value in history:
        if thread not in threads:
            threads[thread] = len(threads) + 1
            events.append({"name": "thread_name", "ph": "M", "pid": 1, "tid": len(threads), "args": {"name": thread}})
        event: dict[str, object] = {"name": name, "pid": 1, "tid": threads[thread]}
        event["ts"] = round((time - history[0][3]) * 1e6, 3)
        match kind:
            case "zone":
                event |= {"ph": "X", "dur": round(value * 1e6, 3)}
            case "counter":
                event |= {"ph": "C", "args": {"value": value}}
            case "message":
                event |= {"ph": "i", "s": "t", "cat": "log", "args": {"level": Level(int(value)).name.lower()}}
            case "frame":
                event |= {"ph": "i", "s": "g", "cat": "frame", "args": {"number": value}}
        events.append(event)
    return json.dumps({"traceEvents": events}, separators=(",", ":")).encode()


def costliest(profiler: Profiler) -> str:
    """The zones with the most time of their own: in start-up, then in a mean frame."""
    lines = [*_table("start-up and the first frame", profiler._costs(start_up=True)[:_START_UP_ROWS], 1)]
    if (frames := profiler._frames - 1) > 0:
        title = f"a frame, as the mean of {frames}"
        lines += ["", *_table(title, profiler._costs(start_up=False)[:_FRAME_ROWS], frames)]
    return "\n".join(lines)


def _table(title: str, costs: list[Cost], frames: int) -> Iterator[str]:
    yield f"{'self ms':>10} {'total ms':>10} {'calls':>7}  {title}"
    for name, calls, total, own in costs:
        yield f"{1000 * own / frames:10.3f} {1000 * total / frames:10.3f} {round(calls / frames, 2):7g}  {name}"
