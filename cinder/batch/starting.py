"""The workers that `--jobs` and `--cluster` ask for."""

from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, closing
from pathlib import Path

from cinder.batch.bundle import files_for
from cinder.batch.workers import LocalWorkers, Workers
from cinder.core.extras import import_extra


def start_workers(
    *, jobs: int, cluster: str | None, scenes: Iterable[Path], files: Collection[Path], results: Path
) -> AbstractContextManager[Workers]:
    """A cluster gets the projects of `scenes`, and `files`, but nothing from the folder of `results`."""
    if cluster is None:
        return closing(LocalWorkers(jobs))
    import_extra("distributed", extra="cluster", need="--cluster")
    from cinder.batch.cluster import ClusterWorkers

    return closing(ClusterWorkers(cluster, files_for(scenes, files, leave_out=[results])))
