"""The one topological sort, and placing things directly beside each other."""

import heapq
from collections.abc import Iterable, Mapping

from cinder.core.errors import CycleError


def topological_order(needs: Mapping[str, Iterable[str]]) -> list[str]:
    """The keys, each after all that it needs. Ties keep the mapping's order. Raises `CycleError`."""
    names = list(needs)
    position = {name: index for index, name in enumerate(names)}
    waiting = [{position[need] for need in needs[name]} for name in names]
    dependants: list[list[int]] = [[] for _ in names]
    for index, needed in enumerate(waiting):
        for need in needed:
            dependants[need].append(index)
    ready = [index for index, needed in enumerate(waiting) if not needed]
    order = []
    while ready:
        index = heapq.heappop(ready)
        order.append(names[index])
        for dependant in dependants[index]:
            waiting[dependant].discard(index)
            if not waiting[dependant]:
                heapq.heappush(ready, dependant)
    if len(order) < len(names):
        raise CycleError([names[index] for index in _find_cycle(waiting)])
    return order


def _find_cycle(waiting: list[set[int]]) -> list[int]:
    # Whatever still waits needs something else that still waits, so any walk comes round.
    index = next(index for index, needed in enumerate(waiting) if needed)
    seen: dict[int, int] = {}
    while index not in seen:
        seen[index] = len(seen)
        index = min(waiting[index])
    return [*list(seen)[seen[index] :], index]


def anchored_order(names: Iterable[str], anchors: Mapping[str, tuple[str, str]]) -> list[str]:
    """`names` in order, but with each of `anchors` moved directly `("before", other)` or `("after", other)`.

    Names that share an anchor keep their order. Raises `CycleError`.
    """
    names = list(names)
    topological_order({name: [anchors[name][1]] if name in anchors else [] for name in names})
    beside: dict[tuple[str, str], list[str]] = {}
    for name in names:
        if name in anchors:
            beside.setdefault(anchors[name], []).append(name)
    order = []
    stack = [(name, False) for name in reversed(names) if name not in anchors]
    while stack:
        name, expanded = stack.pop()
        if expanded:
            order.append(name)
            continue
        stack += [(other, False) for other in reversed(beside.get(("after", name), []))]
        stack.append((name, True))
        stack += [(other, False) for other in reversed(beside.get(("before", name), []))]
    return order
