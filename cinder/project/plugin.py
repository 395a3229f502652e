"""How a feature joins the engine: the `plugin` that its module declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cinder.assets.handles import AssetStore, AssetType, Entry
from cinder.assets.importer import Importer
from cinder.core.errors import suggest
from cinder.core.subsystems import Subsystem
from cinder.ecs.component import Registry
from cinder.ecs.fields import Field
from cinder.input.bindings import InputMap
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.manifest import Manifest
from cinder.manifest.python_code import ProjectCode
from cinder.project.panel import Panel
from cinder.project.previews import Icon, Preview
from cinder.render.extract.extractor import Extractor
from cinder.render.pass_types import PassType
from cinder.scene.compiled_scene import CompiledScene
from cinder.scene.content import EntityEntry, Reader


class ManifestKind(AssetType[Any]):
    """Adds a kind of manifest. It is also the `AssetType` of such files.

    `schema` names a JSON Schema, beside the plug-in's module. A file's value is its data, or what `compile` returns
    when it is given a `Manifest` that fits the schema. `read` is for a plug-in that loads its files by itself:
    `validate` calls it instead.
    """

    def __init__(
        self,
        name: str,
        schema: str,
        *,
        compile: Callable[[Manifest], Any] | None = None,
        read: Reader | None = None,
        placeholder: Any = None,
    ) -> None:
        super().__init__(name, lambda source: source.load(source.path.name, self), placeholder=placeholder)
        self.schema, self.compile, self.reader = schema, compile, read

    def entry_in(self, store: AssetStore, path: Path) -> Entry:
        return store.manifest_entry(self.name, path)


@dataclass(frozen=True, kw_only=True)
class ProjectSource:
    """What a plug-in's `compile` is given. It reports faults with `manifest.fault`."""

    manifest: Manifest
    """The project's own manifest."""
    code: ProjectCode
    registry: Registry
    variables: Mapping[str, Any]
    """What expressions read, with their first values."""
    choices: Mapping[str, Sequence[Any]]
    """For those variables that have them."""
    input_map: InputMap
    named_manifests: list[tuple[str, Path]] = field(default_factory=list)

    def manifest_at(self, keys: Keys, kind: ManifestKind | str) -> Path | None:
        """The file that a key of the project names, if it has that key. The file is checked along with the project."""
        kind, kinds = kind.name if isinstance(kind, ManifestKind) else kind, self.manifest.folders.kinds
        if kinds.needed(kind) is None:
            raise ValueError(f"there is no kind `{kind}`; {suggest(str(kind), kinds.names)}")
        value: Any = self.manifest.data
        for key in keys:
            if (value := value.get(key)) is None:
                return None
        if path := self.manifest.file(keys, value):
            self.named_manifests.append((kind, path))
        return path


