"""What a plug-in imports besides `cinder`. Each name is imported when it is first asked for.

Later releases keep the names that docs/extending.md shows. The rest are what the built-in plug-ins use: any plug-in
may use them too, but they can change from one release to the next.
"""

from typing import TYPE_CHECKING

from cinder.core.exports import lazy_exports

if TYPE_CHECKING:
    from cinder.app.opening import folders_around as folders_around
    from cinder.assets.clip import (
        Channel as Channel,
        Clip as Clip,
        clip_called as clip_called,
        names_a_file as names_a_file,
    )
    from cinder.assets.gltf import split_scene as split_scene
    from cinder.assets.handles import Entry as Entry
    from cinder.assets.heights import HEIGHT_SUFFIXES as HEIGHT_SUFFIXES, read_heights as read_heights
    from cinder.assets.image import Image as Image, LiveImage as LiveImage
    from cinder.assets.material import (
        STANDARD_TEXTURES as STANDARD_TEXTURES,
        Form as Form,
        Look as Look,
        LookTexture as LookTexture,
        Sampling as Sampling,
    )
    from cinder.assets.memory import (
        MEMORY_PREFIX as MEMORY_PREFIX,
        is_in_memory as is_in_memory,
        reference_of as reference_of,
    )
    from cinder.assets.mesh import (
        COLOR as COLOR,
        LINES as LINES,
        NORMAL as NORMAL,
        POSITION as POSITION,
        TRIANGLES as TRIANGLES,
        UV0 as UV0,
        UV1 as UV1,
        MeshData as MeshData,
        grid_mesh as grid_mesh,
    )
    from cinder.assets.model import (
        MAX_MORPH_TARGETS as MAX_MORPH_TARGETS,
        ModelData as ModelData,
        posed_points as posed_points,
    )
    from cinder.assets.optics import EFFECTS as EFFECTS, Optics as Optics
    from cinder.assets.server import AssetServer as AssetServer
    from cinder.assets.shapes import SHAPES as SHAPES, shape_mesh as shape_mesh
    from cinder.assets.texture import DATA as DATA
    from cinder.core import math3d as math3d
    from cinder.core.arrays import (
        Array as Array,
        Slots as Slots,
        distinct as distinct,
        groups as groups,
        grown as grown,
        mix as mix,
    )
    from cinder.core.clock import TickRate as TickRate
    from cinder.core.easing import EASES as EASES, each_eased as each_eased
    from cinder.core.errors import CycleError as CycleError, suggest as suggest
    from cinder.core.extras import import_extra as import_extra
    from cinder.core.faults import Fault as Fault, Faults as Faults
    from cinder.core.files import (
        FileChangedError as FileChangedError,
        display_path as display_path,
        open_atomic as open_atomic,
        read_bytes as read_bytes,
        read_text as read_text,
        write_atomic as write_atomic,
    )
    from cinder.core.findings import REINSTALL as REINSTALL, Finding as Finding
    from cinder.core.hold import Hold as Hold
    from cinder.core.jit import (
        Bits2 as Bits2,
        Bytes as Bytes,
        Doubles as Doubles,
        Doubles2 as Doubles2,
        Floats as Floats,
        Floats2 as Floats2,
        Floats3 as Floats3,
        Ints as Ints,
        Ints2 as Ints2,
        Mask as Mask,
        cached as cached,
        cached_callback as cached_callback,
        compiled as compiled,
        helper as helper,
        inline as inline,
        numba as numba,
        portable as portable,
    )
    from cinder.core.jobs import JobSystem as JobSystem
    from cinder.core.log import Level as Level, Log as Log, LogRecord as LogRecord
    from cinder.core.math3d import (
        color_from_text as color_from_text,
        is_color_text as is_color_text,
        linear_to_srgb as linear_to_srgb,
        normalized as normalized,
        srgb_to_linear as srgb_to_linear,
    )
    from cinder.core.ordering import topological_order as topological_order
    from cinder.core.outputs import same_file as same_file
    from cinder.core.records import spelled as spelled
    from cinder.core.subsystems import Service as Service
    from cinder.ecs.archetype import Archetype as Archetype, Store as Store
    from cinder.ecs.component import (
        Record as Record,
        Registry as Registry,
        field_of as field_of,
        fields_of as fields_of,
        given_values as given_values,
        is_derived as is_derived,
    )
    from cinder.ecs.context import SystemContext as SystemContext
    from cinder.ecs.directory import INDEX as INDEX, NOWHERE as NOWHERE
    from cinder.ecs.events import Events as Events
    from cinder.ecs.fields import (
        DoubleWeights as DoubleWeights,
        Field as Field,
        FieldError as FieldError,
        Number as Number,
        Texts as Texts,
        Weights as Weights,
        item_of as item_of,
        refers as refers,
    )
    from cinder.ecs.idling import runs_with as runs_with
    from cinder.ecs.kernels import FIRST_CHILD as FIRST_CHILD
    from cinder.ecs.query import Watcher as Watcher
    from cinder.ecs.schedule import JobGraph as JobGraph, SystemPlan as SystemPlan
    from cinder.ecs.terms import parse_picking as parse_picking
    from cinder.ecs.values import Entities as Entities, Values as Values, as_ids as as_ids, sorted_set as sorted_set
    from cinder.gfx.commands import Commands as Commands
    from cinder.gfx.device import Device as Device, GrowingBuffer as GrowingBuffer
    from cinder.gfx.resources import Buffer as Buffer, Texture as Texture
    from cinder.gfx.specs import (
        MAX_TEXTURE_SIDE as MAX_TEXTURE_SIDE,
        BufferSpec as BufferSpec,
        Struct as Struct,
        TextureSpec as TextureSpec,
    )
    from cinder.gfx.subsystem import Gpu as Gpu
    from cinder.gfx.wgsl import words_in as words_in
    from cinder.input.actions import Actions as Actions, as_pair as as_pair
    from cinder.input.language import (
        COMPOSITES as COMPOSITES,
        WIDTHS as WIDTHS,
        parse_binding as parse_binding,
        unknown_control as unknown_control,
    )
    from cinder.manifest.diagnostics import (
        Code as Code,
        Diagnostic as Diagnostic,
        Location as Location,
        Report as Report,
        printable as printable,
    )
    from cinder.manifest.document import (
        ENGINE_SCOPE as ENGINE_SCOPE,
        Document as Document,
        Keys as Keys,
        Span as Span,
        fault_at as fault_at,
    )
    from cinder.manifest.expression import (
        SEED as SEED,
        Expression as Expression,
        compile_expression as compile_expression,
        constant as constant,
        expression_at as expression_at,
        kinds_of as kinds_of,
    )
    from cinder.manifest.functions import Kind as Kind, kind_of as kind_of
    from cinder.manifest.grammar import Grammar as Grammar, TextError as TextError
    from cinder.manifest.loader import (
        BINARY as BINARY,
        SUFFIXES as SUFFIXES,
        Loader as Loader,
        read_document as read_document,
    )
    from cinder.manifest.manifest import Manifest as Manifest, as_list as as_list, merge as merge
    from cinder.manifest.packed_numbers import pack_numbers as pack_numbers, unpack_numbers as unpack_numbers
    from cinder.manifest.paths import (
        PROJECT_PREFIX as PROJECT_PREFIX,
        MissingFile as MissingFile,
        prefix_of as prefix_of,
    )
    from cinder.manifest.rewrite import rewritten as rewritten
    from cinder.manifest.schema import describe as describe
    from cinder.manifest.settings import (
        SETTINGS_PREFIX as SETTINGS_PREFIX,
        Settings as Settings,
        Variables as Variables,
        flattened as flattened,
    )
    from cinder.manifest.typos import hex_of_bytes as hex_of_bytes
    from cinder.manifest.writer import write_manifest as write_manifest
    from cinder.platform.events import (
        KEYS as KEYS,
        MOUSE_BUTTONS as MOUSE_BUTTONS,
        PAD_BUTTONS as PAD_BUTTONS,
        PAD_TRIGGERS as PAD_TRIGGERS,
        ControlChanged as ControlChanged,
        DeviceEvent as DeviceEvent,
        DeviceLost as DeviceLost,
        LayoutChanged as LayoutChanged,
        TextTyped as TextTyped,
    )
    from cinder.platform.machine import native_stderr_muted as native_stderr_muted
    from cinder.platform.screen import Screen as Screen
    from cinder.platform.window import Window as Window
    from cinder.project.effects import EffectCompiler as EffectCompiler, Effects as Effects, Formula as Formula
    from cinder.project.live_names import (
        UI_PREFIX as UI_PREFIX,
        Names as Names,
        Path as Path,
        ProjectNames as ProjectNames,
        SharedValues as SharedValues,
        plain as plain,
        row_class as row_class,
    )
    from cinder.project.mentions import Mentions as Mentions
    from cinder.project.messages import (
        ACCENT as ACCENT,
        CATALOG as CATALOG,
        Catalog as Catalog,
        Catalogs as Catalogs,
        Spans as Spans,
        Template as Template,
        catalog_of as catalog_of,
        has_words as has_words,
        is_format_for as is_format_for,
        language_key as language_key,
        pieces as pieces,
        placeholders as placeholders,
        shown as shown,
        template as template,
    )
    from cinder.project.origin import existing as existing
    from cinder.project.plugin import ProjectSource as ProjectSource
    from cinder.project.references import GameExpression as GameExpression
    from cinder.project.scene_names import Awaited as Awaited, SceneNames as SceneNames, Target as Target
    from cinder.render.copy_pictures import CopyPictures as CopyPictures, DrawnApart as DrawnApart
    from cinder.render.execute.batches import Batch as Batch
    from cinder.render.execute.gpu_scene import GpuScene as GpuScene
    from cinder.render.execute.instances import Instances as Instances
    from cinder.render.execute.mesh_pages import Ranges as Ranges
    from cinder.render.execute.renderer import Renderer as Renderer
    from cinder.render.execute.uniforms import OWN as OWN
    from cinder.render.execute.views import CameraView as CameraView
    from cinder.render.extract.cameras import Watch as Watch, rect_of as rect_of, rotation_of as rotation_of
    from cinder.render.extract.component_cache import in_range as in_range
    from cinder.render.extract.forms import flat_boxes as flat_boxes
    from cinder.render.form_extractor import FormExtractor as FormExtractor, Group as Group
    from cinder.render.graph.choices import choose as choose, size_variables as size_variables
    from cinder.render.graph.pipeline import FRAME as FRAME, PREVIOUS as PREVIOUS, PassDecl as PassDecl
    from cinder.render.graph.plan import FramePlan as FramePlan
    from cinder.render.graph.planner import make_plan as make_plan
    from cinder.render.graph.tuning import TUNING as TUNING, Tuning as Tuning
    from cinder.render.rendering import Rendering as Rendering
    from cinder.render.view import camera_of_player as camera_of_player, view_of as view_of
    from cinder.scene.compiled_scene import CompiledScene as CompiledScene
    from cinder.scene.content import Content as Content, EntityEntry as EntityEntry, MessageUse as MessageUse
    from cinder.scene.debug_draw import DebugDraw as DebugDraw
    from cinder.scene.levels import LIGHT_SCALES as LIGHT_SCALES
    from cinder.scene.library import Library as Library
    from cinder.scene.lineage import table_at as table_at
    from cinder.scene.migrations import field_of_today as field_of_today
    from cinder.scene.model_components import ModelNode as ModelNode
    from cinder.scene.models import Models as Models
    from cinder.scene.saved_run import MOST_SLOTS as MOST_SLOTS
    from cinder.scene.spawn import spawn_scene as spawn_scene
    from cinder.scene.table import AS_IN_MODEL as AS_IN_MODEL, Aim as Aim, Lack as Lack, SpawnTable as SpawnTable
    from cinder.scene.values import scene_fields as scene_fields
    from cinder.simulation.context import SimulationContext as SimulationContext
    from cinder.simulation.game_reset import GameReset as GameReset
    from cinder.simulation.live_values import (
        Absent as Absent,
        Bound as Bound,
        GameValues as GameValues,
        Reading as Reading,
        Source as Source,
        as_read as as_read,
        bound_value as bound_value,
    )
    from cinder.simulation.loop import Loop as Loop
    from cinder.simulation.run_inputs import RunInputs as RunInputs
    from cinder.simulation.scene_values import SceneValues as SceneValues
    from cinder.simulation.simulation import Simulation as Simulation
    from cinder.simulation.tools import DeclaredPanel as DeclaredPanel, Tool as Tool, ToolBox as ToolBox
    from cinder.simulation.user_folder import UserFolder as UserFolder
    from cinder.simulation.variation import Variation as Variation, compile_variation as compile_variation
    from cinder.text.faces import Face as Face, read_face as read_face
    from cinder.text.font import LINE_HEIGHT as LINE_HEIGHT, MOST_CHARACTERS as MOST_CHARACTERS, Font as Font
    from cinder.text.library import (
        FONT_SUFFIXES as FONT_SUFFIXES,
        TEXT_LIBRARIES as TEXT_LIBRARIES,
        Fallbacks as Fallbacks,
        face_entry as face_entry,
        fallbacks_of as fallbacks_of,
        font_of as font_of,
        load_font as load_font,
    )
    from cinder.text.raster import colored_line as colored_line, line_mask as line_mask
else:
    __getattr__, __dir__, __all__ = lazy_exports(globals())
