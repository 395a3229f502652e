"""Cooks many assets at once, in processes."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self

import numpy as np

from cinder.assets.cache import Cache
from cinder.assets.cooking_process import CookingProcess, answer_to
from cinder.assets.image import Image
from cinder.assets.ktx2_writer import encode_ktx2
from cinder.assets.progress import showing_progress
from cinder.assets.recipes import MODEL, Cooked, Job, job_for
from cinder.core.errors import AssetError, FileError


class Cooker:
    """Use it in a `with` block. `show` is told how many jobs are done, and of how many."""

    def __init__(self, processes: int, show: Callable[[int, int], None] = lambda done, total: None) -> None:
        self.jobs: dict[Job, Future[None]] = {}
        self.cooked: list[Job] = []
        self.fresh: list[Job] = []
        self.errors: dict[Job, str] = {}
        self._cache = Cache()
        self._show = show
        self._lock = threading.Lock()  # over `jobs`
        self._importing = threading.Lock()  # a plug-in's importer need not be safe in threads
        self._threads = ThreadPoolExecutor(processes, "cinder-cook")
        self._processes = [CookingProcess(self._cache) for _ in range(processes)]
        self._idle: queue.LifoQueue[CookingProcess] = queue.LifoQueue()
        for cooking_process in self._processes:
            self._idle.put(cooking_process)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for cooking_process in self._processes:
            cooking_process.close()
        self._threads.shutdown()

    def add(self, job: Job) -> Future[None]:
        with self._lock:
            if job not in self.jobs:
                self.jobs[job] = self._threads.submit(self._run, job)
            return self.jobs[job]

    def finish(self) -> None:
        """Waits for every job, and for those that they add. Raises `FileError` if the cache cannot be written."""
        waited: set[Future[None]] = set()
        while waiting := set(self.jobs.copy().values()) - waited:
            waited |= wait(waiting).done
        for future in waited:
            future.result()

    def stand_in(self, job: Job) -> Cooked:
        """For compiling a scene, which needs a model's nodes but need not wait for any texture."""
        future = self.add(job)
        if job.kind != MODEL:
            return Cooked([memoryview(encode_ktx2(Image.of("", np.zeros((1, 1, 4), np.uint8))))], {}, [])
        future.result()
        if cooked := self._cache.find(job):
            return cooked
        raise AssetError(self.errors.get(job, f"{job.path} changed while it was being cooked"))

    def prune(self, is_own: Callable[[Path], bool]) -> int:
        return self._cache.prune(self.jobs, is_own)

    def _run(self, job: Job) -> None:
        if cooked := self._cache.find(job):
            self.fresh.append(job)
        elif error := self._cook_showing(job):
            self.errors[job] = error
        else:
            self.cooked.append(job)
            cooked = self._cache.find(job) if job.kind == MODEL else None
        for link in cooked.links if cooked else ():
            try:
                self.add(job_for(link.kind, link.path, job.importers, compress=link.compress))
            except AssetError as unfit:
                self.errors[link] = str(unfit)
        self._show(len(self.fresh) + len(self.cooked) + len(self.errors), len(self.jobs))

    def _cook_showing(self, job: Job) -> str:
        with showing_progress(job.path):
            return self._cook(job)

    def _cook(self, job: Job) -> str:
        if job.importer:  # only this process has the plug-in
            with self._importing:
                answer = answer_to(self._cache, job)
            if isinstance(answer, str):
                raise FileError(f"{answer}; CINDER_CACHE_DIR can name another folder")
            return answer.error
        cooking_process = self._idle.get()
        try:
            return cooking_process.cook(job).error
        except OSError as error:
            raise FileError(f"{error}; CINDER_CACHE_DIR can name another folder") from error
        finally:
            self._idle.put(cooking_process)
