"""Finds playtests, runs each in an App and a user's folder of its own, and says how it went."""

import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cinder.app.app import App
from cinder.app.engine import ENGINE
from cinder.app.opening import open_project
from cinder.app.output_files import PICTURE
from cinder.core.errors import CinderError, FileError
from cinder.core.files import absolute, display_path, read_bytes, write_atomic
from cinder.core.outputs import check_output
from cinder.manifest.diagnostics import Location, ManifestError, Report, printable
from cinder.manifest.loader import BINARY, Loader
from cinder.platform.processes import as_typed
from cinder.playtest.plan import DIFFERENCE, FAILURE, Playtest, compile_playtest
from cinder.playtest.player import Player, StepFailed
from cinder.project.compiler import find_project, project_folders
from cinder.project.manifest_search import find_manifests
from cinder.project.origin import PathLike
from cinder.project.workspace import Workspace
from cinder.scene.save_files import SAVE
from cinder.simulation.recording import RECORDING
from cinder.simulation.saves import copy_recorded_saves

_RECORDING = "failure.replay"


@dataclass
class Outcome:
    name: str
    path: Path
    seconds: float = 0.0
    ticks: int = 0
    error: CinderError | None = None
    """A `StepFailed` if a check failed; anything else if the playtest could not go on."""
    where: Location | None = None
    report: str = ""


def run_playtests(paths: Sequence[PathLike], artifacts: Path, *, update: bool = False) -> Iterator[Outcome]:
    """A file that does not parse might be a playtest, so it counts as one that failed."""
    loader = Loader(report := Report())
    _, kinds, _ = find_manifests(paths, None, loader)
    named = {absolute(path) for path in paths}
    found = [path for path, kind in kinds.items() if kind == "playtest" or (kind and path in named)]
    for fault in report:
        if fault.severity == "error" and fault.location.path not in found:
            yield Outcome(
                display_path(fault.location.path),
                fault.location.path,
                0,
                0,
                ManifestError(fault),
                fault.location,
                str(fault),
            )
    if not found and not report.count("error"):
        raise FileError(f"there is no manifest of kind `playtest` in {', '.join(map(str, paths))}")
    taken: set[str] = set()
    for path in found:
        folder = re.sub(r"^\.+", "_", path.stem)
        while folder.casefold() in taken:
            folder += "_"
        taken.add(folder.casefold())
        yield _run(path, artifacts / folder, update)


def _run(path: Path, artifacts: Path, update: bool) -> Outcome:
    outcome, started = Outcome(display_path(path), path), time.perf_counter()
    try:
        playtest = _compile(path)
        outcome.name = playtest.name
        _remove_last_failure(artifacts, playtest)
        with tempfile.TemporaryDirectory(prefix="cinder-playtest-") as folder:
            _Run(playtest, Path(folder), artifacts, update, outcome).play()
    except CinderError as error:
        if outcome.error is None:
            outcome.error, outcome.report = error, str(error) if isinstance(error, ManifestError) else f"error: {error}"
    outcome.seconds = time.perf_counter() - started
    return outcome


def _remove_last_failure(artifacts: Path, playtest: Playtest) -> None:
    """Whatever else has the name of one of its files stays."""
    references = [step.compare for step in playtest.steps if step.compare]
    saves = artifacts / f"{_RECORDING}.saves"
    left = {artifacts / FAILURE: PICTURE, artifacts / DIFFERENCE: PICTURE, artifacts / _RECORDING: RECORDING}
    left |= dict.fromkeys(() if saves.is_symlink() else saves.glob(f"*{BINARY}"), SAVE)
    for path, kind in left.items():
        with suppress(FileError, OSError):
            check_output(path, kind, inputs=[*references, playtest.scene])
            path.unlink()
    with suppress(OSError):
        saves.rmdir()


def _compile(path: Path) -> Playtest:
    @cache
    def project_of(scene: Path) -> Workspace:
        workspace, _ = open_project(scene)
        workspace.loader.report.raise_errors()
        return workspace

    loader = Loader(report := Report())
    folders = project_folders(find_project(path.parent, report), engine=ENGINE, folder=path.parent)
    manifest = loader.load(path, "playtest", folders)
    playtest = compile_playtest(manifest, project_of) if manifest else None
    report.raise_errors()
    assert playtest is not None
    return playtest


class _Run:
    def __init__(self, playtest: Playtest, folder: Path, artifacts: Path, update: bool, outcome: Outcome) -> None:
        self._playtest, self._artifacts, self._update, self._outcome = playtest, artifacts, update, outcome
        self._user_folder, self._recording = folder / "user", folder / "run.replay"
        self._player: Player | None = None

    def play(self) -> None:
        try:
            for step in self._playtest.steps:
                player = (
                    self._start(step.restart or self._playtest.scene)
                    if step.restart or not self._player
                    else self._player
                )
                try:
                    player.play(step)
                except CinderError as error:
                    key = error.key if isinstance(error, StepFailed) else ""
                    self._fail(player, error, self._playtest.locate((*step.keys, key) if key else step.keys))
                    return
        finally:
            self._stop()

    def _start(self, scene: Path) -> Player:
        self._stop()
        kept = {"user_folder": self._user_folder, "record": self._recording}
        app = App(scene, headless=True, render=False, audio=False, **{**kept, **self._playtest.options})
        app.simulation.run_inputs.checks = False  # hashing the world can cost more than the tick
        self._scene, self._player = scene, Player(app, self._playtest, self._artifacts, update=self._update)
        for name in filter(None, (step.screenshot for step in self._playtest.steps)):
            self._player.check_artifact(name)
        return self._player

    def _stop(self) -> None:
        player, self._player = self._player, None
        if player:
            self._outcome.ticks += player.app.frames
            player.pictures.wake()
            player.app.close()

    def _fail(self, player: Player, error: CinderError, where: Location) -> None:
        app, outcome = player.app, self._outcome
        first, *rest = str(error).splitlines() or [""]
        details = [*rest, *(error.details if isinstance(error, StepFailed) else ())]
        details.append(f"at frame {app.frames}, tick {app.ticks}, in state {app.state!r}")
        for label, keep in {"screenshot": self._keep_screenshot, "recording": self._keep_recording}.items():
            try:
                details.append(f"{label}: {keep(player)}")
            except CinderError as obstacle:
                details.append(f"no {label}: {str(obstacle).splitlines()[0]}")
        lines = [f"{where}: failed: {first}", f"{where.line:>5} | {where.text.strip()[:200]}"]
        lines += [f"      = {detail}" for detail in details]
        outcome.error, outcome.where, outcome.report = error, where, "\n".join(map(printable, lines))

    def _keep_screenshot(self, player: Player) -> str:
        return display_path(player.write_artifact(FAILURE, player.pictures.take()))

    def _keep_recording(self, player: Player) -> str:
        player.app.simulation.run_inputs.close()
        check_output(path := self._artifacts / _RECORDING, RECORDING)
        write_atomic(path, read_bytes(self._recording))
        copy_recorded_saves(self._recording, path)
        return as_typed("cinder", "play", display_path(self._scene), "--replay", display_path(path))
