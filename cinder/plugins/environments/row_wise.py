"""Proves from a system's source that it treats each entity by itself, so that it can run once for all the copies.

The proof follows the axes of its arrays through arithmetic, numpy's element-wise functions, slices, masks and a loop
over rows. Anything else, such as `ctx.world`, `ctx.time` or a mean over rows, is taken to mix entities.
"""

import ast
import inspect
import math
import textwrap
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cinder import Transform
from cinder.extend import SystemPlan, fields_of

_ELEMENT_WISE = (np.clip, np.where, np.round, abs, float)
_OF_NUMBERS = (min, max, math.sqrt, math.sin, math.cos, math.exp, math.hypot, math.floor, math.atan2)
_REDUCTIONS = (np.linalg.norm, np.sum, np.mean, np.min, np.max, np.any, np.all)
_DIRECTIONS, _TURNS = ("forward", "right", "up", "euler"), ("rotate", "look_at")
_NOT_SHARED = ("sleeping", "type", "source")  # setting these takes more than a column
_EVERY_ROW = ":"


class _Unproved(Exception):
    pass


class _Shape(NamedTuple):
    axes: int = 0
    """Besides that of the rows."""
    rows: str = ""
    """Which rows its first axis has: all, those of a mask, or "" if it has no such axis."""
    is_mask: bool = False


def is_row_wise(system: SystemPlan) -> bool:
    function, query = getattr(system.function, "function", system.function), system.query
    if query is None or any(term.filter in ("changed", "added", "optional") for term in query.terms):
        return False
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return False
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        _need(isinstance(definition, ast.FunctionDef) and function.__code__.co_argcount == 1 + len(query.data))
        _Prover(function, [term.kind for term in query.data]).block(definition.body, {})  # type: ignore[attr-defined]
    except (_Unproved, OSError, SyntaxError):
        return False
    return True


def _need(condition: object) -> None:
    if not condition:
        raise _Unproved


def _broadcast(*shapes: _Shape) -> _Shape:
    """The rows must stay the first axis, and meet only the same rows."""
    axes = max(shape.axes for shape in shapes)
    with_rows = {(shape.axes, shape.rows) for shape in shapes if shape.rows}
    _need(len(with_rows) <= 1 and all(own == axes for own, _ in with_rows))
    return _Shape(axes, with_rows.pop()[1] if with_rows else "")


