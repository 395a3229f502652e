"""Warns where a game's Python names an action, a state, a setting or a file that the project lacks.

Only a literal string in one of the manual's calls counts, on an object that is plainly the engine's.
"""

import ast
import glob
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from cinder.core.errors import FileError, suggest
from cinder.core.files import forward_slashes, read_text
from cinder.ecs import fields
from cinder.ecs.component import fields_of
from cinder.input.language import parse_binding
from cinder.manifest.diagnostics import Code, Diagnostic, Location
from cinder.manifest.grammar import TextError
from cinder.manifest.paths import MissingFile
from cinder.project.plans import Project
from cinder.project.workspace import Workspace

_ENGINE = r"(?:\w+\.)*(?:ctx|context|app)"
_INPUT = rf"(?:{_ENGINE}\.input|{_ENGINE}\.get\(Input\))(?:\.player\(.*\))?"
_CALLS = {
    "action": rf"{_INPUT}\.(?:value|pressed|just_pressed|just_released|bindings|rebind|listen|reset_bindings)",
    "input context": rf"{_INPUT}\.(?:enable|disable|is_enabled)",
    "file": rf"{_ENGINE}\.(?:scenes\.(?:load|switch|add)|(?:audio|get\(Audio\))\.(?:load|play|play_music)"
    r"|get\(Assets\)\.load|get\(Particles\)\.burst)",
}
_FIRST_ARGUMENTS = ("action", "context", "effect", "path", "sound")
_WRITES = re.compile(r"(?:^|\.)(?:save\w*|open|write\w*|Path|copy\w*|dump|export|exists|isfile)$")

Named = tuple[str, ast.Constant]


def check_python_names(workspace: Workspace) -> Iterator[Diagnostic]:
    project = workspace.project
    trees = modules_of(project) if project.code.complete else {}
    written = {name for tree, _ in trees.values() for name in _written_in(tree)}
    known: dict[str, Collection[str] | None] = {
        "action": project.input_map.widths,
        "input context": project.input_map.contexts,
        "state": project.manifest.choices["state"] or None,
        "setting": list(workspace.settings),
        **{f"`{name}` value": list(map(str, values)) for name, values in workspace.settings.choices.items()},
    }
    for path, (tree, lines) in trees.items():
        for what, literal in (each for node in ast.walk(tree) for each in _named_by(node, workspace)):
            text, line = str(literal.value), lines[literal.lineno - 1]
            column = len(line.encode()[: literal.col_offset].decode(errors="ignore")) + 1
            where = Location(path, literal.lineno, column, line)
            if what == "file" and not any(fnmatchcase(_file_name(text), each) for each in written):
                try:
                    workspace.content.folders.find(text)
                except MissingFile as missing:
                    yield Diagnostic(Code.NOT_FOUND, str(missing), where, missing.hint)
            elif what == "action" and "." in text and text not in project.input_map.widths:
                try:
                    parse_binding(text)
                except TextError as error:
                    yield Diagnostic(Code.NOT_FOUND, str(error), where, error.hint)
            elif (names := known.get(what)) is not None and text not in names:
                yield Diagnostic(Code.NOT_FOUND, f"the project has no {what} `{text}`", where, suggest(text, names))


def modules_of(project: Project) -> dict[Path, tuple[ast.Module, list[str]]]:
    """Those that the manifests name, and those that they import. A plug-in's may speak of any game's names."""
    found: dict[Path, tuple[ast.Module, list[str]]] = {}
    plugins, names = {each.name for each in project.plugins}, sorted(project.code.named)
    for name in names:
        if (file := project.code.file_of(name)) and file not in found and name.partition(".")[0] not in plugins:
            with suppress(FileError, SyntaxError, ValueError, RecursionError):  # importing it reports that
                tree = ast.parse(text := read_text(file))
                found[file] = tree, text.split("\n")
                names += _imported(tree, name.split(".")[: None if file.stem == "__init__" else -1])
    return found


