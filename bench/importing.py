"""How cooking grows with a model's size in each format, and how fast a cooked FBX loads.

    ./run python bench/importing.py

Each size is cooked in a new process, from 20,000 and from 200,000 triangles. Memory is what that takes beyond cooking a
small model, with the reader's own process. The FBX and its twin are the fox in ../shared.
"""

import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rows import Row, in_turns, isolated, milliseconds, report

from cinder.assets.glb_writer import GlbWriter
from cinder.assets.mesh import grid_mesh
from cinder.assets.recipes import MODEL, Job, cook
from cinder.assets.server import AssetServer
from cinder.manifest.paths import Folders

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT))


def write_hills(path: Path, side: int) -> Path:
    from tests.assets.fbx_builder import Fbx

    grid = grid_mesh(side, side)
    points, faces = grid.vertices[:, :3] / side, grid.lods[0].indices.reshape(-1, 3).astype(np.int32)
    points[:, 1] = 0.05 * np.sin(20 * points[:, 0]) * np.cos(17 * points[:, 2])
    if path.suffix == ".fbx":
        (fbx := Fbx()).mesh(fbx.node("hills"), points, faces)
        path.write_text(fbx.text())
    elif path.suffix == ".obj":
        with path.open("w") as file:
            np.savetxt(file, points, "v %f %f %f"), np.savetxt(file, faces + 1, "f %d %d %d")
    elif path.suffix == ".stl":
        facets = np.zeros(len(faces), [("normal", "3f4"), ("corners", "f4", (3, 3)), ("spare", "u2")])
        facets["corners"] = points[faces]
        path.write_bytes(bytes(80) + np.uint32(len(faces)).tobytes() + facets.tobytes())
    elif path.suffix == ".ply":
        head = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        head += "".join(f"property float {name}\n" for name in "xyz")
        head += f"element face {len(faces)}\nproperty list int int vertex_indices\nend_header\n"
        path.write_bytes(head.encode() + points.tobytes() + np.insert(faces, 0, 3, axis=1).tobytes())
    else:
        glb = GlbWriter()
        primitive = {"attributes": {"POSITION": glb.accessor(points)}, "indices": glb.accessor(faces.ravel())}
        glb.add("nodes", {"mesh": glb.add("meshes", {"primitives": [primitive]})})
        path.write_bytes(glb.finished())
    return path


def peak_megabytes() -> float:
    """A child's own peak starts from its parent's, so this one's is read from the kernel's table."""
    own = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return (int(own.split()[1]) + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1000


def cooked(small: Path, path: Path) -> tuple[float, float]:
    cook(Job(MODEL, small))
    before = peak_megabytes()
    return min(milliseconds(lambda: cook(Job(MODEL, path))) for _ in range(2)), peak_megabytes() - before


def growth(folder: Path) -> Iterator[Row]:
    for suffix in (".glb", ".fbx", ".obj", ".stl", ".ply"):
        tiny, *sizes = (write_hills(folder / f"{side}{suffix}", side) for side in (20, 100, 316))
        (small_ms, small_mb), (large_ms, large_mb) = (isolated(cooked, tiny, each) for each in sizes)
        yield Row(f"Cooking 200,000 triangles of {suffix}", large_ms, "a tenth", small_ms, 12)
        yield Row("  its memory", large_mb, "a tenth", small_mb, 12, "MB")


def loading() -> Iterator[Row]:
    paths = [ROOT.parent / "shared" / name for name in ("models/exchange/fox.fbx", "corpus/gltf/Fox/Fox.glb")]
    ours, theirs = in_turns(101, *(lambda path=path: AssetServer(Folders(path.parent)).model(path) for path in paths))
    yield Row("Loading a cooked FBX", ours, "its glTF twin", theirs, 1.05)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CINDER_CACHE_DIR"]:
        sys.exit(report(growth(Path(os.environ["CINDER_CACHE_DIR"]))) | report(loading()))
