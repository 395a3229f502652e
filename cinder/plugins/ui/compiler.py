"""Checks a `ui` manifest against its project, and makes its plan."""

from collections.abc import Callable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

from cinder import AssetError, FileError, WorldTransform
from cinder.extend import (
    KEYS,
    MOUSE_BUTTONS,
    PAD_BUTTONS,
    PAD_TRIGGERS,
    Code,
    Content,
    Font,
    Keys,
    Kind,
    Manifest,
    TextError,
    as_list,
    color_from_hex,
    describe,
    hex_of_bytes,
    kind_of,
    kinds_of,
    load_font,
    suggest,
)
from cinder.plugins.ui import defaults
from cinder.plugins.ui.formulas import as_color, clamped, expression, shown, template
from cinder.plugins.ui.names import Names, place_of, plain
from cinder.plugins.ui.plan import CONTAINERS, MOST_ELEMENTS, Element, Formula, ProjectNames, Share, Slot, UiPlan

_MOST_DEPTH = 32
_LONGEST = 16384.0
_RANGES = {
    **dict.fromkeys(("width", "height", "radius", "border_width", "gap"), (0.0, _LONGEST)),
    **dict.fromkeys(("value", "min", "max"), (-1e30, 1e30)),
    "opacity": (0.0, 1.0),
    "font_size": (1.0, 512.0),
}
_PAIRS = ("offset", "margin", "padding")
_COLORS = ("color", "accent", "background", "border", "shadow", "backdrop", "tint", "panel", "control")
_BOUND = {"slider": Kind.NUMBER, "toggle": Kind.BOOL}
_BUTTONS = [*KEYS.values(), *PAD_BUTTONS.values(), *PAD_TRIGGERS, *list(MOUSE_BUTTONS.values())[1:]]


def compile_ui(project: ProjectNames, content: Content, manifest: Manifest) -> UiPlan:
    """Faults go to the manifest's report. If there are any, the result is good only for finding more."""
    return _Compiler(manifest, project, content).plan()


def _pair(value: Any) -> tuple[float, float]:
    x, y = (clamped(each, -_LONGEST, _LONGEST) for each in (value if isinstance(value, list) else [value] * 2))
    return x, y


