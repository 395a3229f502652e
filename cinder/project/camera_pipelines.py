"""Compiles a pipeline that a camera has in place of the project's."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from cinder.gfx.wgsl import ShaderFiles
from cinder.manifest.expression import kinds_of
from cinder.manifest.manifest import Manifest
from cinder.manifest.settings import SETTINGS_PREFIX, Settings, Variables, flattened
from cinder.project.fragments import fragments_of
from cinder.project.pipelines import additions_of
from cinder.project.plans import WINDOW_SIZE
from cinder.project.plugins import Plugins
from cinder.render.graph.choices import size_variables
from cinder.render.graph.declare import declare_pipeline
from cinder.render.graph.planner import trial_steps
from cinder.render.graph.scopes import scoped_pipeline
from cinder.render.names import CameraPipeline, DrawingNames
from cinder.scene.content import Content


class CameraPipelines:
    """`usual` is the manifest of the project's own pipeline."""

    def __init__(self, project: Manifest, plugins: Plugins, usual: Manifest | None) -> None:
        self._project, self._plugins = project, plugins
        self._shared = {layer.path for layer in usual.layers} if usual else set()

    def compile(self, content: Content, path: Path) -> CameraPipeline:
        """Raises `ManifestError`."""
        fragments = partial(fragments_of, "pipeline", self._plugins, self._project)
        return content.assets.read_manifest("pipeline", partial(self._declare, content), path, fragments=fragments)

    def _declare(self, content: Content, manifest: Manifest) -> CameraPipeline:
        names, additions = content.plan(DrawingNames), additions_of(self._plugins, self._project)
        manifest, scopes = scoped_pipeline(manifest, additions, self._project)
        own = self._own_settings(manifest, names.variables)
        variables, manifest.choices = {**names.variables, **own, **size_variables(*WINDOW_SIZE)}, names.choices
        pipeline = declare_pipeline(
            manifest,
            variables=kinds_of(variables),
            registry=names.registry,
            files=ShaderFiles(content.folders, content.assets.depend_on),
            additions=additions,
            scopes=scopes,
            assets=content.assets,
            has_own_files=True,
        )
        usual = names.pipeline.resources if names.pipeline else {}
        lasting = {name: each for name, each in usual.items() if each.lasts}  # which materials may read
        pipeline = replace(pipeline, resources=lasting | dict(pipeline.resources), own_settings=own)
        return CameraPipeline(pipeline, tuple(trial_steps(pipeline, variables | dict(pipeline.scene), manifest.report)))

    def _own_settings(self, manifest: Manifest, known: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the game lacks, and those given by files that the project's pipeline does not extend too."""
        (settings := Settings(Variables())).declare(manifest, may_reserve=True)
        stated = {
            name
            for name, keys, _ in flattened(manifest.data.get("settings", {}))
            if manifest.origin(("settings", *keys)).path not in self._shared
        }
        named = {SETTINGS_PREFIX + name: (name, value) for name, value in settings.items()}
        return {key: value for key, (name, value) in named.items() if name in stated or key not in known}
