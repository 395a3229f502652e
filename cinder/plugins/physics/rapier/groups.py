"""Rapier's collision groups: one for each layer, and four more. Two meet if each is in a group that the other lists."""

from functools import cache

import rapier3d as rapier

from cinder.plugins.physics.backend import SENSORS

WATCHERS, SCENERY, QUERIES = SENSORS << 1, SENSORS << 2, SENSORS << 3
"""Triggers and colliders with events; whatever is solid and no character; and what every query is in."""
EVERYTHING = WATCHERS - 1


@cache
def groups(own: int, others: int) -> rapier.InteractionGroups:
    return rapier.InteractionGroups(rapier.Group(own), rapier.Group(others))


@cache
def finding(mask: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(groups=groups(QUERIES, mask))


@cache
def finding_static(mask: int) -> rapier.QueryFilter:
    return rapier.QueryFilter(flags=rapier.QueryFilterFlags.ONLY_FIXED, groups=groups(QUERIES, mask))
