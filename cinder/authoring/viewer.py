"""The scene and the orbiting camera of `cinder view`."""

import math
import os
from typing import Any

import numpy as np

from cinder.app.app import App
from cinder.app.game import Game
from cinder.assets.clip import names_a_file
from cinder.assets.model import ModelData
from cinder.assets.server import AssetServer
from cinder.core import math3d
from cinder.core.arrays import Array
from cinder.ecs.transform import Transform
from cinder.manifest.diagnostics import Report, printable
from cinder.manifest.document import Document
from cinder.project.origin import existing
from cinder.render.components import Camera, DirectionalLight
from cinder.render.rendering import Rendering
from cinder.scene.models import Models

_FOV = 35.0
_MARGIN = 1.1
_STILLS = 9
_DEGREES_A_PIXEL, _DEGREES_A_SECOND, _ZOOM_A_NOTCH = 0.3, 90.0, 0.88


class Viewer(Game):
    def __init__(self, model: str, clip: str | None = None) -> None:
        path = existing(model, report := Report())
        report.raise_errors()
        assert path is not None
        clip = os.path.relpath(clip, path.parent) if clip and names_a_file(clip) else clip
        self.path, self._clip = path, clip
        entities: dict[str, Any] = {
            "model": {"Transform": {}, "Model": {"source": f"./{path.name}"}},
            "camera": {"Transform": {}, "Camera": {"fov": _FOV}},
            "sun": {"Transform": {"rotation": [-45, -25, 0]}, "DirectionalLight": {"intensity": 2.6, "shadows": True}},
            "sky": {"Environment": {"map": "sky", "intensity": 0.6, "ambient": [0.16, 0.15, 0.14]}},
        }
        entities["sky"]["Environment"] |= {"show_map": False, "background": "#59606b"}
        entities["model"] |= {"Animator": {"clip": clip}} if clip else {}
        entities = {name: {f"cinder:{key}": table[key] for key in table} for name, table in entities.items()}
        self.scene = Document(path, {"kind": "scene", "entities": entities})
        self._angles = np.array([-15.0, 25.0, 0.0])
        self._centre, self._radius, self._distance = np.zeros(3), 1.0, 1.0

    def start(self, app: App) -> None:
        """Stands back until every corner of the model's box is in view."""
        models, rendering = app.get(Models).loaded, app.simulation.subsystems.find(Rendering)
        bounds = self._bounds(app, models[0]) if models else None
        if models and models[0].clips and not self._clip:
            app.log.info("--clip plays one of: " + printable(", ".join(clip.name for clip in models[0].clips)))
        if bounds is None:
            app.log.warning(f"{self.path.name} has nothing to draw")
            bounds = np.array([[-1.0] * 3, [1.0] * 3])
        self._centre, half = bounds.mean(axis=0), np.ptp(bounds, axis=0) / 2
        self._radius = float(np.linalg.norm(half)) or 1.0
        width, height = np.maximum(rendering.size if rendering else (16, 9), 1)
        spread = math.tan(math.radians(_FOV / 2)) * np.array([width / height, 1]) / _MARGIN
        corners = (np.array(list(np.ndindex(2, 2, 2))) * 2 - 1) * half @ self._basis()
        self._distance = float((corners[:, 2] + (np.abs(corners[:, :2]) / spread).max(axis=1)).max()) or 1.0
        self._place(app)

    def _bounds(self, app: App, model: ModelData) -> Array | None:
        """A box round the model at rest, and wherever the clip takes it."""
        poses = [model]
        if self._clip:
            from cinder.plugins.animation.baking import stills  # loads the animation kernels
            from cinder.plugins.animation.borrowing import borrowed

            own = next((clip for clip in model.clips if clip.name == self._clip), None)
            poses += stills(
                model, own or borrowed(app.get(AssetServer), model, str(self.path.parent / self._clip)), _STILLS
            )
        boxes = np.array([box for pose in poses if (box := pose.bounds()) is not None])
        return np.stack([boxes.min(axis=(0, 1)), boxes.max(axis=(0, 1))]) if len(boxes) else None

    def update(self, app: App, dt: float) -> None:
        if "viewer_drag" in app.input.input_map.widths:
            drag, turn = (np.array(app.input.value(action)) for action in ("viewer_drag", "viewer_turn"))
            right, up = drag * _DEGREES_A_PIXEL - turn * _DEGREES_A_SECOND * dt
            self._angles[:2] = np.clip(self._angles[0] + up, -89, 89), self._angles[1] - right
            zoomed = self._distance * _ZOOM_A_NOTCH ** app.input.value("viewer_zoom")
            self._distance = float(np.clip(zoomed, self._radius / 100, self._radius * 100))
            self._place(app)

    def _basis(self) -> Any:
        return math3d.quat_to_matrix(math3d.quat_from_euler(self._angles))

    def _place(self, app: App) -> None:
        camera = app.world.entity("camera")
        camera[Transform].position = self._centre + self._basis()[:, 2] * self._distance
        camera[Transform].rotation = self._angles
        camera[Camera].near = max(self._distance / 100, 1e-5)
        app.world.entity("sun")[DirectionalLight].shadow_distance = max(self._distance + self._radius, 0.1)
