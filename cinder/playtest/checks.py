"""A playtest's conditions, read from an App."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cinder.core.errors import CinderError
from cinder.ecs import fields
from cinder.ecs.component import Registry, fields_of
from cinder.manifest.functions import Kind
from cinder.project.references import GameExpression, NameCheck, Reference, compile_game_expression

if TYPE_CHECKING:
    from cinder.app.app import App


@dataclass(frozen=True)
class Check(GameExpression):
    @property
    def reads_ui(self) -> bool:
        return any(name.partition(".")[0] in ("ui", "menu", "focus") for name in self.expression.names)

    def holds(self, app: "App", variables: Mapping[str, Any]) -> bool:
        """False while an entity, a component or a text that it reads is absent."""
        try:
            values = {name: _read(app, reference) for name, reference in self.references.items()}
        except CinderError:
            return False
        return bool(self.expression({**variables, **values}))

    def values(self, app: "App", variables: Mapping[str, Any]) -> list[str]:
        """A line for everything that it reads."""
        lines = []
        for reference in self.references.values():
            try:
                lines.append(f"{reference.text} = {shown(_read(app, reference))}")
            except CinderError as error:
                lines.append(f"{reference.text}: {error}")
        lines += [f"{name} = {shown(variables[name])}" for name in sorted(self.expression.names & variables.keys())]
        return list(dict.fromkeys(lines))


def shown(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str):
        return repr(str(value))
    return f"[{', '.join(map(shown, value))}]" if np.ndim(value) else f"{value + 0.0:.7g}"


def compile_check(
    text: str,
    registry: Registry,
    variables: Mapping[str, Kind],
    *,
    check_name: NameCheck,
    elements: Collection[str] | None,
    choices: Mapping[str, Sequence[Any]],
) -> Check:
    """Raises `TextError`."""
    compiled = compile_game_expression(
        text, registry, variables, wanted=[Kind.BOOL], check_name=check_name, elements=elements, choices=choices
    )
    return Check(text, compiled.expression, compiled.references)


def _read(app: "App", reference: Reference) -> Any:
    world, name = app.world, reference.name
    if reference.form == "exists":
        return world.names.find(name) is not None
    if reference.form in ("visible", "text"):
        return app.ui.visible(name) if reference.form == "visible" else app.ui.text(name)
    kind: Any = world.registry.get(reference.record)
    if reference.form == "count":
        return sum(each.count for each in world.matching((kind,)))
    field = fields_of(kind)[reference.field]
    value = getattr(world.entity(name)[kind] if name else world.resource(kind), field.name)
    if isinstance(field, fields.Entity):
        return (value.name or "") if value is not None and value.alive else ""
    if isinstance(field, fields.Int) or not reference.kind.width:
        return value
    # By way of the shortest decimal, so that a float32 written as 0.1 equals 0.1.
    return np.array(value, field.dtype).astype(str).astype(float)
