"""The file of `--record`: lines of JSON, added as the game runs, so that whatever a crash leaves can be replayed.

{"kind": "recording", "format": 2, ...}     the header
["hashes", {...}]                           the world after start-up
["frame", dt, ticks, alpha]                 then, for each frame: its timing,
["size", 1280, 720]                         its size, if that has changed,
["settings", {...}]                         the settings that were changed from outside the game,
["control", "key.w", 1.0, 0]                its events, one a line,
["hashes", {...}]                           and the hashes that changed, after each tick and after the frame
["end"]

Format 1 has no settings after the header, and no size or `shared` in it.
It has the frames' sizes only if the game has a UI.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cinder.core.clock import MOST_TIME_SCALE, TICK_RATES, USUAL_TICK_RATE, TickRate
from cinder.core.errors import CinderError, FileError
from cinder.core.files import display_path, write_atomic
from cinder.core.outputs import OutputKind, first_bytes
from cinder.input.language import WIDTHS
from cinder.input.players import MAX_PLAYERS
from cinder.input.shared import Shared, parse_shared
from cinder.platform.events import ControlChanged, DeviceEvent, DeviceLost, LayoutChanged, PadConnected, TextTyped

FORMAT = 2
_LONGEST_LINE = 64 << 20
MAX_SEED = 2**63 - 1
_BEGINNING = re.compile(rb'(?:\xef\xbb\xbf)?\{\s*"kind"\s*:\s*"recording"')
RECORDING = OutputKind("a recording", lambda path: bool(_BEGINNING.match(first_bytes(path))))


Size = tuple[int, int]


class ReplayError(CinderError):
    """A recording cannot be played, or the game has diverged from it."""

    def __init__(self, message: str, tick: int | None = None, component: str | None = None) -> None:
        super().__init__(message)
        self.tick = tick
        """The tick at which the game diverged, if it did."""
        self.component = component
        """The component that differed, if that is known."""


class Header(NamedTuple):
    scene: str
    seed: int
    interpolate: bool
    versions: dict[str, Any]
    overrides: dict[str, Any]
    bindings: dict[str, Any]
    """The user's own, by context and action."""
    size: Size | None
    """The frame's, at the start."""
    shared: Shared
    """What other contexts had on the controls of `bindings` when they were chosen."""
    tick_rate: int
    players: dict[str, tuple[dict[str, Any], Shared]]
    """By number, the `bindings` and `shared` of each who has some of their own."""


class Timing(NamedTuple):
    dt: float
    ticks: int
    alpha: float


@dataclass
class Frame:
    timing: Timing
    size: Size | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    time_scale: float | None = None
    events: list[DeviceEvent] = field(default_factory=list)
    hashes: list[dict[str, int]] = field(default_factory=list)
    """Fewer than the ticks plus one if the frame did not finish."""


class Writer:
    """Every line is handed to the system at once, so the death of the process loses none."""

    def __init__(self, path: Path, header: Header) -> None:
        self._path, self._size, self._scale = path, header.size, 1.0
        write_atomic(path, _line({"kind": "recording", "format": FORMAT, **header._asdict()}))
        self._file = path.open("ab")

    def frame(self, timing: Timing, size: Size, settings: dict[str, Any]) -> None:
        lines = _frame_line(timing)
        if size != self._size:
            lines += _line(["size", *size])
        if settings:
            lines += _line(["settings", settings])
        self._size = size
        self._write(lines)

    def time_scale(self, scale: float) -> None:
        if scale != self._scale:
            self._scale = scale
            self._write(_line(["time_scale", scale]))

    def events(self, events: Iterable[DeviceEvent]) -> None:
        self._write(b"".join(map(_line, filter(None, map(_encoded, events)))))

    def hashes(self, hashes: dict[str, int]) -> None:
        self._write(_line(["hashes", hashes]))

    def close(self) -> None:
        if not self._file.closed:
            self._write(_line(["end"]))
            self._file.close()

    def _write(self, lines: bytes) -> None:
        try:
            self._file.write(lines)
            self._file.flush()
        except OSError as error:
            self._file.raw.close()  # so that nothing tries to write the rest again
            raise FileError(f"cannot write {display_path(self._path)}: {error.strerror}") from error


