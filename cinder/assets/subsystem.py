"""The assets subsystem: streaming, hot reload and unloading, a little in each frame."""

import math
import os
import queue
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar, overload

from numpy.typing import ArrayLike

from cinder.assets.cooking_process import CookingProcess
from cinder.assets.handles import AssetHandle, AssetType, Attempt, Entry
from cinder.assets.memory import MEMORY_PREFIX, Made, checked_pixels, memory_path
from cinder.assets.server import AssetServer
from cinder.assets.sources import stamp_of
from cinder.assets.watching import Looker, Stamps, Watch
from cinder.core.errors import AssetError, CinderError
from cinder.core.subsystems import Service, SubsystemContext
from cinder.platform.window import Window

T = TypeVar("T")

_SWEEP_SECONDS = 0.5


class Stager:
    """Where assets go before they arrive. With no renderer there is nothing to do."""

    def upload(self, asset: Any, *, can_wait: Callable[[], bool]) -> Iterator[float]:
        """Gives, after each step, the bytes that it uploaded. A step waits for a shader only if it `can_wait`."""
        return iter(())


class Assets(Service):
    """Loads files in the background, reloads those that change, and unloads those that nothing holds.

    A system has it as `ctx.assets`, and other code as `app.get(Assets)`.
    """

    id = "assets"

    def __init__(self) -> None:
        self.stager = Stager()
        self.reloads = 0  # how often a file has loaded that had been tried before

    def init(self, context: SubsystemContext) -> None:
        config = context.config
        self._context, self._server = context, context.get(AssetServer)
        self._budget = float(config.get("upload_budget", 1)) * 2**20
        self._patience = float(config.get("unload_after", 10))
        self.watching = bool(config.get("hot_reload", True))
        self._cooking_process = CookingProcess(self._server.cache)
        self._requests: queue.SimpleQueue[tuple[Entry, Attempt | None] | None] | None = None
        self._read: queue.SimpleQueue[tuple[Entry, BaseException | None]] = queue.SimpleQueue()
        self._staging: deque[tuple[Entry, Iterator[float]]] = deque()
        self._pending = 0
        self._can_wait = False
        self._watch = Watch(lambda: list(self._server.entries.values()), _files_of, self._needs_a_look)
        self.looker = Looker(context.start_thread) if self.watching else None
        self._again: set[Entry] = set()
        self._faulty: dict[Entry, str] = {}
        self._unswept = 0.0
        self.streaming = bool(config.get("streaming", context.find(Window) is not None))

    @property
    def streaming(self) -> bool:
        """Whether files load in the background. While it is false they load at once, so that runs repeat exactly."""
        return self._server.stream is not None

    @streaming.setter
    def streaming(self, streaming: bool) -> None:
        self._server.stream = self.read_again if streaming else None
        if not streaming:
            self.wait()

    @property
    def pending(self) -> int:
        """How many assets are still loading."""
        return self._pending

    @overload
    def load(self, path: str | os.PathLike[str]) -> AssetHandle[object]: ...

    @overload
    def load(self, path: str | os.PathLike[str], type: AssetType[T]) -> AssetHandle[T]: ...

    def load(self, path: str | os.PathLike[str], type: AssetType[Any] | None = None) -> AssetHandle[Any]:
        """Starts loading a file, and returns its handle.

        The path is relative to the project. With no `type`, the file's ending or its `kind` says what it is.
        """
        server, reference = self._server, os.fspath(path)
        entry_at = server.entry_by_name if type is None else partial(type.entry_in, server)
        return server.request(reference, entry_at, self._context.log, placeholder=type and type.placeholder)

    def add_mesh(
        self,
        name: str,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> str:
        """Copies triangles, anticlockwise from outside, and returns `memory:NAME`. Raises `AssetError`."""
        from cinder.assets.array_meshes import mesh_of_arrays  # it has kernels

        return self._add(name, mesh_of_arrays(positions, indices, normals=normals, uvs=uvs, colors=colors))

    def add_line(self, name: str, points: ArrayLike, colors: ArrayLike | None = None) -> str:
        """Copies a path through (n, 3) points, for `Line.source`, and returns `memory:NAME`. Raises `AssetError`."""
        from cinder.assets.array_meshes import line_of_arrays

        return self._add(name, line_of_arrays(points, colors=colors))

    def add_texture(self, name: str, pixels: ArrayLike) -> str:
        """Copies sRGB bytes or linear floats, top row first, and returns `memory:NAME`. Raises `AssetError`."""
        return self._add(name, checked_pixels(pixels))

    def remove(self, name: str) -> None:
        """Frees the mesh, line or texture that was added under this name, if any. What uses it then draws nothing."""
        self._add(name, None)

    def _add(self, name: str, made: Made | None) -> str:
        if not isinstance(name, str) or not name.removeprefix(MEMORY_PREFIX):
            raise AssetError(f"`name` must be a string that is not empty, not {str(name)[:40]!r}")
        self._server.put(memory_path(name), made, self._context.log)
        return MEMORY_PREFIX + name.removeprefix(MEMORY_PREFIX)

    def take_snapshot(self) -> dict[Path, Made]:
        return self._server.memory.made.copy()

    def restore_snapshot(self, snapshot: dict[Path, Made] | None) -> None:
        now, then = self._server.memory.made.copy(), snapshot or {}
        for path in now | then:
            if now.get(path) is not then.get(path):
                self._server.put(path, then.get(path), self._context.log)

    def wait(self) -> None:
        """Returns once no asset is still loading."""
        while self._pending:
            if not self._staging:
                self._stage(*self._read.get())
            self._upload(math.inf)

    def unload_unused(self) -> None:
        """Unloads every asset that nothing holds, without the usual delay."""
        self.wait()
        self._server.unload(0, 0)
        self._forget_unloaded()

    def on_frame(self, dt: float) -> None:
        if self.watching and self._watch.is_due(now := self.watch_time()):
            self._follow_files(now)
        if self._pending:
            while not self._read.empty():
                self._stage(*self._read.get())
            self._upload(self._budget)
        self._unswept += dt
        if self._unswept >= min(_SWEEP_SECONDS, self._patience) and not self._pending:
            departures = self._server.departures
            self._server.unload(self._unswept, self._patience)
            if departures != self._server.departures or self._faulty:
                self._forget_unloaded()
            self._unswept = 0.0

    def shutdown(self) -> None:
        if self.looker:
            self.looker.close()
        self._server.stream = None
        self._cooking_process.close()
        self._staging.clear()
        for source in self._faulty.values():
            self._context.faults.clear(source)
        if self._requests is not None:
            self._requests.put(None)

    def retry_failures(self) -> None:
        """For when something that they were checked against has changed."""
        for entry in list(self._server.entries.values()):
            if entry.shown and entry.shown.error and stamp_of(entry.path):
                self.read_again(entry)

    def watch_time(self) -> float:
        """The clock by which files are watched."""
        return monotonic()

    def read_again(self, entry: Entry) -> None:
        """Reads it, for the first time or again."""
        if entry.pending:
            return
        if entry.latest is not None:
            self._again.add(entry)
        if not self.streaming or entry.kept:
            self._server.fill(entry, entry.latest)
            self._pending, entry.pending = self._pending + 1, True
            self._stage(entry, None)
            self._upload(self._budget if self.streaming else math.inf)
            return
        if self._requests is None:
            self._requests = queue.SimpleQueue()
            self._context.start_thread(self._serve)
        self._pending, entry.pending = self._pending + 1, True
        self._requests.put((entry, entry.latest))

    def _serve(self) -> None:
        assert self._requests is not None
        self._server.thread.cooking_process = self._cooking_process
        while (request := self._requests.get()) and not self._context.stopping.is_set():
            try:
                with self._context.profiler.zone(f"Load::{request[0].path.name}"):
                    self._server.fill(*request)
                self._read.put((request[0], None))
            except BaseException as error:  # raised again on the main thread
                self._read.put((request[0], error))
            del request

    def _stage(self, entry: Entry, error: BaseException | None) -> None:
        if error is not None:
            self._pending, entry.pending = self._pending - 1, False
            raise error
        assert entry.latest is not None
        upload = partial(self.stager.upload, entry.latest.value, can_wait=lambda: self._can_wait)
        self._staging.append((entry, iter(()) if entry.latest.error else upload()))

    def _upload(self, budget: float) -> None:
        """An asset arrives once all of it is on the GPU."""
        self._can_wait = budget == math.inf
        while self._staging and budget > 0:
            entry, steps = self._staging[0]
            try:
                budget -= next(steps)
                continue
            except CinderError as error:
                assert entry.latest is not None
                last = entry.shown or Attempt(None, 0, None, {}, {})
                needs = last.needs | entry.latest.needs
                entry.latest = last._replace(error=error, files=entry.latest.files, needs=needs)
            except StopIteration:
                pass
            self._staging.popleft()
            self._pending, entry.pending = self._pending - 1, False
            self._server.arrive(entry, self._context.log)
            if entry in self._again:
                self._again.remove(entry)
                self.reloads += not (entry.shown and entry.shown.error)

    def _needs_a_look(self, entry: Entry) -> bool:
        return _is_outdated(entry) or bool(entry.shown and entry.shown.error) or entry in self._faulty

    def _follow_files(self, now: float) -> None:
        assert self.looker is not None
        for entry, changed in self._watch.poll(now, self.looker):
            if entry.pending or entry.latest is None:
                continue
            if changed:
                if stamp_of(entry.path):  # a file that has been moved away keeps its last version until it is back
                    self.read_again(entry)
            elif _is_outdated(entry):
                self.read_again(entry)
            self._show_fault(entry)

    def _show_fault(self, entry: Entry) -> None:
        source = f"{entry.kind} {entry.path}"
        if entry.shown and entry.shown.error:
            self._context.faults.report(source, str(entry.shown.error))
            self._faulty[entry] = source
        elif self._faulty.pop(entry, None):
            self._context.faults.clear(source)

    def _forget_unloaded(self) -> None:
        self._watch.forget_others()
        for entry in self._faulty.keys() - self._server.entries.values() if self._faulty else ():
            self._context.faults.clear(self._faulty.pop(entry))


def _files_of(entry: Entry) -> Stamps:
    return attempt.files if (attempt := entry.latest) and not entry.pending else {}


def _is_outdated(entry: Entry) -> bool:
    """Whether something that it was made from has been read again."""
    needs = attempt.needs.items() if (attempt := entry.latest) else ()
    return any(not each.pending and each.latest and each.latest.successes != was for each, was in needs)
