"""Writes plain data as a new TOML or YAML manifest."""

import io
import json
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
    try:
        json.dumps(data, ensure_ascii=False, default=str).encode()
    except UnicodeEncodeError as error:
        raise FileError(f"cannot write `{path.name}`: a text has half of a surrogate pair; use .cscene") from error
    content = toml_rs.dumps(data).encode() if path.suffix.lower() == ".toml" else _yaml(data)
    if len(content) > MAX_BYTES:
        raise FileError(f"cannot write `{path.name}`: a text manifest is at most {MAX_BYTES >> 20} MB; use .cscene")
    write_atomic(path, content)


def _yaml(data: dict[str, Any]) -> bytes:
    from ruamel.yaml import YAML  # slow to import
    from ruamel.yaml.representer import SafeRepresenter

    class Representer(SafeRepresenter):
        def represent_text(self, text: str) -> Any:
            """Only double quotes keep every character: elsewhere YAML folds what it takes for a line break."""
            return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')

        def ignore_aliases(self, data: Any) -> bool:
            return True

    Representer.add_representer(str, Representer.represent_text)
    yaml = YAML(typ="safe", pure=True)
    yaml.Representer = Representer
    yaml.default_flow_style = None
    yaml.width = 4096
    yaml.representer.sort_base_mapping_type_on_output = False
    stream = io.BytesIO()
    yaml.dump(data, stream)
    return stream.getvalue()
