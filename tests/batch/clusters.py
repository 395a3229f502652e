"""A real Dask scheduler and workers on 127.0.0.1, as a user would start them."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self._processes, self._workers = folder, [], []

    def __enter__(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", file)
        try:
            self.wait_until(lambda: file.is_file() and file.read_text().endswith("}"))
        except BaseException:
            self.__exit__()
            raise
        self.address = json.loads(file.read_text())["address"]
        return self

    def __exit__(self, *_):
        for process in self._processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.communicate()

    def _dask(self, *arguments):
        with (self.folder / f"{len(self._processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            self._processes.append(psutil.Popen(command, cwd=self.folder, stdout=log, stderr=log))
        return self._processes[-1]

    def add_worker(self, threads=1):
        flags = ["--no-nanny", "--nthreads", str(threads), "--local-directory", self.folder]
        self._workers.append(self._dask("worker", self.address, *flags))
        return self._workers[-1]

    def start_cinder(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self._processes.append(psutil.Popen([sys.executable, "-m", "cinder", *arguments], **pipes))
        return self._processes[-1]

    def runners(self):
        found = []
        for worker in self._workers:
            with suppress(psutil.Error):
                found += [child for child in worker.children() if "cinder.batch.runner" in child.cmdline()]
        return found

    def copies(self):
        with suppress(OSError):
            return list(self.folder.glob("*/worker-*/cinder-*"))
        return ["one that is being removed"]

    def wait_until(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline, "\n".join(log.read_text() for log in self.folder.glob("*.log"))
            time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def listening(*processes):
    return [each for process in processes for each in process.net_connections() if each.status == psutil.CONN_LISTEN]


def timeless(text):
    return re.sub(r" in [\d.]+ s", "", text)


def written(folder, *, remove=False):
    """Each file's bytes, by its path."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and not path.name.startswith(".")]
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    if remove:
        shutil.rmtree(folder)
    return files
