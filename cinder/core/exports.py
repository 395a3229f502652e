"""For a module that only hands on others' names, and imports each when it is first asked for."""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from cinder.core.collector import collector_paused


def lazy_exports(namespace: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """A module's `__getattr__`, `__dir__` and `__all__`, from its imports under `if TYPE_CHECKING`."""
    blocks = [node for node in ast.parse(Path(namespace["__file__"]).read_bytes()).body if isinstance(node, ast.If)]
    imports = [node for node in blocks[0].body if isinstance(node, ast.ImportFrom)]
    module_of = {alias.name: str(node.module) for node in imports for alias in node.names}

    def find(name: str) -> Any:
        if name not in module_of:
            raise AttributeError(f"module {namespace['__name__']!r} has no attribute {name!r}")
        with collector_paused():
            module = import_module(module_of[name])
        found = vars(module).get(name)
        namespace[name] = import_module(f"{module.__name__}.{name}") if found is None else found
        return namespace[name]

    return find, lambda: sorted(module_of), sorted(module_of)
