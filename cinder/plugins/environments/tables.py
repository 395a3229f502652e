"""What the tables of actions and of observations have in common."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from cinder.extend import Code, Keys, Manifest
from cinder.plugins.environments.plan import Range


def form_of(manifest: Manifest, keys: Keys, table: Mapping[str, Any], forms: Mapping[str, Collection[str]]) -> str:
    """Which of the forms a table has, or "" after a fault. Each is a key, with the others that can go with it."""
    if len(found := [key for key in table if key in forms]) != 1:
        if found:
            message = f"`{found[0]}` and `{found[1]}` cannot be used together"
            manifest.fault(Code.CONFLICT, (*keys, found[1]), message, "give each an entry of its own", at_key=True)
        elif not manifest.has_fault(keys):
            message = f"`{keys[-1]}` needs one of the keys `{'`, `'.join(forms)}`"
            manifest.fault(Code.MISSING_KEY, keys, message, at_key=True)
        return ""
    for key in table:
        if key not in (found[0], *forms[found[0]]):
            manifest.fault(Code.CONFLICT, (*keys, key), f"`{key}` has no meaning with `{found[0]}`", at_key=True)
    return found[0]


def range_of(
    manifest: Manifest, keys: Keys, table: Mapping[str, Any], count: int, default: tuple[Any, Any] = (None, None)
) -> Range | None:
    """From `low` and `high`, each of which is one number or `count`. One with no default is required."""
    ends = []
    for key, usual in zip(("low", "high"), default, strict=True):
        if usual is None and not manifest.require(keys, key, "`low` and `high` bound the numbers of the action"):
            return None
        if np.size(given := table.get(key, usual)) not in (1, count):
            manifest.fault(
                Code.TYPE, (*keys, key), f"`{key}` takes {'1 number' if count == 1 else f'1 or {count} numbers'}"
            )
            return None
        with np.errstate(over="ignore"):
            ends.append(np.broadcast_to(given, count).astype(np.float32) + 0)  # numpy cannot draw from 0 to -0
    if (ends[0] > ends[1]).any():
        manifest.fault(Code.RANGE, (*keys, "low" if "low" in table else "high"), "`low` is more than `high`")
        return None
    return Range(*ends)
