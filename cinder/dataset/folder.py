"""A data set on disk. A sample's labels are written last, and every file is written whole or not at all."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cinder.core.content_files import DATASET_DESCRIPTION
from cinder.core.errors import FileError
from cinder.core.files import display_path, open_atomic, read_bytes, read_text, write_atomic
from cinder.core.version import VERSION
from cinder.dataset import coco
from cinder.dataset.plan import Dataset
from cinder.manifest.paths import is_engine_file

FORMAT = 1
ANNOTATIONS = "annotations.json"
_ENDINGS = {"color": ".png", "depth": ".npy", "normals": ".npy", "masks": ".png", "labels": ".json"}
_END_OF_PNG = b"IEND\xaeB`\x82"
_DIFFERENCES = {"seed": "with the seed {}", "cinder": "by Cinder {}", "content": "from other manifests, code or assets"}


def file_name(output: str, index: int) -> str:
    return f"{output}/{index:06}{_ENDINGS[output]}"


class Folder:
    """Raises `FileError` for one that holds anything but the beginning of this very data set."""

    def __init__(self, path: Path, dataset: Dataset, *, seed: int) -> None:
        self.path, self._dataset = path, dataset
        self._outputs = ("color", *dataset.outputs, "labels")
        self._description = {"kind": "dataset", "format": FORMAT, "seed": seed, "cinder": VERSION}
        self._description["content"] = _fingerprint(dataset)
        if (path / DATASET_DESCRIPTION).is_file():
            self._check_is_ours()
        elif path.exists() and not (path.is_dir() and all(each.name.startswith(".") for each in path.iterdir())):
            raise self._refusal("it is neither an empty folder nor a data set that Cinder wrote")

    def _check_is_ours(self) -> None:
        found = self._read(self.path / DATASET_DESCRIPTION)
        if found.get("format") != FORMAT:
            raise self._refusal(f"its data set has format {found.get('format')}, and this engine writes {FORMAT}")
        for key, how in _DIFFERENCES.items():
            if found.get(key) != self._description[key]:
                raise self._refusal(
                    f"its samples were made {how.format(found.get(key))}, and would not fit with new ones"
                )

    def _refusal(self, reason: str) -> FileError:
        return FileError(f"cannot write to {display_path(self.path)}: {reason}; choose another folder, or remove it")

    def missing(self, count: int) -> list[int]:
        """The indices of the samples that have yet to be drawn."""
        return [index for index in range(count) if not self._has(index)]

    def extent(self, count: int) -> int:
        """`count`, and the samples that an earlier run drew after those, up to the first gap."""
        return next(index for index in itertools.count(count) if not self._has(index))

    def pictures_from(self, first: int) -> int:
        return sum(path.stem.isdecimal() and int(path.stem) >= first for path in self.path.glob("color/*.png"))

    def _has(self, index: int) -> bool:
        return all(_is_whole(self.path / file_name(output, index)) for output in self._outputs)

    def write_sample(self, index: int, files: Mapping[str, bytes]) -> None:
        if not (self.path / DATASET_DESCRIPTION).is_file():
            write_atomic(self.path / DATASET_DESCRIPTION, f"{json.dumps(self._description, indent=2)}\n".encode())
        for output in self._outputs:
            write_atomic(self.path / file_name(output, index), files[output])

    def write_annotations(self, count: int) -> None:
        def samples() -> Iterator[coco.Labels]:
            return (self._read(self.path / file_name("labels", index)) for index in range(count))

        with open_atomic(self.path / ANNOTATIONS) as file:
            file.writelines(map(str.encode, coco.document([each.name for each in self._dataset.categories], samples)))

    @staticmethod
    def _read(path: Path) -> dict[str, Any]:
        try:
            return dict(json.loads(read_text(path)))
        except (ValueError, TypeError) as error:
            raise FileError(f"{display_path(path)} is damaged; remove it") from error


def _is_whole(path: Path) -> bool:
    """A power cut or a stopped copy can leave a file short. No pixels are read, since a set may be huge."""
    try:
        if path.suffix == ".npy":
            np.load(path, mmap_mode="r")
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        else:
            with path.open("rb") as file:
                file.seek(-len(_END_OF_PNG), os.SEEK_END)
                return file.read() == _END_OF_PNG
    except (OSError, ValueError, EOFError):
        return False
    return True


def _fingerprint(dataset: Dataset) -> str:
    """Of all that is known to decide the samples, wherever the project stands and however many there are."""
    files = {path for path in dataset.workspace.files_used if path.is_file() and not is_engine_file(path)}
    digests = sorted({hashlib.sha256(read_bytes(path)).hexdigest() for path in files})
    data = {key: value for key, value in dataset.manifest.data.items() if key not in ("samples", "seed", "extends")}
    return hashlib.sha256(json.dumps([data, digests], default=str).encode()).hexdigest()
