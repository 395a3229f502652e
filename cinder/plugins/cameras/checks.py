"""Checks a rig's controls and ranges."""

import numpy as np

from cinder.extend import Code, EntityEntry, ProjectNames, TextError, fields_of, parse_binding, suggest
from cinder.plugins.cameras.components import AXES, RIGS


def check_entity(entry: EntityEntry) -> None:
    rigs, actions = [kind for kind in RIGS if kind in entry.values], entry.content.plan(ProjectNames).actions
    for kind in rigs[1:]:
        message = f"an entity takes one rig, not both {rigs[0].__name__} and {kind.__name__}"
        entry.fault(next(iter(fields_of(kind).values())), Code.CONFLICT, message)
    for kind in rigs:
        for name in ("distance", "pitch"):
            if f"min_{name}" in fields_of(kind):
                entry.check_ascending(kind, f"min_{name}", f"max_{name}")
        for name in AXES.keys() & entry.values[kind].keys():
            field = fields_of(kind)[name]
            for text in filter(None, set(np.ravel(entry.values[kind][name]).tolist())):
                try:
                    if text not in actions and "." not in text:
                        raise TextError(f"there is no action `{text}`", 0, suggest(text, actions), Code.UNKNOWN_NAME)
                    if text not in actions and parse_binding(text).timing:
                        raise TextError("a hold or a tap works only in an input map", 0, "name an action")
                    if (actions.get(text) or parse_binding(text).width) != AXES[name]:
                        raise TextError(f"`{field.label}` takes {'two axes' if AXES[name] == 2 else 'one axis'}")
                except TextError as error:
                    entry.fault(field, error.code or Code.BINDING, str(error), error.hint)