def _imported(tree: ast.Module, package: list[str]) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else []
            yield (module := ".".join([*above, *filter(None, [node.module])]))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _file_name(text: str) -> str:
    return PurePosixPath(forward_slashes(text.rpartition(":")[2])).name


def _texts(*nodes: ast.AST) -> Iterator[ast.Constant]:
    for node in nodes:
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            yield from _texts(*node.elts)
        elif isinstance(node, ast.IfExp):
            yield from _texts(node.body, node.orelse)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value:
            yield node


def _is(node: ast.AST, pattern: str) -> bool:
    return isinstance(node, ast.Attribute) and bool(re.fullmatch(pattern, ast.unparse(node)))


def _named_by(node: ast.AST, workspace: Workspace) -> Iterator[Named]:
    state = rf"{_ENGINE}\.state"
    if isinstance(node, ast.Assign) and any(_is(target, state) for target in node.targets):
        yield from (("state", text) for text in _texts(node.value))
    elif isinstance(node, ast.Compare) and _is(node.left, state):
        yield from (("state", text) for text in _texts(node.comparators[0]))
    elif isinstance(node, ast.Match) and _is(node.subject, state):
        values = (each for case in node.cases for each in ast.walk(case.pattern) if isinstance(each, ast.MatchValue))
        yield from (("state", text) for each in values for text in _texts(each.value))
    elif isinstance(node, ast.Assign | ast.Compare):
        left, right = (
            (node.targets[0], node.value) if isinstance(node, ast.Assign) else (node.left, node.comparators[0])
        )
        if isinstance(left, ast.Subscript) and _is(left.value, rf"{_ENGINE}\.settings"):
            yield from ((f"`{name.value!s}` value", text) for name in _texts(left.slice) for text in _texts(right))
    elif isinstance(node, ast.Subscript) and _is(node.value, rf"{_ENGINE}\.settings"):
        yield from (("setting", text) for text in _texts(node.slice))
    elif isinstance(node, ast.Call):
        named = [each.value for each in node.keywords if each.arg in _FIRST_ARGUMENTS]
        for what in (what for what, pattern in _CALLS.items() if _is(node.func, pattern)):
            yield from ((what, text) for text in _texts(*node.args[:1] or named))
        if _is(node.func, rf"{_ENGINE}\.settings\.update") and node.args and isinstance(node.args[0], ast.Dict):
            yield from (("setting", text) for text in _texts(*filter(None, node.args[0].keys)))
        if _is(node.func, rf"{_ENGINE}\.(?:world|commands)\.spawn(?:_many)?"):
            yield from (("file", text) for each in node.keywords if each.arg == "prefab" for text in _texts(each.value))
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        if node.keywords and name[:1].isupper() and (kind := workspace.project.registry.get(name)):
            for keyword in node.keywords:
                if isinstance(field := fields.item_of(fields_of(kind).get(keyword.arg or "")), fields.Asset):
                    yield from (("file", text) for text in _texts(keyword.value) if text.value not in field.keywords)


def _written_in(tree: ast.AST) -> Iterator[str]:
    """Patterns for the names of the files that it may write, or looks for first."""
    for node in ast.walk(tree):
        name = (
            getattr(called, "attr", None) or getattr(called, "id", "")
            if (called := getattr(node, "func", None))
            else ""
        )
        if _WRITES.search(name):
            yield from (pattern for inner in ast.walk(node) for pattern in _patterns(inner))
        elif isinstance(node, ast.Assign):  # a variable, which may be what a call writes
            yield from _patterns(node.value)


def _patterns(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.JoinedStr):
        parts = [glob.escape(str(part.value)) if isinstance(part, ast.Constant) else "*" for part in node.values]
        if "." in (pattern := _file_name("".join(parts))):
            yield pattern
    yield from (glob.escape(_file_name(str(text.value))) for text in _texts(node))
