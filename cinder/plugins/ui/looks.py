"""Compiles single keys of an element, a style or the theme."""

import glob
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cinder import CinderError, fields
from cinder.extend import (
    CATALOG,
    Absent,
    Catalogs,
    Code,
    Content,
    EffectCompiler,
    Font,
    Image,
    Keys,
    Kind,
    Reading,
    Template,
    TextError,
    as_list,
    color_from_text,
    has_words,
    hex_of_bytes,
    is_color_text,
    load_font,
    pieces,
    shown,
    template,
)
from cinder.plugins.ui.plan import Share, as_color, clamped

_LONGEST = 16384.0
_RANGES = {
    **dict.fromkeys(("width", "height", "radius", "border_width", "gap"), (0.0, _LONGEST)),
    **dict.fromkeys(("value", "min", "max", "count"), (-1e30, 1e30)),
    "opacity": (0.0, 1.0),
    "font_size": (1.0, 512.0),
    "columns": (1.0, 1024.0),
}
_PAIRS = ("offset", "margin", "padding", "slice", "slide")
_COLORS = ("color", "accent", "background", "border", "shadow", "backdrop", "tint", "panel", "control")
TEXTS = ("text", "plural", "caption", "prompt", "tooltip")
_IMAGE_NAME = re.compile(r"""['"]([^'"]+\.(?:png|jpe?g|webp|ktx2))['"]""", re.IGNORECASE)


def _pair(value: Any) -> tuple[float, float]:
    if isinstance(value, list) and len(value) != 2:
        raise TextError(f"expected 2 numbers, not {len(value)}")
    x, y = (clamped(each, -_LONGEST, _LONGEST) for each in (value if isinstance(value, list) else [value] * 2))
    return x, y


def image_at(game: Any, reference: str) -> Image | str:
    """A `Source`. It gives the reason where there is no image."""
    content: Content = game.content
    try:
        return content.assets.image(content.assets.path_of(content.within_reach(reference)))
    except CinderError as error:
        return str(error)


def _chosen_image(name: Template, known: Mapping[str, Image], is_whole: bool, values: Reading) -> Image | None:
    if not (text := str(name(values))) or text in known:
        return known.get(text)
    image = values.fetch((image_at, text)) if is_whole else f"there is no file `{text[:80]}`"
    if isinstance(image, str):
        raise Absent(image)
    return image  # type: ignore[no-any-return]


