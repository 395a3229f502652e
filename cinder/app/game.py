"""The optional class that a project's `game` key names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cinder.app.app import App


class Game:
    """Override what you need. Its methods may change the world directly."""

    def start(self, app: "App") -> None:
        """Called when the scene is in the world and every other subsystem has started."""

    def fixed_update(self, app: "App", dt: float) -> None:
        """Called at the end of every tick."""

    def update(self, app: "App", dt: float) -> None:
        """Called every frame, between the stages `update` and `late_update`."""

    def stop(self, app: "App") -> None:
        """Called before any other subsystem stops."""
