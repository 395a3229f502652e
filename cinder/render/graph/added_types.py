"""Finds the plug-in behind each pass that has a type which is not the engine's."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cinder.core.errors import suggest
from cinder.gfx.wgsl import ShaderFiles, declared_names
from cinder.manifest.diagnostics import Code, Diagnostic, ManifestError
from cinder.manifest.document import ENGINE_SCOPE
from cinder.manifest.manifest import Manifest
from cinder.manifest.paths import MissingFile
from cinder.render.graph.additions import Additions
from cinder.render.graph.pipeline import Supplier
from cinder.render.graph.scopes import SIDES, owner_of
from cinder.render.pass_types import CORE_TYPES, CULL, PassType


class AddedTypes:
    """A dormant plug-in stays so while no file but its own fragment has a hand in its passes. Faults go to the
    manifest's report."""

    def __init__(self, manifest: Manifest, additions: Sequence[Additions], files: ShaderFiles) -> None:
        self._manifest, self._additions, self._files = manifest, additions, files
        self._tables: Mapping[str, Any] = manifest.data.get("passes", {})
        added = [name for each in additions for name in each.type_names]
        self.names = list(dict.fromkeys([*CORE_TYPES, CULL, *added]))
        self.suppliers: dict[str, Supplier] = {}
        """By pass."""
        self.faulty: set[str] = set()
        """The passes whose type cannot be had."""
        self._waiting: set[str] = set()  # the passes of dormant plug-ins
        self._known: dict[tuple[str, str, bool], Supplier] = {}
        for name, table in self._tables.items():
            key = "threads" if table.get("type") == "compute" else "type"
            is_engines = CULL not in added or owner_of(manifest.origin(("passes", name, key))) == ENGINE_SCOPE
            if table.get(key) == CULL and is_engines:
                continue
            if table.get(key) not in (None, *CORE_TYPES) and (key == "type" or table[key] in self.names):
                try:
                    self._take(name, key, table[key])
                except ManifestError as error:
                    self.faulty.add(name)
                    manifest.report.add(*error.diagnostics)

    def is_overlay(self, name: str) -> bool:
        return name in self.suppliers.keys() - self._waiting and self.suppliers[name].pass_type.runs == "overlay"

    def comes_last(self, name: str) -> bool:
        return self._has_no_place(name) if name in self._waiting else self.is_overlay(name)

    def _has_no_place(self, name: str) -> bool:
        """A built-in plug-in names a place for each pass but an overlay, so it need not be imported to tell."""
        return set(SIDES).isdisjoint(self._manifest.introducer(keys := ("passes", name)).value_at(keys))

    def _take(self, name: str, key: str, type_name: str) -> None:
        manifest, keys, is_compute = self._manifest, ("passes", name, key), key == "threads"
        offering = [each for each in self._additions if type_name in each.type_names]
        is_engines = owner_of(manifest.origin(keys)) == ENGINE_SCOPE
        source = next(iter(offering if is_engines else offering[::-1]), None)
        if source and source.is_dormant and self._is_untouched(name, source):
            self._waiting.add(name)
        else:
            fitting = [each for each in offering if _type_in(each, type_name, is_compute)]
            if (source := next(iter(fitting if is_engines else fitting[::-1]), None)) is None:
                other_use = (
                    f'`type = "{type_name}"`' if is_compute else f'`type = "compute"`, `threads = "{type_name}"`'
                )
                hint = f"it is used as {other_use}" if offering else suggest(type_name, self.names)
                raise ManifestError(
                    Diagnostic(Code.CHOICE, f"`{key}` cannot be `{type_name}`", manifest.locate(keys), hint)
                )
            _find(source, type_name, is_compute, self._files)
        find = partial(_find, source, type_name, is_compute, self._files)
        supplier = Supplier(plugin=source.plugin, name=type_name, is_compute=is_compute, find=find)
        self.suppliers[name] = self._known.setdefault((source.plugin, type_name, is_compute), supplier)

    def _is_untouched(self, name: str, source: Additions) -> bool:
        is_followed = any(table.get("after") == name for table in self._tables.values())
        is_its_own = self._manifest.origin(("passes", name)).plugin == source.plugin
        return is_its_own and not (is_followed and self._has_no_place(name))


def _type_in(source: Additions, name: str, is_compute: bool) -> PassType | None:
    return next((each for each in source.pass_types() if (each.name, each.is_compute) == (name, is_compute)), None)


def _find(source: Additions, name: str, is_compute: bool, files: ShaderFiles) -> tuple[PassType, Path | None]:
    """The type with its shader. Raises `ManifestError`."""
    kind = _type_in(source, name, is_compute)
    assert kind is not None

    def fault(code: Code, problem: str, hint: str = "") -> ManifestError:
        message = f"in plug-in `{source.plugin}`, for the pass type `{name}`, {problem}"
        return ManifestError(Diagnostic(code, message, source.where(), hint))

    try:
        path = files.find(kind.shader, source.folder) if kind.shader else None
    except MissingFile as missing:
        raise fault(Code.MISSING_FILE, str(missing), missing.hint) from None
    code = files.outline(path) if path else ""
    if not is_compute and "@vertex" not in code:
        raise fault(Code.SHADER, f"`{kind.shader}` has no `@vertex` function")
    if not is_compute and kind.varyings not in (declared := declared_names(kind.wgsl + code)):
        raise fault(Code.SHADER, f"there is no struct `{kind.varyings}`", suggest(kind.varyings, declared))
    return kind, path
