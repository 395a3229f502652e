"""What every project starts from: the engine's core, declared as a plug-in is, and the built-in plug-ins."""

from cinder.app.game import Gameplay, compile_game
from cinder.assets.recipes import PANORAMA
from cinder.assets.subsystem import Assets
from cinder.ecs.component import declared_in
from cinder.ecs.transform import Transform, WorldTransform
from cinder.gfx.subsystem import Gpu
from cinder.input.subsystem import Input
from cinder.platform.window import Window
from cinder.platform.workers import Workers
from cinder.plugins import BUILTIN
from cinder.project.plugin import ManifestKind, Plugin
from cinder.project.plugins import Engine
from cinder.project.state_rules import CurrentState
from cinder.render import components as drawn
from cinder.render.entity_checks import check_entity, check_scene
from cinder.render.materials import read_look
from cinder.render.names import pipeline_entry
from cinder.render.rendering import Rendering
from cinder.render.subsystem import Shaders
from cinder.scene import model_components
from cinder.scene.components import AddedScene
from cinder.scene.models import Models
from cinder.scene.scenes import SaveFailed
from cinder.scene.tables.library import TABLE
from cinder.simulation.context import TAKEN_IDS
from cinder.simulation.randomness import RandomState
from cinder.simulation.timers import GameTimer

_OF_MODULES = [kind for module in (model_components, drawn) for kind in declared_in(module) if kind.__name__[0] != "_"]
_OF_A_PROJECT = ("project", "scene", "migration", "schedule", "pipeline", "input", "playtest", "dataset")

_CORE = Plugin(
    components=[Transform, WorldTransform, *_OF_MODULES, AddedScene, RandomState, CurrentState, GameTimer, SaveFailed],
    subsystems=[Window, Gpu, Workers, Shaders, Input, Assets, Models, Rendering, Gameplay],
    kinds=[
        *(ManifestKind(name, schema=f"cinder:{name}.json") for name in _OF_A_PROJECT),
        ManifestKind("material", schema="cinder:material.json", read=read_look),
        ManifestKind(
            TABLE,
            schema="cinder:table.json",
            read=lambda content, path: content.assets.value_of(content.assets.engine_kinds[TABLE](path)),
        ),
    ],
    compile=compile_game,
    readers={
        model_components.Model.source: lambda content, path: content.assets.model(path),
        drawn.Mesh.source: lambda content, path: content.assets.value_of(content.assets.mesh_entry(path)),
        drawn.Camera.pipeline: lambda content, path: content.assets.value_of(pipeline_entry(content, path)),
        drawn.Material.texture: lambda content, path: content.assets.texture(path),
        drawn.Material.source: read_look,
        drawn.Environment.map: lambda content, path: content.assets.texture(path, PANORAMA),
    },
    check_entity=check_entity,
    check_scene=check_scene,
    kernels=["cinder.assets.radiance", "cinder.assets.mesh_kernels", "cinder.assets.simplify_kernels"],
)

ENGINE = Engine(core=_CORE, builtin=BUILTIN, taken_ids=frozenset(TAKEN_IDS))
