"""A compiled project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cinder.core.clock import USUAL_TICK_RATE
from cinder.core.subsystems import Subsystem
from cinder.ecs.component import Registry
from cinder.ecs.schedule import JobGraph
from cinder.input.bindings import InputMap
from cinder.manifest.expression import Expression
from cinder.manifest.manifest import Manifest
from cinder.manifest.python_code import ProjectCode
from cinder.project.plugins import Plugins
from cinder.project.state_rules import StateRule
from cinder.render.graph.pipeline import Pipeline
from cinder.render.graph.plan import Step
from cinder.scene.migrations import Migrations

WINDOW_SIZE = (1280, 720)


@dataclass(frozen=True, kw_only=True)
class Project:
    """Plans, and nothing that a running game changes. If compiling it reported an error, it is good only for finding
    more."""

    name: str
    root: Path
    manifests: Mapping[str, Manifest | None]
    """By kind: the project's own, and its pipeline, schedule and input."""
    named_manifests: Sequence[tuple[str, Path]]
    """Those that plug-ins' keys name, each with its kind."""
    code: ProjectCode
    plugins: Plugins
    registry: Registry
    variables: Mapping[str, Any]
    """What expressions read, with their first values."""
    choices: Mapping[str, list[Any]]
    """By setting."""
    persistent: tuple[str, ...]
    """The names of the settings that are kept for the user."""
    own_subsystems: Mapping[str, type[Subsystem]]
    """The game's, by id."""
    config: Mapping[str, Mapping[str, Any]]
    """Each subsystem's table."""
    schedule: JobGraph
    input_map: InputMap
    pipeline: Pipeline | None
    trial_steps: tuple[Step, ...]
    """Every pass, for checking its shader."""
    migrations: Migrations
    states: Mapping[str, StateRule]
    fullscreen: Expression
    reactions: tuple[Any, ...] = ()
    """Each a `Reaction`, of the input manifest's `on`."""

    @property
    def manifest(self) -> Manifest:
        """Its own."""
        own = self.manifests["project"]
        assert own is not None
        return own

    @property
    def tick_rate(self) -> int:
        return int(self.manifest.data.get("tick_rate", USUAL_TICK_RATE))

    @property
    def subsystems(self) -> dict[str, type[Subsystem]]:
        """By id: the game's, and those of the plug-ins that are loaded."""
        return all_subsystems(self.plugins, self.own_subsystems)

    @property
    def disabled(self) -> set[str]:
        return {name for name, table in self.config.items() if not table.get("enabled", True)}

    def size(self, width: int | None, height: int | None, default: tuple[int, int] = WINDOW_SIZE) -> tuple[int, int]:
        """What the caller asks for, or else what the project does, or else the default."""
        window = self.config.get("window", {})
        return (
            int(window.get("width", default[0])) if width is None else width,
            int(window.get("height", default[1])) if height is None else height,
        )


def all_subsystems(plugins: Plugins, own: Mapping[str, type[Subsystem]]) -> dict[str, type[Subsystem]]:
    """In the order in which they start, but for their dependencies."""
    kinds = {kind.id: kind for each in plugins for kind in each.plugin.subsystems} | dict(own)
    return dict(sorted(kinds.items(), key=lambda item: item[1].start_rank))
