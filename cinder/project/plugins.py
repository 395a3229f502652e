"""A project's plug-ins: finding them, putting them in order, and importing a built-in one once it is used."""

import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from cinder.assets.handles import reading_as
from cinder.assets.importer import Importer
from cinder.assets.importers import Importers
from cinder.core.errors import CinderError
from cinder.core.files import absolute
from cinder.ecs.component import Record
from cinder.ecs.fields import Field
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import BUILTIN_PREFIX, PROJECT_PREFIX, Folders
from cinder.manifest.python_code import ProjectCode, raised_in
from cinder.project.plugin import Builtin, ManifestKind, Plugin, ProjectSource
from cinder.project.plugin_checks import check_clashes, fault_in
from cinder.project.plugin_importers import stamped_importers
from cinder.project.unlisted_plugins import declarations_in, declarer_of
from cinder.scene.content import Content, EntityEntry, Reader

T = TypeVar("T")


@dataclass(frozen=True)
class Engine:
    """What every project starts from."""

    core: Plugin
    builtin: Sequence[Builtin]
    taken_ids: Collection[str] = ()
    """Names that no subsystem of a plug-in can have."""


@dataclass(frozen=True, kw_only=True)
class Loaded:
    name: str
    """As the project lists it, or `cinder:NAME` for a built-in one."""
    scope: str
    """What stands before the colon in the full names of its classes and files."""
    plugin: Plugin
    folder: Path
    requires: tuple[str, ...] = ()
    keys: Keys = ("kind",)
    """Where the project's manifest asks for it."""

    @property
    def records(self) -> list[type[Record]]:
        return [kind for kind in self.plugin.components if issubclass(kind, Record)]


def builtin_name(entry: Builtin) -> str:
    return f"{ENGINE_SCOPE}:{entry.name}"


def builtin_folder(entry: Builtin) -> Path:
    """Found without importing it."""
    spec = find_spec(entry.module)
    assert spec and spec.origin
    return Path(spec.origin).parent