class _Compiler:
    """A value that compiles to something callable is a formula; any other is a constant."""

    def __init__(self, manifest: Manifest, project: ProjectNames, content: Content) -> None:
        self._manifest = manifest
        self._project = project
        self._content = content
        self._tables: dict[str, dict[str, Any]] = manifest.data.get("elements", {})
        self._values = {f"ui.{name}": value for name, value in manifest.data.get("values", {}).items()}
        labels = {f"bindings.{action}": "" for _, action in project.bindings}
        kinds = kinds_of({**project.variables, **self._values, **labels, "focus": ""})
        self._names = Names(kinds, project.registry, project.choices)
        self._children: dict[str | None, list[str]] = {}
        self._elements: dict[str, Element] = {}
        self._theme = defaults.THEME | {"font": load_font(content, None)}
        self._theme |= self._compiled(("theme",), manifest.data.get("theme", {}))
        styles = manifest.data.get("styles", {})
        self._styles = {name: self._compiled(("styles", name), table) for name, table in styles.items()}

    def plan(self) -> UiPlan:
        manifest = self._manifest
        if len(self._tables) > MOST_ELEMENTS:
            message = f"there are more elements than the limit of {MOST_ELEMENTS}"
            manifest.fault(Code.LIMIT, ("elements",), message, at_key=True)
            self._tables = {}
        for name in self._tables:
            self._children.setdefault(self._parent(name), []).append(name)
        roots = self._elements_of(None, self._theme["font"])
        width, height = manifest.data.get("size", defaults.SIZE)
        values = manifest.data.get("values", {})
        return UiPlan((width, height), self._theme, values, self._controls(), roots, self._elements)

    def _controls(self) -> dict[str, str]:
        given = self._manifest.data.get("controls", {})
        commands = {each: name for name, usual in defaults.COMMANDS.items() if name not in given for each in usual}
        for command, controls in given.items():
            for index, control in enumerate(as_list(controls)):
                commands[control] = command
                if control not in _BUTTONS:
                    self._manifest.unknown(("controls", command, index), "button", control, _BUTTONS)
        return commands

    def _parent(self, name: str) -> str | None:
        """None also for one that is at fault, so that the element is still checked."""
        manifest, keys, chain = self._manifest, ("elements", name, "parent"), [name]
        while len(chain) <= _MOST_DEPTH and (above := self._tables[chain[-1]].get("parent")) in self._tables:
            if above == name:
                manifest.fault(Code.CYCLE, keys, f"`parent` forms a cycle: {' -> '.join([*chain, name])}")
                return None
            if above in chain:
                return None
            chain.append(above)
        parent: str | None = self._tables[name].get("parent")
        if parent is None:
            return None
        if parent not in self._tables:
            if not manifest.has_fault(("elements", parent)):
                manifest.unknown(keys, "element", parent, self._tables)
        elif len(chain) > _MOST_DEPTH:
            manifest.fault(Code.LIMIT, keys, f"elements are nested deeper than the limit of {_MOST_DEPTH} levels")
        elif self._tables[name].get("type") == "menu":
            manifest.fault(Code.CONFLICT, keys, "a menu cannot have a parent", "a `panel` can", at_key=True)
        elif (type := self._tables[parent].get("type", "group")) not in CONTAINERS:
            hint = "only a group, a panel, a menu or a list holds others"
            manifest.fault(Code.CONFLICT, keys, f"`{parent}` is of type `{type}`, and cannot be a parent", hint)
        else:
            return parent
        return None

    def _elements_of(self, parent: str | None, font: Font) -> tuple[Element, ...]:
        return tuple(self._element(name, font) for name in self._children.get(parent, []))

    def _element(self, name: str, font: Font) -> Element:
        manifest, keys, table = self._manifest, ("elements", name), self._tables[name]
        type, fault_count = table.get("type", "group"), manifest.report.count("error")
        if manifest.require(keys, "type", "it is text, image, bar, group, panel, menu, list, button or the like"):
            self._check_keys(keys, table, type)
        look: dict[str, Any] = defaults.look_of(type, self._theme) | {"action": name}
        for index, style in enumerate(as_list(table.get("style", []))):
            look |= self._styles.get(style, {})
            if style not in self._styles and not manifest.has_fault(("styles", style)):
                manifest.unknown((*keys, "style", index), "style", style, self._styles)
        look |= self._compiled(keys, table)
        if look["border"] != defaults.CLEAR and not look["border_width"] and "border_width" not in table:
            look["border_width"] = 2.0
        font = look.get("font", font)
        self._check_glyphs(keys, table, font)
        if manifest.report.count("error") == fault_count and not manifest.has_fault(keys):
            look |= self._bound(keys, table) if "bind" in table else {}
            look |= self._rebound(keys, table) if "rebind" in table else {}
            look |= self._items((*keys, "items"), table["items"]) if "items" in table else {}
            if not (callable(low := look.get("min", 0)) or callable(high := look.get("max", 1)) or low < high):
                manifest.fault(Code.RANGE, (*keys, "max"), f"`max` ({high:g}) must be more than `min` ({low:g})")
        role = "back" if type == "menu" else "set"
        sets = dict(self._sets((*keys, role), table[role])) if isinstance(table.get(role), dict) else {}
        when = look.pop("when", True)
        formulas = {key: value for key, value in look.items() if callable(value)}
        fixed = {key: value for key, value in look.items() if key not in formulas}
        condition = None if when is True else when or (lambda _: False)
        self._elements[name] = Element(name, type, condition, fixed, formulas, sets, self._elements_of(name, font))
        return self._elements[name]

    def _check_keys(self, keys: Keys, table: Mapping[str, Any], type: str) -> None:
        for key in table:
            if type not in defaults.TAKERS.get(key, {type}):
                takers = ", ".join(f"`{each}`" for each in sorted(defaults.TAKERS[key]))
                message = f"`{key}` has no meaning for the type `{type}`"
                self._manifest.fault(Code.CONFLICT, (*keys, key), message, f"it is for {takers}", at_key=True)
        for key in defaults.REQUIRED.get(type, ()):
            self._manifest.require(keys, key)
        if table.get("type") == "list" and table.get("layout") == "row":
            self._manifest.fault(Code.CONFLICT, (*keys, "layout"), "a list is always a column")

    def _check_glyphs(self, keys: Keys, table: Mapping[str, Any], font: Font) -> None:
        for key in ("text", "caption", "prompt", "labels", "options"):
            for index, text in enumerate(as_list(table.get(key, []))):
                if missing := font.missing(str(text)):
                    message = f"{font.name} has no {', '.join(f'`{each}`' for each in missing[:5])}"
                    hint = 'add a font that has to the project, as in `fonts = ["NotoSansJP.ttf"]`'
                    self._manifest.fault(Code.MISSING_GLYPH, (*keys, key, index), message, hint)

    # Single values

    def _compiled(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Any]:
        found = {key: self._guarded((*keys, key), partial(self._value, (*keys, key), table[key])) for key in table}
        return {key: value for key, value in found.items() if value is not None}

    def _guarded(self, keys: Keys, compile: Callable[[], Any]) -> Any:
        try:
            return compile()
        except TextError as error:
            self._manifest.fault(error.code or Code.EXPRESSION, keys, str(error), error.hint, inside=error.offset)
        except (AssetError, FileError) as error:
            self._manifest.fault(Code.ASSET, keys, str(error))
        finally:
            self._check_entities(keys)
        return None

    def _check_entities(self, keys: Keys) -> None:
        """Those that have been named since the last call."""
        while self._names.entities:
            if not self._project.has_entity(name := self._names.entities.pop()):
                message = f"no scene or module of the project has an entity `{name}`"
                self._manifest.fault(Code.NOT_FOUND, keys, message, "the element is hidden until there is one")

    def _value(self, keys: Keys, value: Any) -> Any:
        key = keys[-1]
        if key in ("font", "source"):
            path = self._manifest.file(keys, value)
            return path and (load_font(self._content, path) if key == "font" else self._content.assets.image(path))
        if key in ("text", "caption", "prompt"):
            return self._text(value)
        if key in ("width", "height") and isinstance(value, str) and value.endswith("%"):
            if not value[:-1].strip().replace(".", "", 1).isdecimal():
                raise TextError("a share of the parent is a number and a per cent sign, as in `50%`")
            return Share(min(float(value[:-1]), 1000) / 100)
        if key in _COLORS:
            return self._color(value)
        if key in _RANGES:
            return self._formula(value, [Kind.NUMBER], lambda number: clamped(number, *_RANGES[key]))
        if key in _PAIRS:
            return self._formula(value, [Kind.NUMBER, Kind.VEC2], _pair)
        return self._formula(value, [Kind.BOOL], bool) if key in ("when", "enabled") else value

    def _text(self, value: Any) -> Any:
        literal, formula = template(value if isinstance(value, str) else shown(value), self._names)
        return formula or literal

    def _color(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith("#"):
            if color_from_hex(value) is None:
                raise TextError(f"`{value[:20]}` is not a colour", 0, 'write "#rrggbb" or "#rrggbbaa"', Code.TYPE)
            return as_color(value)
        if isinstance(value, list) and (hint := hex_of_bytes(value)):
            raise TextError("a colour's numbers run from 0 to 1, not to 255", 0, hint, Code.RANGE)
        return self._formula(value, [Kind.VEC3, Kind.VEC4, Kind.STRING], as_color)

    def _formula(self, value: Any, wanted: list[Kind], convert: Callable[[Any], Any]) -> Any:
        if not isinstance(value, str):
            return convert(value)
        compiled = expression(value, self._names, wanted)
        return (lambda values: convert(plain(compiled(values)))) if compiled.names else convert(plain(compiled({})))

    # What controls read and write

    def _target(self, keys: Keys, name: str, *, at_key: bool = False) -> Kind | None:
        place = place_of(name, self._project.registry)
        if name not in self._names:
            message, hint = f"unknown name `{name}`", self._names.hint(name)
            self._manifest.fault(Code.UNKNOWN_NAME, keys, message, hint, at_key=at_key)
        elif name == "state" or name.startswith(("settings.", "ui.")) or (place and place.kind is not WorldTransform):
            kind = self._names[name]
            self._check_entities(keys)
            return kind
        else:
            self._manifest.fault(Code.CONFLICT, keys, f"`{name}` can only be read", at_key=at_key)
        return None

    def _fits(self, keys: Keys, name: str, value: Any) -> None:
        kind, choices = self._names[name], self._names.choices(name)
        if kind_of(value) is not kind:
            self._manifest.fault(Code.TYPE, keys, f"`{name}` is {kind.value}, and cannot be {describe(value)}")
        elif choices and value not in choices:
            hint = suggest(str(value), map(str, choices))
            self._manifest.fault(Code.CHOICE, keys, f"`{name}` cannot be {describe(value)}", hint)

    def _sets(self, keys: Keys, table: Mapping[str, Any], prefix: str = "") -> list[tuple[str, Formula]]:
        found = []
        for key, value in table.items():
            own, name = (*keys, key), prefix + key
            if isinstance(value, dict):
                found += self._sets(own, value, f"{name}.")
            elif kind := self._target(own, name, at_key=True):
                text = kind is Kind.STRING and isinstance(value, str)
                compile = partial(self._text, value) if text else partial(self._formula, value, [kind], plain)
                if callable(result := self._guarded(own, compile)):
                    found.append((name, result))
                elif result is not None:
                    self._fits(own, name, result)
                    found.append((name, partial(lambda constant, _: constant, result)))
        return found

    def _bound(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Any]:
        name, type = table["bind"], table["type"]
        kind = self._target((*keys, "bind"), name)
        if kind is None:
            return {}
        if kind is not _BOUND.get(type, kind):
            message = f"a {type} sets {_BOUND[type].value}, and `{name}` is {kind.value}"
            self._manifest.fault(Code.TYPE, (*keys, "bind"), message)
        if type != "choice":
            return {"value": itemgetter(name)}
        options = table.get("options") or list(self._names.choices(name) or ())
        if not options:
            self._manifest.require(keys, "options", f"`{name}` has no choices of its own")
        for index, option in enumerate(options):
            self._fits((*keys, "options", index), name, option)
        labels = table.get("labels", [shown(option) for option in options])
        if options and len(labels) != len(options):
            message = f"there are {len(labels)} labels for {len(options)} options"
            self._manifest.fault(Code.CONFLICT, (*keys, "labels"), message)
        return {"value": itemgetter(name), "options": options, "labels": labels}

    def _rebound(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Any]:
        manifest, bindings = self._manifest, self._project.bindings
        slot = Slot(table["rebind"], int(table.get("index", 0)), table.get("part"), table.get("context"))
        homes = [context for context, action in bindings if action == slot.action]
        if not homes:
            manifest.unknown((*keys, "rebind"), "action", slot.action, [action for _, action in bindings])
        elif slot.context is not None and slot.context not in homes:
            manifest.unknown((*keys, "context"), f"context of `{slot.action}`,", slot.context, homes)
        elif len(homes) == 1 or manifest.require(keys, "context", f"`{slot.action}` is in {' and '.join(homes)}"):
            parts = next(iter(bindings[slot.context or homes[0], slot.action][slot.number :]), ())
            if slot.part is None and parts:
                manifest.require(keys, "part", f"that binding has the buttons {', '.join(parts)}")
            elif slot.part is not None and slot.part not in parts:
                hint = suggest(slot.part, parts) if parts else "`part` is for a `dpad` or an `axis`"
                manifest.fault(Code.CHOICE, (*keys, "part"), f"that binding has no part `{slot.part}`", hint)
        return {"slot": slot, "caption": itemgetter(slot)}

    def _items(self, keys: Keys, name: str) -> dict[str, Any]:
        lists = [each for each, value in self._values.items() if isinstance(value, list)]
        if name not in lists:
            hint = (
                suggest(name, lists)
                if lists
                else 'declare one under `values`, as in `saves = []`, and name it "ui.saves"'
            )
            self._manifest.fault(Code.UNKNOWN_NAME, keys, f"there is no list `{name}`", hint)
        return {"items": itemgetter(name)}
