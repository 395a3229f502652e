"""Compiles a project: its code, plug-ins, settings, subsystems, pipeline, schedule and input, with no GPU or window."""

from collections.abc import Mapping
from dataclasses import replace
from inspect import isclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

from cinder.assets.server import AssetServer
from cinder.core.errors import CycleError, EcsError, suggest
from cinder.core.files import absolute
from cinder.core.ordering import topological_order
from cinder.core.subsystems import Subsystem
from cinder.ecs.component import Registry, declared_in
from cinder.ecs.schedule import JobGraph
from cinder.input.bindings import InputMap, compile_input
from cinder.input.variables import input_variables
from cinder.manifest.diagnostics import Code, Diagnostic, Location, Report
from cinder.manifest.document import UNNAMED, Document, Keys
from cinder.manifest.expression import constant, expression_at, kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.loader import SUFFIXES, Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import Folders, is_engine_file
from cinder.manifest.python_code import ProjectCode
from cinder.manifest.schema import check_schema
from cinder.manifest.settings import RESERVED, SETTINGS_PREFIX, Settings, Variables, flattened
from cinder.project.camera_pipelines import CameraPipelines
from cinder.project.fragments import fragments_of
from cinder.project.icon import icon_of
from cinder.project.live_names import ProjectNames
from cinder.project.mentions import Mentions
from cinder.project.overrides import SOURCE, override_layers
from cinder.project.persistence import persistent_names
from cinder.project.pipelines import additions_of
from cinder.project.plans import WINDOW_SIZE, Project, all_subsystems
from cinder.project.plugin import ProjectSource
from cinder.project.plugin_schemas import PluginSchemas, engine_kinds
from cinder.project.plugins import Engine, Plugins
from cinder.project.reactions import compile_reactions
from cinder.project.schedule_names import with_scoped_names
from cinder.project.schedules import compile_with_plugins
from cinder.project.state_rules import STATE_VARIABLES, TIME_VARIABLES, compile_states
from cinder.project.workspace import Workspace
from cinder.render.graph.choices import size_variables
from cinder.render.graph.declare import declare_pipeline
from cinder.render.graph.planner import trial_steps
from cinder.render.graph.scopes import Scopes, scoped_pipeline
from cinder.render.names import DrawingNames
from cinder.scene.content import Content
from cinder.scene.migrations import compile_migrations

T = TypeVar("T")

_DEFAULTS = {"kind": "project", "pipeline": "cinder:forward", "schedule": "cinder:schedule"}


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
    *,
    engine: Engine,
    folder: Path,
    loader: Loader,
    overrides: Mapping[str, Any] | None = None,
    replacements: Mapping[str, Path] | None = None,
    running: ProjectCode | None = None,
) -> Workspace:
    """The project, open. Without `path` the defaults apply, in `folder`.

    `replacements` are by kind: pipeline, schedule or input. With the code of a `running` game, the modules that are
    imported already stay.
    """
    manifest, code, plugins = _open(
        path, engine=engine, folder=folder, loader=loader, overrides=overrides, running=running
    )
    root, data, config = manifest.root, manifest.data, manifest.data.get("subsystems", {})
    content = Content(manifest.folders, loader, hooks=plugins, config=config)
    registry = _registry(manifest, code, plugins)

    def part(kind: str) -> Manifest | None:
        named = (replacements or {}).get(kind)
        if named is None and (text := data.get(kind, _DEFAULTS.get(kind))) is not None:
            named = manifest.file((kind,), text)
        fragments = () if kind == "input" else fragments_of(kind, plugins, manifest, loader)
        return loader.load(named, kind, manifest.folders, fragments=fragments) if named else None

    pipeline_manifest, schedule, bindings = part("pipeline"), part("schedule"), part("input")
    schedule = schedule and with_scoped_names(schedule, plugins)
    additions, scopes = additions_of(plugins, manifest), Scopes()
    if pipeline_manifest is not None:
        pipeline_manifest, scopes = scoped_pipeline(pipeline_manifest, additions, manifest)
    input_map = compile_input(bindings) if bindings else InputMap()
    variables = Variables(state=data.get("state", "playing"), time=0.0, tick=0, **STATE_VARIABLES, **TIME_VARIABLES)
    variables |= input_variables(input_map)
    settings = _settings(manifest, pipeline_manifest, variables)
    own_subsystems = _own_subsystems(manifest, code, plugins)
    kinds = kinds_of(variables)
    choices = {SETTINGS_PREFIX + name: allowed for name, allowed in settings.choices.items()}
    choices["state"] = [] if manifest.has_fault(("states",)) else list(data.get("states", ()))
    for each in filter(None, (manifest, pipeline_manifest, schedule)):
        each.choices = choices
    pipeline, steps = None, []
    if pipeline_manifest is not None:
        of_frame = variables | size_variables(*WINDOW_SIZE)
        pipeline = declare_pipeline(
            pipeline_manifest,
            variables=kinds_of(of_frame),
            registry=registry,
            files=content.shaders,
            additions=additions,
            scopes=scopes,
            assets=content.assets,
        )
        steps = trial_steps(pipeline, {**of_frame, **pipeline.scene}, tried := Report())
        loader.report.add(*(_at_its_setting(each, manifest) for each in tried))
    if "icon" in data:
        icon_of(manifest)
    source = ProjectSource(
        manifest=manifest,
        code=code,
        registry=registry,
        variables=MappingProxyType(variables),
        choices={name: allowed for name, allowed in choices.items() if allowed},
        input_map=input_map,
    )
    drawing_names = DrawingNames(
        registry=registry,
        variables=source.variables,
        choices=choices,
        pipeline=pipeline,
        compile_pipeline=CameraPipelines(manifest, plugins, pipeline_manifest).compile,
    )
    names = ProjectNames(
        registry=registry,
        variables=source.variables,
        choices=source.choices,
        actions=input_map.widths,
        has_entity=Mentions(root, code).has,
        has_code=_has_code(data, schedule),
    )
    content.is_translated = "locales" in data
    plugins.compile(source, drawing_names, names)
    jobs = JobGraph(())
    if schedule is not None:
        jobs = compile_with_plugins(schedule, plugins, registry=registry, code=code, variables=kinds, own=config)
    fullscreen = config.get("window", {}).get("fullscreen", False)
    project = Project(
        name=data.get("name", UNNAMED),
        root=root,
        manifests={"project": manifest, "pipeline": pipeline_manifest, "schedule": schedule, "input": bindings},
        named_manifests=source.named_manifests,
        code=code,
        plugins=plugins,
        registry=registry,
        variables=source.variables,
        choices=settings.choices,
        persistent=persistent_names(manifest, settings),
        own_subsystems=own_subsystems,
        config=config,
        schedule=jobs,
        input_map=input_map,
        pipeline=pipeline,
        trial_steps=tuple(steps),
        migrations=compile_migrations(manifest, loader, code, registry),
        states=compile_states(manifest, schedule, input_map if bindings or "input" not in data else None),
        fullscreen=expression_at(manifest, ("subsystems", "window", "fullscreen"), fullscreen, kinds, [Kind.BOOL])
        or constant(False),
    )
    workspace = Workspace(project, loader, content)
    workspace.check_named_manifests()
    if bindings and input_map.has_reactions:
        workspace.project = replace(project, reactions=compile_reactions(bindings, content))
    return workspace


