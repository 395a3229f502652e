"""Compiles a dataset manifest against its scene's project."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cinder.app.opening import folders_around, open_sound_project
from cinder.ecs.terms import parse_picking
from cinder.manifest.diagnostics import Code, Report
from cinder.manifest.document import Keys
from cinder.manifest.grammar import TextError
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest, as_list
from cinder.project.overrides import setting_overrides
from cinder.project.scene_names import SceneNames
from cinder.project.workspace import Workspace
from cinder.simulation.variation import Variation, compile_variation

RESOURCES = {"depth": "linear_depth", "normals": "normals", "masks": "entity_id"}
"""What each output is read from."""
_TRANSLUCENT = "cinder.dataset.translucent"

ProjectOf = Callable[[Path, Path | None], Workspace]
"""A scene's project, with a pipeline in place of its own."""


@dataclass(frozen=True)
class Category:
    name: str
    entities: tuple[str, ...] = ()
    query: str = ""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    manifest: Manifest
    workspace: Workspace
    scene: Path
    samples: int
    seed: int
    options: Mapping[str, Any]
    """For the App."""
    camera: str | None
    ticks: int
    frames: int | None
    outputs: tuple[str, ...]
    variation: Variation
    categories: tuple[Category, ...]


def load_dataset(path: Path) -> Dataset:
    """Raises `ManifestError`."""
    folders = folders_around(path, report := Report())
    manifest = Loader(report).load(path, "dataset", folders)
    dataset = compile_dataset(manifest, open_sound_project) if manifest else None
    report.add(*dataset.workspace.loader.report if dataset else ())
    report.raise_errors()
    assert dataset is not None
    return dataset


def compile_dataset(manifest: Manifest, project_of: ProjectOf) -> Dataset | None:
    """Faults go to the manifest's report."""
    data = manifest.data
    scene, pipeline = (manifest.file((key,), data[key]) if key in data else None for key in ("scene", "pipeline"))
    if scene is None or ("pipeline" in data and pipeline is None):
        return None
    workspace = project_of(scene, pipeline)
    names = SceneNames(manifest, workspace.content, scene)
    outputs, categories = tuple(data.get("outputs", RESOURCES)), _categories(names)
    _check_pipeline(manifest, workspace, [*outputs, *["masks"] * bool(categories)])
    overrides = setting_overrides(manifest, workspace.settings)
    overrides |= {"subsystems.assets.streaming": False, "subsystems.assets.hot_reload": False}
    if categories and (drawing := workspace.project.pipeline) and "depth" in drawing.resources:
        overrides["plugins"] = [*as_list(workspace.project.manifest.data.get("plugins", [])), _TRANSLUCENT]
    size = {"width": int(data.get("width", 640)), "height": int(data.get("height", 480))}
    return Dataset(
        manifest=manifest,
        workspace=workspace,
        scene=scene,
        samples=int(data.get("samples", 0)),
        seed=int(data.get("seed", 0)),
        options={**size, "pipeline": pipeline, "overrides": overrides},
        camera=names.entity(("camera",), data["camera"], "cinder:Camera") if "camera" in data else None,
        ticks=int(data.get("ticks", 1)),
        frames=int(data["frames"]) if "frames" in data else None,
        outputs=outputs,
        variation=compile_variation(names, ("random",), data.get("random", {})),
        categories=categories,
    )


def _categories(names: SceneNames) -> tuple[Category, ...]:
    manifest, categories = names.manifest, []
    owners: dict[str, str] = {}
    for name, given in manifest.data.get("categories", {}).items():
        if isinstance(given, dict):
            categories.append(
                Category(name, query=_query(names, ("categories", name, "query"), given.get("query", "")))
            )
            continue
        for index, text in enumerate(as_list(given)):
            keys: Keys = ("categories", name, index) if isinstance(given, list) else ("categories", name)
            rivals = [each for each in names.entities(keys, text) if owners.setdefault(each, name) != name]
            if rivals:
                manifest.fault(Code.DUPLICATE, keys, f"`{rivals[0]}` is in the category `{owners[rivals[0]]}` already")
        categories.append(Category(name, tuple(entity for entity, owner in owners.items() if owner == name)))
    return tuple(categories)


def _query(names: SceneNames, keys: Keys, text: str) -> str:
    try:
        parse_picking(text, names.project.registry) if text else None
    except TextError as error:
        names.manifest.fault(error.code or Code.QUERY, keys, str(error), error.hint, inside=error.offset)
    return text


def _check_pipeline(manifest: Manifest, workspace: Workspace, outputs: list[str]) -> None:
    pipeline = workspace.project.pipeline
    for output in (each for each in outputs if pipeline and RESOURCES[each] not in pipeline.resources):
        key = next(key for key in ("pipeline", "outputs", "scene") if key in manifest.data)
        message = f"the pipeline has no `{RESOURCES[output]}`, for `{output}`"
        manifest.fault(Code.UNKNOWN_NAME, (key,), message, "extend `cinder:forward`, or ask for fewer `outputs`")
