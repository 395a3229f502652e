"""Finds playtests, runs each in an App and a user's folder of its own, and says how it went."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from cinder.app.app import App
from cinder.app.opening import folders_around, open_sound_project
from cinder.app.output_files import PICTURE
from cinder.core.errors import AccessError, CinderError, FileError, GameError
from cinder.core.files import absolute, display_path, read_bytes, read_text, write_atomic
from cinder.core.outputs import check_output
from cinder.manifest.diagnostics import Location, ManifestError, Report, printable
from cinder.manifest.loader import BINARY, Loader
from cinder.manifest.python_code import game_place, game_traceback
from cinder.platform.processes import as_typed
from cinder.playtest.plan import DIFFERENCE, FAILURE, Playtest, Step, compile_playtest
from cinder.playtest.player import Player, QuitAtRandom, StepFailed
from cinder.playtest.random_play import RandomPlayer
from cinder.project.manifest_search import find_manifests
from cinder.project.origin import PathLike
from cinder.scene.save_files import SAVE
from cinder.simulation.recording import RECORDING, Header, Writer
from cinder.simulation.saves import copy_recorded_saves

FAILURE_RECORDING = "failure.replay"


@dataclass
class Outcome:
    """Plain data, since it may come from another machine."""

    name: str
    file: str
    seed: int | None = None
    """The one that it was given in place of its own."""
    seconds: float = 0.0
    ticks: int = 0
    error: str | None = None
    """The first line of what went wrong."""
    is_a_check: bool = False
    """Whether a check failed. Otherwise the playtest could not go on."""
    line: int | None = None
    report: str = ""
    traceback: str = ""
    """Through the game's own Python."""

    def fail(self, error: CinderError, where: Location | None = None, report: str | None = None) -> "Outcome":
        self.error, self.is_a_check = str(error).partition("\n")[0] or "error", isinstance(error, StepFailed)
        self.line = where.line if where else None
        self.report = report or (str(error) if isinstance(error, ManifestError) else f"error: {error}")
        if isinstance(error, GameError | AccessError):
            self.traceback = f"{game_traceback(error)}error: {error}"
        return self


def find_playtests(paths: Sequence[PathLike], artifacts: Path) -> tuple[list[Outcome], dict[Path, Path]]:
    """The files that do not parse, which might be playtests and so count as failed; and each playtest's own folder."""
    loader = Loader(report := Report())
    _, kinds, _ = find_manifests(paths, None, loader)
    named = {absolute(path) for path in paths}
    found = [path for path, kind in kinds.items() if kind == "playtest" or (kind and path in named)]
    unread = [
        Outcome(file := display_path(fault.location.path), file).fail(ManifestError(fault), fault.location)
        for fault in report
        if fault.severity == "error" and fault.location.path not in found
    ]
    if not found and not report.count("error"):
        raise FileError(f"there is no manifest of kind `playtest` in {', '.join(map(str, paths))}")
    folders: dict[Path, Path] = {}
    taken: set[str] = set()
    for path in found:
        folder = re.sub(r"^\.+", "_", path.stem)
        while folder.casefold() in taken:
            folder += "_"
        taken.add(folder.casefold())
        folders[path] = artifacts / folder
    return unread, folders


def run_playtests(paths: Sequence[PathLike], artifacts: Path, *, update: bool = False) -> Iterator[Outcome]:
    """In this process."""
    unread, folders = find_playtests(paths, artifacts)
    yield from unread
    for path, folder in folders.items():
        with tempfile.TemporaryDirectory(prefix="cinder-playtest-") as scratch:
            yield run_playtest(path, folder, scratch=Path(scratch), update=update)


def load_playtest(path: Path, loader: Loader | None = None) -> Playtest:
    """Raises `ManifestError`."""
    loader = loader or Loader(Report())
    report = loader.report
    folders = folders_around(path, report)
    manifest = loader.load(path, "playtest", folders)
    playtest = compile_playtest(manifest, cache(open_sound_project)) if manifest else None
    report.raise_errors()
    assert playtest is not None
    return playtest


def run_playtest(
    path: Path,
    artifacts: Path,
    *,
    scratch: Path,
    update: bool,
    seed: int | None = None,
    crash: str | None = None,
    load: Callable[[Path], Playtest] = load_playtest,
) -> Outcome:
    """With `crash`, it only reports a run that has ended its process so, from what that left in `scratch`."""
    outcome, started = Outcome(display_path(path), display_path(path), seed), time.perf_counter()
    try:
        playtest = load(path)
        playtest = playtest if seed is None else replace(playtest, options={**playtest.options, "seed": seed})
        outcome.name = playtest.name
        remove_last_failure(artifacts, playtest)
        run = _Run(playtest, scratch, artifacts, update, outcome)
        run.report_crash(crash) if crash else run.play()
    except CinderError as error:
        if outcome.error is None:
            outcome.fail(error)
    outcome.seconds = time.perf_counter() - started
    return outcome