def _at_its_setting(fault: Diagnostic, project: Manifest) -> Diagnostic:
    """Where a fault of the pipeline names one of the project's settings, that is what to change."""
    for name, keys, _ in flattened(project.data.get("settings", {})):
        if f"{SETTINGS_PREFIX}{name}`" in fault.message:
            return replace(fault, location=project.locate(("settings", *keys)))
    return fault


def project_folders(
    path: Path | None, *, engine: Engine, folder: Path, overrides: Mapping[str, Any] | None = None
) -> Folders:
    """Where a project's paths lead, without compiling it. Its faults are left for that to report."""
    manifest, _, _ = _open(path, engine=engine, folder=folder, loader=Loader(Report()), overrides=overrides)
    return manifest.folders


def project_assets(
    path: Path | None, *, engine: Engine, folder: Path, report: Report, overrides: Mapping[str, Any] | None = None
) -> AssetServer:
    """A server with a project's importers, without compiling the rest of it."""
    manifest, _, plugins = _open(path, engine=engine, folder=folder, loader=Loader(report), overrides=overrides)
    return AssetServer(manifest.folders, importers=plugins.importers)


def _has_code(data: Mapping[str, Any], schedule: Manifest | None) -> bool:
    has_subsystems = any("run" in table for table in data.get("subsystems", {}).values())
    has_systems = schedule is None or any(
        "run" in table and not is_engine_file(schedule.origin(("systems", name, "run")).path)
        for name, table in schedule.data.get("systems", {}).items()
    )
    return has_systems or has_subsystems or "game" in data or bool(data.get("plugins"))


