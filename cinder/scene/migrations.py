"""Compiles a project's migration manifests into one chain of steps."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cinder.core.errors import suggest
from cinder.ecs.component import Registry, bare_name
from cinder.ecs.transform import Transform
from cinder.manifest.diagnostics import Code, Location
from cinder.manifest.document import Keys
from cinder.manifest.expression import name_spans, placed, statements
from cinder.manifest.grammar import TextError
from cinder.manifest.loader import SUFFIXES, Loader
from cinder.manifest.manifest import Manifest
from cinder.manifest.python_code import ProjectCode
from cinder.manifest.schema import schema_of

_KEYS = {
    "rename_component": ("from", "to"),
    "remove_component": ("component",),
    "rename_field": ("component", "from", "to"),
    "remove_field": ("component", "field"),
    "move_field": ("from", "to"),
    "set_field": ("component", "field", "value"),
    "call": ("run",),
}


class Place(NamedTuple):
    """A component, or a field of one."""

    component: str
    field: str | None = None

    def __str__(self) -> str:
        return ".".join(filter(None, self))


class TransformPlaces(NamedTuple):
    """The fields of the engine's `Transform`, under the name that it has in a project."""

    position: Place
    rotation: Place
    look_at: Place

    @staticmethod
    def of(registry: Registry) -> "TransformPlaces":
        return TransformPlaces(*(Place(registry.name_of(Transform), name) for name in TransformPlaces._fields))


@dataclass(frozen=True)
class Step:
    number: int
    op: str
    source: Place
    target: Place | None
    """Where the source is afterwards. None if it is removed."""
    given: Mapping[str, Any]
    function: Callable[[dict[str, Any]], Any] | None
    locate: Callable[[], Location]
    precedes: "Step | None" = None
    """Set in a step that the engine adds, to move a `look_at` as far as the next step moves the position."""

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """The names that a `set_field` reads. With only a `default`, that is the field itself."""
        if "value" not in self.given:
            return (str(self.source.field),) if self.op == "set_field" else ()
        return _free_names(self.given["value"]) if isinstance(self.given["value"], str) else ()

    def has_run_on(self, data: Mapping[str, Any]) -> bool:
        version = data.get("version", 0)
        return not isinstance(version, int | float) or version >= self.number


def followed(place: Place, steps: Iterable[Step]) -> tuple[Place | None, bool]:
    """What a component or field is called after the steps, if it is still there, and whether its value is the same."""
    same = True
    for step in steps:
        if step.source in (place, Place(place.component)):
            if step.target is None:
                return None, False
            place = Place(step.target.component, step.target.field or place.field)
            same &= step.op != "set_field" or "value" not in step.given
        elif place.field and step.target in (place, Place(place.component)):
            same &= step.op == "rename_component"  # otherwise another field's value arrives here
    return place, same


def is_wasted(place: Place, steps: Iterable[Step]) -> bool:
    """Whether the steps remove a field before any of them could read it."""
    for step in steps:
        if step.op == "call" or (step.source.component == place.component and place.field in step.reads):
            return False
        if (now := followed(place, [step])[0]) is None:
            return True
        place = now
    return False


def _first_keys(keys: Keys, steps: Sequence[Step]) -> Keys:
    """The keys of a scene's field, with the names that it had before the steps."""
    at = 2 if keys[0] == "entities" else 1
    place = Place(*map(str, keys[at : at + 2]))
    for step in reversed(steps):
        if step.target in (place, Place(place.component)):
            place = Place(step.source.component, step.source.field or place.field)
    return (*keys[:at], place.component, place.field or "", *keys[at + 2 :])


def seed_of(keys: Keys, steps: Sequence[Step]) -> int:
    """For `random`. No two fields draw the same numbers, and a field draws the same ones after it has been renamed."""
    return zlib.crc32(repr(_first_keys(keys, steps)).encode(errors="replace"))


def _free_names(text: str) -> tuple[str, ...]:
    """Raises `TextError`."""
    names, bound = [], set()
    for statement in statements(text):
        with placed(statement):
            read = [statement.text[span] for span in name_spans(statement.text)]
        names += [name for name in read if name not in bound]
        bound.add(statement.name)
    return tuple(dict.fromkeys(names))