def remove_last_failure(artifacts: Path, playtest: Playtest) -> None:
    """Whatever else has the name of one of its files stays."""
    references = [step.compare for step in playtest.steps if step.compare]
    saves = artifacts / f"{FAILURE_RECORDING}.saves"
    left = {artifacts / FAILURE: PICTURE, artifacts / DIFFERENCE: PICTURE, artifacts / FAILURE_RECORDING: RECORDING}
    left |= dict.fromkeys(() if saves.is_symlink() else saves.glob(f"*{BINARY}"), SAVE)
    for path, kind in left.items():
        with suppress(FileError, OSError):
            check_output(path, kind, inputs=[*references, playtest.scene])
            path.unlink()
    with suppress(OSError):
        saves.rmdir()


class _Run:
    def __init__(self, playtest: Playtest, folder: Path, artifacts: Path, update: bool, outcome: Outcome) -> None:
        self._playtest, self._artifacts, self._update, self._outcome = playtest, artifacts, update, outcome
        self._user_folder, self._recording = folder / "user", folder / "run.replay"
        self._last_start = folder / "start.txt"  # the number of its step, where a crash does not lose it
        self._player: Player | None = None
        self._scene = playtest.scene

    def play(self) -> None:
        try:
            for number, step in enumerate(self._playtest.steps):
                try:
                    if step.restart or not self._player:
                        self._scene = step.restart or self._scene
                        self._last_start.write_text(str(number), encoding="utf-8")
                        self._start()
                    self._play(step, number)
                except CinderError as error:
                    if not (self._player or isinstance(error, GameError | AccessError)):
                        raise
                    key = error.key if isinstance(error, StepFailed) else ""
                    self._fail(error, self._playtest.locate((*step.keys, key) if key else step.keys))
                    return
        finally:
            self._stop()

    def report_crash(self, how: str) -> None:
        number = int(read_text(self._last_start)) if self._last_start.is_file() else 0
        self._scene = self._playtest.steps[number].restart or self._scene
        self._fail(CinderError(f"the game crashed: {how}"), self._playtest.locate(("steps",)))

    def _play(self, step: Step, number: int) -> None:
        """Random input that quits the game starts it again, as a player would."""
        seed = f"{self._playtest.options['seed']} {number}"
        random = RandomPlayer(step.random, seed=seed, player=step.player or 0) if step.random else None
        while self._player:
            try:
                self._player.play(step, random)
            except QuitAtRandom as quit:
                step = replace(step, ticks=max(step.ticks - quit.passed, 0), within=step.within - quit.passed)
                self._start()
            else:
                if random and not step.until and self._player.app.simulation.ctx.quitting:
                    self._start()
                return

    def _start(self) -> None:
        self._stop()
        self._recording.unlink(missing_ok=True)
        kept = {"user_folder": self._user_folder, "record": self._recording}
        app = App(self._scene, headless=True, render=False, audio=False, **{**kept, **self._playtest.options})
        app.simulation.run_inputs.checks = False  # hashing the world can cost more than the tick
        player = Player(app, self._playtest, self._artifacts, update=self._update)
        with ExitStack() as refused:
            refused.callback(app.close)
            for name in filter(None, (step.screenshot for step in self._playtest.steps)):
                player.check_artifact(name)
            refused.pop_all()
        self._player = player

    def _stop(self) -> None:
        player, self._player = self._player, None
        if player:
            self._outcome.ticks += player.app.frames
            player.pictures.wake()
            player.app.close()

    def _fail(self, error: CinderError, where: Location) -> None:
        first, *rest = str(error).splitlines() or [""]
        if isinstance(error, GameError | AccessError) and (place := game_place(error, self._playtest.root)):
            first += f" (at {place})"
        details = [*rest, *(error.details if isinstance(error, StepFailed) else ())]
        keepers = {"recording": self._keep_recording}
        if self._player:
            app = self._player.app
            details.append(f"at frame {app.frames}, tick {app.ticks}, in state {app.state!r}")
            keepers = {"screenshot": self._keep_screenshot, **keepers}
        for label, keep in keepers.items():
            try:
                details.append(f"{label}: {keep()}")
            except CinderError as obstacle:
                details.append(f"no {label}: {str(obstacle).splitlines()[0]}")
        lines = [f"{where}: failed: {first}", f"{where.line:>5} | {where.text.strip()[:200]}"]
        lines += [f"      = {detail}" for detail in details]
        self._outcome.fail(error, where, "\n".join(map(printable, lines)))
        self._outcome.error = first or "error"

    def _keep_screenshot(self) -> str:
        assert self._player
        return display_path(self._player.write_artifact(FAILURE, self._player.pictures.take()))

    def _keep_recording(self) -> str:
        if self._player:
            self._player.app.simulation.run_inputs.close()
        if not self._recording.is_file():
            self._record_the_start()
        check_output(path := self._artifacts / FAILURE_RECORDING, RECORDING)
        write_atomic(path, read_bytes(self._recording))
        copy_recorded_saves(self._recording, path)
        return as_typed("cinder", "play", display_path(self._scene), "--replay", display_path(path))

    def _record_the_start(self) -> None:
        """An App begins its recording once it has started. One that fails to start needs only its seed and settings."""
        options = self._playtest.options
        header = Header(
            scene=self._scene.name,
            seed=options["seed"],
            interpolate=False,
            versions={},
            overrides=options["overrides"],
            bindings={},
            size=(options["width"], options["height"]),
            shared={},
            tick_rate=self._playtest.tick_rate,
            players={},
        )
        Writer(self._recording, header).close()
