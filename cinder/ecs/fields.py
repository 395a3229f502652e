"""Field types. One declaration gives a column's dtype, the values it accepts and its form in a saved world."""

import math
import os
from collections.abc import Container, Sequence
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Protocol,
    Self,
    SupportsIndex,
    TypeVar,
    dataclass_transform,
    overload,
)

import numpy as np

from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.core.errors import EcsError, suggest
from cinder.manifest.columns import items
from cinder.manifest.diagnostics import Code
from cinder.manifest.schema import describe, type_hint

_FLOAT32_MAX, _FLOAT64_MAX = float(np.finfo(np.float32).max), float(np.finfo(np.float64).max)
MOST_ITEMS = 4096
_NUMBERS = frozenset((int, float))
_EXACT = 2.0**53  # up to here, a whole number is the same as a float

# What each field can be given: one value, or one for each of many entities.
Number = float | np.number[Any]
Numbers = Number | Sequence[Number] | Array
Integers = int | np.integer[Any] | Sequence[int | np.integer[Any]] | Array
Truths = bool | np.bool_ | Sequence[bool | np.bool_] | Array
Vectors = Sequence[Number] | Sequence[Sequence[Number] | Array] | Array
Texts = str | Sequence[str] | Array
References = SupportsIndex | Sequence[SupportsIndex | None] | Array | None

if TYPE_CHECKING:  # the defaults let a bare `Field` mean any field; `typing` has them only from Python 3.13
    import typing_extensions

    Given = typing_extensions.TypeVar("Given", default=Any)
    One = typing_extensions.TypeVar("One", default=Any)
    OneOrColumn = typing_extensions.TypeVar("OneOrColumn", default=Any)
else:
    Given, One, OneOrColumn = TypeVar("Given"), TypeVar("One"), TypeVar("OneOrColumn")

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False)
def checked(kind: type[T]) -> type[T]:
    """Has type checkers build a class's constructor from its annotated fields. It does nothing at run time."""
    # A decorator, since on a base class this would refuse every argument of a class that has no annotations.
    return kind


class _Single(Protocol):
    """A class whose instances never stand for columns."""

    _single: ClassVar[bool]


class FieldError(EcsError):
    """A value does not fit a field. `problem` reads on from the field's name."""

    def __init__(self, field: "Field", code: Code, problem: str, hint: str = "") -> None:
        self.code = code
        self.hint = hint
        self.message = f"`{field.label}` {problem}"
        super().__init__(self.message + (f"; {hint}" if hint else ""))


class Field(Generic[Given, One, OneOrColumn]):
    """Also the descriptor through which a component's attribute reaches its column.

    It takes a `Given`, and reads as a `One` on a resource. A component may be one entity or a system's columns, which
    no type checker can tell apart, so there it reads as a `OneOrColumn`: `Any`, unless both are arrays.
    """

    dtype: Any = np.float32
    shape: tuple[int, ...] = ()
    expected = "a number"
    computable = False
    """Whether a string in a manifest is an expression."""

    def __init__(self, default: Any, doc: str) -> None:
        self.name = self.label = "default"
        self.doc = doc
        self.default = self.coerce(default)

    @cached_property
    def is_plain(self) -> bool:
        """Whether one entity's value is just what its column holds."""
        return not self.shape and not isinstance(self, Entity)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.owner = name, owner
        self.label = f"{owner.__name__}.{name}"

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: _Single, owner: type | None = None) -> One: ...

    @overload
    def __get__(self, instance: object, owner: type | None = None) -> OneOrColumn: ...

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else instance._source.get(self)

    def __set__(self, instance: Any, value: Given) -> None:
        instance._source.set(self, value)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        """One value as an array of `shape`, or many as one of `(n, *shape)`. Raises `FieldError`."""
        raise NotImplementedError

    def to_python(self, stored: Any) -> Any:
        """One element of the column as Python sees it."""
        return stored.copy() if self.shape else stored.item() if isinstance(stored, np.generic) else stored

    def dump(self, column: Array) -> list[Any]:
        """A column as plain data."""
        return items(column)

    def wrong_type(self, value: Any) -> FieldError:
        shown = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else describe(value)
        hint = type_hint(value, wants_text=self.expected == "a string")
        return FieldError(self, Code.TYPE, f"must be {self.expected}, not {shown}", hint)

    def _as_array(self, value: Any, kinds: str) -> Array:
        try:
            array = np.asarray(value)
        except ValueError:
            raise self.wrong_type(value) from None
        if (array.size and array.dtype.kind not in kinds) or array.ndim > len(self.shape) + 1:
            raise self.wrong_type(value)
        return array


