"""The types of asset, and handles to loaded ones."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar
from weakref import WeakSet

from cinder.core.errors import AssetError, CinderError, StaleHandleError
from cinder.core.files import absolute, display_path, forward_slashes
from cinder.ecs import fields

T = TypeVar("T")
FileReader = Callable[[Path], bytes]


class Attempt(NamedTuple):
    """One reading of a file. After a failure, `value` is still that of the last success."""

    value: Any
    successes: int
    error: CinderError | None
    files: dict[Path, tuple[int, ...]]
    """Each with its stamp from before it was read."""
    needs: "dict[Entry, int]"
    """The assets that it loaded, each with its count of successes then."""


@dataclass(eq=False)
class Entry:
    """One file, read in one way. Any thread may replace `latest` under `lock`; the rest is the main thread's."""

    kind: str
    path: Path
    read: Callable[[Path], Any]
    kept: bool
    """Whether a feature loaded it with no handle, so that it must stay, and be read on the main thread."""
    shareable: bool = True
    """Whether nothing changes its value, so that other simulations can have the same object."""
    names_classes: bool = False
    """Whether it was compiled against the project's classes and settings, and so must be again when they change."""
    lock: Any = field(default_factory=threading.RLock)
    latest: Attempt | None = None
    shown: Attempt | None = None
    """What handles see. It catches up with `latest` when that arrives."""
    handles: "WeakSet[AssetHandle[Any]]" = field(default_factory=WeakSet)
    idle: float = 0.0
    pending: bool = False


class AssetStore(Protocol):
    """What a type of asset needs of the server."""

    def typed_entry(self, type: "AssetType[Any]", path: Path) -> Entry: ...

    def manifest_entry(self, kind: str, path: Path) -> Entry: ...

    def value_of(self, entry: Entry) -> Any: ...


class AssetSource:
    """The file that an `AssetType` or an `Importer` is reading. Hot reload watches every file read through it."""

    def __init__(self, path: Path, read: FileReader, store: AssetStore | None = None) -> None:
        """There is no `store` for a file that is being cooked."""
        self.path = path
        """Where the file is."""
        self.read_file = read
        self._store = store

    def read_bytes(self, name: str | None = None) -> bytes:
        """Returns the file's content. With `name`, it reads another file, named relative to this one."""
        return self.read_file(self.path if name is None else self._beside(name))

    def load(self, name: str, type: "AssetType[T]") -> T:
        """Loads another asset, named relative to this one. That asset stays loaded for as long as this one does."""
        if self._store is None:
            raise AssetError(f"{display_path(self.path)} is cooked, so its importer reads `{name}` with `read_bytes`")
        return type.load_in(self._store, self._beside(name))

    def _beside(self, name: str) -> Path:
        return absolute(self.path.parent / forward_slashes(name))


@contextmanager
def reading_as(what: str, path: Path) -> Iterator[None]:
    """An exception from a reader is most likely its parser's verdict on the file."""
    try:
        yield
    except CinderError:
        raise
    except Exception as error:
        raise AssetError(f"{display_path(path)} cannot be read as {what}: {type(error).__name__}: {error}") from error


class AssetType(Generic[T]):
    """Declares a game's own kind of file.

    `read` is given an `AssetSource` and returns the asset. It may run on another thread, and `placeholder` stands in
    until it has returned.
    """

    def __init__(self, name: str, read: Callable[[AssetSource], T], *, placeholder: T | None = None) -> None:
        self.name = name
        self.placeholder = placeholder
        self.read = read

    def field(self, default: str = "", *, doc: str = "") -> fields.Asset:
        """Returns a component's field that names such a file. Compiling a scene reads the file and reports faults."""
        made = TypedField(default, doc=doc)
        made.asset_type = self
        return made

    def load_in(self, store: AssetStore, path: Path) -> T:
        value: T = store.value_of(self.entry_in(store, path))
        return value

    def entry_in(self, store: AssetStore, path: Path) -> Entry:
        return store.typed_entry(self, path)


class TypedField(fields.Asset):
    asset_type: AssetType[Any]


class AssetHandle(Generic[T]):
    """Keeps an asset loaded until it is released or dropped. It follows the file: a reload changes its `value`."""

    def __init__(self, entry: Entry, placeholder: T | None = None) -> None:
        self.path = entry.path
        self._entry: Entry | None = entry
        self._placeholder = placeholder
        entry.handles.add(self)

    @property
    def value(self) -> T | None:
        """The asset, as it last loaded. Until it has loaded once, this is the placeholder."""
        shown = self._shown()
        return shown.value if shown and shown.successes else self._placeholder

    @property
    def version(self) -> int:
        """0 until the asset has loaded. It rises with each reload."""
        return shown.successes if (shown := self._shown()) else 0

    @property
    def ready(self) -> bool:
        """Whether the asset has loaded."""
        return self.version > 0

    @property
    def error(self) -> CinderError | None:
        """Why the latest attempt to load the asset failed, or None."""
        return shown.error if (shown := self._shown()) else None

    def release(self) -> None:
        """Lets go of the asset, so that it can be unloaded once nothing else holds it."""
        if self._entry is not None:
            self._entry.handles.discard(self)
        self._entry = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _shown(self) -> Attempt | None:
        if self._entry is None:
            raise StaleHandleError(f"the handle to {display_path(self.path)} was used after it was released")
        return self._entry.shown
