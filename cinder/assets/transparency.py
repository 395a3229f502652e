"""What a picture's alpha asks of the renderer, and the colours under its clear parts."""

import numpy as np

from cinder.core.arrays import Array

_CLEAR, _SOLID = 0.02, 0.98
_EDGE_TEXELS = 2  # how wide a smoothed edge may be
_LEAST_SMOOTHED_SIDE = 16  # in a smaller picture, a translucent texel is meant
_MOSTLY = 0.9
_NEAR_ENOUGH = 0.02


def transparency_of(alpha: Array) -> str:
    """`opaque`, `mask` or `blend`, for (height, width) bytes or floats."""
    full = 255 if alpha.dtype == np.uint8 else 1
    if alpha.min() >= _SOLID * full:
        return "opaque"
    clear, solid = alpha <= _CLEAR * full, alpha >= _SOLID * full
    if not (partial := ~(clear | solid)).any():
        return "mask"
    on_edges = np.count_nonzero(partial & _near(clear) & _near(solid))
    is_cut_out = min(alpha.shape) >= _LEAST_SMOOTHED_SIDE and on_edges >= _MOSTLY * np.count_nonzero(partial)
    return "mask" if is_cut_out else "blend"


def _near(marked: Array) -> Array:
    near = marked.copy()
    for _ in range(_EDGE_TEXELS):
        for lines in (near, near.T):
            lines[1:] |= lines[:-1]
            lines[:-1] |= lines[1:]
    return near


def covering(texels: Array, *, like: Array, cutoff: float) -> Array:
    """With its alpha scaled so that the same share passes the cutoff. Leaves would otherwise thin out with distance."""
    full = 255 if texels.dtype == np.uint8 else 1
    alpha = texels[..., 3].astype(np.float32)
    count = round(np.count_nonzero(like[..., 3] >= cutoff * full) / like[..., 3].size * alpha.size)
    if not count or abs(np.count_nonzero(alpha >= cutoff * full) - count) <= _NEAR_ENOUGH * count:
        return texels
    least = max(float(np.partition(alpha, -count, axis=None)[-count]), full / 255)
    texels[..., 3] = np.minimum(alpha * (cutoff * full / least) + (0.99 if full > 1 else 1e-3) * (alpha > 0), full)
    return texels


def bled(texels: Array) -> Array:
    """A copy of (slices, rows, columns, 4) in which a clear texel beside a visible one has that one's colour.
    Filtering would otherwise mix the clear parts' black into every edge."""
    result, known = texels.copy(), texels[..., 3] != 0
    for axis in (1, 2):
        lines, seen = np.moveaxis(result, axis, 0), np.moveaxis(known, axis, 0)
        before = seen.copy()
        for to, source in ((slice(1, None), slice(None, -1)), (slice(None, -1), slice(1, None))):
            where = np.nonzero(before[source] & ~seen[to])
            lines[to][..., :3][where], seen[to][where] = lines[source][..., :3][where], True
    return result