def _extremes(array: Array) -> tuple[Any, Any]:
    """The least and the greatest, or NaN if one is. For one entity's value, Python is several times faster."""
    if array.size <= 4 and math.isfinite(sum(numbers := array.ravel().tolist())):
        return min(numbers), max(numbers)
    return array.min(), array.max()


class _Numeric(Field[Given, One, OneOrColumn]):
    computable = True
    _largest = _FLOAT32_MAX

    def __init__(self, default: Any, min: float | None, max: float | None, doc: str) -> None:
        self.min = min
        self.max = max
        self._low = -_EXACT if min is None else min
        self._high = _EXACT if max is None else max
        super().__init__(default, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        if self._is_plain(value):
            return np.array(value, self.dtype)
        array = self._shaped(self._as_array(value, "iuf"), value)
        if in_range and array.size:
            low, high = _extremes(array)
            if not -self._largest <= float(low) <= float(high) <= self._largest:
                bound = f"{self._largest:.1e}".replace("+", "")
                raise FieldError(self, Code.RANGE, f"must be finite, and within {bound}")
            if self.min is not None and low < self.min:
                raise FieldError(self, Code.RANGE, f"must be at least {self.min:g}, not {low:g}")
            if self.max is not None and high > self.max:
                raise FieldError(self, Code.RANGE, f"must be at most {self.max:g}, not {high:g}")
        return array.astype(self.dtype)

    def _is_plain(self, value: Any) -> bool:
        """Whether it is one value that fits as it is. For that, Python's checks are ten times faster than numpy's."""
        if (kind := type(value)) is float:
            return not self.shape and self.dtype is not np.int64 and self._low <= value <= self._high
        if kind is np.ndarray and value.shape == self.shape and value.dtype.kind == "f":
            return self._is_plain(value.tolist())
        if not self.shape:
            return kind is int and self._low <= value <= self._high
        if kind not in (tuple, list) or (len(value),) != self.shape or not _NUMBERS.issuperset(map(type, value)):
            return False
        return bool(self._low <= min(value) and max(value) <= self._high and math.isfinite(sum(value)))

    def _shaped(self, array: Array, value: Any) -> Array:
        if self.shape and array.shape[-len(self.shape) :] != self.shape:
            raise self.wrong_type(value)
        return array


class Float(_Numeric[Numbers, float, Any]):
    """A float32, with about 7 digits. For a sum that grows for long, such as a clock, use `Double`."""

    def __init__(self, default: float = 0.0, *, min: float | None = None, max: float | None = None, doc: str = ""):
        super().__init__(default, min, max, doc)


class Double(Float):
    """A float64, with about 16 digits: it can gain `ctx.dt` in every tick of a year."""

    dtype = np.float64
    _largest = _FLOAT64_MAX


class Int(_Numeric[Integers, int, Any]):
    """An int64."""

    dtype = np.int64
    expected = "a whole number"

    def __init__(self, default: int = 0, *, min: int | None = None, max: int | None = None, doc: str = "") -> None:
        super().__init__(default, min, max, doc)

    def _shaped(self, array: Array, value: Any) -> Array:
        if array.dtype.kind != "i" and (wrong := ~((array == np.floor(array)) & (np.abs(array) < 2.0**63))).any():
            raise self.wrong_type(array[wrong].flat[0].item())
        return array


class _Vector(_Numeric[Vectors | Number, Array, Array]):
    def __init__(
        self,
        default: Sequence[float] | float | None = None,
        *,
        min: float | None = None,
        max: float | None = None,
        doc: str = "",
    ) -> None:
        """A vector whose default is one number also accepts one number, for every component."""
        self.spreads = isinstance(default, int | float)
        self.expected = f"{'one number or ' if self.spreads else ''}{self.shape[0]} numbers"
        super().__init__(np.zeros(self.shape) if default is None else default, min, max, doc)

    def _shaped(self, array: Array, value: Any) -> Array:
        if self.spreads and (array.ndim == 0 or array.shape[1:] == (1,)):
            return array * np.ones(self.shape)
        return super()._shaped(array, value)


class Vec2(_Vector):
    """Two float32s."""

    shape = (2,)


class Vec3(_Vector):
    """Three float32s."""

    shape = (3,)


class Vec4(_Vector):
    """Four float32s."""

    shape = (4,)


class Matrix(_Numeric[Vectors | Sequence[Vectors], Array, Array]):
    """Four rows of four float32s. Only derived components have one."""

    shape = (4, 4)

    def __init__(self, *, doc: str = "") -> None:
        super().__init__(np.eye(4), None, None, doc)


class Weights(_Numeric[Vectors, Array, Array]):
    """A fixed number of float32s, of which a shorter list sets the first."""

    def __init__(self, count: int, *, doc: str = "") -> None:
        self.shape = (count,)
        self.expected = f"a list of up to {count} numbers"
        super().__init__([], None, None, doc)

    def dump(self, column: Array) -> list[Any]:
        return super().dump(self.trimmed(column))

    def trimmed(self, column: Array) -> Array:
        """Without the zeros that every row ends in."""
        return column[:, : int(np.flatnonzero(column.any(axis=0)).max(initial=0)) + 1]

    def _shaped(self, array: Array, value: Any) -> Array:
        if array.ndim == 0 or array.shape[-1] > self.shape[0]:
            raise self.wrong_type(value)
        return np.concatenate([array, np.zeros((*array.shape[:-1], self.shape[0] - array.shape[-1]))], axis=-1)


class DoubleWeights(Weights):
    """`Weights` of float64s."""

    dtype = np.float64


class Quat(_Numeric[Vectors, Array, Array]):
    """A rotation, stored as a unit quaternion x, y, z, w. Three numbers are [pitch, yaw, roll] in degrees."""

    shape = (4,)
    expected = "3 angles in degrees or a quaternion of 4 numbers"

    def __init__(self, default: Sequence[float] = (0, 0, 0, 1), *, doc: str = "") -> None:
        super().__init__(default, None, None, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        if type(value) is tuple and len(value) == 3 and self._is_plain((*value, 0)):
            value = math3d.one_quat_from_euler(*value)
        if self._is_plain(value):
            quaternions = np.array(value, np.float32)
        else:
            with np.errstate(invalid="ignore"):
                quaternions = super().coerce(value, in_range=in_range)
        if not in_range:
            return quaternions
        if quaternions.ndim == 1 and abs(math.hypot(*quaternions.tolist()) - 1) < 1e-6:
            return quaternions
        lengths = np.linalg.norm(quaternions.astype(np.float64), axis=-1, keepdims=True)
        if (lengths == 0).any():
            raise FieldError(self, Code.RANGE, "cannot be the zero quaternion", "no rotation is [0, 0, 0, 1]")
        return np.where(np.abs(lengths - 1) > 1e-5, quaternions / lengths, quaternions).astype(np.float32)

    def _shaped(self, array: Array, value: Any) -> Array:
        return math3d.quat_from_euler(array) if array.shape[-1:] == (3,) else super()._shaped(array, value)


class Color(_Numeric[Vectors | str, Array, Array]):
    """Linear RGBA. Accepts `"#rrggbb"`, `"#rrggbbaa"` or a name of CSS's (sRGB), or three or four linear numbers."""

    shape = (4,)
    expected = '"#rrggbb" or 3 or 4 numbers'

    def __init__(self, default: str | Sequence[float] = (1, 1, 1, 1), *, doc: str = "") -> None:
        super().__init__(default, 0, None, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        if isinstance(value, str):
            if (numbers := math3d.color_from_text(value)) is None and value.isalpha():
                nearest = suggest(value, math3d.color_names())
                hint = nearest if nearest.endswith("?") else "CSS's names work too, such as `teal`"
                raise FieldError(self, Code.TYPE, f"must be {self.expected}, not {describe(value)}", hint)
            value = numbers or value
        return super().coerce(value, in_range=in_range)

    def _shaped(self, array: Array, value: Any) -> Array:
        if array.shape[-1:] == (3,):
            return np.concatenate([array, np.ones_like(array[..., :1])], axis=-1)
        return super()._shaped(array, value)


class Bool(Field[Truths, bool, Any]):
    """True or false."""

    dtype = np.bool_
    expected = "true or false"
    computable = True

    def __init__(self, default: bool = False, *, doc: str = "") -> None:
        super().__init__(default, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        return np.array(value) if type(value) is bool else self._as_array(value, "b").astype(np.bool_)


class Enum(Field[Texts, str, Any]):
    """One of a list of words; the first is the default. The column holds the words, so `view.state == "idle"` works."""

    expected = "a string"

    def __init__(self, choices: Sequence[str], default: str | None = None, *, doc: str = "") -> None:
        if isinstance(choices, str) or not choices:
            raise EcsError('an Enum takes a list of words, as in Enum(["idle", "walk"])')
        self.choices = tuple(choices)
        self.dtype = np.dtype(f"U{max(map(len, choices)) + 1}")  # so that no longer word is cut down to a choice
        super().__init__(choices[0] if default is None else default, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        words = self._as_array(value, "U")
        if (wrong := self.codes(words) < 0).any():
            word = str(words[wrong].flat[0])
            raise FieldError(self, Code.CHOICE, f"cannot be {describe(word)}", suggest(word, self.choices))
        return words.astype(self.dtype)

    def codes(self, words: Array) -> Array:
        """Each word's position in `choices`, or -1."""
        codes = np.full(words.shape, -1)
        for code, choice in enumerate(self.choices):
            codes[words == choice] = code
        return codes


class String(Field[Texts, str, Any]):
    """Any text. The column holds Python strings, so kernels do not see it."""

    dtype = np.object_
    expected = "a string"

    def __init__(self, default: str = "", *, doc: str = "") -> None:
        super().__init__(default, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        texts = np.array(value, object)
        if texts.ndim > 1 or not all(issubclass(kind, str) for kind in set(map(type, texts.flat))):
            raise self.wrong_type(value)
        return texts


class Message(String):
    """Text for the player. `cinder locales` collects it from scenes and tables, and a UI shows it translated."""


class Asset(String):
    """The path of a file, or "" for none. A path from a manifest is checked, and is seen as `project:PATH`."""

    expected = "a path"
    keywords: Container[str] = ("",)
    """Values that are not paths."""

    def __init__(self, default: str = "", *, doc: str = "") -> None:
        super().__init__(default, doc=doc)

    if TYPE_CHECKING:

        def __set__(self, instance: Any, value: Texts | os.PathLike[str]) -> None: ...

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        return super().coerce(os.fspath(value) if isinstance(value, os.PathLike) else value)


class Prefab(Asset):
    """The path of a prefab, for `spawn(prefab=...)`. One from a manifest is compiled when that is checked."""


class Row(String):
    """The name of a row of a table, or "" for none. A name from a manifest is checked."""

    expected = "the name of a row"

    def __init__(self, table: str, default: str = "", *, doc: str = "") -> None:
        """`table` is the path of its manifest, from the project."""
        if not isinstance(table, str) or not table:
            raise EcsError('a Row takes the path of a table, as in Row("enemies.toml")')
        self.table = table
        super().__init__(default, doc=doc)


class Entity(Field[References, Any, Any]):
    """A reference to an entity: its name in a manifest, its id in a column (0 for none), an `Entity` on one entity."""

    dtype = np.int64
    expected = "an entity"

    def __init__(self, *, doc: str = "") -> None:
        super().__init__(None, doc)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        if isinstance(value, list | tuple):
            value = [getattr(item, "id", item or 0) for item in value]
        return self._as_array(0 if value is None else getattr(value, "id", value), "iu").astype(np.int64)


class FixedArray(Field[Any, Array, Array]):
    """So many values of another field. A shorter list sets the first, and the rest take that field's default."""

    def __init__(self, item: Field, length: int, default: Sequence[Any] = (), *, doc: str = "") -> None:
        if not isinstance(item, Field) or isinstance(item, FixedArray | Weights | Matrix):
            raise EcsError("an Array takes a field and a length, as in Array(fields.Int(), 8)")
        if not isinstance(length, int) or not 0 < length <= MOST_ITEMS:
            raise EcsError(f"an Array has 1 to {MOST_ITEMS:,} items, not {length!r}")
        self.item, self.dtype, self.shape = item, item.dtype, (length, *item.shape)
        self.expected = f"a list of up to {length} items, each {item.expected}"
        super().__init__(default, doc)

    if TYPE_CHECKING:

        def __set__(self, instance: Any, value: Sequence[Any] | Array) -> None: ...

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.item.__set_name__(owner, name)

    def coerce(self, value: Any, *, in_range: bool = True) -> Array:
        if isinstance(value, np.ndarray) and 0 <= (extra := value.ndim - len(self.shape)) <= 1 and value.size:
            outer, inner = value.shape[: extra + 1], value.shape[extra + 1 :]
            given = self.item.coerce(np.asarray(value).reshape(-1, *inner), in_range=in_range)
            if given.shape != (math.prod(outer), *self.item.shape):
                raise self.wrong_type(value)
            return self.padded(given.reshape(*outer, *self.item.shape))
        if not isinstance(value, list | tuple | np.ndarray):
            raise self.wrong_type(value)
        if any(map(self._is_list_of_items, value)):
            return np.stack([self._one(each, in_range) for each in value])
        return self._one(value, in_range)

    def _is_list_of_items(self, value: Any) -> bool:
        if not isinstance(value, list | tuple | np.ndarray):
            return False
        return not self.item.shape or not len(value) or isinstance(value[0], list | tuple | np.ndarray | str)

    def _one(self, value: Any, in_range: bool) -> Array:
        if not isinstance(value, list | tuple | np.ndarray):
            raise self.wrong_type(value)
        given = [self.item.coerce(each, in_range=in_range) for each in value]
        if any(each.shape != self.item.shape for each in given):
            raise self.wrong_type(value)
        return self.padded(np.stack(given) if given else np.zeros((0, *self.item.shape), self.dtype))

    def padded(self, given: Array) -> Array:
        """From the first items of one value, or of each of many."""
        axis = given.ndim - len(self.shape)
        if given.shape[axis] > self.shape[0]:
            raise FieldError(self, Code.TYPE, f"holds {self.shape[0]} items, not {given.shape[axis]}")
        whole = np.empty((*given.shape[:axis], *self.shape), self.dtype)
        whole[...] = self.item.default
        whole[(*[slice(None)] * axis, slice(given.shape[axis]))] = given
        return whole


def item_of(field: Field | None) -> Any:
    """What an array holds, or any other field itself."""
    return field.item if isinstance(field, FixedArray) else field


def refers(field: Field | None) -> bool:
    """Whether it holds the ids of entities."""
    return isinstance(item_of(field), Entity)
