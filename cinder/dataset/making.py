"""Has workers draw the samples that a folder lacks."""

import sys
from pathlib import Path

from cinder.batch.progress import Progress
from cinder.batch.starting import start_workers
from cinder.batch.tasks import Task
from cinder.dataset.folder import Folder
from cinder.dataset.plan import load_dataset
from cinder.manifest.diagnostics import Report
from cinder.project.origin import PathLike, existing

_DRAW = "cinder.dataset.sampling:draw_task"


def make_dataset(
    file: PathLike, out: Path, *, samples: int | None, seed: int | None, jobs: int, cluster: str | None
) -> tuple[int, int]:
    """How many samples were drawn, and how many were there already."""
    path = existing(file, report := Report())
    report.raise_errors()
    assert path is not None
    dataset = load_dataset(path)
    count, seed = samples or dataset.samples, dataset.seed if seed is None else seed
    folder = Folder(out, dataset, seed=seed)
    if missing := folder.missing(count):
        files = [*(layer.path for layer in dataset.manifest.layers), *dataset.workspace.files_used]
        with (
            start_workers(jobs=jobs, cluster=cluster, scenes=[dataset.scene], files=files, results=out) as workers,
            Progress(count, "samples", done=count - len(missing)) as progress,
        ):
            given = {"file": workers.spell(path), "seed": seed}
            for index, result in workers.run(missing, lambda index: Task(_DRAW, {**given, "index": index})):
                progress.pass_on(result.printed)
                folder.write_sample(index, result.value)
                progress.done += 1
    folder.write_annotations(total := folder.extent(count))
    if total > count:
        print(f"cinder: the set has {total} samples, more than the {count} asked for; all stay in it", file=sys.stderr)
    if later := folder.pictures_from(total):
        hint = "a larger --samples takes them in"
        print(f"cinder: sample {total} is missing, so {later} from there on are not annotated; {hint}", file=sys.stderr)
    return len(missing), total - len(missing)
