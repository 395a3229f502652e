"""Four float64s that a kernel adds, subtracts and multiplies at once, each exactly as it would alone.

numba vectorises across the rounds of a loop, which a walk of a tree does not allow. After editing this file, touch
those whose kernels use it: numba's cache notices only that.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]

from cinder.core.jit import numba

_DOUBLES, _FLOATS, _INDEX = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.FloatType(), 4), ir.IntType(32)
_types, _extending = numba.types, numba.extending


class _Lanes(numba.types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("Lanes")
_extending.register_model(_Lanes)(lambda manager, kind: _extending.models.PrimitiveModel(manager, kind, _DOUBLES))


def _lanes(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, numbers: Any) -> Any:
        result = _DOUBLES(ir.Undefined)
        for position, number in enumerate(numbers):
            result = builder.insert_element(result, number, _INDEX(position))
        return result

    return _LANES(*[_types.float64] * 4), generate


def _parts(_: Any, whole: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers = [builder.extract_element(arguments[0], _INDEX(position)) for position in range(4)]
        return context.make_tuple(builder, signature.return_type, numbers)

    return _types.UniTuple(_types.float64, 4)(_LANES), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())


def _load(_: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(builder.load(_address(context, builder, signature, arguments), align=4), _DOUBLES)

    return _LANES(array, _types.int64), generate


def _store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(builder.fptrunc(arguments[2], _FLOATS), _address(context, builder, signature, arguments), align=4)

    return _types.none(array, _types.int64, _LANES), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    _extending.type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    _extending.lower_builtin(operation, _LANES, _LANES)(
        lambda _, builder, __, both: getattr(builder, instruction)(*both)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")

lanes = _extending.intrinsic(_lanes)
"""`lanes(a, b, c, d)`."""
parts = _extending.intrinsic(_parts)
"""`a, b, c, d = parts(whole)`."""
load = _extending.intrinsic(_load)
"""`load(array, offset)`: four neighbours in a contiguous float32 array, counted from its start. It is not checked."""
store = _extending.intrinsic(_store)
"""`store(array, offset, whole)`."""
