"""What of a project its materials and its cameras' pipelines are compiled against."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cinder.assets.handles import Entry
from cinder.assets.material import Look
from cinder.ecs.component import Registry
from cinder.render.graph.pipeline import Pipeline
from cinder.render.graph.plan import Step
from cinder.scene.content import Content

CAMERA_PIPELINE = "camera's pipeline"


class CameraPipeline(NamedTuple):
    pipeline: Pipeline
    trial_steps: tuple[Step, ...]
    """Every pass, for checking its shader."""


@dataclass(frozen=True, kw_only=True)
class DrawingNames:
    registry: Registry
    variables: Mapping[str, Any]
    """What expressions read, with their first values."""
    choices: Mapping[str, Sequence[Any]]
    pipeline: Pipeline | None
    """None if it has a fault."""
    compile_pipeline: Callable[[Content, Path], CameraPipeline]
    """Raises `ManifestError`."""


def pipeline_entry(content: Content, path: Path) -> Entry:
    return content.assets.entry(CAMERA_PIPELINE, path, partial(_read_pipeline, content), shareable=False)


def _read_pipeline(content: Content, path: Path) -> CameraPipeline:
    return content.plan(DrawingNames).compile_pipeline(content, path)


def camera_steps(content: Content) -> list[Step]:
    """Of the cameras' pipelines that have been read so far."""
    return [step for each in content.assets.loaded(CAMERA_PIPELINE) for step in each.trial_steps]


def made_from_names(content: Content) -> list[Entry]:
    """The assets that must be read again when the project has been compiled anew."""
    loaded = [(entry, entry.latest.value) for entry in list(content.assets.entries.values()) if entry.latest]
    return [
        entry
        for entry, value in loaded
        if entry.names_classes
        or isinstance(value, CameraPipeline)
        or (isinstance(value, Look) and (value.reads or value.instance or value.formulas))
    ]
