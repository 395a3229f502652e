"""Everything that reaches a game from outside: time, input, the user's bindings and the seed.

Each comes from the machine or from a recording, and may be written to one.
"""

import math
import platform
import secrets
import time
from collections.abc import Mapping
from importlib import metadata
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinder import __version__
from cinder.app.launch import PathLike
from cinder.app.project import Project
from cinder.app.recording import MAX_SEED, RECORDING, Frame, Header, Reader, ReplayError, Timing, Writer
from cinder.components.character import CharacterController
from cinder.core.clock import SLOWEST_REPLAY, Clock, Stepper
from cinder.core.errors import SettingError
from cinder.core.log import Log
from cinder.core.outputs import check_output, same_file
from cinder.core.subsystems import SubsystemRegistry
from cinder.ecs.world import World
from cinder.input.bindings import Bindings, InputMap, parse_for
from cinder.input.saved import SavedBindings, as_contexts
from cinder.input.subsystem import Input
from cinder.manifest.diagnostics import printable
from cinder.manifest.grammar import TextError
from cinder.manifest.settings import Settings
from cinder.physics import libraries
from cinder.physics.components import RigidBody
from cinder.physics.results import PhysicsError
from cinder.platform.events import Event
from cinder.platform.window import Window
from cinder.scene.rendering import Rendering

if TYPE_CHECKING:
    from cinder.app.digests import Digests

_LIBRARIES = ("numpy", "numba", "pybullet", "culverin")
_SIMULATED = (RigidBody, CharacterController)
_NAMED_DIFFERENCES = 6
_MOST_CATCHING_UP = 0.25


