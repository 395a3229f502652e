"""Assembles WGSL from files, with `#include` and `#if`, and remembers where every line came from. It needs no GPU."""

import re
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from cinder.core.errors import FileError, suggest
from cinder.core.files import read_text
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.expression import Expression, compile_expression, kinds_of
from cinder.manifest.functions import Kind
from cinder.manifest.grammar import TextError
from cinder.manifest.paths import BUILTIN_FOLDER, Folders, MissingFile, is_engine_file

MAX_BYTES = 2**20
MAX_NESTING = 64
MAX_OPERATORS = 500  # in a statement or `else if` chain; wgpu's compiler recurses over them, and can overflow its stack
MAX_DECLARATIONS = 2048  # outside functions; it also recurses from each to those that it names
RESERVED_WORDS = frozenset(
    """
    abstract active alias alignas alignof as asm async attribute auto await become break case cast catch class coherent
    common compile concept const continue continuing crate debugger default delete diagnostic discard do else enable
    enum explicit export extends extern external fallthrough false filter final finally fn for friend from get goto if
    impl implements import inline interface layout let loop macro match meta mod module move mut mutable namespace new
    nil null of operator override package partition pass patch precise precision priv protected pub public readonly ref
    register require requires resource restrict return self set shared smooth snorm static std struct super switch
    target template this throw trait true try type union unless unorm unsafe use using var varying virtual volatile
    where while with yield
    """.split()  # noqa: SIM905 - a list would take a line for each
)
"""Those of WGSL's keywords and reserved words that a game might give a field."""
_DIRECTIVES = ("include", "if", "elif", "else", "endif", "error", "library")
_FLAG = re.compile(r"\b(?:has|look|mesh|wanted)\.\w+")  # the engine's flags, which are false unless set
_LIBRARY = re.compile(r"\s*+#\s*+library\b")
_COMMENT_MARK = re.compile(r"//|/\*|\*/")
_DECLARATION = re.compile(r"[{}]|\b(?:fn|const|override|struct|alias|var(?:\s*+<[^<>]*+>)?)\s+(\w+)")
_STRUCTURE = re.compile(r"\belse\b|[-+*/%&|^!~.<>(){}\[\];,]")
_TOKEN = re.compile(r"@\s*+(?:builtin|interpolate)\s*+\([^)]*\)|[@.]\s*+\w+|(\w+)(\s*+:)?|[{}]")

_ENGINE_OUTLINES: dict[Path, str] = {}  # every project has these shaders, which need no checking and do not change
_Included = dict[Path, bool]
"""Real paths, each with whether it is a library."""


class Line(NamedTuple):
    code: str
    """Without comments."""
    origin: Location
    exact: bool = True
    """Whether the line stands at `origin`, and was not only generated from what stands there."""
    in_library: bool = False
    """Whether it is generated, or its file says `#library`. Its names then yield to others, and it takes no blame."""


@dataclass(frozen=True)
class Generated:
    """Text that the engine writes. A fault in it is blamed on `origin`; with none it is the engine's own."""

    text: str
    origin: Location | None = None


@dataclass(frozen=True)
class Apart:
    """Parts whose names are their own, such as a material's beside its pass's. They still see the other parts'."""

    parts: "Sequence[Path | Generated]"
    files: "ShaderFiles"
    suffix: str
    """For those of its names that another part uses too."""


def engine_shader(name: str) -> Path:
    return BUILTIN_FOLDER / "shaders" / name


def shader_fault(message: str, where: Location, hint: str = "", code: Code = Code.SHADER) -> ManifestError:
    return ManifestError(Diagnostic(code, message, where, hint))


