"""Writes plain data as a new TOML or YAML manifest."""

import io
from pathlib import Path
from typing import Any

import toml_rs

from cinder.core.errors import FileError
from cinder.core.files import write_atomic
from cinder.manifest.document import MAX_BYTES
from cinder.manifest.loader import SUFFIXES


def write_manifest(path: Path, data: dict[str, Any]) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise FileError(f"cannot write `{path.name}`: the name must end in .toml, .yaml, .yml or .cscene")
    content = toml_rs.dumps(data).encode() if path.suffix.lower() == ".toml" else _yaml(data)
    if len(content) > MAX_BYTES:
        raise FileError(f"cannot write `{path.name}`: a text manifest is at most {MAX_BYTES >> 20} MB; use .cscene")
    write_atomic(path, content)


def _yaml(data: dict[str, Any]) -> bytes:
    from ruamel.yaml import YAML  # slow to import

    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = None
    yaml.width = 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    stream = io.BytesIO()
    yaml.dump(data, stream)
    return stream.getvalue()