class _Prover:
    """`local` has the shape of each local name."""

    def __init__(self, function: Any, kinds: list[Any]) -> None:
        self._ctx, *views = function.__code__.co_varnames[: 1 + len(kinds)]
        self._views, self._own = dict(zip(views, kinds, strict=True)), set(function.__code__.co_varnames)
        outer = inspect.getclosurevars(function)
        self._outer = {**outer.builtins, **outer.globals, **outer.nonlocals}
        self._index = ""  # of the loop over rows that it is in

    def block(
        self, statements: list[ast.stmt], local: dict[str, _Shape], outside: frozenset[str] = frozenset()
    ) -> None:
        """A loop must not set the names from `outside` it, which would carry one row's values to the next."""
        for statement in statements:
            match statement:
                case ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Assign([ast.Name(name)], value):
                    _need(name not in (*outside, *self._views, self._ctx, self._index))
                    _need(not local.get(name, _Shape()).is_mask)
                    local[name] = self._value(value, local)
                case ast.Assign([target], value) | ast.AugAssign(target, _, value):
                    self._store(target, self._value(value, local), local, outside)
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(view), method), [first, *others], [])):
                    _need(self._views.get(view) is Transform and method in _TURNS and not self._index)
                    _need(_broadcast(_Shape(1, _EVERY_ROW), self._value(first, local)).axes == 1)
                    _broadcast(_Shape(0, _EVERY_ROW), *(self._value(each, local) for each in others))
                case ast.For(ast.Name(index), ast.Call(count, [ast.Call(length, [column], [])], []), body, []):
                    _need(self._outer_value(count) is range and self._outer_value(length) is len and not self._index)
                    _need(self._value(column, local).rows == _EVERY_ROW and index not in (*local, *self._views))
                    self._index = index
                    self.block(body, dict(local), frozenset(local))
                    self._index = ""
                case ast.If(test, body, other) if self._index:
                    _need(not self._value(test, local).rows)
                    self.block(body, dict(local), outside)
                    self.block(other, dict(local), outside)
                case _:
                    raise _Unproved

    def _store(self, target: ast.expr, value: _Shape, local: dict[str, _Shape], outside: frozenset[str]) -> None:
        shape, root = self._value(target, local), target
        while isinstance(root, ast.Subscript | ast.Attribute):
            root = root.value
        _need(isinstance(root, ast.Name) and _broadcast(shape, value) == shape._replace(is_mask=False))
        name = getattr(root, "id", "")
        _need(name in self._views or (name in local and not local[name].is_mask))
        if name in local and not local[name].rows:  # an array among these could be the module's
            _need(name not in outside and local[name].axes == 0)
        _need(not (self._index and shape.rows))

    def _outer_value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute):
            _need(inspect.ismodule(owner := self._outer_value(node.value)))
            return getattr(owner, node.attr, None)
        _need(isinstance(node, ast.Name) and node.id not in self._own)
        return self._outer.get(node.id)  # type: ignore[attr-defined]

    def _value(self, node: ast.expr, local: dict[str, _Shape]) -> _Shape:
        match node:
            case ast.Constant(value) if isinstance(value, Real):
                return _Shape()
            case ast.Name(name) if name in local:
                return local[name]
            case ast.Attribute(ast.Name(name), "dt") if name == self._ctx:
                return _Shape()
            case ast.Attribute(ast.Name(name), field) if name in self._views:
                known = {own: len(each.shape) for own, each in fields_of(self._views[name]).items()}
                known |= dict.fromkeys(_DIRECTIONS if self._views[name] is Transform else (), 1)
                _need(field in known and field not in _NOT_SHARED)
                return _Shape(known[field], _EVERY_ROW)
            case ast.Name() | ast.Attribute():
                value = self._outer_value(node)
                _need(isinstance(value, Real | tuple | np.ndarray))
                return _Shape(np.ndim(value))
            case ast.Tuple(parts) | ast.List(parts):
                _need(all(self._value(part, local)[:2] == (0, "") for part in parts))
                return _Shape(1)
            case ast.Compare(left, _, others):
                return _broadcast(*(self._value(part, local) for part in (left, *others)))._replace(is_mask=True)
            case ast.BinOp(left, operator, right) if not isinstance(operator, ast.MatMult):
                shapes = self._value(left, local), self._value(right, local)
                is_logic = isinstance(operator, ast.BitAnd | ast.BitOr) and all(each.is_mask for each in shapes)
                return _broadcast(*shapes)._replace(is_mask=is_logic)
            case ast.UnaryOp(operator, operand):
                shape = self._value(operand, local)
                _need(not (isinstance(operator, ast.Not) and shape.rows))
                return shape._replace(is_mask=shape.is_mask and isinstance(operator, ast.Invert))
            case ast.BoolOp(_, parts):
                _need(all(self._value(part, local)[:2] == (0, "") for part in parts))
                return _Shape()
            case ast.Subscript(array, index):
                return self._item(
                    self._value(array, local), index.elts if isinstance(index, ast.Tuple) else [index], local
                )
            case ast.Call(function, arguments, keywords):
                return self._call(function, arguments, keywords, local)
        raise _Unproved

    def _item(self, shape: _Shape, indices: list[ast.expr], local: dict[str, _Shape]) -> _Shape:
        axes, rows = shape.axes, shape.rows
        if rows:
            first, *indices = indices
            text = ast.unparse(first)
            if text == self._index and rows == _EVERY_ROW:
                rows = ""
            elif text != ":":
                _need(
                    isinstance(first, ast.Name) and rows == _EVERY_ROW and self._value(first, local) == (0, rows, True)
                )
                rows = text
        for index in indices:
            text = ast.unparse(index)
            _need(text == "None" or not text.strip("-0123456789: "))
            axes += 1 if text == "None" else -(":" not in text)
        _need(axes >= 0)
        return _Shape(axes, rows)

    def _call(self, node: ast.expr, arguments: list[ast.expr], keywords: list[ast.keyword], local: Any) -> _Shape:
        function, shapes = self._outer_value(node), [self._value(each, local) for each in arguments]
        options = {each.arg: ast.unparse(each.value) for each in keywords}
        _need(shapes and callable(function))
        if function in _REDUCTIONS:
            _need(len(shapes) == 1 and shapes[0].axes == 1 and options.keys() <= {"axis", "keepdims"})
            _need(options.get("axis") in ("1", "-1") or not shapes[0].rows)
            _need(options.get("keepdims", "True") in ("True", "False"))
            return _Shape(int(options.get("keepdims") == "True"), shapes[0].rows)
        is_ufunc = isinstance(function, np.ufunc) and not function.signature and len(shapes) == function.nin
        is_plain = function in _OF_NUMBERS and all(shape[:2] == (0, "") for shape in shapes)
        _need(not options and (is_ufunc or is_plain or function in _ELEMENT_WISE))
        _need(len(shapes) == 3 if function in (np.where, np.clip) else not (function is float and shapes[0].rows))
        return _broadcast(*shapes)
