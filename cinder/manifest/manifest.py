"""A manifest with its `extends` chain merged, which still knows which file and line set each value."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Protocol

from cinder.core.errors import CycleError, suggest
from cinder.core.files import absolute
from cinder.core.ordering import anchored_order
from cinder.manifest.diagnostics import Code, Diagnostic, Location, Report
from cinder.manifest.document import Document, Keys
from cinder.manifest.paths import Folders, MissingFile, OutOfReach

_MOST_SUGGESTIONS = 100  # each searches all the names


class Bounds(Protocol):
    def lets(self, document: Document, text: str, folder: Path) -> bool:
        """Whether a file may name this path."""


def merge(base: Any, override: Any) -> Any:
    """Tables merge key by key; everything else is replaced."""
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: merge(base.get(key), value) for key, value in override.items()}


class Manifest:
    """A manifest that has been read and merged with those that it extends."""

    def __init__(
        self,
        layers: Sequence[Document],
        report: Report,
        folders: Folders,
        *,
        named: set[Path] | None = None,
        reach: Bounds | None = None,
    ) -> None:
        """`named` collects the files that `file` finds. `reach` bounds those that a save can name."""
        self._reach = reach
        self._named = set() if named is None else named
        self.layers = tuple(layers)
        self.report = report
        self.folders = folders
        self.root = folders.root
        self.data: dict[str, Any] = {}
        """Its content, as dictionaries and lists."""
        self.complete = True
        """False if a base could not be read. Names may then be missing through no fault of this file."""
        self.choices: Mapping[str, Sequence[Any]] = {}
        """By variable, all the values that its expressions can find in it."""
        self._dropped: set[Keys] = set()
        for layer in layers:
            self.data = merge(self.data, layer.data)

    def over(self, document: Document) -> "Manifest":
        """One with other data, whose faults and files count as this one's."""
        return Manifest([document], self.report, self.folders, named=self._named, reach=self._reach)

    def _layer_of(self, keys: Keys) -> int:
        return max(range(len(self.layers)), key=lambda index: (self.layers[index].depth_of(keys), index))

    def origin(self, keys: Keys) -> Document:
        """The file that set this value."""
        return self.layers[self._layer_of(keys)]

    def introducer(self, keys: Keys) -> Document:
        """The first file that has this key."""
        return next(layer for layer in self.layers if layer.depth_of(keys) == len(keys))

    def items(self, key: str, *, default: Sequence[str] = ()) -> list[tuple[Keys, str]]:
        """Each item, with its keys, of a list that may be given as its one item."""
        given = self.data.get(key, list(default))
        return [((key, at) if isinstance(given, list) else (key,), item) for at, item in enumerate(as_list(given))]

    def locate(self, keys: Keys, *, at_key: bool = False, inside: int | None = None) -> Location:
        return self.origin(keys).locate(keys, at_key=at_key, inside=inside)

    def fault(
        self, code: Code, keys: Keys, message: str, hint: str = "", *, at_key: bool = False, inside: int | None = None
    ) -> None:
        """Reports a fault at the line of a value. `keys` is a tuple that leads to the value."""
        self.report.add(Diagnostic(code, message, self.locate(keys, at_key=at_key, inside=inside), hint))

    def unknown(self, keys: Keys, what: str, name: str, known: Any) -> None:
        """Reports a reference to a `what` that does not exist."""
        if self.complete:
            hint = suggest(name, known) if self.report.count("error") < _MOST_SUGGESTIONS else ""
            self.fault(Code.UNKNOWN_NAME, keys, f"unknown {what} `{name}`", hint)

    def drop(self, *faulty: Keys) -> None:
        """Takes faulty values out, so that the checks after the schema's can go on without them. A list goes whole."""
        dropped = [tuple(takewhile(lambda key: isinstance(key, str), keys)) for keys in faulty]
        self._dropped.update(keys[:length] for keys in dropped for length in range(1, len(keys) + 1))
        self.data = _without(self.data, dropped)

    def within_limit(self, section: str, most: int) -> bool:
        """Whether a table has at most so many entries. Reports it if not."""
        if (count := len(self.data.get(section, ()))) > most:
            self.fault(Code.LIMIT, (section,), f"there are {count:,} {section}; the limit is {most:,}", at_key=True)
            self.drop((section,))
        return count <= most

    def has_fault(self, keys: Keys) -> bool:
        """Whether something at or under `keys` was dropped, so that its absence needs no second message."""
        return keys in self._dropped or not self.complete

    def require(self, keys: Keys, name: str, hint: str = "") -> bool:
        """Whether the table at `keys` holds `name`. Reports it if not."""
        table: Any = self.data
        for key in keys:
            table = table[key]
        if name not in table and not self.has_fault(keys or (name,)):
            owner = f"`{keys[-1]}`" if keys else "the file"
            self.fault(Code.MISSING_KEY, keys, f"{owner} needs the key `{name}`", hint, at_key=True)
        return name in table

    def file(self, keys: Keys, text: str) -> Path | None:
        """The file that the path `text`, found at `keys`, names. Reports it if there is none."""
        try:
            return self.find(keys, text)
        except MissingFile as missing:
            self.fault(Code.MISSING_FILE, keys, str(missing), missing.hint)
            return None

    def find(self, keys: Keys, text: str) -> Path:
        """As `file`, but raises `MissingFile`."""
        folder = self.folder_of(keys)
        if self._reach and not self._reach.lets(self.origin(keys), text, folder):
            raise OutOfReach(f"`{text}` is outside the game, where a save cannot reach")
        path = self.folders.find(text, folder)
        self._named.add(path)
        return path

    def name_file(self, path: Path) -> None:
        """For a file that it names by way of its folder."""
        self._named.add(path)

    def place(self, keys: Keys, text: str) -> Path | None:
        """Where a path leads that need not name a file: a folder, or a file to write. Reports it if nowhere."""
        try:
            return absolute(self.folders.join(text, self.folder_of(keys)))
        except MissingFile as missing:
            self.fault(Code.MISSING_FILE, keys, str(missing), missing.hint)
            return None

    def folder_of(self, keys: Keys) -> Path:
        """What a path at these keys is relative to."""
        origin = self.origin(keys).path
        return origin.parent if origin.is_absolute() else self.root

    def placed(self, section: str, what: str) -> list[str]:
        """The names in a section in manifest order, with each that has `after` or `before` moved beside its anchor."""
        tables = self.data.get(section, {})
        anchors: dict[str, tuple[str, str]] = {}
        for name, table in tables.items():
            sides = {side: self._layer_of((section, name, side)) for side in ("after", "before") if side in table}
            if not sides:
                continue
            if len(set(sides.values())) < len(sides):
                self.fault(Code.CONFLICT, (section, name, "before"), f"{what} `{name}` has both `after` and `before`")
            side = max(sides, key=lambda side: sides[side])  # a manifest's `before` overrides its base's `after`
            if table[side] in tables:
                anchors[name] = (side, table[side])
            else:
                self.unknown((section, name, side), what, table[side], tables)
        while True:
            try:
                return anchored_order(tables, anchors)
            except CycleError as cycle:
                keys = (section, cycle.path[0], anchors.pop(cycle.path[0])[0])
                self.fault(Code.CYCLE, keys, f"`after` and `before` form a cycle: {cycle}")


def _without(table: Any, dropped: Sequence[Keys]) -> Any:
    # Copies along the paths: the layers keep their data, and YAML aliases share tables.
    if not isinstance(table, dict):
        return table
    inner: dict[str | int, list[Keys]] = {}
    for keys in filter(None, dropped):
        inner.setdefault(keys[0], []).append(keys[1:])
    kept = {key: value for key, value in table.items() if () not in inner.get(key, ())}
    return kept | {key: _without(kept[key], rest) for key, rest in inner.items() if key in kept}


def as_list(value: Any) -> list[Any]:
    """A key that takes a list also takes its one item bare."""
    return value if isinstance(value, list) else [value]
