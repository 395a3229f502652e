"""The worker threads, as a subsystem."""

from cinder.core.subsystems import Service, SubsystemContext
from cinder.platform.machine import physical_cores


class Workers(Service):
    """Without it, jobs run on the thread that waits for them."""

    id = "jobs"
    follows_config = True

    def init(self, context: SubsystemContext) -> None:
        self._context = context
        context.jobs.start(int(context.config.get("workers", physical_cores() - 1)))

    def shutdown(self) -> None:
        for thread in self._context.jobs.stop():
            self._context.log.warning(f"thread {thread} did not stop in time")
