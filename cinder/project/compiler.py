"""Compiles a project: its code, settings, subsystems, pipeline, schedule and input. It opens no GPU and no window."""

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import isclass
from pathlib import Path
from typing import Any, TypeVar

from cinder.app.game import Game
from cinder.app.subsystems import BUILTIN, FEATURES
from cinder.core.errors import CycleError, EcsError, suggest
from cinder.core.files import absolute
from cinder.core.ordering import topological_order
from cinder.core.subsystems import Subsystem
from cinder.ecs import transform
from cinder.ecs.component import Registry, declared_in
from cinder.ecs.schedule import JobGraph, compile_schedule
from cinder.input.bindings import InputMap, compile_input
from cinder.input.language import COMPOSITES
from cinder.manifest.diagnostics import Code, Diagnostic, Location, Report
from cinder.manifest.document import Document, Keys
from cinder.manifest.expression import Expression, constant, expression_at, kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.loader import SUFFIXES, Loader
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.python_code import ProjectCode
from cinder.manifest.settings import PREFIX, RESERVED, Settings, flattened
from cinder.project import state_rules
from cinder.project.overrides import SOURCE, override_layers
from cinder.project.state_rules import STATE_VARIABLES, StateRule, compile_states
from cinder.render import components as render
from cinder.render.graph.choices import size_variables
from cinder.render.graph.declare import declare_pipeline
from cinder.render.graph.pipeline import SCENE_VARIABLES, Pipeline
from cinder.render.graph.plan import Step
from cinder.render.graph.planner import trial_steps
from cinder.scene import components as scene
from cinder.scene import model_components as model
from cinder.scene.content import Content
from cinder.scene.feature import ProjectNames
from cinder.scene.library import Library
from cinder.scene.table import SpawnTable
from cinder.simulation import randomness, timers
from cinder.simulation.preferences import persistent_names
from cinder.simulation.user_folder import UNNAMED

T = TypeVar("T")

WINDOW_SIZE = (1280, 720)
_DEFAULTS = {"kind": "project", "pipeline": "cinder:forward", "schedule": "cinder:schedule"}
_ENGINE_MODULES = (
    transform,
    model,
    render,
    scene,
    randomness,
    state_rules,
    timers,
    *(module for feature in FEATURES for module in feature.components),
)
_ENGINE_KINDS = [kind for module in _ENGINE_MODULES for kind in declared_in(module) if kind.__name__[0] != "_"]


@dataclass(frozen=True)
class Project:
    """If compiling it reported an error, it is good only for finding more."""

    name: str
    loader: Loader
    content: Content
    code: ProjectCode
    registry: Registry
    settings: Settings
    game: type[Game]
    subsystems: Mapping[str, type[Subsystem]]
    """The built-in ones and the game's, by id."""
    config: Mapping[str, Mapping[str, Any]]
    schedule: JobGraph
    input_map: InputMap
    pipeline: Pipeline | None
    trial_steps: tuple[Step, ...]
    """Every pass, for checking its shader."""
    library: Library
    manifests: Mapping[str, Manifest | None]
    """By kind: the project's own, and its pipeline, schedule and input."""
    states: Mapping[str, StateRule]
    persistent: tuple[str, ...]
    """The names of the settings that are kept for the user."""
    fullscreen: Expression

    @property
    def manifest(self) -> Manifest:
        """Its own."""
        own = self.manifests["project"]
        assert own is not None
        return own

    @property
    def disabled(self) -> set[str]:
        return {name for name, table in self.config.items() if not table.get("enabled", True)}

    def size(self, width: int | None, height: int | None, default: tuple[int, int] = WINDOW_SIZE) -> tuple[int, int]:
        """What the caller asks for, or else what the project does, or else the default."""
        window = self.config.get("window", {})
        return (
            int(window.get("width", default[0])) if width is None else width,
            int(window.get("height", default[1])) if height is None else height,
        )

    def compile_scene(self, source: Path | Document) -> SpawnTable:
        return self.library.reading(self.loader).scene(source)

    def check_shaders(self, device: Any, report: Report) -> None:
        from cinder.render.execute.programs import Programs  # imports wgpu

        Programs(device, self.content.shaders).check(self.trial_steps, self.content.looks, report)

    @property
    def has_shaders(self) -> bool:
        """Whether the game has a hand in any WGSL."""
        own_passes = any(not step.declared.builtin for step in self.trial_steps)
        return own_passes or any(look.shader for look in self.content.looks)


