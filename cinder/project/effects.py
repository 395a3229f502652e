"""Compiles what a button, a binding or a timeline's cue does: values to set, events to send and a sound to play."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from typing import Any, TypeVar

import numpy as np

from cinder.core.clock import MOST_TIME_SCALE
from cinder.core.errors import AssetError, EcsError, FileError, suggest
from cinder.core.math3d import is_color_text
from cinder.ecs import fields
from cinder.ecs.component import Event, fields_of, imported_class
from cinder.ecs.fields import Field, FieldError
from cinder.manifest.diagnostics import Code, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Keys
from cinder.manifest.functions import NUMERIC, Kind, kind_of
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest
from cinder.manifest.schema import describe
from cinder.manifest.settings import flattened
from cinder.project.live_names import UI_PREFIX, Names, SharedValues, kind_of_field, plain
from cinder.project.messages import template
from cinder.project.state_rules import TIME_SCALE
from cinder.scene.content import Content

T = TypeVar("T")
_QUOTED = re.compile(r"""(['"])(.*?)\1""")

Formula = Callable[[Mapping[Any, Any]], Any]


@dataclass(frozen=True, eq=False)
class Effects:
    sets: Mapping[str, Formula]
    events: tuple[tuple[type[Event], Mapping[str, Formula]], ...] = ()
    sound: str = ""
    volume: float = 1.0


def _constant(value: Any, values: Mapping[Any, Any]) -> Any:
    return value


class EffectCompiler:
    """A value that compiles to something callable is a formula; any other is a constant. Faults go to the report."""

    def __init__(self, manifest: Manifest, names: Names, *, if_absent: str = "", knows_ui: bool = True) -> None:
        self.manifest, self.names, self._if_absent, self._knows_ui = manifest, names, if_absent, knows_ui
        self._reported: set[str] = set()

    @classmethod
    def of_project(cls, manifest: Manifest, content: Content, bound: Mapping[str, Field]) -> "EffectCompiler":
        """With the names of the project's UI."""
        owner = content.hooks.find_plan(SharedValues)
        shared = owner.declared(content) if owner else {}
        return cls(manifest, Names(content, shared or {}, bound), knows_ui=shared is not None)

    def guarded(self, keys: Keys, compile: Callable[[], T]) -> T | None:
        try:
            return compile()
        except TextError as error:
            if self._knows_ui or f"`{UI_PREFIX}" not in str(error):
                self.manifest.fault(error.code or Code.EXPRESSION, keys, str(error), error.hint, inside=error.offset)
        except FieldError as error:
            self.manifest.fault(error.code, keys, error.message, error.hint)
        except ManifestError as error:
            self.manifest.report.add(*error.diagnostics)
        except (AssetError, FileError) as error:
            self.manifest.fault(Code.ASSET, keys, str(error))
        finally:
            self.check_entities(keys)
        return None

    def check_entities(self, keys: Keys, *more: str) -> None:
        """Those that have been named since the last call."""
        self.names.entities.update(more)
        names, self.names.entities = sorted(self.names.entities - self._reported), set()
        for name in filterfalse(self.names.project.has_entity, names):
            # A game that is run from a notebook has names in no file, so only `validate` can refuse one.
            code = Code.UNKNOWN_NAME if self.names.content.is_validated and not self._if_absent else Code.NOT_FOUND
            self.manifest.fault(
                code, keys, f"no scene or module of the project has an entity `{name}`", self._if_absent
            )
            self._reported.add(name)

    def formula(self, value: Any, wanted: Sequence[Kind], convert: Callable[[Any], Any] = plain) -> Any:
        """Raises `TextError`. A list may have expressions among its numbers."""
        if isinstance(value, list) and any(isinstance(item, str) for item in value):
            items = [self.formula(item, [Kind.NUMBER]) for item in value]
            if not any(map(callable, items)):
                return convert(items)
            return lambda values: convert([item(values) if callable(item) else item for item in items])
        if not isinstance(value, str):
            return convert(value)
        compiled = self.names.expression(value, wanted)
        return (lambda values: convert(plain(compiled(values)))) if compiled.names else convert(plain(compiled({})))

    def target(self, keys: Keys, name: str, *, at_key: bool = False) -> Kind | None:
        """The type of something that can be written."""
        if name not in self.names:
            if self._knows_ui or not name.startswith(UI_PREFIX):
                message, hint = f"unknown name `{name}`", self.names.hint(name)
                self.manifest.fault(Code.UNKNOWN_NAME, keys, message, hint, at_key=at_key)
        elif self.names.can_be_written(name):
            kind = self.names[name]
            self.check_entities(keys)
            return kind
        else:
            self.manifest.fault(Code.CONFLICT, keys, f"`{name}` can only be read", at_key=at_key)
        return None

    def fits(self, keys: Keys, name: str, value: Any) -> None:
        kind, choices = self.names[name], self.names.choices(name)
        if kind_of(value) is not kind:
            self.manifest.fault(Code.TYPE, keys, f"`{name}` is {kind.value}, and cannot be {describe(value)}")
        elif choices and value not in choices:
            hint = suggest(str(value), map(str, choices))
            self.manifest.fault(Code.CHOICE, keys, f"`{name}` cannot be {describe(value)}", hint)
        elif name == TIME_SCALE and not 0 <= value <= MOST_TIME_SCALE:
            self.manifest.fault(Code.RANGE, keys, f"`{name}` is from 0 to {MOST_TIME_SCALE}, not {value:g}")

    def value_for(self, keys: Keys, name: str, value: Any) -> Any:
        """For a name that `target` has passed. It is None after a fault."""
        if (path := self.names.path(name)) and not isinstance(path.field, fields.Enum):
            return self.guarded(keys, partial(self._for_field, keys, path.field, value))
        if self.names[name] is Kind.VEC4 and is_color_text(value):
            return self.guarded(keys, lambda: plain(fields.Color().coerce(value)))
        result = self.guarded(keys, partial(self._of_kind, self.names[name], value))
        if result is not None and not callable(result):
            self.fits(keys, name, result)
        elif result and self.names.choices(name) and set(re.findall(r"\w+\.[\w.]+", _QUOTED.sub("", value))) <= {name}:
            for _, text in _QUOTED.findall(value):  # it reads nothing else that a string could be compared with
                self.fits(keys, name, text)
        return result

    def _of_kind(self, kind: Kind | None, value: Any, *others: Kind) -> Any:
        if kind is Kind.STRING and isinstance(value, str):
            text = template(value, self.names, is_message=False)
            return text if text.parts else text.literal
        return self.formula(value, [kind, *others] if kind else [])

    def _for_field(self, keys: Keys, field: Field, value: Any) -> Any:
        """As a scene writes it: a rotation may be three angles, a colour a name, and a path is relative to the file."""
        if isinstance(field, fields.Color) and is_color_text(value):
            return plain(field.coerce(value))
        if isinstance(value, list | tuple) and any(isinstance(part, bool) for part in value):
            raise field.wrong_type(value)
        result = self._of_kind(kind_of_field(field), value, *(NUMERIC if field.shape else ()))
        if callable(result):
            return result
        if isinstance(field, fields.Entity) and isinstance(result, str):
            self.names.entities.update({result} - {"", *self.names.bound})
            return (lambda values: values[result]) if result in self.names.bound else result
        content = self.names.content
        if isinstance(field, fields.Asset) and isinstance(result, str) and result not in field.keywords:
            if result.startswith("memory:"):
                return result
            if (path := self.manifest.file(keys, result)) is None:
                return None
            content.read_field(field, path)
            return content.assets.reference_to(path)
        if isinstance(field, fields.Row) and result not in (
            rows := ["", *content.row_names(content.assets.path_of(field.table))]
        ):
            raise TextError(f"`{field.table}` has no row `{result}`", 0, suggest(str(result), rows), Code.UNKNOWN_NAME)
        if isinstance(field, fields.Message) and isinstance(result, str):
            content.note_message(result, self.manifest, keys)
        if np.shape(coerced := field.coerce(result)) != field.shape:
            raise field.wrong_type(result)
        return plain(coerced)

    def sets(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Formula]:
        found = {}
        for name, own, value in flattened(table):
            place = (*keys, *own)
            if self.target(place, name, at_key=True) and (result := self.value_for(place, name, value)) is not None:
                found[name] = result if callable(result) else partial(_constant, result)
        return found

    def effects(self, keys: Keys, table: Mapping[str, Any]) -> Effects:
        """From the keys `set`, `event`, `sound` and `volume`."""
        given = table.get("event", {})
        events = [
            self._event((*keys, "event"), *each)
            for each in ({given: None} if isinstance(given, str) else given).items()
        ]
        sound = (
            self.guarded((*keys, "sound"), partial(self._sound, (*keys, "sound"), table["sound"]))
            if "sound" in table
            else ""
        )
        if "volume" in table and "sound" not in table:
            self.manifest.fault(Code.CONFLICT, (*keys, "volume"), "`volume` needs a `sound`")
        sets = self.sets((*keys, "set"), table.get("set", {}))
        return Effects(sets, tuple(filter(None, events)), sound or "", table.get("volume", 1.0))

    def _sound(self, keys: Keys, text: str) -> str:
        if (path := self.manifest.file(keys, text)) is None:
            return ""
        content, source = self.names.content, self.names.project.registry.get(f"{ENGINE_SCOPE}:AudioSource")
        if source is None:
            raise AssetError("this engine has no audio")
        content.read_field(fields_of(source)["sound"], path)
        return content.assets.reference_to(path)

    def _event(
        self, keys: Keys, name: str, given: Mapping[str, Any] | None
    ) -> tuple[type[Event], dict[str, Formula]] | None:
        registry, keys = self.names.project.registry, keys if given is None else (*keys, name)
        try:
            kind = registry.get(name) or imported_class(name, registry)
        except EcsError:
            kind = None
        if kind is None or not issubclass(kind, Event):
            message, hint = f"unknown event `{name}`", registry.hint(name, Event)
            self.manifest.fault(Code.UNKNOWN_COMPONENT, keys, message, hint, at_key=given is not None)
            return None
        found = {}
        for key, value in (given or {}).items():
            if key not in fields_of(kind):
                message, hint = f"{name} has no field `{key}`", suggest(key, fields_of(kind))
                self.manifest.fault(Code.UNKNOWN_FIELD, (*keys, key), message, hint, at_key=True)
            elif (
                result := self.guarded(
                    (*keys, key), partial(self._for_field, (*keys, key), fields_of(kind)[key], value)
                )
            ) is not None:
                found[key] = result if callable(result) else partial(_constant, result)
        return kind, found
