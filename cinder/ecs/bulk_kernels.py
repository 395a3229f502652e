"""Copies rows from many columns in one pass, which reaches them by their addresses."""

from typing import Any

import numpy as np

from cinder.core.jit import Bits2, Ints, Mask, Smalls, compiled, numba

_INDEX = 0xFFFFFFFF


def _typing(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], context.get_value_type(numba.uint32).as_pointer()))

    return numba.uint32(address), generate


_word_at = numba.extending.intrinsic(_typing)


@compiled
def gather_words(
    ids: Ints, living: Ints, archetypes: Smalls, rows: Ints, addresses: Ints, words: Bits2, has: Mask
) -> bool:
    """`addresses` has each archetype's column, or 0, and ends in a 0. Returns whether every entity had a row."""
    width, is_whole, places = words.shape[1], True, np.empty(len(ids), np.int64)
    for at in range(len(ids)):  # two loops, so that each has many reads under way at once
        index = np.uint64(min(ids[at] & _INDEX, len(living) - 1))
        start = addresses[archetypes[index]]
        has[at] = (living[index] == ids[at]) & (start != 0)
        places[at] = start + 4 * width * rows[index] if has[at] else np.int64(words.ctypes.data) + 4 * width * at
        is_whole &= has[at]
    flat = words.reshape(-1)
    if width == 1:
        for at in range(len(ids)):
            flat[at] = _word_at(places[at])
    else:
        for at in range(len(ids)):
            for part in range(width):
                flat[np.uint64(at * width + part)] = _word_at(places[at] + 4 * part)
    return bool(is_whole)
