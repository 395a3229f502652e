"""Checks a `ui` manifest against its project, and makes its plan."""

import re
from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import Any

from cinder import fields
from cinder.extend import (
    KEYS,
    MOUSE_BUTTONS,
    PAD_BUTTONS,
    PAD_TRIGGERS,
    SUFFIXES,
    UI_PREFIX,
    Code,
    Content,
    Effects,
    Field,
    Font,
    Keys,
    Kind,
    Manifest,
    Names,
    TextError,
    as_list,
    load_font,
    parse_picking,
    shown,
    suggest,
)
from cinder.plugins.ui import defaults
from cinder.plugins.ui.looks import LookCompiler
from cinder.plugins.ui.plan import CONTAINERS, MOST_ELEMENTS, Each, Element, Slot, UiPlan
from cinder.plugins.ui.templates import Expanded

_MOST_DEPTH = 32
_BOUND = {"slider": Kind.NUMBER, "toggle": Kind.BOOL, "field": Kind.STRING}
_BUTTONS = [*KEYS.values(), *PAD_BUTTONS.values(), *PAD_TRIGGERS, *list(MOUSE_BUTTONS.values())[1:]]
_NEEDS = {"plural": "count", "count": "plural", "sort": "each", "dropped": "drop", "pin_offset": "pin"}
_NEEDS |= {"slide": "transition", "slice": "skin"}
INDEX_FIELD = fields.Int()
"""The type of the name `index`."""

Parts = Mapping[tuple[str, str], list[tuple[str, ...]]]
"""By context and action: each binding's parts, which it has if it is a `dpad` or an `axis`."""
Bounds = Mapping[str, Field]


def compile_ui(bindings: Parts, content: Content, manifest: Manifest) -> UiPlan:
    """Faults go to the manifest's report. If there are any, the result is good only for finding more."""
    return _Compiler(Expanded(manifest), bindings, content).plan()


