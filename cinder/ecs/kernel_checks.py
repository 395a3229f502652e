"""Compiles a game's kernel and its helpers so that no index leaves its array.

numba checks only where it is asked to, and never `.flat`, nor the shapes in `a += b`. So each helper is compiled again
with checks, those two get checks of our own, and whatever could reach memory in another way is refused.
"""

import inspect
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba.core import compiler, compiler_machinery, ir, ir_utils, typed_passes, untyped_passes

from cinder.core.jit import numba
from cinder.ecs.kernel import Kernel
from cinder.ecs.kernel_inputs import fixed_signatures, in_library, kept_options, unwrapped

_types, _DUFunc = numba.types, numba.np.ufunc.dufunc.DUFunc
_RAW_MEMORY = (np.lib.stride_tricks.as_strided, numba.carray, numba.farray)
_UNCHECKED_TYPES = (
    _types.CPointer,
    _types.ArrayCTypes,
    _types.ExternalFunction,
    _types.ExternalFunctionPointer,
    _types.FunctionType,
    _types.ClassType,
    _types.ClassInstanceType,
)


class CheckedCopies:
    """The functions of one version of one kernel. They read their globals when they are first called."""

    def __init__(self, digest: str) -> None:
        self._digest = digest
        self._copies: dict[Any, Any] = {}
        self._pipeline = type("Pipeline", (_Pipeline,), {"copies": self})

    def __contains__(self, value: Any) -> bool:
        return any(value is copy for copy in self._copies.values())

    def of(self, value: Any) -> Any:
        """A helper's checked copy. Anything else is as it is."""
        if type(value) is tuple:
            items = tuple(map(self.of, value))
            return value if all(new is old for new, old in zip(items, value, strict=True)) else items
        function = unwrapped(value)
        if not inspect.isfunction(function) or in_library(function) or value in self:
            return value
        if value is function and not _is_registered(function):
            return value
        if value not in self._copies:
            self._copies[value] = self._ufunc(value) if isinstance(value, _DUFunc) else self._dispatcher(value)
            if signatures := fixed_signatures(value):
                copy = self._copies[value]
                for signature in signatures:
                    copy.add(signature) if isinstance(copy, _DUFunc) else copy.compile(signature)
                copy.disable_compile()
        return self._copies[value]

    def _dispatcher(self, helper: Any) -> Any:
        options = {"error_model": "numpy", "forceinline": True} if isinstance(helper, Kernel) else kept_options(helper)
        if isinstance(helper, _DUFunc):
            options["error_model"] = "numpy"
        bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        decorate = numba.njit(boundscheck=True, pipeline_class=self._pipeline, **bare, **options)
        return decorate(self._renamed(unwrapped(helper)))

    def _ufunc(self, helper: Any) -> Any:
        """`vectorize` takes no pipeline, and needs a function with so many parameters. So that calls the copy."""
        names = ", ".join(f"x{number}" for number in range(helper.nin))
        scope = {"element": self._dispatcher(helper), "__name__": __name__}
        ufunc = numba.vectorize(self._renamed(eval(f"lambda {names}: element({names})", scope)))
        ufunc._lower_me.kernel = type("Raising", (ufunc._lower_me.kernel,), {"generate": _call_element})
        return ufunc

    def _renamed(self, function: Any) -> Any:
        """Machine code is linked by name, also when it comes from the cache, so each version needs its own."""
        parts = function.__globals__, function.__name__, function.__defaults__, function.__closure__
        copy = types.FunctionType(function.__code__, *parts)
        copy.__kwdefaults__ = function.__kwdefaults__
        copy.__qualname__ = f"{function.__name__}_{self._digest}_{len(self._copies)}"
        return copy


def _call_element(loop: Any, *arguments: Any) -> Any:
    """A ufunc's call for one element. numba's own drops any exception, and goes on with a result that is not set."""
    inner, outer = loop.inner_sig, loop.outer_sig
    converted = [loop.cast(*each) for each in zip(arguments, outer.args, inner.args, strict=False)]
    result = loop.context.call_internal(loop.builder, loop.cres.fndesc, inner, converted)
    return loop.cast(result, inner.return_type, outer.return_type)


def _is_registered(function: Any) -> bool:
    """Whether it has `numba.extending.register_jitable`, which overloads a function with itself."""
    context = numba.core.registry.cpu_target.typing_context
    context.refresh()
    templates = getattr(context._lookup_global(function), "templates", ())
    return any(in_library(getattr(template, "_overload_func", function)) for template in templates)


@contextmanager
def checking_libraries() -> Iterator[None]:
    """Meanwhile, numba's own versions of numpy's functions are compiled with checks too."""
    with numba.core.compiler_lock.global_compiler_lock:
        before, numba.config.BOUNDSCHECK = numba.config.BOUNDSCHECK, 1
        try:
            yield
        finally:
            numba.config.BOUNDSCHECK = before


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    copies: CheckedCopies

    def define_pipelines(self) -> list[Any]:
        self.state.copies = self.copies
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UseCheckedCopies, untyped_passes.MakeFunctionToJitFunction)
        passes.add_pass_after(_AddChecks, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]


