"""A table as a scene in which each row is an entity with one component, so that migrations apply to it unchanged."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cinder.manifest.document import Document, Keys
from cinder.manifest.rewrite import rewritten
from cinder.scene.migrations import Place, followed
from cinder.scene.migrator import Migrator, Stage


class AsScene(NamedTuple):
    document: Document
    rows: dict[str, str]
    """Each row's name, by that of its entity."""


def as_scene(table: Mapping[str, Any], holder: Document) -> AsScene:
    """`table` is the manifest's data, and `holder` the file with its `rows`."""
    given, kind = holder.data.get("rows", {}), table["row"]
    rows = {name if re.fullmatch(r"\w+", name) else f"row {at}": name for at, name in enumerate(given)}
    data = {"kind": "scene", "entities": {entity: {kind: given[name]} for entity, name in rows.items()}}
    moved: dict[Keys, Keys] = {("entities", entity, kind): ("rows", name) for entity, name in rows.items()}
    moved |= {("entities", entity): ("rows", name) for entity, name in rows.items()}
    return AsScene(holder.holding(data | {key: table[key] for key in table.keys() & {"version"}}, moved), rows)


def class_of_today(table: Mapping[str, Any], migrator: Migrator) -> str:
    steps = [step for step in migrator.scope.migrations.steps if not step.has_run_on(table)]
    return (followed(Place(table["row"]), steps)[0] or Place(table["row"])).component


def migrated_text(document: Document, text: str, migrator: Migrator) -> str | None:
    """Of a table that has compiled. None if it is up to date, or has its rows in a CSV file."""
    table = document.data
    scene, rows = as_scene(table, document)
    if "source" in table or not (stages := migrator.stages(scene)):
        return None

    def keys_in_table(keys: Keys) -> Keys:
        return ("rows", rows[str(keys[1])], *keys[3:])

    def in_table(stage: Stage) -> Stage:
        entities = stage.data.get("entities", {})
        own: dict[str, Any] = {name: next(iter(entities[entity].values()), {}) for entity, name in rows.items()}
        moved = {keys_in_table(new): keys_in_table(old) for new, old in stage.moved.items() if len(new) > 3}
        return Stage(table | ({"rows": own} if rows else {}), moved)

    *earlier, last = map(in_table, stages)
    today = {"row": class_of_today(table, migrator), "version": migrator.scope.migrations.version}
    return rewritten(document.path, text, [*earlier, Stage(last.data | today, {})])
