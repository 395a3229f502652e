"""Questions about what a JSON Schema allows at one place. A part is a schema that applies there, or one that may."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from cinder.manifest.document import MAX_DEPTH, Keys

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions")
_NOT_SCHEMAS = ("const", "enum", "default", "examples")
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


def subschemas(schema: Any, keys: Keys = ()) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """It and every schema in it."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from subschemas(item, (*keys, index))
    elif isinstance(schema, dict):
        yield keys, schema
        for key, value in schema.items() if len(keys) <= MAX_DEPTH else ():
            if key in _BY_NAME and isinstance(value, dict):
                for name, inner in value.items():
                    yield from subschemas(inner, (*keys, key, name))
            elif key not in _NOT_SCHEMAS:
                yield from subschemas(value, (*keys, key))


def target_of(schema: dict[str, Any], reference: str) -> Any:
    if reference != "#" and not reference.startswith("#/"):
        anchored = (part for _, part in subschemas(schema) if reference == f"#{part.get('$anchor')}")
        return next(anchored, None)
    found: Any = schema
    for key in unquote(reference).split("/")[1:]:
        table = {str(index): item for index, item in enumerate(found)} if isinstance(found, list) else found
        found = table.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(table, dict) else None
    return found
