"""Loads each asset file once, knows what it was made from, and unloads what nothing uses."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote
from weakref import WeakSet

from cinder.assets.cache import Cache
from cinder.assets.cooked_model import decode_model
from cinder.assets.cooking_process import CookingProcess
from cinder.assets.foreign import refuse_foreign
from cinder.assets.gltf import split_scene
from cinder.assets.handles import AssetHandle, AssetSource, AssetType, Attempt, Entry, reading_as
from cinder.assets.image import Image, LiveImage
from cinder.assets.importer import Importer
from cinder.assets.importers import ENGINE_FORMATS, IMAGES, Importers, import_image, import_with
from cinder.assets.ktx2 import decode_ktx2
from cinder.assets.memory import MEMORY_PREFIX, Made, MemoryAssets, is_in_memory, memory_path, reference_of
from cinder.assets.mesh import MeshData
from cinder.assets.model import ModelData
from cinder.assets.panorama import as_panorama
from cinder.assets.progress import showing_progress
from cinder.assets.recipes import MODEL, PANORAMA, Cooked, Job, cook, job_for, kind_by_name
from cinder.assets.sources import stamp_of
from cinder.assets.texture import COLOR
from cinder.assets.watching import folders_in
from cinder.core.errors import AssetError, CinderError, FileError
from cinder.core.files import absolute, display_path, read_bytes, real_path
from cinder.core.log import Level, Log
from cinder.manifest.diagnostics import Code, ManifestError, Report
from cinder.manifest.document import ENGINE_SCOPE, Document
from cinder.manifest.loader import SUFFIXES, Loader, read_document
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import Folders, MissingFile
from cinder.manifest.python_code import raised_in

T = TypeVar("T")

_IMPORTED, _MANIFEST, _MESH = "imported", "manifest", "mesh"


class _Thread(threading.local):
    def __init__(self) -> None:
        self.reading: dict[Entry, Attempt] = {}  # innermost last
        self.cooking_process: CookingProcess | None = None


class AssetServer:
    """Everything here happens at once, on the calling thread. The `Assets` subsystem adds streaming and reloading."""

    def __init__(
        self,
        folders: Folders,
        loader: Loader | None = None,
        config: Mapping[str, Any] | None = None,
        *,
        importers: Importers = ENGINE_FORMATS,
    ) -> None:
        self.folders = folders
        self.importers = importers
        self.cache = Cache()
        self.derived_names: set[str] = set()
        self.compress = bool((config or {}).get("compress_textures", False))
        self.entries: dict[tuple[str, Path], Entry] = {}
        self.engine_kinds: dict[str, Callable[[Path], Entry]] = {}
        """The built-in kinds of manifest that load with no `AssetType`."""
        self.memory = MemoryAssets()
        self._in_memory: dict[Path, set[str]] = {}  # the kinds of entry that each has had
        self.shared: dict[tuple[str, Path], Attempt] = {}
        """What another server has read, for entries to start with."""
        self.arrivals = 0
        """Rises whenever some handle's value changes."""
        self.departures = 0
        """Rises whenever a value has been unloaded or replaced."""
        self.stream: Callable[[Entry], None] | None = None
        """Takes the requests for what is not loaded yet."""
        self.cooked: Callable[[Job], Cooked] = self._cooked
        self.thread = _Thread()
        self._loader = loader or Loader(Report())

    def path_of(self, reference: str) -> Path:
        """The file that the value of an `Asset` field names. A bare path is relative to the project."""
        try:
            return self.locate(reference, self.folders.find)
        except MissingFile as missing:
            raise AssetError("; ".join(filter(None, [str(missing), missing.hint]))) from None

    def locate(self, text: str, find: Callable[[str], T]) -> Path | T:
        """What stands for a name in memory, or else what `find` makes of a path."""
        is_a_name = text.startswith(MEMORY_PREFIX) and not self.folders.is_in_plugin(text)
        return memory_path(text) if is_a_name else find(text)

    def reference_to(self, path: Path) -> str:
        """How an `Asset` field names it."""
        return reference_of(path) if is_in_memory(path) else self.folders.reference_to(path)

    def _place_of(self, reference: str) -> Path:
        """Where a file that is missing may yet appear."""
        try:
            return self.folders.join(reference.replace("\0", ""))
        except MissingFile:
            return self.folders.root / quote(reference, safe="", errors="replace")

    # Values

    def load(self, kind: str, path: Path, read: Callable[[Path], T]) -> T:
        """What `read` made of the file, or the error that it raised. It stays loaded, and follows the file."""
        entry = self.entry(kind, path, read)
        entry.kept = True
        value: T = self.value_of(entry)
        return value

    def derived(self, key: bytes, make: Callable[[], bytes]) -> bytes:
        """What `make` works out from the content that `key` holds. It is kept with the cooked assets, and packed."""
        name = hashlib.sha256(key).hexdigest()[:32]
        if (data := self.cache.find_derived(name)) is None:
            data = make()
            with suppress(FileError):
                self.cache.write_derived(name, data)
        self.derived_names.add(name)
        return data

    def loaded(self, kind: str | None = None) -> list[Any]:
        attempts = [entry.latest for entry in list(self.entries.values()) if kind in (None, entry.kind)]
        return [attempt.value for attempt in attempts if attempt and attempt.successes]

    def manifest(self, kind: str, path: Path, compile: Callable[[Manifest], T]) -> T:
        """What `compile` made of a manifest. Raises `ManifestError` if either reported an error."""
        return self.load(kind, path, partial(self.read_manifest, kind, compile))

    def model(self, path: Path) -> ModelData:
        model: ModelData = self.value_of(self.model_entry(path))
        return model

    def texture(self, path: Path, use: str = COLOR) -> Image:
        """Cooked for the GPU. The use may also be `PANORAMA`."""
        texture: Image = self.value_of(self.texture_entry(path, use))
        return texture

    def image(self, path: Path) -> Image:
        """As the file has it."""
        if is_in_memory(path):
            return self.memory.image(path)
        return self.load("image", path, lambda path: import_image(self.importers.like(IMAGES, path), path, self._read))

    def imported(self, path: Path, usual: Importer) -> Any:
        """For the reader of a plug-in's type of asset: what `usual`, or another importer of that type, returns."""
        return import_with(self.importers.like(usual, path), self._source(path))

    # Entries

    def entry(
        self, kind: str, path: Path, read: Callable[[Path], Any], *, shareable: bool = True, names_classes: bool = False
    ) -> Entry:
        key = (kind, path if (in_memory := is_in_memory(path)) else real_path(path))
        if (entry := self.entries.get(key)) is None:
            if in_memory:
                self._in_memory.setdefault(path, set()).add(kind)
            own_path, shareable = path if in_memory else absolute(path), shareable and not in_memory
            entry = Entry(kind, own_path, read, kept=False, shareable=shareable, names_classes=names_classes)
            if (known := self.shared.pop(key, None)) and all(
                stamp_of(file) == was for file, was in known.files.items()
            ):
                entry.latest = known
            entry = self.entries.setdefault(key, entry)
        entry.idle = 0.0
        return entry

    def model_entry(self, path: Path) -> Entry:
        path, scene = split_scene(path)
        return self.entry(f"{MODEL} {scene}".strip(), path, partial(self._read_model, scene))

    def mesh_entry(self, path: Path) -> Entry:
        """A model as one `MeshData`, or None if it has nothing to draw."""
        file, scene = split_scene(path)
        return self.entry(f"{_MESH} {scene}".strip(), file, partial(self._read_mesh, path))

    def texture_entry(self, path: Path, use: str = COLOR) -> Entry:
        return self.entry(use, path, partial(self._read_texture, use))

    def typed_entry(self, type: AssetType[Any], path: Path) -> Entry:
        return self.entry(f"{type.name}@{id(type)}", path, partial(self._read_typed, type), shareable=False)

    def manifest_entry(self, kind: str, path: Path) -> Entry:
        """For a listed plug-in's kind, which is its data or what the kind's `compile` makes of that."""
        known = self.folders.kinds.written(kind)
        if known is None or known.scope == ENGINE_SCOPE:
            raise AssetError(f"none of the project's plug-ins has `{kind}` among its `kinds`")
        return self.entry(known.full_name, path, partial(self._read_listed, known.full_name), shareable=False)

    def entry_by_name(self, path: Path) -> Entry:
        """For a file of which nothing says what it is."""
        if is_in_memory(path):
            is_mesh = isinstance(self.memory.made.get(path), MeshData)
            return self.model_entry(path) if is_mesh else self.texture_entry(path)
        if kind := kind_by_name(path, self.importers):
            return self.model_entry(path) if kind == MODEL else self.texture_entry(path, kind)
        if importer := self.importers.find(path):
            if isinstance(importer.makes, AssetType):
                return self.typed_entry(importer.makes, path)
            return self.entry(_IMPORTED, path, self._read_imported, shareable=False)
        if path.suffix.lower() in SUFFIXES and (entry := self.plugins_entry(path)) and entry.kind in self.engine_kinds:
            return entry
        if path.suffix.lower() in SUFFIXES and self.folders.kinds.listed:
            return self.entry(_MANIFEST, path, self._read_any_listed, shareable=False)
        refuse_foreign(path)
        message = "is not named as a model or an image is, so it needs an AssetType or a plug-in's importer"
        raise AssetError(f"`{display_path(path)}` {message}")

    def plugins_entry(self, path: Path) -> Entry | None:
        """As `entry_by_name`, but None unless it is a table, or a listed plug-in has its ending or its kind."""
        if self.importers.find_listed(path):
            return self.entry_by_name(path)
        if path.suffix.lower() in SUFFIXES:
            quiet = Loader(Report())
            known = quiet.kind_of(document, self.folders.kinds) if (document := quiet.read(path)) else None
            if known and known.scope == ENGINE_SCOPE and known.name in self.engine_kinds:
                return self.engine_kinds[known.name](path)
            return self.manifest_entry(known.full_name, path) if known in self.folders.kinds.listed and known else None
        return None

    def use(self, folders: Folders, importers: Importers) -> list[Entry]:
        """Takes up a project that has been compiled anew. Returns what a changed importer or kind has read."""
        kinds = {each.full_name for each in folders.kinds.listed if each not in self.folders.kinds.listed}
        before, self.folders, self.importers = self.importers, folders, importers
        return [
            entry
            for entry in list(self.entries.values())
            if entry.kind in kinds
            or (kinds and entry.kind == _MANIFEST)
            or before.find_listed(entry.path) is not importers.find_listed(entry.path)
        ]

    def put(self, path: Path, made: Made | None, log: Log) -> None:
        """Adds, replaces or, with None, removes what is in memory, for everything that uses it."""
        self.arrivals += self.memory.put(path, made)
        for key in sorted((kind, path) for kind in self._in_memory.get(path, ())):
            if (entry := self.entries.get(key)) is None or (last := entry.latest) is None:
                continue
            if isinstance(last.value, LiveImage) and not (last.error or isinstance(made, MeshData)):
                continue
            if entry.handles:
                self.fill(entry, last)
                self.arrive(entry, log, frees=key[0] != _MESH)  # the renderer puts a new mesh in the old one's place
            else:  # whoever wants it reads it again
                del self.entries[key]
                self.arrivals, self.departures = self.arrivals + 1, self.departures + (entry.shown is not None)

    def value_of(self, entry: Entry) -> Any:
        attempt = self.fill(entry)
        for outer in list(self.thread.reading.values())[-1:]:
            outer.needs[entry] = attempt.successes
        if attempt.error and not attempt.successes:
            raise attempt.error.with_traceback(None)
        return attempt.value

    def fill(self, entry: Entry, outdated: Attempt | None = None) -> Attempt:
        """Reads the file if that has not been tried, or not since the attempt that is `outdated`."""
        reading = self.thread.reading
        if entry in reading:
            raise AssetError("assets need each other: " + " -> ".join(display_path(e.path) for e in [*reading, entry]))
        if (last := entry.latest) is not None and last is not outdated:
            return last
        with entry.lock:
            if (last := entry.latest) is not None and last is not outdated:
                return last
            attempt = reading[entry] = Attempt(last and last.value, last.successes if last else 0, None, {}, {})
            for path in last.files if last else ():
                self._loader.documents.pop(path, None)
            try:
                self.depend_on(entry.path)
                attempt = attempt._replace(value=entry.read(entry.path), successes=attempt.successes + 1)
            except CinderError as error:
                held = {need: need.latest.successes for need in (last.needs if last else ()) if need.latest}
                attempt = attempt._replace(error=error, needs=held | attempt.needs)
            finally:
                del reading[entry]
            entry.latest = attempt
            return attempt

    def try_reading(self, entry: Entry) -> Attempt:
        """Reads the file as it is now, and leaves the entry as it is."""
        return self.fill(replace(entry, handles=WeakSet()), entry.latest)

    def depend_on(self, path: Path) -> None:
        """Says that the asset being read comes from this file too, whether it exists or not."""
        for attempt in list(self.thread.reading.values())[-1:] if not is_in_memory(path) else ():
            attempt.files.setdefault(path, stamp_of(path))

    def request(
        self,
        reference: str,
        entry_at: Callable[[Path], Entry],
        log: Log,
        *,
        wait: bool = False,
        placeholder: Any = None,
    ) -> AssetHandle[Any]:
        """A failure is logged once. A file that is missing is an asset that has failed, and may yet appear."""
        try:
            entry = entry_at(self.path_of(reference))
        except AssetError as missing:
            entry = entry_at(self._place_of(reference))
            entry.latest = entry.latest or Attempt(None, 0, missing, {entry.path: stamp_of(entry.path)}, {})
        if entry.shown is None and (wait or not entry.pending):
            if entry.latest is not None or wait or self.stream is None or is_in_memory(entry.path):
                self.arrive(entry, log, quietly=entry.latest is not None)
            else:
                self.stream(entry)
        return AssetHandle(entry, placeholder)

    def arrive(self, entry: Entry, log: Log, *, quietly: bool = False, frees: bool = True) -> None:
        """Shows the latest attempt to the handles. `quietly` is for a file whose warnings its scene has given."""
        before, attempt = entry.shown, self.fill(entry)
        if attempt is before:
            return
        entry.shown = attempt
        if attempt.error:
            if not (before and str(before.error) == str(attempt.error)):
                log.write(Level.ERROR, str(attempt.error), labelled=not isinstance(attempt.error, ManifestError))
            return
        self.arrivals += 1
        self.departures += frees and attempt.successes > 1
        if isinstance(attempt.value, ModelData) and not quietly and attempt.successes == 1:
            for warning in attempt.value.warnings:
                log.once(f"{display_path(entry.path)}: {warning}")

    def unload(self, elapsed: float, patience: float) -> None:
        """Unloads what has had no handle for `patience` seconds, unless something that stays needs it."""
        entries, staying = dict(self.entries), []
        for entry in entries.values():
            entry.idle = 0.0 if (held := entry.handles or entry.kept or entry.pending) else entry.idle + elapsed
            staying += [entry] if held or entry.idle < patience else []
        reached = set(staying)
        while staying:
            entry = staying.pop()
            needs = {need for attempt in (entry.latest, entry.shown) if attempt for need in attempt.needs} - reached
            reached |= needs
            staying += needs
        for key, entry in entries.items():
            if entry not in reached:
                del self.entries[key]
                self.departures += 1
                for path in entry.latest.files if entry.latest else ():
                    self._loader.documents.pop(path, None)

    # Readers

    def read_manifest(
        self,
        kind: str,
        compile: Callable[[Manifest], T],
        path: Path,
        *,
        fragments: Callable[[Loader], Sequence[Document]] = lambda loader: (),
    ) -> T:
        loader = self._loader.reporting_to(Report())
        manifest = loader.load(path, kind, self.folders, fragments=fragments(loader))
        for used in loader.used | {each.location.path for each in loader.report}:
            self.depend_on(used)
        compiled = [compile(manifest)] if manifest else []
        if any(each.code is Code.MISSING_FILE for each in loader.report):
            for folder in folders_in(self.folders.root, *self.folders.plugins.values()):
                self.depend_on(folder)
        if not compiled or loader.report.count("error"):
            raise ManifestError(*loader.report)
        self._loader.report.add(*loader.report)
        return compiled[0]

    def _read(self, path: Path) -> bytes:
        self.depend_on(path)
        return read_bytes(path)

    def _source(self, path: Path) -> AssetSource:
        return AssetSource(path, self._read, self)

    def _read_typed(self, type: AssetType[T], path: Path) -> T:
        importer = self.importers.find_listed(path)
        other_format = importer if importer and isinstance(importer.makes, AssetType) else None
        with reading_as(type.name, path):
            read = other_format.read if other_format and other_format.type_name == type.name else type.read
            return read(self._source(path))

    def _read_imported(self, path: Path) -> Any:
        if (importer := self.importers.find(path)) is None:
            raise AssetError(f"no importer reads {display_path(path)} any more")
        return import_with(importer, self._source(path))

    def _read_any_listed(self, path: Path) -> Any:
        loader, kinds = self._loader.reporting_to(Report()), self.folders.kinds
        document = loader.documents[path] = read_document(path, loader.report)
        if (known := loader.kind_of(document, kinds)) is None:
            raise ManifestError(*loader.report)
        if known.scope == ENGINE_SCOPE:
            raise AssetError(f"{display_path(path)} has the built-in kind `{known.name}`, so it needs an AssetType")
        return self._read_listed(known.full_name, path)

    def _read_listed(self, kind: str, path: Path) -> Any:
        return self.read_manifest(kind, partial(_compiled, kind), path)

    def _read_texture(self, use: str, path: Path) -> Image:
        if is_in_memory(path):
            return as_panorama(self.memory.image(path)) if use == PANORAMA else self.memory.texture(path, use)
        return decode_ktx2(display_path(path), self.cooked(self.job(use, path)).parts[0])

    def _read_mesh(self, path: Path, file: Path) -> MeshData | None:
        return (self.memory.model(path) if is_in_memory(path) else self.model(path)).as_one_mesh()

    def _read_model(self, scene: str, path: Path) -> ModelData:
        if is_in_memory(path):
            return self.memory.model(path)
        name, cooked = display_path(path), self.cooked(self.job(MODEL, path, scene))
        images: dict[tuple[str, str, int], Image] = {}

        def image_at(place: Any) -> Image:
            part, where, number = key = tuple(place)
            try:
                if where == "link":
                    return self.texture(cooked.links[number].path, cooked.links[number].kind)
            except (AssetError, FileError) as error:
                raise AssetError(f"{name}: {part}: {error}") from error
            if key not in images:
                images[key] = decode_ktx2(f"{part} of {name}", cooked.parts[number])
            return images[key]

        return decode_model(name, cooked.parts[0], image_at)

    def job(self, kind: str, path: Path, scene: str = "") -> Job:
        return job_for(kind, path, self.importers, compress=self.compress, scene=scene)

    def _cooked(self, job: Job) -> Cooked:
        """From the cache, which is filled first if need be. Where it cannot be written, from memory."""
        if (cooked := self.cache.find(job)) is None:
            with showing_progress(job.path):
                cooked = self._cook(job)
        for path in [*cooked.sources, *(folders_in(job.path.parent) if cooked.sought else ())]:
            self.depend_on(path)
        return cooked

    def _cook(self, job: Job) -> Cooked:
        if not job.importer and (cooking_process := self.thread.cooking_process):
            with suppress(OSError):
                reply = cooking_process.cook(job)
                if reply.error:
                    for source in reply.sources:
                        self.depend_on(Path(source))
                    raise AssetError(reply.error)
                if cooked := self.cache.find(job):
                    return cooked
        cooked = cook(job, self.depend_on)
        with suppress(FileError):
            self.cache.write(job, cooked)
        return cooked


def _compiled(kind: str, manifest: Manifest) -> Any:
    """A plug-in's `compile` sees only manifests that fit its schema."""
    known = manifest.folders.kinds.needed(kind)
    if known is None or manifest.report.count("error"):
        return None
    manifest.data = deepcopy(manifest.data)  # the files' own is shared
    if known.compile is None:
        return {key: value for key, value in manifest.data.items() if key not in ("kind", "extends")}
    try:
        return known.compile(manifest)
    except ManifestError as error:
        manifest.report.add(*error.diagnostics)
    except Exception as error:
        raised = raised_in(f"`compile` of the kind `{known.name}`", error, where := manifest.locate(("kind",)))
        hint = raised.hint or f"at {raised.location}" * (raised.location != where)
        manifest.report.add(replace(raised, location=where, hint=hint))
    return None
