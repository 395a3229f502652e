"""The arrays that one entity hands out for its vector fields."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.errors import EcsError
from cinder.ecs.fields import Field

if TYPE_CHECKING:
    from cinder.ecs.entity import Row

_FILLERS = frozenset([np.copyto, np.place, np.putmask, np.fill_diagonal])
"""The functions of numpy that write to their first argument without calling a method of it."""


def _on_the_copy(name: str) -> Callable[..., Any]:
    """`entity[A].b += 1` ends by setting the field, and `mine = entity[A].b; mine += 1` is the game's own sum."""

    def operate(self: "LinkedVector", other: Any) -> Any:
        self._check_operation(name, other)
        getattr(np.asarray(self), name)(other)
        return self

    return operate


def _on_the_entity(name: str) -> Callable[..., None]:
    def change(self: "LinkedVector", *arguments: Any, **options: Any) -> None:
        values = np.array(self)
        getattr(values, name)(*arguments, **options)
        self[...] = values

    return change


class LinkedVector(np.ndarray[Any, Any]):
    """A copy of a vector field, so it keeps its value as the game runs. Writing into it also writes to the entity."""

    link: "tuple[Row, Field] | None" = None

    __iadd__, __isub__, __imul__ = map(_on_the_copy, ["__iadd__", "__isub__", "__imul__"])
    __itruediv__, __ifloordiv__, __imod__ = map(_on_the_copy, ["__itruediv__", "__ifloordiv__", "__imod__"])
    __ipow__, __imatmul__ = map(_on_the_copy, ["__ipow__", "__imatmul__"])
    fill, put, sort = map(_on_the_entity, ["fill", "put", "sort"])

    def __setitem__(self, key: Any, value: Any) -> None:
        whole = self._whole()
        if whole.link is not None:
            row, field = whole.link
            self._check_items(field, key, value)
            current = row.stored(field).copy()
            self._same_part_of(current, whole)[key] = value
            row.set(field, current)
        super().__setitem__(key, value)

    @property
    def flat(self) -> Any:
        return self.reshape(-1) if self.flags.c_contiguous else super().flat

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        if array is self:  # it was a ufunc's `out`
            self[...] = np.asarray(self)
        return array[()] if return_scalar else array

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, arguments, options)
        if options.get("out") is self or (function in _FILLERS and arguments and arguments[0] is self):
            self[...] = np.asarray(self)
        return result

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def _whole(self) -> "LinkedVector":
        """What the entity handed out, of which this may be a slice."""
        return self.base if isinstance(self.base, LinkedVector) else self

    def _same_part_of(self, array: Any, whole: "LinkedVector") -> Any:
        if self is whole:
            return array
        return np.ndarray(self.shape, self.dtype, array, self.ctypes.data - whole.ctypes.data, self.strides)

    def _check_items(self, field: Field, key: Any, value: Any) -> None:
        pass

    def _check_operation(self, name: str, other: Any) -> None:
        pass


class LinkedRotation(LinkedVector):
    """A quaternion. Its numbers are no angles, and any change to some of them is undone in part by normalising."""

    def __add__(self, other: Any) -> Any:
        self._check_angles(other)
        return super().__add__(other)

    def __sub__(self, other: Any) -> Any:
        self._check_angles(other)
        return super().__sub__(other)

    def _check_angles(self, other: Any) -> None:
        if self.link is not None and np.shape(other) == (3,):
            raise _misread(self.link[1])

    def _check_items(self, field: Field, key: Any, value: Any) -> None:
        if np.shape(np.asarray(self)[key]) != field.shape or np.shape(value) != field.shape:
            raise _misread(field)

    def _check_operation(self, name: str, other: Any) -> None:
        """Scaling the whole of it leaves the rotation as it is."""
        scales = self.link is not None and name in ("__imul__", "__itruediv__") and not np.ndim(other)
        if (link := self._whole().link) is not None and not scales:
            raise _misread(link[1])


def _misread(field: Field) -> EcsError:
    way = f"set it whole, as `{field.name} = (pitch, yaw, roll)` in degrees or as a quaternion"
    if field.label == "Transform.rotation":
        way = f"to turn, call `entity[Transform].rotate(axis, degrees)`, or {way}"
    return EcsError(f"`{field.label}` is a quaternion (x, y, z, w), whose numbers are not angles; {way}")
