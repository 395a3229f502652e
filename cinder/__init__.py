"""Cinder, a 3D game engine for Python. What this module exports is the public API; it is imported lazily."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_EXPORTS = {
    "app.app": "App",
    "app.game": "Game",
    "app.opening": "compile_scene",
    "assets.handles": "AssetHandle AssetSource AssetType",
    "assets.importer": "ImportedMesh Importer",
    "assets.subsystem": "Assets",
    "core.clock": "ManualClock",
    "core.errors": "AccessError AssetError CinderError EcsError FileError GameError GpuError InputError "
    "PlatformError SettingError SnapshotError StaleHandleError SubsystemError",
    "core.profile": "Profiler",
    "core.subsystems": "Subsystem SubsystemContext",
    "ecs.component": "Component Event Resource",
    "ecs.entity": "Entity",
    "ecs.kernel": "kernel",
    "ecs.transform": "Transform WorldTransform",
    "ecs.world": "World",
    "input.subsystem": "Input",
    "manifest.diagnostics": "ManifestError",
    "plugins.animation.components": "AnimationEvent Animator",
    "plugins.animation.subsystem": "Animation",
    "plugins.audio.components": "AudioListener AudioSource",
    "plugins.audio.handles": "Bus Voice",
    "plugins.audio.subsystem": "Audio",
    "plugins.particles.components": "ParticleEmitter",
    "plugins.particles.subsystem": "Particles",
    "plugins.physics.character_controller": "CharacterController",
    "plugins.physics.components": "Collider Joint RigidBody",
    "plugins.physics.results": "CollisionEnter CollisionExit Hit Hits PhysicsError TriggerEnter TriggerExit",
    "plugins.physics.subsystem": "Physics",
    "plugins.ui.events": "UiEvent",
    "plugins.ui.subsystem": "Ui UiError",
    "project.first_scene": "CompiledScene",
    "project.panel": "Panel PanelTools",
    "project.plugin": "ManifestKind PackNeeds Plugin",
    "project.previews": "Icon Preview",
    "render.components": "Camera DirectionalLight Environment Material Mesh PointLight SpotLight",
    "render.extract.extractor": "Extraction Extractor",
    "render.pass_types": "PassType",
    "scene.components": "AddedScene",
    "scene.model_components": "Model Morph",
    "scene.scenes": "SaveFailed Scenes",
    "app.context": "Context",
    "simulation.recording": "ReplayError",
    "simulation.saves": "Saves",
    "simulation.snapshots": "Snapshot",
    "simulation.timers": "GameTimer",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if TYPE_CHECKING:
    from cinder import fields as fields
    from cinder.app.app import App as App
    from cinder.app.context import Context as Context
    from cinder.app.game import Game as Game
    from cinder.app.opening import compile_scene as compile_scene
    from cinder.assets.handles import AssetHandle as AssetHandle
    from cinder.assets.handles import AssetSource as AssetSource
    from cinder.assets.handles import AssetType as AssetType
    from cinder.assets.importer import ImportedMesh as ImportedMesh
    from cinder.assets.importer import Importer as Importer
    from cinder.assets.subsystem import Assets as Assets
    from cinder.core.clock import ManualClock as ManualClock
    from cinder.core.errors import AccessError as AccessError
    from cinder.core.errors import AssetError as AssetError
    from cinder.core.errors import CinderError as CinderError
    from cinder.core.errors import EcsError as EcsError
    from cinder.core.errors import FileError as FileError
    from cinder.core.errors import GameError as GameError
    from cinder.core.errors import GpuError as GpuError
    from cinder.core.errors import InputError as InputError
    from cinder.core.errors import PlatformError as PlatformError
    from cinder.core.errors import SettingError as SettingError
    from cinder.core.errors import SnapshotError as SnapshotError
    from cinder.core.errors import StaleHandleError as StaleHandleError
    from cinder.core.errors import SubsystemError as SubsystemError
    from cinder.core.profile import Profiler as Profiler
    from cinder.core.subsystems import Subsystem as Subsystem
    from cinder.core.subsystems import SubsystemContext as SubsystemContext
    from cinder.ecs.component import Component as Component
    from cinder.ecs.component import Event as Event
    from cinder.ecs.component import Resource as Resource
    from cinder.ecs.entity import Entity as Entity
    from cinder.ecs.kernel import kernel as kernel
    from cinder.ecs.transform import Transform as Transform
    from cinder.ecs.transform import WorldTransform as WorldTransform
    from cinder.ecs.world import World as World
    from cinder.input.subsystem import Input as Input
    from cinder.manifest.diagnostics import ManifestError as ManifestError
    from cinder.plugins.animation.components import AnimationEvent as AnimationEvent
    from cinder.plugins.animation.components import Animator as Animator
    from cinder.plugins.animation.subsystem import Animation as Animation
    from cinder.plugins.audio.components import AudioListener as AudioListener
    from cinder.plugins.audio.components import AudioSource as AudioSource
    from cinder.plugins.audio.handles import Bus as Bus
    from cinder.plugins.audio.handles import Voice as Voice
    from cinder.plugins.audio.subsystem import Audio as Audio
    from cinder.plugins.particles.components import ParticleEmitter as ParticleEmitter
    from cinder.plugins.particles.subsystem import Particles as Particles
    from cinder.plugins.physics.character_controller import CharacterController as CharacterController
    from cinder.plugins.physics.components import Collider as Collider
    from cinder.plugins.physics.components import Joint as Joint
    from cinder.plugins.physics.components import RigidBody as RigidBody
    from cinder.plugins.physics.results import CollisionEnter as CollisionEnter
    from cinder.plugins.physics.results import CollisionExit as CollisionExit
    from cinder.plugins.physics.results import Hit as Hit
    from cinder.plugins.physics.results import Hits as Hits
    from cinder.plugins.physics.results import PhysicsError as PhysicsError
    from cinder.plugins.physics.results import TriggerEnter as TriggerEnter
    from cinder.plugins.physics.results import TriggerExit as TriggerExit
    from cinder.plugins.physics.subsystem import Physics as Physics
    from cinder.plugins.ui.events import UiEvent as UiEvent
    from cinder.plugins.ui.subsystem import Ui as Ui
    from cinder.plugins.ui.subsystem import UiError as UiError
    from cinder.project.first_scene import CompiledScene as CompiledScene
    from cinder.project.panel import Panel as Panel
    from cinder.project.panel import PanelTools as PanelTools
    from cinder.project.plugin import ManifestKind as ManifestKind
    from cinder.project.plugin import PackNeeds as PackNeeds
    from cinder.project.plugin import Plugin as Plugin
    from cinder.project.previews import Icon as Icon
    from cinder.project.previews import Preview as Preview
    from cinder.render.components import Camera as Camera
    from cinder.render.components import DirectionalLight as DirectionalLight
    from cinder.render.components import Environment as Environment
    from cinder.render.components import Material as Material
    from cinder.render.components import Mesh as Mesh
    from cinder.render.components import PointLight as PointLight
    from cinder.render.components import SpotLight as SpotLight
    from cinder.render.extract.extractor import Extraction as Extraction
    from cinder.render.extract.extractor import Extractor as Extractor
    from cinder.render.pass_types import PassType as PassType
    from cinder.scene.components import AddedScene as AddedScene
    from cinder.scene.model_components import Model as Model
    from cinder.scene.model_components import Morph as Morph
    from cinder.scene.scenes import SaveFailed as SaveFailed
    from cinder.scene.scenes import Scenes as Scenes
    from cinder.simulation.recording import ReplayError as ReplayError
    from cinder.simulation.saves import Saves as Saves
    from cinder.simulation.snapshots import Snapshot as Snapshot
    from cinder.simulation.timers import GameTimer as GameTimer
else:
    __all__ = sorted([*_MODULE_OF, "fields"])

    def __getattr__(name: str) -> Any:
        if name == "fields":
            return import_module("cinder.fields")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'cinder' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"cinder.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
