"""Finds overrides that have lost their entity, as when a base renames it. Each would silently make a new one."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any

from cinder.ecs.component import bare_name
from cinder.ecs.names import split_repeat
from cinder.manifest.diagnostics import Code
from cinder.manifest.manifest import Manifest

_LIKENESS = 0.75
_MOST_SEARCHES = 200  # each goes through the names
_MOST_NAMES = 2000
_SERIAL = re.compile(r"\d+|(?<=[\W_])\w$")


def check_strays(manifest: Manifest, made: Collection[str]) -> None:
    """`made` has the entries that make entities of their own."""
    if not manifest.complete:
        return
    merged = manifest.data.get("entities", {})
    inherited: dict[str, None] = {}
    for layer in manifest.layers:
        own = layer.data.get("entities")
        names = dict.fromkeys(name for name in own if name in merged) if isinstance(own, dict) else {}
        if layer.data.get("extends") and not layer.data.get("snapshot"):
            new = [name for name in names if name in made and name not in inherited]
            _check(manifest, own, new, [name for name in inherited if name not in names], merged)
        inherited |= names


def _check(manifest: Manifest, own: Any, new: list[str], untouched: list[str], merged: dict[str, Any]) -> None:
    spellings = {_plain(name): name for name in untouched}
    stems = {(split_repeat(name) or [name])[0] for name in merged if name not in new} if new else set()
    searches = 0
    for name in new:
        table, keys = own[name], ("entities", name)
        if not isinstance(table, dict) or "prefab" in table:
            continue
        owner = (split_repeat(first := name.partition("/")[0]) or [first])[0]
        alike = spellings.get(_plain(owner))
        is_taking = table.get("removed") is True or any(table[key] is False for key in _components(table))
        is_part = owner != name and owner not in merged and owner not in stems and not _is_whole(table)
        if alike is None and searches < _MOST_SEARCHES:
            searches += 1
            close = get_close_matches(_plain(owner), [*spellings][:_MOST_NAMES], 1, _LIKENESS)
            alike = next((spellings[each] for each in close), None)
            if alike and not (is_taking or is_part) and _is_sibling(name, table, alike, merged[alike]):
                alike = None
        hint = f"did you mean `{alike}{name.removeprefix(owner)}`?" if alike else "has the base renamed or removed it?"
        if table.get("removed") is True and not _components(table):
            message = f"no base has an entity `{name}`, so there is nothing to remove"
            manifest.fault(Code.UNKNOWN_NAME, keys, message, hint, at_key=True)
        elif alike or is_taking or is_part or _is_only_a_look(name, table, merged.values()):
            message = f"no base has an entity `{name}`, so this overrides nothing and makes a new one"
            manifest.fault(Code.STRAY, keys, message, hint, at_key=True)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())[:200]


def _components(table: dict[str, Any]) -> set[str]:
    return {key for key in table if bare_name(key)[:1].isupper()}


def _is_whole(table: dict[str, Any]) -> bool:
    """Whether it is placed and has something to place."""
    return "parent" in table or set(map(bare_name, _components(table))) > {"Transform"}


def _is_sibling(name: str, table: dict[str, Any], other: str, its: dict[str, Any]) -> bool:
    """Whether it is another entity that happens to have a like name, as `wall_west` is to `wall_east`."""
    mine, theirs = _components(table), _components(its)
    if "prefab" in its:
        return _is_whole(table)
    if not mine >= theirs:
        return _is_whole(table) and not mine < theirs
    return _is_whole(table) or _SERIAL.sub("", name).rstrip("_- ") == _SERIAL.sub("", other).rstrip("_- ")


def _is_only_a_look(name: str, table: dict[str, Any], entries: Iterable[Any]) -> bool:
    return _components(table) == {"Material"} and not any(each.get("parent") == name for each in entries)
