"""Checks a manifest against its JSON Schema, and words the faults."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import Any

from cinder.core.errors import suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import MAX_DEPTH, Keys
from cinder.manifest.kinds import HEADER_KEYS
from cinder.manifest.manifest import Manifest
from cinder.manifest.typos import DECIMAL, POINT, decimal_commas

_TYPE_NAMES = {
    "object": "a table",
    "array": "a list",
    "string": "a string",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "nothing",
}
_LARGEST = 3.4028235e38  # of a float32
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}


@cache
def schema_of(kind: str) -> dict[str, Any]:
    """One of the engine's own files. The project's has no plug-in's keys."""
    schema: dict[str, Any] = json.loads(resources.files("cinder.schemas").joinpath(f"{kind}.json").read_bytes())
    return schema


def describe(value: Any) -> str:
    """A value as a message names it."""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, str):
        return f'the string "{value[:60]}"'
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, dict):
        return "a table"
    return "nothing" if value is None else f"`{str(value)[:60]}`"


def type_hint(value: Any, *, wants_text: bool = False) -> str:
    """The likely cause of a value of the wrong type."""
    if wants_text and isinstance(value, int | float):
        return "put it in quotes, to make it text"
    if isinstance(value, str) and re.fullmatch(r"[\w.]+:[-\d\[{\"'].*", value):
        return "YAML needs a space after the colon"
    if isinstance(value, str) and re.match(r"[\w.]+ = ", value):
        return "YAML has a colon where TOML has `=`"
    if value is None:
        return "in YAML an empty table is `{}`; and `#` starts a comment, so put a colour in quotes"
    if isinstance(value, str) and DECIMAL.fullmatch(value):
        return POINT
    if isinstance(value, str) and value.lower() in ("yes", "no", "on", "off", "true", "false"):
        return "write `true` or `false`, in lower case and without quotes"
    return ""


def check_schema(manifest: Manifest, kind: str) -> None:
    """Reports every value that breaks the schema, and drops it from the manifest."""
    # A scene's fields are checked by their components, which also know when a non-finite number is allowed.
    fields = ("entities", "resources", "run") if kind == "scene" else ()
    unfit = list(_unfit_values({key: value for key, value in manifest.data.items() if key not in fields}, ()))
    for keys, code, message in unfit:
        manifest.fault(code, keys, message, at_key=keys[-1] == "")
    manifest.drop(*(keys for keys, _, _ in unfit))
    for layer in manifest.layers if not unfit else ():
        manifest.report.add(*decimal_commas(layer))
    known = manifest.folders.kinds.needed(kind)
    schema = dict(known.schema) if known else schema_of(kind)
    # The quick checker refuses dates, which the slow one words properly. A pack with few manifests goes without it.
    with suppress(ValueError, ModuleNotFoundError):
        import jsonschema_rs

        if jsonschema_rs.is_valid(schema, manifest.data):
            return
    import jsonschema  # slow to import, and needed only for wording

    errors = jsonschema.validators.validator_for(schema)(schema).iter_errors(manifest.data)
    manifest.drop(*[keys for error in errors for keys in _report(manifest, error, schema)])


def _unfit_values(value: Any, keys: Keys) -> Iterator[tuple[Keys, Code, str]]:
    """Values that JSON Schema cannot speak of."""
    if len(keys) > MAX_DEPTH:
        yield keys, Code.LIMIT, f"nested deeper than the limit of {MAX_DEPTH} levels"
    elif keys[-1:] == ("",):
        yield keys, Code.TYPE, "a name cannot be empty"
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unfit_values(item, (*keys, key))
    elif isinstance(value, float) and not abs(value) <= _LARGEST:
        yield keys, Code.RANGE, f"{_subject(keys)} must be finite, and within 3.4e38, not {value}"
    elif isinstance(value, int) and abs(value) >= 2**63:
        yield keys, Code.RANGE, f"{_subject(keys)} does not fit in 64 bits"


