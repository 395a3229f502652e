"""The one diagnostic type, its codes, and the report that collects them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from cinder.core.errors import CinderError
from cinder.core.files import display_path


class Code(Enum):
    """The code of a diagnostic. Codes that start with W are warnings, and those with N are notes."""

    UNREADABLE = "E001", "The file cannot be read, is not UTF-8 text, or is a damaged binary scene."
    SYNTAX = "E002", "The file is not valid TOML or YAML."
    DUPLICATE = "E003", "A key or a name is given twice."
    LIMIT = "E004", "The input is past one of the stated limits."
    KIND = "E005", "`kind` is missing, unknown, or not the kind that is needed here."
    NEWER = "E006", "The file's `format` is newer than the engine, or its `version` is newer than the project."
    MIGRATION = "E007", "Migrations skip a version, or a scene lacks one, does not fit a step or cannot be rewritten."
    UNKNOWN_KEY = "E101", "A key does not exist in this table."
    MISSING_KEY = "E102", "A required key is absent."
    TYPE = "E103", "A value has the wrong type or shape."
    RANGE = "E104", "A number is out of range or not finite."
    CHOICE = "E105", "A value is not one of the choices."
    CONFLICT = "E106", "Two keys cannot be used together, or a key has no meaning where it stands."
    MISSING_FILE = "E201", "A path names no file."
    UNKNOWN_NAME = "E202", "A name refers to no entity, pass, system, stage, resource or subsystem."
    CYCLE = "E203", "Things refer to each other in a circle."
    EXPRESSION = "E204", "An expression does not parse, or its types do not fit."
    ASSET = "E205", "A model or an image is damaged, or uses something unsupported."
    UNDECIDED = "E206", "A file that may be private is named, and neither `pack.include` nor `pack.exclude` has it."
    UNKNOWN_COMPONENT = "E301", "No component or resource has this name."
    UNKNOWN_FIELD = "E302", "The component has no such field."
    QUERY = "E303", "A `query` or `access` does not parse or contradicts itself."
    PYTHON = "E304", "A `code`, `game` or `run` key names Python that is missing, or fails when imported."
    SIGNATURE = "E305", "A system's parameters do not fit its query."
    KERNEL = "E306", "A kernel system does not compile."
    PLUGIN = "E307", "A plug-in is missing, or what it declares is faulty."
    NEVER_WRITTEN = "E401", "A pass reads a resource that no earlier pass writes."
    PASS = "E402", "A pass's resources do not fit its type or each other."
    SHADER = "E403", "A shader does not compile."
    NEVER_SEEN = "E404", "A pass draws into a resource after the last pass that reads it."
    UNCHECKED = "E405", "There is no GPU to compile the game's shaders with."
    BINDING = "E501", "An input binding does not parse, names an unknown control, or does not fit its action."
    PLACEHOLDER = "E601", "A translation has a placeholder that its original lacks, or one that is malformed."
    UNORDERED = "W001", "Two of the game's systems touch the same data, one writes it, and no order is declared."
    UNDECLARED_SETTING = "W002", "`--set` gives a setting that the project does not declare."
    UNSUPPORTED = "W003", "A model uses an optional extension or feature that is ignored."
    UNREACHABLE = "W004", "No transition leads to an animation state."
    UNVERSIONED = "W005", "A scene has no `version` in a project that has migrations, none of which changes it yet."
    DECIMAL_COMMA = "W006", "A comma between two digits may have been meant as a decimal point."
    STRAY = "W007", "An entry looks like an override, but no base has its entity, so it makes a new one."
    LOST = "W008", "A save names a file or a node that is missing, or is outside the game. It loads without it."
    HEAP = "W009", "So many dynamic bodies lie at one spot that physics stops, unless the game moves them first."
    DOTTED_NAME = "W010", "A YAML key with a dot is read as one name, and may have been meant as two keys."
    NOT_FOUND = "W011", "The game's Python or its UI names an action, state, setting, file or entity that it lacks."
    UNUSED = "W401", "A pipeline declares a resource that no pass uses."
    CLASH = "W501", "Two actions of one input context have the same binding."
    MISSING_GLYPH = "W601", "A text in a UI has a character that its font lacks."
    UNTRANSLATED = "W602", "A language has no translation of a message, or one that leaves out a placeholder."
    MIGRATED = "N001", "A scene is older than its project, and was migrated in memory. `cinder migrate` rewrites it."

    def __str__(self) -> str:
        return self.value[0]


@dataclass(frozen=True)
class Location:
    """Lines and columns count from 1, in characters. `text` is the whole line."""

    path: Path
    line: int = 1
    column: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{display_path(self.path)}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Diagnostic:
    code: Code
    message: str
    location: Location
    hint: str = ""

    @property
    def severity(self) -> str:
        return {"E": "error", "W": "warning", "N": "note"}[str(self.code)[0]]

    def __str__(self) -> str:
        where = self.location
        lines = [f"{where}: {self.severity}[{self.code}]: {self.message}"]
        if where.text and not where.text.isspace():
            start = max(where.column - 100, 0)
            number = f"{where.line:>5}"
            lines.append(f"{number} | {where.text[start : start + 160].replace(chr(9), ' ')}")
            lines.append(f"{' ' * len(number)} | {' ' * (where.column - 1 - start)}^")
        if self.hint:
            lines.append(f"      = hint: {self.hint}")
        return "\n".join(printable(line) for line in lines)


def printable(text: str) -> str:
    """Content must not be able to start a line of its own or to steer a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


class ManifestError(CinderError):
    """Content has faults."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics = diagnostics
        """Every fault, each with its place in a file."""
        super().__init__("\n".join(map(str, diagnostics)))


class Report:
    """The diagnostics of one run, each once, in file and line order."""

    def __init__(self) -> None:
        self._diagnostics: dict[Diagnostic, None] = {}
        self._counts: Counter[str] = Counter()

    def add(self, *diagnostics: Diagnostic) -> None:
        fresh = dict.fromkeys(each for each in diagnostics if each not in self._diagnostics)
        self._diagnostics.update(fresh)
        self._counts.update(each.severity for each in fresh)

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(sorted(self._diagnostics, key=lambda d: (d.location.path, d.location.line, d.location.column)))

    def count(self, severity: str) -> int:
        return self._counts[severity]

    def raise_errors(self) -> None:
        if self.count("error"):
            raise ManifestError(*self)
