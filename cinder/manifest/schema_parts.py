"""Questions about what a JSON Schema allows at one place. A part is a schema that applies there, or one that may."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from cinder.manifest.schema_files import target_of

_TYPES = {dict: {"object"}, list: {"array"}, str: {"string"}, bool: {"boolean"}, type(None): {"null"}}


def parts_of(schemas: Iterable[Any], root: Mapping[str, Any]) -> list[Any]:
    """These, with what they refer to and their alternatives."""
    found: dict[int, Any] = {}
    waiting = list(schemas)
    for part in waiting:
        if isinstance(part, Mapping) and id(part) not in found:
            found[id(part)] = part
            waiting += [each for key in ("allOf", "anyOf", "oneOf") for each in part.get(key, ())]
            waiting += [target_of(dict(root), part["$ref"])] if "$ref" in part else []
    return list(found.values())


def describes(part: Mapping[str, Any]) -> bool:
    """Whether it speaks of a table."""
    return "properties" in part or "additionalProperties" in part or "object" in part.get("type", ())


def entry_of(parts: Iterable[Any], key: str) -> list[Any]:
    """The schemas of a key's value."""
    found = []
    for part in parts:
        own = [each for pattern, each in part.get("patternProperties", {}).items() if re.search(pattern, key)]
        own += [part["properties"][key]] if key in part.get("properties", ()) else []
        found += own or [part.get("additionalProperties", True)]
    return found


def takes_name(parts: list[Any], key: str) -> bool:
    names = [part["propertyNames"] for part in parts if isinstance(part.get("propertyNames"), Mapping)]
    is_free = any(each is not False for each in entry_of(filter(describes, parts), key))
    return is_free and all(re.search(each.get("pattern", ""), key) for each in names)


def allows(parts: Iterable[Any], value: Any) -> bool:
    """By its type alone."""
    stated = [part["type"] for part in parts if "type" in part]
    names = {name for each in stated for name in ([each] if isinstance(each, str) else each)}
    return not stated or bool(names & _TYPES.get(type(value), {"number", "integer"}))
