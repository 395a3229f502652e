"""Makes one mesh of the tiles and the links."""

import zlib

import numpy as np

from cinder.extend import Array
from cinder.plugins.navigation import mesh, portals
from cinder.plugins.navigation.mesh import INSET, TILE, Ground, Mesh
from cinder.plugins.navigation.search import new_work
from cinder.plugins.navigation.tiles import Tiles

_LEAST_REACH, _RADII_OF_REACH = 1.0, 3  # metres and radii: how far beside the mesh a point still counts as on it


def assemble(tiles: Tiles, links: Array) -> tuple[Mesh, Array]:
    """`links` is (n, 2, 3) in metres, each one way. Also returns, for each, whether both its ends are on the mesh."""
    ground, checksum = _ground(tiles)
    rectangles = ground[0]
    meetings = np.empty((4 * len(rectangles), 5), np.int64)
    if (count := portals.find_meetings(ground, meetings)) > len(meetings):
        portals.find_meetings(ground, meetings := np.empty((count, 5), np.int64))
    near, far, axis, low, high = meetings[:count].T
    order, firsts = _by_owner(np.append(near, far), len(rectangles))
    rectangles[:, mesh.FIRST_PORTAL], rectangles[:, mesh.END_PORTAL] = firsts[:-1], firsts[1:]
    both_ways = np.concatenate([np.column_stack([far, axis + 2, low, high]), np.column_stack([near, axis, low, high])])
    ground, numbers = (*ground[:2], both_ways[order], *ground[3:]), np.argsort(order)

    edges, along = rectangles[far, axis].repeat(2), np.column_stack([low + INSET, high - INSET]).ravel()
    is_x = axis.repeat(2) == 0
    places = np.column_stack([np.where(is_x, edges, along), along, np.where(is_x, along, edges)])
    portals.set_heights(ground, near.repeat(2), places)
    rows = np.column_stack([near, far, numbers[:count], numbers[count:], np.full(count, -1)]).repeat(2, axis=0)

    ends, owners = tiles.walker.to_cells(links.reshape(-1, 3)), np.empty(2 * len(links), np.int64)
    portals.locate_all(ground, ends, owners)
    is_kept = np.asarray((owners.reshape(-1, 2) >= 0).all(axis=1))
    ends, owners = ends[is_kept.repeat(2)], owners[is_kept.repeat(2)]
    of_links = np.column_stack([owners, owners, np.full((len(owners), 3), -1)])
    of_links[1::2, mesh.JUMPED_FROM] = len(rows) + np.arange(0, len(owners), 2)

    members = np.append(np.arange(len(rows) + len(owners)), np.arange(len(rows)))
    order, firsts = _by_owner(np.concatenate([rows[:, mesh.NEAR], owners, rows[:, mesh.FAR]]), len(rectangles))
    rectangles[:, mesh.FIRST_MEMBER], rectangles[:, mesh.END_MEMBER] = firsts[:-1], firsts[1:]
    islands = np.empty(len(rectangles), np.int64)
    portals.find_islands(np.concatenate([meetings[:count, :2], owners.reshape(-1, 2)]), islands)
    rectangles[:, mesh.ISLAND] = islands
    places, rows = (
        np.concatenate([places, ends, np.zeros((2, 3))]),
        np.concatenate([rows, of_links, np.full((2, 5), -1)]),
    )
    checksum = zlib.crc32(ends.tobytes(), checksum) + 1
    graph, work, kept = (places, rows, members[order]), new_work(len(rows)), new_work(len(rows))
    return Mesh(tiles.walker, ground, graph, work, kept, np.full(3, np.nan, np.float32), checksum), is_kept


def _by_owner(owners: Array, count: int) -> tuple[Array, Array]:
    return np.argsort(owners, kind="stable"), np.append(0, np.bincount(owners, minlength=count).cumsum())


def _ground(tiles: Tiles) -> tuple[Ground, int]:
    """With no portals yet. Tiles that are the same share their heights."""
    walker, (distinct, places) = tiles.walker, tiles.distinct()
    sizes = np.array([(len(each.rectangles), len(each.heights), each.checksum) for each in distinct], np.int64)
    sizes = sizes.reshape(-1, 3)
    starts, counts = (sizes.cumsum(axis=0) - sizes)[places[:, 2]], sizes[places[:, 2], 0]
    owners = np.arange(len(places)).repeat(counts)
    picked = (starts[:, 0] - (counts.cumsum() - counts))[owners] + np.arange(len(owners))
    rectangles = np.zeros((len(owners), mesh.ISLAND + 1), np.int64)
    rectangles[:, :6] = np.concatenate([np.zeros((0, 6), np.int64), *(each.rectangles for each in distinct)])[picked]
    rectangles[:, :4] += places[owners][:, [1, 0, 1, 0]] * TILE
    rectangles[:, mesh.HEIGHTS] += starts[owners, 1]
    low = places[:, :2].min(axis=0) if len(places) else np.zeros(2, np.int64)
    rows, columns = (places[:, :2] - low).max(axis=0, initial=0) + 1
    firsts = np.zeros(rows * columns + 1, np.int64)
    firsts[(places[:, :2] - low) @ (columns, 1) + 1] = counts
    reach = max(_LEAST_REACH, _RADII_OF_REACH * walker.radius) / walker.cell
    lengths = [walker.climb, walker.height / walker.cell, reach, walker.cell, 1 / walker.cell]
    measures = np.array([low[1], low[0], columns, rows, *lengths])
    heights = np.concatenate([np.zeros(0, np.float32), *(each.heights for each in distinct)])
    checksum = zlib.crc32(np.column_stack([places[:, :2], sizes[places[:, 2], 2]]).tobytes() + measures.tobytes())
    return (rectangles, heights, np.zeros((0, 4), np.int64), firsts.cumsum(), measures), checksum
