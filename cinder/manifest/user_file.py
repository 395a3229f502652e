"""A file that the game edits and that its user, or another run of the game, may edit too."""

import codecs
import io
import os
import re
import sys
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from cinder.core.errors import FileError
from cinder.core.files import FileChangedError, copy_atomic, display_path, read_bytes, write_atomic
from cinder.core.log import Log

Edit = Callable[[dict[str, Any]], None]
"""Changes the file's data in place. It may be called more than once."""

RETRY_SECONDS = 1.0
_ATTEMPTS, _PAUSE_SECONDS = 50, 0.01
_TOML_TOKEN = re.compile(
    r""""{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^\\"])*"|'[^']*'|#[^\n]*|\S|\n""", re.DOTALL
)


class UserFile:
    """Each edit is made to the file as it is then, and leaves its comments, order and other keys as they are."""

    def __init__(self, path: Path, what: str, log: Log, *, is_usable: Callable[[], bool]) -> None:
        """A file that is not usable is copied to `.bak`, and begun again."""
        self._path, self._what, self._log, self._is_usable = path, what, log, is_usable
        self._edits: list[Edit] = []
        self._failed_at: float | None = None

    def edit(self, edit: Edit) -> None:
        """If the file cannot be written, there is a warning, and the edit waits for `poll` or `flush`."""
        self._edits.append(edit)
        self.flush()

    def poll(self) -> None:
        if self._failed_at is not None and time.monotonic() - self._failed_at >= RETRY_SECONDS:
            self.flush()

    def flush(self) -> None:
        if not self._edits:
            return
        try:
            self._write_in_turn()
        except FileError as error:
            if self._failed_at is None:
                self._log.warning(f"the {self._what} are not kept yet, and writing them will be tried again: {error}")
            self._failed_at = time.monotonic()
        else:
            self._edits, self._failed_at = [], None

    def back_up(self) -> None:
        copy_atomic(self._path, self._path.with_name(f"{self._path.name}.bak"))

    def _write_in_turn(self) -> None:
        for _ in range(_ATTEMPTS):
            try:
                with _lock(self._path.parent):
                    return self._write()
            except (FileChangedError, BlockingIOError):
                time.sleep(_PAUSE_SECONDS)
            except OSError as error:
                raise FileError(f"cannot write {display_path(self._path)}: {error.strerror}") from error
        raise FileError(f"cannot write {display_path(self._path)}: another program is writing it")

    def _write(self) -> None:
        old = read_bytes(self._path) if self._path.exists() else None
        edited = _edited_yaml if self._path.suffix.lower() in (".yaml", ".yml") else _edited_toml
        kept, text = old or b"", None
        if not kept or self._is_usable():
            with suppress(ValueError):  # tomlkit's errors
                text = edited(kept.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n"), self._apply)
        if text is None:
            self.back_up()
            kept, text = b"", edited("", self._apply)
        encoding = "utf-8-sig" if kept.startswith(codecs.BOM_UTF8) else "utf-8"
        new = text.replace("\n", "\r\n" if b"\r\n" in kept else "\n").encode(encoding)
        if new != old:
            write_atomic(self._path, new, unchanged_from=old)

    def _apply(self, old: dict[str, Any]) -> dict[str, Any]:
        new = deepcopy(old)
        for edit in self._edits:
            edit(new)
        return new


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """Raises `BlockingIOError` while another run holds it. Where there are no locks, `unchanged_from` must do."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if isinstance(error, BlockingIOError):
                raise
        yield
    finally:
        os.close(descriptor)


def _edited_toml(text: str, edited: Callable[[dict[str, Any]], dict[str, Any]]) -> str:
    import tomlkit  # slow to import

    def inline_table(values: Mapping[str, Any]) -> Any:
        table = tomlkit.inline_table()
        table.update(values)
        return table

    old = tomlkit.parse(text).unwrap()
    new = edited(old)
    # tomlkit may put a new table's header among dotted keys, and the keys after it would then belong to that table.
    for make_table in (dict, inline_table):
        document = tomlkit.parse(text)
        _follow(document, old, new, make_table, _changed_toml_list)
        result = tomlkit.dumps(document)
        with suppress(ValueError):
            if _values(tomllib.loads(result)) == _values(new):
                return result
    raise ValueError("the edit would change other keys")


def _changed_toml_list(array: Any, values: list[Any]) -> Any:
    """Each comment stays by the item of its number. tomlkit's own editing can misplace a comma among comments."""
    import tomlkit

    comments = _comments_by_item(array.as_string())
    if not comments:
        return values
    lines = ["[", *(f"    {tomlkit.item(value).as_string()}," for value in values)]
    for count, has_own_line, comment in comments:
        if has_own_line or count > len(values):
            lines[min(count, len(values))] += f"\n    {comment}"
        else:
            lines[count] += f" {comment}"
    return tomlkit.array("\n".join([*lines, "]"]))


def _comments_by_item(array: str) -> list[tuple[int, bool, str]]:
    """Each comment of a TOML array, with the number of items before it and whether it needs a line of its own."""
    comments: list[tuple[int, bool, str]] = []
    count, depth, awaits_item, previous = 0, 0, True, ""
    for token in _TOML_TOKEN.findall(array)[1:-1]:
        if token.startswith("#"):
            comments.append((count, previous == "\n" or (bool(comments) and comments[-1][0] == count), token))
        elif token == "," and depth == 0:
            awaits_item = True
        elif token != "\n":
            count, awaits_item = count + awaits_item, False
            depth += (token in "[{") - (token in "]}")
        previous = token
    return comments


def _edited_yaml(text: str, edited: Callable[[dict[str, Any]], dict[str, Any]]) -> str:
    from ruamel.yaml import YAML  # slow to import
    from ruamel.yaml.error import YAMLError

    def written(data: Any) -> str:
        yaml.dump(data, stream := io.StringIO())
        return stream.getvalue()

    old = YAML(typ="safe", pure=True).load(text) or {}
    new = edited(old)
    yaml = YAML(pure=True)
    yaml.preserve_quotes, yaml.width = True, 4096
    document = yaml.load(text) or {}
    _follow(document, old, new, dict, _changed_yaml_list)
    try:
        YAML(typ="safe", pure=True).load(result := written(document))
    except YAMLError:  # ruamel misplaces an emptied list or table that has comments
        result = written(new)
    # ruamel keeps a comment with an item, so it loses those of items that go, and of a file with no items.
    lost = "".join(f"{comment}\n" for comment in (_yaml_comments(text) - _yaml_comments(result)).elements())
    return result + lost if old else lost + result


def _changed_yaml_list(sequence: Any, values: list[Any]) -> Any:
    del sequence[len(values) :]
    for index in range(len(sequence)):
        sequence[index] = values[index]
    sequence.extend(values[len(sequence) :])
    return sequence


def _yaml_comments(text: str) -> Counter[str]:
    from ruamel.yaml import YAML, ScalarToken

    for token in reversed(list(YAML(typ="safe", pure=True).scan(text))):
        if isinstance(token, ScalarToken):
            text = text[: token.start_mark.index] + text[token.end_mark.index :]
    return Counter(comment.rstrip() for comment in re.findall("#.*", text))


def _follow(
    table: MutableMapping[str, Any],
    old: Mapping[str, Any],
    new: Mapping[str, Any],
    make_table: Callable[[Mapping[str, Any]], Any],
    change_list: Callable[[Any, list[Any]], Any],
) -> None:
    """Makes the changes from `old` to `new` in a table that knows its layout."""
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _follow(table[key], old[key], value, make_table, change_list)
        elif key in old and repr(old[key]) == repr(value):
            continue
        elif _is_flat_list(value) and _is_flat_list(old.get(key)):
            table[key] = change_list(table[key], value)
        else:
            table[key] = make_table(value) if isinstance(value, dict) else value
    for key in old.keys() - new.keys():
        del table[key]


def _is_flat_list(value: Any) -> bool:
    """Not one of tables, which TOML may write as sections."""
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def _values(table: Mapping[str, Any], keys: tuple[str, ...] = ()) -> dict[tuple[str, ...], str]:
    """For comparing. A table of dotted keys goes with its last key, so empty ones are left out."""
    found: dict[tuple[str, ...], str] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            found |= _values(value, (*keys, key))
        else:
            found[*keys, key] = repr(value) if isinstance(value, str | int | float) else type(value).__name__
    return found