@dataclass(frozen=True)
class Migrations:
    steps: tuple[Step, ...] = ()
    version: int = 0
    has_folder: bool = False
    complete: bool = True
    """False if a fault was reported. No scene can then be migrated."""
    is_version_known: bool = True
    """False if a file could not be read. A scene that has `version` may then be an old one all the same."""

    def hint(self, op: str, keys: Mapping[str, str]) -> str:
        """Goes on from another hint, with the step that would mend a scene."""
        step = ", ".join(f'{key} = "{value}"' for key, value in {"op": op, **keys}.items())
        where = "" if self.has_folder else " in a folder that the project's `migrations` names"
        return f" (if the code has changed, add migration {self.version + 1}{where}, with the step {{ {step} }})"


def compile_migrations(project: Manifest, loader: Loader, code: ProjectCode, registry: Registry) -> Migrations:
    """Faults go to the loader's report."""
    steps: list[Step] = []
    paths = _files(project)
    complete = paths is not None and not project.has_fault(("migrations",))
    found: dict[int, Manifest] = {}
    for path in paths or ():
        manifest = loader.load(path, "migration", project.folders)
        if manifest is None or not _has_version(manifest):
            complete = False
        elif (first := found.setdefault(int(manifest.data["version"]), manifest)) is not manifest:
            message = f"`{first.layers[0].path.name}` also has version {manifest.data['version']:g}"
            manifest.fault(Code.DUPLICATE, ("version",), message, "there is one file for each version")
            complete = False
    all_read, last = complete, 0
    for version, manifest in sorted(found.items()):
        if version != last + 1 and all_read:
            missing = f"version {last + 1}" + (f" to {version - 1}" if version > last + 2 else "")
            message = f"the chain of migrations has a gap: there is none for {missing}"
            manifest.fault(Code.MIGRATION, ("version",), message, "restore it; a scene of any age needs every one")
        own = compile_steps(manifest, code)
        complete &= own is not None and version == last + 1
        steps, last = steps + (own or []), version
    steps = list(_keeping_aims(_respelt(steps, registry), TransformPlaces.of(registry)))
    return Migrations(tuple(steps), last, "migrations" in project.data, complete, is_version_known=all_read)


def given_up_names(steps: Iterable[Step]) -> set[str]:
    """The bare names that steps rename or remove. In an old file, such a name need not mean what it does today."""
    return {step.source.component for step in steps if step.op in ("rename_component", "remove_component")}


def _respelt(steps: Sequence[Step], registry: Registry) -> list[Step]:
    """`cinder:Camera` becomes `Camera` where the two mean the same, as it does in the scenes."""
    given_up = given_up_names(steps)

    def respelt(place: Place) -> Place:
        is_plain = ":" not in place.component or bare_name(place.component) in given_up
        return place if is_plain else place._replace(component=registry.spelling(place.component))

    return [replace(step, source=respelt(step.source), target=step.target and respelt(step.target)) for step in steps]


def _keeping_aims(steps: Sequence[Step], transform: TransformPlaces) -> Iterator[Step]:
    """A save holds the rotation that a `look_at` gave, which a new position does not change. So the point moves too,
    unless the project sees to that itself."""
    is_handled = any(step.source == transform.look_at for step in steps)
    for step in steps:
        if step.op == "set_field" and step.source == transform.position and not is_handled:
            value = step.given.get("value", "position")
            result = statements(str(value))[-1]
            text = f"{str(value)[: result.start]}look_at - position + ({result.text})"
            yield replace(
                step, source=transform.look_at, target=transform.look_at, given={"value": text}, precedes=step
            )
        yield step


def _files(project: Manifest) -> list[Path] | None:
    if (text := project.data.get("migrations")) is None:
        return []
    if (folder := project.place(("migrations",), text)) is None:
        return None
    try:
        paths = sorted(folder.iterdir())
    except (OSError, ValueError):
        project.fault(Code.MISSING_FILE, ("migrations",), f"there is no folder `{text}`")
        return None
    return [path for path in paths if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]


def _has_version(manifest: Manifest) -> bool:
    if "version" not in manifest.data and not manifest.has_fault(("version",)):
        manifest.fault(Code.MISSING_KEY, ("kind",), "a migration needs the key `version`", "the first is `version = 1`")
    return "version" in manifest.data


def compile_steps(manifest: Manifest, code: ProjectCode) -> list[Step] | None:
    """None if a fault was reported."""
    steps = [_step(manifest, ("steps", index), code) for index in range(len(manifest.data.get("steps", [])))]
    whole = [step for step in steps if step is not None]
    return whole if len(whole) == len(steps) and not manifest.has_fault(("steps",)) else None


