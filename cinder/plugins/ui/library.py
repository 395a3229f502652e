"""Finds a project's UI, through the asset server."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cinder import CinderError
from cinder.extend import COMPOSITES, UI_PREFIX, Content, ProjectSource, SharedValues
from cinder.plugins.ui.plan import UiPlan


@dataclass(frozen=True)
class UiChoice(SharedValues):
    bindings: Mapping[tuple[str, str], list[tuple[str, ...]]]
    path: Path | None

    def declared(self, content: Content) -> Mapping[str, Any] | None:
        try:
            values = load_ui(content, self.path).values if self.path else {}
        except CinderError:  # reported with the project
            return None
        return {UI_PREFIX + name: value for name, value in values.items()}


def load_ui(content: Content, path: Path) -> UiPlan:
    from cinder.plugins.ui.compiler import compile_ui

    return content.assets.manifest("ui", path, lambda read: compile_ui(content.plan(UiChoice).bindings, content, read))


def choose_ui(project: ProjectSource) -> UiChoice:
    bindings = project.input_map.bindings
    parts = {slot: [COMPOSITES.get(each.composite or "", ()) for each in own] for slot, own in bindings.items()}
    return UiChoice(parts, project.manifest_at(("ui",), "ui"))


def chosen_ui(content: Content) -> UiPlan | None:
    choice = content.hooks.find_plan(UiChoice)
    return load_ui(content, choice.path) if choice and choice.path else None