class ShaderFiles:
    """Reads each file once, so that every variant is made from the text that was checked. Raises `ManifestError`."""

    def __init__(self, folders: Folders, reading: Callable[[Path], None] = lambda path: None) -> None:
        self._folders = folders
        self._reading = reading
        self._files: MutableMapping[Path, list[Line]] = {}
        self._outlines: dict[Path, str] = {}
        self._real = cache(Path.resolve)

    def snapshot(self, path: Path, reading: Callable[[Path], None]) -> "ShaderFiles":
        """These files, but with one and its includes as they are now. `reading` is told of each before it is read."""
        fresh = ShaderFiles(self._folders, reading)
        fresh.outline(path)
        fresh._files, fresh._reading = ChainMap(dict(fresh._files), self._files), self._reading
        return fresh

    @property
    def paths(self) -> list[Path]:
        """Those read so far."""
        return list(self._files)

    def learn_from(self, other: "ShaderFiles") -> None:
        """Takes the texts that the other has read."""
        self._files.update(other._files)
        self._outlines.update(other._outlines)

    def agrees_with(self, other: "ShaderFiles") -> bool:
        """Whether it has read every file that the other has, and found the same."""
        return all(self._files.get(path) == lines for path, lines in other._files.items())

    def exchange(self, other: "ShaderFiles") -> None:
        """Swaps the texts of the two. Snapshots of this one follow, but for their own files."""
        own = dict(self._files)
        self._files.clear()
        self._files.update(other._files)
        other._files, self._outlines, other._outlines = own, other._outlines, self._outlines

    def outline(self, path: Path) -> str:
        """The code of a file and of all it may include, whatever the defines."""
        if path not in self._outlines and is_engine_file(path):
            if path not in _ENGINE_OUTLINES:
                self._expand(path, None, own := list[Line](), {})
                _ENGINE_OUTLINES[path] = "\n".join(line.code for line in own)
            self._outlines[path] = _ENGINE_OUTLINES[path]
        if path not in self._outlines:
            lines: list[Line] = []
            self._expand(path, None, lines, {})
            code = "\n".join(line.code for line in lines)
            _check_limits(lines, code)
            if len(declared_names(code)) > MAX_DECLARATIONS:
                message = f"the shader declares more names than the limit of {MAX_DECLARATIONS:,}"
                raise shader_fault(message, Location(path), "put constants in an array", Code.LIMIT)
            self._outlines[path] = code
        return self._outlines[path]

    def mentions(self, path: Path) -> set[str]:
        """Every word in a file and in all it may include, with those of its directives."""
        included: _Included = {}
        self._expand(path, None, [], included)
        return {word for each in included for line in self.lines(each) for word in re.findall(r"\w+", line.code)}

    def assemble(self, parts: Iterable[Path | Generated | Apart], defines: Mapping[str, Any]) -> list[Line]:
        lines: list[Line] = []
        included: _Included = {}
        apart: list[tuple[range, str]] = []
        for part in parts:
            if not isinstance(part, Apart):
                self._add(part, defines, lines, included)
                continue
            first, own = len(lines), {path: True for path, is_library in included.items() if is_library}
            for each in part.parts:
                part.files._add(each, defines, lines, own)
            included |= {path: True for path, is_library in own.items() if is_library}
            apart.append((range(first, len(lines)), part.suffix))
        return _with_names_apart(lines, apart)

    def _add(self, part: Path | Generated, defines: Mapping[str, Any], lines: list[Line], included: _Included) -> None:
        if isinstance(part, Path):
            self._expand(part, defines, lines, included)
        else:
            origin = part.origin or Location(BUILTIN_FOLDER)
            lines += [Line(code, origin, False, part.origin is None) for code in part.text.splitlines()]

    def own_code(self, path: Path) -> str:
        """As `outline`, without the libraries."""
        lines: list[Line] = []
        self._expand(path, None, lines, {})
        return "\n".join(line.code for line in lines if not line.in_library)

    def lines(self, path: Path) -> list[Line]:
        if path not in self._files:
            self._reading(path)
            if path.is_file() and path.stat().st_size > MAX_BYTES:
                raise _too_large(Location(path))
            try:
                text = read_text(path)
            except FileError as error:
                raise shader_fault(str(error), Location(path), code=Code.UNREADABLE) from error
            self._files[path] = _lines(path, text)
        return self._files[path]

    def _expand(
        self, path: Path, defines: Mapping[str, Any] | None, lines: list[Line], included: _Included, depth: int = 0
    ) -> None:
        """A file is included once. With `defines` None, every branch is taken."""
        if (real := self._real(path)) in included:
            return
        own = self.lines(path)
        if own[0].in_library and any(is_library and each.name == real.name for each, is_library in included.items()):
            own = [line._replace(in_library=False) for line in own]  # a game's copy, whose names win
        included[real] = own[0].in_library
        branches: list[tuple[Location, bool, bool]] = []  # each open `#if`: whether it is live, and has been
        for line in own:
            live = defines is None or not branches or branches[-1][1]
            if not (directive := "#" in line.code and re.match(r"\s*+#\s*(\w*)\s*(.*)", line.code.rstrip())):
                if live and line.code.strip():
                    lines.append(line)
                continue
            word, rest = directive.groups()
            where = Location(path, line.origin.line, directive.start(2 if rest else 1) + 1, line.origin.text)
            if word not in _DIRECTIVES:
                raise shader_fault(f"unknown directive `#{word}`", line.origin, suggest(word, _DIRECTIVES))
            if word in ("elif", "else", "endif") and not branches:
                raise shader_fault(f"`#{word}` has no `#if`", line.origin)
            if word in ("if", "elif", "else"):
                start, _, done = (line.origin, False, not live) if word == "if" else branches.pop()
                taken = not done and (word == "else" or defines is None or _holds(rest, defines, where))
                branches.append((start, taken, done or taken))
            elif word == "endif":
                branches.pop()
            elif word == "error" and live and defines is not None:
                raise shader_fault(rest, line.origin)
            elif word == "include" and live:
                if depth == MAX_NESTING:
                    raise shader_fault(f"includes nest past the limit of {MAX_NESTING}", where, code=Code.LIMIT)
                self._expand(self._find(rest, where), defines, lines, included, depth + 1)
        if branches:
            raise shader_fault("this `#if` has no `#endif`", branches[-1][0])

    def find(self, text: str, folder: Path) -> Path:
        """Raises `MissingFile`."""
        return self._folders.find(text, folder)

    def _find(self, quoted: str, where: Location) -> Path:
        if not re.fullmatch(r'"[^"]+"', quoted):
            raise shader_fault("`#include` takes a path in double quotes", where, 'as in `#include "common.wgsl"`')
        try:
            return self.find(quoted[1:-1], where.path.parent)
        except MissingFile as missing:
            raise shader_fault(str(missing), where, missing.hint, Code.MISSING_FILE) from None


