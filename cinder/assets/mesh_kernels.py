"""The compiled loops that turn a game's arrays into vertices. A row of `vertices` is as `assets.mesh` lays it out."""

import math

import numpy as np

from cinder.core.jit import Bits, Floats2, Ints, compiled

_EXPONENT = 0x7F800000  # all ones in a float32 that is not finite
_CREASE = math.cos(math.radians(30))  # between a face and the mean of those round a vertex


@compiled
def interleave(
    positions: Floats2, normals: Floats2, uvs: Floats2, colors: Floats2, vertices: Floats2, bounds: Floats2
) -> bool:
    """Any but `positions` may have no rows. `bounds` gets the least and the greatest corner. Returns whether every
    number was finite."""
    assert positions.shape[1] == 3 and vertices.shape[1] == 18
    zero, one = np.float32(0), np.float32(1)
    left = low = back = np.float32(np.inf)
    right = high = front = np.float32(-np.inf)
    has_normals, has_uvs, has_colors = len(normals) > 0, len(uvs) > 0, len(colors) > 0
    has_alpha = has_colors and colors.shape[1] == 4
    for number in range(len(positions)):
        row = np.uint64(number)
        x, y, z = positions[row, 0], positions[row, 1], positions[row, 2]
        i, j, k = (normals[row, 0], normals[row, 1], normals[row, 2]) if has_normals else (zero, zero, zero)
        u, v = (uvs[row, 0], uvs[row, 1]) if has_uvs else (zero, zero)
        red, green, blue = (colors[row, 0], colors[row, 1], colors[row, 2]) if has_colors else (one, one, one)
        vertices[row, 0], vertices[row, 1], vertices[row, 2] = x, y, z
        vertices[row, 3], vertices[row, 4], vertices[row, 5] = i, j, k
        vertices[row, 6], vertices[row, 7], vertices[row, 8], vertices[row, 9] = u, v, u, v
        vertices[row, 10], vertices[row, 11], vertices[row, 12], vertices[row, 13] = one, zero, zero, one
        vertices[row, 14], vertices[row, 15], vertices[row, 16] = red, green, blue
        vertices[row, 17] = colors[row, 3] if has_alpha else one
        left, low, back = x if x < left else left, y if y < low else low, z if z < back else back
        right, high, front = x if x > right else right, y if y > high else high, z if z > front else front
    if len(positions):
        bounds[0, 0], bounds[0, 1], bounds[0, 2] = left, low, back
        bounds[1, 0], bounds[1, 1], bounds[1, 2] = right, high, front
    faults = 0
    for part in (positions, normals, uvs, colors):
        bits = part.reshape(-1).view(np.uint32)
        for at in range(len(bits)):
            faults |= (bits[at] & _EXPONENT) == _EXPONENT
    return faults == 0


@compiled
def find_normals(vertices: Floats2, corners: Bits, faces: Floats2, creased: Ints) -> int:
    """Gives each face its normal, and each vertex the mean of its faces' by area. Lists and counts the corners whose
    face is far from that mean."""
    assert faces.shape[1] == 3 and vertices.shape[1] == 18
    for number in range(len(faces)):
        face = np.uint64(number)
        a, b, c = corners[3 * number], corners[3 * number + 1], corners[3 * number + 2]
        p, q, r = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1], vertices[b, 2] - vertices[a, 2]
        s, t, u = vertices[c, 0] - vertices[a, 0], vertices[c, 1] - vertices[a, 1], vertices[c, 2] - vertices[a, 2]
        x, y, z = q * u - r * t, r * s - p * u, p * t - q * s
        length = math.sqrt(np.float64(x) * x + np.float64(y) * y + np.float64(z) * z)
        scale = 1 / length if 0 < length < math.inf else 0.0
        faces[face, 0], faces[face, 1], faces[face, 2] = x * scale, y * scale, z * scale
        vertices[a, 3], vertices[a, 4], vertices[a, 5] = vertices[a, 3] + x, vertices[a, 4] + y, vertices[a, 5] + z
        vertices[b, 3], vertices[b, 4], vertices[b, 5] = vertices[b, 3] + x, vertices[b, 4] + y, vertices[b, 5] + z
        vertices[c, 3], vertices[c, 4], vertices[c, 5] = vertices[c, 3] + x, vertices[c, 4] + y, vertices[c, 5] + z
    for row in range(len(vertices)):
        i, j, k = np.float64(vertices[row, 3]), np.float64(vertices[row, 4]), np.float64(vertices[row, 5])
        length = math.sqrt(i * i + j * j + k * k)
        scale = 1 / length if 0 < length < math.inf else 0.0
        vertices[row, 3] = i * scale if scale else 0.0
        vertices[row, 4], vertices[row, 5] = j * scale if scale else 0.0, k * scale if scale else 0.0
    count = 0
    for row in range(len(faces)):
        x, y, z = faces[row, 0], faces[row, 1], faces[row, 2]
        for corner in range(3 * row, 3 * row + 3 * (x != 0 or y != 0 or z != 0)):
            vertex = corners[corner]
            if x * vertices[vertex, 3] + y * vertices[vertex, 4] + z * vertices[vertex, 5] < _CREASE:
                creased[count], count = corner, count + 1
    return count