def find_project(folder: Path, report: Report) -> Path | None:
    """The nearest project manifest at or above a folder."""
    for candidate in (folder, *folder.parents):
        named = sorted(candidate.glob("[Cc][Ii][Nn][Dd][Ee][Rr].*"))  # as Windows and macOS would find it
        if found := [path for path in named if path.name.lower()[len("cinder") :] in SUFFIXES and path.is_file()]:
            if len(found) > 1:
                message = f"`{found[0].name}` and `{found[1].name}` are both here, so the project is ambiguous"
                report.add(Diagnostic(Code.DUPLICATE, message, Location(found[1]), "remove one, or use --project"))
            return found[0]
    return None


def compile_project(
    path: Path | None,
    folder: Path,
    loader: Loader,
    overrides: Mapping[str, Any] | None = None,
    replacements: Mapping[str, Path] | None = None,
    running: ProjectCode | None = None,
) -> Project:
    """Without `path` the defaults apply, in `folder`. `replacements` are by kind: pipeline, schedule or input.

    With the code of a `running` game, the modules that are imported already stay.
    """
    root, layers = path.parent if path else folder, override_layers(overrides or {})
    manifest = loader.load(path, "project", root, layers) if path else None
    readable = manifest is not None or path is None
    manifest = manifest or loader.load(Document(Path("the defaults"), _DEFAULTS), "project", root, layers)
    assert manifest is not None
    data = manifest.data
    content = Content(root, loader, FEATURES, data.get("subsystems", {}))
    for feature in FEATURES:
        if feature.check_project:
            feature.check_project(manifest, content.assets)
    code = running or ProjectCode(_import_folders(manifest))
    code.complete = readable and not manifest.has_fault(("code",))
    if running is None:
        code.refresh()
    registry = _registry(manifest, code)

    def part(kind: str) -> Manifest | None:
        named = (replacements or {}).get(kind)
        if named is None and (text := data.get(kind, _DEFAULTS.get(kind))) is not None:
            named = manifest.file((kind,), text)
        return loader.load(named, kind, root) if named else None

    pipeline_manifest, schedule, bindings = part("pipeline"), part("schedule"), part("input")
    settings = _settings(manifest, pipeline_manifest)
    subsystems = _subsystems(manifest, code)
    kinds = kinds_of(settings.variables)
    pipeline, steps = None, []
    if pipeline_manifest is not None:
        variables = settings.variables | size_variables(*WINDOW_SIZE) | SCENE_VARIABLES
        pipeline = declare_pipeline(pipeline_manifest, kinds_of(variables), registry, content.shaders)
        steps = trial_steps(pipeline, variables, loader.report)
    input_map = compile_input(bindings) if bindings else InputMap()
    for feature in FEATURES:
        if feature.check_names:
            feature.check_names(manifest, content.assets, _names(registry, settings, input_map))
    known = [*subsystems, *data.get("subsystems", {})]
    input_map = compile_input(bindings) if bindings else InputMap()
    fullscreen = data.get("subsystems", {}).get("window", {}).get("fullscreen", False)
    return Project(
        *(data.get("name", UNNAMED), loader, content, code, registry, settings),
        (_subclass(manifest, code, ("game",), data["game"], Game) if "game" in data else None) or Game,
        *(subsystems, data.get("subsystems", {})),
        compile_schedule(schedule, registry, code, kinds, known) if schedule else JobGraph(()),
        input_map,
        *(pipeline, tuple(steps)),
        Library(manifest, loader, registry, content, code, settings),
        {"project": manifest, "pipeline": pipeline_manifest, "schedule": schedule, "input": bindings},
        compile_states(manifest, schedule, input_map if bindings or "input" not in data else None),
        persistent_names(manifest, settings),
        expression_at(manifest, ("subsystems", "window", "fullscreen"), fullscreen, kinds, [Kind.BOOL])
        or constant(False),
    )


def _names(registry: Registry, settings: Settings, input_map: InputMap) -> ProjectNames:
    choices = {PREFIX + name: allowed for name, allowed in settings.choices.items()}
    parts = {slot: [COMPOSITES.get(b.composite or "", ()) for b in own] for slot, own in input_map.bindings.items()}
    return ProjectNames(registry, settings.variables, choices, parts)