def _step(manifest: Manifest, keys: Keys, code: ProjectCode) -> Step | None:
    given = manifest.data["steps"][keys[1]]
    if not (_has_its_keys(manifest, keys, given) and _names_fit(manifest, keys, given)):
        return None
    op, function, target = given["op"], None, None
    source = Place(given.get("component", ""), given.get("field"))
    if op == "rename_field":
        source, target = (Place(given["component"], given[key]) for key in ("from", "to"))
    elif "to" in given:
        source, target = (_place(given[key]) for key in ("from", "to"))
    elif op == "set_field":
        target = source
        try:
            _free_names(given["value"] if isinstance(given.get("value"), str) else "0")
        except TextError as error:
            manifest.fault(error.code or Code.EXPRESSION, (*keys, "value"), str(error), error.hint, inside=error.offset)
            return None
    elif op == "call" and not callable(function := code.attribute(manifest, (*keys, "run"), given["run"])):
        if function is not None:
            manifest.fault(Code.PYTHON, (*keys, "run"), f"`{given['run']}` is not a function")
        return None
    number = int(manifest.data.get("version", 0))
    return Step(number, op, source, target, given, function, lambda: manifest.locate(keys))


def _place(text: str) -> Place:
    """From `Component` or `Component.field`. A scope before it may have dots of its own."""
    scope, colon, rest = text.rpartition(":")
    component, _, field = rest.partition(".")
    return Place(scope + colon + component, field or None)


def _has_its_keys(manifest: Manifest, keys: Keys, given: Mapping[str, Any]) -> bool:
    if "op" not in given:
        manifest.fault(Code.MISSING_KEY, keys, "a step needs the key `op`", suggest("", _KEYS))
        return False
    op, wanted = given["op"], _KEYS[given["op"]]
    hint = f"`{op}` takes " + ", ".join(f"`{key}`" for key in wanted)
    extra = [key for key in given if key not in ("op", *wanted) and (op, key) != ("set_field", "default")]
    missing = [key for key in wanted if key not in given and not (key == "value" and "default" in given)]
    for key in extra:
        manifest.fault(Code.UNKNOWN_KEY, (*keys, key), f"`{op}` has no key `{key}`", hint, at_key=True)
    for key in missing:
        manifest.fault(Code.MISSING_KEY, keys, f"`{op}` needs the key `{key}`", hint)
    return not (extra or missing)


def _names_fit(manifest: Manifest, keys: Keys, given: Mapping[str, Any]) -> bool:
    parts = 2 if given["op"] == "move_field" else 1
    for key in (key for key in ("component", "field", "from", "to") if key in given):
        names_class = key == "component" or (key != "field" and given["op"] != "rename_field")
        if len(names := (bare_name(given[key]) if names_class else given[key]).split(".")) != parts or not all(
            name.isidentifier() for name in names
        ):
            form = "`Component.field`" if parts == 2 else "a single name"
            manifest.fault(Code.TYPE, (*keys, key), f"`{key}` must be {form}, not `{given[key]}`")
            return False
    if "to" in given and given["to"] == given["from"]:
        manifest.fault(Code.CONFLICT, (*keys, "to"), "`from` and `to` are the same")
        return False
    return True


def migration_schema() -> dict[str, Any]:
    """For editors: with the keys that each `op` takes, for which the engine has messages of its own."""
    schema = deepcopy(schema_of("migration"))
    schema["required"].append("version")
    step = schema["properties"]["steps"]["items"]
    step |= {"required": ["op"], "allOf": []}
    for op, keys in _KEYS.items():
        rules: dict[str, Any] = {"required": list(keys), "propertyNames": {"enum": ["op", *keys]}}
        if op == "set_field":
            rules["required"].remove("value")
            rules["propertyNames"]["enum"].append("default")
            rules["anyOf"] = [{"required": ["value"]}, {"required": ["default"]}]
        step["allOf"].append({"if": {"properties": {"op": {"const": op}}, "required": ["op"]}, "then": rules})
    return schema


def field_of_today(component: str, field: str, migrations: Migrations, version: int) -> tuple[str, str] | None:
    """What a field of that version is called now. None if it has gone, or its values have changed their meaning."""
    steps = [step for step in migrations.steps if not step.has_run_on({"version": version})]
    place, is_same = followed(Place(component, field), steps)
    return (place.component, place.field or "") if place and is_same else None