@dataclass(frozen=True, kw_only=True)
class PackNeeds:
    """What `cinder pack` must take for a plug-in. The plug-in's `pack` returns it. Patterns are globs with `/`."""

    files: Sequence[str] = ()
    """Patterns of its own files that nothing names, relative to its module."""
    suffixes: Sequence[str] = ()
    """Endings of the content that it reads, as in ".wav". Such a file goes in if the game names it."""
    modules: Sequence[str] = ()
    """Libraries that it needs, although it may not import them with a statement."""
    unused_modules: Sequence[str] = ()
    """Libraries that it imports only for what this game does not use. They stay out unless others need them."""
    library_files: Sequence[str] = ()
    """Patterns of libraries' files that no import leads to, relative to `site-packages`."""
    stripped_files: Sequence[str] = ()
    """Patterns of libraries' binaries whose debugging symbols are left out."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Plugin:
    """Everything that one feature adds. Paths are relative to the module that declares it."""

    requires: Sequence[str] = ()
    """Other plug-ins, which are loaded and merged before this one."""
    components: Sequence[type] = ()
    """Its components, resources and events."""
    subsystems: Sequence[type[Subsystem]] = ()
    """Its subsystems' classes. Each has an `id`, and is made with no arguments, once for each simulation."""
    schedule: str | None = None
    """A file that adds systems to the project's schedule."""
    pipeline: str | None = None
    """A file that adds passes and resources to the project's pipeline."""
    pass_types: Sequence[PassType] = ()
    """The types of pass that it adds."""
    extractors: Sequence[type[Extractor]] = ()
    """Each reads the world for the renderer: `scene.` variables, resources' values, and its pass types' draws."""
    kinds: Sequence[ManifestKind] = ()
    """The kinds of manifest that it adds."""
    importers: Sequence[Importer] = ()
    """The file formats that it adds."""
    project_schema: str | None = None
    """A JSON Schema of the keys that it adds to the project, and to the tables of its subsystems."""
    compile: Callable[[ProjectSource], Any] | None = None
    """Returns its plan: an immutable object of a class of its own, by which it is found again."""
    readers: Mapping[Field, Reader] = field(default_factory=dict)
    """For each of its asset fields, so that a scene's files are checked when it is compiled."""
    check_entity: Callable[[EntityEntry], None] | None = None
    """A function that checks one entity of a scene. It is given an `EntityEntry`."""
    check_scene: Callable[[CompiledScene], None] | None = None
    """A function that checks what spans entities. It is given each scene and prefab that has no other error."""
    kernels: Sequence[str] = ()
    """Modules that are slow to import. A game in a window imports them before its first frame."""
    panels: Sequence[type[Panel]] = ()
    """The panels that it adds to the debug overlay."""
    icons: Mapping[type, Icon] = field(default_factory=dict)
    """The editor's icon for each of its components."""
    previews: Mapping[type, Callable[[Any], Preview]] = field(default_factory=dict)
    """For each class of asset, a function that describes one to the overlay."""
    replay_notes: Callable[[Mapping[str, Mapping[str, Any]]], Mapping[str, str]] | None = None
    """Is given the project's `subsystems` table, and names what else its results depend on, such as a library's
    version. A recording holds these, and a replay that diverges lists those that have changed."""
    pack: Callable[[Mapping[str, Mapping[str, Any]]], PackNeeds] | None = None
    """Is given the project's `subsystems` table, and says what `cinder pack` cannot see from its files."""


@dataclass(frozen=True, kw_only=True)
class ToolTriggers:
    """What wakes a built-in plug-in that serves a game's author. Only a game that draws has any use for one."""

    argument: str
    """Of `App`. False switches its subsystems off, and a true value is handed to their `open`."""
    controls: Sequence[str] = ()
    """A press of any of them."""
    shows_faults: bool = False
    user_files: Sequence[str] = ()
    """Patterns of files in the user's folder, which are looked for at the start."""


@dataclass(frozen=True, kw_only=True)
class Builtin:
    """A plug-in that every project has. It is imported when a game first uses one of these names."""

    module: str
    classes: Sequence[str] = ()
    """Its components and resources."""
    subsystems: Sequence[str] = ()
    methods: Sequence[str] = ()
    """Those of `ctx` that lead to it."""
    kinds: Sequence[str] = ()
    keys: Sequence[str] = ()
    """Of the project. Their schema is the `project.schema.json` beside its module."""
    endings: Sequence[str] = ()
    """Of the files that its importers read."""
    pass_types: Sequence[str] = ()
    variables: Mapping[str, Any] = field(default_factory=dict)
    """As its extractors have them. These and the pass types let a pipeline be planned while it is dormant."""
    supplies: Sequence[str] = ()
    """As its extractors have them. A pass that reads one wakes it."""
    hints: Sequence[str] = ()
    """Words of the settings and pipelines that switch such a pass on."""
    panels: Sequence[str] = ()
    """Showing the overlay wakes it."""
    backends: Mapping[str, str] = field(default_factory=dict)
    """The library for each `backend` of its subsystem, the preferred one first. A replay uses the recorded one."""
    probe_remedy: str = ""
    """If it has a module `probe` for `cinder doctor`: what to do should that crash or hang."""
    tool: ToolTriggers | None = None
    requires: Sequence[str] = ()
    """As its `Plugin` does; they come before it. With one of them off the list, it is off the list too."""

    @property
    def name(self) -> str:
        return self.module.rpartition(".")[2]

    @property
    def required_names(self) -> list[str]:
        return [f"{ENGINE_SCOPE}:{name}" for name in self.requires]

    @property
    def words(self) -> list[str]:
        """Those by which a game's files show that they use it."""
        return [*self.classes, *self.subsystems, *self.methods, *self.hints]
