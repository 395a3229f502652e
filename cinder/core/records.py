"""Arrays of records as arguments of kernels. Importing this module does not import numba."""

from typing import Any

import numpy as np


def spelled(dtype: np.dtype[Any], axes: str = "::1") -> str:
    """An array of these records, as `cinder.core.jit.compiled` wants its type."""
    parts = []
    for name, (part, offset, *_) in (dtype.fields or {}).items():
        base = "boolean" if part.base == np.bool_ else part.base
        kind = f"NestedArray({base}, {part.shape})" if part.shape else base
        parts.append(f"('{name}', dict(type={kind}, offset={offset}))")
    return f"Record([{', '.join(parts)}], {dtype.itemsize}, True)[{axes}]"