def _subject(keys: Keys) -> str:
    name = next((key for key in reversed(keys) if isinstance(key, str)), "the manifest")
    return f"an item of `{name}`" if keys and isinstance(keys[-1], int) else f"`{name}`"


def _report(manifest: Manifest, error: Any, schema: dict[str, Any]) -> Iterator[Keys]:
    """Gives the keys of what is at fault."""
    error = _likeliest(error)
    keys, rule, limit, value = tuple(error.absolute_path), error.validator, error.validator_value, error.instance
    subject = _subject(keys)
    unquote = "a number has no quotes" if isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value) else ""
    if _is_about_header(error, schema):
        return
    if rule == "required":
        for name in [name for name in limit if name not in value and not manifest.has_fault((*keys, name))]:
            manifest.fault(Code.MISSING_KEY, keys or ("kind",), f"{subject} needs the key `{name}`", at_key=True)
        yield keys
        return
    if rule == "additionalProperties":
        known, patterns = error.schema.get("properties", {}), error.schema.get("patternProperties", {})
        for key in value:
            is_known = key in known or (not keys and key in HEADER_KEYS and key in schema["properties"])
            if not is_known and not any(re.search(pattern, key) for pattern in patterns):
                manifest.fault(Code.UNKNOWN_KEY, (*keys, key), f"unknown key `{key}`", suggest(key, known), at_key=True)
                yield (*keys, key)
        return
    if "propertyNames" in error.schema_path:
        keys = (*keys, value)
        manifest.fault(Code.TYPE, keys, f"`{value}` is not {_title(error, 'a name that fits here')}", at_key=True)
    elif rule == "type":
        wanted = " or ".join(_TYPE_NAMES[name] for name in ([limit] if isinstance(limit, str) else limit))
        hint = unquote or type_hint(value, wants_text="string" in limit)
        manifest.fault(Code.TYPE, keys, f"{subject} must be {wanted}, not {describe(value)}", hint)
    elif rule in ("enum", "const"):
        choices = [str(choice) for choice in (limit if rule == "enum" else [limit])]
        hint = unquote if value in choices else suggest(str(value)[:80], choices)
        manifest.fault(Code.CHOICE, keys, f"{subject} cannot be {describe(value)}", hint)
    elif rule in _BOUNDS:
        manifest.fault(Code.RANGE, keys, f"{subject} must be {_BOUNDS[rule]} {limit}, not {value}")
    elif rule in ("minItems", "minProperties") and not value:
        manifest.fault(Code.TYPE, keys, f"{subject} cannot be empty")
    elif rule in ("minItems", "maxItems"):
        bound = "at least" if rule == "minItems" else "at most"
        manifest.fault(Code.TYPE, keys, f"{subject} must have {bound} {limit} items, not {len(value)}")
    elif rule == "pattern":
        wanted = _title(error, f"a string that matches `{limit}`")
        manifest.fault(Code.TYPE, keys, f"{subject} must be {wanted}, not {describe(value)}")
    else:
        manifest.fault(Code.TYPE, keys, f"{subject}: {error.message[:200]}")
    yield keys


def _title(error: Any, otherwise: str) -> str:
    return str(error.schema.get("title", otherwise)) if isinstance(error.schema, dict) else otherwise


def _likeliest(error: Any) -> Any:
    """Where a value has the type of just one alternative, what that one says of it."""
    while error.context:
        unfit = {each.schema_path[0] for each in error.context if each.validator == "type" and not each.path}
        fitting = [each for each in error.context if each.schema_path and each.schema_path[0] not in unfit]
        if len({each.schema_path[0] for each in fitting}) != 1:
            break
        error = fitting[0]
    return error


def _is_about_header(error: Any, schema: dict[str, Any]) -> bool:
    """Whether a plug-in's schema objects to `kind` or `extends`, which only the engine's part of it may."""
    path = [*error.absolute_path, *[error.instance] * ("propertyNames" in error.schema_path)]
    own = schema["properties"].get(path[0]) if path and path[0] in ("kind", "extends") else None
    return own is not None and error.schema is not own and error.schema is not own.get("items")
