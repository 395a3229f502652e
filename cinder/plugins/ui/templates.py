"""Puts a copy of a template's elements in the place of each element that names it."""

import re
from collections.abc import Mapping
from typing import Any

from cinder.extend import Code, Document, Keys, Location, Manifest, shown, suggest
from cinder.plugins.ui.plan import MOST_ELEMENTS

_PARAMETER = re.compile(r"\$(?:\$|([^\W\d]\w*)|\{(\w+)\})")


class Expanded(Manifest):
    """Its `elements` have no `template`. A fault in a copy is reported where the template has that key."""

    def __init__(self, manifest: Manifest) -> None:
        vars(self).update(vars(manifest))
        self._tables: dict[str, dict[str, Any]] = {}
        self._places: dict[str, dict[str | int, Keys]] = {}  # by element, then by key; "" is the element's own
        for name, table in manifest.data.get("elements", {}).items():
            self._add(name, table, {key: ("elements", name, key) for key in table} | {"": ("elements", name)}, ())
        self.data = self.data | {"elements": self._tables}

    def _written_at(self, keys: Keys) -> Keys:
        places = self._places.get(str(keys[1])) if keys[:1] == ("elements",) and keys[1:] else None
        if places is None:
            return keys
        return (*places[keys[2]], *keys[3:]) if keys[2:] and keys[2] in places else (*places[""], *keys[2:])

    def origin(self, keys: Keys) -> Document:
        return super().origin(self._written_at(keys))

    def locate(self, keys: Keys, *, at_key: bool = False, inside: int | None = None) -> Location:
        return super().locate(self._written_at(keys), at_key=at_key, inside=inside)

    def has_fault(self, keys: Keys) -> bool:
        return super().has_fault(self._written_at(keys))

    def _add(self, name: str, table: dict[str, Any], places: dict[str | int, Keys], outer: tuple[str, ...]) -> None:
        if len(self._tables) > MOST_ELEMENTS:
            return
        if name in self._tables:
            self.fault(Code.DUPLICATE, places[""], f"there is already an element `{name}`", at_key=True)
        own = {key: value for key, value in table.items() if key not in ("template", "with")}
        if "template" not in table or not (root := self._root_of(table["template"], places["template"], outer)):
            if "with" in table and "template" not in table:
                self.fault(Code.CONFLICT, places["with"], "`with` needs a `template`", at_key=True)
            self._tables[name] = own if "template" not in table else {"type": "group"}
            self._places[name] = places
            return
        template = self.data["templates"][table["template"]]
        given, used = table.get("with", {}), set[str]()
        values = template.get("defaults", {}) | given
        names = {each: name if each == root else f"{name}/{each}" for each in template["elements"]}
        for each, inner in template["elements"].items():
            keys: Keys = ("templates", table["template"], "elements", each)
            copy = {key: self._filled(value, values, used, (*keys, key), name) for key, value in inner.items()}
            copy |= {"parent": names[copy["parent"]]} if copy.get("parent") in names else {}
            found: dict[str | int, Keys] = {key: (*keys, key) for key in inner} | {"": keys}
            if each == root:
                copy, found = copy | own, found | {key: places[key] for key in (*own, "")}
            self._add(names[each], copy, found, (*outer, table["template"]))
        for key in given.keys() - used:
            message = f"the template `{table['template']}` has no `${key}`"
            self.fault(Code.UNKNOWN_KEY, (*places["with"], key), message, suggest(key, used), at_key=True)

    def _root_of(self, name: str, keys: Keys, outer: tuple[str, ...]) -> str | None:
        templates = self.data.get("templates", {})
        if name not in templates:
            return None if self.has_fault(("templates", name)) else self.unknown(keys, "template", name, templates)  # type: ignore[func-returns-value]
        if name in outer:
            self.fault(Code.CYCLE, keys, f"templates form a cycle: {' -> '.join([*outer, name])}")
            return None
        roots = [each for each, table in templates[name].get("elements", {}).items() if "parent" not in table]
        if len(roots) != 1 and not self.has_fault(("templates", name)):
            message = f"a template has one element with no `parent`, and `{name}` has {len(roots)}"
            self.fault(Code.CONFLICT, ("templates", name), message, "put them in a group", at_key=True)
        return roots[0] if len(roots) == 1 else None

    def _filled(self, value: Any, values: Mapping[str, Any], used: set[str], keys: Keys, user: str) -> Any:
        def one(match: re.Match[str]) -> str:
            if (name := match[1] or match[2]) is None:
                return "$"
            used.add(name)
            if name not in values:
                hint = f"give it `with.{name} = ...`, or write a dollar sign as `$$`"
                self.fault(Code.MISSING_KEY, keys, f"`{user}` gives no value for `${name}`", hint)
            given = values.get(name, "0")
            return given if isinstance(given, str) else shown(given) if isinstance(given, bool) else str(given)

        if isinstance(value, list):
            return [self._filled(each, values, used, keys, user) for each in value]
        if isinstance(value, dict):
            return {
                _PARAMETER.sub(one, key): self._filled(each, values, used, keys, user) for key, each in value.items()
            }
        return _PARAMETER.sub(one, value) if isinstance(value, str) else value
