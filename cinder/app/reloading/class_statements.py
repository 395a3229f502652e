"""Imports a game's modules so that each `class` statement passes its class through a function, as a decorator does."""

import ast
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from cinder.manifest.python_code import is_library

_DECORATOR = "__cinder_class__"
_function: ContextVar[Callable[[Any], Any] | None] = ContextVar("function", default=None)


@contextmanager
def passing_classes_through(function: Callable[[Any], Any], modules: Collection[str]) -> Iterator[None]:
    """For these modules and any other that is no library's, when this thread imports them inside the block."""
    finder, token = _Finder(function, modules), _function.set(function)
    sys.meta_path = [finder, *sys.meta_path]  # a new list, since another thread may be going through the old one
    try:
        yield
    finally:
        sys.meta_path = [each for each in sys.meta_path if each is not finder]
        _function.reset(token)


class _Finder:
    def __init__(self, function: Callable[[Any], Any], modules: Collection[str]) -> None:
        self._function, self._modules = function, modules

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if _function.get() is not self._function:
            return None
        others = (each for each in sys.meta_path if not isinstance(each, _Finder) and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec and type(spec.loader) is SourceFileLoader and (name in self._modules or not is_library(spec.origin)):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Python's cache of byte code is neither read nor written."""
        tree = ast.parse(self.get_data(self.path), self.path)
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                node.decorator_list.append(ast.copy_location(ast.Name(_DECORATOR, ast.Load()), node))
        return compile(tree, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        setattr(module, _DECORATOR, _passed)
        super().exec_module(module)


def _passed(made: Any) -> Any:
    change = _function.get()
    return change(made) if change else made
