"""Finds a project's UI, through the asset server."""

from dataclasses import dataclass
from pathlib import Path

from cinder.extend import COMPOSITES, Content, Mentions, ProjectSource
from cinder.plugins.ui.plan import ProjectNames, UiPlan


@dataclass(frozen=True)
class UiChoice:
    names: ProjectNames
    path: Path | None


def load_ui(content: Content, path: Path) -> UiPlan:
    from cinder.plugins.ui.compiler import compile_ui

    return content.assets.manifest("ui", path, lambda read: compile_ui(content.plan(UiChoice).names, content, read))


def choose_ui(project: ProjectSource) -> UiChoice:
    bindings = project.input_map.bindings
    parts = {slot: [COMPOSITES.get(each.composite or "", ()) for each in own] for slot, own in bindings.items()}
    names = ProjectNames(
        registry=project.registry,
        variables=project.variables,
        choices=project.choices,
        bindings=parts,
        has_entity=Mentions(project.manifest.root, project.code).has,
    )
    return UiChoice(names, project.manifest_at(("ui",), "ui"))


def chosen_ui(content: Content) -> UiPlan | None:
    choice = content.hooks.find_plan(UiChoice)
    return load_ui(content, choice.path) if choice and choice.path else None
