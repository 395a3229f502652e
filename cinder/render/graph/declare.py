"""Checks a pipeline manifest, whatever its passes' `when` may be, and makes its declarations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cinder.assets.server import AssetServer
from cinder.assets.shapes import SHAPES
from cinder.core.errors import suggest
from cinder.core.math3d import color_from_text, is_color_text
from cinder.ecs.component import Registry
from cinder.gfx.wgsl import ShaderFiles, declared_names, members_in, words_in
from cinder.manifest.diagnostics import Code, Diagnostic, Location, ManifestError
from cinder.manifest.document import ENGINE_SCOPE, Document, Keys
from cinder.manifest.expression import Expression, constant, expression_at, kinds_of
from cinder.manifest.functions import NUMERIC, Kind
from cinder.manifest.manifest import Manifest, as_list
from cinder.manifest.paths import PROJECT_PREFIX, prefix_of
from cinder.render.graph.added_types import AddedTypes
from cinder.render.graph.additions import Additions
from cinder.render.graph.declare_resources import (
    RESOURCE_KEYS,
    asset_at,
    clear_at,
    element_values,
    given_values,
    query_at,
)
from cinder.render.graph.late_passes import check_passes_are_seen
from cinder.render.graph.pass_rules import DRAWING_KEYS, PASS_KEYS, problems_of
from cinder.render.graph.pipeline import FRAME, PREVIOUS, FromPlugin, PassDecl, Pipeline, ResourceDecl
from cinder.render.graph.scopes import ROLES, SIDES, Scopes, owner_of, scene_variables, with_aliases

MAX_PASSES = 1024
_RESOURCE_NAME = re.compile(r"([\w.]+:)?(?a:[A-Za-z]\w*)")
_SHAPING = [("when",), ("samples",), ("threads",), ("instances",), ("defines",), ("occlusion",)]
_TAKEN_NAMES = ("frame", "params", "output", "material", "fragment", "vertex", "compute", "surface", "displace")


def declare_pipeline(
    manifest: Manifest,
    *,
    variables: Mapping[str, Kind],
    registry: Registry,
    files: ShaderFiles,
    additions: Sequence[Additions],
    scopes: Scopes,
    assets: AssetServer,
    has_own_files: bool = False,
) -> Pipeline:
    """Faults go to the manifest's report. If there are any, the result is good only for finding more.

    With `has_own_files`, its passes hold on to `files`, which are not the project's.
    """
    for section in ("passes", "resources"):
        manifest.within_limit(section, MAX_PASSES)
    pipeline = _Declarer(manifest, variables, registry, files, additions, scopes, assets).pipeline()
    if has_own_files:
        return replace(pipeline, passes=tuple(replace(each, files=files) for each in pipeline.passes))
    return pipeline


class _Declarer:
    def __init__(
        self,
        manifest: Manifest,
        variables: Mapping[str, Kind],
        registry: Registry,
        files: ShaderFiles,
        additions: Sequence[Additions],
        scopes: Scopes,
        assets: AssetServer,
    ) -> None:
        self._manifest, self._assets = manifest, assets
        self._scene, self._supplied_variables = scene_variables(additions, scopes)
        self._variables = {**variables, **kinds_of(self._scene)}
        self._with_passes = dict(self._variables)  # which passes are enabled is known only while a plan is being chosen
        self._registry = registry
        self._files = files
        self._additions, self._scopes = additions, scopes
        self._tables: dict[str, Any] = manifest.data.get("passes", {})
        self._types = AddedTypes(manifest, additions, files)
        self._resources: dict[str, ResourceDecl] = {}
        self._unusable: set[str] = set()  # for a fault, which has been reported
        self._writer: dict[str, str] = {}  # the first pass that writes each resource

    def pipeline(self) -> Pipeline:
        manifest = self._manifest
        self._check_fragments_have_places()
        order = sorted(manifest.placed("passes", "pass"), key=self._types.comes_last)
        for name, table in manifest.data.get("resources", {}).items():
            self._resources[name] = self._resource(name, table)
        for each in self._additions:
            for own_name in each.supplies:
                if found := self._resources.get(self._scopes.resources.get(each.scope, {}).get(own_name, own_name)):
                    self._resources[found.name] = replace(found, given=FromPlugin(each.plugin, own_name))
        for name in order:
            for keys, resource in self._named(name, "writes", "marks"):
                self._writer.setdefault(resource, name)
                if not _RESOURCE_NAME.fullmatch(resource) or resource.startswith(PREVIOUS):
                    manifest.fault(Code.PASS, keys, f"`{resource}` cannot be the name of a resource that is written")
                self._resources.setdefault(resource, ResourceDecl(resource, self._where(keys)))
        for name in self._resources.keys() & set(_TAKEN_NAMES):
            keys = ("resources", name) if name in manifest.data.get("resources", {}) else ("passes", self._writer[name])
            manifest.fault(Code.CONFLICT, keys, f"a resource cannot be called `{name}`: shaders use that name")
        passes, written = [], {name for name, resource in self._resources.items() if resource.lasts}
        for name in order:
            self._check_inputs(name, written)
            written.update(resource for _, resource in self._named(name, "writes", "marks"))
            if declared := self._pass(name):
                passes.append(declared)
            self._with_passes[f"passes.{name}"] = Kind.BOOL
        self._check_frame(written)
        self._check_resources_are_used()
        check_passes_are_seen(manifest, passes, self._resources)
        given = self._expressions((), manifest.data, jitter=[Kind.BOOL], lod_error=[Kind.NUMBER], scale=[Kind.NUMBER])
        listed = [each for each in self._additions if each.scope != ENGINE_SCOPE]
        return Pipeline(
            origin=manifest.layers[-1].at(0),
            resources=self._resources,
            passes=tuple(passes),
            jitter=given.get("jitter", constant(False)),
            lod_error=given.get("lod_error", constant(1)),
            scale=given.get("scale", constant(1)),
            scene=self._scene,
            supplied_variables=self._supplied_variables,
            supplied_resources=dict(self._supplied_resources()),
            added_types=tuple(kind for each in listed for kind in each.pass_types()),
        )

    def _check_fragments_have_places(self) -> None:
        """The fault is in a plug-in's file, so the hint says what the project can do about it."""
        for name, table in self._tables.items():
            for side in (side for side in SIDES if side in table and table[side] not in self._tables):
                keys, others = ("passes", name, side), [each for each in SIDES if each != side and each in table]
                origin = self._manifest.origin(keys)
                if self._is_left_to_project(keys) and all(
                    self._manifest.origin((*keys[:2], each)) is origin for each in others
                ):
                    message = (
                        f"plug-in `{origin.plugin}` puts `{name}` {side} `{table[side]}`, and there is no such pass"
                    )
                    hint = f'give it a place in your pipeline, as in `passes.{name}.{side} = "NAME"`, {_or_off(name)}'
                    self._manifest.fault(Code.UNKNOWN_NAME, keys, message, hint)
                    self._manifest.drop(keys)
        self._tables = self._manifest.data.get("passes", {})

    def _is_left_to_project(self, keys: Keys) -> bool:
        """Whether a plug-in set this, for a pipeline that extends no built-in one."""
        manifest = self._manifest
        is_own = manifest.complete and all(layer.scope != ENGINE_SCOPE for layer in manifest.layers)
        return is_own and bool(manifest.origin(keys).plugin)

    def _supplied_resources(self) -> Iterator[tuple[tuple[str, str], str]]:
        manifest = self._manifest
        for each in self._additions:
            for own_name in each.resources:
                name = self._scopes.resources.get(each.scope, {}).get(own_name, own_name)
                resource = self._resources.get(name)
                if resource is None or name not in manifest.data.get("resources", {}):
                    if each.scope != ENGINE_SCOPE and not manifest.has_fault(("resources",)):
                        message = f"plug-in `{each.plugin}` fills `{own_name}`, which its pipeline does not declare"
                        hint = "declare it under `[resources]`, with `keep = true`"
                        manifest.report.add(Diagnostic(Code.UNKNOWN_NAME, message, each.where(), hint))
                elif not resource.keep or resource.is_depth or resource.type == "cube" or resource.layers:
                    message = f"plug-in `{each.plugin}` fills `{own_name}`, so it is a buffer or one colour texture"
                    manifest.fault(Code.CONFLICT, ("resources", name), message + ", with `keep = true`", at_key=True)
                else:
                    yield (each.plugin, own_name), name

    def _where(self, keys: Keys) -> Location:
        """Finding a position means scanning the file, which the engine's manifests can be spared."""
        origin = self._manifest.origin(keys)
        return Location(origin.path) if origin.scope == ENGINE_SCOPE else origin.locate(keys, at_key=True)

    def _last_change(self, keys: Keys, table: Mapping[str, Any]) -> Keys:
        """A key that the last file to touch this table set, or the table itself if that file has introduced it."""
        manifest = self._manifest
        last = manifest.origin(keys)
        changed = ((*keys, key) for key in table if manifest.origin((*keys, key)) is last)
        return keys if last is manifest.introducer(keys) else next(changed, keys)

    def _expressions(self, keys: Keys, table: Mapping[str, Any], /, **wanted: Sequence[Kind]) -> dict[str, Expression]:
        found = {}
        for key in wanted.keys() & table.keys():
            value = table[key]
            if Kind.VEC4 in wanted[key] and is_color_text(value) and value not in self._variables:
                value = color_from_text(value) or value
            variables = self._with_passes if (*keys, key)[2:3] in _SHAPING else self._variables
            aliases = self._scopes.variables.get(owner_of(self._manifest.origin((*keys, key))), {})
            if aliases:
                hidden = {name: kind for name, kind in variables.items() if name not in aliases}
                variables = hidden | {name: variables[meant] for name, meant in aliases.items() if meant in variables}
            if expression := expression_at(self._manifest, (*keys, key), value, variables, wanted[key]):
                found[key] = with_aliases(expression, aliases)
        return {key: found[key] for key in table if key in found}

    def _check_keys(self, keys: Keys, table: Mapping[str, Any], kind: str, special: Mapping[str, set[str]]) -> None:
        for key in table.keys() & set().union(*special.values()) - special[kind]:
            takers = " or ".join(f"`{name}`" for name in special if key in special[name])
            message = f"`{key}` is for the type {takers}, not `{kind}`"
            self._manifest.fault(Code.CONFLICT, (*keys, key), message, at_key=True)

    def _resource(self, name: str, table: dict[str, Any]) -> ResourceDecl:
        keys, kind, number = ("resources", name), table.get("type", "texture"), [Kind.NUMBER]
        origin = self._where(self._last_change(keys, table))
        if given := given_values(self._manifest, name, table, registry=self._registry, assets=self._assets):
            self._unusable |= set() if "given" in given else {name}
            return ResourceDecl(name, origin, **given)
        self._check_keys(keys, table, kind, RESOURCE_KEYS)
        if kind != "texture":
            self._manifest.require(keys, "length" if kind == "buffer" else "size")
        values: dict[str, Any] = {k: table[k] for k in ("type", "format", "keep", "stat") if k in table}
        values |= element_values(self._manifest, name, table) if kind == "buffer" else {}
        values |= self._expressions(keys, table, size=NUMERIC[:2], layers=number, mips=number, length=number)
        clear = clear_at(self._manifest, (*keys, "clear"), table["clear"]) if "clear" in table else None
        resource = ResourceDecl(name, origin, clear=clear, channels=int(table.get("channels", 4)), **values)
        if resource.is_depth and clear is not None and (isinstance(clear, str) or not 0 <= clear[0] <= 1):
            self._manifest.fault(Code.RANGE, (*keys, "clear"), "a depth is cleared to a number from 0 (far) to 1")
        return resource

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
            if keys[2] == "optional" and resource in self._resources.keys() - self._writer.keys():
                continue  # it is declared for a plug-in to write
            if not self._manifest.complete or any(
                self._manifest.has_fault(("passes", n, "writes")) for n in self._tables
            ):
                continue
            hint = suggest(earlier, sorted(written))
            if resource in self._writer:
                hint = f"`{self._writer[resource]}` writes it later; move this pass, or read `{PREVIOUS}{resource}`"
            elif self._is_left_to_project(keys):
                hint = f"a plug-in adds this pass; change `passes.{name}.{keys[2]}` in your pipeline, {_or_off(name)}"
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
        """A base may declare some for others to use, and a material may read one that lasts."""
        manifest = self._manifest
        used = {each.removeprefix(PREVIOUS) for name in self._tables for _, each in self._named(name, *ROLES)}
        for name in manifest.data.get("resources", {}).keys() - used if not manifest.has_fault(("passes",)) else ():
            is_new = all(layer.depth_of(("resources", name)) < 2 for layer in manifest.layers[:-1])
            if is_new and not self._resources[name].lasts:
                hint = suggest(name, sorted(used))
                manifest.fault(Code.UNUSED, ("resources", name), f"no pass uses `{name}`", hint, at_key=True)

    def _borrows_shader(self, keys: Keys, table: Mapping[str, Any], changer: Document) -> bool:
        """Whether a file has a hand in a pass whose shader, if any, is someone else's."""
        if "shader" not in table:
            return True
        named_by, prefix = self._manifest.origin((*keys, "shader")), prefix_of(table["shader"])
        return (named_by.scope if prefix in ("", PROJECT_PREFIX) else prefix[:-1]) != changer.scope

    def _check_values_are_used(self, each: PassDecl, table: Mapping[str, Any]) -> None:
        """In one's own shader a misspelt name does not compile, but someone else's would keep its default."""
        manifest, keys = self._manifest, ("passes", each.name)
        chosen_at = manifest.layers.index(manifest.origin((*keys, "shader"))) if "shader" in table else 0
        for key in ("params", "defines") if each.shader or "shader" not in table else ():
            for name in table.get(key, {}):
                author = manifest.introducer((*keys, key, name))
                if manifest.layers.index(author) < chosen_at or not self._borrows_shader(keys, table, author):
                    continue
                words = self._files.mentions(each.shader) if each.shader else set()
                if each.supplier and each.supplier.shader:
                    words |= self._files.mentions(each.supplier.shader)
                if name not in words:
                    message = f"pass `{each.name}` has no shader that reads `{name}`"
                    hint = suggest(name, [other for other in table[key] if other in words])
                    manifest.fault(Code.UNKNOWN_KEY, (*keys, key, name), message, hint, at_key=True)

    def _pass(self, name: str) -> PassDecl | None:
        manifest, keys, table = self._manifest, ("passes", name), self._tables[name]
        supplier = self._types.suppliers.get(name)
        counts = {"instances": NUMERIC[:1]} | (
            {} if supplier or name in self._types.faulty else {"threads": NUMERIC[:3]}
        )
        values: dict[str, Any] = {"supplier": supplier}
        for key in [key for key in counts if isinstance(table.get(key), str)]:
            if (buffer := self._resources.get(table[key])) and buffer.type == "buffer":
                values |= {key: buffer.length, "counted_by": buffer.name if buffer.given else None}
                del counts[key]
        values |= self._expressions(
            keys, table, when=[Kind.BOOL], occlusion=[Kind.BOOL], samples=[Kind.NUMBER], cache=list(Kind), **counts
        )
        for key, kinds in (("params", [Kind.BOOL, *NUMERIC]), ("defines", [Kind.BOOL, Kind.NUMBER, Kind.STRING])):
            given = table.get(key, {})
            values[key] = self._expressions((*keys, key), given, **dict.fromkeys(given, kinds))
        if "type" not in table:
            nearest = suggest(name, [other for other in self._tables if "type" in self._tables[other]])
            types = "it is one of " + ", ".join(f"`{each}`" for each in self._types.names)
            manifest.require(keys, "type", nearest if nearest.endswith("?") else types)
            return None
        if name in self._types.faulty:
            return None
        is_overlay = self._types.is_overlay(name)
        own = {table["type"]: set() if is_overlay else DRAWING_KEYS} if supplier and not supplier.is_compute else {}
        self._check_keys(keys, table, table["type"], PASS_KEYS | own)
        if table.get("cache") is False:
            del values["cache"]
        values |= {
            k: table[k]
            for k in ("depth_test", "blend", "levels", "view", "draw", "cull", "wireframe", "marks")
            if k in table
        }
        for role in ("reads", "optional", "writes", "modifies"):
            values[role] = tuple(dict.fromkeys(as_list(table.get(role, []))))
        shader, changer = self._shader(keys, table), manifest.origin(keys)
        values |= self._keeping((*values["writes"], *values["modifies"]), table, is_cached="cache" in values)
        if "mesh" in table and (mesh := self._mesh((*keys, "mesh"), table["mesh"])):
            values["mesh"] = mesh
        declared = PassDecl(
            name=name,
            type=table["type"],
            origin=self._where(self._last_change(keys, table)),
            is_tested=all(manifest.origin((*keys, key)).scope == ENGINE_SCOPE for key in table),
            borrows_shader=self._borrows_shader(keys, table, changer),
            query=query_at(manifest, (*keys, "query"), table["query"], self._registry) if "query" in table else None,
            **values,
            **shader,
        )
        named = {each.removeprefix(PREVIOUS) for _, each in self._named(name, "reads", "optional", "depth_test")}
        if manifest.has_fault(keys) or not {*named, *declared.outputs} <= self._resources.keys() - self._unusable:
            return None
        if "mesh" in table and declared.mesh is None:
            return None
        self._check_values_are_used(declared, table)
        problems = list(
            problems_of(
                declared,
                table,
                self._resources,
                is_overlay=is_overlay,
                follows_overlay=self._types.is_overlay(table.get("after", "")),
            )
        )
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
        return {"shader": path, "words": words_in(code), "hooks": declared_names(code), "members": members_in(code)}

    def _keeping(self, outputs: Sequence[str], table: Mapping[str, Any], *, is_cached: bool) -> dict[str, Any]:
        keeps = tuple(name for name in outputs if name in self._resources and self._resources[name].keep)
        keeps = () if is_cached or table.get("view") == "lights" else keeps
        return {"keeps": keeps, "per": table.get("per", "frame" if keeps and keeps == outputs else "camera")}

    def _mesh(self, keys: Keys, text: str) -> str | Path | None:
        if text in SHAPES:
            return text
        assets = self._assets
        if re.fullmatch(r"\w+", text):
            self._manifest.fault(Code.CHOICE, keys, f"`{text}` is neither a shape nor a file", suggest(text, SHAPES))
            return None
        found = asset_at(self._manifest, keys, text, assets, lambda path: assets.value_of(assets.mesh_entry(path)))
        return found[0] if found else None


def _or_off(name: str) -> str:
    return f"or leave it out with `passes.{name}.when = false`"