class Plugins:
    """Importing one more built-in plug-in changes no result, so simulations that share a project share this too."""

    def __init__(self, engine: Engine, manifest: Manifest, code: ProjectCode) -> None:
        self.builtin: dict[str, Builtin] = {}
        for entry in engine.builtin:
            if all(name in self.builtin for name in entry.required_names):
                self.builtin[builtin_name(entry)] = entry
        core = Loaded(name=ENGINE_SCOPE, scope=ENGINE_SCOPE, plugin=engine.core, folder=Path(__file__).parents[1])
        self.loaded = {core.name: core}
        """In order: the engine's core, the built-in ones, and the project's list. Each comes after what it requires."""
        self._manifest, self._code = manifest, code
        self._source: ProjectSource | None = None
        self._plans: dict[str, Any] = {}
        self._lock = threading.RLock()  # the loading thread can meet a plug-in's kind of file
        listed = manifest.items("plugins")
        self._listed, self._failed = [name for _, name in listed], set[str]()
        for keys, name in listed:
            self._take_listed(name, keys, chain=())
        self.complete = not (self._failed or manifest.has_fault(("plugins",)))
        """Whether all that the project lists are here."""
        self._taken_keys: Collection[str] = ()
        self.importers = self._importers()
        declared = [(each.name, each.keys, each.plugin) for each in self if each.scope != ENGINE_SCOPE]
        ids = [kind.id for kind in engine.core.subsystems] + [id for each in engine.builtin for id in each.subsystems]
        check_clashes(manifest, declared, engine_subsystems=[*ids, *engine.taken_ids])

    @property
    def folders(self) -> Folders:
        listed = {each.name: each.folder for each in self if each.scope != ENGINE_SCOPE}
        return Folders(self._manifest.root, listed, [builtin_folder(entry) for entry in self.builtin.values()])

    def __iter__(self) -> Iterator[Loaded]:
        return iter(self.loaded.values())

    # Built-in ones, on demand

    def load(self, name: str) -> Loaded:
        with self._lock:
            if name not in self.loaded:
                module = import_module(self.builtin[name].module)
                requires = tuple(self.load(f"{ENGINE_SCOPE}:{need}").name for need in module.plugin.requires)
                folder = builtin_folder(self.builtin[name])
                self._add(Loaded(name=name, scope=ENGINE_SCOPE, plugin=module.plugin, folder=folder, requires=requires))
            return self.loaded[name]

    def load_configured(self, taken_keys: Collection[str]) -> None:
        """Those that have keys in the project. What a listed plug-in has declared, no built-in one sees."""
        self._taken_keys, data = taken_keys, self._manifest.data
        ids = {id for id, table in data.get("subsystems", {}).items() if table.keys() - {"enabled"}}
        keys = data.keys() - set(taken_keys)
        self.load_where(lambda entry: not (ids.isdisjoint(entry.subsystems) and keys.isdisjoint(entry.keys)))

    def load_all(self) -> None:
        """For commands that list what there is."""
        for name in self.builtin:
            self.load(name)

    def load_where(self, has_it: Callable[[Builtin], bool]) -> list[Loaded]:
        return [self.load(name) for name, entry in self.builtin.items() if has_it(entry)]

    @property
    def dormant(self) -> dict[str, Builtin]:
        """The built-in ones that nothing has used."""
        return {name: entry for name, entry in self.builtin.items() if name not in self.loaded}

    def owner_of_class(self, kind: type) -> Loaded | None:
        self.load_where(lambda entry: kind.__name__ in entry.classes and self.scope_of_class(kind) == ENGINE_SCOPE)
        return next((each for each in self if kind in each.plugin.components), None)

    def owner_of_subsystem(self, id: str) -> Loaded | None:
        self.load_where(lambda entry: id in entry.subsystems)
        return next((each for each in self if any(kind.id == id for kind in each.plugin.subsystems)), None)

    # For the registry

    def records_beside(self, name: str) -> list[type[Record]]:
        """The classes of the built-in plug-in that has one of this name."""
        return [kind for each in self.load_where(lambda entry: name in entry.classes) for kind in each.records]

    def record_names(self) -> list[str]:
        return [name for entry in self.builtin.values() for name in entry.classes]

    def unlisted_hint(self, name: str) -> str:
        scope, _, own = name.rpartition(":")
        if scope and scope not in self.loaded and scope != PROJECT_PREFIX[:-1]:
            return f'`{scope}` is not one of the project\'s plug-ins; add "{scope}" to `plugins`'
        if (found := declarer_of(own, self._importable)) and found not in self.loaded:
            return f'plug-in `{found}` has it; add "{found}" to `plugins` in the project'
        if (found := declarer_of(own, self._with_engine)) and f"{ENGINE_SCOPE}:{found}" not in self.builtin:
            return f"the built-in plug-in `{found}` has it, and has been left out of this engine"
        return ""

    @cached_property
    def _importable(self) -> dict[str, set[str]]:
        return declarations_in(map(Path, [*self._code.folders, *sys.path]))

    @cached_property
    def _with_engine(self) -> dict[str, set[str]]:
        return declarations_in(builtin_folder(entry).parent for entry in self.builtin.values())

    def scope_of_class(self, kind: type) -> str:
        listed = ((each.scope, each.plugin) for each in self)
        imported = (getattr(sys.modules.get(entry.module), "plugin", None) for entry in self.dormant.values())
        declarers = [*listed, *((ENGINE_SCOPE, plugin) for plugin in imported if plugin)]
        return next((scope for scope, plugin in declarers if kind in plugin.components), "")

    def scope_of_module(self, module: str) -> str:
        scopes = {entry.module: ENGINE_SCOPE for entry in self.builtin.values()}
        scopes |= {each.name: each.scope for each in self if each.scope != ENGINE_SCOPE}
        while module and module not in scopes:
            module = module.rpartition(".")[0]
        return scopes.get(module, "")

    def scopes_seen_from(self, scope: str) -> list[str]:
        """A plug-in knows its own names, those of what it requires, and the engine's."""
        found = [scope]
        for name in found:
            needs = self.loaded[name].requires if name in self.loaded else ()
            found += [need for need in needs if need not in found and need not in self.builtin]
        return list(dict.fromkeys([*found, ENGINE_SCOPE]))

    # For a project's content

    def reader_of(self, field: Field) -> Reader | None:
        return next((each.plugin.readers[field] for each in self if field in each.plugin.readers), None)

    def reader_of_kind(self, kind: str) -> Reader | None:
        """None for the kinds that a project is made of, which are no assets."""
        if (known := self._manifest.folders.kinds.needed(kind)) is None:
            return None
        self.load_where(lambda entry: known.scope == ENGINE_SCOPE and known.name in entry.kinds)
        own = next(
            own for each in self for own in each.plugin.kinds if (each.scope, own.name) == (known.scope, known.name)
        )
        return own.reader if known.scope == ENGINE_SCOPE else partial(_read_listed, own)

    def _importers(self) -> Importers:
        listed: dict[Importer, str] = {}
        for each in [each for each in self if each.scope != ENGINE_SCOPE]:
            listed |= stamped_importers(each.name, each.plugin.importers, self._code)
        names = {ending: name for name, entry in self.builtin.items() for ending in entry.endings}
        return Importers(listed, {ending: partial(self._importers_of, name) for ending, name in names.items()})

    def _importers_of(self, name: str) -> Sequence[Importer]:
        return self.load(name).plugin.importers

    def entity_checks(self) -> list[Callable[[EntityEntry], None]]:
        return [each.plugin.check_entity for each in self if each.plugin.check_entity]

    def scene_checks(self) -> list[Callable[[Any], None]]:
        return [each.plugin.check_scene for each in self if each.plugin.check_scene]

    def checked_components(self) -> set[type]:
        checking = [each.plugin for each in self if each.plugin.check_entity and each.name != ENGINE_SCOPE]
        return {kind for plugin in checking for kind in plugin.components}

    # Plans

    def compile(self, source: ProjectSource, *engines_plans: object) -> None:
        """Makes each one's plan, now or when it is loaded."""
        self._source, self._plans = source, self._plans | {f":{type(each).__name__}": each for each in engines_plans}
        for each in list(self):
            self._compile(each, source)

    def find_plan(self, kind: type[T]) -> T | None:
        return next((plan for plan in self._plans.values() if isinstance(plan, kind)), None)

    def _compile(self, loaded: Loaded, source: ProjectSource) -> None:
        if loaded.plugin.compile and loaded.name not in self._plans:
            if loaded.scope == ENGINE_SCOPE and self._taken_keys:
                source = replace(source, manifest=copy(source.manifest))
                source.manifest.data = {
                    key: own for key, own in source.manifest.data.items() if key not in self._taken_keys
                }
            try:
                self._plans = self._plans | {loaded.name: loaded.plugin.compile(source)}
            except Exception as error:
                where = self._manifest.locate(loaded.keys)
                self._manifest.report.add(raised_in(f"`compile` of plug-in `{loaded.name}`", error, where))

    def _add(self, loaded: Loaded) -> None:
        found = self.loaded | {loaded.name: loaded}
        self.loaded = {name: found[name] for name in [ENGINE_SCOPE, *self.builtin, *found] if name in found}
        if self._source:
            self._compile(loaded, self._source)

    # The project's list

    def _take_listed(self, name: str, keys: Keys, chain: tuple[str, ...]) -> str | None:
        """Loads it after what it requires, and returns its name. None means that a fault has been reported."""
        if builtin := self._builtin_called(name, is_required=bool(chain)):
            return self.load(builtin).name
        if name in self.loaded or name in self._failed:
            return name if name in self.loaded else None
        if name in chain:
            cycle = " -> ".join([*chain[chain.index(name) :], name])
            self._manifest.fault(Code.CYCLE, keys, f"plug-ins require each other: {cycle}")
            return None
        if found := self._import(name, keys, required_by=chain[-1:]):
            plugin, folder = found
            requires = [self._take_listed(need, keys, (*chain, name)) for need in plugin.requires]
            if None not in requires:
                needs = tuple(filter(None, requires))
                self._add(Loaded(name=name, scope=name, plugin=plugin, folder=folder, requires=needs, keys=keys))
                return name
        self._failed.add(name)
        self._code.complete = False
        return None

    def _builtin_called(self, name: str, *, is_required: bool) -> str | None:
        """A module of the same name that the project lists comes first."""
        full = name if name.startswith(f"{ENGINE_SCOPE}:") else f"{ENGINE_SCOPE}:{name}"
        is_shadowed = full != name and (name in self._listed or not is_required) and self._code.can_import(name)
        return full if full in self.builtin and not is_shadowed else None

    def _import(self, name: str, keys: Keys, required_by: Iterable[str]) -> tuple[Plugin, Path] | None:
        manifest, asker = self._manifest, "".join(f", which `{other}` requires" for other in required_by)
        if f"{name}:" in (BUILTIN_PREFIX, PROJECT_PREFIX):
            manifest.fault(Code.PLUGIN, keys, f"a plug-in cannot be called `{name}`, as `{name}:` is taken")
            return None
        if not self._code.can_import(name):
            hint = self._code.suggest_module(name, [each.partition(":")[2] for each in self.builtin])
            hint = hint or "install it with pip, or put it in a folder of the project's `python_path`"
            manifest.fault(Code.PLUGIN, keys, f"there is no plug-in `{name}`{asker}", hint)
            return None
        if (module := self._code.module(manifest, keys, name)) is None:
            return None
        plugin = getattr(module, "plugin", None)
        if not isinstance(plugin, Plugin) or module.__file__ is None:
            hint = "its module needs `plugin = cinder.Plugin(...)`"
            manifest.fault(Code.PLUGIN, keys, f"`{name}`{asker and asker + ','} is not a plug-in", hint)
            return None
        if fault := fault_in(plugin):
            manifest.fault(Code.PLUGIN, keys, f"in plug-in `{name}`, {fault}")
            return None
        self._code.follow_plugin(name, absolute(module.__file__))
        return plugin, absolute(module.__file__).parent


def _read_listed(kind: ManifestKind, content: Content, path: Path) -> Any:
    """Raises only `ManifestError`."""
    try:
        with reading_as(kind.name, path):
            value = kind.load_in(content.assets, path)
            return kind.reader(content, path) if kind.reader else value
    except ManifestError:
        raise
    except CinderError as error:
        raise ManifestError(Diagnostic(Code.ASSET, str(error), Location(path))) from error
