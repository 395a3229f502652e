"""The island as an array of blocks, by x, y and z, and the triangles that show it. This is plain numpy."""

import numpy as np

AIR, GRASS, SOIL, STONE, SAND, WOOD, LEAVES, BLOSSOM, BRICK = range(9)  # the rows of blocks.toml
CHUNK, ACROSS = (12, 28, 12), 5  # blocks in a chunk, and chunks along each side
SIZE = (ACROSS * CHUNK[0], CHUNK[1], ACROSS * CHUNK[2])


def generate(ring_at: np.ndarray) -> np.ndarray:
    """A hill with beaches and trees, and a ring of bricks above the point `ring_at`."""
    x, y, z = np.indices(SIZE)
    shore = np.hypot(x - 30, z - 30) / (27.5 + 2 * np.sin(5 * np.arctan2(x - 30, z - 30)))
    hill = 13 * np.exp(-((np.hypot(x - 22, z - 21) / 8) ** 2)) + 6 * np.exp(-((np.hypot(x - 39, z - 17) / 6) ** 2))
    height = np.round(np.minimum(12 * (1 - shore), 4.2 + 0.9 * np.sin(x / 4) * np.cos(z / 5)) + hill)
    depth = height - y
    kinds = [AIR, SAND, STONE, GRASS]
    blocks = np.select([depth <= 0, height <= 2, (depth > 3) | (height > 11), depth == 1], kinds, SOIL)

    from_ring = np.maximum(abs(x - int(ring_at[0])), abs(z - int(ring_at[2])))
    blocks[(from_ring == 1) & (depth == 1)] = BRICK
    for number, (east, south) in enumerate(np.random.RandomState(4).randint(8, 52, (44, 2))):
        ground = int(height[east, 0, south])
        is_in_meadow = 27 < east < 43 and south > 30
        if blocks[east, ground - 1, south] == GRASS and not is_in_meadow and not blocks[east, ground:, south].any():
            top = ground + 4 + number % 2
            crown = (x - east) ** 2 + 2 * (y - top) ** 2 + (z - south) ** 2 < 8
            blocks[crown & (blocks == AIR)] = LEAVES if number % 3 else BLOSSOM
            blocks[east, ground:top, south] = WOOD
    return blocks


def split(blocks: np.ndarray) -> np.ndarray:
    """One row for each chunk."""
    width, height, _ = CHUNK
    return blocks.reshape(ACROSS, width, height, ACROSS, width).transpose(0, 3, 1, 2, 4).reshape(ACROSS**2, -1)


def join(chunks: np.ndarray) -> np.ndarray:
    return chunks.reshape(ACROSS, ACROSS, *CHUNK).transpose(0, 2, 3, 1, 4).reshape(SIZE)


def surround(blocks: np.ndarray, number: int) -> np.ndarray:
    """A chunk with a border of one block, which decides what its outer faces look like."""
    x, z = (place * CHUNK[0] for place in divmod(number, ACROSS))
    return np.pad(blocks, 1)[x : x + CHUNK[0] + 2, :, z : z + CHUNK[2] + 2]


def triangles(blocks: np.ndarray, tops: np.ndarray, sides: np.ndarray) -> dict[str, np.ndarray]:
    """The arguments of `add_mesh`: a square for each face between a block and the air, but for the border's."""
    solid, inner, faces = blocks != AIR, np.pad(np.ones(CHUNK, bool), 1), []
    for axis in range(3):
        out, across, up = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        for side in (1, -1):
            cells = np.argwhere(solid & inner & ~np.roll(solid, -side, axis))
            square = np.array([0 * out, across, across + up, up])[::side]
            # A corner is darker for each of the four cells in front of it that is filled.
            in_front = (cells + side * out)[:, None, None] + square[:, None] - square
            shade = 1 - 0.22 * solid[tuple(in_front.T)].sum(axis=0).T
            paint = (tops if (axis, side) == (1, 1) else sides)[blocks[tuple(cells.T)] - 1, :3]
            corners = cells[:, None] - 1 + square + out * (side > 0)
            normals = np.broadcast_to(side * out, corners.shape)
            faces.append(np.concatenate([corners, normals, paint[:, None] * shade[..., None]], axis=2))
    positions, normals, colors = np.split(np.concatenate(faces).reshape(-1, 9), 3, axis=1)
    firsts = np.arange(0, len(positions), 4)
    return {
        "positions": positions,
        "indices": (firsts[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3),
        "normals": normals,
        "uvs": np.tile([(0, 0), (1, 0), (1, 1), (0, 1)], (len(firsts), 1)),
        "colors": colors,
    }
