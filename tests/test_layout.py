"""What import-linter cannot check: no import circles, and no use of another package's underscored names."""

import ast
from collections import defaultdict
from functools import cache

import pytest

from cinder.core.errors import CycleError
from cinder.core.ordering import topological_order
from tests.support import ROOT

OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields", "_make", "_field_defaults"}
OF_LIBRARIES = {
    "cinder.core.quick_numba",
    "cinder.core.tracy",
    "cinder.ecs.kernel_checks",
    "cinder.ecs.kernel_entry",
    "cinder.ecs.kernel_inputs",
    "cinder.gfx.native",
}
"""The modules that use a library's private parts. pyproject.toml pins each such library."""
OF_PYTHON = {"_getframe", "_MEIPASS", "_exit"}
"""Documented, by Python and by PyInstaller."""
OWNERS = {"World", "Row"}
"""The parts of a world name it in annotations, which is no import when the program runs."""


@cache
def sources():
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("cinder/**/*.py")}
    return {name: ast.parse(path.read_bytes()) for name, path in paths.items()}


def package_of(module):
    parts = module.split(".")
    return ".".join(parts[: 3 if parts[1] == "plugins" else 2])


def owner_annotations(tree):
    blocks = [node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"]
    imports = [node for block in blocks for node in block.body if isinstance(node, ast.ImportFrom)]
    return [node for node in imports if {alias.name for alias in node.names} <= OWNERS]


def imports_of(tree, modules):
    """Wherever they stand: at the top, in a function or under `TYPE_CHECKING`."""
    passed_over = owner_annotations(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node not in passed_over:
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in modules else node.module for name in inner)


def circle_in(trees):
    """`cinder` and `cinder.extend` only hand names on, and import nothing until one is asked for."""
    trees = {name.removesuffix(".__init__"): tree for name, tree in trees.items()}
    trees = {name: tree for name, tree in trees.items() if name not in ("cinder", "cinder.extend")}
    try:
        topological_order({name: sorted(trees.keys() & imports_of(tree, trees)) for name, tree in trees.items()})
    except CycleError as cycle:
        return cycle.path
    return None


def is_private(name):
    return name.startswith("_") and not name.endswith("_") and name not in OF_NAMED_TUPLES | OF_PYTHON


def is_own(node):
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def declared_by(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and is_own(node.value):
            yield node.attr


def foreign_names_in(trees):
    declared = defaultdict(set)
    for name, tree in trees.items():
        declared[package_of(name)].update(declared_by(tree))
    found = []
    for name, tree in trees.items():
        own = declared[package_of(name)]
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                used = [node.attr] * (node.attr not in own)
            elif isinstance(node, ast.ImportFrom):
                used = [alias.name for alias in node.names if not f"{node.module}.".startswith(f"{package_of(name)}.")]
            elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("getattr", "setattr", "hasattr"):
                used = [
                    text for text in [getattr(node.args[1], "value", "")] if isinstance(text, str) and text not in own
                ]
            else:
                continue
            if name not in OF_LIBRARIES:
                found += [f"{name}:{node.lineno}: {each}" for each in used if is_private(each)]
    return found


def parsed(**texts):
    return {"cinder." + name.replace("_", "."): ast.parse(text) for name, text in texts.items()}


def test_no_modules_import_each_other_in_a_circle():
    assert circle_in(sources()) is None


def test_no_package_uses_underscored_names_of_another():
    assert foreign_names_in(sources()) == []


@pytest.mark.parametrize("back", ["import cinder.a.x", "def f():\n from cinder.a import x", "from cinder.a.x import X"])
def test_a_circle_is_found(back):
    assert set(circle_in(parsed(a_x="from cinder.a.y import Y", a_y=back))) == {"cinder.a.x", "cinder.a.y"}


@pytest.mark.parametrize(
    "use", ["world._rows", "from cinder.a.x import _rows", "getattr(world, '_rows')", "w._rows = 1"]
)
def test_a_foreign_name_is_found(use):
    assert foreign_names_in(parsed(a_x="self._rows = []", a_y=use, b_x=use)) == ["cinder.b.x:1: _rows"]
