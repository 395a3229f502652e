"""Everything that reaches a game from outside: time, input, the frame's size, the user's choices and the seed.

Each comes from the machine or from a recording, and may be written to one.
"""

import math
import secrets
import time
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.clock import SLOWEST_REPLAY, Clock, Stepper, TickRate
from cinder.core.errors import SettingError
from cinder.core.log import Log
from cinder.core.outputs import check_output, same_file
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.component import fields_of
from cinder.ecs.world import World
from cinder.input.bindings import InputMap, parse_for
from cinder.input.choices import Choices, present_slots, shared_with_all
from cinder.input.saved import as_contexts
from cinder.input.shared import Shared
from cinder.input.subsystem import Input
from cinder.manifest.diagnostics import printable
from cinder.manifest.grammar import TextError
from cinder.manifest.settings import RESERVED, SETTINGS_PREFIX, Settings, Variables, flattened, plain_value
from cinder.platform.events import DeviceEvent
from cinder.platform.screen import Screen
from cinder.platform.window import Window
from cinder.project.origin import PathLike
from cinder.project.plans import Project
from cinder.project.plugin import Builtin
from cinder.project.state_rules import TIME_SCALE
from cinder.project.workspace import Workspace
from cinder.simulation.recording import MAX_SEED, RECORDING, Frame, Header, Reader, ReplayError, Size, Timing, Writer
from cinder.simulation.replay_notes import (
    Config,
    installed,
    notes_of,
    repeated_overrides,
    with_backend_names,
    with_backends,
)

if TYPE_CHECKING:
    from cinder.simulation.digests import Digests

_NAMED_DIFFERENCES = 6
_MOST_CATCHING_UP = 0.25
_HARMLESS = ("tick_rate", "subsystems.jobs.", "subsystems.window.")


