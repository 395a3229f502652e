"""The file of the scene that is being edited."""

from itertools import count
from pathlib import Path

from cinder import FileError, ManifestError
from cinder.extend import BINARY, Document, FileChangedError, Report, open_atomic, read_bytes, read_document, rewritten
from cinder.plugins.editor.data import Data, Refusal


class SceneFile:
    """The file as it was when it was last read or written."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() == BINARY:
            convert = f"cinder play {path.name} --no-render --frames 0 --save {path.stem}.toml"
            raise Refusal(f"A binary scene cannot be edited. `{convert}` makes one that can.")
        self.path = path
        try:
            self.content = read_bytes(path)  # first, so that a change while it is being parsed counts as a change
            self._document = read_document(path, report := Report())
            report.raise_errors()
        except (FileError, ManifestError) as error:
            raise Refusal(str(error)) from error
        self.data: Data = self._document.data

    def holding(self, data: Data) -> Document:
        return self._document.holding(data)

    def changed_on_disk(self) -> bool:
        try:
            return read_bytes(self.path) != self.content
        except FileError:
            return True

    def save(self, data: Data) -> None:
        content = self._encoded(data)
        _write(self.path, content, unchanged_from=self.content)
        self.content, self.data = content, data

    def save_copy(self, data: Data) -> Path:
        """Beside the file, so that the paths in it hold."""
        names = (self.path.with_stem(f"{self.path.stem}_edited{number or ''}") for number in count())
        path = next(each for each in names if not (each.exists() or each.is_symlink()))
        _write(path, self._encoded(data), like=self.path)
        return path

    def _encoded(self, data: Data) -> bytes:
        try:
            return rewritten(self.path, self.content.decode(), [(data, {})]).encode()
        except ManifestError as error:
            raise Refusal(f"These edits cannot be written in the layout of {self.path.name}. They are kept.") from error


def _write(path: Path, content: bytes, *, unchanged_from: bytes | None = None, like: Path | None = None) -> None:
    try:
        with open_atomic(path, unchanged_from=unchanged_from, like=like) as file:
            file.write(content)
    except FileChangedError as error:
        raise Refusal(f"{path.name} has changed on disk, so it was not overwritten. Your edits are kept.") from error
    except FileError as error:
        raise Refusal(f"{error}. Your edits are kept.") from error
