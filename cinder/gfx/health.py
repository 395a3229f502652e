"""The two ways in which the GPU stops being usable without a call of ours having failed."""

import logging
import os
import sys

from cinder.core.errors import GpuError

_FORKED = (
    "this process was forked from one that had opened the GPU, so it cannot draw; "
    'start it with multiprocessing\'s "spawn" method, as in AsyncVectorEnv(..., context="spawn")'
)
_LOST = "the GPU was lost; its driver may have been reset or updated, so start the game again"


class _Health(logging.Handler):
    """wgpu tells of a lost device only in its log. It also logs each error that it raises, which would show twice."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.failures: list[str] = []
        self._was_opened = False

    def opening(self) -> int:
        """Returns how many failures there have been, for `check`."""
        if _FORKED in self.failures:
            raise GpuError(_FORKED)
        if not self._was_opened:
            self._was_opened, logger = True, logging.getLogger("wgpu")
            logger.handlers, logger.propagate = [self], False
            logger.setLevel(logging.ERROR)
            if hasattr(os, "register_at_fork"):  # the driver's threads do not live on in a child
                os.register_at_fork(after_in_child=lambda: self.failures.append(_FORKED))
        return len(self.failures)

    def check(self, since: int) -> None:
        if len(self.failures) > since:
            raise GpuError(self.failures[-1])

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()).startswith("The WGPU device was lost") and "(Destroyed)" not in text:
            self.failures.append(_LOST)
            # Within a submit, an acquire or a present, wgpu-native ends the process next (`handle_error_fatal`).
            print(f"error: {_LOST}", file=sys.stderr, flush=True)


HEALTH = _Health()
