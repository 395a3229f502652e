"""One-time start-up work, as tasks with dependencies."""

from collections.abc import Callable, Sequence

from cinder.core.ordering import topological_order
from cinder.core.profile import Profiler


class InitGraph:
    def __init__(self) -> None:
        self._tasks: dict[str, Callable[[], object]] = {}
        self._needs: dict[str, Sequence[str]] = {}

    def add(self, name: str, task: Callable[[], object], *, after: Sequence[str] = ()) -> None:
        assert name not in self._tasks, f"two init tasks are called {name}"
        self._tasks[name] = task
        self._needs[name] = after

    def run(self, profiler: Profiler) -> None:
        """Runs each task after those it needs, in the zone `Engine::Init::<name>`."""
        for name in topological_order(self._needs):
            with profiler.zone(f"Engine::Init::{name}"):
                self._tasks[name]()
