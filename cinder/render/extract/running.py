"""Runs the extractors of the plug-ins that are in use."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cinder.core.subsystems import SubsystemContext, game_code
from cinder.ecs.world import World
from cinder.render.extract.extractor import Extraction, Extractor, PluginDrawing, Viewing
from cinder.render.graph.pipeline import FromPlugin

if TYPE_CHECKING:
    from cinder.gfx.device import Device
    from cinder.gfx.resources import Texture


class Extractors:
    """`in_use` gives the same object for as long as nothing has joined or been reloaded. `wake` brings a
    plug-in into use."""

    def __init__(
        self,
        in_use: Callable[[], Sequence[PluginDrawing]],
        context: SubsystemContext,
        device: "Device",
        *,
        wake: Callable[[str], object],
    ) -> None:
        self._wake = wake
        self._in_use, self._context, self._device = in_use, context, device
        self._world = context.get(World)
        self._drawings: Sequence[PluginDrawing] = ()
        self.started: dict[tuple[str, type[Extractor]], Extractor] = {}
        """By plug-in and class."""

    def extract(self, *, size: tuple[int, int], time: float, viewing: Viewing) -> dict[str, Extraction]:
        """By plug-in."""
        if (drawings := self._in_use()) is not self._drawings:
            self._keep_only(drawings)
            self._start(drawings)
            self._drawings = drawings
        frames = {}
        for drawing in drawings:
            frame = frames[drawing.plugin] = Extraction(drawing, size=size, time=time, viewing=viewing)
            for kind in drawing.extractors:
                with game_code(f"extractor `{kind.__name__}`"):
                    self.started[drawing.plugin, kind].extract(self._world, frame)
        return frames

    def supply(self, source: FromPlugin) -> "Texture":
        if not any(drawing.plugin == source.plugin for drawing in self._drawings):
            self._wake(source.plugin)
            self._start(self._in_use())
        own = (each for (plugin, _), each in self.started.items() if plugin == source.plugin)
        return next(each for each in own if source.name in each.supplies).supply(source.name)

    def _start(self, drawings: Sequence[PluginDrawing]) -> None:
        for plugin, kind in _keys(drawings):
            if (plugin, kind) not in self.started:
                with game_code(f"starting extractor `{kind.__name__}`"):
                    extractor = kind()
                    extractor.init(self._context, self._device)
                self.started[plugin, kind] = extractor

    def _keep_only(self, drawings: Sequence[PluginDrawing]) -> None:
        kept = _keys(drawings)
        for key in [key for key in reversed(self.started) if key not in kept]:
            with game_code(f"stopping extractor `{key[1].__name__}`"):
                self.started.pop(key).shutdown()

    def close(self) -> None:
        try:
            self._keep_only(())
        finally:
            if self.started:  # one has raised, which must not leave the others' memory behind
                self.close()


def _keys(drawings: Sequence[PluginDrawing]) -> list[tuple[str, type[Extractor]]]:
    return [(drawing.plugin, kind) for drawing in drawings for kind in drawing.extractors]
