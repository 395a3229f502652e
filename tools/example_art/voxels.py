"""Makes the voxel sandbox's texture, star and sounds: `python -m tools.example_art.voxels`."""

from pathlib import Path

import numpy as np
from PIL import Image

from sample_game.art.gltf import encode_glb
from sample_game.art.palette import linear
from sample_game.art.shapes import circle, loft
from tools.example_art import chimes

FOLDER = Path(__file__).parents[2] / "examples" / "voxels" / "art"


def main() -> None:
    grain = np.random.RandomState(2).choice([222, 236, 244, 255], (8, 8)).repeat(2, axis=0).repeat(2, axis=1)
    grain[[0, -1]] -= 10
    grain[1:-1, [0, -1]] -= 10
    Image.fromarray(grain.astype(np.uint8)).convert("RGB").save(FOLDER / "grain.png")
    rings = [circle(0, -0.2, 10), circle(np.tile([0.3, 0.7], 5), 0, 10), circle(0, 0.2, 10)]
    (FOLDER / "star.glb").write_bytes(encode_glb(loft(rings, linear("ffffff")).turned(y=36).turned(x=90)))
    chimes.save(FOLDER / "dig.wav", chimes.thud(0.18, dullness=9))
    chimes.save(FOLDER / "build.wav", chimes.thud(0.12, dullness=41))
    chimes.save(FOLDER / "star.wav", chimes.notes([784, 988, 1175, 1568], 0.1))


if __name__ == "__main__":
    main()