class RunInputs:
    def __init__(
        self,
        scene: object,
        overrides: Mapping[str, Any],
        *,
        builtin: Sequence[Builtin],
        record: PathLike | None,
        replay: PathLike | None,
        speed: float,
        verify: bool,
        seed: int | None,
        bindings: PathLike | None,
    ) -> None:
        if seed is not None and not (isinstance(seed, Integral) and 0 <= seed <= MAX_SEED):
            raise SettingError(f"the seed is a whole number from 0 to {MAX_SEED}, not {seed!r}")
        if not SLOWEST_REPLAY <= speed <= math.inf:
            raise ReplayError(f"the speed of a replay is at least {SLOWEST_REPLAY}, not {speed}")
        if record is not None:
            if replay is not None and same_file(Path(record), Path(replay)):
                raise ReplayError("recording would overwrite the file that is being replayed; give it another name")
            check_output(Path(record), RECORDING)
        self._scene = Path(getattr(scene, "path", scene) or "").name  # type: ignore[arg-type]
        self._record, self._speed, self._seed, self._bindings = record, speed, seed, bindings
        self._verify = verify
        self._reader = None if replay is None else Reader(Path(replay))
        self._writer: Writer | None = None
        self._digests: Digests | None = None
        self.checks = True
        """Whether the world is hashed after every tick. A recording without hashes replays unchecked."""
        self._hashes: dict[str, int] = {}
        self._expected: dict[str, int] = {}
        self._frame: Frame | None = None
        self._next: Frame | None = None
        self._frames_begun = 0
        self.rate = TickRate()
        self._stepper = Stepper(None, self.rate)
        self._due = 0.0
        self._unhashed: set[str] = set()
        self._changed_outside: dict[str, Any] = {}  # settings, for the next frame
        self._changed_lately: dict[str, Any] = {}  # which is from outside too, unless a check follows
        self._recorded = _dotted(self._reader.header.overrides) if self._reader else {}
        self._backends = with_backends(builtin)
        self.recorded_notes: Mapping[str, str] = (
            with_backend_names(self._reader.header.versions, builtin) if self._reader else {}
        )
        """In a replay, the versions and the plug-ins' notes that its recording holds."""
        self.overrides = repeated_overrides(self._recorded, self.recorded_notes, builtin) | dict(overrides)
        """For the project. A recording's settings are not among them, since the game may have dropped some."""

    @property
    def replaying(self) -> bool:
        """Whether recorded frames remain."""
        return self._next is not None or (self._reader is not None and self._frame is None)

    @property
    def owed(self) -> float:
        return min(max(self._stepper.owed, 0.0), 1.0)

    @owed.setter
    def owed(self, owed: float) -> None:
        self._stepper.owed = owed

    def resume(self, owed: float, alpha: float) -> None:
        self._stepper.owed, self._stepper.alpha = owed, alpha

    @property
    def ended(self) -> bool:
        return self._reader is not None and not self.replaying

    def restore_settings(self, settings: Settings, log: Log) -> None:
        """Before the scene is compiled, a replay gets the settings that its recording began with."""
        self._settings, self._log = settings, log
        if self._reader:
            given = _dotted(self.overrides)
            keys = [key for key in self._recorded if key.startswith(SETTINGS_PREFIX) and key not in given]
            settings.restore({key.removeprefix(SETTINGS_PREFIX): self._recorded[key] for key in keys}, self._pass_over)

    def prepare(
        self, workspace: Workspace, screen: Screen, *, folder: Path | None, windowed: bool, clock: Clock | None
    ) -> Input:
        """Settles `seed`, `rate` and `interpolate`, and makes the input subsystem."""
        self._project, self._content, self._screen = (project := workspace.project), workspace.content, screen
        self.rate = TickRate(self._reader.header.tick_rate if self._reader else project.tick_rate)
        if self._reader:
            header = self._reader.header
            self.seed = header.seed if self._seed is None else int(self._seed)
            self.interpolate, screen.fixed_size = header.interpolate, header.size
            shared = self._recorded_bindings(header.bindings, header.shared, project.input_map)
            own = {
                int(number): self._recorded_bindings(*each, project.input_map)
                for number, each in header.players.items()
            }
            return Input(project.input_map, replayed=(shared, own))
        self.seed = int(self._seed) if self._seed is not None else secrets.randbits(32) if windowed else 0
        self.interpolate = clock is not None
        path = self._bindings or (folder and folder / "bindings.toml")
        return Input(project.input_map, Path(path) if path else None)

    @property
    def must_repeat(self) -> bool:
        """Whether the run is being recorded or replayed."""
        return self._record is not None or self._reader is not None

    def configured(self, config: Config) -> Config:
        """The subsystems' tables. If the run is to repeat, assets arrive when asked for and never change."""
        if not self.must_repeat:
            return config
        tables = {**config, "assets": {**config.get("assets", {}), "streaming": False, "hot_reload": False}}
        for id, backends in self._backends.items():
            recorded, is_given = self.recorded_notes.get(id), f"subsystems.{id}.backend" in _dotted(self.overrides)
            if not is_given and recorded in installed(backends):
                tables[id] = {**config.get(id, {}), "backend": recorded}
        return tables

    def start(self, world: World, subsystems: SubsystemRegistry, clock: Clock | None) -> None:
        """After the `startup` stage."""
        self._window = subsystems.find(Window)
        self._settings.keep_restored()
        if self._record is not None:
            chosen, own = controls.first_choices if (controls := subsystems.find(Input)) else (None, {})
            header = Header(
                scene=self._scene,
                seed=self.seed,
                interpolate=self.interpolate,
                versions=self._notes(),
                overrides=self._first_values(),
                bindings=as_contexts(chosen.chosen) if chosen else {},
                shared=chosen.shared if chosen else {},
                size=self._screen.size,
                tick_rate=self.rate.per_second,
                players={str(number): (as_contexts(each.chosen), each.shared) for number, each in own.items()},
            )
            self._writer = Writer(Path(self._record), header)
            self._settings.on_change = self._note_change
        if self._reader:
            self._upcoming = self._reader.frames()
            self._next = next(self._upcoming)
            self._advance()
            self._take_size(self._reader.header.size)
            if self._reader.format == 1:
                self._unhashed = _doubles(self._project)
        if self._writer or (self._reader and self._verify):
            from cinder.simulation.digests import Digests  # compiles a kernel

            self._digests = Digests(world, self._content)
            self.check(0, "before the first frame")
        self._stepper = Stepper(clock, self.rate, owed=self.owed)

    def begin_frame(self, variables: Variables) -> Timing:
        """In a replay, it sets the time scale among the variables."""
        if self.ended:
            raise ReplayError(f"the replay has ended, after {self._frames_begun} frames")
        if self._reader:
            frame = self._advance()
            timing = frame.timing
            self._take_size(frame.size)
            variables[TIME_SCALE] = variables[TIME_SCALE] if frame.time_scale is None else frame.time_scale
            self._repeat_changes(frame.settings)
            if self._window:
                self._wait(timing.dt / self._speed)
        else:
            timing = Timing(*self._stepper.advance(variables[TIME_SCALE]), self._stepper.alpha)
        self._frames_begun += 1
        if self._writer:
            if not self._reader:  # a window changes its size in the middle of a frame, where no replay could
                self._screen.fixed_size = self._screen.available_size
            self._writer.frame(timing, self._screen.size, self._changed_outside | self._changed_lately)
            self._writer.time_scale(variables[TIME_SCALE])
            self._changed_outside, self._changed_lately = {}, {}
        return timing

    def events(self, live: list[DeviceEvent]) -> list[DeviceEvent]:
        """This frame's input. A replay holds what code injected too, so the live events are all dropped."""
        events = self._frame.events if self._frame else live
        if self._writer and events:
            self._writer.events(events)
        return events

    def check(self, tick: int, when: str, frame: int | None = None) -> None:
        """Records the world's hashes, or compares them with the recording's."""
        self._changed_lately.clear()
        if self._digests is None or not self.checks:
            return
        hashes = self._digests.take()
        if self._writer:
            now = dict.fromkeys(self._hashes, 0) | hashes
            self._writer.hashes({name: value for name, value in now.items() if self._hashes.get(name) != value})
            self._hashes = now
        if self._verify and self._frame and self._frame.hashes:
            self._expected |= self._frame.hashes.pop(0)
            # A field that the recording knows nothing of was added to the engine or the game later.
            names = [*self._expected, *(name for name in hashes if "." not in name and name not in self._expected)]
            if differing := [
                name
                for name in names
                if hashes.get(name, 0) != self._expected.get(name, 0) and name not in self._unhashed
            ]:
                raise self._divergence(differing, tick, when if frame is None else f"{when} of frame {frame}")

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        if self._writer:
            self._writer.close()

    def _first_values(self) -> dict[str, Any]:
        """The overrides, and the settings that came from the user's file or from a recording."""
        restored = {SETTINGS_PREFIX + name: value for name, value in self._settings.restored.items()}
        return restored | _dotted(self.overrides)

    def _repeat_changes(self, settings: Mapping[str, Any]) -> None:
        for name, value in settings.items():
            try:
                self._settings[name] = value
            except SettingError as error:
                self._pass_over(name, str(error))

    def _pass_over(self, name: str, problem: str) -> None:
        assert self._reader
        if not name.startswith(RESERVED):  # a replay may well be drawn by another pipeline
            self._log.once(printable(f"{self._reader.name}: ignoring a recorded setting: {problem}"))

    def _note_change(self, changes: Mapping[str, Any]) -> None:
        """What the game changes in a frame it will change again. The overlay and a script between frames will not."""
        (self._changed_outside if self._settings.changed_by_tool else self._changed_lately).update(plain_value(changes))

    def _take_size(self, size: Size | None) -> None:
        """A window follows if it can, and otherwise shows the frame stretched."""
        if size:
            self._screen.fixed_size = size
            if self._window and min(size) > 0 and self._window.size != size:
                self._window.resize(*(max(round(side / self._window.density), 1) for side in size))

    def _recorded_bindings(self, contexts: Mapping[str, Any], shared: Shared, defaults: InputMap) -> Choices:
        assert self._reader
        reader, bindings = self._reader, {}
        for slot, (context, action) in present_slots(contexts, defaults).items():
            try:
                bindings[slot] = tuple(
                    parse_for(action, text, dict(defaults.widths)) for text in contexts[context][action]
                )
            except TextError as error:
                self._log.warning(printable(f"{reader.name}:1: ignoring the recorded bindings of `{action}`: {error}"))
        # When format 1 was written, a choice took nothing from a default.
        return Choices(defaults, bindings, shared_with_all(bindings, defaults) if reader.format == 1 else shared)

    def _advance(self) -> Frame:
        assert self._reader and self._next
        for unchecked in self._frame.hashes if self._frame else ():  # left by a frame that raised
            self._expected |= unchecked
        self._frame, self._next = self._next, next(self._upcoming, None)
        if self._next is None and not self._reader.whole:
            self._log.warning(f"{self._reader.name} was cut short; this is its last frame")
        return self._frame

    def _wait(self, seconds: float) -> None:
        now = time.perf_counter()
        self._due = max(self._due + seconds, now - _MOST_CATCHING_UP if self._due else now)
        time.sleep(max(self._due - now, 0.0))

    def _notes(self) -> dict[str, str]:
        return notes_of(self._project, self.configured(self._project.config))

    def change_of_backend(self, id: str) -> str:
        """A warning, if this is a replay in which that subsystem has another backend than was recorded."""
        then = self.recorded_notes.get(id)
        if self._reader is None or then is None or (now := self._notes().get(id)) in (None, then):
            return ""
        return printable(f"{self._reader.name} was recorded with the `{then}` {id} backend; `{now}` behaves otherwise")

    def _divergence(self, differing: list[str], tick: int, when: str) -> ReplayError:
        from cinder.simulation.digests import ENTITIES, PARENTS

        assert self._reader
        whole = {ENTITIES: "which entities exist", PARENTS: "the entities' parents"}
        # Where different entities have a component, its fields differ as a matter of course.
        names = [name for name in differing if "." not in name or name.partition(".")[0] not in differing]
        names.sort(key=lambda name: (name in whole, name))
        shown = [whole.get(name, name if "." in name else f"which entities have {name}") for name in names]
        listed = ", ".join(shown[:_NAMED_DIFFERENCES]) + (", ..." if shown[_NAMED_DIFFERENCES:] else "")
        lines = [f"the replay diverges from {self._reader.name} at tick {tick} ({when}), in {listed}"]
        lines += [f"  {change}" for id in self._backends if (change := self.change_of_backend(id))]
        harmless = (*_HARMLESS, *(f"subsystems.{id}.backend" for id in self._backends))
        then = self._reader.header
        recorded = {"scene": then.scene, "seed": then.seed, **then.versions, **self._recorded}
        present = {"scene": self._scene, "seed": self.seed, **self._notes(), **self._first_values()}
        for name in dict.fromkeys([*recorded, *present]):
            if recorded.get(name) != present.get(name) and name not in self._backends and not name.startswith(harmless):
                lines.append(f"  {name} was {recorded.get(name, 'not set')}, and is {present.get(name, 'not set')}")
        component = None if names[0] in whole else names[0].partition(".")[0]
        return ReplayError("\n".join(map(printable, lines)), tick, component)


def _dotted(overrides: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, _, value in flattened(overrides)}


def _doubles(project: Project) -> set[str]:
    """Format 1 is older than these fields, and hashed what became them in single precision."""
    return {
        f"{project.registry.name_of(kind)}.{name}"
        for kind in project.registry
        for name, field in fields_of(kind).items()
        if field.dtype == np.float64
    }
