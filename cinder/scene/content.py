"""The files that components name: models, images, environment maps and material manifests."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar
from urllib.parse import quote

from cinder.assets.handles import TypedField
from cinder.assets.importers import Importers
from cinder.assets.material import Look
from cinder.assets.server import AssetServer
from cinder.core.errors import AssetError
from cinder.ecs import fields
from cinder.ecs.component import Record, fields_of
from cinder.ecs.values import Values
from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.diagnostics import Code, Location
from cinder.manifest.document import Keys
from cinder.manifest.loader import Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import PROJECT_PREFIX, Folders, prefix_of
from cinder.manifest.reach import Reach
from cinder.scene.table import SpawnTable

T = TypeVar("T")

Reader = Callable[["Content", Path], Any]
"""Loads a file, raising `AssetError`, `FileError` or `ManifestError`."""


class FieldFault(Protocol):
    def __call__(self, field: fields.Field, code: Code, message: str, hint: str = "") -> None: ...


@dataclass(frozen=True)
class EntityEntry:
    """One entry of a scene, for checks that span its components. A field that had a fault of its own is absent."""

    values: Values
    """By class, the fields that the scene gives, as arrays."""
    content: "Content"
    fault: FieldFault
    """`fault(Glow.power, Code.RANGE, "message")` reports an error at that field's line."""
    is_node: bool
    """Whether it is an override of a model's node."""

    @property
    def assets(self) -> AssetServer:
        return self.content.assets

    def check_ascending(self, kind: type[Record], low: str, high: str) -> None:
        """Reports it if one field of a component is more than another."""
        if (given := self.values.get(kind)) and {low, high} & given.keys():
            own = fields_of(kind)
            least, most = (given.get(name, own[name].default) for name in (low, high))
            if (least > most).any():
                default = "" if high in given else f", which is {most:g} unless given"
                message = f"`{kind.__name__}.{low}` is more than `{high}`{default}"
                self.fault(own[low if low in given else high], Code.RANGE, message)


class MessageUse(NamedTuple):
    locate: Callable[[], Location]
    plural: str | None


class ContentHooks(Protocol):
    """What a project's plug-ins say about its files."""

    importers: Importers
    complete: bool
    """False if a plug-in failed to load, which may have been the one to read a file."""

    def reader_of(self, field: fields.Field) -> Reader | None: ...

    def reader_of_kind(self, kind: str) -> Reader | None: ...

    def entity_checks(self) -> Sequence[Callable[[EntityEntry], None]]: ...

    def scene_checks(self) -> Sequence[Callable[[Any], None]]: ...

    def checked_components(self) -> Collection[type]:
        """Those of the plug-ins that check entities."""

    def find_plan(self, kind: type[T]) -> T | None: ...


class Content:
    def __init__(self, folders: Folders, loader: Loader, *, hooks: ContentHooks, config: Mapping[str, Any]) -> None:
        self.folders = folders
        self.root = folders.root
        self.reach = Reach(folders)
        self.hooks = hooks
        self.config = config
        """The project's table for each subsystem."""
        self.assets = AssetServer(folders, loader, config.get("assets"), importers=hooks.importers)
        self.shaders = ShaderFiles(folders)
        self.name_file = loader.named.add
        """For a file that content names outside any manifest, so that a pack has it."""
        self.row_names: Callable[[Path], Collection[str]] = lambda path: ()
        """Of the table in a file. This and the next two need the project's scenes, whose owner sets them."""
        self.check_prefab: Callable[[Path], None] = lambda path: None
        self.compile_scene: Callable[[Path], SpawnTable] = lambda path: SpawnTable()
        self.fields_read: dict[tuple[fields.Field, Path], None] = {}
        self.is_translated, self.is_validated = False, loader.is_validating
        self.messages: dict[str, MessageUse] = {}
        """The texts for the player that have been compiled, in a project that has translations."""

    def note_message(self, text: str, manifest: Manifest, keys: Keys, plural: str | None = None) -> None:
        if self.is_translated and (plural or text not in self.messages):
            self.messages[text] = MessageUse(partial(manifest.locate, keys), plural)

    def plan(self, kind: type[T]) -> T:
        """What a plug-in's `compile` returned, by its class."""
        if (found := self.hooks.find_plan(kind)) is None:
            raise AssetError(f"no plug-in has compiled a {kind.__name__}")
        return found

    def read_field(self, field: fields.Field, path: Path) -> Any:
        """The file in an asset field, loaded. None where nothing says how."""
        self.fields_read[field, path] = None
        if isinstance(field, fields.Prefab):
            return self.check_prefab(path)
        if isinstance(field, TypedField):
            return field.asset_type.load_in(self.assets, path)
        if read := self.hooks.reader_of(field):
            return read(self, path)
        return self.assets.value_of(entry) if (entry := self.assets.plugins_entry(path)) else None

    def read_manifest(self, kind: str, path: Path) -> Any:
        """Compiles a manifest that is an asset, and gives None for another kind. Raises `ManifestError`."""
        return read(self, path) if (read := self.hooks.reader_of_kind(kind)) else None

    def read_again(self, kinds: Collection[str]) -> None:
        """For manifests that were checked against a project which has changed."""
        for entry in [entry for entry in list(self.assets.entries.values()) if entry.kind in kinds]:
            self.assets.fill(entry, entry.latest)
            entry.shown = entry.shown and entry.latest

    @property
    def looks(self) -> list[Look]:
        """Those of the material manifests read so far."""
        return self.assets.loaded("material")

    def within_reach(self, reference: str) -> str:
        """A path from a save or, if that leads outside the game, one that names no file."""
        is_allowed = self.assets.locate(reference, lambda text: self.reach.allows(text, self.root))
        return reference if is_allowed else unreachable(reference)

    def portable(self, field: fields.Asset, reference: str) -> str:
        """An asset field's value as a saved world holds it."""
        if reference in field.keywords:
            return reference
        try:
            return self.assets.reference_to(self.assets.path_of(reference))
        except AssetError:
            return reference if prefix_of(reference) else PROJECT_PREFIX + reference


def unreachable(text: str) -> str:
    """A reference to no file, which still shows what was meant."""
    return f"{PROJECT_PREFIX}outside the game/{quote(text, safe='', errors='replace').replace('..', '%2E%2E')}"
