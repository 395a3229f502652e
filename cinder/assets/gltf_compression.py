"""glTF's compressed geometry: meshopt buffer views and Draco primitives. Faults are raised as `ValueError`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cinder.assets.extras import codec
from cinder.core.arrays import Array

MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
DRACO = "KHR_draco_mesh_compression"
_BEST_RATIO = 1024  # meshopt's, on attributes that never change


def decode_meshopt(data: memoryview, table: Mapping[str, Any]) -> memoryview:
    count, stride = int(table["count"]), int(table["byteStride"])
    if not 0 < count * stride <= len(data) * _BEST_RATIO or stride <= 0:
        raise ValueError(f"it claims {count} elements of {stride} bytes, more than {len(data)} bytes can hold")
    import meshopt

    try:
        rows = meshopt.decode_gltf_buffer(bytes(data), count, stride, table["mode"], table.get("filter", "NONE"))
    except RuntimeError as error:
        raise ValueError(f"its meshopt data is damaged: {error}") from error
    return memoryview(rows.tobytes())


def decode_draco(data: memoryview, numbers: Mapping[str, Any]) -> tuple[dict[str, Array], Array | None]:
    """The attributes that `numbers` names, as stored, and the indices, which a point cloud lacks."""
    draco = codec("DracoPy", "Draco compression")
    try:
        mesh = draco.decode(bytes(data))
    except Exception as error:  # its own errors have no base but this
        raise ValueError(f"its Draco data is damaged: {error}") from error
    stored = {each["unique_id"]: each["data"] for each in mesh.attributes}
    if absent := [name for name, number in numbers.items() if stored.get(number) is None]:
        raise ValueError(f"its Draco data has no {absent[0]}")
    indices = np.ravel(mesh.faces) if isinstance(mesh, draco.DracoMesh) else None
    return {name: stored[number] for name, number in numbers.items()}, indices