def _open(
    path: Path | None,
    *,
    engine: Engine,
    folder: Path,
    loader: Loader,
    overrides: Mapping[str, Any] | None,
    running: ProjectCode | None = None,
) -> tuple[Manifest, ProjectCode, Plugins]:
    layers = override_layers(overrides or {})

    def read(loader: Loader, folders: Folders) -> tuple[Manifest, ProjectCode, Plugins]:
        manifest = loader.load(path, "project", folders, layers) if path else None
        readable = manifest is not None or path is None
        manifest = manifest or loader.load(Document(Path("the defaults"), _DEFAULTS), "project", folders, layers)
        assert manifest is not None
        code = running or ProjectCode(_import_folders(manifest))
        code.complete = readable and not (manifest.has_fault(("code",)) or manifest.has_fault(("plugins",)))
        if running is None:
            code.refresh()
        plugins = Plugins(engine, manifest, code)
        manifest.folders = plugins.folders
        schemas = PluginSchemas(engine, plugins, manifest)
        manifest.folders = replace(manifest.folders, kinds=schemas.kinds())
        loader.used.update(manifest.folders.kinds.files)
        check_schema(manifest, "project")  # again, now that the plug-ins' keys are known
        plugins.load_configured(schemas.listed_keys)
        return manifest, code, plugins

    folders = Folders(path.parent if path else folder, kinds=engine_kinds(engine))
    own = loader.read(path) if path else None
    if own and isinstance(own.data, dict) and ("extends" in own.data or {"plugins", "python_path"} <= own.data.keys()):
        # The keys that say which plug-ins there are can name their files, so read until no more of them turn up.
        while not (found := read(Loader(Report()), folders)[0].folders).plugins.keys() <= folders.plugins.keys():
            folders = replace(found, plugins={**folders.plugins, **found.plugins}, kinds=folders.kinds)
    return read(loader, folders)


def _import_folders(manifest: Manifest) -> list[Path]:
    if "python_path" not in manifest.data:
        return [absolute(manifest.root)]
    folders = []
    for keys, text in manifest.items("python_path"):
        if folder := manifest.place(keys, text):
            folders.append(folder)
            if not folder.is_dir():
                manifest.fault(Code.MISSING_FILE, keys, f"there is no folder `{text}`")
    return folders


def _registry(manifest: Manifest, code: ProjectCode, plugins: Plugins) -> Registry:
    registry = Registry(more=plugins)
    declared = [(each.keys, each.records) for each in plugins]
    for keys, name in manifest.items("code"):
        module = code.module(manifest, keys, name)
        code.complete &= module is not None
        declared.append((keys, declared_in(module) if module else []))
    for keys, kinds in declared:
        for kind in kinds:
            plugins.owner_of_class(kind)  # a built-in one that the game's code imports is in use
            try:
                registry.add(kind)
            except EcsError as error:
                manifest.fault(Code.DUPLICATE, keys, str(error), "rename one of them")
    return registry


def _settings(manifest: Manifest, pipeline: Manifest | None, variables: Variables) -> Settings:
    settings = Settings(variables)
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
    return settings


def subclass_at(manifest: Manifest, code: ProjectCode, keys: Keys, reference: str, base: type[T]) -> type[T] | None:
    found = code.attribute(manifest, keys, reference)
    if isclass(found) and issubclass(found, base):
        return found
    if found is not None:
        manifest.fault(Code.PYTHON, keys, f"`{reference}` is not a subclass of cinder.{base.__name__}")
    return None


def _own_subsystems(manifest: Manifest, code: ProjectCode, plugins: Plugins) -> dict[str, type[Subsystem]]:
    tables = manifest.data.get("subsystems", {})
    provided = [*all_subsystems(plugins, {}), *(id for entry in plugins.dormant.values() for id in entry.subsystems)]
    own: dict[str, type[Subsystem]] = {}
    for name, table in tables.items():
        keys, nearest = ("subsystems", name), suggest(name, provided)
        hint = nearest if nearest.endswith("?") else 'a game\'s own names its class, as in `run = "logic:Weather"`'
        if name in provided and "run" in table:
            message = f"there is already a subsystem `{name}`, of the engine or of a plug-in"
            manifest.fault(Code.DUPLICATE, (*keys, "run"), message, "give the game's own another name", at_key=True)
        may_be_a_plugins = name in provided or ("run" not in table and "plugins" in manifest.data and not code.complete)
        if may_be_a_plugins or not manifest.require(keys, "run", hint):
            continue
        if kind := subclass_at(manifest, code, (*keys, "run"), table["run"], Subsystem):
            own[name] = kind
    places: dict[str, Keys] = {kind.id: each.keys for each in plugins for kind in each.plugin.subsystems}
    places |= {name: ("subsystems", name, "run") for name in own}
    for name, kind in all_subsystems(plugins, own).items():
        if isinstance(kind.dependencies, str):
            message = f"`dependencies` of `{kind.__name__}` is a string, not a list of ids"
            manifest.fault(Code.TYPE, places[name], message, f'write `["{kind.dependencies}"]`')
            continue
        for need in kind.dependencies:
            if plugins.owner_of_subsystem(need) is None and need not in tables:
                message = f"subsystem `{name}` depends on `{need}`, which does not exist"
                manifest.fault(Code.UNKNOWN_NAME, places[name], message, suggest(str(need), [*provided, *own]))
    kinds = all_subsystems(plugins, own)
    try:
        topological_order({name: [n for n in kind.dependencies if n in kinds] for name, kind in kinds.items()})
    except CycleError as cycle:
        manifest.fault(Code.CYCLE, places[cycle.path[0]], f"subsystems depend on each other: {cycle}")
    return own
