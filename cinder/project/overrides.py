"""`--set KEY=VALUE`, as one more layer over the project manifest."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cinder.core.errors import SettingError, suggest
from cinder.manifest.diagnostics import Code
from cinder.manifest.document import Document, Keys, Span
from cinder.manifest.manifest import Manifest
from cinder.manifest.settings import SETTINGS_PREFIX, Settings, flattened

SOURCE = Path("--set")


def override_layers(overrides: Mapping[str, Any]) -> list[Document]:
    """Each is a file of one line, so that a diagnostic can point into it."""
    layers = []
    for dotted, value in overrides.items():
        keys = tuple(part.strip() for part in dotted.split("."))
        data = list(value) if isinstance(value, tuple) else value
        spans: dict[Keys, Span] = {}
        for depth in range(len(keys), 0, -1):
            start = sum(len(key) + 1 for key in keys[: depth - 1])
            spans[keys[:depth]] = Span(start, len(dotted) + 1 if depth == len(keys) else start)
            data = {keys[depth - 1]: data}
        text = f"{dotted}={json.dumps(value, default=str, ensure_ascii=False)}"
        layers.append(Document(SOURCE, data, text, spans.copy))
    return layers


def setting_overrides(manifest: Manifest, settings: Settings) -> dict[str, Any]:
    """A manifest's table `settings`, as overrides of the project. Faults go to its report."""
    overrides = {}
    for name, keys, value in flattened(manifest.data.get("settings", {})):
        try:
            problem = settings.problem_with(name, value)
        except SettingError:
            problem = Code.UNKNOWN_NAME, f"unknown setting `{name}`", suggest(name, settings)
        if problem:
            manifest.fault(problem[0], ("settings", *keys), *problem[1:])
        overrides[SETTINGS_PREFIX + name] = value
    return overrides
