"""Checks a pipeline manifest, whatever its passes' `when` may be, and makes its declarations."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cinder.core.errors import suggest
from cinder.core.math3d import color_from_hex
from cinder.ecs.component import Registry
from cinder.ecs.terms import QuerySpec, parse_query
from cinder.gfx.wgsl import ShaderFiles, declared_names, words_in
from cinder.manifest.diagnostics import Code, Location, ManifestError
from cinder.manifest.document import Keys
from cinder.manifest.expression import Expression, constant, expression_at
from cinder.manifest.functions import NUMERIC, Kind
from cinder.manifest.grammar import TextError
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.paths import BUILTIN_FOLDER
from cinder.render.graph.pipeline import BACKGROUND, FRAME, PREVIOUS, Clear, PassDecl, Pipeline, ResourceDecl

MAX_PASSES = 1024
# The keys that only some types take.
_PASS_KEYS = {
    "fullscreen": {"blend", "depth_test", "samples", "levels"},
    "compute": {"threads"},
    "particles": {"blend", "depth_test", "samples"},
    "overlay": set(),
    "geometry": {"blend", "depth_test", "samples", "view", "draw", "query", "cull", "wireframe"},
}
_RESOURCE_KEYS = {
    "texture": {"format", "size", "layers", "mips", "clear", "channels"},
    "cube": {"format", "size", "mips", "clear", "channels"},
    "buffer": {"element", "length", "stat"},
}
_SHAPING = [("when",), ("samples",), ("threads",), ("defines",)]
_TAKEN_NAMES = ("frame", "params", "output", "material", "fragment", "vertex", "compute", "surface", "displace")
SIGNATURES = {
    "fullscreen": "fn fragment(uv: vec2f) -> vec4f",
    "compute": "fn compute(id: vec3u)",
    "particles": "fn fragment(in: Sprite) -> vec4f",
    "overlay": "@fragment fn fragment(corner: Corner) -> @location(0) vec4f",
    "geometry": "fn fragment(in: Fragment, surface: Surface) -> vec4f",
}


def declare_pipeline(
    manifest: Manifest, variables: Mapping[str, Kind], registry: Registry, files: ShaderFiles
) -> Pipeline:
    """Faults go to the manifest's report. If there are any, the result is good only for finding more."""
    for section in ("passes", "resources"):
        manifest.within_limit(section, MAX_PASSES)
    return _Declarer(manifest, variables, registry, files).pipeline()


