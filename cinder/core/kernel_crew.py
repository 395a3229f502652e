"""Compiles the engine's kernels in several processes, when the cache lacks them.

The others import the modules that the game will need, which leaves their kernels in the cache. Whoever first makes a
kernel's claim file compiles it.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

_MOST_HELPERS = 3
_PATIENCE_SECONDS = 0.02  # between looks at a claim


class Crew:
    def __init__(self) -> None:
        self._modules: list[str] = []
        self._is_cold = self._is_helper = False
        self._claims: Path | None = None
        self._helpers: list[subprocess.Popen[bytes]] = []

    def expect(self, modules: Sequence[str]) -> None:
        """The game is going to import these. Put the slowest first."""
        self._modules = [name for name in modules if name.startswith("cinder.") and name not in sys.modules]
        if self._is_cold:
            self._start()

    def compile(self, name: str, build: Callable[[], object]) -> None:
        """For a kernel that is not in the cache. `build` finds it there if another process has compiled it since."""
        self._is_cold = True
        self._start()
        if self._claims is None:
            build()
            return
        claim = self._claims / name
        try:
            claim.touch(exist_ok=False)
        except FileExistsError:
            if self._is_helper:
                return
            while not claim.stat().st_size and self._are_working():
                time.sleep(_PATIENCE_SECONDS)
        except OSError:  # the disk is full, so nothing can be shared
            self.stop()
        try:
            build()
        finally:
            with suppress(OSError):
                claim.touch()
                os.truncate(claim, 1)  # which needs no room on the disk

    def _are_working(self) -> bool:
        """One that has failed may have left a claim, so then nothing more is waited for."""
        codes = [helper.poll() for helper in self._helpers]
        return None in codes and not any(codes)

    def _start(self) -> None:
        count = min((os.cpu_count() or 1) - 1, _MOST_HELPERS)
        if self._claims is None and self._modules and count and not getattr(sys, "frozen", False):
            try:
                self._claims = Path(tempfile.mkdtemp(prefix="cinder-claims-"))
            except OSError:
                return
            atexit.register(self.stop)
            # With -P and our own path, no file of the game's can stand in for a module.
            command = [sys.executable, "-P", "-m", __name__, str(self._claims), *self._modules]
            environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            self._helpers = [subprocess.Popen(command, env=environment, **quiet) for _ in range(count)]  # type: ignore

    def stop(self) -> None:
        while self._helpers:
            helper = self._helpers.pop()
            helper.kill()
            helper.wait()
        if self._claims:
            shutil.rmtree(self._claims, ignore_errors=True)
        self._claims, self._modules = None, []

    def help(self, claims: Path, modules: Sequence[str]) -> None:
        self._claims, self._is_helper = claims, True
        for module in modules:
            with suppress(ImportError):  # a library that is not installed
                import_module(module)


CREW = Crew()

if __name__ == "__main__":
    import_module(__spec__.name).CREW.help(Path(sys.argv[1]), sys.argv[2:])
