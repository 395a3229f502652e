"""Draws an App that was started without a GPU, for as long as a picture is wanted and no longer."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from cinder.app.app import App
from cinder.core.arrays import Array
from cinder.core.errors import FileError
from cinder.core.files import display_path, read_bytes
from cinder.core.subsystems import Subsystem
from cinder.render.rendering import Rendering

VISIBLE_LEVELS = 12
"""Of 255. A smaller difference in every channel is taken for that between two GPUs."""
_SETTLING_DRAWS = 3  # passes that keep the last frame must not show the last screenshot


class Pictures:
    def __init__(self, app: App) -> None:
        self._app = app
        self._resting: dict[str, Subsystem] | None = None

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """The first use opens the GPU. Outside it the renderer is not among what runs, so frames cost what they did."""
        app, subsystems = self._app, self._app.simulation.subsystems
        before = set(subsystems.running)
        if self._resting is None:
            subsystems.start(app.simulation.project.config, disabled={"window", *app.simulation.project.disabled})
        self.wake()
        try:
            yield
        finally:
            self._resting = subsystems.set_aside([name for name in subsystems.running if name not in before])

    def wake(self) -> None:
        """Also before the App closes, so that these subsystems are shut down."""
        self._app.simulation.subsystems.put_back(self._resting or {})

    def take(self) -> Array:
        """The world as it is, with no tick passing, as (height, width, 3) uint8."""
        app = self._app
        with self.drawing():
            app.simulation.settle()
            for _ in range(_SETTLING_DRAWS):
                app.get(Rendering).draw(app.simulation.ctx.time, 0.0)
            return app.read_frame()[..., :3]


def read_png(path: Path, size: tuple[int, int]) -> Array:
    from PIL import Image  # slow to import

    try:
        image = Image.open(io.BytesIO(read_bytes(path)))
        if image.size != size:
            raise FileError(f"{display_path(path)} is {image.width} by {image.height}, not {size[0]} by {size[1]}")
        return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise FileError(f"{display_path(path)} is not a picture that can be read") from error


def differing(first: Array, second: Array) -> Array:
    """For each pixel, whether the difference can be seen."""
    return np.asarray(np.abs(first.astype(np.int16) - second).max(axis=-1) > VISIBLE_LEVELS)
