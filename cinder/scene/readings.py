"""What the values in an old file mean. The classes that they were written for are gone, so today's are the guide."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from cinder.core.math3d import color_from_text
from cinder.ecs import fields
from cinder.ecs.component import Resource
from cinder.manifest.document import Document, Keys
from cinder.manifest.expression import pinned, unpinned
from cinder.manifest.functions import Kind
from cinder.manifest.grammar import TextError
from cinder.scene.formulas import Formula, Formulas, kind_in, text_of
from cinder.scene.inheritance import UNSET
from cinder.scene.migrations import Place, Step, TransformPlaces, followed, seed_of
from cinder.scene.values import Scope, scene_fields


class Readings:
    """A `position` is that of the next step in the chain, and a place has the names that hold there."""

    def __init__(self, scope: Scope) -> None:
        self.steps = scope.migrations.steps
        self.formulas = Formulas(scope.variables)
        self.today = cache(self._today)
        self.default = cache(self._default)
        self.transform = TransformPlaces.of(scope.registry)
        self._registry = scope.registry

    def is_resource(self, component: str, position: int) -> bool:
        """Whether it is one today, or leaves a field to one."""
        names = {component}
        for step in self.steps[position:]:
            if step.source.component in names:
                names -= {step.source.component} if step.source.field is None else set()
                names |= {step.target.component} if step.target else set()
        return any(issubclass(self._registry.get(name) or object, Resource) for name in names)

    def exists(self, now: Place) -> bool:
        return self.today(now, len(self.steps))[0] is not None

    def _today(self, place: Place, position: int) -> tuple[fields.Field | None, bool]:
        """The field in today's code, and whether the steps leave its value alone."""
        now, same = followed(place, self.steps[position:])
        kind = self._registry.get(now.component) if now else None
        return scene_fields(kind).get(now.field or "") if now and kind else None, same

    def _default(self, place: Place, position: int) -> Any:
        """What a field is where no file gives it, or `UNSET` if the later steps make that impossible to tell."""
        for at, step in enumerate(self.steps[position:], position):
            if step.op == "set_field" and followed(place, self.steps[position:at]) == (step.source, True):
                return step.given.get("default", UNSET)
        field, same = self.today(place, position)
        if field is None or not same:
            return UNSET
        if fields.refers(field):
            return [] if field.shape else ""
        return field.dump(field.default[None])[0]

    def is_text(self, place: Place, position: int) -> bool:
        """Whether a string in the field is known to be no expression."""
        field, same = self.today(place, position)
        return same and field is not None and not field.computable

    def plainest(self, place: Place, value: Any, position: int) -> Any:
        """The value with its expressions parsed, unless the field is known to hold text."""
        return self._parsed(value) if isinstance(value, str | list) and not self.is_text(place, position) else value

    def _parsed(self, value: Any) -> Any:
        with suppress(TextError):
            if isinstance(value, str) and kind_in(parsed := self.formulas.parsed(value)) is not Kind.STRING:
                return parsed
            if isinstance(value, list) and str in map(type, value) and len(value) <= 4:
                items = {name: self._parsed(item) for name, item in zip("xyzw", value, strict=False)}
                return self.formulas.computed(f"[{', '.join(items)}]", items)
        return value

    def of(self, place: Place, value: Any, position: int, *, is_saved: bool, as_text: bool) -> list[Any]:
        """What a step could take the value for, the likeliest first. A save holds values in full."""
        if is_saved and not isinstance(value, str):
            return [value]
        field, same = self.today(place, position)
        meant = self.plainest(place, value, position)
        texts = [unpinned(value)] if isinstance(value, str) else []
        if texts and meant is value:
            colour = color_from_text(value)
            is_text = as_text or self.is_text(place, position)
            return texts if colour is None else [*texts, colour] if is_text else [colour, *texts]
        if same and field:
            return list(self._in_full(field, meant))[:1] or [meant]
        full = [] if field is None else list(self._in_full(field, meant))
        # A step may be changing the field's type, so a short form could also be all that the old field had.
        is_short = isinstance(field, fields.Color) or place.component == self.transform.position.component
        numbers = [*full, meant] if is_short else [meant, *full]
        return [*texts, *numbers] if as_text or is_saved else [*numbers, *texts]

    def _in_full(self, field: fields.Field, value: Any) -> Iterator[Any]:
        """As a save would hold it, where a scene has a short form."""
        kind = kind_in(value)
        if kind is Kind.NUMBER and isinstance(field, fields.Vec2 | fields.Vec3 | fields.Vec4):
            yield self.formulas.computed(f"vec{field.shape[0]}(x)", {"x": value})
        elif kind is Kind.VEC3 and isinstance(field, fields.Color):
            yield self.formulas.computed("vec4(x, 1)", {"x": value})
        elif kind is Kind.VEC3 and isinstance(field, fields.Quat):
            yield self.formulas.computed(_QUATERNION, {"angles": value})

    def path(self, text: str, holder: Document, other: Document) -> str:
        """A path in one file, as another must write it."""
        if ":" in text or holder.path.parent == other.path.parent:
            return text
        return Path(os.path.relpath(holder.path.parent / text.replace("\\", "/"), other.path.parent)).as_posix()

    def pinned(self, keys: Keys, value: Any, had: Sequence[Step], position: int) -> Any:
        """A field's value with its `random`s fixed, so that a step may copy it anywhere."""
        if isinstance(value, list) and any(isinstance(item, str) for item in value):
            return [self.pinned((*keys, index), item, had, position) for index, item in enumerate(value)]
        if isinstance(value, str) and "random" in value:
            at = 2 if keys[0] == "entities" else 1
            if not self.is_text(Place(str(keys[at]), str(keys[at + 1])), position):
                with suppress(TextError):
                    return pinned(value, seed_of(keys, had))
        return value

    def written(self, keys: Keys, value: Any, had: Sequence[Step]) -> Any:
        """A field's value for a file that has had these steps. A `random` that is still in its own field is plain."""
        if isinstance(value, Formula):
            value = text_of(value)
        if isinstance(value, list) and any(isinstance(item, str) for item in value):
            return [self.written((*keys, index), item, had) for index, item in enumerate(value)]
        if isinstance(value, str) and "random_at" in value:
            with suppress(TextError):
                if pinned(plain := unpinned(value), seed_of(keys, had)) == value:
                    return plain
        return value


# Yaw about y, then pitch about x, then roll about z, as `quat_from_euler` has it.
_QUATERNION = (
    "let s = sin(radians(angles) / 2); let c = cos(radians(angles) / 2); "
    "vec4(s.x * c.y * c.z + c.x * s.y * s.z, c.x * s.y * c.z - s.x * c.y * s.z, "
    "c.x * c.y * s.z - s.x * s.y * c.z, c.x * c.y * c.z + s.x * s.y * s.z)"
)
