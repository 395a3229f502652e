"""Decides whether copies of an environment can share a world, with each going as it would alone."""

from typing import Any

from cinder import App, Camera, Collider, Game, Transform
from cinder.extend import ENGINE_SCOPE, SystemPlan, fields_of, is_derived
from cinder.plugins.environments.plan import EnvironmentPlan
from cinder.plugins.environments.row_wise import is_row_wise
from cinder.plugins.physics.copies import WRITTEN, obstacle_to_copies

_PLAIN = frozenset(
    f"{ENGINE_SCOPE}:{name}"
    for name in (
        *("Transform", "WorldTransform", "Camera", "DirectionalLight", "PointLight", "SpotLight", "Environment"),
        *("Mesh", "Material", "Appearance", "Model", "ModelNode", "MaterialFactors", "Morph", "NoMesh"),
        *("Sprite", "Tilemap", "Text", "Terrain", "Decal", "Line", "AudioSource", "AudioListener"),
        *("RigidBody", "Collider", "Joint", "CharacterController", "Vehicle", "Wheel"),
    )
)
"""The built-in components whose whole state is in their fields, or in what physics keeps apart."""
_STRUCTURAL = {("Model", "source"), ("RigidBody", "sleeping")}


def obstacle_to_sharing(app: App, plan: EnvironmentPlan) -> str:
    """The rest of a sentence that says why they cannot, or ""."""
    project = app.simulation.project
    reasons = (
        *(f"`{name}` is an input action" for name, action in plan.actions.items() if action.how == "input"),
        *(f"`{each.text}` is set" for each in plan.targets if not each.entities or _is_structural(each)),
        *["it has a `Game`"] * (type(app.game) is not Game),
        *(f"it has the subsystem `{name}`" for name in project.own_subsystems),
        *(f"the project has `{key}`" for key in ("plugins", "ui", "states") if project.manifest.data.get(key)),
        *["the input map has `on`"] * bool(project.reactions),
        *["physics is switched off"] * ("physics" in project.disabled),
        *(
            f"the system `{each.name}` may see more than one entity"
            for each in _own_systems(app)
            if not _is_plain(app, each)
        ),
        *(f"it has an entity with `{kind.__name__}`" for kind in _components(app) if _keeps_state(app, kind)),
        *(f"the pass `{name}` keeps what it draws" for name in _keeping_passes(app) if plan.pictures),
        obstacle_to_copies(app.world, project.config.get("physics", {})),
    )
    return reasons[0]


def _keeping_passes(app: App) -> list[str]:
    """Copies in one world share a renderer, which can remember only one of them."""
    content, world = app.simulation.workspace.content, app.world
    files = sorted({*world.gather(world.ids_with((Camera,)), Camera.pipeline).tolist()} - {""})
    pipelines = [content.read_field(Camera.pipeline, content.assets.path_of(file)).pipeline for file in files]
    pipelines += filter(None, [app.simulation.project.pipeline])
    return [each.name for pipeline in pipelines for each in pipeline.passes if each.keeps]


def _is_structural(target: Any) -> bool:
    return (target.record.removeprefix(f"{ENGINE_SCOPE}:"), target.field) in _STRUCTURAL


def _components(app: App) -> list[Any]:
    return list(dict.fromkeys(kind for archetype in app.world.matching(()) for kind in archetype.stores))


def _keeps_state(app: App, kind: type) -> bool:
    """A game's own component is only data, and its systems are looked at apart."""
    name = f"{ENGINE_SCOPE}:{kind.__name__}"
    return kind.__module__.startswith("cinder.") and name not in _PLAIN


def _own_systems(app: App) -> list[SystemPlan]:
    systems = (system for stage in app.simulation.schedule.stages for wave in stage.waves for system in wave)
    return [system for system in systems if not (system.plugin or system.scope)]


def _is_plain(app: App, system: SystemPlan) -> bool:
    stage = next(each for each in app.simulation.schedule.stages if any(system in wave for wave in each.waves))
    is_steady = all(name.startswith("settings.") for name in system.when.names)
    return stage.runs in ("tick", "frame") and is_steady and is_row_wise(system)


def changing_fields(app: App, plan: EnvironmentPlan) -> dict[Any, list[str]]:
    """By component of the world, all that can differ from the scene during an episode."""
    found: dict[Any, dict[str, None]] = {kind: dict.fromkeys(names) for kind, names in WRITTEN.items()}
    for kind in (kind for system in _own_systems(app) for kind in system.access.writes):
        found[kind] = dict.fromkeys(fields_of(kind))
    for target in plan.targets:
        record: Any = app.world.registry.get(target.record)
        found.setdefault(record, {}).update({target.field: None} if target.field in fields_of(record) else {})
    return {kind: list(found[kind]) for kind in _components(app) if kind in found and not is_derived(kind)}


def has_still_scenery(app: App, plan: EnvironmentPlan) -> bool:
    """As `Copies` means it."""
    acted_on = {app.world.registry.get(target.record) for target in plan.action_targets}
    written = {kind for system in _own_systems(app) for kind in system.access.writes}
    keeps_kinds = all(target.field not in ("type", "shape", "trigger", "events") for target in plan.targets)
    return keeps_kinds and Transform not in acted_on | written and Collider not in written


def bears_on_drawing(kind: type) -> bool:
    """A game's own component does so only through a material, whose copies are drawn apart."""
    return kind.__module__.startswith("cinder.") and (kind is Transform or kind not in WRITTEN)
