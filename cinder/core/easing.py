"""Robert Penner's easings, by name: each takes a share of the time, from 0 to 1, to a share of the way."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cinder.core.arrays import Array


def _bounce(t: Array) -> Array:
    """Four parabolas of one gravity, each a quarter as high as the one before."""
    fall = (1 - t) * 2.75
    hop = np.searchsorted((1, 2, 2.5), fall)
    middles, heights = np.array([0, 1.5, 2.25, 2.625]), np.array([1, 1 / 4, 1 / 16, 1 / 64])
    return np.asarray(heights[hop] - (fall - middles[hop]) ** 2)


_INWARD: dict[str, Callable[[Array], Any]] = {
    "sine": lambda t: 1 - np.cos(t * (np.pi / 2)),
    "quad": lambda t: t * t,
    "cubic": lambda t: t * t * t,
    "quart": lambda t: (t * t) ** 2,
    "quint": lambda t: (t * t) ** 2 * t,
    "expo": lambda t: np.exp2(10 * t - 10) * (t > 0),
    "circ": lambda t: 1 - np.sqrt(1 - t * t),
    "back": lambda t: t * t * (2.70158 * t - 1.70158),
    "elastic": lambda t: np.exp2(10 * t - 10) * np.cos((t - 1) * (20 * np.pi / 3)) * (t > 0),
    "bounce": _bounce,
}
_GENTLER: dict[str, Callable[[Array], Any]] = {  # the usual halves of `in_out`, where those differ
    "back": lambda t: t * t * (3.5949095 * t - 2.5949095),
    "elastic": lambda t: np.exp2(10 * t - 10) * np.cos((t - 1) * (40 * np.pi / 9)) * (t > 0),
}
EASES: tuple[str, ...] = ("linear", "step", "smooth", "in", "out", "in_out")
EASES += tuple(f"{side}_{name}" for name in _INWARD for side in ("in", "out", "in_out"))


def eased(ease: str, t: Array) -> Array:
    """`step` waits until the end, `smooth` is `smoothstep`, and a bare `in`, `out` or `in_out` is cubic."""
    if ease == "linear":
        return t
    if ease in ("step", "smooth"):
        return np.asarray(np.floor(t) if ease == "step" else t * t * (3 - 2 * t))
    side, _, name = (ease + "_cubic" * (ease in EASES[3:6])).rpartition("_")
    inward = _INWARD[name]
    if side != "in_out":
        return np.asarray(inward(t) if side == "in" else 1 - inward(1 - t))
    half = _GENTLER.get(name, inward)(1 - np.abs(2 * t - 1)) / 2
    return np.asarray(np.where(t < 0.5, half, 1 - half))


def each_eased(codes: Array, t: Array) -> Array:
    """`codes` has a position in `EASES` for each share."""
    if not len(codes) or (lowest := codes.min()) == codes.max():
        return eased(EASES[lowest], t) if len(codes) else t
    shares = np.empty_like(t)
    for code in np.flatnonzero(np.bincount(codes)):
        rows = np.flatnonzero(codes == code)
        shares[rows] = eased(EASES[code], t[rows])
    return shares
