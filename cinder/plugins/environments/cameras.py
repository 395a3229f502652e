"""Takes the pictures of an App: those that an agent observes, and the one that `render` returns."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from cinder import App, Camera
from cinder.extend import Array, CopyPictures, Rendering, Watch
from cinder.plugins.environments.plan import Picture

SENSOR = "cinder:sensor"
_USUAL = ("cinder:forward", "cinder:fast")


class Cameras:
    def __init__(self, app: App, pictures: Mapping[str, Picture]) -> None:
        self.app, self._pictures = app, pictures
        self._observed_at: float | None = None

    @cached_property
    def _pipeline(self) -> str:
        """For a camera that has none. A project that has chosen how it is drawn keeps that."""
        data = self.app.simulation.project.manifest.data
        is_tuned = data.get("settings", {}).get("render", {}).keys() - {"tonemap"}
        return SENSOR if data.get("pipeline", _USUAL[0]) in _USUAL and not is_tuned else ""

    def rendering(self) -> Rendering:
        """The first picture opens the GPU."""
        simulation = self.app.simulation
        simulation.check_open()
        if simulation.subsystems.find(Rendering) is None:
            disabled = {"window", "audio", "debug_ui", "scene_editor", *simulation.project.disabled}
            simulation.subsystems.start(simulation.project.config, disabled=disabled)
        return self.app.get(Rendering)

    def render(self) -> Array:
        self.rendering()
        return np.ascontiguousarray(self.app.render()[..., :3])

    def forget(self) -> None:
        """For a new episode, if the pipeline builds on earlier frames."""
        rendering = self.app.simulation.subsystems.find(Rendering)
        if rendering and rendering.renderer.builds_on_the_past:
            self.app.restart(Rendering.id)

    @cached_property
    def _resources(self) -> dict[tuple[str, tuple[int, int]], set[str]]:
        """Of each camera at each size."""
        found: dict[tuple[str, tuple[int, int]], set[str]] = {}
        for each in self._pictures.values():
            found.setdefault((each.entity, each.size), set()).add(each.resource)
        return found

    def _watches(self) -> dict[tuple[str, tuple[int, int]], Watch]:
        """For those of the cameras that exist."""
        world, found = self.app.world, {}
        for number, (name, size) in enumerate(self._resources):
            if world.has(id := world.names.find(name) or 0, Camera)[0]:
                found[name, size] = Watch(-1 - number, id, size, self._pipeline)
        return found

    def observe(self, time: float) -> dict[str, Array]:
        """The picture of an absent camera is blank. Observing one moment twice steps the passes only once."""
        rendering, found = self.rendering(), {}
        self.app.simulation.settle()
        is_new, self._observed_at = time != self._observed_at, time
        if watches := self._watches():
            rendering.draw(time, 0.0, is_live=is_new, is_exact=True, watches=tuple(watches.values()))
        for name, picture in self._pictures.items():
            if watch := watches.get((picture.entity, picture.size)):
                texels = _read(rendering, watch, picture.resource, len(watches))
                found[name] = self._fitted(picture, watch, np.atleast_3d(texels)[None])[0]
            else:
                found[name] = np.zeros_like(picture.range.low)
        return found

    def observe_copies(self, copies: CopyPictures, times: Array) -> dict[str, Array]:
        """Raises `DrawnApart`."""
        watches, found = self._watches(), {}
        drawn = copies.draw({watch: self._resources[key] for key, watch in watches.items()}, times)
        for name, picture in self._pictures.items():
            if watch := watches.get((picture.entity, picture.size)):
                found[name] = self._fitted(picture, watch, drawn[watch][picture.resource])
            else:
                found[name] = np.zeros_like(picture.range.low, shape=(len(times), *picture.range.low.shape))
        return found

    def _fitted(self, picture: Picture, watch: Watch, texels: Array) -> Array:
        """From (copies, height, width, channels) into the observation's space."""
        low, high = (end.flat[0] for end in picture.range)
        if picture.resource == "linear_depth":  # infinity would ruin a network's weights
            high = self.app.world.entity(watch.camera)[Camera].far
        found = np.empty((len(texels), *picture.range.low.shape), low.dtype)
        for channel, plane in enumerate(np.moveaxis(found.reshape(*texels.shape[:3], -1), 3, 0)):
            plane[:] = texels[..., channel]  # three times as quick as all at once
        return found.clip(low, high, out=found) if low.dtype.kind == "f" else found


def _read(rendering: Rendering, watch: Watch, resource: str, count: int) -> Array:
    renderer = rendering.renderer
    if resource != "ldr":
        return renderer.read(resource, watch.id)
    return renderer.read_picture() if count == 1 and not renderer.plan.overlays else renderer.read_picture_of(watch.id)