class LookCompiler(EffectCompiler):
    def compiled(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Any]:
        found: dict[str, Any] = {
            key: self.guarded((*keys, key), partial(self._value, (*keys, key), table[key])) for key in table
        }
        found = {key: value for key, value in found.items() if value is not None}
        if {"text", "plural", "count"} <= found.keys():
            one, many, count = found["text"], found.pop("plural"), found.pop("count")
            count = count if callable(count) else partial(lambda constant, _: constant, count)
            is_message = self.names.content.is_translated or one.is_message or many.is_message
            found["text"] = replace(
                one, parts={**one.parts, **many.parts}, plural=many.text, count=count, is_message=is_message
            )
        for key in TEXTS:
            if isinstance(text := found.get(key), Template):
                if has_words(text.text) or text.plural:
                    self.names.content.note_message(text.text, self.manifest, (*keys, key), text.plural)
                if not (text.parts or text.is_message or text.count):
                    found[key] = text({})
        return found

    def _value(self, keys: Keys, value: Any) -> Any:
        key = keys[-1]
        if key == "font":
            return (path := self.manifest.file(keys, value)) and load_font(self.names.content, path)
        if key in ("source", "skin"):
            return self._image(keys, value)
        if key in TEXTS:
            return template(value if isinstance(value, str) else shown(value), self.names, is_message=True)
        if key in ("width", "height") and isinstance(value, str) and value.endswith("%"):
            if not value[:-1].strip().replace(".", "", 1).isdecimal():
                raise TextError("a share of the parent is a number and a per cent sign, as in `50%`")
            return Share(min(float(value[:-1]), 1000) / 100)
        if key in _COLORS:
            return self._color(value)
        if key in _RANGES:
            return self.formula(value, [Kind.NUMBER], lambda number: clamped(number, *_RANGES[key]))
        if key in _PAIRS:
            return self.formula(value, [Kind.NUMBER, Kind.VEC2], _pair)
        if key == "pin":
            return self._pin(value)
        if key == "pin_offset":
            return self.formula(value, [Kind.VEC3], tuple)
        return self.formula(value, [Kind.BOOL], bool) if key in ("when", "enabled") else value

    def _color(self, value: Any) -> Any:
        if is_color_text(value) and value not in self.names:
            if color_from_text(value) is None:
                raise TextError(f"`{value[:20]}` is not a colour", 0, "it is #rrggbb, #rrggbbaa or a name", Code.TYPE)
            return as_color(value)
        if isinstance(value, list) and str not in map(type, value) and (hint := hex_of_bytes(value)):
            raise TextError("a colour's numbers run from 0 to 1, not to 255", 0, hint, Code.RANGE)
        return self.formula(value, [Kind.VEC3, Kind.VEC4, Kind.STRING], as_color)

    def _pin(self, name: str) -> Any:
        """It gives the entity's id."""
        if (path := self.names.path(name)) is None and "." not in name:
            self.names.entities.add(name)
            return lambda values: values.entity(name)
        if path is None or not isinstance(path.field, fields.Entity):
            raise TextError(
                f"`{name}` is not an entity", 0, "`pin` takes a name, `it`, or a field that holds an entity"
            )
        return lambda values: values.follow(own, len(own.steps)) if (own := values.path(name)) else 0

    def _image(self, keys: Keys, text: str) -> Any:
        """Every file that a pattern or a quoted name can give is read now, so that it is checked and packed."""
        manifest, assets = self.manifest, self.names.content.assets
        if "{" not in text or (manifest.folder_of(keys) / text).is_file():
            return (path := manifest.file(keys, text)) and assets.image(path)
        name = template(text, self.names, is_message=False)
        files, is_whole = _IMAGE_NAME.findall(text), not name.literal
        if not is_whole:
            pattern = "".join(glob.escape(each) if isinstance(each, str) else "*" for each in pieces(text))
            files = sorted(glob.glob(pattern.replace("\\", "/"), root_dir=manifest.folder_of(keys)))  # noqa: PTH207
            if not files:
                raise TextError(f"no file matches `{pattern}`", code=Code.MISSING_FILE)
            assets.depend_on((manifest.folder_of(keys) / files[0]).parent)
        known = {each.replace("\\", "/"): assets.image(path) for each in files if (path := manifest.file(keys, each))}
        return partial(_chosen_image, name, known, is_whole)

    def labels(self, keys: Keys, labels: list[str]) -> Any:
        if not self.names.content.hooks.find_plan(Catalogs):
            return labels
        for number, label in enumerate(labels):
            self.names.content.note_message(label, self.manifest, (*keys, number))
        return lambda values: [*map(values[CATALOG].translated, labels)]

    def check_glyphs(self, keys: Keys, table: Mapping[str, Any], font: Font) -> None:
        plan = self.names.content.hooks.find_plan(Catalogs)
        for key in (*TEXTS, "labels", "options"):
            for index, text in enumerate(map(str, as_list(table.get(key, [])))):
                forms = [
                    form for each in (plan.by_language.values() if plan else ()) for form in each.messages.get(text, ())
                ]
                if missing := font.missing("".join([text, *forms])):
                    message = f"{font.name} has no {', '.join(f'`{each}`' for each in missing[:5])}"
                    hint = 'give the project a font with them, as in `fonts = ["NotoSansJP.ttf"]`'
                    self.manifest.fault(Code.MISSING_GLYPH, (*keys, key, index), message, hint)
