"""Reads and writes `.po` files, through Babel."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cinder import FileError, ManifestError
from cinder.extend import Code, Diagnostic, Location, read_text

if TYPE_CHECKING:
    from babel.messages import Catalog

_QUOTED = re.compile(r'[^"]*"(?:[^"\\]|\\.)*"\s*')


class PoFile:
    """Raises `ManifestError`."""

    def __init__(self, path: Path) -> None:
        from babel.messages.pofile import PoFileError, read_po  # slow to import

        self.path = path
        try:
            self.lines = (text := read_text(path)).split("\n")
        except FileError as error:
            raise ManifestError(Diagnostic(Code.UNREADABLE, str(error), Location(path), "save it as UTF-8")) from None
        for number, line in enumerate(self.lines, 1):  # Babel would drop its last letter
            if line.lstrip().startswith(('"', "msg")) and not _QUOTED.fullmatch(line):
                raise self.fault(number, Code.SYNTAX, "this text must be between two quotes", 'one inside it is `\\"`')
        try:
            with redirect_stdout(io.StringIO()):  # it prints its warnings
                as_utf8 = re.sub(r"charset=[\w-]+", "charset=utf-8", text, count=1)
                self.catalog: Catalog = read_po(io.StringIO(as_utf8), abort_invalid=True)
        except PoFileError as error:
            if "num_plurals" in str(error):
                message = "this has more forms than the `Plural-Forms` of the file's header"
                raise self.fault(error.lineno + 1, Code.SYNTAX, message, "`cinder locales --add` writes one") from None
            raise self.fault(error.lineno + 1, Code.SYNTAX, "this is not a line of a gettext file") from None
        except (ValueError, IndexError, KeyError) as error:
            raise self.fault(1, Code.SYNTAX, f"this is not a gettext file: {error}") from None

    def fault(self, line: int, code: Code, message: str, hint: str = "") -> ManifestError:
        return ManifestError(Diagnostic(code, message, self.locate(line), hint))

    def locate(self, line: int | None) -> Location:
        line = min(max(line or 1, 1), len(self.lines))
        return Location(self.path, line, 1, self.lines[line - 1])

    def line_of_context(self, line: int | None) -> int:
        """Of the entry whose `msgid` is on this line."""
        above = range(min(line or 1, len(self.lines)), 0, -1)
        return next((at for at in above if self.lines[at - 1].lstrip().startswith("msgctxt")), line or 1)

    def line_with(self, text: str, after: int | None = 1) -> int:
        return next((at for at, line in enumerate(self.lines, 1) if at >= (after or 1) and text in line), after or 1)


def as_forms(given: Any) -> tuple[str, ...]:
    """Of a message's id or string, which is one text or several."""
    return (given,) if isinstance(given, str) else tuple(given or ("",))


def po_bytes(catalog: "Catalog") -> bytes:
    """Places have no line numbers, and the header no new date, so that an edit elsewhere changes nothing here."""
    from babel.messages.pofile import write_po

    write_po(file := io.BytesIO(), catalog, width=0, include_lineno=False)
    return file.getvalue()


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() == ".po" and path.is_file())