class _Pass(compiler_machinery.FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()


class _UseCheckedCopies(_Pass):
    _name = "cinder_use_checked_copies"

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        for block in code.blocks.values():
            for statement in block.find_insts(ir.Assign):
                value = _outside_value(code, statement.value)
                if (copy := state.copies.of(value)) is not value:
                    statement.value = ir.Global(statement.target.name, copy, statement.loc)
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _outside_value(code: Any, node: Any) -> Any:
    """What a global, a variable of a closure or an attribute of a module holds. None for any other node."""
    if isinstance(node, ir.Global | ir.FreeVar):
        return node.value
    if isinstance(node, ir.Expr) and node.op == "getattr":
        owner = _outside_value(code, ir_utils.guard(ir_utils.get_definition, code, node.value))
        return getattr(owner, node.attr, None) if inspect.ismodule(owner) else None
    return None


class _AddChecks(_Pass):
    _name = "cinder_add_checks"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            builder = _Builder(state, block.scope)
            for statement in block.body:
                builder.add_checked(statement)
            block.body = builder.body
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


for _each in (_UseCheckedCopies, _AddChecks):
    compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)(_each)


class _Builder:
    """Makes a block of typed statements again, with checks among them."""

    def __init__(self, state: Any, scope: Any) -> None:
        self.body: list[Any] = []
        self._state, self._scope, self._types = state, scope, state.typemap

    def add_checked(self, statement: Any) -> None:
        self._place = statement.loc
        if isinstance(statement, ir.SetItem | ir.StaticSetItem) and self._is_flat(statement.target):
            self._assign(*self._call(_set_flat, statement.target, _index_of(statement), statement.value))
            return
        if isinstance(statement, ir.Assign):
            self._refuse_unchecked(self._types.get(statement.target.name))
            if isinstance(statement.value, ir.Expr):
                statement.value = self._checked(statement.value)
        self.body.append(statement)

    def _checked(self, node: Any) -> Any:
        if node.op in ("getitem", "static_getitem") and self._is_flat(node.value):
            return self._call(_get_flat, node.value, _index_of(node))[0]
        if node.op == "inplace_binop":
            self._require_fit([node.lhs], [node.rhs])
        elif node.op == "call":
            ufunc = getattr(self._types[node.func.name], "typing_key", None)
            if isinstance(ufunc, np.ufunc | _DUFunc):
                if node.vararg:
                    raise self._refusal(f"`{ufunc.__name__}` with `*arguments`")
                self._require_fit(node.args[ufunc.nin :], node.args)
        return node

    def _is_flat(self, variable: Any) -> bool:
        return isinstance(_plain(self._types[variable.name]), _types.NumpyFlatType)

    def _require_fit(self, targets: list[Any], sources: list[Any]) -> None:
        for target in filter(self._is_array, targets):
            for source in filter(self._is_array, sources):
                if source is not target:
                    self._assign(*self._call(_check_shape, target, source))

    def _is_array(self, variable: Any) -> bool:
        kind = _plain(self._types[variable.name])
        return isinstance(kind, _types.Array) and kind.ndim > 0

    def _refuse_unchecked(self, kind: Any) -> None:
        if isinstance(kind, _UNCHECKED_TYPES):
            raise self._refusal("a pointer, a function in C or a jitclass")
        if isinstance(kind, _types.Dispatcher | _types.Function):
            function = kind.dispatcher if isinstance(kind, _types.Dispatcher) else kind.typing_key
            if function not in self._state.copies and not _is_safe(unwrapped(function)):
                raise self._refusal(f"`{getattr(function, '__name__', function)}`")

    def _refusal(self, what: str) -> Exception:
        return numba.core.errors.TypingError(f"{what} cannot be bounds-checked", self._place)  # type: ignore[no-any-return]

    def _call(self, function: Any, *arguments: Any) -> tuple[Any, Any]:
        """An expression that calls it, and the type of its result."""
        kind = numba.typeof(function)
        call = ir.Expr.call(self._assign(ir.Global("check", function, self._place), kind), arguments, (), self._place)
        given = tuple(_plain(self._types[argument.name]) for argument in arguments)
        signature = self._state.calltypes[call] = self._state.typingctx.resolve_function_type(kind, given, {})
        return call, signature.return_type

    def _assign(self, value: Any, kind: Any) -> Any:
        variable = self._scope.make_temp(self._place)
        self._types[variable.name] = kind
        self.body.append(ir.Assign(value, variable, self._place))
        return variable


def _plain(kind: Any) -> Any:
    return kind.type if isinstance(kind, _types.Optional) else _types.unliteral(kind)


def _index_of(node: Any) -> Any:
    return node.index if isinstance(node.index, ir.Var) else node.index_var


def _is_safe(function: Any) -> bool:
    module = getattr(function, "__module__", None) or ""
    if any(function is each for each in _RAW_MEMORY) or ".unsafe" in module:
        return False
    return in_library(function) or isinstance(function, np.ufunc | str)


def _check(function: Callable[..., Any]) -> Any:
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


@_check
def _flat_index(flat: Any, index: int) -> Any:
    place = np.int64(index) + len(flat) * (index < 0)
    if not 0 <= place < len(flat):
        raise IndexError("index is out of bounds")
    return place


@_check
def _get_flat(flat: Any, index: int) -> Any:
    return flat[_flat_index(flat, index)]


@_check
def _set_flat(flat: Any, index: int, value: Any) -> None:
    flat[_flat_index(flat, index)] = value


@_check
def _check_shape(target: Any, source: Any) -> None:
    """numpy's rule for broadcasting one array to another."""
    for axis in range(1, source.ndim + 1):
        if source.shape[-axis] != 1 and (axis > target.ndim or source.shape[-axis] != target.shape[-axis]):
            raise ValueError("the arrays' shapes do not match")
