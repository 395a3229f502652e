"""Checks one of a pipeline's `[resources]`, and declares it."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from cinder.assets.server import AssetServer
from cinder.assets.texture import DATA, SOLID
from cinder.core.errors import AssetError, FileError
from cinder.core.math3d import color_from_text
from cinder.ecs.component import Registry
from cinder.ecs.terms import QuerySpec, parse_picking
from cinder.gfx.wgsl import RESERVED_WORDS
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Keys
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest
from cinder.render.entity_fields import fields_at
from cinder.render.graph.pipeline import BACKGROUND, Clear, FromFile, FromQuery, name_in_wgsl

RESOURCE_KEYS = {
    "texture": {"format", "size", "layers", "mips", "clear", "channels"},
    "cube": {"format", "size", "mips", "clear", "channels"},
    "buffer": {"element", "length", "stat", "struct"},
}
"""The keys that only some types take."""
_GIVEN_KEYS = {"file": {"file", "srgb", "type"}, "query": {"query", "fields", "struct", "type"}}
_GIVEN_TYPES = {"file": "texture", "query": "buffer"}


def query_at(manifest: Manifest, keys: Keys, text: str, registry: Registry) -> QuerySpec | None:
    try:
        return parse_picking(text, registry, manifest.origin(keys).scope)
    except TextError as error:
        manifest.fault(error.code or Code.QUERY, keys, str(error), error.hint, inside=error.offset)
        return None


def asset_at(manifest: Manifest, keys: Keys, text: str, assets: AssetServer, read: Callable[[Path], Any]) -> Any:
    """The path with what `read` makes of it, or None after reporting why there is none."""
    if (path := assets.locate(text, partial(manifest.file, keys))) is None:
        return None
    try:
        return path, read(path)
    except (AssetError, FileError) as error:
        manifest.fault(Code.ASSET, keys, str(error))
        return None


def given_values(
    manifest: Manifest, name: str, table: Mapping[str, Any], *, registry: Registry, assets: AssetServer
) -> dict[str, Any] | None:
    """For a resource that comes from a file or a query, its `ResourceDecl`'s arguments. None for any other."""
    keys = ("resources", name)
    if (source := next((key for key in _GIVEN_KEYS if key in table), None)) is None:
        for key, need in (("srgb", "file"), ("fields", "query")):
            if key in table and not manifest.has_fault((*keys, need)):
                manifest.fault(Code.CONFLICT, (*keys, key), f"`{key}` has no effect without `{need}`", at_key=True)
        return {"keep": True} if any(manifest.has_fault((*keys, key)) for key in _GIVEN_KEYS) else None
    wrong_type = {"type"} if table.get("type", _GIVEN_TYPES[source]) != _GIVEN_TYPES[source] else set()
    for key in sorted(table.keys() - _GIVEN_KEYS[source] | wrong_type):
        manifest.fault(Code.CONFLICT, (*keys, key), f"a resource with `{source}` takes no `{key}`", at_key=True)
    if source == "file":
        use = SOLID if table.get("srgb", True) else DATA
        found = asset_at(manifest, (*keys, "file"), table["file"], assets, partial(assets.texture, use=use))
        return {"given": FromFile(found[0], use, found[1].dimension)} if found else {"keep": True}
    query = query_at(manifest, (*keys, "query"), table["query"], registry)
    has_fields = manifest.require(keys, "fields", 'as in `fields = ["WorldTransform.position"]`')
    fields = fields_at(manifest, (*keys, "fields"), table["fields"], registry) if has_fields else ()
    if not (query and fields):
        return {"type": "buffer", "keep": True}
    members = tuple((each.member, each.type) for each in fields)
    return {
        "type": "buffer",
        "element": _struct_name(name, table),
        "members": members,
        "given": FromQuery(query, fields),
    }


def element_values(manifest: Manifest, name: str, table: Mapping[str, Any]) -> dict[str, Any]:
    keys, element = ("resources", name), table.get("element", "f32")
    if not isinstance(element, dict):
        if "struct" in table and not manifest.has_fault((*keys, "element")):
            message = "`struct` has no effect unless `element` is a table of members"
            manifest.fault(Code.CONFLICT, (*keys, "struct"), message, at_key=True)
        return {"element": element}
    for member in RESERVED_WORDS.intersection(element):
        message = f"WGSL does not allow the name `{member}`"
        manifest.fault(Code.CONFLICT, (*keys, "element", member), message, at_key=True)
    if table.get("stat"):
        manifest.fault(Code.CONFLICT, (*keys, "stat"), "`stat` reports a number, and this buffer holds structs")
    return {"element": _struct_name(name, table), "members": tuple(element.items())} if element else {}


def _struct_name(resource: str, table: Mapping[str, Any]) -> str:
    return str(table.get("struct", name_in_wgsl(resource).title().replace("_", "") + "Item"))


def clear_at(manifest: Manifest, keys: Keys, value: Any) -> Clear | None:
    if value == BACKGROUND:
        return BACKGROUND
    value = math.inf if value == "infinity" else (color_from_text(value) or value) if isinstance(value, str) else value
    if isinstance(value, str):
        hint = 'it is numbers, "#rrggbb", "background" or "infinity"'
        manifest.fault(Code.CHOICE, keys, f"`clear` cannot be `{value}`", hint)
        return None
    return (*value, *(0, 0, 0, 1)[len(value) :]) if isinstance(value, list) else (value,) * 4