def _items(manifest: Manifest, key: str, default: list[str]) -> list[tuple[Keys, str]]:
    given = manifest.data.get(key, default)
    return [((key, index) if isinstance(given, list) else (key,), item) for index, item in enumerate(as_list(given))]


def _import_folders(manifest: Manifest) -> list[Path]:
    origin = manifest.origin(("python_path",)).path
    base = origin.parent if "python_path" in manifest.data and origin.is_absolute() else manifest.root
    folders = []
    for keys, text in _items(manifest, "python_path", ["."]):
        folders.append(absolute(base / text.replace("\\", "/")))
        if "python_path" in manifest.data and not folders[-1].is_dir():
            manifest.fault(Code.MISSING_FILE, keys, f"there is no folder `{text}`")
    return folders


def _registry(manifest: Manifest, code: ProjectCode) -> Registry:
    registry = Registry(_ENGINE_KINDS)
    for keys, name in _items(manifest, "code", []):
        module = code.module(manifest, keys, name)
        code.complete &= module is not None
        for kind in declared_in(module) if module else ():
            try:
                registry.add(kind)
            except EcsError as error:
                manifest.fault(Code.DUPLICATE, keys, str(error), "rename one of them")
    return registry


def _settings(manifest: Manifest, pipeline: Manifest | None) -> Settings:
    settings = Settings()
    if pipeline is not None:
        settings.declare(pipeline, may_reserve=True)
    if pipeline is None or not pipeline.complete:  # its settings are unknown through no fault of the project's
        manifest.drop(("settings", RESERVED.rstrip(".")))
    own = [layer.data.get("settings") for layer in manifest.layers if layer.path != SOURCE]
    declared = [*settings, *(name for table in own if isinstance(table, dict) for name, _, _ in flattened(table))]
    for name, keys, _ in flattened(manifest.data.get("settings", {}), ()):
        if name not in declared and not name.startswith(RESERVED):
            message = f"the project declares no setting `{name}`"
            manifest.fault(Code.UNDECLARED_SETTING, ("settings", *keys), message, suggest(name, declared), at_key=True)
    settings.declare(manifest)
    settings.variables |= {"state": manifest.data.get("state", "playing"), "time": 0.0, "tick": 0} | STATE_VARIABLES
    return settings


def _subclass(manifest: Manifest, code: ProjectCode, keys: Keys, reference: str, base: type[T]) -> type[T] | None:
    found = code.attribute(manifest, keys, reference)
    if isclass(found) and issubclass(found, base):
        return found
    if found is not None:
        manifest.fault(Code.PYTHON, keys, f"`{reference}` is not a subclass of cinder.{base.__name__}")
    return None


def _subsystems(manifest: Manifest, code: ProjectCode) -> dict[str, type[Subsystem]]:
    builtin, tables = {kind.id: kind for kind in BUILTIN}, manifest.data.get("subsystems", {})
    own: dict[str, type[Subsystem]] = {}
    for name, table in tables.items():
        keys, nearest = ("subsystems", name), suggest(name, builtin)
        hint = nearest if nearest.endswith("?") else 'a game\'s own names its class, as in `run = "logic:Weather"`'
        if name not in builtin and manifest.require(keys, "run", hint):  # noqa: SIM102
            if kind := _subclass(manifest, code, (*keys, "run"), table["run"], Subsystem):
                own[name] = kind
    *engine, last = builtin.items()
    kinds = dict([*engine, *own.items(), last])
    for name, kind in own.items():
        if isinstance(kind.dependencies, str):
            message = f"`dependencies` of `{kind.__name__}` is a string, not a list of ids"
            manifest.fault(Code.TYPE, ("subsystems", name, "run"), message, f'write `["{kind.dependencies}"]`')
            continue
        for need in set(kind.dependencies) - kinds.keys() - tables.keys():
            message = f"subsystem `{name}` depends on `{need}`, which does not exist"
            manifest.fault(Code.UNKNOWN_NAME, ("subsystems", name, "run"), message, suggest(str(need), kinds))
    try:
        topological_order({name: [n for n in kind.dependencies if n in kinds] for name, kind in kinds.items()})
    except CycleError as cycle:
        manifest.fault(Code.CYCLE, ("subsystems", cycle.path[0], "run"), f"subsystems depend on each other: {cycle}")
    return kinds
