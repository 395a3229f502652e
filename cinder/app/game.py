"""The optional class that a project's `game` key names, and the subsystem that calls it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cinder.core.errors import GameError
from cinder.core.subsystems import Subsystem, SubsystemContext
from cinder.ecs.context import SystemContext
from cinder.ecs.idling import runs_if
from cinder.project.compiler import subclass_at
from cinder.project.plugin import ProjectSource

if TYPE_CHECKING:
    from cinder import App


class Game:
    """The base class of a game's own start, update and stop. Name it in the project's `game`, or give it to `App`.

    Override what you need. Its methods may change the world directly.
    """

    def start(self, app: "App") -> None:
        """Called when the scene is in the world and every other subsystem has started."""

    def fixed_update(self, app: "App", dt: float) -> None:
        """Called at the end of every tick."""

    def update(self, app: "App", dt: float) -> None:
        """Called every frame, between the stages `update` and `late_update`."""

    def take_snapshot(self, app: "App") -> Any:
        """Returns a copy of the state that the game keeps outside the world, for `App.snapshot`."""

    def restore_snapshot(self, app: "App", snapshot: Any) -> None:
        """Called with that copy once everything else has been restored. The same copy may come again."""

    def stop(self, app: "App") -> None:
        """Called before any other subsystem stops."""


@dataclass(frozen=True)
class GamePlan:
    kind: type[Game]


def compile_game(project: ProjectSource) -> GamePlan:
    named = project.manifest.data.get("game")
    return GamePlan((named and subclass_at(project.manifest, project.code, ("game",), named, Game)) or Game)


class Gameplay(Subsystem):
    id = "gameplay"
    follows_config = False
    start_rank = 3

    def __init__(self, app: "App", game: Game) -> None:
        self._app = app
        self.game = game

    def init(self, context: SubsystemContext) -> None:
        self.call("start")

    def shutdown(self) -> None:
        self.call("stop")

    def take_snapshot(self) -> Any:
        return self.call("take_snapshot")

    def restore_snapshot(self, snapshot: Any) -> None:
        self.call("restore_snapshot", snapshot)

    def call(self, method: str, *arguments: object) -> Any:
        try:
            return getattr(self.game, method)(self._app, *arguments)
        except Exception as error:
            raise GameError(f"`{type(self.game).__name__}.{method}` raised {type(error).__name__}: {error}") from error


def _has_own_game(ctx: SystemContext) -> bool:
    game = ctx.get(Gameplay).game
    return type(game) is not Game or bool(vars(game))


@runs_if(_has_own_game)
def fixed_update(ctx: SystemContext) -> None:
    ctx.get(Gameplay).call("fixed_update", ctx.dt)


@runs_if(_has_own_game)
def update(ctx: SystemContext) -> None:
    ctx.get(Gameplay).call("update", ctx.dt)
