"""The frozen project that has a manifest of every kind, and ways to change a copy of it."""

import json
import shutil
import tomllib
from pathlib import Path

import toml_rs

SAMPLER = Path(__file__).parent / "fixtures" / "sampler"
FILES = {
    **{kind: f"{kind}.toml" for kind in ("animation", "input", "material", "mixer", "particles", "pipeline")},
    **{kind: f"{kind}.toml" for kind in ("dataset", "playtest", "scene", "schedule", "table", "timeline", "ui")},
    "environment": "environment.toml",
    "project": "cinder.toml",
    "migration": "migrations/1.toml",
}


def copy_to(folder):
    return shutil.copytree(SAMPLER, folder, ignore=shutil.ignore_patterns("__pycache__"))


def data_of(name):
    return tomllib.loads((SAMPLER / name).read_text())


def as_toml(data):
    return toml_rs.dumps(data)


def as_yaml(value, indent=""):
    """Block style for tables, and JSON's for the rest."""
    if not (isinstance(value, dict) and value):
        return f" {json.dumps(value, ensure_ascii=False)}"
    keys = {key: key if key.isidentifier() else json.dumps(key, ensure_ascii=False) for key in value}
    text = "".join(f"\n{indent}{keys[key]}:{as_yaml(item, indent + '  ')}" for key, item in value.items())
    return text if indent else text[1:] + "\n"