class Reader:
    """It reads as the replay goes, so a recording can be of any length."""

    def __init__(self, path: Path) -> None:
        self.name = display_path(path)
        self.whole = False
        """Whether the line that ends a recording has been met."""
        try:
            self._file = path.open("rb")
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from error
        try:
            self.header = self._header(_parsed(self._next_line()))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._file.close()

    def _next_line(self) -> bytes:
        try:
            return self._file.readline(_LONGEST_LINE)
        except OSError as error:
            raise FileError(f"cannot read {self.name}: {error.strerror}") from error

    def _header(self, given: Any) -> Header:
        match given:
            case {"kind": "recording", "format": int(format)} if format > FORMAT:
                message = f"has format {format}, and this engine reads formats up to {FORMAT}; upgrade Cinder"
                raise ReplayError(f"{self.name} {message}")
            case {
                "kind": "recording",
                "format": 1 | 2 as format,
                "scene": str(),
                "seed": int(seed),
                "interpolate": bool(),
                "versions": dict(),
                "overrides": dict(),
                "bindings": dict(bindings),
            } if 0 <= seed <= MAX_SEED and all(map(_is_context, bindings.values())):
                self.format: int = format
                rate = given.setdefault("tick_rate", USUAL_TICK_RATE)
                if ((size := _size(given.get("size"))) or format == 1) and type(rate) is int and rate in TICK_RATES:
                    with suppress(ValueError):
                        parsed = given | {"size": size, "shared": parse_shared(given.get("shared", {}))}
                        parsed["players"] = _players(given.get("players", {}))
                        return Header(**{name: parsed[name] for name in Header._fields})
        raise ReplayError(f"{self.name}:1: this is not a recording, or its first line is damaged; --record writes one")

    def frames(self) -> Iterator[Frame]:
        """The first stands for start-up."""
        frame, most = Frame(Timing(0.0, 0, 1.0)), TickRate(self.header.tick_rate).most_in_frame
        for number, line in enumerate(iter(self._next_line, b""), 2):
            match record := _parsed(line):
                case ["frame", int() | float() as dt, int(ticks), int() | float() as alpha] if (
                    0 <= dt <= 1 and 0 <= ticks <= most * MOST_TIME_SCALE and 0 <= alpha <= 1
                ):
                    yield frame
                    frame = Frame(Timing(float(dt), ticks, float(alpha)))
                case ["hashes", dict(hashes)]:
                    frame.hashes.append(hashes)
                case ["size", *sides] if size := _size(sides):
                    frame.size = size
                case ["settings", dict(settings)]:
                    frame.settings |= settings
                case ["time_scale", int() | float() as scale] if 0 <= scale <= MOST_TIME_SCALE:
                    frame.time_scale = float(scale)
                case ["end"]:
                    self.whole = True
                case _ if event := _decoded(record):
                    frame.events.append(event)
                case _ if line.strip() and line.endswith(b"\n"):  # a crash may leave half of the last line
                    raise ReplayError(
                        f"{self.name}:{number}: the recording is damaged; the lines before this are sound"
                    )
        yield frame


def _players(given: Any) -> dict[str, tuple[dict[str, Any], Shared]]:
    """Raises `ValueError`."""
    found = {}
    for number, own in given.items() if isinstance(given, dict) else [("", None)]:
        match own:
            case [dict(bindings), shared] if 0 <= int(number) < MAX_PLAYERS and all(
                map(_is_context, bindings.values())
            ):
                found[number] = bindings, parse_shared(shared)
            case _:
                raise ValueError(number)
    return found


def _line(record: Any) -> bytes:
    return json.dumps(record, separators=(",", ":"), default=_plain).encode() + b"\n"


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


@lru_cache(maxsize=1)  # headless, every frame is the same
def _frame_line(timing: Timing) -> bytes:
    return _line(["frame", *timing])


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _size(sides: Any) -> Size | None:
    match sides:
        case [int(width), int(height)] if min(width, height) >= 0 and max(width, height) < 1 << 16:
            return width, height
    return None


def _is_context(actions: Any) -> bool:
    return isinstance(actions, dict) and all(
        isinstance(texts, list) and all(isinstance(text, str) for text in texts) for texts in actions.values()
    )


def _encoded(event: DeviceEvent) -> list[Any] | None:
    match event:
        case ControlChanged(control, value, device):
            return ["control", control, value, device]
        case DeviceLost(device):
            return ["lost", device]
        case PadConnected(device, name, model):
            return ["pad", device, name, model]
        case TextTyped(text):
            return ["text", text]
        case LayoutChanged(labels):
            return ["layout", labels]
    return None


def _decoded(record: Any) -> DeviceEvent | None:
    match record:
        case ["control", str(control), value, int(device)] if device >= -MAX_PLAYERS:
            numbers = value if isinstance(value, list) else [value]
            if len(numbers) == WIDTHS.get(control) and all(map(_is_number, numbers)):
                x, y = float(numbers[0]), float(numbers[-1])
                return ControlChanged(control, (x, y) if numbers[1:] else x, device)
        case ["lost", int(device)] if device >= 0:
            return DeviceLost(device)
        case ["pad", int(device), str(name), str(model)]:
            return PadConnected(device, name, model)
        case ["text", str(text)]:
            return TextTyped(text)
        case ["layout", dict(labels)] if all(isinstance(label, str) for label in labels.values()):
            return LayoutChanged(labels)
    return None


def _is_number(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int) and abs(value) <= 2**53
