"""Watches what a running game was made from, reloads what changes, and keeps the faults that stand in the way."""

from collections.abc import Iterable
from pathlib import Path
from time import time_ns

from cinder.app.reloading.project import ProjectReload
from cinder.assets.subsystem import Assets
from cinder.assets.watching import Watch, folders_in, stamped
from cinder.core.errors import CinderError, GameError, GpuError, PlatformError
from cinder.core.files import display_path
from cinder.core.log import Level
from cinder.manifest.diagnostics import Code, ManifestError, Report
from cinder.manifest.loader import Loader
from cinder.platform.window import Window
from cinder.scene.placed import PlacedPrefab, PlacedScene
from cinder.simulation.messages import described
from cinder.simulation.simulation import Simulation

EXCEPTION, RESTART_NEEDED = "exception", "restart needed"


class _Culprits:
    """The files that an exception complained of."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.files = stamped(paths, time_ns())


_Subject = ProjectReload | PlacedScene | PlacedPrefab | _Culprits


class Reloader:
    """Assets reload by themselves. This is for the rest, which can change only between frames."""

    def __init__(self, simulation: Simulation, project: ProjectReload, assets: Assets) -> None:
        self.error: CinderError | None = None
        """The exception for which the game stands still."""
        self._simulation, self._assets, self._faults = simulation, assets, simulation.subsystems.faults
        self._log = simulation.subsystems.log
        self._project = project
        self._watch = Watch(self._subjects, lambda subject: subject.files)
        self._failed: dict[_Subject, str] = {}  # with the source of each one's fault
        self._culprits = _Culprits(())
        self._asset_reloads = assets.reloads
        self._warned: set[str] = {str(each) for each in simulation.workspace.loader.report}

    def _subjects(self) -> list[_Subject]:
        placed = self._simulation.scenes.placed()
        for gone in self._failed.keys() - {self._project, *placed}:
            self._faults.clear(self._failed.pop(gone))
        return [self._project, *placed, self._culprits]

    def poll(self) -> None:
        """Before a frame."""
        if (
            self._watch.is_due(now := self._assets.watch_time())
            or self.error
            or self._asset_reloads != self._assets.reloads
        ):
            self._follow_files(now)

    def _follow_files(self, now: float) -> None:
        if self._simulation.subsystems.running.get(Assets.id) is None or self._assets.looker is None:
            return
        changed = [subject for subject, differs in self._watch.poll(now, self._assets.looker) if differs]
        mended = self._asset_reloads != self._assets.reloads or self._culprits in changed
        if changed or mended:
            self._assets.wait()  # the loading thread may be running the game's code, or compiling its shaders
            self._asset_reloads = self._assets.reloads
            for subject in self._subjects():
                if not isinstance(subject, _Culprits) and (subject in changed or (mended and subject in self._failed)):
                    mended |= self._reload(subject)
        if mended or (self.error and EXCEPTION not in self._faults):
            self.resume()

    def _reload(self, subject: ProjectReload | PlacedScene | PlacedPrefab) -> bool:
        simulation, began, loader = self._simulation, time_ns(), Loader(report := Report())
        name = "the project" if isinstance(subject, ProjectReload) else display_path(subject.path)
        try:
            with simulation.subsystems.profiler.zone("Reload"):
                simulation.settle()
                if isinstance(subject, ProjectReload):
                    self._reload_project(report)
                else:
                    version = subject.compile(simulation.workspace.library.reading(loader))
                    report.raise_errors()
                    subject.patch(version)  # type: ignore[arg-type]
                    subject.files = stamped(loader.documents, began)
        except CinderError as error:
            read = subject.tried if isinstance(subject, ProjectReload) else loader.documents
            subject.files = stamped([*subject.files, *read, *self._suspects(error)], began)
            self._show(self._failed.setdefault(subject, f"reloading {id(subject)}"), error)
            return False
        self._faults.clear(self._failed.pop(subject, ""))
        for warning in (text for each in report if (text := str(each)) not in self._warned):
            self._warned.add(warning)
            self._log.write(Level.WARNING, warning, labelled=False)
        self._log.info(f"reloaded {name} in {(time_ns() - began) / 1e6:.0f} ms")
        return True

    def _reload_project(self, report: Report) -> None:
        for name in self._project.reload(report):
            self._simulation.restarts.request(name)
        self._simulation.restarts.retry()
        self._assets.retry_failures()
        if keys := self._project.needs_restart():
            message = f"the change to {', '.join(f'`{key}`' for key in keys)} counts once the game is started again"
            if self._faults.report(RESTART_NEEDED, message):
                self._log.warning(message)
        else:
            self._faults.clear(RESTART_NEEDED)

    def _suspects(self, error: CinderError) -> list[Path]:
        """The files and folders in which a change might mend it."""
        content = self._simulation.workspace.content
        diagnostics = error.diagnostics if isinstance(error, ManifestError) else ()
        paths = [each.location.path for each in diagnostics]
        if any(each.code in (Code.MISSING_FILE, Code.PYTHON) for each in diagnostics):
            paths += folders_in(content.root, *content.folders.plugins.values())
        attempts = [entry.latest for entry in list(content.assets.entries.values())]
        return paths + [path for attempt in attempts if attempt and attempt.error for path in attempt.files]

    def _show(self, source: str, error: CinderError, *, halts: bool = False) -> None:
        text = described(error)
        news = all(fault.text != text for fault in self._faults)
        self._faults.report(source, text, halts=halts)
        if news:
            self._log.write(Level.ERROR, text, labelled=False)

    def halt(self, error: CinderError) -> bool:
        """Holds the game for an error from a frame, if there is a window to show it in and the game is to blame."""
        simulation = self._simulation
        if self.error or isinstance(error, GpuError | PlatformError) or not simulation.subsystems.find(Window):
            return False
        self.error, self._culprits = error, _Culprits(() if isinstance(error, GameError) else self._suspects(error))
        self._asset_reloads = self._assets.reloads
        self._show(EXCEPTION, error, halts=True)
        simulation.loop.hold.reasons.add(EXCEPTION)
        return True

    def resume(self) -> None:
        if self.error:
            self.error, self._culprits = None, _Culprits(())
            self._faults.clear(EXCEPTION)
            self._simulation.loop.hold.reasons.discard(EXCEPTION)
            self._log.info("the game goes on")
