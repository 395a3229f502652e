"""Compiles an environment, its scene and their project once, and starts Apps of them."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from cinder import App, compile_scene
from cinder.extend import Loader, Report, existing, folders_around
from cinder.plugins.environments.compiler import KIND, load_environment, overrides_of, scene_of

_QUIET = {"subsystems.assets.hot_reload": False, "subsystems.audio.enabled": False}
"""An edit must not change an experiment that is under way."""


class Source:
    """Faults in content raise `ManifestError`."""

    def __init__(self, path: str | os.PathLike[str], overrides: Mapping[str, Any]) -> None:
        found = existing(path, report := Report())
        manifest = found and Loader(report).load(found, KIND, folders_around(found, report))
        if not (found and manifest and (scene := scene_of(manifest))):
            report.raise_errors()
        assert found and manifest and scene
        self.path, compile = found, partial(compile_scene, scene)
        if settings := overrides_of(manifest):  # checked first, so that a fault in them has its line
            load_environment(compile(overrides=overrides).open().content, found)
        self.compiled = compile(overrides={**_QUIET, **settings, **overrides})
        self.plan = load_environment(self.compiled.open().content, found)

    def start(self, seed: int = 0) -> App:
        """It opens the GPU when a picture is first wanted."""
        width, height = self.plan.size
        return App(self.compiled, headless=True, width=width, height=height, render=False, debug_ui=False, seed=seed)
