"""What is drawn anew for each episode or sample: a table of `entity.Component.field = "random(-4, 4)"`."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cinder.core.arrays import Array, mix
from cinder.core.errors import CinderError
from cinder.core.math3d import is_color_text
from cinder.ecs import fields
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.document import Keys
from cinder.manifest.expression import SEED
from cinder.manifest.functions import Kind
from cinder.manifest.settings import flattened
from cinder.project.references import GameExpression
from cinder.project.scene_names import SceneNames, Target
from cinder.simulation.scene_values import ALL, Rows, SceneValues

_OWN_NAMES = {"i": Kind.NUMBER, "count": Kind.NUMBER}
_SEED_BITS = 48  # that `random` has room for
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_TAKES_TEXT = re.compile(r"(?:[=!]=|\b(?:entity|exists)\()\s*$")


class Entry(NamedTuple):
    target: Target
    value: GameExpression


@dataclass(frozen=True)
class Variation:
    """The entries are set in order, so each can read those above it. The stem of a repeat sets each of its entities,
    with `i` and `count` as in a scene. What an entry draws depends only on the seed, its key and `i`."""

    entries: tuple[Entry, ...] = ()

    def apply(self, values: SceneValues, seeds: Array, *, rows: Rows = ALL) -> None:
        """`seeds` has a whole number for each copy in `rows`. Raises `ManifestError`."""
        mixed = mix(np.asarray(seeds, np.uint64))[:, None]
        for target, value in self.entries:
            streams = mix(mixed ^ np.uint64(zlib.crc32(target.text.encode()))) >> np.uint64(64 - _SEED_BITS)
            count = max(len(target.entities), 1)
            drawn = values.evaluate(value, {SEED: streams, "i": np.arange(count), "count": count}, rows=rows)
            width = value.expression.kind.width
            shape = (len(seeds), count, *[width] * (width > 1))
            if drawn is None or not values.set(target, np.broadcast_to(drawn, shape), rows=rows):
                message = f"`{target.text}` cannot be set, since an entity or a component that it names is absent"
                hint = f"to give an entity the component, write `{target.record} = {{}}` on it in the scene"
                hint *= drawn is not None
                raise ManifestError(Diagnostic(Code.UNKNOWN_NAME, message, target.where, hint))


def compile_variation(names: SceneNames, keys: Keys, table: Mapping[str, Any]) -> Variation:
    """`table` is at `keys` in the manifest of `names`, to whose report the faults go."""
    entries = []
    for text, own, given in flattened(table):
        place = (*keys, *own)
        if (target := names.target(place, text, at_key=True)) and (value := _value(names, place, target, given)):
            entries.append(Entry(target, value))
    return Variation(tuple(entries))


def _value(names: SceneNames, keys: Keys, target: Target, given: Any) -> GameExpression | None:
    field, wanted = names.field_of(target) if target.axis is None else None, [target.kind]
    if isinstance(field, fields.Quat | fields.Color):
        wanted = [Kind.VEC3, Kind.VEC4]
    if isinstance(field, fields.Color) and is_color_text(given):
        given = field.coerce(given).tolist()
    elif isinstance(field, fields.Color) and isinstance(given, str):
        try:
            given = _with_colors(given, field)
        except fields.FieldError as error:
            names.manifest.fault(error.code, keys, error.message, error.hint)
            return None
    if target.kind is Kind.STRING and isinstance(given, str) and not _QUOTED.search(given):
        given = f"'{given}'"
    if target.kind.width > 1 and len(wanted) == 1:
        wanted.append(Kind.NUMBER)
    value = names.expression(keys, given, wanted, _OWN_NAMES)
    if value and target.kind.width > 1 and value.expression.kind is Kind.NUMBER:  # as in `scale = 2`
        *lets, last = value.text.split(";")
        value = names.expression(keys, ";".join([*lets, f"vec{target.kind.width}({last})"]), (), _OWN_NAMES)
    if value:
        _check_constants(names, keys, target, value)
    return value


def _with_colors(text: str, field: fields.Color) -> str:
    """Each string gives way to the colour that it names, unless it is compared or names an entity."""

    def numbers(match: re.Match[str]) -> str:
        if _TAKES_TEXT.search(text[: match.start()]) or text[match.end() :].lstrip().startswith(("==", "!=")):
            return match[0]
        color = field.coerce(match[2]).tolist()
        return str(color[:3] if "vec3" in text and color[3:] == [1] else color)

    return _QUOTED.sub(numbers, text)


def _check_constants(names: SceneNames, keys: Keys, target: Target, value: GameExpression) -> None:
    """The values that are known already: a constant, or the strings that an expression chooses from."""
    field, known = names.field_of(target), []
    if target.kind is Kind.STRING and not value.references:
        known = [text for _, text in _QUOTED.findall(value.text)] if "==" not in value.text else []
    elif not value.expression.names and "random" not in value.text and target.axis is None:
        known = [np.asarray(value.expression({})).tolist()]
    for each in known:
        try:
            if target.choices and each not in target.choices:
                names.manifest.unknown(keys, f"choice of `{target.text}`,", str(each), map(str, target.choices))
            elif isinstance(field, fields.Asset) and each not in field.keywords:
                names.content.read_field(field, names.content.assets.path_of(each))
            elif field is not None:
                field.coerce(round(each) if isinstance(field, fields.Int) and np.isfinite(each) else each)
        except fields.FieldError as error:
            names.manifest.fault(error.code, keys, error.message, error.hint)
        except ManifestError as error:
            names.manifest.report.add(*error.diagnostics)
        except CinderError as error:
            names.manifest.fault(Code.ASSET, keys, str(error), "a path here is relative to the project")
