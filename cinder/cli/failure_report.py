"""Tells a player that a packed game has failed, and leaves them a log.

A driver's crash gives the game no chance to say anything. So a second process waits beside it, and shows the message
if the game ends without having said that all is well.
"""

import faulthandler
import io
import platform
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from cinder.core.version import VERSION
from cinder.platform.processes import python_command

LOG, EARLIER_LOG = "log.txt", "log.previous.txt"
_WELL, _MOST_BYTES, _SHOWN_LINES = b"well", 2**22, 6
_INTERRUPTED = 130


class _Copying(io.TextIOBase):
    """Writes to the log, and to the console if there is one."""

    def __init__(self, console: IO[str] | None, log: IO[str] | None) -> None:
        self.latest = ""
        self._console, self._log = console, log

    def write(self, text: str) -> int:
        self.latest = (self.latest + text)[-4000:]
        with suppress(OSError, ValueError):
            if self._log:
                if self._log.tell() > _MOST_BYTES:  # the versions are at the start, and the failure at the end
                    self._log.truncate(self._log.seek(_MOST_BYTES // 2))
                self._log.write(text)
                self._log.flush()
        with suppress(OSError):
            if self._console:
                self._console.write(text)
                self._console.flush()
        return len(text)


def run_watched(play: Callable[[], int], *, name: str, build: str, folder: Path) -> int:
    """`play` reports its own errors on standard error."""
    log = _open_log(folder)
    errors = sys.stderr = _Copying(sys.stderr, log)
    if log:
        header = f"{name}, build {build}; Cinder {VERSION}, Python {platform.python_version()}, {platform.platform()}"
        print(header, time.strftime("%Y-%m-%d %H:%M:%S"), sep="\n", file=log, flush=True)
        faulthandler.enable(log)
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    command = [*python_command("cinder.cli.failure_report"), name, str(folder / LOG) if log else ""]
    watcher = subprocess.Popen(command, stdin=subprocess.PIPE, **quiet)
    try:
        status = play()
    except SystemExit as asked:
        status = asked.code if isinstance(asked.code, int) else int(asked.code is not None)
    except Exception:
        traceback.print_exc()
        status = 1
    assert watcher.stdin is not None
    with suppress(OSError), watcher.stdin as pipe:
        last = "\n".join(line[:200] for line in errors.latest.strip().splitlines()[-_SHOWN_LINES:])
        pipe.write(_WELL if status in (0, _INTERRUPTED) else last.encode(errors="replace"))
    return status


def _open_log(folder: Path) -> IO[str] | None:
    """The last run's is kept too, since a player's first answer to a failure is to start again."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            (folder / LOG).replace(folder / EARLIER_LOG)
        return (folder / LOG).open("w", encoding="utf-8", errors="backslashreplace")
    except OSError:
        return None


def _watch(name: str, log: str) -> None:
    if (last := sys.stdin.buffer.read()) != _WELL:
        from cinder.platform.message_box import show_message

        reason = last.decode(errors="replace") or "It ended without warning. The graphics driver may have failed."
        show_message(name, f"{name} has stopped.\n\n{reason}" + f"\n\nThere is more in {log}" * bool(log))


if __name__ == "__main__":
    _watch(*sys.argv[1:3])
