"""A URDF file's XML, as elements that know where they stand."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

import numpy as np

from cinder import ManifestError
from cinder.extend import Array, Code, fault_at, math3d

_MOST_CHARACTERS = 16 * 2**20


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    path: Path
    text: str
    """The whole file's."""
    offset: int
    children: list["Element"] = field(default_factory=list)

    def fault(self, code: Code, message: str, hint: str = "") -> ManifestError:
        return fault_at(self.path, self.text, self.offset, code, message, hint)

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def child(self, tag: str) -> "Element":
        """The first, or else an empty one that stands where this does."""
        return next(iter(self.all(tag)), Element(tag, {}, self.path, self.text, self.offset))

    def word(self, name: str) -> str:
        if not (value := self.attributes.get(name, "").strip()):
            raise self.fault(Code.MISSING_KEY, f"`<{self.tag}>` needs `{name}`")
        return value

    def numbers(self, name: str, default: tuple[float, ...] | int) -> Array:
        """`default` is their values, or how many there must be."""
        if name not in self.attributes and not isinstance(default, int):
            return np.array(default, float)
        count, given = default if isinstance(default, int) else len(default), self.word(name)
        try:
            values = [float(word) for word in given.split()]
        except ValueError:
            values = []
        if len(values) != count or not all(map(math.isfinite, values)):
            hint = "run xacro on it first" if "$" in given else "put spaces between them, and `.` for the point"
            raise self.fault(Code.TYPE, f"`{name}` must be {count} number{'s' * (count > 1)}, not `{given[:60]}`", hint)
        return np.array(values)

    def number(self, name: str, default: float | None = None) -> float:
        return float(self.numbers(name, 1 if default is None else (default,))[0])

    def origin(self) -> Array:
        """(4, 4). Roll, pitch and yaw turn about the fixed X, Y and Z, in that order."""
        origin, matrix = self.child("origin"), np.eye(4)
        for axis, angle in zip(np.eye(3), origin.numbers("rpy", (0, 0, 0)), strict=True):
            matrix = turn_about(axis, angle) @ matrix
        matrix[:3, 3] = origin.numbers("xyz", (0, 0, 0))
        return matrix


def turn_about(axis: Array, radians: float) -> Array:
    """(4, 4)."""
    turn = np.append(math3d.normalized(np.array(axis)) * math.sin(radians / 2), math.cos(radians / 2))
    return math3d.compose(np.zeros(3), turn, np.ones(3))


def parse(path: Path, text: str) -> Element:
    """Raises `ManifestError`."""
    if len(text) > _MOST_CHARACTERS:
        raise fault_at(path, text, 0, Code.LIMIT, f"the file is larger than the limit of {_MOST_CHARACTERS >> 20} MB")
    parser, stack = expat.ParserCreate(), [Element("", {}, path, text, 0)]
    blank = len(text) - len(text.lstrip())  # XML allows none before its declaration, and people leave some
    starts = np.cumsum([blank, *(len(line) + 1 for line in text[blank:].split("\n"))]).tolist()

    def here() -> int:
        return int(starts[parser.CurrentLineNumber - 1] + parser.CurrentColumnNumber)

    def begin(tag: str, attributes: dict[str, str]) -> None:
        if tag.startswith("xacro:"):
            raise fault_at(path, text, here(), Code.SYNTAX, "the file has xacro macros", "run xacro on it first")
        stack[-1].children.append(element := Element(tag, attributes, path, text, here()))
        stack.append(element)

    def refuse(*_: object) -> None:
        raise fault_at(path, text, here(), Code.SYNTAX, "a robot's description cannot declare XML entities")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = (
        begin,
        lambda _: stack.pop(),
        refuse,
    )
    try:
        parser.Parse(text[blank:], True)
    except expat.ExpatError as error:
        message = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
        raise fault_at(path, text, starts[error.lineno - 1] + error.offset, Code.SYNTAX, message) from None
    return stack[0].children[0]
