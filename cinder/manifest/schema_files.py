"""Reads a plug-in's JSON Schema, and finds its faults before any manifest is checked against it."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from cinder.core.errors import FileError, suggest
from cinder.core.files import read_text
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError, Report
from cinder.manifest.document import MAX_DEPTH, Document, Keys, Span, fault_at, too_deep
from cinder.manifest.schema import schema_of
from cinder.manifest.schema_parts import subschemas, target_of

DRAFT = "https://json-schema.org/draft/2020-12/schema"
_DRAFTS = re.compile(
    r"https://json-schema\.org/draft/(2020-12|2019-09)/schema#?|http://json-schema\.org/draft-0[467]/schema#?"
)
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")


def read_schema(path: Path) -> Document:
    """Raises `ManifestError`."""
    try:
        text = read_text(path)
        document = Document(path, json.loads(text), text, lambda: _spans(path, text))
    except FileError as error:
        raise ManifestError(Diagnostic(Code.UNREADABLE, str(error), Location(path))) from error
    except ValueError as error:
        offset, why = getattr(error, "pos", 0), getattr(error, "msg", error)
        raise fault_at(path, text, offset, Code.SYNTAX, f"the schema is not valid JSON: {why}") from error
    except RecursionError as error:
        raise too_deep(path, text, 0) from error
    if fault := next(_faults(document.data), None):
        keys, message, hint = fault
        raise ManifestError(Diagnostic(Code.PLUGIN, f"the schema is faulty: {message}", document.locate(keys), hint))
    return document


def with_header(schema: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    """A kind's schema, with the keys that every manifest has. It may have its own `format`."""
    usual, own = schema_of("project")["properties"], schema.get("properties", {})
    header = {"kind": {"enum": names}, "format": own.get("format", usual["format"]), "extends": usual["extends"]}
    return {"$schema": DRAFT, **schema, "properties": {**own, **header}}


def _faults(schema: Any) -> Iterator[tuple[Keys, str, str]]:
    """Only the first counts. The library comes last, so that it is never asked to fetch another file."""
    if not isinstance(schema, dict):
        yield (), "it must be a JSON object", 'the least is `{"type": "object"}`'
    for keys, part in subschemas(schema):
        if len(keys) > MAX_DEPTH:
            yield keys, f"it is nested deeper than the limit of {MAX_DEPTH} levels", ""
        if not _DRAFTS.fullmatch(str(part.get("$schema", DRAFT))):
            yield (*keys, "$schema"), "`$schema` names no draft of JSON Schema", f"write `{DRAFT}`"
        if isinstance(name := part.get("type"), str) and name not in _TYPES:
            yield (*keys, "type"), f"there is no type `{name}`", suggest(name, _TYPES)
        for key in ("$ref", "$dynamicRef", "$recursiveRef"):
            if isinstance(text := part.get(key), str) and not isinstance(target_of(schema, text), dict | bool):
                hint = "a reference is to a part of the same file, as in `#/$defs/line`"
                yield (*keys, key), f"`{text}` names no schema", hint
        patterns = part["patternProperties"] if isinstance(part.get("patternProperties"), dict) else {}
        places = {(*keys, "patternProperties", each): each for each in patterns}
        for place, pattern in (places | {(*keys, "pattern"): part.get("pattern", "")}).items():
            try:
                re.compile(str(pattern))
            except re.error as error:
                yield place, f"`{pattern}` is not a regular expression: {error}", ""
        if "$ref" in part and _leads_back(schema, part):
            yield (*keys, "$ref"), "`$ref` leads back to itself", ""
    import jsonschema_rs  # a pack may lack it, unless its plug-ins have schemas

    try:
        jsonschema_rs.meta.validate(schema)
        jsonschema_rs.validator_for(schema, retriever=_no_other_file)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        keys = tuple(getattr(error, "instance_path", ()))
        yield keys, (f"in `{keys[-1]}`, " if keys else "") + str(error).partition("\n")[0][:200], ""


def _no_other_file(uri: str) -> Any:
    raise ValueError("a schema refers only to its own parts")


def _leads_back(schema: dict[str, Any], start: dict[str, Any]) -> bool:
    """Without going into the value that is being checked, so that checking would never end."""
    waiting, seen = [target_of(schema, str(start["$ref"]))], set()
    for part in waiting:
        if isinstance(part, list):
            waiting += part
        elif isinstance(part, dict) and id(part) not in seen:
            seen.add(id(part))
            waiting += [part.get(key) for key in _IN_PLACE] + [target_of(schema, str(part.get("$ref", "")))]
    return id(start) in seen


def _spans(path: Path, text: str) -> dict[Keys, Span]:
    """JSON is YAML, whose parser keeps positions."""
    from cinder.manifest.yaml_reader import parse_yaml  # ruamel is slow to import

    try:
        return parse_yaml(path, text.replace("\t", " "), Report()).spans
    except ManifestError:
        return {}