class _Declarer:
    def __init__(
        self, manifest: Manifest, variables: Mapping[str, Kind], registry: Registry, files: ShaderFiles
    ) -> None:
        self._manifest = manifest
        self._variables = variables
        self._with_passes = dict(variables)  # which passes are enabled is known only while a plan is being chosen
        self._registry = registry
        self._files = files
        self._tables: dict[str, Any] = manifest.data.get("passes", {})
        self._resources: dict[str, ResourceDecl] = {}
        self._writer: dict[str, str] = {}  # the first pass that writes each resource

    def pipeline(self) -> Pipeline:
        manifest = self._manifest
        order = sorted(manifest.placed("passes", "pass"), key=self._is_overlay)
        for name, table in manifest.data.get("resources", {}).items():
            self._resources[name] = self._resource(name, table)
        for name in order:
            for keys, resource in self._named(name, "writes"):
                self._writer.setdefault(resource, name)
                if not re.fullmatch(r"[A-Za-z]\w*", resource, re.ASCII) or resource.startswith(PREVIOUS):
                    manifest.fault(Code.PASS, keys, f"`{resource}` cannot be the name of a resource that is written")
                self._resources.setdefault(resource, ResourceDecl(resource, self._where(keys)))
        for name in self._resources.keys() & set(_TAKEN_NAMES):
            keys = ("resources", name) if name in manifest.data.get("resources", {}) else ("passes", self._writer[name])
            manifest.fault(Code.CONFLICT, keys, f"a resource cannot be called `{name}`: shaders use that name")
        passes, written = [], {name for name, resource in self._resources.items() if resource.keep}
        for name in order:
            self._check_inputs(name, written)
            written.update(resource for _, resource in self._named(name, "writes"))
            if declared := self._pass(name):
                passes.append(declared)
            self._with_passes[f"passes.{name}"] = Kind.BOOL
        self._check_frame(written)
        self._check_resources_are_used()
        given = self._expressions((), manifest.data, jitter=[Kind.BOOL], lod_error=[Kind.NUMBER])
        jitter, lod_error = given.get("jitter", constant(False)), given.get("lod_error", constant(1))
        return Pipeline(manifest.layers[-1].at(0), self._resources, tuple(passes), jitter, lod_error)

    def _is_overlay(self, name: str | None) -> bool:
        return bool(self._tables.get(name or "", {}).get("type") == "overlay")

    def _where(self, keys: Keys) -> Location:
        """Finding a position means scanning the file, which the built-in manifests can be spared."""
        origin = self._manifest.origin(keys)
        return Location(origin.path) if origin.path.is_relative_to(BUILTIN_FOLDER) else origin.locate(keys, at_key=True)

    def _own_key(self, keys: Keys, table: Mapping[str, Any]) -> Keys | None:
        """One of the table's keys that a game's manifest set."""
        paths = {key: self._manifest.origin((*keys, key)).path for key in table}
        return next(((*keys, key) for key, path in paths.items() if not path.is_relative_to(BUILTIN_FOLDER)), None)

    def _expressions(self, keys: Keys, table: Mapping[str, Any], /, **wanted: Sequence[Kind]) -> dict[str, Expression]:
        found = {}
        for key in wanted.keys() & table.keys():
            value = table[key]
            if isinstance(value, str) and value.startswith("#") and Kind.VEC4 in wanted[key]:
                value = color_from_hex(value) or value
            variables = self._with_passes if (*keys, key)[2:3] in _SHAPING else self._variables
            if expression := expression_at(self._manifest, (*keys, key), value, variables, wanted[key]):
                found[key] = expression
        return {key: found[key] for key in table if key in found}

    def _check_keys(self, keys: Keys, table: Mapping[str, Any], kind: str, special: Mapping[str, set[str]]) -> None:
        for key in table.keys() & set().union(*special.values()) - special[kind]:
            takers = " or ".join(f"`{name}`" for name in special if key in special[name])
            message = f"`{key}` is for the type {takers}, not `{kind}`"
            self._manifest.fault(Code.CONFLICT, (*keys, key), message, at_key=True)

    def _resource(self, name: str, table: dict[str, Any]) -> ResourceDecl:
        keys, kind, number = ("resources", name), table.get("type", "texture"), [Kind.NUMBER]
        self._check_keys(keys, table, kind, _RESOURCE_KEYS)
        if kind != "texture":
            self._manifest.require(keys, "length" if kind == "buffer" else "size")
        values: dict[str, Any] = {k: table[k] for k in ("type", "format", "keep", "element", "stat") if k in table}
        values |= self._expressions(keys, table, size=NUMERIC[:2], layers=number, mips=number, length=number)
        clear = self._clear((*keys, "clear"), table["clear"]) if "clear" in table else None
        origin = self._where(self._own_key(keys, table) or keys)
        resource = ResourceDecl(name, origin, clear=clear, channels=int(table.get("channels", 4)), **values)
        if resource.is_depth and clear is not None and (isinstance(clear, str) or not 0 <= clear[0] <= 1):
            self._manifest.fault(Code.RANGE, (*keys, "clear"), "a depth is cleared to a number from 0 (far) to 1")
        return resource

    def _clear(self, keys: Keys, value: Any) -> Clear | None:
        if value == BACKGROUND:
            return BACKGROUND
        value = (
            math.inf if value == "infinity" else (color_from_hex(value) or value) if isinstance(value, str) else value
        )
        if isinstance(value, str):
            hint = 'it is numbers, "#rrggbb", "background" or "infinity"'
            self._manifest.fault(Code.CHOICE, keys, f"`clear` cannot be `{value}`", hint)
            return None
        return (*value, *(0, 0, 0, 1)[len(value) :]) if isinstance(value, list) else (value,) * 4

    def _named(self, name: str, *roles: str) -> Iterator[tuple[Keys, str]]:
        """The resources that a pass names under these keys, with where each stands."""
        table = self._tables[name]
        for role in roles:
            for index, resource in enumerate(as_list(table.get(role, []))):
                yield ("passes", name, role, *([index] if isinstance(table[role], list) else [])), resource

    def _check_inputs(self, name: str, written: set[str]) -> None:
        for keys, resource in self._named(name, "reads", "optional", "modifies", "depth_test"):
            earlier = resource.removeprefix(PREVIOUS) if keys[2] in ("reads", "optional") else resource
            if resource in written or (earlier != resource and earlier in self._writer):
                if earlier != resource and self._resources[earlier].type == "buffer":
                    self._manifest.fault(Code.PASS, keys, "a buffer has no previous version", "give it `keep = true`")
                continue
            if not self._manifest.complete or any(
                self._manifest.has_fault(("passes", n, "writes")) for n in self._tables
            ):
                continue
            hint = suggest(earlier, sorted(written))
            if resource in self._writer:
                hint = f"`{self._writer[resource]}` writes it later; move this pass, or read `{PREVIOUS}{resource}`"
            message = f"pass `{name}` reads `{resource}`, which no earlier pass writes"
            self._manifest.fault(Code.NEVER_WRITTEN, keys, message, hint)

    def _check_frame(self, written: set[str]) -> None:
        frame = self._resources.get(FRAME)
        if frame and (frame.type != "texture" or frame.layers or frame.is_depth or frame.format.endswith("uint")):
            self._manifest.fault(
                Code.PASS, ("resources", FRAME), f"`{FRAME}` is the frame, so it is one colour texture"
            )
        elif FRAME not in written and not self._manifest.has_fault(("passes",)):
            message = f"no pass writes `{FRAME}`, which is the frame"
            self._manifest.fault(Code.NEVER_WRITTEN, ("kind",), message, 'add one, or `extends = "cinder:forward"`')

    def _check_resources_are_used(self) -> None:
        """A base may declare some for others to use."""
        manifest, roles = self._manifest, ("reads", "optional", "writes", "modifies", "depth_test")
        used = {each.removeprefix(PREVIOUS) for name in self._tables for _, each in self._named(name, *roles)}
        for name in manifest.data.get("resources", {}).keys() - used if not manifest.has_fault(("passes",)) else ():
            if all(layer.depth_of(("resources", name)) < 2 for layer in manifest.layers[:-1]):
                hint = suggest(name, sorted(used))
                manifest.fault(Code.UNUSED, ("resources", name), f"no pass uses `{name}`", hint, at_key=True)

    def _check_values_are_used(self, each: PassDecl, table: Mapping[str, Any]) -> None:
        """In a game's own shader a misspelt name does not compile, but a built-in one would keep its default."""
        if each.builtin or ("shader" in table and not (each.shader and each.shader.is_relative_to(BUILTIN_FOLDER))):
            return
        words = self._files.mentions(each.shader) if each.shader else set()
        for key in ("params", "defines"):
            for name in table.get(key, {}).keys() - words:
                if not self._manifest.is_builtin(keys := ("passes", each.name, key, name)):
                    message = f"pass `{each.name}` has no shader that reads `{name}`"
                    hint = suggest(name, [other for other in table[key] if other in words])
                    self._manifest.fault(Code.UNKNOWN_KEY, keys, message, hint, at_key=True)

    def _pass(self, name: str) -> PassDecl | None:
        manifest, keys, table = self._manifest, ("passes", name), self._tables[name]
        per_particle = "particles" in (table.get("type"), table.get("threads"))
        threads = {} if per_particle else {"threads": NUMERIC[:3]}
        values: dict[str, Any] = {"per_particle": per_particle} | self._expressions(
            keys, table, when=[Kind.BOOL], samples=[Kind.NUMBER], cache=list(Kind), **threads
        )
        for key, kinds in (("params", [Kind.BOOL, *NUMERIC]), ("defines", [Kind.BOOL, Kind.NUMBER, Kind.STRING])):
            given = table.get(key, {})
            values[key] = self._expressions((*keys, key), given, **dict.fromkeys(given, kinds))
        if "type" not in table:
            nearest = suggest(name, [other for other in self._tables if "type" in self._tables[other]])
            types = "it is `fullscreen`, `compute`, `geometry` or `particles`"
            manifest.require(keys, "type", nearest if nearest.endswith("?") else types)
            return None
        self._check_keys(keys, table, table["type"], _PASS_KEYS)
        if table.get("cache") is False:
            del values["cache"]
        values |= {
            k: table[k] for k in ("depth_test", "blend", "levels", "view", "draw", "cull", "wireframe") if k in table
        }
        for role in ("reads", "optional", "writes", "modifies"):
            values[role] = tuple(dict.fromkeys(as_list(table.get(role, []))))
        own = self._own_key(keys, table)
        shader = self._shader(keys, table)
        origin = self._where(own[:2] if own and not manifest.is_builtin(keys) else own or keys)
        declared = PassDecl(name, table["type"], origin, builtin=not own, query=self._query(keys), **values, **shader)
        named = {each.removeprefix(PREVIOUS) for _, each in self._named(name, "reads", "optional", "depth_test")}
        if manifest.has_fault(keys) or not {*named, *declared.outputs} <= self._resources.keys():
            return None
        self._check_values_are_used(declared, table)
        problems = list(self._problems(declared, table))
        for key, message, hint in problems:
            manifest.fault(Code.PASS, (*keys, key), f"pass `{name}` {message}", hint)
        unusable = (
            problems or ("shader" in table and not shader) or len(values["params"]) < len(table.get("params", {}))
        )
        return None if unusable else declared

    def _shader(self, keys: Keys, table: dict[str, Any]) -> dict[str, Any]:
        path = self._manifest.file((*keys, "shader"), table["shader"]) if "shader" in table else None
        if path is None:
            return {}
        try:
            code = self._files.outline(path)
        except ManifestError as error:
            self._manifest.report.add(*error.diagnostics)
            return {}
        return {"shader": path, "words": words_in(code), "hooks": declared_names(code)}

    def _query(self, keys: Keys) -> QuerySpec | None:
        text = self._tables[str(keys[1])].get("query")
        try:
            query = (
                None
                if text is None
                else parse_query(text, self._registry, self._manifest.origin((*keys, "query")).scope)
            )
            if query and any(term.mutable or term.filter not in ("", "with", "without") for term in query.terms):
                raise TextError("a pass's query only picks entities", 0, "use `with` and `without` terms")
        except TextError as error:
            self._manifest.fault(
                error.code or Code.QUERY, (*keys, "query"), str(error), error.hint, inside=error.offset
            )
            return None
        return query

    def _problems(self, each: PassDecl, table: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
        """For each way that a pass does not fit its resources: the key at fault, a message and a hint."""
        outputs = [self._resources[name] for name in each.outputs]
        depths = [resource for resource in outputs if resource.is_depth]
        colors = [resource for resource in outputs if not resource.is_depth and resource.type != "buffer"]
        role = "writes" if each.writes else "modifies"
        hook = "compute" if each.type == "compute" else "fragment"
        if not outputs:
            yield "type", "writes nothing, so it would never run", "give it `writes` or `modifies`"
        if "shader" not in table and (each.type != "geometry" or colors):
            yield "type", "needs the key `shader`", ""
        if each.shader and hook not in each.hooks and (each.type != "geometry" or colors):
            yield "shader", f"has a shader with no function `{hook}`", f"write `{SIGNATURES[each.type]}`"
        for name in {*each.writes} & {*each.modifies}:
            yield (
                "modifies",
                f"both writes and modifies `{name}`",
                "`modifies` alone reads it and writes its next version",
            )
        if each.cache is not None and not all(resource.keep for resource in outputs):
            yield "cache", "is cached, so all that it writes must have `keep = true`", ""
        if each.type == "overlay":
            for key in table.keys() & {"reads", "optional", "writes", "params"}:
                yield key, f"is an overlay, which takes no `{key}`", ""
            if each.modifies != (FRAME,):
                yield "modifies", f"is an overlay, so it modifies `{FRAME}` alone", ""
        elif self._is_overlay(table.get("after")):
            yield "after", f"cannot follow `{table['after']}`", "overlays come last, once all cameras have drawn"
        if each.type == "compute":
            if depths:
                yield role, f"is a compute pass, which cannot write the depth `{depths[0].name}`", ""
            if outputs and not colors and "threads" not in table:
                yield role, "writes no texture, so it needs `threads`", "say how many times to call its function"
            return
        if len(colors) + len(depths) < len(outputs):
            yield role, "writes a buffer, which only a compute pass can", ""
        if len(depths) + bool(each.depth_test) > 1:
            yield role, "has two depths", "a depth that it writes is also the one that it tests against"
        if each.depth_test and not self._resources[each.depth_test].is_depth:
            yield (
                "depth_test",
                f"tests against `{each.depth_test}`, which is not a depth",
                'it needs `format = "depth32float"`',
            )
        if each.blend != "replace" and outputs and not colors:
            yield "blend", "writes no colour, so it has nothing to blend", ""
        if each.type == "particles" and depths:
            yield role, "draws particles, which write no depth", "use `depth_test`"
        if each.type == "fullscreen" and depths and colors:
            yield role, "writes depth and colour, and a fullscreen pass can write only one of the two", ""
        if each.levels in ("down", "up") and (len(each.modifies) != 1 or each.writes):
            yield "levels", f"goes {each.levels} a mip chain, so it must modify one resource and write no other", ""
        if each.blend != "replace" and any(
            resource.format.startswith(("r32", "rg32", "rgba32")) for resource in colors
        ):
            yield "blend", "blends into a 32-bit format, which not every GPU can", "use a 16-bit float format"
        if each.view == "lights" and (colors or len(depths) != 1):
            yield "view", "looks from the lights, so it must write one depth and nothing else", ""
