"""Reads a CSV file as a spreadsheet saves it, in any language."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from cinder.core.files import read_text
from cinder.ecs import fields
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Document, Keys, Span, fault_at

_SEPARATORS = ",;\t"
_NAMING = ("name", "id", "")
_TRUTHS = dict.fromkeys(["true", "yes", "1", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "истина"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "0", "falsch", "faux", "falso", "onwaar", "ложь"], False)
_NUMBER = re.compile(r"[-+]?(?=[.,]?\d)[\d.,]+(?:[eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:([.,])\d{3})+")  # or, with one group, a fraction of three digits
_SPACES = str.maketrans({"\u00a0": "", "\u202f": "", "\u2212": "-"})
_BETWEEN_ITEMS = "|"


class _Cell(NamedTuple):
    text: str
    offset: int


class Sheet:
    """Its methods raise `ManifestError`."""

    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path)
        stated = re.match(r'"?sep=(.)"?\n', self._text)
        first = re.match(r'(?:"[^"]*"|[^"\n])*', self._text.lstrip())
        between = re.search(f"[{_SEPARATORS}]", re.sub(r'"[^"]*"', "", first[0] if first else ""))
        self._separator = stated[1] if stated else between[0] if between else ";"  # one column may have decimal commas
        lines = [line for line in self._lines(stated.end() if stated else 0) if not _is_blank(line)]
        if not lines:
            raise self._fault(0, Code.SYNTAX, "the file has no headings", "its first line names the fields")
        self._headings, self._is_named = lines[0], lines[0][0].text.lower() in _NAMING
        self.rows: dict[str, list[_Cell]] = {}
        for number, line in enumerate(lines[1:], 1):
            name = line[0].text if self._is_named else str(number)
            if not name or name in self.rows:
                message = f"there is already a row `{name}`" if name else "this row has no name"
                raise self._fault(line[0].offset, Code.DUPLICATE if name else Code.MISSING_KEY, message)
            self.rows[name] = line

    def _lines(self, start: int) -> Iterator[list[_Cell]]:
        texts = io.StringIO(self._text[start:]).readlines()
        starts, reader, line = (
            [*accumulate(map(len, texts), initial=start)],
            csv.reader(texts, delimiter=self._separator, strict=True, skipinitialspace=True),
            0,
        )
        try:
            for row in reader:
                at, cells, end = starts[line], [], starts[reader.line_num]
                for text in row:
                    at = max(self._text.find(text, at, end), at)
                    cells.append(_Cell(text.strip(), at))
                    at = min(at + len(text) + 1, end - 1)
                yield cells
                line = reader.line_num
        except csv.Error as error:
            hint = 'a cell in quotes must end in one, and a quote inside it is written ""'
            raise self._fault(starts[line], Code.SYNTAX, f"this is not CSV: {error}", hint) from None

    def document(self, known: Mapping[str, fields.Field | None], decimal: str | None) -> Document:
        """With the `rows` that a manifest would have. `known` has the field, if any, for each heading that is right."""
        names = self._field_names(known)
        cells = {(row, name): cell for row, line in self.rows.items() for name, cell in self._filled(line, names)}
        numeric = [cell for (_, name), cell in cells.items() if _holds_numbers(known.get(name))]
        self._mark = decimal or self._decimal_mark(numeric)
        rows: dict[str, dict[str, Any]] = {row: {} for row in self.rows}
        spans: dict[Keys, Span] = {
            ("rows", row): Span(line[0].offset, line[0].offset) for row, line in self.rows.items()
        }
        headings = {name: cell.offset for name, cell in zip(names, self._headings, strict=True)}
        for (row, name), cell in cells.items():
            rows[row][name], spans["rows", row, name] = (
                self._value(cell, known.get(name)),
                Span(headings[name], cell.offset),
            )
        return Document(self._path, {"rows": rows}, self._text, lambda: spans)

    def _field_names(self, known: Mapping[str, object]) -> list[str]:
        """For each column. It is "" for one of notes, and for one that only names the rows."""
        by_spelling, names = {name.lower(): name for name in known}, []
        for number, (text, offset) in enumerate(self._headings):
            name = text if text in known else by_spelling.get(text.lower().replace(" ", "_"), text)
            if name and name in names:
                raise self._fault(offset, Code.DUPLICATE, f"two columns have the heading `{name}`")
            is_only_names = number == 0 and self._is_named and name not in known
            names.append("" if is_only_names or text.startswith("#") else name)
        return names

    def _filled(self, line: list[_Cell], names: list[str]) -> Iterator[tuple[str, _Cell]]:
        for number, cell in enumerate(line):
            if cell.text and number and not (number < len(names) and self._headings[number].text):
                hint = "a cell with a comma in it needs quotes, also for a decimal comma" * (self._separator == ",")
                raise self._fault(cell.offset, Code.SYNTAX, f"`{cell.text[:40]}` is in a column with no heading", hint)
            if cell.text and names[number]:
                yield names[number], cell

    def _decimal_mark(self, cells: list[_Cell]) -> str | None:
        """The one that the file's numbers show. With commas between cells, and no other sign, it is a point."""
        shown: dict[str, str] = {}
        for cell in cells:
            for text in filter(_NUMBER.fullmatch, re.split(r"[\s|]+", cell.text.translate(_SPACES))):
                marks = re.findall("[.,]", text)
                if marks and not (len(marks) == 1 and _GROUPED.fullmatch(text)):
                    mark = {".": ",", ",": "."}[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1]
                    shown.setdefault(mark, text)
                if len(shown) > 1:
                    message = (
                        f"the file has both a decimal point, in `{shown['.']}`, and a decimal comma, in `{shown[',']}`"
                    )
                    raise self._fault(cell.offset, Code.CONFLICT, message, "use one of them")
        return next(iter(shown), None)

    def _value(self, cell: _Cell, field: fields.Field | None) -> Any:
        """What does not fit its field stays text, for the field to refuse."""
        if isinstance(field, fields.FixedArray):
            return [
                self._value(cell._replace(text=each.strip()), field.item) for each in cell.text.split(_BETWEEN_ITEMS)
            ]
        if field is not None and (
            not field.computable
            or (isinstance(field, fields.Color) and not any(map(str.isspace, cell.text)) and not cell.text[0].isdigit())
        ):
            return cell.text
        if isinstance(field, fields.Bool) or (
            field is None and not cell.text.isdigit() and cell.text.lower() in _TRUTHS
        ):
            if cell.text.lower() not in _TRUTHS:
                raise self._fault(cell.offset, Code.TYPE, f"`{cell.text[:40]}` is neither TRUE nor FALSE")
            return _TRUTHS[cell.text.lower()]
        parts = cell.text.translate(_SPACES).split()
        if parts and all(map(_NUMBER.fullmatch, parts)) and (len(parts) == 1 or field is None or field.shape):
            numbers = [self._number(part, cell.offset) for part in parts]
            return numbers if len(numbers) > 1 else numbers[0]
        if field is None:
            return cell.text
        hint = "put spaces between them" if field.shape else "save the cell as a plain number, with no unit"
        raise self._fault(
            cell.offset, Code.TYPE, f"`{field.label}` must be {field.expected}, not `{cell.text[:40]}`", hint
        )

    def _number(self, text: str, offset: int) -> float:
        mark = self._mark or ("." if self._separator == "," and "," not in text else None)
        if mark is None and (grouped := _GROUPED.fullmatch(text)):
            fraction, whole = f"{float(text.replace(',', '.')):g}", text.replace(grouped[1], "")
            hint = 'give the table `decimal = ","` or `decimal = "."`'
            raise self._fault(offset, Code.TYPE, f"`{text}` could be {fraction} or {whole}", hint)
        whole, _, fraction = text.partition(mark or ".")
        other = "." if mark == "," else ","
        if other in fraction or (mark or ".") in fraction or (other in whole and not _GROUPED.fullmatch(whole)):
            raise self._fault(offset, Code.TYPE, f"`{text}` is not a number whose decimal mark is `{mark}`")
        plain = whole.replace(other, "") + f".{fraction}" * bool(fraction)
        return int(plain) if plain.lstrip("+-").isdigit() and len(plain) < 19 else float(plain)

    def _fault(self, offset: int, code: Code, message: str, hint: str = "") -> Exception:
        return fault_at(self._path, self._text, offset, code, message, hint)


def _holds_numbers(field: fields.Field | None) -> bool:
    return field is not None and fields.item_of(field).computable


def _is_blank(line: list[_Cell]) -> bool:
    """Or only a note, which no colour is."""
    texts = [cell.text for cell in line if cell.text]
    return not texts or (len(texts) == 1 and line[0].text.startswith("# "))
