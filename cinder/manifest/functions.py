"""The types of the expression language, and its fixed list of functions.

A number is a float64 array of any shape, so one evaluation serves every repeat of an entity. A vector adds a last axis.
"""

from collections.abc import Callable
from enum import Enum
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from cinder.core.math3d import normalized


class Kind(Enum):
    BOOL = "true or false"
    STRING = "a string"
    NUMBER = "a number"
    VEC2 = "a vec2"
    VEC3 = "a vec3"
    VEC4 = "a vec4"

    @property
    def width(self) -> int:
        """The number of components; 0 if this is not numeric."""
        return NUMERIC.index(self) + 1 if self in NUMERIC else 0


NUMERIC = (Kind.NUMBER, Kind.VEC2, Kind.VEC3, Kind.VEC4)


def kind_of(value: Any) -> Kind | None:
    """The kind of a plain value from a manifest, or None if expressions cannot use it."""
    if isinstance(value, bool | np.bool_):
        return Kind.BOOL
    if isinstance(value, str):
        return Kind.STRING
    if isinstance(value, int | float | np.number):
        return Kind.NUMBER
    if isinstance(value, list | tuple) and 2 <= len(value) <= 4 and all(kind_of(v) is Kind.NUMBER for v in value):
        return NUMERIC[len(value) - 1]
    return None


class Function(NamedTuple):
    """Numbers among the arguments are spread over any vectors. `reduces` functions take vectors and give a number."""

    apply: Callable[..., Any]
    least: int = 1
    most: int = 1
    vectors_only: bool = False
    reduces: bool = False


def _smoothstep(low: Any, high: Any, x: Any) -> Any:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _length(vector: Any) -> Any:
    return np.sqrt((vector * vector).sum(axis=-1))


FUNCTIONS: dict[str, Function] = {
    **{
        name: Function(getattr(np, name))
        for name in "abs sign floor ceil round sqrt exp log log2 sin cos tan asin acos atan radians degrees".split()  # noqa: SIM905
    },
    "atan2": Function(np.atan2, 2, 2),
    "pow": Function(np.power, 2, 2),
    "fract": Function(lambda x: x - np.floor(x)),
    "min": Function(lambda *values: reduce(np.minimum, values), 2, 16),
    "max": Function(lambda *values: reduce(np.maximum, values), 2, 16),
    "clamp": Function(np.clip, 3, 3),
    "mix": Function(lambda a, b, t: a + (b - a) * t, 3, 3),
    "smoothstep": Function(_smoothstep, 3, 3),
    "length": Function(_length, vectors_only=True, reduces=True),
    "distance": Function(lambda a, b: _length(a - b), 2, 2, vectors_only=True, reduces=True),
    "dot": Function(lambda a, b: (a * b).sum(axis=-1), 2, 2, vectors_only=True, reduces=True),
    "normalize": Function(normalized, vectors_only=True),
}