# Every project, and every reload of one, goes through the same built-in shaders.
_remembered = lru_cache(maxsize=256)


@_remembered
def _lines(path: Path, text: str) -> list[Line]:
    texts = text.split("\n")
    codes = list(_uncommented(texts, path))
    in_library = any(_LIBRARY.match(code) for code in codes)
    pairs = enumerate(zip(texts, codes, strict=True), 1)
    return [Line(code, Location(path, number, 1, text), True, in_library) for number, (text, code) in pairs]


@_remembered
def members_in(code: str) -> frozenset[str]:
    """The names that follow a dot."""
    return frozenset(re.findall(r"\.\s*+([^\W\d]\w*)", code))


@_remembered
def words_in(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", code))


@_remembered
def declared_names(code: str) -> frozenset[str]:
    """What is declared outside any function."""
    names, depth = set(), 0
    for found in _DECLARATION.finditer(code):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if found[1] and depth == 0:
            names.add(found[1])
    return frozenset(names)


@lru_cache(maxsize=1024)
def _condition(text: str, kinds: tuple[tuple[str, Kind], ...]) -> Expression:
    return compile_expression(text, dict.fromkeys(_FLAG.findall(text), Kind.BOOL) | dict(kinds), [Kind.BOOL])


def _holds(text: str, defines: Mapping[str, Any], where: Location) -> bool:
    own = kinds_of({name: value for name, value in defines.items() if "." not in name})
    try:
        return bool(_condition(text, tuple(own.items()))(defaultdict(bool, defines)))
    except TextError as error:
        at = Location(where.path, where.line, where.column + error.offset, where.text)
        raise shader_fault(str(error), at, error.hint, error.code or Code.EXPRESSION) from None


def _uncommented(texts: Sequence[str], path: Path) -> Iterable[str]:
    """Each line with spaces in place of its comments, so that columns hold. Block comments nest."""
    opened: list[int] = []
    for number, text in enumerate(texts, 1):
        pieces, at = [], 0
        for mark in _COMMENT_MARK.finditer(text):
            if not opened and mark[0] != "*/":
                pieces.append(text[at : mark.start()])
                at = mark.start()
                if mark[0] == "//":
                    at = len(text)
                    break
            if mark[0] == "/*":
                opened.append(number)
            elif mark[0] == "*/" and opened:
                opened.pop()
                pieces.append(" " * (mark.end() - at))
                at = mark.end()
        yield "".join(pieces) + ("" if opened else text[at:])
    if opened:
        raise shader_fault("this comment is never closed", Location(path, opened[0], 1, texts[opened[0] - 1]))


def _too_large(where: Location) -> ManifestError:
    return shader_fault(f"the shader is larger than the limit of {MAX_BYTES >> 20} MB", where, code=Code.LIMIT)


def _check_limits(lines: Sequence[Line], code: str) -> None:
    if len(code) - len(lines) >= MAX_BYTES:
        sizes = accumulate(len(line.code) for line in lines)
        raise _too_large(next(line for line, size in zip(lines, sizes, strict=True) if size > MAX_BYTES).origin)
    if (number := _first_line_too_deep(code)) is not None:
        message = f"the shader is past the limit of {MAX_NESTING} levels or {MAX_OPERATORS} operators in a row"
        raise shader_fault(message, lines[number].origin, "split the statement with `let`", Code.LIMIT)


@_remembered
def _first_line_too_deep(code: str) -> int | None:
    operators = [0]  # for each open bracket, the operators since the last `;` or `,`
    angles = [0]  # and each `<` that may be open, since a `,` does not end `array<1, array<1, ...`
    for number, line in enumerate(re.sub(r"\d\.\d*|\.\d", "0", code).split("\n")):
        for mark in _STRUCTURE.findall(line):
            if mark in ")]}" and len(operators) > 1:
                operators.pop()
                angles.pop()
            elif mark in ";,":
                operators[-1] = 0
            elif mark != "{" and not (mark == "(" and len(operators) == 1):
                operators[-1] += 1
            if mark in "([{":
                operators.append(0)
                angles.append(0)
            angles[-1] = 0 if mark in ";}" else max(angles[-1] + (mark == "<") - (mark == ">"), 0)
            if mark == "}" and len(operators) == 1:
                operators[0] = 0
            if len(operators) > MAX_NESTING or max(sum(operators), sum(angles)) > MAX_OPERATORS:
                return number
    return None


def _with_names_apart(lines: list[Line], apart: Sequence[tuple[range, str]]) -> list[Line]:
    """Renames a library's declarations that the shader also makes, so that no new one can break a game. Those of a
    part that stands apart are renamed wherever another part uses the same word."""
    libraries = [number for number, line in enumerate(lines) if line.in_library]
    inside = {number for span, _ in apart for number in span}
    rest = [number for number, line in enumerate(lines) if not line.in_library and number not in inside]

    def code_of(numbers: Iterable[int]) -> str:
        return "\n".join(lines[number].code for number in numbers)

    yielding = {name: f"cinder_{name}" for name in declared_names(code_of(rest)) & declared_names(code_of(libraries))}
    renames = [([number for number in libraries if number not in inside], yielding)]
    for span, suffix in apart:
        own = [number for number in span if not (lines[number].in_library and lines[number].exact)]
        others = words_in(code_of(sorted(set(range(len(lines))) - set(own))))
        shared = {name for name in declared_names(code_of(own)) & others if not name.startswith("cinder_")}
        renames += [(own, yielding | {name: name + suffix for name in shared}), (sorted({*span} - {*own}), yielding)]
    for numbers, names in renames:
        for number, code in zip(numbers, _renamed(code_of(numbers), names).split("\n"), strict=False) if names else ():
            lines[number] = lines[number]._replace(code=code)
    return lines


def _renamed(code: str, names: Mapping[str, str]) -> str:
    """Members and attributes keep their names."""
    in_struct = False

    def token(found: re.Match[str]) -> str:
        nonlocal in_struct
        in_struct = found[1] == "struct" or (in_struct and found[0] != "}")
        return names[found[1]] + (found[2] or "") if found[1] in names and not (in_struct and found[2]) else found[0]

    return _TOKEN.sub(token, code)