class _Compiler:
    def __init__(self, manifest: Manifest, bindings: Parts, content: Content) -> None:
        self._manifest, self._bindings, self._content = manifest, bindings, content
        self._tables: dict[str, dict[str, Any]] = manifest.data.get("elements", {})
        self._values = {UI_PREFIX + name: value for name, value in manifest.data.get("values", {}).items()}
        labels = {f"bindings.{action}": "" for _, action in bindings}
        self._names = Names(content, {**self._values, **labels, "focus": ""})
        self._looks = LookCompiler(manifest, self._names, if_absent="the element is hidden until there is one")
        self._children: dict[str | None, list[str]] = {}
        self._elements: dict[str, Element] = {}
        self._each: dict[str, Each | None] = {}
        self._bounds: dict[str, Bounds] = {}
        self._theme = defaults.THEME | {"font": load_font(content, None)}
        self._theme |= self._looks.compiled(("theme",), manifest.data.get("theme", {}))

    def plan(self) -> UiPlan:
        manifest = self._manifest
        if len(self._tables) > MOST_ELEMENTS:
            message = f"there are more elements than the limit of {MOST_ELEMENTS}"
            manifest.fault(Code.LIMIT, ("elements",), message, "`each` repeats one any number of times", at_key=True)
            self._tables = {}
        for name in self._tables:
            self._children.setdefault(self._parent(name), []).append(name)
        self._find_bounds(None, {})
        roots = self._elements_of(None, self._theme["font"])
        used, self._names.bound = (
            {each for table in self._tables.values() for each in as_list(table.get("style", []))},
            {},
        )
        for name, table in manifest.data.get("styles", {}).items():
            if name not in used and not re.search(r"\b(it|index)\b", str(table)):
                self._looks.compiled(("styles", name), table)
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

    # Repeating

    def _find_bounds(self, parent: str | None, outer: Bounds) -> None:
        """First for all elements, since a drop's target needs the type of what is dragged."""
        for name in self._children.get(parent, []):
            keys, self._names.bound = ("elements", name, "each"), dict(outer)
            given = self._tables[name].get("each")
            each = self._each[name] = (
                self._looks.guarded(keys, partial(self._over, keys, given)) if given is not None else None
            )
            own = {"it": each.item if each else fields.Entity(), "index": INDEX_FIELD}
            self._bounds[name] = (
                outer if given is None else {**outer, **own} | ({"outer": outer["it"]} if "it" in outer else {})
            )
            self._find_bounds(name, self._bounds[name])

    def _over(self, keys: Keys, text: str) -> Each | None:
        assets, registry = self._content.assets, self._names.project.registry
        if text.lower().endswith(SUFFIXES):
            if (path := self._manifest.file(keys, text)) is None:
                return None
            self._content.read_manifest("table", path)
            return Each("table", assets.reference_to(path), fields.Row(assets.reference_to(path)))
        if isinstance(self._values.get(text), list):
            return Each("strings", text.removeprefix(UI_PREFIX), fields.String())
        if "." not in text:
            query = parse_picking(text, registry.with_imported(re.findall(r"\w+", text)))
            if not query.required:
                raise TextError("the query needs a component that the entities have", code=Code.QUERY)
            return Each("query", query, fields.Entity())
        if (found := self._names.path(text)) is None or not isinstance(found.field, fields.Array):
            hint = "it takes a query, a table's file, an array field or a list under `values`"
            raise TextError(f"`each` cannot go over `{text}`", 0, hint, Code.UNKNOWN_NAME)
        return Each("array", text, found.field.item)

    def _dropped(self, keys: Keys, table: Mapping[str, Any]) -> Effects | None:
        names = [name for name, each in self._tables.items() if each.get("drag") == table["drop"]]
        if not names:
            dragged = [each["drag"] for each in self._tables.values() if "drag" in each]
            self._manifest.unknown((*keys, "drop"), "`drag`,", table["drop"], dragged)
        items = [self._bounds.get(name, {}).get("it") for name in names]
        if items and items[0] and len({(type(each), getattr(each, "table", "")) for each in items}) == 1:
            self._names.bound["dragged"] = items[0]
        return Effects(self._looks.sets((*keys, "dropped"), table.get("dropped", {})))

    def _rows_of(self, name: str, keys: Keys, value: str, look: Mapping[str, Any]) -> tuple[Element, ...]:
        """A list's `items` are a button that is repeated, under the list's own name."""
        lists = [each for each, value in self._values.items() if isinstance(value, list)]
        if value not in lists:
            declaring = 'declare one under `values`, as in `saves = []`, and name it "ui.saves"'
            self._manifest.fault(
                Code.UNKNOWN_NAME, keys, f"there is no list `{value}`", suggest(value, lists) if lists else declaring
            )
        row = defaults.look_of("button", self._theme) | {key: look[key] for key in ("action", "align")}
        each = Each("strings", value.removeprefix(UI_PREFIX), fields.String())
        return (Element(name, "button", True, row, {"text": itemgetter("it")}, Effects({}), each=each),)

    # Elements

    def _elements_of(self, parent: str | None, font: Font) -> tuple[Element, ...]:
        return tuple(self._element(name, font) for name in self._children.get(parent, []))

    def _element(self, name: str, font: Font) -> Element:
        manifest, keys, table, looks = self._manifest, ("elements", name), self._tables[name], self._looks
        type, fault_count = table.get("type", "group"), manifest.report.count("error")
        self._names.bound, each, styles = dict(self._bounds[name]), self._each[name], manifest.data.get("styles", {})
        if "each" in table and each is None:  # its fault would come again with each use of `it`
            self._elements[name] = Element(name, type, False, {}, {}, Effects({}))
            return self._elements[name]
        look: dict[str, Any] = defaults.look_of(type, self._theme) | {"action": name}
        for index, style in enumerate(as_list(table.get("style", []))):
            look |= looks.compiled(("styles", style), styles.get(style, {}))
            if style not in styles and not manifest.has_fault(("styles", style)):
                manifest.unknown((*keys, "style", index), "style", style, styles)
        if manifest.require(keys, "type", "it is text, image, bar, group, panel, menu, list, button or the like"):
            self._check_keys(keys, table, type, look)
        look |= looks.compiled(keys, {"prompt": look["prompt"], **table} if type == "binding" else table)
        if look["border"] != defaults.CLEAR and not look["border_width"] and "border_width" not in table:
            look["border_width"] = 2.0
        font, rows = look.get("font", font), ()
        looks.check_glyphs(keys, table, font)
        if manifest.report.count("error") == fault_count and not manifest.has_fault(keys):
            look |= self._bound(keys, table) if "bind" in table else {}
            look |= self._rebound(keys, table) if "rebind" in table else {}
            rows = self._rows_of(name, (*keys, "items"), table["items"], look) if "items" in table else ()  # type: ignore[assignment]
            if not (callable(low := look.get("min", 0)) or callable(high := look.get("max", 1)) or low < high):
                manifest.fault(Code.RANGE, (*keys, "max"), f"`max` ({high:g}) must be more than `min` ({low:g})")
        if each and "sort" in table:
            sort = looks.guarded((*keys, "sort"), partial(looks.formula, table["sort"], [Kind.NUMBER, Kind.STRING]))
            each = each._replace(sort=sort if callable(sort) else None)
        has_back = isinstance(table.get("back"), dict)
        effects = Effects(looks.sets((*keys, "back"), table["back"])) if has_back else looks.effects(keys, table)
        dropped, when = self._dropped(keys, table) if "drop" in table else None, look.pop("when", True)
        formulas = {key: value for key, value in look.items() if callable(value)}
        fixed = {key: value for key, value in look.items() if key not in formulas}
        children = (*self._elements_of(name, font), *rows)
        self._elements[name] = Element(name, type, when, fixed, formulas, effects, children, each, dropped)
        return self._elements[name]

    def _check_keys(self, keys: Keys, table: Mapping[str, Any], type: str, styled: Mapping[str, Any]) -> None:
        def fault(key: str, message: str, hint: str = "") -> None:
            self._manifest.fault(Code.CONFLICT, (*keys, key), message, hint, at_key=True)

        for key in table:
            if type not in defaults.TAKERS.get(key, {type}):
                takers = ", ".join(f"`{each}`" for each in sorted(defaults.TAKERS[key]))
                fault(key, f"`{key}` has no meaning for the type `{type}`", f"it is for {takers}")
            elif key in _NEEDS and _NEEDS[key] not in {**styled, **table} and not self._manifest.has_fault(keys):
                fault(key, f"`{key}` needs the key `{_NEEDS[key]}`")
        for key in defaults.REQUIRED.get(type, ()):
            self._manifest.require(keys, key)
        layout = table.get("layout", styled["layout"])
        if type == "list" and table.get("layout") == "row":
            self._manifest.fault(Code.CONFLICT, (*keys, "layout"), "a list is always a column or a grid")
        if type in CONTAINERS and layout == "grid" and "columns" not in styled:
            self._manifest.require(keys, "columns")
        elif "columns" in table and type in CONTAINERS and layout != "grid":
            fault("columns", '`columns` needs `layout = "grid"`')
        if "pin" in table and "parent" in table:
            fault("pin", "an element that is pinned cannot have a parent")
        if not table.keys() & {"source", "skin"} and "filter" in table and "skin" not in styled:
            fault("filter", "`filter` needs a `source` or a `skin`")

    # What controls read and write

    def _bound(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Any]:
        name, type = table["bind"], table["type"]
        kind = self._looks.target((*keys, "bind"), name)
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
            self._looks.fits((*keys, "options", index), name, option)
        labels = table.get("labels", [shown(option) for option in options])
        if options and len(labels) != len(options):
            message = f"there are {len(labels)} labels for {len(options)} options"
            self._manifest.fault(Code.CONFLICT, (*keys, "labels"), message)
        return {
            "value": itemgetter(name),
            "options": options,
            "labels": self._looks.labels((*keys, "labels" if "labels" in table else "bind"), labels),
        }

    def _rebound(self, keys: Keys, table: Mapping[str, Any]) -> dict[str, Any]:
        manifest, bindings = self._manifest, self._bindings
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
