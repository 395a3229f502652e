"""Cinder, a 3D game engine for Python. What this module exports is the public API; it is imported lazily."""

from typing import TYPE_CHECKING

from cinder.core.exports import lazy_exports
from cinder.core.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from cinder import fields as fields
    from cinder.app.app import App as App
    from cinder.app.context import Context as Context
    from cinder.app.game import Game as Game
    from cinder.app.opening import compile_scene as compile_scene
    from cinder.assets.handles import AssetHandle as AssetHandle, AssetSource as AssetSource, AssetType as AssetType
    from cinder.assets.importer import ImportedMesh as ImportedMesh, Importer as Importer
    from cinder.assets.subsystem import Assets as Assets
    from cinder.core.clock import ManualClock as ManualClock
    from cinder.core.errors import (
        AccessError as AccessError,
        AssetError as AssetError,
        CinderError as CinderError,
        EcsError as EcsError,
        FileError as FileError,
        GameError as GameError,
        GpuError as GpuError,
        InputError as InputError,
        PlatformError as PlatformError,
        SettingError as SettingError,
        SnapshotError as SnapshotError,
        StaleHandleError as StaleHandleError,
        SubsystemError as SubsystemError,
    )
    from cinder.core.profile import Profiler as Profiler
    from cinder.core.subsystems import Subsystem as Subsystem, SubsystemContext as SubsystemContext
    from cinder.ecs.component import Component as Component, Event as Event, Record as Record, Resource as Resource
    from cinder.ecs.entity import Entity as Entity
    from cinder.ecs.kernel import kernel as kernel
    from cinder.ecs.transform import Transform as Transform, WorldTransform as WorldTransform, slerp as slerp
    from cinder.ecs.world import World as World
    from cinder.input.subsystem import Input as Input
    from cinder.manifest.diagnostics import ManifestError as ManifestError
    from cinder.plugins.animation.components import AnimationEvent as AnimationEvent, Animator as Animator
    from cinder.plugins.animation.ik_components import LookAt as LookAt, TwoBoneIk as TwoBoneIk
    from cinder.plugins.animation.subsystem import Animation as Animation
    from cinder.plugins.audio.components import AudioListener as AudioListener, AudioSource as AudioSource
    from cinder.plugins.audio.handles import Bus as Bus, Voice as Voice
    from cinder.plugins.audio.subsystem import Audio as Audio
    from cinder.plugins.cameras.components import (
        CameraBlend as CameraBlend,
        CameraShake as CameraShake,
        FirstPersonCamera as FirstPersonCamera,
        FlyCamera as FlyCamera,
        FollowCamera as FollowCamera,
        OrbitCamera as OrbitCamera,
        TopDownCamera as TopDownCamera,
    )
    from cinder.plugins.decals.components import Decal as Decal
    from cinder.plugins.environments.errors import EnvError as EnvError
    from cinder.plugins.environments.making import make_env as make_env
    from cinder.plugins.lens.components import DepthOfField as DepthOfField, MotionBlur as MotionBlur
    from cinder.plugins.lines.components import Line as Line, Trail as Trail
    from cinder.plugins.navigation.components import NavAgent as NavAgent, NavLink as NavLink, NavMesh as NavMesh
    from cinder.plugins.navigation.subsystem import Navigation as Navigation
    from cinder.plugins.particles.components import ParticleEmitter as ParticleEmitter
    from cinder.plugins.particles.subsystem import Particles as Particles
    from cinder.plugins.physics.character_controller import CharacterController as CharacterController
    from cinder.plugins.physics.components import Collider as Collider, Joint as Joint, RigidBody as RigidBody
    from cinder.plugins.physics.ragdoll_components import Limb as Limb, Ragdoll as Ragdoll
    from cinder.plugins.physics.results import (
        CollisionEnter as CollisionEnter,
        CollisionExit as CollisionExit,
        Hit as Hit,
        Hits as Hits,
        PhysicsError as PhysicsError,
        TriggerEnter as TriggerEnter,
        TriggerExit as TriggerExit,
    )
    from cinder.plugins.physics.subsystem import Physics as Physics
    from cinder.plugins.physics.vehicle_components import Vehicle as Vehicle, Wheel as Wheel
    from cinder.plugins.sprites.components import Flipbook as Flipbook, Sprite as Sprite, Tilemap as Tilemap
    from cinder.plugins.terrain.components import Terrain as Terrain
    from cinder.plugins.text.components import Text as Text
    from cinder.plugins.timelines.components import Timeline as Timeline, TimelineFinished as TimelineFinished
    from cinder.plugins.tweens.events import TweenFinished as TweenFinished
    from cinder.plugins.tweens.subsystem import Tween as Tween, Tweened as Tweened, TweenOptions as TweenOptions
    from cinder.plugins.ui.events import UiEvent as UiEvent
    from cinder.plugins.ui.subsystem import Ui as Ui, UiError as UiError
    from cinder.project.first_scene import CompiledScene as CompiledScene
    from cinder.project.panel import Panel as Panel, PanelTools as PanelTools
    from cinder.project.plugin import ManifestKind as ManifestKind, PackNeeds as PackNeeds, Plugin as Plugin
    from cinder.project.previews import Icon as Icon, Preview as Preview
    from cinder.render.components import (
        Appearance as Appearance,
        Camera as Camera,
        DirectionalLight as DirectionalLight,
        Environment as Environment,
        Material as Material,
        Mesh as Mesh,
        PointLight as PointLight,
        SpotLight as SpotLight,
    )
    from cinder.render.extract.extractor import Extraction as Extraction, Extractor as Extractor
    from cinder.render.pass_types import PassType as PassType
    from cinder.render.view import View as View
    from cinder.scene.components import AddedScene as AddedScene
    from cinder.scene.model_components import (
        MaterialFactors as MaterialFactors,
        Model as Model,
        Morph as Morph,
        NoMesh as NoMesh,
    )
    from cinder.scene.scenes import SaveFailed as SaveFailed, Scenes as Scenes
    from cinder.scene.tables.table import Table as Table
    from cinder.simulation.recording import ReplayError as ReplayError
    from cinder.simulation.saves import Saves as Saves
    from cinder.simulation.snapshots import Snapshot as Snapshot
    from cinder.simulation.timers import GameTimer as GameTimer
else:
    __getattr__, __dir__, __all__ = lazy_exports(globals())
