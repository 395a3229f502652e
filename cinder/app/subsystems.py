"""The list of built-in subsystems, and the two that belong to no feature."""

from typing import TYPE_CHECKING

import numpy as np

from cinder.app.game import Game
from cinder.assets.subsystem import Assets
from cinder.core.arrays import Array
from cinder.core.errors import GameError
from cinder.core.subsystems import Subsystem, SubsystemContext
from cinder.ecs.schedule import JobGraph
from cinder.gfx.subsystem import Gpu
from cinder.input.subsystem import Input
from cinder.platform.machine import physical_cores
from cinder.platform.window import Window
from cinder.plugins.animation import feature as animation
from cinder.plugins.audio import feature as audio
from cinder.plugins.editor.recovery import Recovery
from cinder.plugins.overlay.subsystem import DebugUi
from cinder.plugins.particles import feature as particles
from cinder.plugins.physics import feature as physics
from cinder.plugins.ui import feature as ui
from cinder.render.rendering import Rendering
from cinder.render.subsystem import Shaders
from cinder.scene.models import Models

if TYPE_CHECKING:
    from cinder.app.app import App


class Workers(Subsystem):
    """Without it, jobs run on the thread that waits for them."""

    id = "jobs"

    def init(self, context: SubsystemContext) -> None:
        self._context = context
        context.jobs.start(int(context.config.get("workers", physical_cores() - 1)))

    def shutdown(self) -> None:
        for thread in self._context.jobs.stop():
            self._context.log.warning(f"thread {thread} did not stop in time")


class Gameplay(Subsystem):
    id = "gameplay"

    def __init__(self, app: "App", game: Game) -> None:
        self._app = app
        self._game = game

    def init(self, context: SubsystemContext) -> None:
        self.call("start")

    def shutdown(self) -> None:
        self.call("stop")

    def call(self, method: str, *arguments: float) -> None:
        try:
            getattr(self._game, method)(self._app, *arguments)
        except Exception as error:
            raise GameError(f"`{type(self._game).__name__}.{method}` raised {type(error).__name__}: {error}") from error


class AppParts:
    """The App as the overlay sees it. Each part is read afresh, since a reload replaces some."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self.subsystems = app._subsystems
        self.restart, self.restart_refusal = app.restart, app._restart_refusal
        self.subsystems.provide(Recovery(app._folder, app._project.content.root, app.log))

    @property
    def schedule(self) -> JobGraph:
        return self._app._project.schedule

    def timings(self, count: int) -> Array:
        loop = self._app._loop
        return loop._timings[np.arange(max(loop.frames - count, 0), loop.frames) % len(loop._timings)]


FEATURES = (physics.FEATURE, animation.FEATURE, audio.FEATURE, particles.FEATURE, ui.FEATURE)

BUILTIN: tuple[type[Subsystem], ...] = (
    *(Gpu, Workers, Shaders, Window, Input, Assets, Models),
    *(feature.subsystem for feature in FEATURES if feature.subsystem),
    *(Rendering, DebugUi, Gameplay),
)
"""In start order. A game's own come before the last."""
