"""A manifest's data, changed by copying. Versions share the tables that they agree in, so history is cheap."""

from typing import Any

from cinder import CinderError
from cinder.extend import Keys

Data = dict[str, Any]
ABSENT: Any = object()


class Refusal(CinderError):
    """The editor did not do something, and changed nothing."""


def with_value(data: Any, keys: Keys, value: Any) -> Data:
    """`ABSENT` takes the key away."""
    table = dict(data) if isinstance(data, dict) else {}
    table[keys[0]] = with_value(table.get(keys[0]), keys[1:], value) if keys[1:] else value
    if table[keys[0]] is ABSENT:
        del table[keys[0]]
    return table


def carried(before: Any, after: Any, onto: Any) -> Any:
    """`onto`, with what changed from `before` to `after`. Where both changed one value, `after` wins."""
    if onto is before or onto == before:
        return after
    if after is before or after == before:
        return onto
    before = {} if before is ABSENT else before
    if after is ABSENT and isinstance(before, dict) and isinstance(onto, dict):
        return carried(before, {}, onto) or ABSENT  # what the other side added to the table stays
    if not all(isinstance(each, dict) for each in (before, after, onto)):
        return after
    values = {key: carried(*(each.get(key, ABSENT) for each in (before, after, onto))) for key in onto | after}
    return {key: value for key, value in values.items() if value is not ABSENT}
