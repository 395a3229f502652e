"""COCO's format for instances."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cinder.core.arrays import Array

Labels = Mapping[str, Any]
"""What one sample's JSON file holds."""


def run_lengths(mask: Array) -> dict[str, Any]:
    """A (height, width) mask as compressed RLE: down the columns, and starting with a run that is outside it."""
    flat = mask.ravel(order="F")
    runs = np.diff([0, *np.flatnonzero(np.diff(flat, prepend=False)), len(flat)])
    runs[3:] -= runs[1:-2].copy()  # from the fourth on, each is relative to the last of its kind
    return {"size": list(mask.shape), "counts": "".join(map(_digits, runs.tolist()))}


def _digits(number: int) -> str:
    """Two's complement, five bits a character from `0` on, the lowest first. A sixth bit says that more follow."""
    low, rest = number & 31, number >> 5
    return chr(48 + low) if rest == (-1 if low & 16 else 0) else chr(48 + 32 + low) + _digits(rest)


def box_of(mask: Array) -> list[int]:
    """Left, top, width and height."""
    columns, rows = np.flatnonzero(mask.any(axis=0)).tolist(), np.flatnonzero(mask.any(axis=1)).tolist()
    return [columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]]


def document(categories: Sequence[str], samples: Callable[[], Iterable[Labels]]) -> Iterator[str]:
    """In pieces, since a large set's does not fit in memory. Ids count from 1, as COCO's evaluation needs."""
    listed = [{"id": id, "name": name, "supercategory": name} for id, name in enumerate(categories, 1)]
    yield json.dumps({"info": {"description": "Drawn by Cinder"}, "licenses": [], "categories": listed})[:-1]
    images = ({"id": each["index"] + 1, **each["image"], "camera": each["camera"]} for each in samples())
    yield from _array("images", images)
    instances = ((each["index"] + 1, instance) for each in samples() for instance in each["instances"])
    annotations = ({"id": id, "image_id": image, "iscrowd": 0, **own} for id, (image, own) in enumerate(instances, 1))
    yield from _array("annotations", annotations)
    yield "}\n"


def _array(key: str, items: Iterable[Any]) -> Iterator[str]:
    yield f',\n"{key}": ['
    for number, item in enumerate(items):
        yield f"{',' * bool(number)}\n{json.dumps(item)}"
    yield "\n]"
