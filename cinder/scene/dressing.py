"""A model as an entity's `Model` asks for it: in a variant, and as a level."""

from typing import NamedTuple

from cinder.assets.model import ModelData
from cinder.core.arrays import Array, distinct, groups
from cinder.core.errors import suggest
from cinder.ecs.component import Registry
from cinder.manifest.diagnostics import Code
from cinder.scene.content import Content
from cinder.scene.levels import LevelReader, Problem
from cinder.scene.model_components import Model


class Dress(NamedTuple):
    """The fields of a `Model`."""

    source: str
    variant: str
    level: bool
    light_units: str


def by_dress(columns: dict[str, Array]) -> list[tuple[Dress, Array]]:
    """The rows that have each."""
    own = [columns[name] for name in Dress._fields]
    codes = (distinct(own[0])[1], distinct(own[1])[1], own[2].astype(int), Model.light_units.codes(own[3]))
    return [(Dress(*(each.item(rows[0]) for each in own)), rows) for rows in groups(*codes)]


def dressed(model: ModelData, dress: Dress, registry: Registry, content: Content) -> tuple[ModelData, list[Problem]]:
    problems = []
    if dress.variant in model.variants:
        model = model.in_variant(dress.variant)
    elif dress.variant:
        message = f"{content.assets.path_of(dress.source).name} has no variant `{dress.variant}`"
        problems.append(Problem(Code.UNKNOWN_NAME, message, suggest(dress.variant, model.variants)))
    if dress.level:
        reader = LevelReader(model, content.assets.path_of(dress.source), dress.light_units, registry, content)
        return reader.model, problems + reader.problems
    return model, problems
