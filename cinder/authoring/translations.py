"""Finds the messages in a game's Python, and those that a language lacks."""

import ast
from collections.abc import Iterator
from functools import partial

from cinder.authoring.python_names import modules_of
from cinder.manifest.diagnostics import Code, Diagnostic, Location
from cinder.project.messages import Catalogs, has_words
from cinder.project.workspace import Workspace
from cinder.scene.content import MessageUse

_MOST_LISTED = 20


def messages_of(workspace: Workspace) -> dict[str, MessageUse]:
    """Those of the manifests that have been compiled, and each literal that is given to `translate`."""
    found = dict(workspace.content.messages)
    for path, (tree, lines) in modules_of(workspace.project).items():
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
        for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
            given = [*call.args[:2], *(each.value for each in call.keywords if each.arg == "plural")]
            text, plural = (each.value if isinstance(each, ast.Constant) else None for each in (given * 2)[:2])
            if isinstance(call.func, ast.Attribute) and call.func.attr == "translate" and isinstance(text, str):
                where = partial(Location, path, call.lineno, call.col_offset + 1, lines[call.lineno - 1])
                found[text] = MessageUse(where, plural if given[1:] and isinstance(plural, str) else None)
    return {text: use for text, use in found.items() if has_words(text)}


def missing_messages(workspace: Workspace) -> Iterator[Diagnostic]:
    plan = workspace.project.plugins.find_plan(Catalogs)
    messages = messages_of(workspace) if plan and plan.by_language else {}
    for catalog in plan.by_language.values() if plan else ():
        missing = [text for text in messages if text not in catalog.messages]
        for number, text in enumerate(missing[:_MOST_LISTED], 1):
            more = f", nor of {len(missing) - number} more" if number == _MOST_LISTED < len(missing) else ""
            message = f"{catalog.path and catalog.path.name} has no translation of `{text[:60]}`{more}"
            hint = "run `cinder locales`, and fill in the entry. One that is marked `fuzzy` is not used"
            yield Diagnostic(Code.UNTRANSLATED, message, messages[text].locate(), hint)
