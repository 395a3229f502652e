"""Plays playtests with many seeds, on workers."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cinder.app.output_files import PICTURE
from cinder.batch.starting import start_workers
from cinder.batch.tasks import Attempt, Result, Task
from cinder.core.errors import CinderError, FileError
from cinder.core.files import absolute, display_path, write_atomic
from cinder.core.outputs import check_output
from cinder.manifest.diagnostics import Report
from cinder.manifest.loader import Loader
from cinder.playtest.plan import Playtest
from cinder.playtest.runs import (
    FAILURE_RECORDING,
    Outcome,
    find_playtests,
    load_playtest,
    remove_last_failure,
    run_playtest,
)
from cinder.project.origin import PathLike
from cinder.scene.save_files import SAVE
from cinder.simulation.recording import RECORDING

_load_once = cache(load_playtest)  # in a worker's process, which serves one command


class _Play(NamedTuple):
    path: Path
    seed: int | None
    folder: Path


class Sweep:
    """Compiles each playtest first, so that a fault in one is reported once and not for every seed."""

    def __init__(self, paths: Sequence[PathLike], artifacts: Path, *, seeds: range | None) -> None:
        self._artifacts = artifacts
        self._seeds: Sequence[int | None] = [None] if seeds is None else seeds
        self._faulty, self._folders = find_playtests(paths, artifacts)
        self._playtests: dict[Path, Playtest] = {}
        self._files: set[Path] = set()
        for path in self._folders:
            try:
                self._playtests[path] = load_playtest(path, loader := Loader(Report()))
                self._files.update(loader.documents, self._references(path))
            except CinderError as error:
                self._faulty.append(Outcome(display_path(path), display_path(path)).fail(error))

    def __len__(self) -> int:
        return len(self._faulty) + len(self._playtests) * len(self._seeds)

    def run(self, *, jobs: int, cluster: str | None, update: bool) -> Generator[tuple[Outcome, str]]:
        """Each outcome with what its run printed, by playtest and then by seed."""
        yield from ((outcome, "") for outcome in self._faulty)
        if not self._playtests:
            return
        plays = (
            _Play(path, seed, self._folders[path] / ("" if seed is None else f"seed-{seed}"))
            for path in self._playtests
            for seed in self._seeds
        )
        scenes = [step.restart or each.scene for each in self._playtests.values() for step in each.steps]
        scenes += [each.scene for each in self._playtests.values()]
        files = self._files
        with start_workers(jobs=jobs, cluster=cluster, scenes=scenes, files=files, results=self._artifacts) as workers:

            def task_of(play: _Play) -> Task:
                arguments = {"file": workers.spell(play.path), "folder": workers.spell(play.folder)}
                return Task(f"{__name__}:play", arguments | {"seed": play.seed, "update": update}, arguments["folder"])

            for play, result in workers.run(plays, task_of):
                if cluster:
                    self._bring_back(play, result)
                with suppress(OSError):
                    play.folder.rmdir()  # that of a seed which no longer fails
                yield result.value, result.printed

    def _references(self, path: Path) -> list[Path]:
        return [step.compare for step in self._playtests[path].steps if step.compare]

    def _bring_back(self, play: _Play, result: Result) -> None:
        remove_last_failure(play.folder, self._playtests[play.path])
        outcome: Outcome = result.value
        for name, data in result.files.items():
            kind = RECORDING if name == FAILURE_RECORDING else PICTURE if name.lower().endswith(".png") else SAVE
            try:
                check_output(play.folder / name, kind, inputs=self._references(play.path))
                write_atomic(play.folder / name, data)
            except FileError as error:
                outcome.report += f"\n      = {error}"
                if outcome.error is None:
                    outcome.fail(error)


def play(attempt: Attempt, *, file: str, folder: str, seed: int | None, update: bool) -> Outcome:
    """The task."""
    scratch = Path(attempt.scratch)
    return run_playtest(
        absolute(file), Path(folder), scratch=scratch, update=update, seed=seed, crash=attempt.crash, load=_load_once
    )