class Tape:
    def __init__(
        self,
        scene: object,
        overrides: Mapping[str, Any],
        *,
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
        self._due = 0.0
        recorded = self._reader.header.overrides if self._reader else {}
        self.overrides = {key: value for key, value in recorded.items() if _is_gameplay(key, value)} | dict(overrides)

    @property
    def replaying(self) -> bool:
        """Whether recorded frames remain."""
        return self._next is not None or (self._reader is not None and self._frame is None)

    @property
    def ended(self) -> bool:
        return self._reader is not None and not self.replaying

    def restore_settings(self, settings: Settings, log: Log) -> None:
        """Before the scene is compiled."""
        self._settings, self._log = settings, log

    def prepare(self, project: Project, folder: Path | None, *, windowed: bool, clock: Clock | None) -> Input:
        """Settles `seed` and `interpolate`, and makes the input subsystem."""
        self._project = project
        if self._reader:
            header = self._reader.header
            self.seed = header.seed if self._seed is None else int(self._seed)
            self.interpolate = header.interpolate
            return Input(project.input_map, replayed=_recorded_bindings(self._reader, project.input_map))
        self.seed = int(self._seed) if self._seed is not None else secrets.randbits(32) if windowed else 0
        self.interpolate = clock is not None
        path = self._bindings or (folder and folder / "bindings.toml")
        return Input(project.input_map, SavedBindings(Path(path), project.input_map) if path else None)

    def attach(self, rendering: Rendering) -> None:
        """`rendering` has the frame's size, whether or not it runs."""
        self._rendering = rendering

    def configured(self, config: Mapping[str, Mapping[str, Any]]) -> Mapping[str, Mapping[str, Any]]:
        """The subsystems' tables. If the run is to repeat, assets arrive when asked for and never change."""
        if self._record is None and self._reader is None:
            return config
        return {**config, "assets": {**config.get("assets", {}), "streaming": False, "hot_reload": False}}

    def start(self, world: World, subsystems: SubsystemRegistry, clock: Clock | None) -> None:
        """After the `startup` stage."""
        self._log, self._paced = subsystems.log, subsystems.find(Window) is not None
        if self._record is not None:
            controls = subsystems.find(Input)
            bindings = as_contexts(controls._first_overrides) if controls else {}
            header = Header(self._scene, self.seed, self.interpolate, self._versions(), self.overrides, bindings)
            self._writer = Writer(Path(self._record), header)
        if self._reader:
            self._upcoming = self._reader.frames()
            self._next = next(self._upcoming)
            self._advance()
            if (change := self._change_of_physics()) and any(world._matching((kind,)) for kind in _SIMULATED):
                self._log.warning(change)
        if self._reader or self._writer:
            from cinder.app.digests import Digests  # compiles a kernel

            self._digests = Digests(world, self._project.content)
            self.check(0, "before the first frame")
        self._stepper = Stepper(clock)

    def begin_frame(self) -> Timing:
        if self.ended:
            raise ReplayError(f"the replay has ended, after {self._frames_begun} frames")
        if self._reader:
            timing = self._advance().timing
            if self._paced:
                self._wait(timing.dt / self._speed)
        else:
            timing = Timing(*self._stepper.advance(), self._stepper.alpha)
        self._frames_begun += 1
        if self._writer:
            self._writer.frame(timing)
        return timing

    def events(self, live: list[Event]) -> list[Event]:
        """This frame's input. A replay holds what code injected too, so the live events are all dropped."""
        events = self._frame.events if self._frame else live
        if self._writer and events:
            self._writer.events(events)
        return events

    def check(self, tick: int, when: str) -> None:
        """Records the world's hashes, or compares them with the recording's."""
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
            if differing := [name for name in names if hashes.get(name, 0) != self._expected.get(name, 0)]:
                raise self._divergence(differing, tick, when)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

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

    def _versions(self) -> dict[str, str]:
        try:
            return _versions() | {"physics": libraries.chosen(self._project.config.get("physics", {}))}
        except PhysicsError:  # a game with no bodies needs no library
            return _versions()

    def _change_of_physics(self) -> str:
        assert self._reader
        recorded, now = self._reader.header.versions, self._versions().get("physics")
        then = recorded.get("physics", "bullet" if "pybullet" in recorded else None)
        if then in (None, now) or now is None:
            return ""
        return printable(
            f"{self._reader.name} was recorded with the `{then}` physics backend; `{now}` moves bodies differently"
        )

    def _divergence(self, differing: list[str], tick: int, when: str) -> ReplayError:
        from cinder.app.digests import ENTITIES, PARENTS

        assert self._reader
        whole = {ENTITIES: "which entities exist", PARENTS: "the entities' parents"}
        # Where different entities have a component, its fields differ as a matter of course.
        names = [name for name in differing if "." not in name or name.partition(".")[0] not in differing]
        names.sort(key=lambda name: (name in whole, name))
        shown = [whole.get(name, name if "." in name else f"which entities have {name}") for name in names]
        listed = ", ".join(shown[:_NAMED_DIFFERENCES]) + (", ..." if shown[_NAMED_DIFFERENCES:] else "")
        lines = [f"the replay diverges from {self._reader.name} at tick {tick} ({when}), in {listed}"]
        lines += [f"  {change}"] if (change := self._change_of_physics()) else []
        then = self._reader.header
        recorded = {"scene": then.scene, "seed": then.seed, **then.versions, **then.overrides}
        present = {"scene": self._scene, "seed": self.seed, **self._versions(), **self.overrides}
        for name in dict.fromkeys([*recorded, *present]):
            if recorded.get(name) != present.get(name) and name != "physics" and not name.startswith(_HARMLESS):
                lines.append(f"  {name} was {recorded.get(name, 'not set')}, and is {present.get(name, 'not set')}")
        component = None if names[0] in whole else names[0].partition(".")[0]
        return ReplayError("\n".join(map(printable, lines)), tick, component)


_HARMLESS = ("settings.render.", "subsystems.jobs.", "subsystems.window.")


def _is_gameplay(key: str, value: Any) -> bool:
    """Whether a replay repeats this override. None that can name Python or a file is taken from a recording."""
    plain = key == "state" or key.startswith(("settings.", "subsystems.physics."))
    return plain and not key.startswith(_HARMLESS) and not isinstance(value, dict)


def _recorded_bindings(reader: Reader, defaults: InputMap) -> Bindings:
    try:
        return {
            (context, action): tuple(parse_for(action, text, dict(defaults.widths)) for text in texts)
            for context, actions in reader.header.bindings.items()
            for action, texts in actions.items()
            if (context, action) in defaults.bindings
        }
    except TextError as error:
        raise ReplayError(printable(f"{reader.name}:1: the recorded bindings do not fit: {error}")) from None


def _versions() -> dict[str, str]:
    versions = {"cinder": __version__, "python": platform.python_version()}
    versions["platform"] = f"{platform.system()} {platform.machine()}"
    return versions | {name: found.version for name in _LIBRARIES for found in metadata.distributions(name=name)}
