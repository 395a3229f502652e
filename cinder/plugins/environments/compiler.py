"""Checks an `environment` manifest against its scene and its project, and makes its plan."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cinder.extend import Code, Content, Kind, Manifest, SceneNames, compile_variation, flattened
from cinder.plugins.environments.actions import compile_action
from cinder.plugins.environments.observations import NUMBERS, compile_observation
from cinder.plugins.environments.plan import EnvironmentPlan

KIND = "environment"
_SIZE = {"width": 640, "height": 360}


def load_environment(content: Content, path: Path) -> EnvironmentPlan:
    """Raises `ManifestError`."""
    return content.assets.read_manifest(KIND, partial(_compile, content), path)


def scene_of(manifest: Manifest) -> Path | None:
    return manifest.file(("scene",), manifest.data["scene"]) if "scene" in manifest.data else None


def overrides_of(manifest: Manifest) -> dict[str, Any]:
    return {f"settings.{name}": value for name, _, value in flattened(manifest.data.get("settings", {}))}


def _compile(content: Content, manifest: Manifest) -> EnvironmentPlan:
    """If there is a fault, the plan is good for nothing."""
    data, scene = manifest.data, scene_of(manifest)
    names = SceneNames(manifest, content, scene)
    names.check_settings()

    def expression(key: str, wanted: Sequence[Kind]) -> Any:
        return names.expression((key,), data[key], wanted) if key in data else None

    def entries(key: str, compile: Any) -> dict[str, Any]:
        return {name: compile(names, (key, name), given) for name, given in data.get(key, {}).items()}

    plan = EnvironmentPlan(
        scene=scene or content.root,
        max_steps=int(data["max_steps"]) if "max_steps" in data else None,
        ticks_per_step=int(data.get("ticks_per_step", 1)),
        reward=expression("reward", [Kind.NUMBER, Kind.BOOL]),
        score=expression("score", [Kind.NUMBER, Kind.BOOL]),
        terminated=expression("terminated", [Kind.BOOL]),
        actions=entries("actions", compile_action),
        observations=entries("observations", compile_observation),
        info=entries("info", partial(SceneNames.expression, wanted=NUMBERS)),
        reset=compile_variation(names, ("reset",), data.get("reset", {})),
        size=(int((_SIZE | data)["width"]), int((_SIZE | data)["height"])),
        awaited=tuple(names.awaited),
    )
    _check_rivals(manifest, plan)
    return plan


def _check_rivals(manifest: Manifest, plan: EnvironmentPlan) -> None:
    """Of two actions that set the same thing, the first would have no effect."""
    taken: dict[tuple[Any, ...], dict[int | None, str]] = {}
    for name, action in plan.actions.items():
        if action and action.how in ("sets", "input"):
            target, axis = action.target, action.target.axis if action.target else None
            place = (target.entities, target.record, target.field or target.text) if target else (action.name,)
            owners = taken.setdefault((*place, action.player), {})
            if rival := next((each for at, each in owners.items() if None in (at, axis) or at == axis), None):
                manifest.fault(Code.DUPLICATE, ("actions", name, action.how), f"the action `{rival}` sets this too")
            owners[axis] = name
